//! Limits on how many jobs run at once. Large and small jobs wait in separate lanes, so that a
//! small one never waits for a large one.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use loadbay_schema::{Error, Reason, Result};

/// Each has a thread and holds a file open.
const MAX_UNFINISHED: usize = 200;
/// A job that reads more is large.
const MAX_SMALL_BYTES: u64 = 32 << 20;
const SMALL_AT_ONCE: usize = 16;
/// Each of them uses every core.
const LARGE_AT_ONCE: usize = 4;

#[derive(Default)]
pub(crate) struct Queue {
    state: Mutex<State>,
    moved: Condvar,
}

#[derive(Default)]
struct State {
    unfinished: usize,
    last_ticket: u64,
    /// The tickets of each lane in their order of arrival. Those at the front run.
    small: Vec<u64>,
    large: Vec<u64>,
}

/// A job's place in the queue, which it keeps until it is dropped.
pub(crate) struct Ticket<'a> {
    queue: &'a Queue,
    number: u64,
}

impl Queue {
    /// A script's statement `is_child`, and is not refused: the script has been let in.
    pub(crate) fn enter(&self, is_child: bool) -> Result<Ticket<'_>> {
        let mut state = self.state();
        if state.unfinished >= MAX_UNFINISHED && !is_child {
            let message = format!("Exceeded rate limits: {MAX_UNFINISHED} jobs are unfinished");
            return Err(Error::new(Reason::RateLimitExceeded, message));
        }
        state.unfinished += 1;
        state.last_ticket += 1;
        Ok(Ticket { queue: self, number: state.last_ticket })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ticket<'_> {
    /// Joins the lane for jobs that read `bytes`, unless the job has a place there or among the
    /// large ones.
    pub(crate) fn line_up(&self, bytes: u64) {
        let State { small, large, .. } = &mut *self.queue.state();
        if large.contains(&self.number) {
            return;
        }
        if bytes > MAX_SMALL_BYTES {
            small.retain(|&number| number != self.number);
            large.push(self.number);
            self.queue.moved.notify_all();
        } else if !small.contains(&self.number) {
            small.push(self.number);
        }
    }

    /// Waits at most `patience` for the job's turn, and tells whether it has come.
    pub(crate) fn wait(&self, patience: Duration) -> bool {
        let is_waiting = |state: &mut State| {
            let small = state.small.iter().take(SMALL_AT_ONCE);
            !small.chain(state.large.iter().take(LARGE_AT_ONCE)).any(|&it| it == self.number)
        };
        let waited = self.queue.moved.wait_timeout_while(self.queue.state(), patience, is_waiting);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let state = &mut *self.queue.state();
        state.unfinished -= 1;
        for lane in [&mut state.small, &mut state.large] {
            lane.retain(|&number| number != self.number);
        }
        self.queue.moved.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_jobs_take_turns_in_order_and_hold_up_no_small_one() {
        let queue = Queue::default();
        let join = |bytes| {
            let ticket = queue.enter(false).unwrap();
            ticket.line_up(bytes);
            ticket
        };
        let turns =
            |tickets: &[Ticket]| Vec::from_iter(tickets.iter().map(|it| it.wait(Duration::ZERO)));
        let mut large = Vec::from_iter((0..6).map(|_| join(u64::MAX)));
        assert_eq!(turns(&large), [true, true, true, true, false, false]);
        assert_eq!(turns(&[join(MAX_SMALL_BYTES)]), [true]);
        large.remove(1);
        assert_eq!(turns(&large), [true, true, true, true, false]);
    }

    #[test]
    fn a_full_queue_refuses_until_a_job_leaves() {
        let queue = Queue::default();
        let mut tickets = Vec::from_iter((0..MAX_UNFINISHED).map(|_| queue.enter(false).unwrap()));
        assert_eq!(queue.enter(false).err().unwrap().reason, Reason::RateLimitExceeded);
        tickets.pop();
        assert!(queue.enter(false).is_ok());
    }
}

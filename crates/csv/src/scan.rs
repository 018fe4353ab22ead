//! Spreads the blocks of many files over threads, and puts their results back in order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use loadbay_schema::Result;

use crate::{Block, Dialect, Input};

/// How many bytes of summaries may wait for earlier ones before threads stop running ahead.
const MAX_BACKLOG_BYTES: usize = 16 << 20;

/// Reading a block takes less time than putting a thread to sleep and waking it.
const YIELDS_BEFORE_SLEEP: u32 = 100;

/// A pass over some files.
pub trait Scan: Sync {
    /// What workers need to know about one file.
    type File: Send + Sync;
    /// What the pass keeps of one block.
    type Summary: Send;

    fn file_count(&self) -> usize;
    fn block_bytes(&self) -> usize;
    /// Opens a file and consumes whatever precedes its rows.
    fn open(&self, index: usize) -> Result<(Input, Dialect, Self::File)>;
    /// About how much memory a summary holds.
    fn summary_bytes(summary: &Self::Summary) -> usize;
}

/// One thread's part in a [`Scan`]. It is given blocks in no particular order.
pub trait Worker<S: Scan>: Send {
    fn process(&mut self, scan: &S, file: &S::File, block: &mut Block) -> Result<S::Summary>;

    /// Runs on the worker's thread when no block is left, unless the scan was cut short.
    fn finish(&mut self, _scan: &S) -> Result<()> {
        Ok(())
    }
}

/// Runs each worker on a thread of its own; the first worker gets the first block. `fold` sees the
/// summaries in the order of the files, so neither what it sees nor which error ends the scan
/// depends on the number of workers.
pub fn scan<S: Scan, W: Worker<S>>(
    scan: &S,
    workers: &mut [W],
    fold: impl FnMut(S::Summary) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let state = State {
        idle: BTreeMap::new(),
        unopened: 0,
        in_use: 0,
        backlog: BTreeMap::new(),
        backlog_bytes: 0,
        next: Place { file: 0, block: 0 },
        fold,
        ended: None,
    };
    let shared = Shared { scan, state: Mutex::new(state), changed: Condvar::new() };
    let (first, others) = workers.split_first_mut().expect("a scan has a worker");
    let first_turn = shared.take_turn();
    thread::scope(|threads| {
        for worker in others {
            threads.spawn(|| shared.work(worker, shared.take_turn()));
        }
        shared.work(first, first_turn);
    });
    shared.lock().ended.take().unwrap_or(Ok(()))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    file: usize,
    block: u64,
}

struct OpenFile<F> {
    input: Input,
    dialect: Dialect,
    facts: Arc<F>,
}

/// The right to read one block. The file is absent when it has yet to be opened.
type Turn<F> = (Place, Option<OpenFile<F>>);

struct State<S: Scan, Fold> {
    /// Open files that nobody is reading, by their next block.
    idle: BTreeMap<Place, OpenFile<S::File>>,
    unopened: usize,
    in_use: usize,
    /// Results that wait for earlier ones, each with whether it is its file's last.
    backlog: BTreeMap<Place, (Result<S::Summary>, bool)>,
    backlog_bytes: usize,
    /// The block whose result is folded next.
    next: Place,
    fold: Fold,
    ended: Option<Result<()>>,
}

struct Shared<'a, S: Scan, Fold> {
    scan: &'a S,
    state: Mutex<State<S, Fold>>,
    changed: Condvar,
}

impl<S: Scan, Fold: FnMut(S::Summary) -> Result<ControlFlow<()>>> Shared<'_, S, Fold> {
    fn lock(&self) -> MutexGuard<'_, State<S, Fold>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self, worker: &mut impl Worker<S>, mut turn: Option<Turn<S::File>>) {
        let _guard = StopOnPanic(self);
        let mut block = Block::default();
        while let Some((place, file)) = turn {
            let read = self.read(place, file, &mut block);
            let last = read.as_ref().is_ok_and(|(_, last)| *last);
            let summary = read.and_then(|(facts, _)| worker.process(self.scan, &facts, &mut block));
            self.deliver(place, summary, last);
            turn = self.take_turn();
        }
        if self.lock().ended.is_none()
            && let Err(error) = worker.finish(self.scan)
        {
            self.lock().ended.get_or_insert(Err(error));
        }
    }

    /// Prefers the earliest file, and opens another only when the open ones are all being read,
    /// which lets several gzip files decompress at once.
    fn take_turn(&self) -> Option<Turn<S::File>> {
        let (mut state, mut yields) = (self.lock(), 0);
        loop {
            if state.ended.is_some() {
                return None;
            }
            let unopened = Place { file: state.unopened, block: 0 };
            let place = state.idle.keys().next().copied();
            match place.or((state.unopened < self.scan.file_count()).then_some(unopened)) {
                None if state.in_use == 0 => return None,
                Some(place) if place == state.next || state.backlog_bytes < MAX_BACKLOG_BYTES => {
                    state.in_use += 1;
                    state.unopened += usize::from(place == unopened);
                    return Some((place, state.idle.remove(&place)));
                }
                _ if yields < YIELDS_BEFORE_SLEEP => {
                    drop(state);
                    thread::yield_now();
                    (state, yields) = (self.lock(), yields + 1);
                }
                _ => state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner),
            }
        }
    }

    /// Reads a block outside the lock, and frees the file for the next thread.
    fn read(
        &self,
        place: Place,
        file: Option<OpenFile<S::File>>,
        block: &mut Block,
    ) -> Result<(Arc<S::File>, bool)> {
        let open = || {
            let (input, dialect, facts) = self.scan.open(place.file)?;
            Ok(OpenFile { input, dialect, facts: Arc::new(facts) })
        };
        let file = file.map_or_else(open, Ok).and_then(|mut file| {
            file.input.next_block(block, self.scan.block_bytes(), file.dialect)?;
            Ok(file)
        });
        let mut state = self.lock();
        state.in_use -= 1;
        self.changed.notify_all();
        let file = file?;
        let (facts, last) = (Arc::clone(&file.facts), file.input.is_finished());
        if !last {
            state.idle.insert(Place { block: place.block + 1, ..place }, file);
        }
        Ok((facts, last))
    }

    fn deliver(&self, place: Place, summary: Result<S::Summary>, last: bool) {
        let bytes = |summary: &Result<_>| 128 + summary.as_ref().map_or(0, S::summary_bytes);
        let mut guard = self.lock();
        let state = &mut *guard;
        let was_full = state.backlog_bytes >= MAX_BACKLOG_BYTES;
        state.backlog_bytes += bytes(&summary);
        state.backlog.insert(place, (summary, last));
        while state.ended.is_none()
            && let Some((summary, last)) = state.backlog.remove(&state.next)
        {
            state.backlog_bytes -= bytes(&summary);
            let Place { file, block } = state.next;
            state.next = if last {
                Place { file: file + 1, block: 0 }
            } else {
                Place { file, block: block + 1 }
            };
            state.ended = match summary.and_then(&mut state.fold) {
                Ok(ControlFlow::Continue(())) => None,
                other => Some(other.map(drop)),
            };
        }
        if was_full || state.ended.is_some() {
            self.changed.notify_all();
        }
    }
}

/// Keeps the other threads from waiting for ever on one that has panicked.
struct StopOnPanic<'a, 'b, S: Scan, Fold>(&'a Shared<'b, S, Fold>);

impl<S: Scan, Fold> Drop for StopOnPanic<'_, '_, S, Fold> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.state.lock().unwrap_or_else(PoisonError::into_inner).ended = Some(Ok(()));
            self.0.changed.notify_all();
        }
    }
}

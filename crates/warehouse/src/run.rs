//! A job from its start to its record: waiting its turn, showing progress, and being stopped.

use std::iter;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use loadbay_api::{Job, JobReference, JobState, Progress};
use loadbay_schema::{Arrangement, Error, Reason, Result, Schema, StoredFile};
use loadbay_store::{Commit, NewJob, Store, Work};

use crate::partitions::Placement;
use crate::queue::Ticket;
use crate::{Warehouse, jobs, records};

/// How often a job that lasts looks for a reason to stop, and shows how far it is.
pub(crate) const PULSE: Duration = Duration::from_millis(100);

/// Hears of a job once it is recorded, and so can no longer be refused.
pub(crate) type Accepted<'a> = &'a mut dyn FnMut(&Job);

pub(crate) struct Run<'a> {
    pub(crate) job: Job,
    pub(crate) work: Work<'a>,
    /// Through which a caller in this process may cancel the job.
    pub(crate) caller: Option<&'a Progress>,
    /// Whether the job's location is final.
    pub(crate) has_location: bool,
    store: &'a Store,
    ticket: Ticket<'a>,
}

impl<'a> Run<'a> {
    /// Records `job` as running, unless it is a dry run or has no id. Only one that `writes` is
    /// flushed.
    pub(crate) fn start(warehouse: &'a Warehouse, job: Job, writes: bool) -> Result<Self> {
        let (reference, parent) = (&job.job_reference, job.statistics.parent_job_id.as_deref());
        let (store, ticket) = (&warehouse.store, warehouse.queue.enter(parent.is_some())?);
        let (project, name, record) =
            (&reference.project_id, &reference.job_id, &records::write(&job)?);
        let is_recorded = !name.is_empty() && !jobs::is_dry_run(&job);
        let entry = is_recorded.then_some(NewJob { project, name, parent, record });
        let started = if writes { store.start_writing(entry) } else { store.start_reading(entry) };
        let work = started.map_err(|error| match error.reason {
            Reason::Duplicate => Error::duplicate(format_args!("Job {reference}")),
            _ => error,
        })?;
        Ok(Self { job, work, caller: None, has_location: false, store, ticket })
    }

    /// Fails if the job or its script has been cancelled, or if it has run out of time.
    pub(crate) fn check(&self) -> Result<()> {
        let JobReference { project_id, job_id, .. } = &self.job.job_reference;
        let mut is_cancelled = self.caller.is_some_and(Progress::is_cancelled);
        for name in iter::once(job_id).chain(&self.job.statistics.parent_job_id) {
            is_cancelled |= self.store.is_cancel_requested(project_id, name)?;
        }
        if is_cancelled {
            return Err(Error::cancelled());
        }
        let elapsed = self.store.now() - self.job.statistics.creation_time;
        match self.job.configuration.job_timeout_ms {
            Some(limit @ 1..) if elapsed > 0 && elapsed.unsigned_abs() > limit => {
                let message =
                    format!("Job execution was cancelled: Job timed out after {limit} ms");
                Err(Error::new(Reason::Stopped, message))
            }
            _ => Ok(()),
        }
    }

    /// Waits, as PENDING, until there is room for a job that reads `bytes`.
    pub(crate) fn wait_for_turn(&mut self, bytes: u64) -> Result<()> {
        self.ticket.line_up(bytes);
        if !self.ticket.wait(Duration::ZERO) {
            self.show_state(JobState::Pending, None)?;
            while !self.ticket.wait(PULSE) {
                self.check()?;
            }
            self.show_state(JobState::Running, Some(self.store.now()))?;
        }
        self.check()
    }

    fn show_state(&mut self, state: JobState, start_time: Option<i64>) -> Result<()> {
        (self.job.status.state, self.job.statistics.start_time) = (state, start_time);
        self.save()
    }

    /// Shows the job as it is now to whoever asks for it.
    pub(crate) fn save(&self) -> Result<()> {
        self.work.update_job(&records::write(&self.job)?)
    }

    /// Runs `task`, while another thread records its `progress` and cancels that if the job is to
    /// stop. Returns why it did so, beside the task's value.
    pub(crate) fn watch<T>(
        &self,
        progress: &Progress,
        task: impl FnOnce() -> T,
    ) -> (T, Result<()>) {
        thread::scope(|scope| {
            // Dropping the sender wakes the watcher at once.
            let (running, finished) = mpsc::channel::<()>();
            let watcher = scope.spawn(move || {
                while finished.recv_timeout(PULSE) == Err(RecvTimeoutError::Timeout) {
                    self.check().inspect_err(|_| progress.cancel())?;
                    // The job does not depend on anyone seeing how far it is.
                    let _ = self.show_progress(progress);
                }
                Ok(())
            });
            let value = task();
            drop(running);
            (value, watcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// Puts the job's files in their partitions and order, unless it is stopped meanwhile.
    pub(crate) fn place(
        &self,
        placement: &Placement,
        schema: &Schema,
        files: Vec<StoredFile>,
        progress: &Progress,
    ) -> Result<Vec<StoredFile>> {
        if placement.arrangement == Arrangement::default() {
            return Ok(files);
        }
        let check = || progress.check();
        let (placed, watched) =
            self.watch(progress, || placement.place(&self.work, schema, files, &check));
        watched.and(placed)
    }

    fn show_progress(&self, progress: &Progress) -> Result<()> {
        let Some(total) = progress.total_bytes() else { return Ok(()) };
        let mut job = self.job.clone();
        job.statistics.completion_ratio =
            Some((progress.done_bytes() as f64 / total as f64).min(1.0));
        self.work.update_job(&records::write(&job)?)
    }

    /// Makes `change` and records the job's success, both or neither.
    pub(crate) fn commit(
        &mut self,
        change: impl FnOnce(&Commit, &mut Job) -> Result<()>,
    ) -> Result<()> {
        self.commit_files_of(None, change)
    }

    /// Like [`Self::commit`], where the files may be those of another `writer`.
    pub(crate) fn commit_files_of(
        &mut self,
        writer: Option<&Work>,
        change: impl FnOnce(&Commit, &mut Job) -> Result<()>,
    ) -> Result<()> {
        let mut job = self.job.clone();
        writer.unwrap_or(&self.work).commit(|commit| {
            // No request to cancel can arrive between this check and the commit.
            self.check()?;
            change(commit, &mut job)?;
            jobs::conclude(&mut job, None, commit.now());
            self.work.finish_in(commit, &records::write(&job)?)
        })?;
        self.job = job;
        Ok(())
    }

    /// Ends the job, unless a commit has, and returns it.
    pub(crate) fn finish(mut self, result: Result<()>) -> Job {
        if self.job.status.state != JobState::Done {
            jobs::conclude(&mut self.job, result.err(), self.store.now());
            // If the record cannot be written, the job's own outcome is still the one to tell, and
            // history shows it as interrupted.
            let _ = records::write(&self.job).and_then(|record| self.work.finish(&record));
        }
        self.job
    }
}

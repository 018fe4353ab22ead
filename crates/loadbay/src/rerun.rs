//! `--job_id` in a data folder. The remote back end does as much itself, since it also has to find
//! the jobs whose answers were lost.

use std::thread;
use std::time::Duration;

use loadbay_api::{Job, JobConfiguration, JobReference, JobState, QueryStatistics};
use loadbay_schema::{Reason, Result};

use crate::context::Context;
use crate::terminal;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) enum Start {
    /// The work is still to do, under this name.
    New(JobReference),
    /// An earlier run's job, which has ended.
    Earlier(Box<Job>),
}

impl Context<'_> {
    /// Calls `run` with the name for `wanted`, unless an earlier run has done that work.
    pub(crate) fn run_once(
        &self,
        wanted: &JobConfiguration,
        location: Option<String>,
        run: impl FnOnce(&JobReference) -> Result<Job>,
    ) -> Result<Job> {
        match self.start(wanted, location)? {
            Start::New(reference) => run(&reference),
            Start::Earlier(job) => Ok(*job),
        }
    }

    pub(crate) fn start(
        &self,
        wanted: &JobConfiguration,
        location: Option<String>,
    ) -> Result<Start> {
        let job_id = self.job_id.clone().unwrap_or_default();
        let first = JobReference { project_id: self.project_id.clone(), job_id, location };
        if self.job_id.is_none() || self.remote.has_server() {
            return Ok(Start::New(first));
        }
        let (backend, mut failures) = (self.backend()?, 0);
        loop {
            let reference = first.after(failures);
            let job = match backend.get_job(&reference) {
                Err(error) if error.reason == Reason::NotFound => return Ok(Start::New(reference)),
                found => found?,
            };
            job.check_work(wanted)?;
            if job.status.state != JobState::Done {
                thread::sleep(POLL_INTERVAL);
            } else if job.may_repeat() {
                failures += 1;
            } else if has_dropped_its_rows(&job) {
                return Ok(Start::New(JobReference { job_id: String::new(), ..first }));
            } else {
                terminal::note(job.job_reference.rerun_note());
                return Ok(Start::Earlier(job.into()));
            }
        }
    }
}

/// A lone query keeps no result in a data folder, and does no harm if it runs again.
fn has_dropped_its_rows(job: &Job) -> bool {
    let kind = job.statistics.query.as_ref().map(|it| it.statement_type.as_str());
    kind == Some(QueryStatistics::SELECT)
        && job.status.error_result.is_none()
        && job.result_table().is_none()
}

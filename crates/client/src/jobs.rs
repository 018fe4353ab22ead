//! Starts a job at most once, and waits for it.
//!
//! The id is chosen before the first request, and a server takes an id only once. So a request
//! whose answer was lost is sent again as it is. A new id is taken only after a job is known to
//! have failed.

use std::time::Duration;

use loadbay_api::{Job, JobConfiguration, JobReference, JobState, Progress};
use loadbay_schema::{Error, Reason, Result};
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::client::{Call, Service};
use crate::transport::{Fault, advise, interrupt};
use crate::{Client, Event, lenient};

const FIRST_POLL: Duration = Duration::from_millis(100);
const LONGEST_POLL: Duration = Duration::from_secs(3);

/// One piece of work, under the id that was chosen for it.
pub(crate) struct Ticket<'a> {
    client: &'a Client,
    first: JobReference,
    /// How many of its jobs have failed through the server's fault.
    failures: u32,
    /// Tells the work from other work that has taken the id.
    wanted: &'a JobConfiguration,
    progress: &'a Progress,
    /// Whether a job may be running that has not been seen to end.
    pub(crate) is_open: bool,
}

impl<'a> Ticket<'a> {
    pub(crate) fn new(
        client: &'a Client,
        reference: &JobReference,
        wanted: &'a JobConfiguration,
        progress: &'a Progress,
    ) -> Self {
        let mut first = reference.clone();
        if first.job_id.is_empty() {
            first.job_id = format!("loadbay_{}", Uuid::new_v4().simple());
        }
        Self { client, first, failures: 0, wanted, progress, is_open: false }
    }

    pub(crate) fn id(&self) -> &str {
        &self.first.job_id
    }

    pub(crate) fn project(&self) -> &str {
        &self.first.project_id
    }

    fn current(&self) -> JobReference {
        self.first.after(self.failures)
    }

    /// The job that an earlier run started, once it has ended.
    pub(crate) fn earlier(&mut self) -> Result<Option<Job>> {
        loop {
            let job = match self.client.job(&self.current()) {
                Err(fault) if fault.is(Reason::NotFound) => return Ok(None),
                found => self.adopt(found?)?,
            };
            if !job.may_repeat() {
                return Ok(Some(job));
            }
            self.failures += 1;
        }
    }

    /// Runs a job that needs no upload.
    pub(crate) fn run(&mut self, configuration: &Value) -> Result<Job> {
        let client = self.client;
        let call =
            client.call(Method::POST, Service::BIGQUERY, &["projects", self.project(), "jobs"])?;
        self.run_with(configuration, |job| client.send(&call.clone().json(job)))
    }

    /// `insert` sends the job that it is given, and returns the answer.
    pub(crate) fn run_with(
        &mut self,
        configuration: &Value,
        mut insert: impl FnMut(&Value) -> Result<Value, Fault>,
    ) -> Result<Job> {
        let mut attempts = self.client.network.attempts();
        loop {
            let request = json!({"jobReference": self.current(), "configuration": configuration});
            let (job, is_own) = match insert(&request) {
                Ok(answer) => {
                    self.is_open = true;
                    let job = lenient::read(answer).map_err(|error| self.lost_sight(&error))?;
                    (self.wait(job)?, true)
                }
                Err(fault) => {
                    let is_own = fault.is_in_doubt;
                    let job = self.recover(fault)?;
                    (
                        if is_own {
                            job.check_work(self.wanted).and_then(|()| self.wait(job))?
                        } else {
                            self.adopt(job)?
                        },
                        is_own,
                    )
                }
            };
            let Some(error) = job.status.error_result.as_ref().filter(|_| job.may_repeat()) else {
                return Ok(job);
            };
            let failure = Fault::transient(format!("Job {} failed: {error}", job.job_reference));
            let failure = Fault { status: Some(StatusCode::OK), ..failure };
            if is_own && attempts.failed(failure).is_err() {
                return Ok(job);
            }
            self.failures += 1;
        }
    }

    /// Finds the job after an insert that was refused as a repeat, or whose answer never came.
    fn recover(&mut self, fault: Fault) -> Result<Job> {
        if fault.is(Reason::Duplicate) {
            self.first.location = self.first.location.take().or_else(|| location_in(&fault.error));
        } else if !fault.is_in_doubt {
            return Err(fault.into());
        }
        if self.progress.is_cancelled() {
            // The job has to be found to be cancelled.
            interrupt::acknowledge();
        }
        match self.client.job(&self.current()) {
            Ok(job) => Ok(job),
            Err(missing) if missing.is(Reason::NotFound) && !fault.is_in_doubt => Err(fault.into()),
            // Even if there is no job yet, a request may still be on its way.
            Err(_) => {
                self.is_open = true;
                Err(self.lost_sight(&fault.into()))
            }
        }
    }

    fn adopt(&mut self, job: Job) -> Result<Job> {
        job.check_work(self.wanted)?;
        if !job.may_repeat() {
            self.client.network.tell(Event::Note, &job.job_reference.rerun_note());
        }
        self.wait(job)
    }

    fn wait(&mut self, mut job: Job) -> Result<Job> {
        let (client, progress) = (self.client, self.progress);
        self.is_open = true;
        self.first.location = job.job_reference.location.clone().or(self.first.location.take());
        let (reference, mut pause, mut was_cancelled) = (self.current(), FIRST_POLL, false);
        progress.start(None);
        while job.status.state != JobState::Done {
            let polled = if progress.is_cancelled() && !std::mem::replace(&mut was_cancelled, true)
            {
                interrupt::acknowledge();
                client.cancel(&reference)
            } else {
                client.network.sleep(pause).and_then(|()| client.job(&reference))
            };
            match polled {
                Ok(polled) => job = polled,
                Err(fault)
                    if fault.is(Reason::Stopped) && progress.is_cancelled() && !was_cancelled => {}
                Err(fault) => return Err(self.lost_sight(&fault.into())),
            }
            pause = pause.mul_f32(1.5).min(LONGEST_POLL);
        }
        self.is_open = false;
        job.status.error_result.iter_mut().for_each(|error| advise(error, None));
        Ok(job)
    }

    fn lost_sight(&self, cause: &Error) -> Error {
        let (job, id) = (self.current(), self.id());
        let message = format!(
            "{}. Job {job} may still be running, or have ended: `loadbay show -j {job}` tells, and \
             `loadbay cancel {job}` stops it. The same command with --job_id={id} does the work \
             only if it has not been started.",
            cause.message.trim_end_matches('.')
        );
        Error::new(Reason::BackendError, message)
    }
}

/// Reads `Already Exists: Job project:location.id`.
fn location_in(error: &Error) -> Option<String> {
    let name = error.message.strip_prefix("Already Exists: Job ")?;
    Some(name.rsplit(':').next()?.split_once('.')?.0.into())
}

impl Client {
    /// `path` follows the job's project.
    pub(crate) fn job_call(
        &self,
        method: Method,
        job: &JobReference,
        path: &[&str],
    ) -> Result<Call> {
        let path = [&["projects", &job.project_id], path].concat();
        Ok(self.call(method, Service::BIGQUERY, &path)?.query_if("location", job.location.as_ref()))
    }

    pub(crate) fn job(&self, job: &JobReference) -> Result<Job, Fault> {
        let call = self.job_call(Method::GET, job, &["jobs", &job.job_id])?;
        Ok(lenient::read(self.send(&call)?)?)
    }

    pub(crate) fn cancel(&self, job: &JobReference) -> Result<Job, Fault> {
        let call = self.job_call(Method::POST, job, &["jobs", &job.job_id, "cancel"])?;
        Ok(lenient::read(self.send(&call)?["job"].clone())?)
    }

    /// The newest first. With a `parent`, those that the script made.
    pub(crate) fn jobs(&self, project: &str, parent: Option<&str>, limit: u64) -> Result<Vec<Job>> {
        const PAGE_JOBS: u64 = 1000;
        let call = (self.call(Method::GET, Service::BIGQUERY, &["projects", project, "jobs"])?)
            .query("projection", "full")
            .query("maxResults", limit.clamp(1, PAGE_JOBS))
            .query_if("parentJobId", parent);
        self.list(&call, "jobs", limit)
    }
}

//! Jobs: what every kind has in common, and their records, which the store keeps as JSON.

use std::path::Path;

use loadbay_api::{
    Caller, Job, JobConfiguration, JobReference, JobState, JobStatistics, JobStatus, Progress,
};
use loadbay_load::Source;
use loadbay_schema::{Error, Reason, Result, RowError, names};
use loadbay_store::JobFilter;
use uuid::Uuid;

use crate::{Warehouse, checks, copy, extract, load, query, records};

impl Warehouse {
    /// Runs a job on this thread and returns it finished, failed or not. An error is a refused
    /// request, which leaves no job; `accepted` is called once that can no longer happen.
    /// `upload` is a file with the data of a load.
    pub fn run_job(
        &self,
        reference: &JobReference,
        configuration: &JobConfiguration,
        upload: Option<&Path>,
        accepted: &mut dyn FnMut(&Job),
    ) -> Result<Job> {
        self.run_job_as(&Caller::default(), reference, configuration, upload, accepted)
    }

    /// Like [`Self::run_job`], but the job can do only what `caller` may.
    pub fn run_job_as(
        &self,
        caller: &Caller,
        reference: &JobReference,
        configuration: &JobConfiguration,
        upload: Option<&Path>,
        accepted: &mut dyn FnMut(&Job),
    ) -> Result<Job> {
        crate::access::require_stated(caller, configuration)?;
        let mut job = self.new_job(reference, configuration.clone())?;
        job.statistics.caller = caller.clone();
        if upload.is_some() && configuration.load.is_none() {
            return Err(Error::invalid("Only a load job can have data uploaded with it"));
        }
        if let Some(config) = &configuration.load {
            let local = Vec::from_iter(upload.map(|path| Source::upload(path.to_owned())));
            let request = load::Request::check(self, job, config, local)?;
            request.run(None, &Progress::default(), accepted)
        } else if let Some(config) = &configuration.copy {
            copy::run(self, job, config, accepted)
        } else if let Some(config) = &configuration.extract {
            extract::run(self, job, config, &Progress::default(), accepted)
        } else if let Some(config) = &configuration.query {
            query::run(self, job, config, accepted)
        } else {
            Err(Error::internal("a job of no kind was not refused"))
        }
    }

    /// Checks what all jobs have in common, and describes one that starts now.
    pub(crate) fn new_job(
        &self,
        reference: &JobReference,
        mut configuration: JobConfiguration,
    ) -> Result<Job> {
        let JobReference { project_id, mut job_id, location } = reference.clone();
        names::check_project(&project_id)?;
        if job_id.is_empty() {
            job_id = format!("job_{}", Uuid::new_v4().simple());
        }
        names::check_job(&job_id)?;
        let location = location.map(|name| self.allowed_location(Some(&name))).transpose()?;
        checks::labels(&configuration.labels)?;
        configuration.job_type = job_type(&configuration)?.into();
        let now = self.store.now();
        Ok(Job {
            job_reference: JobReference { project_id, job_id, location },
            configuration,
            status: JobStatus { state: JobState::Running, ..JobStatus::default() },
            statistics: JobStatistics {
                creation_time: now,
                start_time: Some(now),
                ..JobStatistics::default()
            },
        })
    }

    /// A project's jobs, the newest first. Unless `states` is empty, each is in one of them.
    pub fn find_jobs(
        &self,
        project_id: &str,
        filter: JobFilter,
        states: &[JobState],
        limit: u64,
    ) -> Result<Vec<Job>> {
        let is_wanted = |state| states.is_empty() || states.contains(&state);
        // Only its record tells a pending job from a running one, but there are few of both.
        let (running, fetched) =
            match [JobState::Pending, JobState::Running, JobState::Done].map(is_wanted) {
                [true, true, true] => (None, limit),
                [false, false, true] => (Some(false), limit),
                [_, _, false] => (Some(true), u64::MAX),
                [_, _, true] => {
                    let unfinished = JobFilter { running: Some(true), ..filter };
                    (
                        None,
                        limit.saturating_add(
                            self.store.jobs(project_id, unfinished, u64::MAX)?.len() as u64,
                        ),
                    )
                }
            };
        let jobs = self.store.jobs(project_id, JobFilter { running, ..filter }, fetched)?;
        let jobs = jobs.into_iter().map(describe).collect::<Result<Vec<_>>>()?;
        Ok(jobs
            .into_iter()
            .filter(|job| is_wanted(job.status.state))
            .take(limit as usize)
            .collect())
    }

    /// Erases a finished job from history. Its id stays used.
    pub fn delete_job(&self, reference: &JobReference) -> Result<()> {
        if get(self, reference)?.status.state != JobState::Done {
            return Err(Error::invalid(format!(
                "Job {reference} cannot be deleted until it is done"
            )));
        }
        self.store.delete_job(&reference.project_id, &reference.job_id)
    }
}

fn job_type(configuration: &JobConfiguration) -> Result<&'static str> {
    let kinds = [
        configuration.load.is_some().then_some("LOAD"),
        configuration.query.is_some().then_some("QUERY"),
        configuration.copy.is_some().then_some("COPY"),
        configuration.extract.is_some().then_some("EXTRACT"),
    ];
    match Vec::from_iter(kinds.into_iter().flatten())[..] {
        [kind] => Ok(kind),
        _ => Err(Error::invalid(
            "Job configuration must contain exactly one job-specific configuration object",
        )),
    }
}

pub(crate) fn is_dry_run(job: &Job) -> bool {
    job.configuration.dry_run == Some(true)
}

/// A dry run is answered as a job that is done, but it has no id and is not kept.
pub(crate) fn end_dry_run(mut job: Job) -> Job {
    job.job_reference.job_id.clear();
    job.status.state = JobState::Done;
    job.statistics.start_time = None;
    job
}

/// Marks a job as done. Its errors are the one that failed it, if any, then any that it has
/// already, then its report's.
pub(crate) fn conclude(job: &mut Job, failure: Option<Error>, now: i64) {
    let bad_rows = job.statistics.loadbay.iter().flat_map(|report| &report.row_errors);
    let errors = failure.iter().chain(&job.status.errors).cloned();
    let errors = errors.chain(bad_rows.map(RowError::to_job_error)).collect();
    job.status = JobStatus { state: JobState::Done, error_result: failure, errors };
    job.statistics.completion_ratio = None;
    job.statistics.end_time = Some(now);
}

pub(crate) fn get(warehouse: &Warehouse, wanted: &JobReference) -> Result<Job> {
    let is_elsewhere = |job: &Job| match (&job.job_reference.location, &wanted.location) {
        (Some(actual), Some(wanted)) => !actual.eq_ignore_ascii_case(wanted),
        _ => false,
    };
    let found = warehouse.store.find_job(&wanted.project_id, &wanted.job_id)?;
    let found = found.map(describe).transpose()?;
    found.filter(|job| !is_elsewhere(job)).ok_or_else(|| Error::not_found(format!("Job {wanted}")))
}

pub(crate) fn cancel(warehouse: &Warehouse, reference: &JobReference) -> Result<Job> {
    let job = get(warehouse, reference)?;
    warehouse.store.request_cancel(&reference.project_id, &reference.job_id)?;
    Ok(job)
}

fn describe(stored: loadbay_store::Job) -> Result<Job> {
    let mut job: Job = records::read(&stored.record)?;
    if let loadbay_store::JobState::Interrupted { noticed } = stored.state {
        let message = match job.statistics.num_child_jobs {
            Some(_) => "The script was interrupted. The statements that it finished stay done.",
            None => "The job was interrupted before it finished, and changed nothing.",
        };
        conclude(&mut job, Some(Error::new(Reason::BackendError, message)), noticed);
    }
    Ok(job)
}

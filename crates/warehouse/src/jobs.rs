//! Job records: BigQuery's `Job`, which the store keeps as JSON.

use loadbay_api::{Job, JobConfiguration, JobReference, JobState, JobStatistics, JobStatus};
use loadbay_schema::{Error, Reason, Result, RowError, names};
use loadbay_store::{NewJob, Store, Work};
use uuid::Uuid;

/// Describes a job that starts now, and records it as running.
pub(crate) fn start<'a>(
    store: &'a Store,
    project_id: &str,
    location: Option<String>,
    configuration: JobConfiguration,
) -> Result<(Job, Work<'a>)> {
    names::check_project(project_id)?;
    let (job_id, now) = (format!("job_{}", Uuid::new_v4().simple()), store.now());
    let job = Job {
        job_reference: JobReference { project_id: project_id.into(), job_id, location },
        configuration,
        status: JobStatus { state: JobState::Running, ..JobStatus::default() },
        statistics: JobStatistics {
            creation_time: now,
            start_time: Some(now),
            ..JobStatistics::default()
        },
    };
    let name = &job.job_reference.job_id;
    let entry = Some(NewJob { project: project_id, name, record: &record(&job)? });
    let writes = job.configuration.load.is_some();
    let work = if writes { store.start_writing(entry) } else { store.start_reading(entry) }?;
    Ok((job, work))
}

/// Marks a job as done. Its errors are the one that failed it, if any, then its report's.
pub(crate) fn conclude(job: &mut Job, failure: Option<Error>, now: i64) {
    let bad_rows = job.statistics.loadbay.iter().flat_map(|report| &report.row_errors);
    let errors = failure.iter().cloned().chain(bad_rows.map(RowError::to_job_error)).collect();
    if failure.is_some() {
        job.statistics.load = None;
    }
    job.status = JobStatus { state: JobState::Done, error_result: failure, errors };
    job.statistics.end_time = Some(now);
}

pub(crate) fn record(job: &Job) -> Result<String> {
    serde_json::to_string(job).map_err(Error::internal)
}

pub(crate) fn get(store: &Store, wanted: &JobReference) -> Result<Job> {
    let is_elsewhere = |job: &Job| match (&job.job_reference.location, &wanted.location) {
        (Some(actual), Some(wanted)) => !actual.eq_ignore_ascii_case(wanted),
        _ => false,
    };
    let found = store.find_job(&wanted.project_id, &wanted.job_id)?.map(describe).transpose()?;
    found.filter(|job| !is_elsewhere(job)).ok_or_else(|| Error::not_found(format!("Job {wanted}")))
}

pub(crate) fn describe(stored: loadbay_store::Job) -> Result<Job> {
    let mut job = serde_json::from_str(&stored.record).map_err(Error::internal)?;
    if let loadbay_store::JobState::Interrupted { noticed } = stored.state {
        let message = "The job was interrupted before it finished, and changed nothing.";
        conclude(&mut job, Some(Error::new(Reason::BackendError, message)), noticed);
    }
    Ok(job)
}

//! The roles that a job takes: to run it, to stop or erase it, and to read what it says of data.

use loadbay_api::{Backend, Job, JobConfiguration, JobReference, QueryStatistics};
use loadbay_schema::{Error, Reason};
use loadbay_warehouse::holds_results;

use super::background::NewJob;
use crate::app::App;
use crate::auth::{Caller, Role};
use crate::error::ApiResult;

impl NewJob {
    pub(super) async fn authorize(&self, app: &App, caller: &Caller) -> ApiResult<()> {
        require_stated(caller, &self.configuration)?;
        match caller.require(Role::DataViewer) {
            Err(refusal) if self.may_read_tables(app).await => Err(refusal),
            _ => Ok(()),
        }
    }

    async fn may_read_tables(&self, app: &App) -> bool {
        let Self { job_reference, mut configuration } = self.clone();
        configuration.dry_run = Some(true);
        let planned =
            app.call(move |it| it.run_job(&job_reference, &configuration, None, &mut |_| {}));
        planned.await.map_or(true, |job| reads_tables(&job))
    }
}

/// Refuses a caller who could not have run the job that it wants to cancel or delete.
pub(super) async fn authorize_change(
    app: &App,
    caller: &Caller,
    reference: JobReference,
) -> ApiResult<()> {
    caller.require(Role::JobUser)?;
    let job = app.call(move |warehouse| warehouse.get_job(&reference)).await?;
    if job.statistics.query.is_some() {
        return require_recorded(caller, &job);
    }
    // The record of a running query may not have its plan yet.
    let Job { job_reference, configuration, .. } = job;
    NewJob { job_reference, configuration }.authorize(app, caller).await
}

/// The job as `caller` may see it. Errors and notices quote the data that the job read.
pub(super) fn redact(mut job: Job, caller: &Caller) -> Job {
    let Err(refusal) = require_recorded(caller, &job) else { return job };
    let message = format!("The details are withheld. {}", refusal.message);
    for error in job.status.error_result.iter_mut().chain(&mut job.status.errors) {
        *error = Error::new(error.reason, message.clone());
    }
    job.status.errors.dedup();
    if let Some(report) = &mut job.statistics.loadbay {
        report.row_errors.clear();
        report.notices.clear();
    }
    job
}

/// Whether a job shows anything of a table. Until a query is planned, it may.
pub(super) fn reads_tables(job: &Job) -> bool {
    // A table that is missing, or is in a forbidden location, is not among the referenced ones.
    let missed_table = (job.status.error_result.as_ref())
        .is_some_and(|error| matches!(error.reason, Reason::NotFound | Reason::ConditionNotMet));
    let is_plain = |query: &QueryStatistics| {
        query.statement_type == QueryStatistics::SELECT && query.referenced_tables.is_empty()
    };
    missed_table || !job.statistics.query.as_ref().is_some_and(is_plain)
}

/// Whether a query's rows go to a table other than a result table.
pub(super) fn saves_rows(configuration: &JobConfiguration) -> bool {
    let table = configuration.query.as_ref().and_then(|query| query.destination_table.as_ref());
    table.is_some_and(|table| !holds_results(&table.dataset()))
}

fn require_recorded(caller: &Caller, job: &Job) -> ApiResult<()> {
    require_stated(caller, &job.configuration)?;
    if reads_tables(job) { caller.require(Role::DataViewer) } else { Ok(()) }
}

/// The roles that can be told without planning a query.
fn require_stated(caller: &Caller, configuration: &JobConfiguration) -> ApiResult<()> {
    // Every field is named, so that a new kind of job cannot go unchecked.
    let JobConfiguration {
        load,
        query: _,
        copy,
        extract,
        job_type: _,
        dry_run: _,
        job_timeout_ms: _,
        labels: _,
    } = configuration;
    caller.require(Role::JobUser)?;
    if load.as_ref().is_some_and(|load| !load.source_uris.is_empty()) {
        caller.require(Role::ObjectViewer)?;
    }
    if extract.is_some() {
        caller.require(Role::ObjectAdmin)?;
        caller.require(Role::DataViewer)?;
    }
    if load.is_some() || copy.is_some() || saves_rows(configuration) {
        caller.require(Role::DataEditor)?;
    }
    Ok(())
}

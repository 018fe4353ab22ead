//! The roles that a job takes: to start it, to stop or erase it, and to read what it says of data.
//!
//! What a statement needs is checked where it runs, since a script can build one as it goes.

use loadbay_api::{Caller, Job, JobConfiguration, QueryStatistics, Role};
use loadbay_schema::{Error, Reason, Result};

use crate::results::holds_results;

/// The job as `caller` may see it. Errors and notices quote the data that the job read.
pub fn redact(mut job: Job, caller: &Caller) -> Job {
    let Err(refusal) = require_recorded(caller, &job) else { return job };
    let message = withheld(&refusal);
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

/// What stands in for a message that the caller may not read.
pub(crate) fn withheld(refusal: &Error) -> String {
    format!("The details are withheld. {refusal}")
}

/// Whether a job shows anything of a table or a stored function. Until a query is planned, it may.
fn reads_tables(job: &Job) -> bool {
    // A table that is missing, or is in a forbidden location, is not among the referenced ones.
    let missed_table = (job.status.error_result.as_ref())
        .is_some_and(|error| matches!(error.reason, Reason::NotFound | Reason::ConditionNotMet));
    let is_plain = |query: &QueryStatistics| {
        query.statement_type == QueryStatistics::SELECT
            && query.referenced_tables.is_empty()
            && query.referenced_routines.is_empty()
    };
    missed_table || !job.statistics.query.as_ref().is_some_and(is_plain)
}

/// Whether a query's rows go to a table other than a result table.
fn saves_rows(configuration: &JobConfiguration) -> bool {
    let table = configuration.query.as_ref().and_then(|query| query.destination_table.as_ref());
    table.is_some_and(|table| !holds_results(&table.dataset()))
}

/// Refuses a caller who may not read a query job's rows.
pub fn require_results(caller: &Caller, job: &Job) -> Result<()> {
    if is_open_ended(job) {
        return require_recorded(caller, job);
    }
    let shows_tables = saves_rows(&job.configuration) || reads_tables(job);
    if shows_tables { caller.require(Role::DataViewer) } else { Ok(()) }
}

/// Whether the record cannot tell all that the job touches: it is a script, a part of one, or a
/// statement other than a query.
fn is_open_ended(job: &Job) -> bool {
    let kind = job.statistics.query.as_ref().map(|query| query.statement_type.as_str());
    job.statistics.parent_job_id.is_some() || kind.is_some_and(|it| it != QueryStatistics::SELECT)
}

/// Refuses a caller who may lack a role that the job has used.
pub fn require_recorded(caller: &Caller, job: &Job) -> Result<()> {
    if is_open_ended(job) {
        return caller.require_roles_of(&job.statistics.caller);
    }
    require_stated(caller, &job.configuration)?;
    if reads_tables(job) { caller.require(Role::DataViewer) } else { Ok(()) }
}

/// The roles that can be told without planning a query.
pub fn require_stated(caller: &Caller, configuration: &JobConfiguration) -> Result<()> {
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

//! What one attempt at a run came to, and whether another may follow.

use loadbay_api::{Backend, Job, QueryStatistics, RunReport};
use loadbay_schema::{Error, Reason, Result};

use crate::Warehouse;
use crate::statements::script::MAX_RECORDED_CHILDREN;

/// Of a job's errors and of its notices. The job has the rest.
const MAX_MESSAGES: usize = 10;

#[derive(Default)]
pub(super) struct Attempt {
    pub(super) report: RunReport,
    pub(super) failure: Option<Error>,
    /// The failure may pass, and the attempt changed nothing.
    pub(super) may_repeat: bool,
}

impl Attempt {
    /// One that found nothing to load.
    pub(super) fn idle(notice: String) -> Self {
        let (rows, files, notices) = (Some(0), Some(0), vec![notice]);
        Self {
            report: RunReport { rows, files, notices, ..RunReport::default() },
            ..Self::default()
        }
    }

    /// One that failed before it had a job.
    pub(super) fn refused(error: Error) -> Self {
        let report = RunReport { errors: vec![error.clone()], ..RunReport::default() };
        Self { report, may_repeat: is_transient(&error), failure: Some(error) }
    }

    /// `job` has ended.
    pub(super) fn of_job(warehouse: &Warehouse, job: &Job) -> Result<Self> {
        let children = match job.statistics.num_child_jobs {
            Some(_) => warehouse.list_child_jobs(&job.job_reference)?,
            None => Vec::new(),
        };
        let parts = || children.iter().chain([job]);
        let done = || parts().filter(|part| part.status.error_result.is_none());
        let loads = || {
            done().filter_map(|Job { statistics, .. }| {
                let as_statement = statistics.query.as_ref().map(|it| &it.load_query_statistics);
                as_statement.unwrap_or(&statistics.load).as_ref()
            })
        };
        let queries = || done().filter_map(|part| part.statistics.query.as_ref());
        let changed = queries().filter_map(|it| it.num_dml_affected_rows.or(it.written_rows));
        let reports = parts().filter_map(|part| part.statistics.loadbay.as_ref());
        let mut report = RunReport {
            job_id: Some(job.job_reference.job_id.clone()),
            rows: loads().map(|load| load.output_rows).chain(changed).reduce(u64::saturating_add),
            files: loads().map(|load| load.input_files).reduce(u64::saturating_add),
            errors: job.status.errors.iter().take(MAX_MESSAGES).cloned().collect(),
            notices: reports.flat_map(|it| &it.notices).take(MAX_MESSAGES).cloned().collect(),
            ..RunReport::default()
        };

        let failure = job.status.error_result.clone();
        let has_changed_things = children.len() as u64 >= MAX_RECORDED_CHILDREN
            || queries().any(|query| query.statement_type != QueryStatistics::SELECT);
        let may_pass = failure.as_ref().is_some_and(is_transient);
        if may_pass && has_changed_things {
            let notice = "The script is not run again, since some of its statements are done.";
            report.notices.push(notice.into());
        }
        Ok(Self { report, failure, may_repeat: may_pass && !has_changed_things })
    }
}

fn is_transient(error: &Error) -> bool {
    matches!(error.reason, Reason::BackendError | Reason::InternalError | Reason::RateLimitExceeded)
}

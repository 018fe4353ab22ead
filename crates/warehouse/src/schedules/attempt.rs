//! What one attempt at a run came to, and whether another may follow.

use loadbay_api::{
    Backend, Job, JobState, LoadStatistics, QueryStatistics, RunReport, is_temporary,
};
use loadbay_schema::{Error, Result};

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
        Self { report, may_repeat: error.reason.is_transient(), failure: Some(error) }
    }

    /// `job` has ended.
    pub(super) fn of_job(warehouse: &Warehouse, job: &Job) -> Result<Self> {
        let children = match job.statistics.num_child_jobs {
            Some(_) => warehouse.list_child_jobs(&job.job_reference)?,
            None => Vec::new(),
        };
        let parts = || children.iter().chain([job]);
        let changes = lasting_changes(&children);
        let rows = changes.iter().copied().chain(succeeded(job).then_some(job));
        let loads = parts().filter(|part| succeeded(part)).filter_map(load_of);
        let reports = parts().filter_map(|part| part.statistics.loadbay.as_ref());
        let mut report = RunReport {
            job_id: Some(job.job_reference.job_id.clone()),
            rows: rows.filter_map(written_rows).reduce(u64::saturating_add),
            files: loads.map(|load| load.input_files).reduce(u64::saturating_add),
            errors: job.status.errors.iter().take(MAX_MESSAGES).cloned().collect(),
            notices: reports.flat_map(|it| &it.notices).take(MAX_MESSAGES).cloned().collect(),
            ..RunReport::default()
        };

        let failure = job.status.error_result.clone();
        let has_changed_things =
            children.len() as u64 >= MAX_RECORDED_CHILDREN || !changes.is_empty();
        let may_pass = failure.as_ref().is_some_and(|error| error.reason.is_transient());
        if may_pass && has_changed_things {
            let notice = "The script is not run again, since some of its changes are committed.";
            report.notices.push(notice.into());
        }
        Ok(Self { report, failure, may_repeat: may_pass && !has_changed_things })
    }
}

/// Those of a script's statements, given the newest first, whose effect outlives the script.
fn lasting_changes(children: &[Job]) -> Vec<&Job> {
    let (mut lasting, mut transaction) = (Vec::new(), None);
    for job in children.iter().rev() {
        let Some(query) = &job.statistics.query else { continue };
        match (query.statement_type.as_str(), succeeded(job)) {
            ("BEGIN_TRANSACTION", true) => transaction = Some(Vec::new()),
            ("COMMIT_TRANSACTION", true) => lasting.extend(transaction.take().unwrap_or_default()),
            ("COMMIT_TRANSACTION" | "ROLLBACK_TRANSACTION", _) => transaction = None,
            (_, true) if may_last(job, query) => {
                transaction.as_mut().unwrap_or(&mut lasting).push(job);
            }
            _ => {}
        }
    }
    lasting
}

fn may_last(job: &Job, query: &QueryStatistics) -> bool {
    let destination = job.configuration.query.as_ref().and_then(|it| it.destination_table.as_ref());
    let table = query.ddl_target_table.as_ref().or(destination);
    match query.statement_type.as_str() {
        QueryStatistics::SELECT => false,
        _ if query.ddl_operation_performed.as_deref() == Some("SKIP") => false,
        "CREATE_FUNCTION" | "DROP_FUNCTION" => query.ddl_target_routine.is_some(),
        _ => !table.is_some_and(|table| is_temporary(&table.dataset())),
    }
}

/// A statement of a script that has died may still count as running.
fn succeeded(job: &Job) -> bool {
    job.status.state == JobState::Done && job.status.error_result.is_none()
}

fn load_of(Job { statistics, .. }: &Job) -> Option<&LoadStatistics> {
    statistics.query.as_ref().map_or(&statistics.load, |it| &it.load_query_statistics).as_ref()
}

fn written_rows(job: &Job) -> Option<u64> {
    let query = job.statistics.query.as_ref();
    let by_query = query.and_then(|it| it.num_dml_affected_rows.or(it.written_rows));
    load_of(job).map(|load| load.output_rows).or(by_query)
}

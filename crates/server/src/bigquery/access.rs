//! The refusals that come before a job is started, stopped or erased.

use loadbay_api::{Backend, Job, JobReference};
use loadbay_schema::Reason;
use loadbay_warehouse::access::{require_recorded, require_stated};

use super::background::NewJob;
use crate::app::App;
use crate::auth::{Caller, Role};
use crate::error::ApiResult;

impl NewJob {
    /// The job then runs with the roles of `caller`.
    pub(super) async fn authorize(mut self, app: &App, caller: &Caller) -> ApiResult<Self> {
        require_stated(caller, &self.configuration)?;
        self.caller = caller.clone();
        if caller.require(Role::DataViewer).is_ok() {
            return Ok(self);
        }
        // A query that names a table is refused like any other job that lacks a role.
        let Self { job_reference, mut configuration, caller } = self.clone();
        configuration.dry_run = Some(true);
        let refusal = app.call(move |warehouse| {
            match warehouse.run_job_as(&caller, &job_reference, &configuration, None, &mut |_| {}) {
                Err(error) if error.reason == Reason::AccessDenied => Err(error),
                _ => Ok(()),
            }
        });
        refusal.await.map(|()| self)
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
        return Ok(require_recorded(caller, &job)?);
    }
    // The record of a running query may not have its plan yet.
    let Job { job_reference, configuration, .. } = job;
    NewJob { job_reference, configuration, ..NewJob::default() }
        .authorize(app, caller)
        .await
        .map(drop)
}

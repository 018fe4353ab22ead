//! The jobs that a script makes, and what its own record takes from them.

use std::thread;
use std::time::Duration;

use loadbay_api::{
    EvaluationKind, Job, JobConfiguration, JobReference, QueryConfig, QueryStatistics,
    ScriptStatistics,
};
use loadbay_schema::{Reason, Result};
use uuid::Uuid;

use super::Script;
use crate::run::Run;
use crate::statements::Step;

/// Later children run like the others, but leave no record.
pub(crate) const MAX_RECORDED_CHILDREN: u64 = 1000;

impl<'w> Script<'_, 'w> {
    /// Runs `body` as a child job, and returns that beside its value.
    pub(super) fn child<T>(
        &mut self,
        kind: EvaluationKind,
        statement_type: &str,
        text: &str,
        body: impl FnOnce(&mut Step<'_, 'w>) -> Result<T>,
    ) -> Result<(T, Job)> {
        let job = self.describe_child(kind, statement_type, text)?;
        let writes = statement_type != QueryStatistics::SELECT;
        if writes {
            self.leave_the_millisecond();
        }
        self.session.read_clock();
        self.show_job_id("current_job_id", &job);
        let mut run = Run::start(self.session.warehouse, job, writes)?;
        run.caller = self.run.caller;
        let mut step = Step::new(self.session, &mut run);
        let result = body(&mut step);
        step.settle_location();
        let job = run.finish(result.as_ref().map(drop).map_err(Clone::clone));
        self.count(&job);
        self.show_job_id("last_job_id", &job);
        self.show_totals();
        if result.as_ref().is_err_and(|error| error.reason == Reason::Stopped) {
            // The script knows its whole time limit, of which the child had what was left.
            self.run.check()?;
        }
        result.map(|value| (value, job))
    }

    /// Snapshots are dated in milliseconds. A time that the script has read must come before its
    /// next change, so that `FOR SYSTEM_TIME AS OF` that time does not show it.
    fn leave_the_millisecond(&self) {
        if self.session.warehouse.store.now() * 1000 == self.session.context.now {
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn describe_child(
        &self,
        kind: EvaluationKind,
        statement_type: &str,
        text: &str,
    ) -> Result<Job> {
        let Job { job_reference, configuration, statistics, .. } = &self.run.job;
        let (warehouse, number) = (self.session.warehouse, statistics.num_child_jobs.unwrap_or(0));
        let query = QueryConfig {
            query: text.into(),
            default_dataset: self.session.default_dataset.clone(),
            maximum_bytes_billed: configuration
                .query
                .as_ref()
                .and_then(|it| it.maximum_bytes_billed),
            ..QueryConfig::default()
        };
        let elapsed = (warehouse.store.now() - statistics.creation_time).max(0).unsigned_abs();
        let timeout = configuration.job_timeout_ms.filter(|&limit| limit > 0);
        let configuration = JobConfiguration {
            dry_run: configuration.dry_run,
            job_timeout_ms: timeout.map(|limit| limit.saturating_sub(elapsed).max(1)),
            labels: configuration.labels.clone(),
            ..query.into()
        };
        let reference = JobReference {
            project_id: job_reference.project_id.clone(),
            job_id: format!("script_job_{}_{number}", Uuid::new_v4().simple()),
            location: self.session.location.clone(),
        };
        let mut job = warehouse.new_job(&reference, configuration)?;
        job.statistics.caller = self.session.caller.clone();
        if number >= MAX_RECORDED_CHILDREN {
            job.job_reference.job_id.clear();
        }
        job.statistics.query = Some(QueryStatistics::of(statement_type));
        job.statistics.parent_job_id = Some(job_reference.job_id.clone());
        job.statistics.script_statistics =
            Some(ScriptStatistics { evaluation_kind: kind, stack_frames: self.stack_frames() });
        Ok(job)
    }

    /// Adds a finished child to the script's statistics.
    fn count(&mut self, child: &Job) {
        let statistics = &mut self.run.job.statistics;
        *statistics.num_child_jobs.get_or_insert(0) += 1;
        // A statement that fails costs nothing.
        let cost = u64::from(child.status.error_result.is_none());
        let Some((total, child)) = statistics.query.as_mut().zip(child.statistics.query.as_ref())
        else {
            return;
        };
        total.total_bytes_processed += cost * child.total_bytes_processed;
        total.total_bytes_billed += cost * child.total_bytes_billed;
        for table in &child.referenced_tables {
            if !total.referenced_tables.contains(table) {
                total.referenced_tables.push(table.clone());
            }
        }
        statistics.total_bytes_processed = Some(total.total_bytes_processed);
        self.session.bytes_billed = total.total_bytes_billed;
    }

    /// Makes the rows of `child`, if it is a query, those of the script.
    pub(super) fn take_result(&mut self, child: &Job) {
        let Job { configuration, statistics, .. } = &mut self.run.job;
        if let Some((config, table)) = configuration.query.as_mut().zip(child.result_table()) {
            config.destination_table = Some(table.clone());
        }
        let schema = child.statistics.query.as_ref().and_then(|it| it.schema.clone());
        if let Some(statistics) = statistics.query.as_mut().filter(|_| schema.is_some()) {
            statistics.schema = schema;
        }
    }
}

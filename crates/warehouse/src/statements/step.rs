//! One statement on its way through its job.

use std::iter;

use arrow_array::RecordBatch;
use loadbay_api::{Job, QueryStatistics, Role, is_temporary};
use loadbay_schema::{DatasetRef, Error, Field, Reason, Result};
use loadbay_sql::{Answer, Constant, Engine, QueryContext, Ty};
use loadbay_store::{Commit, Dataset};
use loadbay_syntax::ast::{Aliased, Expr, Query, QueryBody, Select, SelectItem};

use super::Session;
use super::relations::Relations;
use crate::run::{PULSE, Run};
use crate::{Warehouse, jobs, locations};

const MIB: u64 = 1 << 20;
/// Google bills this much for each table, however little is read.
const MIN_BYTES_BILLED: u64 = 10 * MIB;

pub(crate) struct Step<'s, 'w> {
    pub(crate) session: &'s mut Session<'w>,
    /// The statement's job. Its work holds the snapshot that the statement reads.
    pub(crate) run: &'s mut Run<'w>,
}

impl<'s, 'w> Step<'s, 'w> {
    pub(crate) fn new(session: &'s mut Session<'w>, run: &'s mut Run<'w>) -> Self {
        Self { session, run }
    }

    pub(crate) fn warehouse(&self) -> &'w Warehouse {
        self.session.warehouse
    }

    pub(crate) fn is_dry_run(&self) -> bool {
        jobs::is_dry_run(&self.run.job)
    }

    /// They have the statement's type, and what its queries have read.
    pub(crate) fn statistics(&mut self) -> &mut QueryStatistics {
        self.run.job.statistics.query.get_or_insert_default()
    }

    /// Refuses a change to a dataset that the caller may not change, whether or not it exists.
    pub(crate) fn admit_change(&self, name: &DatasetRef) -> Result<()> {
        self.session.require_in(name, Role::DataEditor)?;
        crate::results::refuse_change(name)
    }

    /// Finds a dataset that the statement changes. It must be in the job's location, or settles it.
    pub(crate) fn enter(&mut self, name: &DatasetRef) -> Result<Dataset> {
        self.admit_change(name)?;
        let warehouse = self.warehouse();
        let dataset = warehouse.store.read(|catalog| catalog.dataset(name))?;
        let location = &mut self.run.job.job_reference.location;
        enter_location(warehouse, location, name, &dataset.location)?;
        Ok(dataset)
    }

    /// Checks and plans a query, which [`Self::rows`] runs.
    pub(crate) fn query(&mut self, query: &Query) -> Result<Answer> {
        let answer = self.bind(|engine, context, catalog| engine.query(query, context, catalog))?;
        self.charge(answer.bytes_processed).map(|()| answer)
    }

    /// Like [`Self::query`], with each column coerced to the one of `columns` in its position.
    pub(crate) fn query_as(&mut self, query: &Query, columns: &[Field]) -> Result<Answer> {
        let answer = self
            .bind(|engine, context, catalog| engine.query_as(query, columns, context, catalog))?;
        self.charge(answer.bytes_processed).map(|()| answer)
    }

    /// For an option's value, or another expression that is not expected to read tables.
    pub(crate) fn evaluate(&mut self, expr: &Expr, to: Option<&Ty>) -> Result<Constant> {
        self.bind(|engine, context, catalog| {
            engine.evaluate(expr, to, context, catalog, &|| catalog.check())
        })
    }

    /// Like [`Self::evaluate`], but billed and queued as the query `SELECT expr`. A dry run gives NULL.
    pub(super) fn evaluate_query(&mut self, expr: &Expr, to: Option<&Ty>) -> Result<Constant> {
        let items = vec![SelectItem::Expr(Aliased { expr: expr.clone(), alias: None })];
        let select = Select { items, at: expr.at, ..Select::default() };
        let schema =
            self.query(&Query::of(QueryBody::Select(select.into()), expr.at))?.schema.clone();
        if self.is_dry_run() {
            return Ok(Constant::null(to.cloned().unwrap_or_else(|| Ty::of(&schema.fields[0]))));
        }
        self.wait_for_turn()?;
        self.evaluate(expr, to)
    }

    /// Uses the engine with the session's names and variables, and notes the tables that it finds.
    pub(crate) fn bind<T>(
        &mut self,
        bind: impl FnOnce(&Engine, &QueryContext, &Relations) -> Result<T>,
    ) -> Result<T> {
        let relations = Relations::new(self.session, self.run);
        let bound = bind(self.session.engine()?, &self.session.context, &relations);
        let (location, tables, routines) = relations.finish();
        self.run.job.job_reference.location = location;
        self.statistics().referenced_tables = tables;
        self.statistics().referenced_routines = routines;
        bound
    }

    /// Counts bytes that the statement is about to read, unless they pass the request's limit.
    pub(crate) fn charge(&mut self, bytes: u64) -> Result<()> {
        let statistics = self.statistics();
        statistics.total_bytes_processed += bytes;
        let processed = statistics.total_bytes_processed;
        let tables = if processed > 0 { statistics.referenced_tables.len() as u64 } else { 0 };
        let billed = processed.next_multiple_of(MIB).max(MIN_BYTES_BILLED * tables);
        self.statistics().total_bytes_billed = if self.is_dry_run() { 0 } else { billed };
        self.run.job.statistics.total_bytes_processed = Some(processed);

        let billed = billed + self.session.bytes_billed;
        match self.run.job.configuration.query.as_ref().and_then(|it| it.maximum_bytes_billed) {
            Some(limit @ 1..) if billed > limit => Err(Error::new(
                Reason::ResourcesExceeded,
                format!(
                    "Query exceeded limit for bytes billed: {limit}. {billed} or higher required."
                ),
            )),
            _ => Ok(()),
        }
    }

    /// Waits until there is room for the job to read what it has planned.
    pub(crate) fn wait_for_turn(&mut self) -> Result<()> {
        let bytes = self.statistics().total_bytes_processed;
        if self.is_dry_run() { Ok(()) } else { self.run.wait_for_turn(bytes) }
    }

    /// Runs a query until it ends or the job is stopped. Call [`Self::wait_for_turn`] first.
    pub(crate) fn rows(&self, mut answer: Answer) -> impl Iterator<Item = Result<RecordBatch>> {
        let rows = iter::from_fn(move || answer.next_checking(PULSE, || self.run.check()));
        rows.take(if self.is_dry_run() { 0 } else { usize::MAX })
    }

    /// Makes `change` and records the job's success, both or neither. It is the statement's last
    /// act. A dry run only tries the change.
    pub(crate) fn commit(
        &mut self,
        change: impl FnOnce(&Commit, &mut Job) -> Result<()>,
    ) -> Result<()> {
        self.settle_location();
        if !self.is_dry_run() {
            return self.run.commit(change);
        }
        self.session.warehouse.store.rehearse(|commit| change(commit, &mut self.run.job))
    }

    /// Ends the search for a location. One that a dataset gave holds for later statements too.
    pub(crate) fn settle_location(&mut self) {
        if std::mem::replace(&mut self.run.has_location, true) {
            return;
        }
        let location = &mut self.run.job.job_reference.location;
        if self.session.location.is_none() {
            self.session.location.clone_from(location);
        }
        location.get_or_insert_with(|| {
            self.session.location.clone().unwrap_or_else(|| self.session.warehouse.any_location())
        });
    }
}

/// Checks that a job sees a dataset of the location `actual`. If the job has none, it takes that.
pub(super) fn enter_location(
    warehouse: &Warehouse,
    job_location: &mut Option<String>,
    dataset: &DatasetRef,
    actual: &str,
) -> Result<()> {
    locations::check_visible(dataset, actual, job_location.as_deref())?;
    if !is_temporary(dataset) {
        *job_location = Some(warehouse.allowed_location(Some(actual))?);
    }
    Ok(())
}

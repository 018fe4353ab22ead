//! The tables, views and functions as a statement's queries see them.

use std::cell::RefCell;

use loadbay_schema::{DatasetRef, Error, Reason, Result, TableFile, TableRef};
use loadbay_sql::{Catalog, Relation, TableData};
use loadbay_store::{Table, Work};

use super::Session;
use super::step::enter_location;
use crate::run::Run;
use crate::{external, results, tables};

/// The first table settles the job's location, unless it has one.
pub(crate) struct Relations<'a> {
    session: &'a Session<'a>,
    work: &'a Work<'a>,
    location: RefCell<Option<String>>,
    seen: RefCell<Vec<TableRef>>,
}

impl<'a> Relations<'a> {
    pub(super) fn new(session: &'a Session, run: &'a Run) -> Self {
        let seen = run.job.statistics.query.as_ref().map(|it| it.referenced_tables.clone());
        Self {
            session,
            work: &run.work,
            location: run.job.job_reference.location.clone().into(),
            seen: seen.unwrap_or_default().into(),
        }
    }

    /// The job's location and its referenced tables.
    pub(super) fn finish(self) -> (Option<String>, Vec<TableRef>) {
        (self.location.into_inner(), self.seen.into_inner())
    }

    /// A table as the statement sees it, with its files.
    pub(super) fn find(&self, name: &TableRef) -> Result<(Table, Vec<TableFile>)> {
        self.session.require_in(&name.dataset(), loadbay_api::Role::DataViewer)?;
        let warehouse = self.session.warehouse;
        results::table_with_files(warehouse, self.work, name).map_err(|mut error| {
            if error.reason == Reason::NotFound {
                let dataset = self.work.read(|catalog| catalog.dataset(&name.dataset()));
                let place = self.location.borrow().clone().or(dataset.ok().map(|it| it.location));
                let place = place.unwrap_or_else(|| warehouse.any_location());
                error.message += &format!(" was not found in location {place}");
            }
            error
        })
    }

    pub(super) fn note(&self, table: &Table) -> Result<()> {
        let (name, location) = (&table.reference, &mut *self.location.borrow_mut());
        enter_location(self.session.warehouse, location, &name.dataset(), &table.location)?;
        let mut seen = self.seen.borrow_mut();
        if !seen.contains(name) {
            seen.push(name.clone());
        }
        Ok(())
    }

    fn data(&self, table: Table, files: Vec<TableFile>) -> Result<TableData> {
        let source = external::source(self.session.warehouse, self.work, &table)?;
        Ok(TableData {
            files,
            source,
            schema: table.schema,
            arrangement: table.options.arrangement,
        })
    }
}

impl Catalog for Relations<'_> {
    fn relation(
        &self,
        path: &[&str],
        within: Option<&DatasetRef>,
        as_of: Option<i64>,
    ) -> Result<Relation> {
        if as_of.is_some() {
            return Err(Error::unsupported("FOR SYSTEM_TIME AS OF"));
        }
        let name = self.session.table(path, within)?;
        let (table, files) = self.find(&name)?;
        self.note(&table)?;
        if table.options.view.is_some() {
            tables::require_stored(&table)?;
        }
        Ok(Relation::Table(name, self.data(table, files)?))
    }
}

//! The tables, views and functions as a statement's queries see them.

use std::cell::{Cell, RefCell};

use loadbay_api::{Role, RoutineRef, is_temporary};
use loadbay_schema::{DatasetRef, Error, Reason, Result, TableFile, TableRef};
use loadbay_sql::{Catalog, Relation, SqlFunction, TableData};
use loadbay_store::Table;

use super::step::enter_location;
use super::{Session, wildcard};
use crate::run::Run;
use crate::{external, information_schema, results};

type Found = (Table, Vec<TableFile>);

/// The first table settles the job's location, unless it has one.
pub(crate) struct Relations<'a> {
    session: &'a Session<'a>,
    run: &'a Run<'a>,
    location: RefCell<Option<String>>,
    seen: RefCell<Vec<TableRef>>,
    called: RefCell<Vec<RoutineRef>>,
}

impl<'a> Relations<'a> {
    pub(super) fn new(session: &'a Session, run: &'a Run) -> Self {
        let so_far = run.job.statistics.query.as_ref();
        Self {
            session,
            run,
            location: run.job.job_reference.location.clone().into(),
            seen: so_far.map(|it| it.referenced_tables.clone()).unwrap_or_default().into(),
            called: so_far.map(|it| it.referenced_routines.clone()).unwrap_or_default().into(),
        }
    }

    /// The job's location, and its referenced tables and routines.
    pub(super) fn finish(self) -> (Option<String>, Vec<TableRef>, Vec<RoutineRef>) {
        (self.location.into_inner(), self.seen.into_inner(), self.called.into_inner())
    }

    /// Fails if the job is to stop.
    pub(super) fn check(&self) -> Result<()> {
        self.run.check()
    }

    /// A table with its files, as the statement sees it or as it was at `as_of`, in microseconds.
    pub(super) fn read(&self, name: &TableRef, as_of: Option<i64>) -> Result<Found> {
        self.session.require_in(&name.dataset(), Role::DataViewer)?;
        let found = match as_of {
            Some(time) => self.past(name, time.div_euclid(1000)),
            None => self.present(name),
        };
        let (table, files) = found.map_err(|error| self.with_location(error, name))?;
        self.note(name, &table.location)?;
        Ok((table, files))
    }

    fn present(&self, name: &TableRef) -> Result<Found> {
        let (warehouse, work) = (self.session.warehouse, &self.run.work);
        match &self.session.transaction {
            Some(open) => open.table_with_files(warehouse, work, name),
            None => results::table_with_files(warehouse, work, name),
        }
    }

    fn past(&self, name: &TableRef, time: i64) -> Result<Found> {
        let refuse = |why| {
            Err(Error::invalid_query(format!(
                "Invalid snapshot time {time} for table {name}: {why}"
            )))
        };
        if is_temporary(&name.dataset()) {
            return Err(no_history("a temporary table"));
        }
        if time > self.session.warehouse.store.now() {
            return refuse("it is in the future");
        }
        if self.session.transaction.is_some() && time * 1000 > self.session.context.now {
            return refuse("it is after the start of the transaction");
        }
        let found = self.run.work.read_as_of(time, |catalog| {
            let table = catalog.table(name)?;
            catalog.table_files(&table).map(|files| (table, files))
        });
        match found {
            Ok(Some((table, _))) if table.options.view.is_some() => Err(no_history("a view")),
            Ok(Some((table, _))) if table.options.external.is_some() => {
                Err(no_history("an external table"))
            }
            Ok(Some(found)) => Ok(found),
            Ok(None) => refuse("it is more than 7 days ago"),
            Err(error) if error.reason == Reason::NotFound && self.present(name).is_ok() => {
                refuse("the table did not exist then")
            }
            Err(error) => Err(error),
        }
    }

    fn with_location(&self, mut error: Error, name: &TableRef) -> Error {
        if error.reason == Reason::NotFound {
            let dataset = self.run.work.read(|catalog| catalog.dataset(&name.dataset()));
            let place = self.location.borrow().clone().or(dataset.ok().map(|it| it.location));
            let place = place.unwrap_or_else(|| self.session.warehouse.any_location());
            error.message += &format!(" was not found in location {place}");
        }
        error
    }

    fn note(&self, name: &TableRef, location: &str) -> Result<()> {
        let job_location = &mut *self.location.borrow_mut();
        enter_location(self.session.warehouse, job_location, &name.dataset(), location)?;
        let mut seen = self.seen.borrow_mut();
        if !seen.contains(name) {
            seen.push(name.clone());
        }
        Ok(())
    }

    fn data(&self, (table, files): Found) -> Result<TableData> {
        let source = external::source(self.session.warehouse, &self.run.work, &table)?;
        Ok(TableData {
            files,
            source,
            schema: table.schema,
            arrangement: table.options.arrangement,
        })
    }

    fn table_or_view(&self, name: TableRef, as_of: Option<i64>) -> Result<Relation> {
        let (mut table, files) = self.read(&name, as_of)?;
        let Some(view) = table.options.view.take() else {
            return Ok(Relation::Table(name, self.data((table, files))?));
        };
        let columns = table.schema.fields.into_iter().map(|field| field.name);
        Ok(Relation::View {
            name,
            query: view.query,
            columns: view.names_columns.then(|| columns.collect()),
        })
    }

    fn wildcard(&self, pattern: &TableRef, prefix: &str) -> Result<Relation> {
        self.session.caller.require(Role::DataViewer)?;
        let work = self.session.transaction.as_ref().map_or(&self.run.work, |open| &open.work);
        let (schema, tables) =
            work.read(|catalog| wildcard::matches(catalog, &pattern.dataset().table(prefix)))?;
        let parts = tables.into_iter().map(|Table { reference, location, .. }| {
            self.note(pattern, &location)?;
            let mut data = self.data(self.present(&reference)?)?;
            wildcard::align(&mut data.schema, &schema);
            Ok((reference.table_id[prefix.len()..].to_owned(), reference, data))
        });
        let parts = parts.collect::<Result<_>>()?;
        Ok(Relation::Wildcard(schema, parts))
    }

    fn description(&self, name: &information_schema::Name) -> Result<Relation> {
        let (session, location) = (self.session, self.location.borrow().clone());
        session.caller.require(Role::DataViewer)?;
        let found =
            name.read(session.warehouse, &self.run.work, &session.caller, location.as_deref())?;
        self.note(&found.reference, &found.location)?;
        Ok(Relation::Rows(found.schema, found.batches))
    }
}

impl Catalog for Relations<'_> {
    fn relation(
        &self,
        path: &[&str],
        within: Option<&DatasetRef>,
        as_of: Option<i64>,
    ) -> Result<Relation> {
        let session = self.session;
        let project = within.map_or(&session.default_project, |dataset| &dataset.project_id);
        let dataset = session.default_dataset.as_ref().filter(|_| within.is_none());
        let description = information_schema::Name::parse(path, project, dataset)?;
        let prefix = path.last().and_then(|name| name.strip_suffix('*'));
        match (description, prefix, as_of) {
            (Some(_), _, Some(_)) => Err(no_history("INFORMATION_SCHEMA")),
            (Some(name), _, None) => self.description(&name),
            (None, Some(_), Some(_)) => Err(no_history("a wildcard table")),
            (None, Some(prefix), None) => {
                let (dataset, pattern) = session.qualify("Table", path, within)?;
                self.wildcard(&dataset.table(pattern), prefix)
            }
            (None, None, _) => self.table_or_view(session.table(path, within)?, as_of),
        }
    }

    fn function(&self, path: &[&str], within: Option<&DatasetRef>) -> Result<Option<SqlFunction>> {
        let function = self.session.function(path, within)?;
        let stored = function.as_ref().and_then(|it| it.dataset.clone()).zip(path.last());
        let name = stored.map(|(dataset, name)| RoutineRef::new(dataset, *name));
        let mut called = self.called.borrow_mut();
        let name = name.filter(|name| !called.contains(name));
        called.extend(name);
        Ok(function)
    }
}

fn no_history(what: &str) -> Error {
    Error::invalid_query(format!("FOR SYSTEM_TIME AS OF on {what} is not supported"))
}

/// For an expression that is evaluated without a job, unless it turns out to name a table.
pub(super) struct NoTables<'a> {
    session: &'a Session<'a>,
    was_asked: Cell<bool>,
}

impl<'a> NoTables<'a> {
    pub(super) fn new(session: &'a Session) -> Self {
        Self { session, was_asked: false.into() }
    }

    pub(super) fn was_asked(&self) -> bool {
        self.was_asked.get()
    }
}

impl Catalog for NoTables<'_> {
    fn relation(&self, _: &[&str], _: Option<&DatasetRef>, _: Option<i64>) -> Result<Relation> {
        self.was_asked.set(true);
        Err(Error::internal("a table is read without a job"))
    }

    fn function(&self, path: &[&str], within: Option<&DatasetRef>) -> Result<Option<SqlFunction>> {
        self.session.function(path, within)
    }
}

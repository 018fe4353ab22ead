//! From the names in a statement to datasets, tables and routines.

use loadbay_api::{Role, Routine, RoutineRef};
use loadbay_schema::{DatasetRef, Error, Reason, Result, TableRef, names};
use loadbay_sql::SqlFunction;
use loadbay_syntax::ast::Path;
use loadbay_syntax::error_at;

use super::{Session, Step};
use crate::routines;

/// The qualifier that means a temporary table.
const SESSION: &str = "_SESSION";

impl Session<'_> {
    /// Reads `[project.]dataset`. `within` is the dataset of the view or function that names it.
    pub(crate) fn dataset(&self, path: &[&str], within: Option<&DatasetRef>) -> Result<DatasetRef> {
        let default_project = within.map_or(&self.default_project, |dataset| &dataset.project_id);
        let text = path.join(".");
        let (project, dataset) = text.rsplit_once([':', '.']).unwrap_or((default_project, &text));
        names::check_project(project)
            .and_then(|()| names::check_dataset(dataset))
            .map_err(in_query)?;
        Ok(DatasetRef::new(project, dataset))
    }

    /// Splits a permanent table's or routine's name into its dataset and the rest.
    pub(crate) fn qualify<'p>(
        &self,
        kind: &str,
        path: &[&'p str],
        within: Option<&DatasetRef>,
    ) -> Result<(DatasetRef, &'p str)> {
        match (path, &self.default_dataset) {
            ([name], Some(dataset)) if within.is_none() => Ok((dataset.clone(), name)),
            ([qualifier @ .., name], _) if !qualifier.is_empty() => {
                Ok((self.dataset(qualifier, within)?, name))
            }
            _ => Err(Error::invalid_query(format!(
                "{kind} \"{}\" must be qualified with a dataset (e.g. dataset.{})",
                path.concat(),
                kind.to_lowercase()
            ))),
        }
    }

    /// The table that `path` means now. A temporary table hides one of the default dataset.
    pub(crate) fn table(&self, path: &[&str], within: Option<&DatasetRef>) -> Result<TableRef> {
        if let Some(name) = temporary_name(path) {
            let dataset = self.temporary_dataset().filter(|_| within.is_none());
            match dataset.map(|dataset| dataset.table(name)) {
                Some(table) if self.exists(&table)? => return Ok(table),
                _ if path.len() > 1 => {
                    return Err(Error::not_found(format_args!("Table {SESSION}.{name}")));
                }
                _ => {}
            }
        }
        self.permanent_table(path, within)
    }

    fn permanent_table(&self, path: &[&str], within: Option<&DatasetRef>) -> Result<TableRef> {
        // LOAD DATA can name a table after its file. A project's domain ends in a colon.
        let has_dots = path.len() > 3 && !self.warehouse.exact && !path.concat().contains(':');
        if has_dots {
            names::check_table(&path[2..].concat()).map_err(in_query)?;
            return Ok(self.dataset(&path[..2], within)?.table(path[2..].join(".")));
        }
        let (dataset, name) = self.qualify("Table", path, within)?;
        if name.contains('$') {
            return Err(in_query(Error::unsupported("A partition decorator in a query")));
        }
        names::check_table(name).map_err(in_query)?;
        Ok(dataset.table(name))
    }

    /// A temporary function hides one of the default dataset.
    pub(super) fn function(
        &self,
        path: &[&str],
        within: Option<&DatasetRef>,
    ) -> Result<Option<SqlFunction>> {
        if let ([name], None) = (path, within)
            && let Some(function) = self.functions.get(&names::fold(name))
        {
            return routines::function(function).map(Some);
        }
        let Ok((dataset, name)) = self.qualify("Function", path, within) else { return Ok(None) };
        let found = self.routine(&RoutineRef::new(dataset, name))?;
        found.filter(|it| !it.is_procedure()).as_ref().map(routines::function).transpose()
    }

    pub(super) fn routine(&self, name: &RoutineRef) -> Result<Option<Routine>> {
        self.caller.require(Role::DataViewer)?;
        self.warehouse.store.read(|catalog| routines::find(catalog, name))
    }

    fn exists(&self, table: &TableRef) -> Result<bool> {
        Ok(self.warehouse.store.read(|catalog| crate::tables::find(catalog, table))?.is_some())
    }
}

/// These only read names: the objects need not exist.
impl Step<'_, '_> {
    pub(crate) fn dataset_name(&self, path: &Path) -> Result<DatasetRef> {
        self.session.dataset(&path.names(), None).map_err(placed(path))
    }

    /// For a table to read, change or drop. Only `_SESSION.name` must exist.
    pub(crate) fn table_name(&self, path: &Path) -> Result<TableRef> {
        self.session.table(&path.names(), None).map_err(placed(path))
    }

    /// For a table to create. A `temporary` one is an ordinary table of a hidden dataset.
    pub(crate) fn new_table_name(&mut self, path: &Path, temporary: bool) -> Result<TableRef> {
        let parts = path.names();
        let refuse = |message| Err(error_at(path.at, message));
        match (temporary_name(&parts), temporary) {
            (Some(_), false) if parts.len() > 1 => {
                refuse("Only a temporary table may be qualified with _SESSION")
            }
            (_, false) => self.session.permanent_table(&parts, None).map_err(placed(path)),
            (None, true) => refuse("Temporary tables may not be qualified"),
            (Some(_), true) if !self.session.is_script => {
                refuse("Use of CREATE TEMPORARY TABLE requires a script")
            }
            (Some(name), true) => {
                names::check_table(name).map_err(in_query).map_err(placed(path))?;
                let project_id = &self.run.job.job_reference.project_id;
                Ok(self.session.create_temporary_dataset(project_id)?.table(name))
            }
        }
    }

    /// For a permanent function or procedure.
    pub(crate) fn routine_name(&self, path: &Path) -> Result<RoutineRef> {
        let qualified = self.session.qualify("Routine", &path.names(), None);
        qualified.map(|(dataset, name)| RoutineRef::new(dataset, name)).map_err(placed(path))
    }
}

/// The name in `path`, if that could be a temporary table's.
fn temporary_name<'p>(path: &[&'p str]) -> Option<&'p str> {
    match path {
        [name] => Some(name),
        [qualifier, name] if qualifier.eq_ignore_ascii_case(SESSION) => Some(name),
        _ => None,
    }
}

fn in_query(error: Error) -> Error {
    Error::invalid_query(error.message.trim_end_matches('.'))
}

fn placed(path: &Path) -> impl Fn(Error) -> Error {
    |error| match error.reason {
        Reason::InvalidQuery => error_at(path.at, error.message),
        _ => error,
    }
}

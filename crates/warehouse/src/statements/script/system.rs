//! System variables, such as `@@row_count`.

use loadbay_api::{Job, QueryConfig};
use loadbay_schema::text::Value;
use loadbay_schema::{DatasetRef, Result, Type, names};
use loadbay_sql::Constant;
use loadbay_syntax::ast::{Expr, Ident};
use loadbay_syntax::{error_at, unsupported};

use super::Script;

/// What any job starts with.
pub(in crate::statements) fn initial_values(
    job: &Job,
    config: &QueryConfig,
) -> Vec<(String, Constant)> {
    let (reference, dataset) = (&job.job_reference, config.default_dataset.as_ref());
    let values = [
        ("current_job_id", Constant::string(&reference.job_id)),
        ("dataset_id", string(dataset.map(|it| it.dataset_id.as_str()))),
        ("dataset_project_id", string(dataset.map(|it| it.project_id.as_str()))),
        ("last_job_id", string(None)),
        ("location", string(reference.location.as_deref())),
        ("project_id", Constant::string(&reference.project_id)),
        ("query_label", string(None)),
        ("reservation", string(None)),
        ("row_count", integer(None)),
        ("script.bytes_billed", integer(None)),
        ("script.bytes_processed", integer(None)),
        ("script.creation_time", Constant::null(Type::Timestamp.into())),
        ("script.job_id", string(None)),
        ("script.num_child_jobs", integer(None)),
        ("session_id", string(None)),
        ("time_zone", Constant::string("UTC")),
    ];
    values.map(|(name, value)| (name.into(), value)).into()
}

impl Script<'_, '_> {
    pub(super) fn set_system_variable(&mut self, variable: &Ident, value: &Expr) -> Result<()> {
        let (name, at) = (variable.value.to_ascii_lowercase(), variable.at);
        let text = match name.as_str() {
            "dataset_id" | "dataset_project_id" | "location" | "time_zone" => {
                text_of(&self.evaluate(value, Some(&Type::String.into()))?)
            }
            "query_label" | "reservation" => {
                return Err(unsupported(at, format_args!("SET @@{name}")));
            }
            _ if self.session.context.system_variables.iter().any(|(it, _)| *it == name) => {
                return Err(error_at(at, format_args!("@@{name} is read-only")));
            }
            _ => return Err(error_at(at, format_args!("System variable not found: @@{name}"))),
        };
        match (name.as_str(), text.as_deref()) {
            ("dataset_id", id) => self.set_default_dataset(id)?,
            ("dataset_project_id", id) => self.set_default_project(id)?,
            ("location", Some(location)) => self.set_location(location, variable)?,
            ("time_zone", Some(zone)) if zone.eq_ignore_ascii_case("UTC") => {}
            ("time_zone", Some(_)) => return Err(unsupported(at, "A @@time_zone other than UTC")),
            _ => return Err(error_at(at, format_args!("@@{name} cannot be NULL"))),
        }
        self.show(&name, string(text.as_deref()));
        Ok(())
    }

    fn set_default_dataset(&mut self, id: Option<&str>) -> Result<()> {
        id.map(names::check_dataset).transpose()?;
        let session = &mut *self.session;
        let project = session.default_dataset.take().map(|old| old.project_id);
        let project = project.unwrap_or_else(|| session.default_project.clone());
        session.default_dataset = id.map(|id| DatasetRef::new(project, id));
        Ok(())
    }

    fn set_default_project(&mut self, id: Option<&str>) -> Result<()> {
        let id = id.unwrap_or(&self.run.job.job_reference.project_id);
        names::check_project(id)?;
        self.session.default_project = id.into();
        if let Some(dataset) = &mut self.session.default_dataset {
            dataset.project_id = id.into();
        }
        Ok(())
    }

    fn set_location(&mut self, name: &str, variable: &Ident) -> Result<()> {
        let wanted = self.session.warehouse.allowed_location(Some(name))?;
        match self.session.location.get_or_insert_with(|| wanted.clone()) {
            actual if *actual == wanted => Ok(()),
            actual => Err(error_at(
                variable.at,
                format_args!("The job runs in {actual}, not in {wanted}"),
            )),
        }
    }

    pub(super) fn show_totals(&mut self) {
        let Job { job_reference, statistics, .. } = &self.run.job;
        let count = |count: Option<u64>| integer(Some(count.unwrap_or(0).cast_signed()));
        let created = Some(Value::Int(statistics.creation_time * 1000));
        let values = [
            ("current_job_id", Constant::string(&job_reference.job_id)),
            ("location", string(self.session.location.as_deref())),
            ("script.bytes_billed", count(Some(self.session.bytes_billed))),
            ("script.bytes_processed", count(statistics.total_bytes_processed)),
            ("script.creation_time", Constant::scalar(created, Type::Timestamp)),
            ("script.job_id", Constant::string(&job_reference.job_id)),
            ("script.num_child_jobs", count(statistics.num_child_jobs)),
        ];
        values.into_iter().for_each(|(name, value)| self.show(name, value));
    }

    /// Shows the id of `child`, or NULL if it leaves no record.
    pub(super) fn show_job_id(&mut self, name: &str, child: &Job) {
        self.show(name, string(Some(&*child.job_reference.job_id).filter(|id| !id.is_empty())));
    }

    pub(super) fn show_row_count(&mut self, statement: &Job) {
        let rows = statement.statistics.query.as_ref().and_then(|it| it.num_dml_affected_rows);
        self.show("row_count", integer(rows.map(u64::cast_signed)));
    }

    fn show(&mut self, name: &str, value: Constant) {
        let mut variables = self.session.context.system_variables.iter_mut();
        if let Some((_, shown)) = variables.find(|(it, _)| it == name) {
            *shown = value;
        }
    }
}

pub(super) fn string(text: Option<&str>) -> Constant {
    text.map_or_else(|| Constant::null(Type::String.into()), Constant::string)
}

pub(super) fn integer(value: Option<i64>) -> Constant {
    Constant::scalar(value.map(Value::Int), Type::Int64)
}

/// The text of a STRING, unless it is NULL.
pub(super) fn text_of(value: &Constant) -> Option<String> {
    match value.as_value()? {
        Value::Bytes(bytes) => Some(String::from_utf8_lossy(&bytes).into_owned()),
        _ => None,
    }
}

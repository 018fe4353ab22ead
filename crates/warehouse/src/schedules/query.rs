//! The job of a scheduled query.

use jiff::ZonedDateTime;
use loadbay_api::{
    Backend, Job, JobConfiguration, ParameterType, ParameterValue, QueryConfig, QueryParameter,
    SchemaUpdateOption, TimePartitioning, WriteDisposition,
};
use loadbay_schedule::SqlTemplate;
use loadbay_schema::{Error, Reason, Result};

use super::definition::{Definition, required};
use crate::Warehouse;

/// Makes a dry run. The objects and tables that the query reads on the day need not be there yet.
pub(super) fn check(
    warehouse: &Warehouse,
    definition: &Definition,
    time: &ZonedDateTime,
) -> Result<()> {
    let query = config(warehouse, definition, time)?;
    let has_templates = Some(&query.query) != definition.config.params.query.as_ref();
    let is_to_come = |error: &Error| {
        let lacks = |kind| error.message.contains(&format!("Not found: {kind} "));
        let bucket = error.message.split_once("gs://").and_then(|(_, it)| it.split('/').next());
        let has_bucket = || bucket.is_some_and(|name| warehouse.get_bucket(name).is_ok());
        error.reason == Reason::NotFound
            && ((lacks("URI") || lacks("Uris")) && has_bucket() || has_templates && lacks("Table"))
    };
    let dry_run = JobConfiguration { dry_run: Some(true), ..query.into() };
    match warehouse.run_job_as(&definition.owner, &definition.job(""), &dry_run, None, &mut |_| {})
    {
        Err(error) if !is_to_come(&error) => Err(error),
        _ => Ok(()),
    }
}

pub(super) fn run(
    warehouse: &Warehouse,
    definition: &Definition,
    time: &ZonedDateTime,
    job_id: &str,
) -> Result<Job> {
    let query = config(warehouse, definition, time)?.into();
    warehouse.run_job_as(&definition.owner, &definition.job(job_id), &query, None, &mut |_| {})
}

fn config(
    warehouse: &Warehouse,
    definition: &Definition,
    time: &ZonedDateTime,
) -> Result<QueryConfig> {
    let params = &definition.config.params;
    let sql: SqlTemplate =
        params.query.as_ref().ok_or_else(|| required("params.query"))?.parse()?;
    let instant = time.timestamp().strftime("%F %T%.6f+00");
    let mut config = QueryConfig {
        query: sql.text.expand(time)?,
        query_parameters: vec![
            parameter("run_time", "TIMESTAMP", instant.to_string()),
            parameter("run_date", "DATE", time.date().to_string()),
        ],
        destination_table: definition.table(time)?,
        ..QueryConfig::default()
    };
    let write = match params.write_disposition.as_deref() {
        None | Some("" | "WRITE_APPEND") => WriteDisposition::WriteAppend,
        Some("WRITE_TRUNCATE") => WriteDisposition::WriteTruncate,
        Some(_) => {
            return Err(Error::invalid(
                "params.write_disposition is WRITE_APPEND or WRITE_TRUNCATE",
            ));
        }
    };
    let field = params.partitioning_field.clone().filter(|name| !name.is_empty());
    let Some(table) = &config.destination_table else {
        return field
            .map_or(Ok(config), |_| Err(required("a table for params.partitioning_field")));
    };

    let (whole, decorator) = table.split_decorator();
    if field.is_some() || decorator.is_some() && warehouse.get_table(&whole).is_err() {
        config.time_partitioning = Some(TimePartitioning { field, ..TimePartitioning::default() });
    }
    if write == WriteDisposition::WriteAppend {
        config.schema_update_options.push(SchemaUpdateOption::AllowFieldAddition);
    }
    Ok(QueryConfig { write_disposition: Some(write), ..config })
}

fn parameter(name: &str, ty: &str, value: String) -> QueryParameter {
    QueryParameter {
        name: Some(name.into()),
        parameter_type: ParameterType { name: ty.into(), ..ParameterType::default() },
        parameter_value: ParameterValue { value: Some(value), ..ParameterValue::default() },
    }
}

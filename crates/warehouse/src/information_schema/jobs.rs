use loadbay_api::{Job, JobConfiguration, JobStatistics};
use loadbay_schema::{Field, Mode, Result, Schema, TableRef, Type};
use loadbay_store::JobFilter;
use serde_json::{Value, json};

use super::{Rows, View, columns};
use crate::Warehouse;
use crate::options::iso_time;
use loadbay_api::Caller;

const HISTORY_MS: i64 = 180 * 24 * 60 * 60 * 1000;

pub(super) const JOBS: View = View { name: "JOBS", schema, rows: Rows::Jobs };

fn schema() -> Result<Schema> {
    let mut schema = columns(
        "creation_time:TIMESTAMP project_id user_email job_id job_type statement_type priority
         start_time:TIMESTAMP end_time:TIMESTAMP query state total_bytes_processed:INT64
         total_bytes_billed:INT64 cache_hit:BOOL parent_job_id",
    )?;
    let table = "project_id dataset_id table_id";
    for (name, mode, members) in [
        ("error_result", Mode::Nullable, "reason location message"),
        ("destination_table", Mode::Nullable, table),
        ("referenced_tables", Mode::Repeated, table),
        ("labels", Mode::Repeated, "key value"),
    ] {
        let fields = columns(members)?.fields;
        schema.fields.push(Field { mode, fields, ..Field::new(name, Type::Struct) });
    }
    Ok(schema)
}

pub(super) fn rows(
    warehouse: &Warehouse,
    caller: &Caller,
    project: &str,
    location: &str,
) -> Result<Vec<Value>> {
    let min_created = Some(warehouse.store.now() - HISTORY_MS);
    let filter = JobFilter { min_created, ..JobFilter::default() };
    let mut jobs = warehouse.find_jobs(project, filter, &[], u64::MAX)?;
    for script in jobs.clone().iter().filter(|job| job.statistics.num_child_jobs.is_some()) {
        let parent = Some(&*script.job_reference.job_id);
        jobs.extend(warehouse.find_jobs(project, JobFilter { parent, ..filter }, &[], u64::MAX)?);
    }
    jobs.retain(|job| job.job_reference.location.as_deref() == Some(location));
    Ok(jobs.into_iter().map(|job| row(&crate::access::redact(job, caller))).collect())
}

fn row(job: &Job) -> Value {
    let JobConfiguration { load, query, copy, labels, job_type, .. } = &job.configuration;
    let JobStatistics { creation_time, start_time, end_time, query: found, .. } = &job.statistics;
    let destination = (query.as_ref().and_then(|query| query.destination_table.as_ref()))
        .or(load.as_ref().map(|load| &load.destination_table))
        .or(copy.as_ref().map(|copy| &copy.destination_table));
    let referenced = found.iter().flat_map(|it| &it.referenced_tables);
    let labels = labels.iter().map(|(key, value)| json!({"key": key, "value": value}));
    json!({
        "creation_time": iso_time(*creation_time),
        "project_id": job.job_reference.project_id,
        "user_email": job.statistics.caller.name,
        "job_id": job.job_reference.job_id,
        "job_type": job_type,
        "statement_type": found.as_ref().map(|it| &it.statement_type),
        "priority": query.as_ref().map(|it| it.priority.map_or(json!("INTERACTIVE"), |it| json!(it))),
        "start_time": start_time.map(iso_time),
        "end_time": end_time.map(iso_time),
        "query": query.as_ref().map(|it| &it.query),
        "state": job.status.state,
        "total_bytes_processed": job.statistics.total_bytes_processed,
        "total_bytes_billed": found.as_ref().map(|it| it.total_bytes_billed),
        "cache_hit": found.as_ref().map(|it| it.cache_hit),
        "parent_job_id": job.statistics.parent_job_id,
        "error_result": job.status.error_result,
        "destination_table": destination.map(table),
        "referenced_tables": Vec::from_iter(referenced.map(table)),
        "labels": Vec::from_iter(labels),
    })
}

fn table(TableRef { project_id, dataset_id, table_id }: &TableRef) -> Value {
    json!({"project_id": project_id, "dataset_id": dataset_id, "table_id": table_id})
}

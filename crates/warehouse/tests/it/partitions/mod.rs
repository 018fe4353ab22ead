//! The clock starts at 2023-11-14 22:13:20 UTC.

mod expiry;
mod loads;
mod pruning;
mod writers;

use loadbay_api::{Backend, Job, JobReference, Table};
use loadbay_schema::Result;
use serde_json::{Value, json};

use crate::fixture::{Fixture, dataset, lines, schema};

const DAYS: &str = "day:DATE,n:INTEGER";

fn daily() -> Value {
    json!({"timePartitioning": {"type": "DAY", "field": "day"}})
}

/// `options` with the destination `name`.
fn to(name: &str, mut options: Value) -> Value {
    options["destinationTable"] = json!(dataset().table(name));
    options
}

impl Fixture {
    fn make(&self, name: &str, columns: &str, options: Value) -> Result<Table> {
        self.warehouse.insert_table(&Table {
            table_reference: dataset().table(name),
            schema: Some(schema(columns)),
            ..serde_json::from_value(options).unwrap()
        })
    }

    fn listed(&self, name: &str) -> Vec<String> {
        lines(self.warehouse.list_rows(&dataset().table(name), 0, u64::MAX).unwrap())
    }

    fn job(&self, configuration: Value) -> Job {
        let configuration = serde_json::from_value(configuration).unwrap();
        let reference = JobReference::in_project("p");
        self.warehouse.run_job(&reference, &configuration, None, &mut |_| {}).unwrap()
    }

    /// A query's rows and the bytes that it processed, or why it failed.
    fn ask(&self, sql: &str) -> Result<(Vec<String>, u64), String> {
        let job = self.job(json!({"query": {"query": sql}}));
        job.status.error_result.map_or(Ok(()), |error| Err(error.message))?;
        let result = job.configuration.query.unwrap().destination_table.unwrap();
        let rows = lines(self.warehouse.list_rows(&result, 0, u64::MAX).unwrap());
        Ok((rows, job.statistics.total_bytes_processed.unwrap()))
    }
}

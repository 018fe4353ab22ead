//! Queries, and the pages in which their rows and a table's come.

use arrow_array::RecordBatch;
use loadbay_api::{
    Backend, Job, JobConfiguration, JobReference, Progress, QueryConfig, QueryOutput, Rows,
};
use loadbay_schema::{Result, Schema, TableRef};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::{Call, Service};
use crate::jobs::Ticket;
use crate::transport::interrupt;
use crate::{Client, lenient, rows};

/// The first page is small, since most results are printed only in part.
const PAGE_ROWS: [u64; 2] = [1000, 100_000];
const INT64_TIMESTAMPS: &str = "formatOptions.useInt64Timestamp";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Page {
    schema: Option<Schema>,
    total_rows: Option<u64>,
    page_token: Option<String>,
    #[serde(skip)]
    rows: Vec<Value>,
}

impl Client {
    pub(crate) fn run_query<'a>(
        &'a self,
        reference: &JobReference,
        config: &QueryConfig,
        progress: &Progress,
    ) -> Result<QueryOutput<'a>> {
        let wanted = JobConfiguration::from(in_google_sql(config));
        let request = json!({"query": wanted.query});
        let job =
            interrupt::catching(|| Ticket::new(self, reference, &wanted, progress).run(&request))?;
        let kind = job.statistics.query.as_ref().map_or("", |it| &it.statement_type);
        if job.status.error_result.is_some() || !matches!(kind, "" | "SELECT" | "SCRIPT" | "CALL") {
            return Ok(QueryOutput { job, rows: None });
        }
        let reference = &job.job_reference;
        let call = self.job_call(Method::GET, reference, &["queries", &reference.job_id])?;
        let call = call.query(INT64_TIMESTAMPS, true);
        let mut first = self.page(&call.clone().query("maxResults", PAGE_ROWS[0]))?;
        let schema =
            first.schema.take().filter(|it| !it.fields.is_empty() && first.total_rows.is_some());
        Ok(QueryOutput { job, rows: schema.map(|schema| self.rows(schema, call, first, u64::MAX)) })
    }

    pub(crate) fn check_query(&self, job: &JobReference, config: &QueryConfig) -> Result<Job> {
        let configuration = json!({"query": in_google_sql(config), "dryRun": true});
        let call =
            self.call(Method::POST, Service::BIGQUERY, &["projects", &job.project_id, "jobs"])?;
        let request = json!({"jobReference": job, "configuration": configuration});
        let job: Job = lenient::read(self.send(&call.json(&request))?)?;
        job.status.error_result.clone().map_or(Ok(job), Err)
    }

    pub(crate) fn table_rows(&self, table: &TableRef, start: u64, limit: u64) -> Result<Rows<'_>> {
        let schema = self.get_table(&table.split_decorator().0)?.schema.unwrap_or_default();
        let call = self.table_call(Method::GET, table, &["data"])?.query(INT64_TIMESTAMPS, true);
        let first =
            call.clone().query("startIndex", start).query("maxResults", limit.min(PAGE_ROWS[0]));
        let first = if schema.fields.is_empty() { Page::default() } else { self.page(&first)? };
        Ok(self.rows(schema, call, first, limit))
    }

    fn page(&self, call: &Call) -> Result<Page> {
        let mut answer = self.send(call)?;
        let rows = answer.get_mut("rows").and_then(Value::as_array_mut).map(std::mem::take);
        Ok(Page { rows: rows.unwrap_or_default(), ..lenient::read(answer)? })
    }

    fn rows(&self, schema: Schema, call: Call, page: Page, left: u64) -> Rows<'_> {
        let mut pages = Pages { client: self, schema: schema.clone(), call, page, left };
        Rows {
            schema,
            batches: Box::new(std::iter::from_fn(move || pages.next_batch().transpose())),
        }
    }
}

/// Google takes the text for legacy SQL unless told otherwise.
fn in_google_sql(config: &QueryConfig) -> QueryConfig {
    QueryConfig { use_legacy_sql: Some(false), ..config.clone() }
}

struct Pages<'a> {
    client: &'a Client,
    schema: Schema,
    call: Call,
    page: Page,
    /// How many more rows are wanted.
    left: u64,
}

impl Pages<'_> {
    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        while self.page.rows.is_empty() {
            let token = self.page.page_token.take().filter(|it| !it.is_empty() && self.left > 0);
            let Some(token) = token else { return Ok(None) };
            let call = self.call.clone().query("maxResults", self.left.min(PAGE_ROWS[1]));
            self.page = self.client.page(&call.query("pageToken", token))?;
        }
        let mut found = std::mem::take(&mut self.page.rows);
        found.truncate(usize::try_from(self.left).unwrap_or(usize::MAX));
        self.left -= found.len() as u64;
        rows::decode(&self.schema, &found).map(Some)
    }
}

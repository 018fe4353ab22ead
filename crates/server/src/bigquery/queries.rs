//! `jobs.query` and `jobs.getQueryResults`.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use loadbay_api::{Job, JobConfiguration, JobReference, JobState, Labels, QueryStatistics};
use loadbay_schema::Reason;
use loadbay_warehouse::access;
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::arrow;
use super::background::{self, NewJob, Started};
use super::jobs::Named;
use super::request::{self, Members};
use super::rows::Timestamps;
use super::tabledata::Page;
use crate::app::App;
use crate::auth::{Caller, Role};
use crate::body::JsonBody;
use crate::error::{ApiError, ApiResult};
use crate::extract::{Params, Path};

const DEFAULT_TIMEOUT_MS: u64 = 10_000;
const MAX_TIMEOUT_MS: u64 = 200_000;

/// The members of a `QueryRequest` that are no part of `configuration.query`.
const ENVELOPE: [&str; 10] = [
    "arrowSerializationOptions",
    "dryRun",
    "formatOptions",
    "jobTimeoutMs",
    "labels",
    "location",
    "maxResults",
    "queryResultsFormat",
    "requestId",
    "timeoutMs",
];

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Envelope {
    arrow_serialization_options: Option<arrow::Options>,
    dry_run: Option<bool>,
    format_options: FormatOptions,
    job_timeout_ms: Option<u64>,
    labels: Labels,
    location: Option<String>,
    max_results: Option<u64>,
    query_results_format: Option<ResultsFormat>,
    request_id: Option<String>,
    timeout_ms: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct FormatOptions {
    use_int64_timestamp: bool,
    timestamp_output_format: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum ResultsFormat {
    StructEncoding,
    Arrow,
}

pub(super) async fn query(
    State(app): State<App>,
    caller: Caller,
    Path(project_id): Path<String>,
    JsonBody(mut body): JsonBody<Members>,
) -> ApiResult<Response> {
    // `jobCreationMode` can only allow the server to make no job, and it always makes one.
    request::split_off(&mut body, &["kind", "jobCreationMode"]);
    let envelope: Envelope = request::read(request::split_off(&mut body, &ENVELOPE), &project_id)?;
    let Envelope { dry_run, job_timeout_ms, labels, location, format_options: format, .. } =
        envelope;
    let arrow = match (envelope.query_results_format, envelope.arrow_serialization_options) {
        (Some(ResultsFormat::Arrow), options) => Some(options.unwrap_or_default()),
        (_, None) => None,
        (_, Some(_)) => {
            return Err(ApiError::invalid(
                "arrowSerializationOptions needs a queryResultsFormat of ARROW",
            ));
        }
    };
    let page = Page {
        arrow,
        max_rows: envelope.max_results,
        timestamps: Timestamps::new(
            format.use_int64_timestamp,
            format.timestamp_output_format.as_deref(),
        )?,
        ..Page::default()
    };
    let query = Some(request::read(body, &project_id)?);
    let configuration =
        JobConfiguration { query, dry_run, job_timeout_ms, labels, ..JobConfiguration::default() };
    let job_id = envelope.request_id.map(|id| job_id(&id, &configuration)).unwrap_or_default();
    let reference = JobReference { project_id, job_id, location };

    let job = NewJob { job_reference: reference.clone(), configuration, ..NewJob::default() };
    let job = job.authorize(&app, &caller).await?;
    // Only this answer can hold Arrow, so it waits as long as it may.
    let deadline = deadline(envelope.timeout_ms.or(arrow.map(|_| MAX_TIMEOUT_MS)));
    let job = match job.start(&app, None, deadline).await {
        Ok(Started::Finished { job, .. } | Started::Running(job)) => job,
        Err(error) if error.reason == Reason::Duplicate => {
            background::wait_for(&app, &reference, deadline).await?
        }
        Err(error) => return Err(error.into()),
    };
    answer(&app, "bigquery#queryResponse", access::redact(job, &caller), page).await
}

/// A request that is sent again names the same job, and so finds it instead of running.
fn job_id(request_id: &str, configuration: &JobConfiguration) -> String {
    let hash = digest(&SHA256, json!([request_id, configuration]).to_string().as_bytes());
    format!("job_{}", BASE64_URL_SAFE_NO_PAD.encode(&hash.as_ref()[..21]))
}

pub(super) async fn results(
    State(app): State<App>,
    caller: Caller,
    params: Params,
    Named(reference): Named,
) -> ApiResult<Response> {
    caller.require(Role::JobUser)?;
    let page = Page::from_params(&params)?;
    let job = background::wait_for(&app, &reference, deadline(params.parse("timeoutMs")?)).await?;
    if job.configuration.query.is_none() {
        return Err(ApiError::invalid(format!("Job {reference} is not a query")));
    }
    access::require_results(&caller, &job)?;
    answer(&app, "bigquery#getQueryResultsResponse", access::redact(job, &caller), page).await
}

fn deadline(timeout_ms: Option<u64>) -> Instant {
    let timeout_ms = timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).min(MAX_TIMEOUT_MS);
    Instant::now() + Duration::from_millis(timeout_ms)
}

async fn answer(app: &App, kind: &str, job: Job, page: Page) -> ApiResult<Response> {
    let table = job.result_table().cloned();
    let Job { job_reference, configuration, status, statistics } = job;
    if let Some(mut failure) = status.error_result {
        // A client would ask again for minutes after a 500, and always get the same.
        if matches!(failure.reason, Reason::BackendError | Reason::InternalError) {
            failure.reason = Reason::Invalid;
        }
        return Err(failure.into());
    }
    let is_done = status.state == JobState::Done;
    let mut head = json!({"kind": kind, "jobReference": job_reference, "jobComplete": is_done});
    let Some(query) = statistics.query.filter(|_| is_done) else {
        return Ok(Json(head).into_response());
    };
    head["totalBytesProcessed"] = query.total_bytes_processed.to_string().into();
    head["totalBytesBilled"] = query.total_bytes_billed.to_string().into();
    head["cacheHit"] = query.cache_hit.into();
    if configuration.dry_run == Some(true) {
        head["schema"] = json!(query.schema);
        return Ok(Json(head).into_response());
    }
    if let Some(rows) = query.num_dml_affected_rows {
        head["numDmlAffectedRows"] = rows.to_string().into();
        head["dmlStats"] = json!(query.dml_stats);
    }
    let Some(table) = table else {
        if query.statement_type != QueryStatistics::SELECT {
            return Ok(Json(head).into_response());
        }
        return Err(ApiError::invalid(format!(
            "Job {job_reference} ran on the command line and kept no result"
        )));
    };
    app.call(move |warehouse| Page { with_schema: true, ..page }.answer(warehouse, &table, head))
        .await
}

use std::time::Duration;

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use loadbay_api::{Backend, Job, JobReference, JobState};
use loadbay_warehouse::access::redact;
use loadbay_warehouse::{JobFilter, Upload};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::access;
use super::background::{self, NewJob, Started};
use super::request::{self, Members};
use super::resource::{self, Resource};
use crate::app::App;
use crate::auth::{Caller, Role};
use crate::body::JsonBody;
use crate::error::{ApiError, ApiResult};
use crate::extract::{Origin, Params, Path};
use crate::upload::UploadRequest;

/// How long an insert waits for its job, so that no client sleeps between polls of a small one.
const PATIENCE: Duration = Duration::from_millis(500);
const MAX_PAGE_JOBS: usize = 1000;
/// What only the server says of a job.
const OUTPUT_ONLY: [&str; 2] = ["status", "statistics"];
/// Node's client leaves its own options in `configuration.query`, and acts on them itself.
const CLIENT_OPTIONS: [&str; 8] = [
    "autoPaginate",
    "jobCreationMode",
    "maxResults",
    "parseJSON",
    "skipParsing",
    "timeoutMs",
    "types",
    "wrapIntegers",
];

/// The job that a URL names.
pub(crate) struct Named(pub(crate) JobReference);

impl<S: Send + Sync> FromRequestParts<S> for Named {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let Path((project_id, job_id)) = Path::from_request_parts(parts, state).await?;
        let location = Params::from_request_parts(parts, state).await?.parse("location")?;
        Ok(Self(JobReference { project_id, job_id, location }))
    }
}

pub(super) async fn insert(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    Path(project): Path<String>,
    JsonBody(body): JsonBody<Members>,
) -> ApiResult<Json<Value>> {
    let job = read(body, &project)?.authorize(&app, &caller).await?;
    start(app, origin, job, None).await.map(Json)
}

pub(super) async fn upload(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    Path(project): Path<String>,
    request: UploadRequest,
) -> ApiResult<Response> {
    let job = read(request.metadata()?, &project)?.authorize(&app, &caller).await?;
    request.receive(|upload| start(app, origin, job, Some(upload))).await
}

fn read(mut body: Members, project: &str) -> ApiResult<NewJob> {
    request::split_off(&mut body, &OUTPUT_ONLY);
    let mut take = |kind: &str, names: &[&str]| {
        let options = body.get_mut("configuration")?.get_mut(kind)?.as_object_mut()?;
        Some(request::split_off(options, names))
    };
    take("query", &CLIENT_OPTIONS);
    // Node's client also leaves the job's location among those of a load or a copy.
    let stray = ["load", "copy"].into_iter().find_map(|kind| take(kind, &["location"]));
    let stray: JobReference = request::read(stray.unwrap_or_default(), project)?;

    let mut job: NewJob = resource::read(body, project)?;
    let reference = &mut job.job_reference;
    if reference.project_id.is_empty() {
        reference.project_id = project.into();
    }
    resource::check_same(&reference.project_id.as_str(), &project)?;
    reference.location = reference.location.take().or(stray.location);
    Ok(job)
}

async fn start(app: App, origin: Origin, job: NewJob, upload: Option<Upload>) -> ApiResult<Value> {
    let job = match job.start(&app, upload, Instant::now() + PATIENCE).await? {
        // Node takes any `errors` in this answer for a failure, and Python would not look again
        // at a job that is done. Both poll a running one, and so find the rows that it skipped.
        Started::Finished { job, earlier: Some(earlier) }
            if job.status.error_result.is_none() && !job.status.errors.is_empty() =>
        {
            *earlier
        }
        Started::Finished { job, .. } => job,
        Started::Running(job) => {
            let latest = background::wait_for(&app, &job.job_reference, Instant::now()).await?;
            let is_pending = latest.status.state == JobState::Pending;
            if is_pending { latest } else { job }
        }
    };
    Ok(job.to_json(&origin))
}

pub(super) async fn get(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    Named(job): Named,
) -> ApiResult<Json<Value>> {
    caller.require(Role::JobUser)?;
    let job = app.call(move |warehouse| warehouse.get_job(&job)).await?;
    Ok(Json(redact(job, &caller).to_json(&origin)))
}

pub(super) async fn cancel(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    Named(job): Named,
) -> ApiResult<Json<Value>> {
    access::authorize_change(&app, &caller, job.clone()).await?;
    let job = redact(app.call(move |warehouse| warehouse.cancel_job(&job)).await?, &caller);
    Ok(Json(json!({"kind": "bigquery#jobCancelResponse", "job": job.to_json(&origin)})))
}

pub(super) async fn delete(
    State(app): State<App>,
    caller: Caller,
    Named(job): Named,
) -> ApiResult<StatusCode> {
    access::authorize_change(&app, &caller, job.clone()).await?;
    app.call(move |warehouse| warehouse.delete_job(&job)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn list(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    params: Params,
    Path(project): Path<String>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::JobUser)?;
    let size = resource::page_size(&params)?.unwrap_or(usize::MAX).min(MAX_PAGE_JOBS);
    let states = state_filter(&params)?;
    let (min_created, max_created) =
        (params.parse("minCreationTime")?, params.parse("maxCreationTime")?);
    let jobs = app.call(move |warehouse| {
        let filter = JobFilter {
            before: params.get("pageToken"),
            parent: params.get("parentJobId"),
            min_created,
            max_created,
            ..JobFilter::default()
        };
        warehouse.find_jobs(&project, filter, &states, size as u64 + 1)
    });
    let jobs = jobs.await?.into_iter().map(|job| redact(job, &caller));
    let entries = jobs.map(|job| (job.job_reference.job_id.clone(), entry(&job, &origin)));
    Ok(resource::page("bigquery#jobList", "jobs", Some(size), entries))
}

fn state_filter(params: &Params) -> ApiResult<Vec<JobState>> {
    let states = params.all("stateFilter").map(|name| {
        serde_json::from_value(name.to_ascii_uppercase().into())
            .map_err(|_| ApiError::invalid(format!("Invalid value for stateFilter: {name}")))
    });
    states.collect()
}

fn entry(job: &Job, origin: &Origin) -> Value {
    let mut json = job.to_json(origin);
    json["state"] = json!(job.status.state);
    if let Some(error) = &job.status.error_result {
        json["errorResult"] = json!(error);
    }
    json
}

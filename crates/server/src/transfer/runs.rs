use axum::Json;
use axum::extract::State;
use axum::http::{Method, Uri};
use loadbay_api::{ManualRuns, TransferRun, TransferState};
use serde_json::{Map, Value, json};

use super::{Target, admits, page};
use crate::app::App;
use crate::auth::Caller;
use crate::bigquery::read_request;
use crate::body::JsonBody;
use crate::error::{ApiError, ApiResult};
use crate::extract::{Params, Path};

pub(super) async fn start(
    State(app): State<App>,
    caller: Caller,
    uri: Uri,
    Path(mut target): Path<Target>,
    JsonBody(mut body): JsonBody<Map<String, Value>>,
) -> ApiResult<Json<Value>> {
    let id = target.config.strip_suffix(":startManualRuns");
    target.config = id.ok_or_else(|| ApiError::unknown_call(&Method::POST, &uri))?.into();
    body.remove("parent");
    let times: ManualRuns = read_request(body, &target.project)?;
    let runs = app.call(move |it| it.schedules(caller).start_runs(&target.name(), &times)).await?;
    Ok(Json(json!({"runs": runs})))
}

pub(super) async fn list(
    State(app): State<App>,
    caller: Caller,
    params: Params,
    Path(target): Path<Target>,
) -> ApiResult<Json<Value>> {
    let before = params.parse("pageToken")?.unwrap_or(u64::MAX);
    let mut runs = app.call(move |it| it.schedules(caller).runs(&target.name())).await?;
    runs.retain(|run| {
        let state = match run.state {
            TransferState::Pending => ("PENDING", 2),
            TransferState::Running => ("RUNNING", 3),
            TransferState::Succeeded => ("SUCCEEDED", 4),
            TransferState::Failed => ("FAILED", 5),
            TransferState::Cancelled => ("CANCELLED", 6),
        };
        admits(&params, "states", state) && run.id().parse().is_ok_and(|id: u64| id < before)
    });
    page("transferRuns", &params, runs, |run| run.id().into(), |run| json!(run))
}

pub(super) async fn get(
    State(app): State<App>,
    caller: Caller,
    Path(target): Path<Target>,
) -> ApiResult<Json<TransferRun>> {
    app.call(move |it| it.schedules(caller).run(&target.name(), &target.run)).await.map(Json)
}

pub(super) async fn delete(
    State(app): State<App>,
    caller: Caller,
    Path(target): Path<Target>,
) -> ApiResult<Json<Value>> {
    app.call(move |it| it.schedules(caller).delete_run(&target.name(), &target.run)).await?;
    Ok(Json(json!({})))
}

/// A run's few messages are all on one page.
pub(super) async fn logs(
    app: State<App>,
    caller: Caller,
    params: Params,
    target: Path<Target>,
) -> ApiResult<Json<Value>> {
    let Json(run) = get(app, caller, target).await?;
    let of_errors = if run.error_status.is_some() { ("ERROR", 3) } else { ("WARNING", 2) };
    let time = run.update_time.map(|time| time.to_string());
    let notices = run.loadbay.notices.iter().map(|text| (("INFO", 1), text));
    let errors = run.loadbay.errors.iter().map(|error| (of_errors, &error.message));
    let messages = notices.chain(errors).filter(|(kind, _)| admits(&params, "messageTypes", *kind));
    let messages = Value::from_iter(messages.map(|((severity, _), text)| {
        json!({"messageTime": time, "severity": severity, "messageText": text})
    }));
    Ok(Json(json!({"transferMessages": messages})))
}

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use loadbay_api::{Backend, Routine, RoutineRef};
use loadbay_schema::{DatasetRef, Error};
use serde_json::{Value, json};

use super::request::Members;
use super::resource::{self, Change, Resource};
use crate::app::App;
use crate::auth::{Caller, Role};
use crate::body::JsonBody;
use crate::error::ApiResult;
use crate::extract::{Origin, Params, Path};

pub(super) async fn list(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    params: Params,
    Path(dataset): Path<DatasetRef>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataViewer)?;
    let wanted = params.get("filter").filter(|filter| !filter.is_empty()).map(|filter| {
        let kind = filter.strip_prefix("routineType:");
        kind.ok_or_else(|| Error::unsupported(format_args!("The filter {filter}")))
    });
    let wanted = wanted.transpose()?;
    let mut routines = app.call(move |warehouse| warehouse.list_routines(&dataset)).await?;
    routines.retain(|routine| wanted.is_none_or(|kind| routine.routine_type == kind));
    let entries =
        routines.iter().map(|it| (it.routine_reference.routine_id.clone(), it.to_json(&origin)));
    resource::page_by_name("bigquery#routineList", "routines", &params, entries)
}

pub(super) async fn get(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    Path(name): Path<RoutineRef>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataViewer)?;
    Ok(Json(app.call(move |warehouse| warehouse.get_routine(&name)).await?.to_json(&origin)))
}

pub(super) async fn insert(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    Path(dataset): Path<DatasetRef>,
    JsonBody(body): JsonBody<Members>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataEditor)?;
    let routine: Routine = resource::read(body, &dataset.project_id)?;
    resource::check_same(&routine.routine_reference.dataset(), &dataset)?;
    Ok(Json(app.call(move |warehouse| warehouse.insert_routine(&routine)).await?.to_json(&origin)))
}

pub(super) async fn update(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    change: Change,
    Path(name): Path<RoutineRef>,
    JsonBody(mut body): JsonBody<Members>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataEditor)?;
    body.entry("routineReference").or_insert_with(|| json!(name));
    let routine: Routine = resource::read(body, &name.project_id)?;
    resource::check_same(&routine.routine_reference, &name)?;
    let updated = app.call(move |it| it.update_routine(&routine, |old| change.check_etag(old)));
    Ok(Json(updated.await?.to_json(&origin)))
}

pub(super) async fn delete(
    State(app): State<App>,
    caller: Caller,
    Path(name): Path<RoutineRef>,
) -> ApiResult<StatusCode> {
    caller.require(Role::DataEditor)?;
    app.call(move |warehouse| warehouse.delete_routine(&name)).await?;
    Ok(StatusCode::NO_CONTENT)
}

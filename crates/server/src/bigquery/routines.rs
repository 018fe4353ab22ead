use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use loadbay_api::{Backend, RoutineRef};
use loadbay_schema::{DatasetRef, Error};
use serde_json::Value;

use super::resource::{self, Resource};
use crate::app::App;
use crate::auth::{Caller, Role};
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

pub(super) async fn delete(
    State(app): State<App>,
    caller: Caller,
    Path(name): Path<RoutineRef>,
) -> ApiResult<StatusCode> {
    caller.require(Role::DataEditor)?;
    app.call(move |warehouse| warehouse.delete_routine(&name)).await?;
    Ok(StatusCode::NO_CONTENT)
}

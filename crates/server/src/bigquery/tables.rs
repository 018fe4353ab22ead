use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use loadbay_api::{Backend, Table};
use loadbay_schema::{DatasetRef, Error, TableRef};
use serde_json::Value;

use super::request::Members;
use super::resource::{self, Change, Resource};
use super::rows::Selection;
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
    let tables = app.call(move |warehouse| warehouse.list_tables(&dataset)).await?;
    let total = tables.len();
    let entries = tables.into_iter().map(|table| {
        (table.table_reference.table_id.clone(), Table { schema: None, ..table }.to_json(&origin))
    });
    let mut answer = resource::page_by_name("bigquery#tableList", "tables", &params, entries)?;
    answer["totalItems"] = total.into();
    Ok(answer)
}

pub(super) async fn insert(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    Path(dataset): Path<DatasetRef>,
    JsonBody(body): JsonBody<Members>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataEditor)?;
    authorize_objects(&caller, &body)?;
    let table: Table = resource::read(body, &dataset.project_id)?;
    resource::check_same(&table.table_reference.dataset(), &dataset)?;
    Ok(Json(app.call(move |warehouse| warehouse.insert_table(&table)).await?.to_json(&origin)))
}

/// Whoever may query an external table reads its objects, so its author must be able to.
fn authorize_objects(caller: &Caller, body: &Members) -> ApiResult<()> {
    match body.get("externalDataConfiguration") {
        None | Some(Value::Null) => Ok(()),
        Some(_) => Ok(caller.require(Role::ObjectViewer)?),
    }
}

pub(super) async fn get(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    params: Params,
    Path(table): Path<TableRef>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataViewer)?;
    let table = app.call(move |warehouse| warehouse.get_table(&table)).await?;
    let mut json = table.to_json(&origin);
    if let Some(schema) = &table.schema {
        let selected = Selection::new(&params).positions(schema)?;
        json["schema"]["fields"] =
            selected.iter().map(|&at| json["schema"]["fields"][at].clone()).collect();
    }
    Ok(Json(json))
}

pub(super) async fn change(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    params: Params,
    change: Change,
    Path(table): Path<TableRef>,
    JsonBody(body): JsonBody<Members>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataEditor)?;
    authorize_objects(&caller, &body)?;
    if params.flag("autodetect_schema")? {
        return Err(Error::unsupported("autodetect_schema").into());
    }
    let changed = app.call(move |warehouse| {
        warehouse.update_table(&table, |old| {
            let new = change.apply(&old, "tableReference", body.clone())?;
            resource::check_same(&new.table_reference, &table).map(|()| new)
        })
    });
    Ok(Json(changed.await?.to_json(&origin)))
}

pub(super) async fn delete(
    State(app): State<App>,
    caller: Caller,
    Path(table): Path<TableRef>,
) -> ApiResult<StatusCode> {
    caller.require(Role::DataEditor)?;
    app.call(move |warehouse| warehouse.delete_table(&table)).await?;
    Ok(StatusCode::NO_CONTENT)
}

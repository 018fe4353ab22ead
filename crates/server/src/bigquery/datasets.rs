//! Projects and their datasets.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use loadbay_api::{Backend, Dataset, Labels};
use loadbay_schema::{DatasetRef, Error, Result};
use serde_json::{Value, json};

use super::request::Members;
use super::resource::{self, Change, Resource};
use crate::app::App;
use crate::auth::{Caller, Role};
use crate::body::JsonBody;
use crate::error::ApiResult;
use crate::extract::{Origin, Params, Path};

pub(super) async fn list_projects(
    State(app): State<App>,
    caller: Caller,
    params: Params,
) -> ApiResult<Json<Value>> {
    caller.require(Role::JobUser).or_else(|_| caller.require(Role::DataViewer))?;
    let projects = app.call(|warehouse| warehouse.list_projects()).await?;
    let entries = projects.into_iter().map(|id| {
        let reference = json!({"projectId": id});
        (id.clone(), json!({"kind": "bigquery#project", "id": id, "projectReference": reference, "friendlyName": id}))
    });
    resource::page_by_name("bigquery#projectList", "projects", &params, entries)
}

pub(super) async fn list(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    params: Params,
    Path(project): Path<String>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataViewer)?;
    let (shows_hidden, filter) = (params.flag("all")?, label_filter(&params)?);
    let mut datasets = app.call(move |warehouse| warehouse.list_datasets(&project)).await?;
    datasets.retain(|dataset| {
        (shows_hidden || !dataset.dataset_reference.is_hidden()) && filter(&dataset.labels)
    });
    let entries =
        datasets.iter().map(|it| (it.dataset_reference.dataset_id.clone(), it.to_json(&origin)));
    resource::page_by_name("bigquery#datasetList", "datasets", &params, entries)
}

/// Reads terms such as `labels.team:data labels.live`, all of which must hold.
fn label_filter(params: &Params) -> Result<impl Fn(&Labels) -> bool> {
    let terms = params.get("filter").unwrap_or_default().split_whitespace().map(|term| {
        let label = term.strip_prefix("labels.");
        let label = label.ok_or_else(|| Error::unsupported(format_args!("The filter {term}")))?;
        Ok(label.split_once(':').unwrap_or((label, "*")))
    });
    let terms: Vec<_> = terms.collect::<Result<_>>()?;
    Ok(move |labels: &Labels| {
        terms
            .iter()
            .all(|&(key, wanted)| labels.get(key).is_some_and(|it| wanted == "*" || wanted == it))
    })
}

pub(super) async fn insert(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    Path(project): Path<String>,
    JsonBody(mut body): JsonBody<Members>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataEditor)?;
    // Node's client repeats the URL's project here.
    body.retain(|name, value| name != "projectId" || *value != project);
    let dataset: Dataset = resource::read(body, &project)?;
    let made = app.call(move |warehouse| warehouse.insert_dataset(&dataset)).await?;
    Ok(Json(made.to_json(&origin)))
}

pub(super) async fn get(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    Path(dataset): Path<DatasetRef>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataViewer)?;
    Ok(Json(app.call(move |warehouse| warehouse.get_dataset(&dataset)).await?.to_json(&origin)))
}

/// A dataset has no models, but clients list them on their way to its tables.
pub(super) async fn list_models(
    State(app): State<App>,
    caller: Caller,
    Path(dataset): Path<DatasetRef>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataViewer)?;
    app.call(move |warehouse| warehouse.get_dataset(&dataset)).await?;
    Ok(Json(json!({})))
}

pub(super) async fn change(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    params: Params,
    change: Change,
    Path(dataset): Path<DatasetRef>,
    JsonBody(body): JsonBody<Members>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataEditor)?;
    if params.get("updateMode") == Some("UPDATE_ACL") {
        return Err(Error::unsupported("updateMode=UPDATE_ACL").into());
    }
    let changed = app.call(move |warehouse| {
        warehouse.update_dataset(&dataset, |old| {
            let new = change.apply(&old, "datasetReference", body)?;
            resource::check_same(&new.dataset_reference, &dataset).map(|()| new)
        })
    });
    Ok(Json(changed.await?.to_json(&origin)))
}

pub(super) async fn delete(
    State(app): State<App>,
    caller: Caller,
    params: Params,
    Path(dataset): Path<DatasetRef>,
) -> ApiResult<StatusCode> {
    caller.require(Role::DataEditor)?;
    let with_tables = params.flag("deleteContents")?;
    app.call(move |warehouse| warehouse.delete_dataset(&dataset, with_tables)).await?;
    Ok(StatusCode::NO_CONTENT)
}

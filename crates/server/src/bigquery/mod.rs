//! BigQuery's v2 API.

mod access;
mod arrow;
mod background;
mod datasets;
mod discovery;
mod insert_all;
mod jobs;
mod queries;
mod request;
mod resource;
mod routines;
mod rows;
mod tabledata;
mod tables;

use axum::Router;
use axum::routing::{delete, get, post};

pub(crate) use self::jobs::Named;
pub(crate) use self::request::read as read_request;
use crate::app::App;

/// Paths from `/projects` on, which are served with and without `/bigquery/v2` in front.
pub(crate) fn routes() -> Router<App> {
    let dataset = get(datasets::get).patch(datasets::change).put(datasets::change);
    let table = get(tables::get).patch(tables::change).put(tables::change);
    let in_dataset = Router::new()
        .route("/", dataset.delete(datasets::delete))
        .route("/models", get(datasets::list_models))
        .route("/routines", get(routines::list).post(routines::insert))
        .route(
            "/routines/{routineId}",
            get(routines::get).put(routines::update).delete(routines::delete),
        )
        .route("/tables", get(tables::list).post(tables::insert))
        .route("/tables/{tableId}", table.delete(tables::delete))
        .route("/tables/{tableId}/data", get(tabledata::list))
        .route("/tables/{tableId}/insertAll", post(insert_all::insert));
    let in_project = Router::new()
        .route("/datasets", get(datasets::list).post(datasets::insert))
        .nest("/datasets/{datasetId}", in_dataset)
        .route("/jobs", get(jobs::list).post(jobs::insert))
        .route("/jobs/{jobId}", get(jobs::get))
        .route("/jobs/{jobId}/cancel", post(jobs::cancel))
        .route("/jobs/{jobId}/delete", delete(jobs::delete))
        .route("/queries", post(queries::query))
        .route("/queries/{jobId}", get(queries::results));
    Router::new()
        .route("/projects", get(datasets::list_projects))
        .nest("/projects/{projectId}", in_project)
}

/// Whole paths: uploads and discovery.
pub(crate) fn root_routes() -> Router<App> {
    Router::new()
        .route("/upload/bigquery/v2/projects/{projectId}/jobs", post(jobs::upload))
        .route("/resumable/upload/bigquery/v2/projects/{projectId}/jobs", post(jobs::upload))
        .route("/$discovery/rest", get(discovery::document))
        .route("/discovery/v1/apis/bigquery/v2/rest", get(discovery::document))
}

//! Cloud Storage's JSON API.

mod batch;
mod buckets;
mod copy;
mod download;
mod objects;
mod request;
mod resource;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::{get, post};
use loadbay_api::Preconditions;
use loadbay_schema::{Reason, Result};
use loadbay_warehouse::Warehouse;

use crate::app::App;
use crate::error::{ApiError, ApiResult};

pub(crate) fn routes() -> Router<App> {
    resource_routes()
        .route("/upload/storage/v1/b/{bucket}/o", post(objects::insert))
        .route("/resumable/upload/storage/v1/b/{bucket}/o", post(objects::insert))
        .route("/download/storage/v1/b/{bucket}/o/{object}", get(download::media))
        .route("/batch/storage/v1", post(batch::run))
        .route("/{bucket}/{*object}", get(download::by_path))
}

/// The calls that a batch may hold, with and without their prefix.
fn resource_routes() -> Router<App> {
    let routes = Router::new()
        .route("/b", get(buckets::list).post(buckets::insert))
        .route(
            "/b/{bucket}",
            get(buckets::get).patch(buckets::update).put(buckets::update).delete(buckets::delete),
        )
        .route("/b/{bucket}/storageLayout", get(buckets::storage_layout))
        .route("/b/{bucket}/managedFolders", get(buckets::managed_folders))
        .route("/b/{bucket}/o", get(objects::list))
        .route(
            "/b/{bucket}/o/{object}",
            get(objects::get).patch(objects::update).put(objects::update).delete(objects::delete),
        )
        .route("/b/{bucket}/o/{object}/moveTo/o/{to_object}", post(copy::move_to))
        .route("/b/{bucket}/o/{object}/compose", post(copy::compose))
        .route("/b/{bucket}/o/{object}/copyTo/b/{to_bucket}/o/{to_object}", post(copy::copy))
        .route("/b/{bucket}/o/{object}/rewriteTo/b/{to_bucket}/o/{to_object}", post(copy::rewrite));
    routes.clone().nest("/storage/v1", routes)
}

/// [`App::call`], with the statuses in which Cloud Storage differs from BigQuery.
async fn call<T: Send + 'static>(
    app: &App,
    call: impl FnOnce(&Warehouse) -> Result<T> + Send + 'static,
) -> ApiResult<T> {
    app.call(|warehouse| Ok(call(warehouse))).await?.map_err(|error| match error.reason {
        Reason::Duplicate | Reason::ResourceInUse => {
            ApiError::new(StatusCode::CONFLICT, "conflict", error.message)
        }
        _ if error.location.as_deref() == Some(Preconditions::NOT_MODIFIED) => {
            ApiError::new(StatusCode::NOT_MODIFIED, "notModified", error.message)
        }
        _ => error.into(),
    })
}

//! BigQuery's v2 API.

use axum::Router;

use crate::app::App;

/// Paths from `/projects` on, which are served with and without `/bigquery/v2` in front.
pub(crate) fn routes() -> Router<App> {
    Router::new()
}

/// Whole paths: uploads and discovery.
pub(crate) fn root_routes() -> Router<App> {
    Router::new()
}

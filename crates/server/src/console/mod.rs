//! The web console: its files, and the few calls that it needs beyond Google's APIs.

mod catalog;
mod download;
mod files;
mod inspect;
mod report;
mod spreadsheet;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use loadbay_functions::{FUNCTIONS, Function};
use serde_json::{Value, json};

use crate::app::App;
use crate::auth::Caller;

pub(crate) fn routes() -> Router<App> {
    let in_project = Router::new()
        .route("/preview", post(inspect::preview))
        .route("/check", post(inspect::check))
        .route("/rejects", post(inspect::rejects))
        .route("/queries/{jobId}/download", get(download::results))
        .route("/datasets/{datasetId}/tables/{tableId}/profile", get(catalog::profile));
    let calls = Router::new()
        .route("/session", get(session))
        .route("/functions", get(functions))
        .route("/outline", get(catalog::outline))
        .nest("/projects/{projectId}", in_project);
    files::routes().nest("/loadbay/v1", calls)
}

/// Who the token belongs to. A 401 tells the console to ask for one.
async fn session(State(app): State<App>, caller: Caller) -> Json<Value> {
    let name = app.authority.as_ref().map(|_| caller.name);
    Json(json!({"caller": name, "allowedLocations": app.warehouse.allowed_locations()}))
}

/// For the editor's completion.
async fn functions(_: Caller) -> Json<Value> {
    let describe = |function: &&Function| {
        let signatures = Vec::from_iter(function.signatures());
        json!({"name": function.name, "summary": function.summary, "signatures": signatures})
    };
    Json(json!({"functions": Vec::from_iter(FUNCTIONS.iter().map(describe))}))
}

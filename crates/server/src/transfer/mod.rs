//! The BigQuery Data Transfer API, v1. The warehouse checks the roles.

mod configs;
mod runs;

use axum::http::{Method, Uri};
use axum::routing::{any, get, post};
use axum::{Json, Router};
use loadbay_api::{Parent, TransferName};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::app::App;
use crate::error::{ApiError, ApiResult};
use crate::extract::Params;

const MAX_PAGE_ENTRIES: usize = 1000;

pub(crate) fn routes() -> Router<App> {
    let config = get(configs::get).patch(configs::patch).delete(configs::delete).post(runs::start);
    let routes = Router::new()
        .route("/transferConfigs", get(configs::list).post(configs::create))
        .route("/transferConfigs:preview", post(configs::preview))
        .route("/transferConfigs/{config}", config)
        .route("/transferConfigs/{config}/runs", get(runs::list))
        .route("/transferConfigs/{config}/runs/{run}", get(runs::get).delete(runs::delete))
        .route("/transferConfigs/{config}/runs/{run}/transferLogs", get(runs::logs));
    // Otherwise the other calls would be taken for objects of a bucket `v1`.
    let refuse = async |method: Method, uri: Uri| ApiError::unknown_call(&method, &uri);
    Router::new()
        .route("/v1/{*call}", any(refuse))
        .nest("/v1/projects/{project}", routes.clone())
        .nest("/v1/projects/{project}/locations/{location}", routes)
}

/// The placeholders of any of the routes.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Target {
    project: String,
    location: Option<String>,
    config: String,
    run: String,
}

impl Target {
    fn parent(&self) -> Parent {
        Parent { project: self.project.clone(), location: self.location.clone() }
    }

    fn name(&self) -> TransferName {
        TransferName { parent: self.parent(), id: self.config.clone() }
    }
}

/// A list's answer. `entries` are those from the page's start on, and `token` gives what
/// continues after one.
fn page<T>(
    key: &str,
    params: &Params,
    mut entries: Vec<T>,
    token: impl Fn(&T) -> String,
    show: impl Fn(T) -> Value,
) -> ApiResult<Json<Value>> {
    let size = params.parse("pageSize")?.filter(|size| (1..MAX_PAGE_ENTRIES).contains(size));
    let size = size.unwrap_or(MAX_PAGE_ENTRIES);
    let mut answer = json!({});
    if entries.len() > size {
        entries.truncate(size);
        answer["nextPageToken"] = json!(entries.last().map(token));
    }
    answer[key] = entries.into_iter().map(show).collect();
    Ok(Json(answer))
}

/// Whether the repeated parameter `name` is absent or lists a value, by its name or its number.
fn admits(params: &Params, name: &str, (word, number): (&str, u8)) -> bool {
    let mut wanted = params.all(name).peekable();
    wanted.peek().is_none() || wanted.any(|it| it == word || it.parse() == Ok(number))
}

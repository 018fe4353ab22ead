//! Calls that read a load's sources and store nothing. Each takes a `configuration.load`.

use std::fs::File;
use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequest, Request};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::{RequestExt, RequestPartsExt};
use loadbay_api::{LoadConfig, Progress};
use loadbay_schema::{Error, Result};
use loadbay_warehouse::{Inspection, Upload};
use serde_json::Value;

use super::report;
use crate::app::App;
use crate::auth::{Caller, Role};
use crate::bigquery::read_request;
use crate::body::{JsonBody, stream_blocks};
use crate::error::{ApiError, ApiResult};
use crate::extract::{Params, Path};
use crate::upload::UploadRequest;

pub(super) async fn preview(call: Call) -> ApiResult<Json<Value>> {
    call.run(|it| it.preview()).await.map(|preview| Json(report::of_preview(preview)))
}

pub(super) async fn check(call: Call) -> ApiResult<Json<Value>> {
    call.run(|it| it.check()).await.map(|found| Json(report::of_check(&found)))
}

pub(super) async fn rejects(call: Call) -> ApiResult<Response> {
    let file = call.run(|inspection| {
        let failed = |cause| Error::io("keep the rejects", &cause);
        let folder = tempfile::tempdir().map_err(failed)?;
        let path = folder.path().join("rejects.csv");
        inspection.write_rejects(&path)?;
        // The open file outlives its folder.
        File::open(path).map_err(failed)
    });
    let headers = [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, "attachment")];
    Ok((headers, stream_blocks(file.await?)).into_response())
}

/// A request whose caller may read all that it names.
pub(super) struct Call {
    app: App,
    config: LoadConfig,
    upload: Option<Upload>,
}

impl FromRequest<App> for Call {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> ApiResult<Self> {
        let (mut parts, body) = request.into_parts();
        let caller: Caller = parts.extract_with_state(app).await?;
        caller.require(Role::JobUser)?;
        let Path::<String>(project) = parts.extract().await?;
        let params: Params = parts.extract().await?;

        let request = Request::from_parts(parts, body);
        let (members, upload) = if params.get("uploadType").is_some() {
            let upload = UploadRequest::from_request(request, app).await?;
            (upload.metadata()?, Some(upload))
        } else {
            (request.extract::<JsonBody<_>, _>().await?.0, None)
        };
        let config: LoadConfig = read_request(members, &project)?;
        if !config.source_uris.is_empty() {
            caller.require(Role::ObjectViewer)?;
        }
        if !config.destination_table.dataset_id.is_empty() {
            caller.require(Role::DataViewer)?;
        }
        let upload = match upload {
            // As in a load, only an editor may put a file into the data folder.
            Some(upload) => {
                caller.require(Role::DataEditor)?;
                Some(upload.into_content().await?)
            }
            None => None,
        };
        Ok(Self { app: app.clone(), config, upload })
    }
}

impl Call {
    /// The work stops when the client hangs up, since nothing else could use its result.
    async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce(Inspection<'_>) -> Result<T> + Send + 'static,
    ) -> ApiResult<T> {
        let Self { app, config, upload } = self;
        let watched = CancelOnDrop(Arc::default());
        let progress = Arc::clone(&watched.0);
        app.call(move |warehouse| {
            let upload = upload.as_ref().map(Upload::path);
            work(Inspection { warehouse, config: &config, upload, progress: &progress })
        })
        .await
    }
}

struct CancelOnDrop(Arc<Progress>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

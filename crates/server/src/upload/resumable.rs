//! The requests that carry a resumable upload's content.

use std::io::{self, Read};
use std::mem;
use std::time::Instant;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::put;
use axum::{Json, Router};
use loadbay_schema::Error;
use loadbay_warehouse::Upload;

use super::Checksums;
use super::range::{ContentRange, Piece};
use super::sessions::{Finish, Stage, Unfinished};
use crate::app::{App, blocking};
use crate::body;
use crate::error::{ApiError, ApiResult};
use crate::extract::{Origin, Params, header_text};

const PATH: &str = "/upload/resumable";

/// As at Google, a session's URL is its only credential.
pub(crate) fn routes() -> Router<App> {
    Router::new().route(PATH, put(resume).post(resume).delete(cancel))
}

/// Returns the session's URL.
pub(super) fn start(
    app: &App,
    origin: &Origin,
    headers: &HeaderMap,
    upload: Upload,
    finish: Finish,
) -> ApiResult<String> {
    let total = header_text(headers, "x-upload-content-length").map(str::parse).transpose();
    let total = total.map_err(|_| ApiError::invalid("Invalid X-Upload-Content-Length"))?;
    let id = app.uploads.insert(Unfinished { upload, total, finish })?;
    Ok(format!("{origin}{PATH}?uploadType=resumable&upload_id={id}"))
}

async fn resume(
    State(app): State<App>,
    params: Params,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Response> {
    let session = params.get("upload_id").and_then(|id| app.uploads.get(id)).ok_or_else(gone)?;
    let range = match header_text(&headers, header::CONTENT_RANGE) {
        Some(text) => ContentRange::parse(text)
            .ok_or_else(|| ApiError::invalid(format!("Invalid Content-Range: {text}")))?,
        None => ContentRange::WHOLE,
    };
    // A task of its own outlives a client that hangs up, so the session is never left half-way.
    let task = tokio::spawn(async move {
        let mut session = session.lock().await;
        let response = advance(&mut session.stage, range, &headers, body).await;
        session.last_used = Instant::now();
        response
    });
    task.await.map_err(Error::internal)?
}

async fn advance(
    stage: &mut Stage,
    range: ContentRange,
    headers: &HeaderMap,
    body: Body,
) -> ApiResult<Response> {
    let expected = Checksums::from_headers(headers)?;
    let outcome = match mem::replace(stage, Stage::Finished(Err(gone()))) {
        Stage::Finished(outcome) => outcome,
        Stage::Unfinished(mut unfinished) => {
            let mut content = body::reader(body);
            let (taken, unfinished) =
                blocking(move || Ok((unfinished.take(range, &mut content), unfinished))).await?;
            let stored = unfinished.upload.size();
            if taken.is_err() || unfinished.total != Some(stored) {
                *stage = Stage::Unfinished(unfinished);
                return taken.map(|()| incomplete(stored, headers));
            }
            let Unfinished { mut upload, finish, .. } = *unfinished;
            match blocking(move || expected.verify(&mut upload).map(|()| upload)).await {
                Ok(upload) => finish(upload).await,
                Err(mismatch) => Err(mismatch),
            }
        }
    };
    *stage = Stage::Finished(outcome.clone());
    Ok(Json(outcome?).into_response())
}

impl Unfinished {
    /// Stores the bytes of a request that have not been stored before.
    fn take(&mut self, range: ContentRange, content: &mut impl Read) -> ApiResult<()> {
        let stored = self.upload.size();
        let total = range.total.or(self.total);
        if self.total.is_some_and(|known| Some(known) != total) || total.is_some_and(|t| t < stored)
        {
            return Err(ApiError::invalid(
                "The size in Content-Range contradicts the earlier requests of this upload",
            ));
        }
        let (start, end) = match range.piece {
            Piece::Nothing => (stored, Some(stored)),
            Piece::Span { start, end } => (start, Some(end)),
            Piece::Rest { start } => (start, total),
        };
        if start > stored {
            return Err(ApiError::invalid(format!(
                "According to the Content-Range header, the upload offset is {start} byte(s), \
                 which exceeds already uploaded size of {stored} byte(s)."
            )));
        }
        if end.zip(total).is_some_and(|(end, total)| start > end || end > total) {
            return Err(ApiError::invalid("Content-Range reaches past the size of this upload"));
        }

        let length = end.map_or(u64::MAX, |end| end - start);
        let mut piece = content.take(length);
        io::copy(&mut piece.by_ref().take(stored - start), &mut io::sink())
            .and_then(|_| self.upload.append(&mut piece))
            .map_err(ApiError::transfer)?;
        let reached = start + (length - piece.limit());
        let has_more = content.read(&mut [0]).map_err(ApiError::transfer)? > 0;
        if has_more || end.map_or(reached < stored, |end| reached < end) {
            return Err(ApiError::invalid("The body's length does not match its Content-Range"));
        }
        self.total = if end.is_none() { Some(reached) } else { total };
        Ok(())
    }
}

fn incomplete(stored: u64, request: &HeaderMap) -> Response {
    let range = stored.checked_sub(1).map(|last| [(header::RANGE, format!("bytes=0-{last}"))]);
    // Go's client takes a real 308 for a redirect.
    if request.contains_key("x-guploader-no-308") {
        return ([("x-http-status-code-override", "308")], range, ()).into_response();
    }
    (StatusCode::PERMANENT_REDIRECT, range, ()).into_response()
}

async fn cancel(State(app): State<App>, params: Params) -> ApiResult<StatusCode> {
    let session = params.get("upload_id").and_then(|id| app.uploads.remove(id)).ok_or_else(gone)?;
    let stage = mem::replace(&mut session.lock().await.stage, Stage::Finished(Err(gone())));
    blocking(|| {
        drop(stage);
        // Google's status for a cancelled upload.
        Ok(StatusCode::from_u16(499).map_err(Error::internal)?)
    })
    .await
}

fn gone() -> ApiError {
    Error::not_found("Upload. It has expired or was cancelled: start it again.").into()
}

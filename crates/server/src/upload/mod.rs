//! Google's upload protocol, which both APIs share: `media`, `multipart` and `resumable`.
//!
//! A handler takes an [`UploadRequest`], checks its metadata, and says in [`UploadRequest::receive`]
//! what becomes of the content. That streams into the data folder, whatever its size.

mod checksum;
mod range;
mod resumable;
mod sessions;

use std::io::Read;

use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use loadbay_schema::Error;
use loadbay_warehouse::Upload;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::checksum::Checksums;
pub(crate) use self::resumable::routes;
pub(crate) use self::sessions::Sessions;
use crate::app::{App, blocking};
use crate::body::{self, MAX_BODY_BYTES, malformed};
use crate::error::{ApiError, ApiResult};
use crate::extract::{Origin, Params, header_text};
use crate::multipart::Multipart;

/// The first request of an upload, read as far as the end of its metadata.
pub(crate) struct UploadRequest {
    app: App,
    headers: HeaderMap,
    metadata: Vec<u8>,
    /// What the request says beside the metadata.
    pub(crate) content_type: Option<String>,
    content: Content,
}

enum Content {
    Media(Box<dyn Read + Send>),
    Multipart(Box<Multipart<Box<dyn Read + Send>>>),
    /// It follows in later requests, to a URL at this origin.
    Resumable(Origin),
}

impl FromRequest<App> for UploadRequest {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> ApiResult<Self> {
        let (mut parts, body) = request.into_parts();
        let params = Params::from_request_parts(&mut parts, app).await?;
        let origin = Origin::from_request_parts(&mut parts, app).await?;
        let headers = parts.headers;
        let text = |headers: &HeaderMap, name: &str| header_text(headers, name).map(str::to_owned);
        let (metadata, content_type, content) = match params.get("uploadType").unwrap_or("media") {
            "media" => {
                (Vec::new(), text(&headers, "content-type"), Content::Media(body::reader(body)))
            }
            "multipart" => {
                let parts = Multipart::new(&headers, body::reader(body));
                let mut parts = Box::new(parts.map_err(ApiError::transfer)?);
                blocking(move || {
                    let (metadata, headers) = read_up_to_content(&mut parts)?;
                    Ok((metadata, text(&headers, "content-type"), Content::Multipart(parts)))
                })
                .await?
            }
            "resumable" => {
                let content_type = text(&headers, "x-upload-content-type");
                (body::collect(body).await?, content_type, Content::Resumable(origin))
            }
            other => return Err(Error::unsupported(format_args!("uploadType={other}")).into()),
        };
        Ok(Self { app: app.clone(), headers, metadata, content_type, content })
    }
}

impl UploadRequest {
    /// The JSON that came with the content: `{}` if none did.
    pub(crate) fn metadata<T: DeserializeOwned>(&self) -> ApiResult<T> {
        body::parse_json(&self.metadata)
    }

    /// Takes the content, now or in later requests, and answers the last with what `finish` makes
    /// of it. The file lives as long as the [`Upload`] does.
    pub(crate) async fn receive<F>(
        self,
        finish: impl FnOnce(Upload) -> F + Send + 'static,
    ) -> ApiResult<Response>
    where
        F: Future<Output = ApiResult<Value>> + Send + 'static,
    {
        let Content::Resumable(origin) = self.content else {
            return Ok(Json(finish(self.into_content().await?).await?).into_response());
        };
        let Self { app, headers, .. } = self;
        Checksums::from_headers(&headers)?;
        let upload = app.call(|warehouse| warehouse.start_upload()).await?;
        let finish = Box::new(|upload| Box::pin(finish(upload)) as _);
        let url = resumable::start(&app, &origin, &headers, upload, finish)?;
        Ok([(header::LOCATION, url)].into_response())
    }

    /// Takes the content, which must have come with this request.
    pub(crate) async fn into_content(self) -> ApiResult<Upload> {
        let mut content = match self.content {
            Content::Media(content) => content,
            Content::Multipart(parts) => Box::new(LastPart(Some(parts))),
            Content::Resumable(_) => return Err(Error::unsupported("uploadType=resumable").into()),
        };
        let expected = Checksums::from_headers(&self.headers)?;
        let mut upload = self.app.call(|warehouse| warehouse.start_upload()).await?;
        blocking(move || {
            upload.append(&mut content).map_err(ApiError::transfer)?;
            expected.verify(&mut upload).map(|()| upload)
        })
        .await
    }
}

/// Returns the first part, and the headers of the second.
fn read_up_to_content(parts: &mut Multipart<impl Read>) -> ApiResult<(Vec<u8>, HeaderMap)> {
    let next = |parts: &mut Multipart<_>| {
        parts.next_part().map_err(ApiError::transfer)?.ok_or_else(|| {
            ApiError::invalid("A multipart upload has two parts: the metadata, then the content")
        })
    };
    next(parts)?;
    let mut metadata = Vec::new();
    parts.take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut metadata).map_err(ApiError::transfer)?;
    body::check_size(metadata.len())?;
    let headers = next(parts)?;
    match header_text(&headers, "content-transfer-encoding").map(str::to_ascii_lowercase).as_deref()
    {
        None | Some("binary" | "8bit" | "7bit") => Ok((metadata, headers)),
        Some(other) => {
            Err(Error::unsupported(format_args!("Content-Transfer-Encoding: {other}")).into())
        }
    }
}

/// A part that fails at its end if another follows.
struct LastPart<R>(Option<Box<Multipart<R>>>);

impl<R: Read> Read for LastPart<R> {
    fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
        let Some(parts) = &mut self.0 else { return Ok(0) };
        let length = parts.read(out)?;
        if length == 0 && !out.is_empty() {
            if parts.next_part()?.is_some() {
                return Err(malformed("a multipart upload has only two parts"));
            }
            self.0 = None;
        }
        Ok(length)
    }
}

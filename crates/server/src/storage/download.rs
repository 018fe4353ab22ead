//! An object's content, whole or in part.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::{HeaderMap, StatusCode, header, response};
use axum::response::Response;
use flate2::read::MultiGzDecoder;
use loadbay_api::Object;
use loadbay_schema::Error;

use super::call;
use super::request::Call;
use crate::app::App;
use crate::body::stream_blocks;
use crate::error::{ApiError, ApiResult};
use crate::extract::{Path, header_text};

/// The first segments of the APIs' own paths.
const API_ROOTS: [&str; 8] =
    ["b", "batch", "bigquery", "download", "projects", "resumable", "storage", "upload"];

/// `/BUCKET/OBJECT`, the one call of the XML API that JSON clients make too.
pub(super) async fn by_path(
    State(app): State<App>,
    Path(path): Path<(String, String)>,
    request: Request,
) -> ApiResult<Response> {
    let (mut parts, _) = request.into_parts();
    if API_ROOTS.contains(&path.0.as_str()) {
        return Err(ApiError::unknown_call(&parts.method, &parts.uri));
    }
    media(Call::from_request_parts(&mut parts, &app).await?, Path(path)).await
}

pub(super) async fn media(
    request: Call,
    Path(path): Path<(String, String)>,
) -> ApiResult<Response> {
    let wanted = request.existing(path)?;
    let (object, mut file) =
        call(&request.app, move |warehouse| warehouse.open_object(&wanted)).await?;
    let mut response = describe(&object);
    let body = if must_inflate(&object, &request.headers) {
        // As at Google, a range is ignored. This header tells clients not to check the hashes.
        response = response.header("x-guploader-response-body-transformations", "gunzipped");
        stream_blocks(MultiGzDecoder::new(file))
    } else {
        let range = requested_range(&request.headers, &object)?;
        if let Some(Range { start, end }) = range {
            let content_range = format!("bytes {start}-{}/{}", end - 1, object.size);
            response = response.header(header::CONTENT_RANGE, content_range);
            response = response.status(StatusCode::PARTIAL_CONTENT);
        }
        if let Some(encoding) = &object.attributes.content_encoding {
            response = response.header(header::CONTENT_ENCODING, encoding);
        }
        let Range { start, end } = range.unwrap_or(0..object.size);
        file.seek(SeekFrom::Start(start)).map_err(|cause| Error::io("read the object", &cause))?;
        response = response.header(header::ACCEPT_RANGES, "bytes");
        response = response.header(header::CONTENT_LENGTH, end - start);
        stream_blocks(file.take(end - start))
    };
    Ok(response.body(body).map_err(Error::internal)?)
}

fn describe(object: &Object) -> response::Builder {
    let attributes = &object.attributes;
    // A browser is to save the content and never show it, whatever the object asks for.
    let disposition = attributes.content_disposition.as_deref();
    let disposition = disposition.filter(|text| text.starts_with("attachment;"));
    let stored_encoding = attributes.content_encoding.as_deref().unwrap_or("identity");
    let mut response = Response::builder()
        .header(header::CONTENT_DISPOSITION, disposition.unwrap_or("attachment"))
        .header(header::ETAG, format!("\"{}\"", object.version().etag()))
        .header(
            header::LAST_MODIFIED,
            object.time_created.strftime("%a, %d %b %Y %T GMT").to_string(),
        )
        .header("x-goog-generation", object.generation)
        .header("x-goog-metageneration", object.metageneration)
        .header("x-goog-stored-content-length", object.size)
        .header("x-goog-stored-content-encoding", stored_encoding)
        .header("x-goog-hash", format!("crc32c={},md5={}", object.crc32c, object.md5_hash));
    for (name, value) in [
        (header::CONTENT_TYPE, &attributes.content_type),
        (header::CONTENT_LANGUAGE, &attributes.content_language),
        (header::CACHE_CONTROL, &attributes.cache_control),
    ] {
        if let Some(value) = value {
            response = response.header(name, value);
        }
    }
    response
}

fn must_inflate(object: &Object, request: &HeaderMap) -> bool {
    let mentions = |text: Option<&str>, word| text.is_some_and(|text| text.contains(word));
    object.attributes.content_encoding.as_deref() == Some("gzip")
        && !mentions(object.attributes.cache_control.as_deref(), "no-transform")
        && !mentions(header_text(request, header::ACCEPT_ENCODING), "gzip")
}

/// HTTP has a server send everything for a `Range` that it does not understand.
fn requested_range(request: &HeaderMap, object: &Object) -> ApiResult<Option<Range<u64>>> {
    let is_current = |etag: &str| etag.trim_matches('"') == object.version().etag();
    let range = header_text(request, header::RANGE)
        .filter(|_| {
            object.size > 0 && header_text(request, header::IF_RANGE).is_none_or(is_current)
        })
        .and_then(|text| parse_range(text, object.size));
    if range.as_ref().is_some_and(Range::is_empty) {
        let message = "The requested range cannot be satisfied.";
        let status = StatusCode::RANGE_NOT_SATISFIABLE;
        return Err(ApiError::new(status, "requestedRangeNotSatisfiable", message));
    }
    Ok(range)
}

fn parse_range(text: &str, size: u64) -> Option<Range<u64>> {
    Some(match text.strip_prefix("bytes=")?.split_once('-')? {
        ("", length) => size.saturating_sub(length.parse().ok()?)..size,
        (first, "") => first.parse().ok()?..size,
        (first, last) => first.parse().ok()?..size.min(last.parse::<u64>().ok()?.saturating_add(1)),
    })
}

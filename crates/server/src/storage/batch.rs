//! Many calls in one request. Each is checked and answered as if it had come alone.

use std::io::{self, Read};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures::{StreamExt, stream};
use tower::ServiceExt;
use uuid::Uuid;

use crate::app::App;
use crate::auth::Caller;
use crate::body::{self, malformed};
use crate::error::{ApiError, ApiResult};
use crate::extract::Params;
use crate::multipart::{Multipart, read_headers, read_line};
use crate::router::refuse_the_rest;

const MAX_CALLS: usize = 1000;

struct Part {
    id: Option<HeaderValue>,
    request: Request,
}

pub(super) async fn run(
    State(app): State<App>,
    _: Caller,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Response> {
    let parts = parse(&headers, &body::collect(body).await?).map_err(ApiError::transfer)?;
    let router = refuse_the_rest(super::resource_routes()).with_state(app);
    let boundary = format!("batch_{}", Uuid::new_v4().simple());
    let content_type = format!("multipart/mixed; boundary={boundary}");
    let closing = Bytes::from(format!("--{boundary}--\r\n"));
    let answers = stream::iter(parts)
        .then(move |part| answer(router.clone(), part, boundary.clone()))
        .chain(stream::iter([Ok(closing)]));
    Ok(([(header::CONTENT_TYPE, content_type)], Body::from_stream(answers)).into_response())
}

fn parse(outer: &HeaderMap, body: &[u8]) -> io::Result<Vec<Part>> {
    let (mut multipart, mut parts) = (Multipart::new(outer, body)?, Vec::new());
    while let Some(mut headers) = multipart.next_part()? {
        if parts.len() == MAX_CALLS {
            return Err(malformed(format!("a batch has at most {MAX_CALLS} calls")));
        }
        let mut text = Vec::new();
        multipart.read_to_end(&mut text)?;
        parts.push(Part { id: headers.remove("content-id"), request: parse_call(outer, &text)? });
    }
    Ok(parts)
}

/// A call may name any host, but it is only ever routed here, by its path.
fn parse_call(outer: &HeaderMap, mut text: &[u8]) -> io::Result<Request> {
    let line = String::from_utf8(read_line(&mut text)?).map_err(malformed)?;
    let mut words = line.split_ascii_whitespace();
    let (Some(method), Some(target)) = (words.next(), words.next()) else {
        return Err(malformed("a part does not start with a method and a URL"));
    };
    let mut headers = read_headers(&mut text)?;
    headers.remove(header::HOST);
    for name in [header::HOST, header::AUTHORIZATION] {
        if let Some(value) = outer.get(&name) {
            headers.entry(name).or_insert_with(|| value.clone());
        }
    }
    let request = Request::builder().method(method).uri(target).body(text.to_vec().into());
    let mut request: Request = request.map_err(malformed)?;
    *request.headers_mut() = headers;
    Ok(request)
}

async fn answer(router: Router, part: Part, boundary: String) -> Result<Bytes, axum::Error> {
    let params = Params::decode(part.request.uri().query().unwrap_or_default());
    let response = if params.is_ok_and(|params| params.get("alt") == Some("media")) {
        ApiError::invalid("A download in a batch is not supported").into_response()
    } else {
        router.oneshot(part.request).await.into_response()
    };
    let status = response.status();
    let body = axum::body::to_bytes(response.into_body(), usize::MAX).await?;
    let id = part.id.as_ref().and_then(|id| id.to_str().ok()).map_or_else(String::new, |id| {
        format!("Content-ID: <response-{}>\r\n", id.trim_matches(['<', '>']))
    });
    let head = format!(
        "--{boundary}\r\nContent-Type: application/http\r\n{id}\r\nHTTP/1.1 {status}\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    Ok([head.as_bytes(), &body, b"\r\n"].concat().into())
}

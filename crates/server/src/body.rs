//! Bodies: their limits, reading them as JSON, and bridging them to blocking readers.

use std::io::{self, Read};
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;
use tokio::runtime::Handle;
use tokio::time::timeout;
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::error::{ApiError, ApiResult};

/// The limit on every body but an upload's content, counted after any gzip is undone.
pub(crate) const MAX_BODY_BYTES: usize = 10 << 20;
/// How long a body may send nothing.
const MAX_SILENCE: Duration = Duration::from_secs(300);
/// More than the largest piece that Google's clients send before they look for an answer.
const MAX_DRAINED_BYTES: usize = 128 << 20;
const BLOCK_BYTES: u64 = 512 << 10;

/// A JSON body, whatever its declared type. An empty one reads as `{}`.
pub(crate) struct JsonBody<T>(pub(crate) T);

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> ApiResult<Self> {
        parse_json(&collect(request.into_body()).await?).map(Self)
    }
}

/// The parser refuses more than 127 levels of nesting.
pub(crate) fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> ApiResult<T> {
    serde_json::from_slice(if bytes.trim_ascii().is_empty() { b"{}" } else { bytes })
        .map_err(|cause| ApiError::invalid(format!("Invalid JSON payload received. {cause}")))
}

pub(crate) async fn collect(body: Body) -> ApiResult<Vec<u8>> {
    let (mut pieces, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(piece) = pieces.next().await {
        bytes.extend_from_slice(&piece.map_err(malformed).map_err(ApiError::transfer)?);
        check_size(bytes.len())?;
    }
    Ok(bytes)
}

pub(crate) fn check_size(bytes: usize) -> ApiResult<()> {
    if bytes <= MAX_BODY_BYTES {
        return Ok(());
    }
    let message = format!("Request payload size exceeds the limit: {MAX_BODY_BYTES} bytes.");
    Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "badRequest", message))
}

/// A reader for a blocking thread. It must be made on the runtime.
pub(crate) fn reader(body: Body) -> Box<dyn Read + Send> {
    Box::new(SyncIoBridge::new(StreamReader::new(body.into_data_stream().map_err(malformed))))
}

/// The body of a response, for which no thread waits on a slow client.
pub(crate) fn stream_blocks(content: impl Read + Send + 'static) -> Body {
    Body::from_stream(stream::try_unfold(content, |mut content| async {
        tokio::task::spawn_blocking(|| {
            let mut block = Vec::with_capacity(BLOCK_BYTES as usize);
            let length = content.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)?;
            io::Result::Ok((length > 0).then_some((block, content)))
        })
        .await?
    }))
}

pub(crate) fn malformed(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

/// Makes a body fail when it falls silent, and be read to its end when it is dropped.
pub(crate) fn supervise(body: Body) -> Body {
    if body.is_end_stream() {
        return body;
    }
    let pieces = stream::unfold(Unread(Some(body.into_data_stream())), |mut unread| async {
        let mut pieces = unread.0.take()?;
        let piece = next_piece(&mut pieces).await?;
        unread.0 = piece.is_ok().then_some(pieces);
        Some((piece, unread))
    });
    Body::from_stream(pieces.fuse())
}

async fn next_piece(pieces: &mut BodyDataStream) -> Option<io::Result<Bytes>> {
    match timeout(MAX_SILENCE, pieces.next()).await {
        Ok(piece) => piece.map(|piece| piece.map_err(malformed)),
        Err(_) => Some(Err(malformed("the client stopped sending"))),
    }
}

/// A client that is cut off while it sends sees a broken connection in place of the refusal, and
/// tries again.
struct Unread(Option<BodyDataStream>);

impl Drop for Unread {
    fn drop(&mut self) {
        let (Some(mut pieces), Ok(runtime)) = (self.0.take(), Handle::try_current()) else {
            return;
        };
        runtime.spawn(async move {
            let mut drained = 0;
            while drained < MAX_DRAINED_BYTES
                && let Some(Ok(piece)) = next_piece(&mut pieces).await
            {
                drained += piece.len();
            }
        });
    }
}

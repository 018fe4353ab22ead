//! The parts of a body are the same wherever the reader's buffer ends.
#![no_main]

// The server's crate would bring the query engine with it.
#[path = "../../crates/server/src/multipart.rs"]
mod multipart;

mod body {
    pub fn malformed(cause: impl ToString) -> std::io::Error {
        std::io::Error::other(cause.to_string())
    }
}

mod extract {
    use axum::http::{HeaderMap, HeaderName};

    pub fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
        headers.get(name)?.to_str().ok()
    }
}

use std::io::{self, Read};

use axum::http::{HeaderMap, HeaderValue, header};

/// What the reader takes from its source at once.
const BUFFER_BYTES: usize = 256 << 10;
static PREAMBLE: [u8; BUFFER_BYTES] = [b'.'; BUFFER_BYTES];

fn parts(body: impl Read) -> io::Result<Vec<(HeaderMap, Vec<u8>)>> {
    let content_type = HeaderValue::from_static("multipart/related; boundary=b");
    let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, content_type)]);
    let mut reader = multipart::Multipart::new(&headers, body)?;
    let mut parts = Vec::new();
    while let Some(headers) = reader.next_part()? {
        let mut content = Vec::new();
        reader.read_to_end(&mut content)?;
        parts.push((headers, content));
    }
    Ok(parts)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let &[cut, ref body @ ..] = input else { return };
    assert_eq!(parts(body).ok(), parts(PREAMBLE[cut.into()..].chain(body)).ok());
});

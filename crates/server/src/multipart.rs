//! A streaming reader of MIME multipart bodies, with CRLF or bare LF between their lines.

use std::io::{self, BufRead, Read};

use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use memchr::memmem::Finder;

use crate::body::malformed;
use crate::extract::header_text;

const BUFFER_BYTES: u64 = 256 << 10;
const MAX_LINE_BYTES: u64 = 16 << 10;
const MAX_HEADERS: usize = 100;
const MAX_BOUNDARY_BYTES: usize = 200;

/// Reading it yields the content of the current part.
pub(crate) struct Multipart<R> {
    source: R,
    buffer: Vec<u8>,
    /// Where the unread bytes start.
    start: usize,
    /// Where the bytes that are known to be content end.
    content_end: usize,
    /// `--` and the boundary, after a line end once the first line has shown of which kind.
    delimiter: Finder<'static>,
    is_framed: bool,
}

impl<R: Read> Multipart<R> {
    pub(crate) fn new(headers: &HeaderMap, source: R) -> io::Result<Self> {
        let boundary = header_text(headers, header::CONTENT_TYPE)
            .and_then(boundary)
            .ok_or_else(|| malformed("its Content-Type names no multipart boundary"))?;
        let delimiter = Finder::new(&format!("--{boundary}")).into_owned();
        Ok(Self {
            source,
            buffer: Vec::new(),
            start: 0,
            content_end: 0,
            delimiter,
            is_framed: false,
        })
    }

    /// Moves to the next part and returns its headers, or `None` after the last.
    pub(crate) fn next_part(&mut self) -> io::Result<Option<HeaderMap>> {
        io::copy(self, &mut io::sink())?;
        self.start += self.delimiter.needle().len();
        let mut rest = Rest(self);
        let line = read_line(&mut rest)?;
        match line.trim_ascii() {
            b"--" => return Ok(None),
            b"" if !line.is_empty() => {}
            _ => return Err(malformed("a part holds the boundary, or the last one is not closed")),
        }
        let headers = read_headers(&mut rest)?;
        if !self.is_framed {
            // With bare LFs, a CR before the boundary is the last byte of the content.
            let line_end: &[u8] = if line.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
            self.delimiter =
                Finder::new(&[line_end, self.delimiter.needle()].concat()).into_owned();
            self.is_framed = true;
        }
        self.content_end = self.start;
        Ok(Some(headers))
    }

    /// Returns whether there was more to read.
    fn refill(&mut self) -> io::Result<bool> {
        self.buffer.drain(..self.start);
        (self.start, self.content_end) = (0, 0);
        Ok(self.source.by_ref().take(BUFFER_BYTES).read_to_end(&mut self.buffer)? > 0)
    }
}

impl<R: Read> Read for Multipart<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.start == self.content_end {
            let unread = &self.buffer[self.start..];
            // The last few bytes may be the start of a delimiter.
            let certain = unread.len().saturating_sub(self.delimiter.needle().len() - 1);
            match self.delimiter.find(unread) {
                Some(0) => return Ok(0),
                Some(length) => self.content_end += length,
                None if certain > 0 => self.content_end += certain,
                None if self.refill()? => {}
                None => return Err(malformed("it ends before its closing boundary")),
            }
        }
        let length = (&self.buffer[self.start..self.content_end]).read(out)?;
        self.start += length;
        Ok(length)
    }
}

/// The unread bytes, with no regard for boundaries.
struct Rest<'a, R>(&'a mut Multipart<R>);

impl<R: Read> Read for Rest<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(out).inspect(|&length| self.consume(length))
    }
}

impl<R: Read> BufRead for Rest<'_, R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.0.start == self.0.buffer.len() {
            self.0.refill()?;
        }
        Ok(&self.0.buffer[self.0.start..])
    }

    fn consume(&mut self, length: usize) {
        self.0.start += length;
    }
}

/// gcloud and gsutil put it in single quotes.
fn boundary(content_type: &str) -> Option<&str> {
    let mut parameters = content_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let (_, value) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("boundary"))?;
    Some(value.trim().trim_matches(['"', '\'']))
        .filter(|boundary| (1..=MAX_BOUNDARY_BYTES).contains(&boundary.len()))
}

/// The line keeps its end.
pub(crate) fn read_line(source: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    if source.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64 == MAX_LINE_BYTES {
        return Err(malformed(format!("a header has more than {MAX_LINE_BYTES} bytes")));
    }
    Ok(line)
}

/// Reads up to and including the blank line.
pub(crate) fn read_headers(source: &mut impl BufRead) -> io::Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    while headers.len() <= MAX_HEADERS {
        let line = read_line(source)?;
        if line.trim_ascii().is_empty() {
            return Ok(headers);
        }
        let colon =
            memchr::memchr(b':', &line).ok_or_else(|| malformed("a header has no colon"))?;
        headers.append(
            HeaderName::from_bytes(&line[..colon]).map_err(malformed)?,
            HeaderValue::from_bytes(line[colon + 1..].trim_ascii()).map_err(malformed)?,
        );
    }
    Err(malformed(format!("a part has more than {MAX_HEADERS} headers")))
}

//! Google's resumable upload, which takes an object or the data of a load job.

use std::io::Read;
use std::time::{Duration, Instant};

use bytes::Bytes;
use loadbay_api::{Progress, StorageUri};
use loadbay_schema::{Error, Reason};
use reqwest::header::{CONTENT_RANGE, HeaderName, LOCATION, RANGE};
use reqwest::{Method, Response, StatusCode, Url};
use serde_json::{Value, json};

use super::download::encode_checksum;
use crate::Client;
use crate::client::{Call, Service};
use crate::transport::Fault;

/// Every piece but the last is a multiple of this.
const MIN_PIECE_BYTES: usize = 256 << 10;
const FIRST_PIECE_BYTES: usize = 1 << 20;
const MAX_PIECE_BYTES: usize = 16 << 20;
/// Pieces grow while they take less than this, so a slow link never runs into the timeout.
const QUICK: Duration = Duration::from_secs(2);

impl Client {
    pub(crate) fn upload_object(
        &self,
        object: &StorageUri,
        content: &mut dyn Read,
        progress: &Progress,
    ) -> Result<Value, Fault> {
        let call = self.call(Method::POST, Service::STORAGE_UPLOAD, &["b", &object.bucket, "o"])?;
        self.upload(call.json(&json!({"name": object.object})), content, progress)
    }

    /// `start` describes what the content is to become, and the answer is that resource. The fault
    /// is transient only if the server has lost the upload, which must then start again.
    pub(crate) fn upload(
        &self,
        start: Call,
        content: &mut dyn Read,
        progress: &Progress,
    ) -> Result<Value, Fault> {
        let lasting = |fault| Fault { is_transient: false, ..fault };
        let url = self.start_session(start).map_err(|fault| lasting(fault.harmless()))?;
        let mut session = Session::new(self, url, content);
        let mut attempts = self.network.attempts();
        loop {
            let before = session.stored;
            match session.advance() {
                Ok(Some(resource)) => return Ok(resource),
                Ok(None) if session.stored > before => {
                    progress.advance(session.stored - before);
                    attempts.advanced();
                }
                Ok(None) => {}
                Err(fault) => attempts.failed(fault).map_err(|fault| Fault {
                    // Once the last byte is out, a 404 may be about the resource instead.
                    is_transient: fault.is(Reason::NotFound)
                        && (fault.is_in_doubt || !session.is_at_end),
                    ..fault
                })?,
            }
        }
    }

    fn start_session(&self, start: Call) -> Result<Url, Fault> {
        let start = (start.query("uploadType", "resumable"))
            .header(HeaderName::from_static("x-upload-content-type"), "application/octet-stream");
        let response = self.network.retry(|| self.attempt(&start))?;
        let location = response.headers().get(LOCATION).and_then(|it| it.to_str().ok());
        let named = location.and_then(|location| start.url.join(location).ok());
        let named =
            named.ok_or_else(|| Error::invalid("The server started no resumable upload"))?;
        let id = named.query_pairs().find(|(name, _)| name == "upload_id");
        id.into_iter().for_each(|(_, id)| self.network.secrets.add(&id));
        // The data and the credentials go to the API, whichever host the answer names.
        let mut url = start.url;
        url.set_path(named.path());
        url.set_query(named.query());
        Ok(url)
    }
}

struct Session<'a> {
    client: &'a Client,
    url: Url,
    content: &'a mut dyn Read,
    /// How many bytes the server is known to have.
    stored: u64,
    /// The bytes after those that have been read.
    pending: Bytes,
    is_read: bool,
    /// That of all the bytes that have been read.
    checksum: u32,
    piece_bytes: usize,
    /// After a failure, the server must first say how much it has.
    must_ask: bool,
    /// Whether the last byte has been sent, after which the resource may exist.
    is_at_end: bool,
}

impl<'a> Session<'a> {
    fn new(client: &'a Client, url: Url, content: &'a mut dyn Read) -> Self {
        Self {
            client,
            url,
            content,
            stored: 0,
            pending: Bytes::new(),
            is_read: false,
            checksum: 0,
            piece_bytes: FIRST_PIECE_BYTES,
            must_ask: false,
            is_at_end: false,
        }
    }

    /// Makes one request, and returns the resource if that ends the upload.
    fn advance(&mut self) -> Result<Option<Value>, Fault> {
        self.fill()?;
        let (asks, started) = (self.must_ask, Instant::now());
        let piece =
            self.pending.slice(..if asks { 0 } else { self.piece_bytes.min(self.pending.len()) });
        self.is_at_end |= self.is_read && piece.len() == self.pending.len();
        self.must_ask = true;
        let sent = self.client.attempt(&self.put(piece)).and_then(|response| {
            if response.status() == StatusCode::PERMANENT_REDIRECT {
                return self.confirm(&response, asks).map(|()| None);
            }
            self.client.read_json(response).map(Some)
        });
        if !asks {
            let is_quick = sent.is_ok() && started.elapsed() < QUICK;
            let bytes = if is_quick { self.piece_bytes * 2 } else { self.piece_bytes / 2 };
            self.piece_bytes = bytes.clamp(MIN_PIECE_BYTES, MAX_PIECE_BYTES);
        }
        match sent {
            Ok(Some(_)) if !self.is_at_end => Err(Fault {
                is_in_doubt: true,
                ..Error::invalid("The server ended the upload before it had all the data").into()
            }),
            Err(fault) if !self.is_at_end => Err(fault.harmless()),
            sent => sent,
        }
    }

    /// Reads a byte beyond the piece, which tells whether it is the last.
    fn fill(&mut self) -> Result<(), Error> {
        let (kept, wanted) = (self.pending.len(), self.piece_bytes + 1);
        if self.is_read || kept >= wanted {
            return Ok(());
        }
        let mut bytes = Vec::with_capacity(wanted);
        bytes.extend_from_slice(&self.pending);
        self.pending = Bytes::new();
        let read = (&mut self.content).take((wanted - kept) as u64).read_to_end(&mut bytes);
        read.map_err(|cause| Error::io("read the data to upload", &cause))?;
        self.checksum = crc32c::crc32c_append(self.checksum, &bytes[kept..]);
        self.is_read = bytes.len() < wanted;
        self.pending = bytes.into();
        Ok(())
    }

    fn put(&self, piece: Bytes) -> Call {
        let span = match piece.len() as u64 {
            0 => "*".into(),
            length => format!("{}-{}", self.stored, self.stored + length - 1),
        };
        let call = Call { body: Some(piece), ..Call::new(Method::PUT, self.url.clone()) };
        if !self.is_read {
            return call.header(CONTENT_RANGE, format!("bytes {span}/*"));
        }
        let (total, checksum) =
            (self.stored + self.pending.len() as u64, encode_checksum(self.checksum));
        call.header(CONTENT_RANGE, format!("bytes {span}/{total}"))
            .header(HeaderName::from_static("x-goog-hash"), format!("crc32c={checksum}"))
    }

    fn confirm(&mut self, response: &Response, was_asked: bool) -> Result<(), Fault> {
        let stored = match response.headers().get(RANGE) {
            None => Some(0),
            Some(range) => (range.to_str().ok())
                .and_then(|range| range.rsplit_once('-')?.1.parse::<u64>().ok()?.checked_add(1)),
        };
        let gained = stored.and_then(|stored| stored.checked_sub(self.stored));
        let gained =
            gained.filter(|&gained| gained <= self.pending.len() as u64).ok_or_else(|| {
                Error::invalid("The server's count of the uploaded bytes is not possible")
            })?;
        self.stored += gained;
        self.pending = self.pending.slice(gained as usize..);
        if gained == 0 && !was_asked {
            return Err(Fault::transient("The server kept none of an upload's piece".into()));
        }
        self.must_ask = false;
        Ok(())
    }
}

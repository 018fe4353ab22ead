//! Reads an object or a web address, and goes on where a broken connection left off.

use std::io::{self, Read};
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use loadbay_api::Object;
use loadbay_schema::{Error, Result};
use reqwest::header::{ACCEPT_ENCODING, CONTENT_RANGE, ETAG, IF_RANGE, LOCATION, RANGE};
use reqwest::{Method, Response, StatusCode, Url};

use crate::client::Call;
use crate::transport::{Attempts, Fault, check_private, is_loopback};
use crate::{Client, Network};

const MAX_REDIRECTS: usize = 10;

pub(crate) struct Download {
    network: Network,
    /// Absent for a web address, which gets no credentials.
    client: Option<Client>,
    /// It names one version of the content, unless that cannot be done.
    call: Option<Call>,
    response: Option<Response>,
    attempts: Attempts,
    /// Received, and not yet read.
    chunk: Bytes,
    /// That of the next byte to receive.
    offset: u64,
    end: Option<u64>,
    /// The checksum so far, and the one that the whole must have.
    checksums: Option<(u32, String)>,
}

impl Client {
    /// Nothing is sent until the first read.
    pub(crate) fn download(&self, object: &Object, range: Range<u64>) -> Result<Download> {
        let call = (self.object_call(Method::GET, &object.uri())?)
            .query("alt", "media")
            .query("generation", object.generation)
            // Otherwise an object that is stored as gzip comes inflated, and in no ranges.
            .header(ACCEPT_ENCODING, "gzip");
        let is_whole = range == (0..object.size) && !object.crc32c.is_empty();
        Ok(Download {
            client: Some(self.clone()),
            call: Some(call),
            offset: range.start,
            end: Some(range.end.min(object.size)),
            checksums: is_whole.then(|| (0, object.crc32c.clone())),
            ..Download::new(&self.network)
        })
    }

    pub(crate) fn read_range(&self, object: &Object, range: Range<u64>) -> Result<Vec<u8>> {
        let (mut download, mut bytes) = (self.download(object, range)?, Vec::new());
        while let Some(chunk) = download.next_chunk()? {
            bytes.extend(chunk);
        }
        Ok(bytes)
    }
}

impl Download {
    fn new(network: &Network) -> Self {
        Self {
            network: network.clone(),
            client: None,
            call: None,
            response: None,
            attempts: network.attempts(),
            chunk: Bytes::new(),
            offset: 0,
            end: None,
            checksums: None,
        }
    }

    pub(super) fn from_web(network: &Network, url: Url) -> Result<Self, Fault> {
        let call = Call::new(Method::GET, url);
        let response = network.retry(|| follow(network, call.clone()))?;
        let etag = response.headers().get(ETAG).and_then(|etag| etag.to_str().ok());
        Ok(Self {
            call: etag.filter(|it| it.starts_with('"')).map(|etag| call.header(IF_RANGE, etag)),
            end: response.content_length(),
            response: Some(response),
            ..Self::new(network)
        })
    }

    pub(super) fn size(&self) -> Option<u64> {
        self.end
    }

    fn next_chunk(&mut self) -> Result<Option<Bytes>, Fault> {
        loop {
            match self.receive() {
                Ok(chunk) => return Ok(chunk),
                Err(fault) if self.call.is_none() => return Err(fault),
                Err(fault) => self.attempts.failed(fault)?,
            }
        }
    }

    fn receive(&mut self) -> Result<Option<Bytes>, Fault> {
        let left = self.end.map(|end| end.saturating_sub(self.offset));
        if left == Some(0) {
            return match &self.checksums {
                Some((found, wanted)) if encode_checksum(*found) != *wanted => {
                    Err(Error::invalid("The download does not have the object's checksum").into())
                }
                _ => Ok(None),
            };
        }
        let mut response = self.response.take().map_or_else(|| self.request(), Ok)?;
        let received = self.network.block_on(response.chunk())?;
        let Some(mut chunk) = received.map_err(|it| Fault::of_connection(response.url(), &it))?
        else {
            return left
                .map_or(Ok(None), |_| Err(Fault::transient("The download ended early".into())));
        };
        chunk.truncate(left.and_then(|left| left.try_into().ok()).unwrap_or(usize::MAX));
        self.offset += chunk.len() as u64;
        self.checksums.iter_mut().for_each(|(sum, _)| *sum = crc32c::crc32c_append(*sum, &chunk));
        self.response = Some(response);
        self.attempts.advanced();
        Ok(Some(chunk))
    }

    fn request(&self) -> Result<Response, Fault> {
        let cannot_resume =
            || Error::invalid("The download broke off, and the server cannot resume it");
        let last = self.end.map(|end| (end - 1).to_string()).unwrap_or_default();
        let call = self.call.clone().ok_or_else(cannot_resume)?;
        let call = call.header(RANGE, format!("bytes={}-{last}", self.offset));
        let response = match &self.client {
            Some(client) => client.attempt(&call)?,
            None => follow(&self.network, call)?,
        };
        let range = response.headers().get(CONTENT_RANGE).and_then(|it| it.to_str().ok());
        let is_in_place = match response.status() {
            StatusCode::PARTIAL_CONTENT => {
                range.is_some_and(|range| range.starts_with(&format!("bytes {}-", self.offset)))
            }
            _ => self.offset == 0 && self.client.is_some(),
        };
        if is_in_place { Ok(response) } else { Err(cannot_resume().into()) }
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            match self.next_chunk().map_err(|fault| io::Error::other(Error::from(fault)))? {
                Some(chunk) => self.chunk = chunk,
                None => {
                    self.end = Some(self.offset);
                    return Ok(0);
                }
            }
        }
        let length = buffer.len().min(self.chunk.len());
        buffer[..length].copy_from_slice(&self.chunk.split_to(length));
        Ok(length)
    }
}

/// Gets a web address. A redirect may lead neither into clear text nor onto this machine.
fn follow(network: &Network, mut call: Call) -> Result<Response, Fault> {
    for _ in 0..=MAX_REDIRECTS {
        check_private(&call.url, "The file")?;
        // The builder turns a user and a password in the URL into a header.
        let request =
            network.http.get(call.url.clone()).headers(call.to_request()?.headers().clone());
        let response =
            network.send(request.build().map_err(|it| Error::internal(it.without_url()))?)?;
        let location =
            response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
        match location.and_then(|location| call.url.join(location.to_str().ok()?).ok()) {
            Some(next) if is_loopback(&call.url) || !is_loopback(&next) => call.url = next,
            _ if response.status().is_success() => return Ok(response),
            _ => return Err(network.refusal(response)),
        }
    }
    Err(Error::invalid(format!("There are more than {MAX_REDIRECTS} redirects")).into())
}

/// A CRC-32C as Cloud Storage writes it.
pub(super) fn encode_checksum(sum: u32) -> String {
    BASE64_STANDARD.encode(sum.to_be_bytes())
}

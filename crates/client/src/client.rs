//! Authorized JSON calls to one server, or to Google's.

use std::str::FromStr;
use std::sync::Arc;

use bytes::Bytes;
use loadbay_schema::{Error, Reason, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{
    AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue,
};
use reqwest::{Method, Response, StatusCode, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::credentials::Tokens;
use crate::transport::{Fault, check_private};
use crate::{CredentialSettings, Event, Network, lenient};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.').remove(b':');

/// Where calls go.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Api {
    Google,
    /// One server for all of Google's services.
    Server(Url),
}

impl FromStr for Api {
    type Err = Error;

    /// The error does not quote `text`, which may hold a password.
    fn from_str(text: &str) -> Result<Self> {
        if text == "google" {
            return Ok(Self::Google);
        }
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        match url {
            Some(url) if url.username().is_empty() && url.password().or(url.query()).is_none() => {
                Ok(Self::Server(url))
            }
            Some(_) => Err(Error::invalid("An API's URL takes no user, password or query")),
            None => Err(Error::invalid("An API is `google`, or an http:// or https:// URL")),
        }
    }
}

/// One of Google's APIs.
#[derive(Clone, Copy)]
pub(crate) struct Service {
    pub(crate) google_origin: &'static str,
    pub(crate) path: &'static str,
}

impl Service {
    pub(crate) const BIGQUERY: Self =
        Self { google_origin: "https://bigquery.googleapis.com", path: "bigquery/v2" };
    pub(crate) const BIGQUERY_UPLOAD: Self = Self { path: "upload/bigquery/v2", ..Self::BIGQUERY };
    pub(crate) const STORAGE: Self =
        Self { google_origin: "https://storage.googleapis.com", path: "storage/v1" };
    pub(crate) const STORAGE_UPLOAD: Self = Self { path: "upload/storage/v1", ..Self::STORAGE };
}

impl Api {
    fn url(&self, service: Service, segments: &[&str]) -> Result<Url> {
        let root = match self {
            Self::Google => service.google_origin,
            Self::Server(url) => url.as_str().trim_end_matches('/'),
        };
        let mut url = format!("{root}/{}", service.path);
        for segment in segments {
            // However it is escaped, such a segment would name the resource above.
            if matches!(*segment, "" | "." | "..") {
                return Err(Error::invalid(format!("Invalid name \"{segment}\"")));
            }
            url.push('/');
            url.extend(utf8_percent_encode(segment, ESCAPED));
        }
        Url::parse(&url).map_err(Error::internal)
    }
}

#[derive(Clone, Default)]
pub struct ClientSettings {
    pub credentials: CredentialSettings,
    /// `Name: value`, for every request to the API. The values count as secrets.
    pub headers: Vec<String>,
    /// `gs://bucket[/folder]`, through which loads send their files.
    pub staging: Option<String>,
    /// Send loads as they are given, for the server to read by its own rules.
    pub exact: bool,
}

/// The remote [`Backend`](loadbay_api::Backend).
#[derive(Clone)]
pub struct Client {
    pub(crate) network: Network,
    pub(crate) staging: Option<String>,
    pub(crate) exact: bool,
    api: Api,
    headers: HeaderMap,
    tokens: Option<Arc<Tokens>>,
}

/// A request that can be sent any number of times.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: Vec<(HeaderName, String)>,
    pub(crate) body: Option<Bytes>,
}

impl Call {
    pub(crate) fn new(method: Method, url: Url) -> Self {
        Self { method, url, headers: Vec::new(), body: None }
    }

    pub(crate) fn query(mut self, name: &str, value: impl ToString) -> Self {
        self.url.query_pairs_mut().append_pair(name, &value.to_string());
        self
    }

    pub(crate) fn query_if(self, name: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |call, value| call.query(name, value))
    }

    pub(crate) fn header(mut self, name: HeaderName, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub(crate) fn json(self, body: &impl Serialize) -> Self {
        let body = Some(serde_json::json!(body).to_string().into());
        Self { body, ..self.header(CONTENT_TYPE, "application/json") }
    }

    pub(crate) fn to_request(&self) -> Result<reqwest::Request> {
        let mut request = reqwest::Request::new(self.method.clone(), self.url.clone());
        for (name, value) in &self.headers {
            request.headers_mut().insert(name, value.parse().map_err(Error::internal)?);
        }
        if matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            // Google answers 411 to an empty body without it.
            let length = self.body.as_ref().map_or(0, Bytes::len);
            request.headers_mut().insert(CONTENT_LENGTH, length.into());
        }
        *request.body_mut() = self.body.clone().map(Into::into);
        Ok(request)
    }
}

impl Client {
    /// It reads credentials from the environment and from files, and sends nothing.
    pub fn new(network: Network, api: Api, settings: ClientSettings) -> Result<Self> {
        let ClientSettings { credentials, headers: given, staging, exact } = settings;
        let tokens = Tokens::find(&credentials, api == Api::Google, &network)?;
        let mut headers = HeaderMap::new();
        if let Some(project) = tokens.as_ref().and_then(|tokens| tokens.quota_project.as_deref()) {
            headers.insert("x-goog-user-project", secret_value(project)?);
        }
        for header in &given {
            let malformed = || Error::invalid("A header is written as 'Name: value'");
            let (name, value) = header.split_once(':').ok_or_else(malformed)?;
            let name = HeaderName::from_str(name.trim()).map_err(|_| malformed())?;
            value.split_whitespace().for_each(|word| network.secrets.add(word));
            headers.insert(name, secret_value(value.trim())?);
        }
        if let Api::Server(url) = &api {
            if tokens.is_some() {
                check_private(url, "Credentials")?;
            } else if !given.is_empty() {
                check_private(url, "Headers")?;
            }
        }
        Ok(Self { network, staging, exact, api, headers, tokens: tokens.map(Arc::new) })
    }

    pub(crate) fn is_google(&self) -> bool {
        self.api == Api::Google
    }

    pub fn has_credentials(&self) -> bool {
        self.tokens.is_some() || self.headers.contains_key(AUTHORIZATION)
    }

    pub(crate) fn call(&self, method: Method, service: Service, path: &[&str]) -> Result<Call> {
        Ok(Call::new(method, self.api.url(service, path)?))
    }

    /// Makes one attempt, with a new token if the one in hand has run out. The answer is a success,
    /// or the 308 of an unfinished upload.
    pub(crate) fn attempt(&self, call: &Call) -> Result<Response, Fault> {
        let mut may_renew = true;
        loop {
            let mut request = call.to_request()?;
            let token = self.tokens.as_ref().map(|it| it.get(&self.network)).transpose()?;
            if let Some(token) = &token {
                request
                    .headers_mut()
                    .insert(AUTHORIZATION, secret_value(&format!("Bearer {token}"))?);
            }
            request.headers_mut().extend(self.headers.clone());
            let response = self.network.send(request)?;
            let status = response.status();
            if status.is_success()
                || (status, &call.method) == (StatusCode::PERMANENT_REDIRECT, &Method::PUT)
            {
                return Ok(response);
            }
            let renews = status == StatusCode::UNAUTHORIZED
                && self.tokens.as_ref().zip(token).is_some_and(|(it, token)| it.discard(&token));
            if !(renews && std::mem::take(&mut may_renew)) {
                return Err(self.network.refusal(response));
            }
        }
    }

    /// An empty body is `null`.
    pub(crate) fn read_json(&self, response: Response) -> Result<Value, Fault> {
        let origin = response.url().origin().ascii_serialization();
        let body = self.network.read_body(response)?;
        if body.is_empty() {
            return Ok(Value::Null);
        }
        serde_json::from_slice(&body).map_err(|_| Fault {
            is_in_doubt: true,
            ..Error::invalid(format!("{origin} did not answer with JSON, as Google's APIs do"))
                .into()
        })
    }

    /// `call` must do no harm if it takes effect twice.
    pub(crate) fn send(&self, call: &Call) -> Result<Value, Fault> {
        self.network.retry(|| self.read_json(self.attempt(call)?))
    }

    pub(crate) fn fetch<T: DeserializeOwned>(&self, call: &Call) -> Result<T> {
        lenient::read(self.send(call)?)
    }

    /// If an attempt whose answer was lost made the resource, `get` reads it.
    pub(crate) fn create<T: DeserializeOwned>(
        &self,
        call: &Call,
        get: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match self.send(call) {
            Err(fault) if fault.is_in_doubt && fault.is(Reason::Duplicate) => {
                let warning = "An answer was lost, so it may have existed before, as it is now";
                self.network.tell(Event::Warning, warning);
                get()
            }
            sent => lenient::read(sent?),
        }
    }

    pub(crate) fn delete(&self, call: &Call) -> Result<()> {
        match self.send(call) {
            Err(fault) if fault.is_in_doubt && fault.is(Reason::NotFound) => Ok(()),
            sent => Ok(sent.map(drop)?),
        }
    }

    /// Gives `take` each page of a list, for as long as it returns true.
    pub(crate) fn pages(
        &self,
        call: &Call,
        mut take: impl FnMut(Value) -> Result<bool>,
    ) -> Result<()> {
        let mut token = None;
        loop {
            let page = self.send(&call.clone().query_if("pageToken", token))?;
            token = page["nextPageToken"].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
            if !take(page)? || token.is_none() {
                return Ok(());
            }
        }
    }

    /// The first `limit` entries under `key`.
    pub(crate) fn list<T: DeserializeOwned>(
        &self,
        call: &Call,
        key: &str,
        limit: u64,
    ) -> Result<Vec<T>> {
        let (mut entries, limit) = (Vec::new(), usize::try_from(limit).unwrap_or(usize::MAX));
        self.pages(call, |mut page| {
            let found = page.get_mut(key).map(Value::take).unwrap_or_default();
            entries.extend(lenient::read::<Option<Vec<T>>>(found)?.into_iter().flatten());
            Ok(entries.len() < limit)
        })?;
        entries.truncate(limit);
        Ok(entries)
    }
}

fn secret_value(text: &str) -> Result<HeaderValue> {
    let invalid = |_| Error::invalid("A token or a header holds a character that HTTP forbids");
    let mut value = HeaderValue::from_str(text).map_err(invalid)?;
    value.set_sensitive(true);
    Ok(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_one_segment_of_googles_url() {
        let url = |api: &str, service, path: &[&str]| {
            api.parse::<Api>().and_then(|api| api.url(service, path)).map(String::from).ok()
        };
        assert_eq!(
            url("google", Service::BIGQUERY_UPLOAD, &["projects", "a.com:p", "jobs"]).unwrap(),
            "https://bigquery.googleapis.com/upload/bigquery/v2/projects/a.com:p/jobs"
        );
        assert_eq!(
            url("google", Service::STORAGE, &["b", "hr", "o", "../a b\t?#%.csv"]).unwrap(),
            "https://storage.googleapis.com/storage/v1/b/hr/o/..%2Fa%20b%09%3F%23%25.csv"
        );
        assert_eq!(
            url("http://localhost:1/under/", Service::STORAGE, &["b"]).unwrap(),
            "http://localhost:1/under/storage/v1/b"
        );
        assert_eq!(url("google", Service::STORAGE, &["b", "hr", "o", ".."]), None);
        assert_eq!(url("https://me:secret@a.invalid", Service::STORAGE, &["b"]), None);
    }
}

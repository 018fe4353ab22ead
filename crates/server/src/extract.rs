//! What handlers take from a request's head. Every refusal has Google's shape.

use std::fmt;
use std::str::FromStr;

use axum::extract::FromRequestParts;
use axum::http::header::{self, AsHeaderName};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Uri};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;

use crate::app::App;
use crate::error::{ApiError, ApiResult};

/// A route's placeholders, percent-decoded.
pub(crate) struct Path<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|refusal| ApiError::invalid(refusal.body_text()))
    }
}

/// A query string or a form. Names that no one asks for are ignored, and an empty value is none.
#[derive(Clone)]
pub(crate) struct Params(Vec<(String, String)>);

impl Params {
    pub(crate) fn decode(text: &str) -> ApiResult<Self> {
        let decode = |text: &str| match percent_decode_str(&text.replace('+', " ")).decode_utf8() {
            Ok(text) => Ok(text.into_owned()),
            Err(_) => Err(ApiError::invalid("A parameter is not valid UTF-8")),
        };
        let pairs = text.split('&').filter_map(|pair| pair.split_once('='));
        let pairs = pairs.map(|(name, value)| Ok((decode(name)?, decode(value)?)));
        pairs.collect::<ApiResult<_>>().map(Self)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    /// The values of a parameter that may be repeated.
    pub(crate) fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        let found = self.0.iter().filter(move |(key, value)| key == name && !value.is_empty());
        found.map(|(_, value)| value.as_str())
    }

    pub(crate) fn parse<T: FromStr>(&self, name: &str) -> ApiResult<Option<T>> {
        self.get(name).map(|text| text.parse().map_err(|_| bad_value(name, text))).transpose()
    }

    /// `true` or `false` in any case, and false when absent.
    pub(crate) fn flag(&self, name: &str) -> ApiResult<bool> {
        let Some(text) = self.get(name) else { return Ok(false) };
        text.to_ascii_lowercase().parse().map_err(|_| bad_value(name, text))
    }
}

fn bad_value(name: &str, text: &str) -> ApiError {
    ApiError::invalid(format!("Invalid value for {name}: {text}"))
}

impl<S: Sync> FromRequestParts<S> for Params {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        Self::decode(parts.uri.query().unwrap_or_default())
    }
}

/// The server as the client addressed it, such as `http://127.0.0.1:9050`. Links start with it.
#[derive(Clone)]
pub(crate) struct Origin(String);

impl FromRequestParts<App> for Origin {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        Ok(Self(format!("{}://{}", app.scheme, authority(&parts.uri, &parts.headers)?)))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The host and port that a request is addressed to.
pub(crate) fn authority<'a>(uri: &'a Uri, headers: &'a HeaderMap) -> ApiResult<&'a str> {
    header_text(headers, header::HOST)
        .or_else(|| uri.authority().map(|authority| authority.as_str()))
        .ok_or_else(|| ApiError::invalid("The request has no Host header"))
}

pub(crate) fn header_text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    str::from_utf8(headers.get(name)?.as_bytes()).ok()
}

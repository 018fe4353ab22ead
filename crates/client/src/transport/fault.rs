//! Why a request failed, and whether Google says to send it again.

use std::error::Error as StdError;
use std::io;
use std::time::Duration;

use loadbay_schema::{Error, Reason};
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{StatusCode, Url};
use serde::Deserialize;
use serde_json::Value;

use super::advise;

#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) error: Error,
    /// Absent if no answer came.
    pub(crate) status: Option<StatusCode>,
    pub(crate) is_transient: bool,
    /// Whether the server may have acted on this attempt or an earlier one.
    pub(crate) is_in_doubt: bool,
    /// How long the server asked to be left alone.
    pub(crate) retry_after: Option<Duration>,
}

impl Fault {
    pub(crate) fn interrupted() -> Self {
        Self { is_in_doubt: true, ..Error::new(Reason::Stopped, "Interrupted").into() }
    }

    pub(crate) fn transient(message: String) -> Self {
        Self { is_transient: true, ..Error::new(Reason::BackendError, message).into() }
    }

    pub(crate) fn of_connection(url: &Url, cause: &reqwest::Error) -> Self {
        let origin = url.origin().ascii_serialization();
        let detail = root_cause(cause);
        if causes(cause).any(|cause| cause.is::<rustls::Error>()) {
            return Error::invalid(format!(
                "Cannot connect securely to {origin}: {detail}. --cacert names a certificate to trust."
            ))
            .into();
        }
        let message = match (cause.is_connect(), cause.is_timeout()) {
            (true, _) => format!("Cannot connect to {origin}: {detail}"),
            (_, true) => format!("{origin} did not answer within --timeout"),
            _ => format!("Lost the connection to {origin}: {detail}"),
        };
        Self { is_in_doubt: !cause.is_connect(), ..Self::transient(message) }
    }

    pub(super) fn of_answer(url: &Url, status: StatusCode, head: &HeaderMap, body: &[u8]) -> Self {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let (error, entry) = (&body["error"], &body["error"]["errors"][0]);
        let given = Reason::deserialize(&entry["reason"]).ok().filter(|it| *it != Reason::Unknown);
        let reason = given.unwrap_or(match status.as_u16() {
            401 | 403 => Reason::AccessDenied,
            404 | 410 => Reason::NotFound,
            409 => Reason::Duplicate,
            412 => Reason::ConditionNotMet,
            429 => Reason::RateLimitExceeded,
            501 => Reason::NotImplemented,
            500.. => Reason::BackendError,
            _ => Reason::Invalid,
        });
        let origin = url.origin().ascii_serialization();
        let message = match (error["message"].as_str(), error.as_str()) {
            (Some(message), _) => message.to_owned(),
            // OAuth's shape.
            (_, Some(code)) => match body["error_description"].as_str() {
                Some(description) => format!("{code}: {description}"),
                None => code.to_owned(),
            },
            _ if status.is_redirection() => {
                format!("{origin} answered {status}, and a redirect is not followed")
            }
            _ => format!("{origin} answered {status}"),
        };
        let location = entry["location"].as_str().map(str::to_owned);
        let seconds = head.get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
        Self {
            error: Error { reason, location, message },
            status: Some(status),
            is_transient: match status.as_u16() {
                408 | 429 | 500 | 502..=504 => reason != Reason::QuotaExceeded,
                403 => reason == Reason::RateLimitExceeded,
                _ => false,
            },
            is_in_doubt: status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED,
            retry_after: seconds.map(Duration::from_secs),
        }
    }

    pub(crate) fn is(&self, reason: Reason) -> bool {
        self.error.reason == reason
    }

    /// For a request that changes nothing that the caller asks about.
    pub(crate) fn harmless(self) -> Self {
        Self { is_in_doubt: false, ..self }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { error, status: None, is_transient: false, is_in_doubt: false, retry_after: None }
    }
}

impl From<Fault> for Error {
    fn from(Fault { mut error, status, .. }: Fault) -> Self {
        advise(&mut error, status);
        error
    }
}

/// `cause` and what caused it. An I/O error leaves what it wraps out of its sources.
fn causes<'a>(
    cause: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(cause), |&cause| {
        let wrapped = cause.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
        wrapped.map(|inner| inner as _).or_else(|| cause.source())
    })
}

/// The outer errors say little, and may quote a whole URL.
pub(super) fn root_cause(cause: &reqwest::Error) -> String {
    causes(cause).skip(1).last().map_or("the request failed".into(), ToString::to_string)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The table in BigQuery's "Error messages", and Cloud Storage's "Retry strategy".
    #[test]
    fn only_what_google_says_to_retry_is_transient() {
        let url = Url::parse("https://example.invalid").unwrap();
        let is_transient = |(status, reason): (u16, &str)| {
            let body = serde_json::json!({"error": {"errors": [{"reason": reason}]}}).to_string();
            let status = StatusCode::from_u16(status).unwrap();
            Fault::of_answer(&url, status, &HeaderMap::new(), body.as_bytes()).is_transient
        };
        let passing = [(500, "internalError"), (503, "backendError"), (403, "rateLimitExceeded")];
        assert!(
            passing.into_iter().chain([408, 429, 502, 504].map(|it| (it, ""))).all(is_transient)
        );
        let lasting = [
            (400, "invalid"),
            (400, "jobBackendError"),
            (401, "authError"),
            (403, "accessDenied"),
            (403, "quotaExceeded"),
            (429, "quotaExceeded"),
            (404, "notFound"),
            (409, "duplicate"),
            (501, "notImplemented"),
            (307, ""),
        ];
        assert!(!lasting.into_iter().any(is_transient));
    }
}

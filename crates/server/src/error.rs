//! Failures in the shape that Google's clients read.

use std::io;

use axum::Json;
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use loadbay_schema::{Error, Reason};
use serde_json::json;

pub(crate) type ApiResult<T> = Result<T, ApiError>;

/// Clients choose what to do by the `reason`, and retry a 429 or a 5xx other than 501 for minutes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ApiError {
    pub(crate) status: StatusCode,
    pub(crate) reason: &'static str,
    pub(crate) message: String,
    pub(crate) location: Option<String>,
}

impl ApiError {
    pub(crate) fn new(
        status: StatusCode,
        reason: &'static str,
        message: impl Into<String>,
    ) -> Self {
        Self { status, reason, message: message.into(), location: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Error::invalid(message).into()
    }

    pub(crate) fn access_denied(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, "accessDenied", message)
    }

    /// Not a 404, which would tell a client that the thing it asked about does not exist.
    pub(crate) fn unknown_call(method: &Method, uri: &Uri) -> Self {
        let message = format!("{method} {} is not supported", uri.path());
        Self::new(StatusCode::NOT_IMPLEMENTED, "notImplemented", message)
    }

    /// A failure while a request's body was read or stored. `InvalidData` is the client's fault.
    pub(crate) fn transfer(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::InvalidData => Self::invalid(format!("Invalid request body: {cause}")),
            _ => Error::io("store the upload", &cause).into(),
        }
    }

    /// The name of the gRPC code that Google gives beside the HTTP status.
    fn canonical_status(&self) -> &'static str {
        match self.status.as_u16() {
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            404 => "NOT_FOUND",
            409 => "ALREADY_EXISTS",
            412 => "FAILED_PRECONDITION",
            416 => "OUT_OF_RANGE",
            429 => "RESOURCE_EXHAUSTED",
            500 => "INTERNAL",
            501 => "UNIMPLEMENTED",
            _ => "INVALID_ARGUMENT",
        }
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let (status, reason) = match error.reason {
            Reason::Invalid | Reason::Unknown => (StatusCode::BAD_REQUEST, "invalid"),
            Reason::InvalidQuery => (StatusCode::BAD_REQUEST, "invalidQuery"),
            Reason::NotFound => (StatusCode::NOT_FOUND, "notFound"),
            Reason::Duplicate => (StatusCode::CONFLICT, "duplicate"),
            Reason::ConditionNotMet => (StatusCode::PRECONDITION_FAILED, "conditionNotMet"),
            Reason::ResourceInUse => (StatusCode::BAD_REQUEST, "resourceInUse"),
            Reason::ResourcesExceeded => (StatusCode::BAD_REQUEST, "resourcesExceeded"),
            Reason::RateLimitExceeded => (StatusCode::FORBIDDEN, "rateLimitExceeded"),
            Reason::QuotaExceeded => (StatusCode::FORBIDDEN, "quotaExceeded"),
            Reason::AccessDenied => (StatusCode::FORBIDDEN, "accessDenied"),
            Reason::NotImplemented => (StatusCode::NOT_IMPLEMENTED, "notImplemented"),
            Reason::Stopped => (StatusCode::BAD_REQUEST, "stopped"),
            Reason::BackendError => (StatusCode::INTERNAL_SERVER_ERROR, "backendError"),
            Reason::InternalError => (StatusCode::INTERNAL_SERVER_ERROR, "internalError"),
        };
        Self { status, reason, message: error.message, location: error.location }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut entry = json!({"message": self.message, "domain": "global", "reason": self.reason});
        if let Some(location) = &self.location {
            entry["location"] = json!(location);
        }
        let body = json!({"error": {
            "code": self.status.as_u16(),
            "message": self.message,
            "errors": [entry],
            "status": self.canonical_status(),
        }});
        let mut response = (self.status, Json(body)).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            let challenge = HeaderValue::from_static("Bearer realm=\"loadbay\"");
            response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
        }
        response
    }
}

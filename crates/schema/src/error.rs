use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure in BigQuery's shape: a reason for programs and a message for people.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub reason: Reason,
    pub location: Option<String>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    Invalid,
    InvalidQuery,
    NotFound,
    Duplicate,
    /// A precondition or a policy does not hold.
    ConditionNotMet,
    ResourceInUse,
    ResourcesExceeded,
    #[serde(alias = "jobRateLimitExceeded", alias = "userRateLimitExceeded")]
    RateLimitExceeded,
    QuotaExceeded,
    #[serde(alias = "forbidden")]
    AccessDenied,
    NotImplemented,
    Stopped,
    /// The disk, the network or the operating system failed.
    #[serde(alias = "jobBackendError")]
    BackendError,
    /// A bug in Loadbay.
    #[serde(alias = "jobInternalError")]
    InternalError,
    /// Any other that a remote server gives.
    #[serde(other)]
    Unknown,
}

impl Reason {
    /// Whether the same work may succeed if it is tried again.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::BackendError | Self::InternalError | Self::RateLimitExceeded)
    }
}

impl Error {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, location: None, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Reason::Invalid, message)
    }

    pub fn invalid_query(message: impl Into<String>) -> Self {
        Self::new(Reason::InvalidQuery, message).at("query")
    }

    /// `what` names the kind and the thing, as in `Table local:d.t`.
    pub fn not_found(what: impl Display) -> Self {
        Self::new(Reason::NotFound, format!("Not found: {what}"))
    }

    /// `what` names the kind and the thing, as in `Dataset local:d`.
    pub fn duplicate(what: impl Display) -> Self {
        Self::new(Reason::Duplicate, format!("Already Exists: {what}"))
    }

    /// Refuses a feature by name.
    pub fn unsupported(what: impl Display) -> Self {
        Self::invalid(format!("{what} is not supported"))
    }

    /// `action` completes "Cannot ...", as in `read orders.csv`.
    pub fn io(action: impl Display, cause: &io::Error) -> Self {
        Self::new(Reason::BackendError, format!("Cannot {action}: {cause}"))
    }

    /// A fault in the content of a load's source, as BigQuery words it.
    pub fn in_data(file: Option<&str>, detail: impl Display) -> Self {
        let suffix = file.map(|name| format!(" File: {name}")).unwrap_or_default();
        let message = format!("Error while reading data, error message: {detail}{suffix}");
        Self { location: file.map(String::from), ..Self::invalid(message) }
    }

    /// `kind` is the table's `type`, such as `VIEW`.
    pub fn wrong_kind(table: impl Display, kind: &str) -> Self {
        Self::invalid(format!(
            "{table} is not allowed for this operation because it currently has type {kind}."
        ))
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::new(Reason::InternalError, format!("Internal error: {cause}"))
    }

    pub fn cancelled() -> Self {
        Self::new(Reason::Stopped, "Job execution was cancelled: User requested cancellation")
    }

    #[must_use]
    pub fn at(self, location: impl Into<String>) -> Self {
        Self { location: Some(location.into()), ..self }
    }
}

//! Who asks for something, and what they may do.

use std::fmt;
use std::str::FromStr;

use loadbay_schema::{Error, Reason, Result};
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// The default is whoever has the data folder, or a server without credentials: they have every
/// role.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    pub name: String,
    pub roles: Vec<Role>,
}

impl Default for Caller {
    fn default() -> Self {
        Self { name: "anonymous".into(), roles: Role::ALL.into() }
    }
}

impl Caller {
    pub fn is_anonymous(&self) -> bool {
        *self == Self::default()
    }

    /// Refuses a caller who lacks any role of `other`.
    pub fn require_roles_of(&self, other: &Self) -> Result<()> {
        other.roles.iter().try_for_each(|&role| self.require(role))
    }

    pub fn require(&self, needed: Role) -> Result<()> {
        if self.roles.iter().any(|role| role.includes(needed)) {
            return Ok(());
        }
        let message = format!("Access Denied: {} does not have {needed}.", self.name);
        Err(Error::new(Reason::AccessDenied, message))
    }
}

/// One of Google's predefined roles. It holds for every project, dataset and bucket.
#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub enum Role {
    ObjectViewer,
    ObjectAdmin,
    DataViewer,
    DataEditor,
    JobUser,
}

impl Role {
    const ALL: [Self; 5] =
        [Self::ObjectViewer, Self::ObjectAdmin, Self::DataViewer, Self::DataEditor, Self::JobUser];

    fn includes(self, other: Self) -> bool {
        self == other
            || matches!(
                (self, other),
                (Self::ObjectAdmin, Self::ObjectViewer) | (Self::DataEditor, Self::DataViewer)
            )
    }

    fn name(self) -> &'static str {
        match self {
            Self::ObjectViewer => "storage.objectViewer",
            Self::ObjectAdmin => "storage.objectAdmin",
            Self::DataViewer => "bigquery.dataViewer",
            Self::DataEditor => "bigquery.dataEditor",
            Self::JobUser => "bigquery.jobUser",
        }
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.strip_prefix("roles/").unwrap_or(text);
        Self::ALL.into_iter().find(|role| role.name() == name).ok_or_else(|| {
            format!("a role must be one of {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "roles/{}", self.name())
    }
}

//! Cloud Storage's shapes. Its times are RFC 3339 text.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use crate::StorageUri;

#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Bucket {
    pub name: String,
    /// `US` unless given.
    pub location: Option<String>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub time_created: Option<Timestamp>,
}

impl Bucket {
    pub fn uri(&self) -> StorageUri {
        StorageUri::new(&self.name, "")
    }
}

#[serde_as]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Object {
    pub bucket: String,
    pub name: String,
    #[serde_as(as = "DisplayFromStr")]
    pub size: u64,
    #[serde_as(as = "DisplayFromStr")]
    pub updated: Timestamp,
}

impl Object {
    pub fn uri(&self) -> StorageUri {
        StorageUri::new(&self.bucket, &self.name)
    }
}

/// The answer of `objects.list`, sorted by name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectListing {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<Object>,
    /// The folders: each name up to and including the first delimiter after the prefix.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prefixes: Vec<String>,
}

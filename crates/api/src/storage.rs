//! Cloud Storage's shapes. Its times are RFC 3339 text.

use std::collections::BTreeMap;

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
    /// Fixed at creation; `US` unless given.
    pub location: Option<String>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub time_created: Option<Timestamp>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub updated: Option<Timestamp>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub metageneration: Option<i64>,
    #[serde(flatten)]
    pub attributes: BucketAttributes,
}

impl Bucket {
    pub fn uri(&self) -> StorageUri {
        StorageUri::new(&self.name, "")
    }

    pub fn version(&self) -> Version {
        Version { generation: 0, metageneration: self.metageneration.unwrap_or_default() }
    }
}

/// What a bucket's owner may set and change.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct BucketAttributes {
    /// The default for new objects.
    pub storage_class: Option<StorageClass>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
}

/// It sets a price at Google, and is only a label here.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum StorageClass {
    #[default]
    Standard,
    Nearline,
    Coldline,
    Archive,
    MultiRegional,
    Regional,
    DurableReducedAvailability,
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
    pub generation: i64,
    #[serde_as(as = "DisplayFromStr")]
    pub metageneration: i64,
    /// Base64 of its big-endian bytes.
    pub crc32c: String,
    /// Base64. At Google, a composed object has none.
    #[serde(default)]
    pub md5_hash: String,
    #[serde_as(as = "DisplayFromStr")]
    pub time_created: Timestamp,
    #[serde_as(as = "DisplayFromStr")]
    pub updated: Timestamp,
    #[serde(flatten)]
    pub attributes: ObjectAttributes,
}

/// Whether an object only marks a folder. No load or copy takes it for a file.
pub fn marks_folder(name: &str, size: u64) -> bool {
    size == 0 && name.ends_with('/')
}

impl Object {
    pub fn uri(&self) -> StorageUri {
        StorageUri::new(&self.bucket, &self.name)
    }

    pub fn version(&self) -> Version {
        Version { generation: self.generation, metageneration: self.metageneration }
    }
}

/// What an object's owner may set and change.
#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ObjectAttributes {
    pub content_type: Option<String>,
    pub content_encoding: Option<String>,
    pub content_disposition: Option<String>,
    pub content_language: Option<String>,
    pub cache_control: Option<String>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub custom_time: Option<Timestamp>,
    pub storage_class: Option<StorageClass>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, String>,
}

/// One state of a bucket or an object. The generation changes with the content, and the
/// metageneration with the attributes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Version {
    pub generation: i64,
    pub metageneration: i64,
}

impl Version {
    pub fn etag(self) -> String {
        format!("{}.{}", self.generation, self.metageneration)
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

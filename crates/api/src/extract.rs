//! An extract job's description and results.

use loadbay_schema::TableRef;
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

/// BigQuery's `configuration.extract`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct ExtractConfig {
    pub source_table: TableRef,
    /// The older way to give a single URI.
    pub destination_uri: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub destination_uris: Vec<String>,
    pub destination_format: Option<DestinationFormat>,
    pub compression: Option<Compression>,
    pub field_delimiter: Option<String>,
    /// True unless given.
    pub print_header: Option<bool>,
    pub use_avro_logical_types: Option<bool>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum DestinationFormat {
    #[default]
    Csv,
    NewlineDelimitedJson,
    Avro,
    Parquet,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Compression {
    #[default]
    None,
    Gzip,
    Deflate,
    Snappy,
    Zstd,
}

/// BigQuery's `statistics.extract`.
#[serde_as]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ExtractStatistics {
    /// How many files each of the job's URIs got.
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub destination_uri_file_counts: Vec<u64>,
    /// The logical size of the rows.
    #[serde_as(as = "DisplayFromStr")]
    pub input_bytes: u64,
}

//! The description of a table whose rows stay in a bucket.

use loadbay_schema::Schema;
use loadbay_schema::text::{DateOrder, DecimalMark};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, PickFirst, serde_as, skip_serializing_none};

use crate::{ColumnMatch, DecimalTargetType, ParquetOptions};

/// BigQuery's `externalDataConfiguration`. Its options mean what a load's do.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct ExternalConfig {
    pub source_uris: Vec<String>,
    pub source_format: Option<String>,
    /// Another place for the table's schema. The warehouse moves it there.
    pub schema: Option<Schema>,
    pub autodetect: Option<bool>,
    /// `GZIP` or `NONE`. Either way, each file's own content decides.
    pub compression: Option<String>,
    pub max_bad_records: Option<u64>,
    pub ignore_unknown_values: Option<bool>,
    pub csv_options: Option<CsvOptions>,
    pub json_options: Option<JsonOptions>,
    pub avro_options: Option<AvroOptions>,
    pub parquet_options: Option<ParquetOptions>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decimal_target_types: Vec<DecimalTargetType>,
    pub hive_partitioning_options: Option<HiveOptions>,
    pub time_zone: Option<String>,
    pub date_format: Option<String>,
    pub datetime_format: Option<String>,
    pub time_format: Option<String>,
    pub timestamp_format: Option<String>,
    /// The warehouse fills it in when it detects a CSV table's columns.
    pub loadbay: Option<Detected>,
}

#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct CsvOptions {
    #[serde_as(as = "Option<PickFirst<(DisplayFromStr, _)>>")]
    pub skip_leading_rows: Option<u64>,
    pub field_delimiter: Option<String>,
    pub quote: Option<String>,
    pub allow_quoted_newlines: Option<bool>,
    pub allow_jagged_rows: Option<bool>,
    pub encoding: Option<String>,
    pub preserve_ascii_control_characters: Option<bool>,
    pub null_marker: Option<String>,
    pub null_markers: Option<Vec<String>>,
    pub source_column_match: Option<ColumnMatch>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JsonOptions {
    pub encoding: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct AvroOptions {
    pub use_avro_logical_types: Option<bool>,
}

/// BigQuery's `hivePartitioningOptions`: folders named `key=value` give columns.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct HiveOptions {
    pub mode: Option<HiveMode>,
    /// What precedes the first such folder.
    pub source_uri_prefix: Option<String>,
    pub require_partition_filter: Option<bool>,
    /// The keys of an external table. The warehouse fills them in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
}

/// Where the types of the keys come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum HiveMode {
    #[default]
    Auto,
    Strings,
    /// The prefix ends in a folder `{key:TYPE}` for each.
    Custom,
}

/// What detection learnt from all the rows, so that every query reads a value the same way,
/// whichever files it opens.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Detected {
    pub detected_schema: bool,
    /// A column that has none takes values only as BigQuery writes them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spellings: Vec<ColumnSpelling>,
    /// Those of the CSV files. The spellings say nothing of a file with another.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub delimiters: Vec<char>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ColumnSpelling {
    pub column: String,
    pub decimal_separator: DecimalMark,
    pub date_order: Option<DateOrder>,
}

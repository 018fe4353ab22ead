//! A load job's description and results.

use loadbay_schema::text::{DateOrder, DecimalMark};
use loadbay_schema::{ConversionRules, RowError, Schema, TableRef};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use crate::{Clustering, Labels, RangePartitioning, TimePartitioning};

/// BigQuery's `configuration.load`. Options that were not given stay absent, since the entry
/// decides whether they take a default or are detected.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct LoadConfig {
    pub destination_table: TableRef,
    pub destination_table_properties: Option<TableProperties>,
    /// Empty when the data comes with the job.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub source_uris: Vec<String>,
    pub source_format: Option<String>,
    pub schema: Option<Schema>,
    pub autodetect: Option<bool>,
    pub create_disposition: Option<CreateDisposition>,
    pub write_disposition: Option<WriteDisposition>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub schema_update_options: Vec<SchemaUpdateOption>,
    pub time_partitioning: Option<TimePartitioning>,
    pub range_partitioning: Option<RangePartitioning>,
    pub clustering: Option<Clustering>,
    pub max_bad_records: Option<u64>,
    pub skip_leading_rows: Option<u64>,
    pub field_delimiter: Option<String>,
    pub quote: Option<String>,
    pub allow_quoted_newlines: Option<bool>,
    pub allow_jagged_rows: Option<bool>,
    pub ignore_unknown_values: Option<bool>,
    pub null_marker: Option<String>,
    pub null_markers: Option<Vec<String>>,
    pub encoding: Option<String>,
    pub preserve_ascii_control_characters: Option<bool>,
    pub source_column_match: Option<ColumnMatch>,
    pub column_name_character_map: Option<CharacterMap>,
    pub time_zone: Option<String>,
    pub date_format: Option<String>,
    pub datetime_format: Option<String>,
    pub time_format: Option<String>,
    pub timestamp_format: Option<String>,
    pub hive_partitioning_options: Option<crate::HiveOptions>,
    pub use_avro_logical_types: Option<bool>,
    pub parquet_options: Option<ParquetOptions>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decimal_target_types: Vec<DecimalTargetType>,
    #[serde(skip_serializing_if = "LoadExtension::is_empty")]
    pub loadbay: LoadExtension,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct ParquetOptions {
    pub enum_as_string: Option<bool>,
    pub enable_list_inference: Option<bool>,
    pub map_target_type: Option<MapTargetType>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum MapTargetType {
    MapTargetTypeUnspecified,
    ArrayOfStruct,
}

/// What a file's decimals may become, in the order in which they are tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum DecimalTargetType {
    Numeric,
    BigNumeric,
    String,
}

/// What a table that a job creates is to say about itself. An existing table must say the same.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TableProperties {
    pub description: Option<String>,
    pub friendly_name: Option<String>,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
}

/// `configuration.load.loadbay`: what BigQuery's job cannot express.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct LoadExtension {
    /// Create the destination's dataset if it is missing, in the commit that creates the table.
    pub create_dataset: Option<bool>,
    /// Detect the delimiter, quote and header where they are not given, even with a schema. With
    /// none, match the table's columns by header name, or detect them if there is no table.
    pub detect: Option<bool>,
    pub decimal_separator: Option<DecimalMark>,
    /// Settles dates such as `03/04/2020` when no schema is given.
    pub date_order: Option<DateOrder>,
    pub conversion_rules: Option<ConversionRules>,
    /// When matching by name, what to do about a nullable column that the header lacks.
    pub on_missing_column: Option<OnMissingColumn>,
    /// Remove NULs and byte order marks, mend records that can be read in only one way, and take
    /// the spellings that detection takes, even with a schema.
    pub repair: Option<bool>,
    /// When repairing, what to put in place of U+FFFD.
    pub replace_fffd: Option<String>,
}

impl LoadExtension {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum CreateDisposition {
    #[default]
    CreateIfNeeded,
    CreateNever,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WriteDisposition {
    #[default]
    WriteAppend,
    /// Replaces the rows and the schema.
    WriteTruncate,
    /// Replaces the rows and keeps the schema.
    WriteTruncateData,
    /// Fails if the table holds rows.
    WriteEmpty,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum SchemaUpdateOption {
    AllowFieldAddition,
    AllowFieldRelaxation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ColumnMatch {
    Position,
    Name,
}

/// What becomes of characters in a header that no column name may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum CharacterMap {
    /// The job fails.
    Strict,
    /// Everything but ASCII letters, digits and `_` becomes `_`.
    V1,
    /// They become `_`.
    V2,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnMissingColumn {
    /// Load NULL, with a notice.
    Warn,
    Abort,
}

/// BigQuery's `statistics.load`.
#[serde_as]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LoadStatistics {
    #[serde_as(as = "DisplayFromStr")]
    pub input_files: u64,
    #[serde_as(as = "DisplayFromStr")]
    pub input_file_bytes: u64,
    #[serde_as(as = "DisplayFromStr")]
    pub output_rows: u64,
    #[serde_as(as = "DisplayFromStr")]
    pub output_bytes: u64,
    #[serde_as(as = "DisplayFromStr")]
    pub bad_records: u64,
}

/// `statistics.loadbay`: what a load found, whether it succeeded or not.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LoadReport {
    /// The first bad records, in the order of the sources.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub row_errors: Vec<RowError>,
    /// How many bad records were found. A failing load may stop before the end of its input.
    pub bad_records: u64,
    /// Guesses and counts that the user should see, a sentence each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

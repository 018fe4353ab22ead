//! A copy job's description and results.

use loadbay_schema::TableRef;
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use crate::{CreateDisposition, WriteDisposition};

/// BigQuery's `configuration.copy`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct CopyConfig {
    pub source_table: Option<TableRef>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub source_tables: Vec<TableRef>,
    pub destination_table: TableRef,
    pub create_disposition: Option<CreateDisposition>,
    /// `WRITE_EMPTY` unless given.
    pub write_disposition: Option<WriteDisposition>,
    /// Only `COPY` is supported.
    pub operation_type: Option<String>,
}

/// BigQuery's `statistics.copy`.
#[serde_as]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CopyStatistics {
    #[serde_as(as = "DisplayFromStr")]
    pub copied_rows: u64,
    #[serde_as(as = "DisplayFromStr")]
    pub copied_logical_bytes: u64,
}

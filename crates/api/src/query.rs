//! A query job's description and results.

use loadbay_schema::{DatasetRef, Schema, TableRef};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use crate::{
    Clustering, CreateDisposition, ParameterMode, QueryParameter, RangePartitioning,
    SchemaUpdateOption, TimePartitioning, WriteDisposition,
};

/// BigQuery's `configuration.query`. The text is always GoogleSQL.
#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct QueryConfig {
    pub query: String,
    /// Where tables that are named without a dataset are found.
    pub default_dataset: Option<DatasetRef>,
    /// A job that names none gets a result table, which lasts a day.
    pub destination_table: Option<TableRef>,
    pub create_disposition: Option<CreateDisposition>,
    /// `WRITE_EMPTY` unless given.
    pub write_disposition: Option<WriteDisposition>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub schema_update_options: Vec<SchemaUpdateOption>,
    pub time_partitioning: Option<TimePartitioning>,
    pub range_partitioning: Option<RangePartitioning>,
    pub clustering: Option<Clustering>,
    pub parameter_mode: Option<ParameterMode>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub query_parameters: Vec<QueryParameter>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub maximum_bytes_billed: Option<u64>,
    /// Refused if true.
    pub use_legacy_sql: Option<bool>,
    /// Allows a cached answer, and there never is one.
    pub use_query_cache: Option<bool>,
    /// Either kind starts as soon as there is room.
    pub priority: Option<Priority>,
    /// As in BigQuery, it has no bearing on GoogleSQL.
    pub allow_large_results: Option<bool>,
    /// As in BigQuery, it has no bearing on GoogleSQL.
    pub flatten_results: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Priority {
    Interactive,
    Batch,
}

/// BigQuery's `statistics.query`.
#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct QueryStatistics {
    pub statement_type: String,
    /// The logical size of the columns that the query reads.
    #[serde_as(as = "DisplayFromStr")]
    pub total_bytes_processed: u64,
    /// What Google would bill.
    #[serde_as(as = "DisplayFromStr")]
    pub total_bytes_billed: u64,
    pub cache_hit: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub referenced_tables: Vec<TableRef>,
    /// The stored functions that it calls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub referenced_routines: Vec<crate::RoutineRef>,
    /// Of a table that a statement creates, or in a dry run, of the result.
    pub schema: Option<Schema>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub num_dml_affected_rows: Option<u64>,
    /// How many rows a query put in its destination table.
    #[serde(rename = "loadbayWrittenRows")]
    pub written_rows: Option<u64>,
    pub dml_stats: Option<DmlStatistics>,
    /// `CREATE`, `REPLACE`, `ALTER`, `DROP`, or `SKIP` if there was nothing to do.
    pub ddl_operation_performed: Option<String>,
    pub ddl_target_dataset: Option<DatasetRef>,
    pub ddl_target_table: Option<TableRef>,
    pub ddl_target_routine: Option<crate::RoutineRef>,
    /// The table after RENAME TO.
    pub ddl_destination_table: Option<TableRef>,
    pub load_query_statistics: Option<crate::LoadStatistics>,
    pub export_data_statistics: Option<ExportDataStatistics>,
}

#[serde_as]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ExportDataStatistics {
    #[serde_as(as = "DisplayFromStr")]
    pub file_count: u64,
    #[serde_as(as = "DisplayFromStr")]
    pub row_count: u64,
}

impl QueryStatistics {
    pub const SELECT: &str = "SELECT";
    pub const SCRIPT: &str = "SCRIPT";

    pub fn of(statement_type: &str) -> Self {
        Self { statement_type: statement_type.into(), ..Self::default() }
    }
}

/// BigQuery's `DmlStats`.
#[serde_as]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct DmlStatistics {
    #[serde_as(as = "DisplayFromStr")]
    pub inserted_row_count: u64,
    #[serde_as(as = "DisplayFromStr")]
    pub updated_row_count: u64,
    #[serde_as(as = "DisplayFromStr")]
    pub deleted_row_count: u64,
}

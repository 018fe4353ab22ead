use loadbay_schema::{Schema, TableRef};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use crate::{Clustering, Labels, RangePartitioning, TimePartitioning};

/// BigQuery's `Table`.
#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Table {
    pub table_reference: TableRef,
    pub description: Option<String>,
    pub friendly_name: Option<String>,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// A table may be created without columns.
    pub schema: Option<Schema>,
    pub time_partitioning: Option<TimePartitioning>,
    pub range_partitioning: Option<RangePartitioning>,
    pub clustering: Option<Clustering>,
    pub require_partition_filter: Option<bool>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub num_partitions: Option<u64>,
    /// Present if the rows are read from objects.
    pub external_data_configuration: Option<crate::ExternalConfig>,
    #[serde(skip_serializing_if = "crate::TableConstraints::is_empty")]
    pub table_constraints: crate::TableConstraints,
    /// Present if the rows are those of a query.
    pub view: Option<ViewDefinition>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub num_rows: Option<u64>,
    /// The logical size, which BigQuery bills.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub num_bytes: Option<u64>,
    /// The size of the table's files.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub num_total_physical_bytes: Option<u64>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub creation_time: Option<i64>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub last_modified_time: Option<i64>,
    /// Absent means never, or at creation the dataset's default.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub expiration_time: Option<i64>,
    /// The dataset's.
    pub location: Option<String>,
}

impl Table {
    /// BigQuery's `type`.
    pub fn kind(&self) -> &'static str {
        match (&self.view, &self.external_data_configuration) {
            (Some(_), _) => "VIEW",
            (_, Some(_)) => "EXTERNAL",
            (None, None) => "TABLE",
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ViewDefinition {
    pub query: String,
    /// Refused if true.
    pub use_legacy_sql: Option<bool>,
    /// Whether the table's schema renames the query's columns, by position.
    pub use_explicit_column_names: Option<bool>,
}

impl ViewDefinition {
    /// Says that `query` is GoogleSQL, which Google's servers do not assume.
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), use_legacy_sql: Some(false), use_explicit_column_names: None }
    }
}

/// The body of `tables.patch`. What is absent stays as it is.
#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TablePatch {
    pub description: Option<String>,
    /// The whole new schema. It may add NULLABLE columns, relax REQUIRED ones and change
    /// descriptions.
    pub schema: Option<Schema>,
    /// `Some(None)`, a JSON null, means never.
    #[serde_as(as = "Option<Option<DisplayFromStr>>")]
    pub expiration_time: Option<Option<i64>>,
    /// Replaces the table's, from which only its expiration may differ.
    pub time_partitioning: Option<TimePartitioning>,
    /// Applies to the rows that are written from now on. No fields mean none.
    pub clustering: Option<Clustering>,
    pub require_partition_filter: Option<bool>,
    pub view: Option<ViewDefinition>,
}

use loadbay_schema::DatasetRef;
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use crate::Labels;

/// BigQuery's `Dataset`.
#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Dataset {
    pub dataset_reference: DatasetRef,
    pub description: Option<String>,
    pub friendly_name: Option<String>,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// Fixed at creation; `US` unless given.
    pub location: Option<String>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub default_table_expiration_ms: Option<i64>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub default_partition_expiration_ms: Option<i64>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub creation_time: Option<i64>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub last_modified_time: Option<i64>,
}

/// The body of `datasets.patch`. What is absent stays as it is.
#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DatasetPatch {
    pub description: Option<String>,
    /// 0 clears it.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub default_table_expiration_ms: Option<i64>,
    /// 0 clears it.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub default_partition_expiration_ms: Option<i64>,
}

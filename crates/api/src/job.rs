use std::fmt;

use loadbay_schema::{DatasetRef, Error};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use crate::{LoadConfig, LoadReport, LoadStatistics};

/// BigQuery's `Job`. Its JSON is also what the catalog keeps as history.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Job {
    pub job_reference: JobReference,
    pub configuration: JobConfiguration,
    pub status: JobStatus,
    pub statistics: JobStatistics,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobReference {
    pub project_id: String,
    pub job_id: String,
    pub location: Option<String>,
}

impl fmt::Display for JobReference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{}:{location}.{}", self.project_id, self.job_id),
            None => write!(f, "{}:{}", self.project_id, self.job_id),
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct JobConfiguration {
    /// `LOAD` or `QUERY`.
    pub job_type: String,
    pub load: Option<LoadConfig>,
    pub query: Option<QueryConfig>,
}

impl From<LoadConfig> for JobConfiguration {
    fn from(load: LoadConfig) -> Self {
        Self { job_type: "LOAD".into(), load: Some(load), query: None }
    }
}

impl From<QueryConfig> for JobConfiguration {
    fn from(query: QueryConfig) -> Self {
        Self { job_type: "QUERY".into(), load: None, query: Some(query) }
    }
}

/// BigQuery's `configuration.query`. The text is always GoogleSQL.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct QueryConfig {
    pub query: String,
    /// Where tables that are named without a dataset are found.
    pub default_dataset: Option<DatasetRef>,
}

/// A job has failed exactly when it has an `error_result`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct JobStatus {
    pub state: JobState,
    pub error_result: Option<Error>,
    /// The `error_result`, if any, then the row errors. A job that succeeded lists skipped rows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Error>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum JobState {
    #[default]
    Pending,
    Running,
    Done,
}

#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct JobStatistics {
    #[serde_as(as = "DisplayFromStr")]
    pub creation_time: i64,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub start_time: Option<i64>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub end_time: Option<i64>,
    /// Absent from a load that failed.
    pub load: Option<LoadStatistics>,
    pub loadbay: Option<LoadReport>,
}

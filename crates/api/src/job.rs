use std::fmt;

use loadbay_schema::{Error, TableRef};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use crate::{
    CopyConfig, CopyStatistics, Labels, LoadConfig, LoadReport, LoadStatistics, QueryConfig,
    QueryStatistics,
};

/// BigQuery's `Job`. Its JSON is also what the catalog keeps as history.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Job {
    pub job_reference: JobReference,
    pub configuration: JobConfiguration,
    pub status: JobStatus,
    pub statistics: JobStatistics,
}

impl Job {
    /// Where the rows are of a query, or of a script's last query, unless the job has failed.
    pub fn result_table(&self) -> Option<&TableRef> {
        let kind = self.statistics.query.as_ref()?.statement_type.as_str();
        let has_rows = [QueryStatistics::SELECT, QueryStatistics::SCRIPT].contains(&kind);
        let table = self.configuration.query.as_ref()?.destination_table.as_ref();
        table.filter(|_| has_rows && self.status.error_result.is_none())
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct JobReference {
    pub project_id: String,
    /// Single-use within the project. A request may leave it empty, to have one made. A dry
    /// run has none.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub job_id: String,
    pub location: Option<String>,
}

impl JobReference {
    /// Leaves the id and the location to the warehouse.
    pub fn in_project(project_id: impl Into<String>) -> Self {
        Self { project_id: project_id.into(), ..Self::default() }
    }
}

impl fmt::Display for JobReference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{}:{location}.{}", self.project_id, self.job_id),
            None => write!(f, "{}:{}", self.project_id, self.job_id),
        }
    }
}

#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct JobConfiguration {
    /// `LOAD`, `QUERY`, `COPY` or `EXTRACT`. The warehouse fills it in.
    pub job_type: String,
    pub load: Option<LoadConfig>,
    pub query: Option<QueryConfig>,
    pub copy: Option<CopyConfig>,
    pub extract: Option<crate::ExtractConfig>,
    /// Check the request, but leave no job.
    pub dry_run: Option<bool>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub job_timeout_ms: Option<u64>,
    #[serde(skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
}

impl From<LoadConfig> for JobConfiguration {
    fn from(load: LoadConfig) -> Self {
        Self { load: Some(load), ..Self::default() }
    }
}

impl From<QueryConfig> for JobConfiguration {
    fn from(query: QueryConfig) -> Self {
        Self { query: Some(query), ..Self::default() }
    }
}

impl From<crate::ExtractConfig> for JobConfiguration {
    fn from(extract: crate::ExtractConfig) -> Self {
        Self { extract: Some(extract), ..Self::default() }
    }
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
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct JobStatistics {
    #[serde_as(as = "DisplayFromStr")]
    pub creation_time: i64,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub start_time: Option<i64>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub end_time: Option<i64>,
    /// How much of its input a running load has read, from 0 to 1.
    pub completion_ratio: Option<f64>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub total_bytes_processed: Option<u64>,
    pub query: Option<QueryStatistics>,
    /// How many jobs a script has made.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub num_child_jobs: Option<u64>,
    /// The script that made this job.
    pub parent_job_id: Option<String>,
    pub script_statistics: Option<crate::ScriptStatistics>,
    pub copy: Option<CopyStatistics>,
    pub extract: Option<crate::ExtractStatistics>,
    /// Absent from a load that failed.
    pub load: Option<LoadStatistics>,
    pub loadbay: Option<LoadReport>,
    /// Whoever started the job. Each of its statements may do what they could then.
    #[serde(rename = "loadbayCaller", skip_serializing_if = "crate::Caller::is_anonymous")]
    pub caller: crate::Caller,
}

//! The Data Transfer API: schedules, which it calls transfer configs, and their runs.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use loadbay_schema::{Error, Reason, Result};
use serde::{Deserialize, Serialize};
use serde_with::{
    DeserializeFromStr, DisplayFromStr, SerializeDisplay, serde_as, skip_serializing_none,
};

use crate::TransferParams;

/// Schedules, wherever they are kept. Without a location, a call concerns all of the project's.
pub trait Transfers {
    fn create_transfer(&self, parent: &Parent, config: &TransferConfig) -> Result<TransferConfig>;
    fn list_transfers(&self, parent: &Parent) -> Result<Vec<TransferConfig>>;
    fn disable_transfer(&self, name: &TransferName, disabled: bool) -> Result<TransferConfig>;
    fn delete_transfer(&self, name: &TransferName) -> Result<()>;
    fn start_runs(&self, name: &TransferName, times: &ManualRuns) -> Result<Vec<TransferRun>>;
    /// The newest first.
    fn list_runs(&self, name: &TransferName, max_results: u64) -> Result<Vec<TransferRun>>;
    /// Returns the run once it has ended, failed or not.
    fn wait_for_run(&self, name: &TransferName, run_id: &str) -> Result<TransferRun>;
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    pub project: String,
    pub location: Option<String>,
}

/// `projects/PROJECT[/locations/LOCATION]/transferConfigs/ID`
#[derive(Debug, Clone, Default, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct TransferName {
    pub parent: Parent,
    pub id: String,
}

impl Parent {
    /// The segments of the path of its schedules.
    pub fn collection(&self) -> Vec<&str> {
        let location = self.location.iter().flat_map(|name| ["locations", name]);
        ["projects", &self.project].into_iter().chain(location).chain(["transferConfigs"]).collect()
    }
}

impl fmt::Display for TransferName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.parent.collection().join("/"), self.id)
    }
}

impl FromStr for TransferName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (project, location, id) = match *Vec::from_iter(text.split('/')) {
            ["projects", project, "transferConfigs", id] => (project, None, id),
            ["projects", project, "locations", location, "transferConfigs", id] => {
                (project, Some(location.into()), id)
            }
            _ => return Err(Error::invalid(format!("Invalid name of a transfer config: {text}"))),
        };
        Ok(Self { parent: Parent { project: project.into(), location }, id: id.into() })
    }
}

#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TransferConfig {
    pub name: Option<TransferName>,
    pub display_name: String,
    pub data_source_id: String,
    pub destination_dataset_id: Option<String>,
    pub params: TransferParams,
    pub schedule: Option<String>,
    pub schedule_options: ScheduleOptions,
    pub disabled: bool,

    #[serde_as(as = "Option<DisplayFromStr>")]
    pub update_time: Option<Timestamp>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub next_run_time: Option<Timestamp>,
    /// That of the run in hand, or else of the last.
    pub state: Option<TransferState>,
    pub dataset_region: Option<String>,
    pub owner_info: Option<UserInfo>,
    pub loadbay: Option<ScheduleReport>,
}

impl TransferConfig {
    pub const QUERY: &str = "scheduled_query";
    pub const STORAGE: &str = "google_cloud_storage";

    /// When it runs by the clock, if it ever does.
    pub fn effective_schedule(&self) -> Option<&str> {
        let default = (!self.params.loadbay.on_arrival).then_some("every 24 hours");
        self.schedule.as_deref().filter(|text| !text.is_empty()).or(default)
    }

    /// The fewest seconds that Google allows between two runs.
    pub fn googles_shortest_gap(&self) -> i64 {
        if self.data_source_id == Self::STORAGE { 15 * 60 } else { 5 * 60 }
    }
}

#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ScheduleOptions {
    /// It runs only on request.
    pub disable_auto_scheduling: bool,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub start_time: Option<Timestamp>,
    /// A run may have this very time.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub end_time: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct UserInfo {
    pub email: String,
}

/// What Loadbay tells of a schedule, and Google does not.
#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ScheduleReport {
    /// Up to [`Self::RUN_TIMES`].
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub next_run_times: Vec<Timestamp>,
    /// The last that has ended.
    pub last_run: Option<TransferRun>,
    /// Whether a server is there to run it.
    pub is_served: bool,
}

impl ScheduleReport {
    pub const RUN_TIMES: usize = 3;
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum TransferState {
    Running,
    Succeeded,
    Failed,
    Cancelled,
    #[default]
    #[serde(other)]
    Pending,
}

impl TransferState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }
}

#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TransferRun {
    /// Its config's, then `/runs/ID`.
    pub name: String,
    pub data_source_id: String,
    pub destination_dataset_id: Option<String>,
    pub state: TransferState,
    /// The time that the run stands for.
    #[serde_as(as = "DisplayFromStr")]
    pub run_time: Timestamp,
    /// It starts, or is tried again, no sooner than this.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub schedule_time: Option<Timestamp>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub start_time: Option<Timestamp>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub end_time: Option<Timestamp>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub update_time: Option<Timestamp>,
    pub error_status: Option<Status>,
    pub loadbay: RunReport,
}

impl TransferRun {
    pub fn id(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
}

/// What Loadbay tells of a run's latest attempt, and Google does not.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RunReport {
    /// From 1.
    pub attempt: u32,
    /// Absent if there was nothing to load, or the job was refused.
    pub job_id: Option<String>,
    /// Loaded, written or changed.
    pub rows: Option<u64>,
    pub files: Option<u64>,
    /// What failed the job, if anything did, then its bad rows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Error>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

/// `google.rpc.Status`
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub code: u32,
    pub message: String,
}

impl From<&Error> for Status {
    fn from(error: &Error) -> Self {
        let code = match error.reason {
            Reason::Stopped => 1,
            Reason::Unknown => 2,
            Reason::Invalid | Reason::InvalidQuery => 3,
            Reason::NotFound => 5,
            Reason::Duplicate => 6,
            Reason::AccessDenied => 7,
            Reason::ResourcesExceeded | Reason::RateLimitExceeded | Reason::QuotaExceeded => 8,
            Reason::ConditionNotMet | Reason::ResourceInUse => 9,
            Reason::NotImplemented => 12,
            Reason::InternalError => 13,
            Reason::BackendError => 14,
        };
        Self { code, message: error.message.clone() }
    }
}

/// The body of `startManualRuns`. With neither member, it asks for one run now.
#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ManualRuns {
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub requested_run_time: Option<Timestamp>,
    pub requested_time_range: Option<TimeRange>,
}

#[serde_as]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TimeRange {
    #[serde_as(as = "DisplayFromStr")]
    pub start_time: Timestamp,
    /// Run times lie before this.
    #[serde_as(as = "DisplayFromStr")]
    pub end_time: Timestamp,
}

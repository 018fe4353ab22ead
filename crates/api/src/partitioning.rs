//! How tables and jobs state partitioning and clustering.

use loadbay_schema::{Arrangement, Error, Partitioning, Period, Result};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use crate::{LoadConfig, QueryConfig, Table};

#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct TimePartitioning {
    #[serde(rename = "type")]
    pub period: Period,
    /// Absent means the time of ingestion.
    pub field: Option<String>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub expiration_ms: Option<i64>,
    /// The older place for the table's own field, and the only one that a job has.
    pub require_partition_filter: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RangePartitioning {
    pub field: String,
    pub range: PartitionRange,
}

#[serde_as]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartitionRange {
    #[serde_as(as = "DisplayFromStr")]
    pub start: i64,
    /// Exclusive.
    #[serde_as(as = "DisplayFromStr")]
    pub end: i64,
    #[serde_as(as = "DisplayFromStr")]
    pub interval: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Clustering {
    pub fields: Vec<String>,
}

impl LoadConfig {
    pub fn arrangement(&self) -> Result<Arrangement> {
        read(&self.time_partitioning, &self.range_partitioning, &self.clustering, None)
    }
}

impl QueryConfig {
    pub fn arrangement(&self) -> Result<Arrangement> {
        read(&self.time_partitioning, &self.range_partitioning, &self.clustering, None)
    }
}

impl Table {
    pub fn arrangement(&self) -> Result<Arrangement> {
        let Self { time_partitioning, range_partitioning, clustering, .. } = self;
        read(time_partitioning, range_partitioning, clustering, self.require_partition_filter)
    }

    /// A table that states nothing but `arrangement`.
    pub fn arranged(arrangement: Arrangement) -> Self {
        let Arrangement { partitioning, partition_expiration, requires_filter, clustering } =
            arrangement;
        let mut table = Self {
            require_partition_filter: requires_filter.then_some(true),
            clustering: (!clustering.is_empty()).then_some(Clustering { fields: clustering }),
            ..Self::default()
        };
        match partitioning {
            Some(Partitioning::Time { period, field }) => {
                table.time_partitioning = Some(TimePartitioning {
                    period,
                    field,
                    expiration_ms: partition_expiration,
                    require_partition_filter: None,
                });
            }
            Some(Partitioning::Range { field, start, end, interval }) => {
                let range = PartitionRange { start, end, interval };
                table.range_partitioning = Some(RangePartitioning { field, range });
            }
            None => {}
        }
        table
    }
}

fn read(
    time: &Option<TimePartitioning>,
    range: &Option<RangePartitioning>,
    clustering: &Option<Clustering>,
    requires_filter: Option<bool>,
) -> Result<Arrangement> {
    let partitioning = match (time.clone(), range.clone()) {
        (Some(_), Some(_)) => {
            return Err(Error::invalid("Cannot specify both time and range partitioning."));
        }
        (Some(TimePartitioning { period, field, .. }), None) => {
            Some(Partitioning::Time { period, field })
        }
        (
            None,
            Some(RangePartitioning { field, range: PartitionRange { start, end, interval } }),
        ) => Some(Partitioning::Range { field, start, end, interval }),
        (None, None) => None,
    };
    let time = time.as_ref();
    let requires_filter = time.and_then(|time| time.require_partition_filter).or(requires_filter);
    let arrangement = Arrangement {
        partitioning,
        partition_expiration: time.and_then(|time| time.expiration_ms),
        requires_filter: requires_filter == Some(true),
        clustering: clustering.clone().unwrap_or_default().fields,
    };
    arrangement.validate().map(|()| arrangement)
}

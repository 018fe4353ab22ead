//! How a table's rows are divided among its files, and ordered in them.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::calendar::{MAX_TIMESTAMP, MICROS_PER_DAY};
use crate::partition::FIRST_TIME;
use crate::{Error, Field, Mode, Partition, Partitioning, Period, Result, Schema, Type, names};

const MAX_CLUSTERING_FIELDS: usize = 4;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Arrangement {
    pub partitioning: Option<Partitioning>,
    /// How many milliseconds a partition of time lasts after its end.
    pub partition_expiration: Option<i64>,
    pub requires_filter: bool,
    pub clustering: Vec<String>,
}

/// The values of a partitioning column whose partitions have expired.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExpiredKeys {
    field: String,
    micros: Range<i64>,
}

impl Arrangement {
    pub const MAX_PARTITIONS: usize = 10_000;
    const MAX_PARTITIONS_PER_JOB: usize = 4000;

    pub fn check_job_partitions(count: usize) -> Result<()> {
        let allowed = Self::MAX_PARTITIONS_PER_JOB;
        if count <= allowed {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "Too many partitions produced by query, allowed {allowed}, query produces at least {} \
             partitions",
            allowed + 1
        )))
    }

    pub fn is_by_time(&self) -> bool {
        matches!(self.partitioning, Some(Partitioning::Time { .. }))
    }

    pub fn is_by_ingestion(&self) -> bool {
        matches!(self.partitioning, Some(Partitioning::Time { field: None, .. }))
    }

    /// Whether rows are divided and ordered as they are under `other`.
    pub fn places_like(&self, other: &Self) -> bool {
        names::fold(&self.to_string()) == names::fold(&other.to_string())
    }

    pub fn has_expired(&self, partition: Partition, now: i64) -> bool {
        let end = self.partitioning.as_ref().and_then(|it| it.end_time(partition));
        end.zip(self.partition_expiration).is_some_and(|(end, span)| end + span <= now)
    }

    pub fn expired_keys(&self, now: i64) -> Option<ExpiredKeys> {
        let Partitioning::Time { period, field } = self.partitioning.as_ref()? else { return None };
        let oldest_kept = period.start(((now - self.partition_expiration?) * 1000).max(FIRST_TIME));
        Some(ExpiredKeys { field: field.clone()?, micros: FIRST_TIME..oldest_kept })
    }

    /// Checks what does not depend on the table's columns.
    pub fn validate(&self) -> Result<()> {
        if let Some(Partitioning::Range { start, end, interval, .. }) = self.partitioning {
            let most = Self::MAX_PARTITIONS as u64;
            if start >= end || interval <= 0 {
                return Err(Error::invalid(
                    "Range partitioning needs a start below its end, and an interval above 0.",
                ));
            }
            if end.abs_diff(start).div_ceil(interval.unsigned_abs()) > most {
                let message = format!("Range partitioning can have at most {most} ranges.");
                return Err(Error::invalid(message));
            }
        }
        if self.requires_filter && self.partitioning.is_none() {
            return Err(Error::invalid(
                "Cannot set require_partition_filter on a table that is not partitioned.",
            ));
        }
        let count = self.clustering.len();
        if count > MAX_CLUSTERING_FIELDS {
            return Err(Error::invalid(format!(
                "{count} clustering fields specified, exceeding the limit of {MAX_CLUSTERING_FIELDS}."
            )));
        }
        self.partition_expiration.map_or(Ok(()), Self::check_expiration)
    }

    pub fn check_expiration(span: i64) -> Result<()> {
        if (1..=MAX_TIMESTAMP / 1000).contains(&span) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "Invalid partition expiration of {span} ms. It must be above 0 and below 8,000 years."
        )))
    }

    /// Checks that a table of `schema` has the columns for this.
    pub fn check_columns(&self, schema: &Schema) -> Result<()> {
        if let Some(partitioning) = &self.partitioning
            && let Some(name) = partitioning.field()
        {
            check_key(partitioning, find(schema, name, "partitioning")?)?;
        }
        let mut seen = Vec::new();
        for name in &self.clustering {
            let field = find(schema, name, "clustering")?;
            if let Type::Float64
            | Type::Bytes
            | Type::Time
            | Type::Json
            | Type::Interval
            | Type::Struct = field.ty
            {
                let ty = field.ty.api_name();
                return Err(Error::invalid(format!(
                    "Field {name} has type {ty}, which is not supported for clustering."
                )));
            }
            if seen.contains(&field) {
                return Err(Error::invalid(format!("Duplicate clustering field: {name}.")));
            }
            seen.push(field);
        }
        Ok(())
    }
}

fn find<'a>(schema: &'a Schema, name: &str, purpose: &str) -> Result<&'a Field> {
    let problem = match schema.position(name).map(|position| &schema.fields[position]) {
        Some(field) if field.mode != Mode::Repeated => return Ok(field),
        Some(_) => "cannot be repeated",
        None if name.contains('.') => "can only be a top-level field",
        None => "cannot be found in the schema",
    };
    Err(Error::invalid(format!(
        "The field specified for {purpose} {problem}. Invalid field: {name}"
    )))
}

fn check_key(partitioning: &Partitioning, field: &Field) -> Result<()> {
    let (kind, types) = match (partitioning, field.ty) {
        (Partitioning::Time { period: Period::Hour, .. }, Type::Date) => {
            ("hourly", "TIMESTAMP or DATETIME")
        }
        (Partitioning::Time { .. }, Type::Timestamp | Type::Date | Type::DateTime)
        | (Partitioning::Range { .. }, Type::Int64) => return Ok(()),
        (Partitioning::Time { .. }, _) => ("time", "TIMESTAMP, DATE or DATETIME"),
        (Partitioning::Range { .. }, _) => ("range", "INTEGER"),
    };
    Err(Error::invalid(format!(
        "The field specified for {kind} partitioning can only be of type {types}. The type found \
         is: {}.",
        field.ty.api_name()
    )))
}

/// The "partitioning specification" of BigQuery's messages.
impl fmt::Display for Arrangement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.partitioning, self.clustering.join(",").as_str()) {
            (None, "") => f.write_str("none"),
            (None, fields) => write!(f, "clustering({fields})"),
            (Some(partitioning), "") => partitioning.fmt(f),
            (Some(partitioning), fields) => write!(f, "{partitioning} clustering({fields})"),
        }
    }
}

impl ExpiredKeys {
    /// Why a row with such a key is refused.
    pub const DETAIL: &str = "The row's partition has already expired";

    /// The keys as `field` stores them, if it is the partitioning column.
    pub fn in_column(&self, field: &Field) -> Option<Range<i64>> {
        let unit = match field.ty {
            Type::Date => MICROS_PER_DAY,
            Type::DateTime | Type::Timestamp => 1,
            _ => return None,
        };
        let is_key = names::folded(&field.name).eq(names::folded(&self.field));
        is_key.then(|| self.micros.start / unit..self.micros.end / unit)
    }
}

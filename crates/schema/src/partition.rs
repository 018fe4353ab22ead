//! Which partition a row belongs to, and what partitions are called.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::calendar::{
    MICROS_PER_DAY, MICROS_PER_HOUR, checked_days_from_civil, civil_from_days, days_from_civil,
    split_days,
};
use crate::{Bound, Error, Result, Schema, StoredFile, Type};

/// Times from 1960 to 2159 have partitions of their own.
pub(crate) const FIRST_TIME: i64 = days_from_civil(1960, 1, 1) as i64 * MICROS_PER_DAY;
const END_OF_TIME: i64 = days_from_civil(2160, 1, 1) as i64 * MICROS_PER_DAY;
const NULL_ID: &str = "__NULL__";
const OUTSIDE_ID: &str = "__UNPARTITIONED__";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Partitioning {
    /// Without a field, by the time of ingestion.
    Time {
        period: Period,
        field: Option<String>,
    },
    Range {
        field: String,
        start: i64,
        end: i64,
        interval: i64,
    },
}

/// How much time a partition covers, in UTC.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Period {
    Hour,
    #[default]
    Day,
    Month,
    Year,
}

/// `Below` and `Above` share the id `__UNPARTITIONED__`. No file mixes them, so a file's least
/// and greatest key always tell its partition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Partition {
    Null,
    Below,
    /// Its least key: an integer, or microseconds since the Unix epoch.
    From(i64),
    Above,
}

impl Period {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hour => "HOUR",
            Self::Day => "DAY",
            Self::Month => "MONTH",
            Self::Year => "YEAR",
        }
    }

    /// The start of the period that holds `micros`.
    pub(crate) fn start(self, micros: i64) -> i64 {
        self.boundary(micros, 0)
    }

    fn boundary(self, micros: i64, periods_later: u32) -> i64 {
        let fixed = |length| (micros.div_euclid(length) + i64::from(periods_later)) * length;
        let civil = || civil_from_days(split_days(micros).0);
        let first_of = |year, month| i64::from(days_from_civil(year, month, 1)) * MICROS_PER_DAY;
        match self {
            Self::Hour => fixed(MICROS_PER_HOUR),
            Self::Day => fixed(MICROS_PER_DAY),
            Self::Month => {
                let (year, month, _) = civil();
                let months = month - 1 + periods_later;
                first_of(year + (months / 12) as i32, months % 12 + 1)
            }
            Self::Year => first_of(civil().0 + periods_later as i32, 1),
        }
    }

    /// An id is this much of `YYYYMMDDHH`.
    fn digits(self) -> usize {
        match self {
            Self::Hour => 10,
            Self::Day => 8,
            Self::Month => 6,
            Self::Year => 4,
        }
    }
}

impl Partitioning {
    /// Absent when rows are filed by the time of their ingestion.
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Time { field, .. } => field.as_deref(),
            Self::Range { field, .. } => Some(field),
        }
    }

    /// The partition of `key`, a value of type `ty` as it is stored.
    #[inline]
    pub fn of_key(&self, key: i64, ty: Type) -> Partition {
        let key = if ty == Type::Date { key.saturating_mul(MICROS_PER_DAY) } else { key };
        match *self {
            Self::Time { .. } if key < FIRST_TIME => Partition::Below,
            Self::Time { .. } if key >= END_OF_TIME => Partition::Above,
            Self::Time { period, .. } => Partition::From(period.start(key)),
            Self::Range { start, .. } if key < start => Partition::Below,
            Self::Range { end, .. } if key >= end => Partition::Above,
            Self::Range { start, interval, .. } => {
                Partition::From(key - (key.abs_diff(start) % interval.unsigned_abs()) as i64)
            }
        }
    }

    /// The one partition of all the keys in `file`, whose columns `schema` lists, if there is one.
    pub fn of_file(&self, schema: &Schema, file: &StoredFile) -> Option<Partition> {
        let Some(position) = schema.position(self.field()?) else { return Some(Partition::Null) };
        let keys = &file.columns[position];
        let of_bound = |bound: &Bound| match *bound {
            Bound::Integer(key) => {
                Some(self.of_key(key.try_into().ok()?, schema.fields[position].ty))
            }
            _ => None,
        };
        if keys.nulls > 0 {
            return (keys.nulls == file.rows).then_some(Partition::Null);
        }
        let (least, greatest) = keys.range.as_ref()?;
        of_bound(least).filter(|&partition| Some(partition) == of_bound(greatest))
    }

    /// When a partition of time ends, in milliseconds since the Unix epoch.
    pub fn end_time(&self, partition: Partition) -> Option<i64> {
        match (self, partition) {
            (Self::Time { period, .. }, Partition::From(start)) => {
                Some(period.boundary(start, 1) / 1000)
            }
            _ => None,
        }
    }

    /// What follows the `$` in a decorator.
    pub fn id(&self, partition: Partition) -> String {
        match (self, partition) {
            (_, Partition::Null) => NULL_ID.into(),
            (_, Partition::Below | Partition::Above) => OUTSIDE_ID.into(),
            (Self::Range { .. }, Partition::From(start)) => start.to_string(),
            (Self::Time { period, .. }, Partition::From(start)) => {
                let (days, time) = split_days(start);
                let ((year, month, day), hour) = (civil_from_days(days), time / MICROS_PER_HOUR);
                format!("{year:04}{month:02}{day:02}{hour:02}")[..period.digits()].into()
            }
        }
    }

    /// The inverse of [`Self::id`].
    pub fn parse_id(&self, id: &str) -> Result<Partition> {
        let partition = match (self, id) {
            (_, NULL_ID) => self.field().map(|_| Partition::Null),
            (_, OUTSIDE_ID) => self.field().map(|_| Partition::Below),
            (Self::Range { .. }, _) => id.parse().ok().map(|key| self.of_key(key, Type::Int64)),
            (Self::Time { .. }, _) => parse_time(id).map(|key| self.of_key(key, Type::Timestamp)),
        };
        partition.filter(|&partition| self.id(partition) == id).ok_or_else(|| {
            Error::invalid(match self {
                Self::Time { period, .. } => format!(
                    "Invalid date partitioned partition key: {id}. Expected {}, from 1960 to 2159.",
                    &"YYYYMMDDHH"[..period.digits()]
                ),
                Self::Range { .. } => format!(
                    "Invalid range partitioned partition key: {id}. Expected the start of one of \
                     the ranges of {self}."
                ),
            })
        })
    }
}

/// Reads as much of `YYYYMMDDHH` as there is.
fn parse_time(id: &str) -> Option<i64> {
    let part =
        |at: usize, absent: u32| id.get(at..at + 2).map_or(Some(absent), |it| it.parse().ok());
    let days = checked_days_from_civil(id.get(..4)?.parse().ok()?, part(4, 1)?, part(6, 1)?)?;
    Some(i64::from(days) * MICROS_PER_DAY + i64::from(part(8, 0)?) * MICROS_PER_HOUR)
}

/// As BigQuery's messages have it.
impl fmt::Display for Partitioning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time { period, field } => {
                let field = field.as_ref().map(|name| format!(",field:{name}")).unwrap_or_default();
                write!(f, "interval(type:{}{field})", period.name().to_lowercase())
            }
            Self::Range { field, start, end, interval } => {
                write!(f, "range(field:{field},start:{start},end:{end},interval:{interval})")
            }
        }
    }
}

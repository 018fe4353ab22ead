//! Functions of dates and times.

use arrow::array::ArrayRef;
use jiff::tz::TimeZone;
use loadbay_schema::Type;
use loadbay_schema::calendar::{
    self, MAX_DATE, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND,
    MIN_DATE, civil_from_days, days_from_civil, split_days,
};
use loadbay_schema::text::{Value, cast_from_string, parse_time_zone};

use crate::Fallible;
use crate::Typed;
use crate::coerce::{self, type_names};
use crate::kernel::{Call, kernel};
use crate::math::exact::shown;
use crate::values::Output;

const WEEKDAYS: [&str; 7] =
    ["SUNDAY", "MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY"];

/// What EXTRACT takes from a civil time.
#[derive(Clone, Copy)]
enum Part {
    /// A number from the days since 1970.
    OfDate(fn(i32) -> i32),
    /// The week of the year, where weeks start on this day. Sunday is 0.
    Week(i32),
    /// A count of `unit` microseconds within the next larger unit.
    OfTime {
        unit: i64,
        within: i64,
    },
    Date,
    Time,
    DateTime,
}

impl Part {
    fn from_name(name: &str) -> Option<Self> {
        let of_time = |unit, within| Self::OfTime { unit, within };
        Some(match name {
            "YEAR" => Self::OfDate(|days| civil_from_days(days).0),
            "QUARTER" => Self::OfDate(|days| civil_from_days(days).1.div_ceil(3) as i32),
            "MONTH" => Self::OfDate(|days| civil_from_days(days).1 as i32),
            "DAY" => Self::OfDate(|days| civil_from_days(days).2 as i32),
            "DAYOFWEEK" => Self::OfDate(|days| days_since(0, days) + 1),
            "DAYOFYEAR" => Self::OfDate(|days| days_into_year(days) + 1),
            "ISOYEAR" => Self::OfDate(|days| civil_from_days(iso_thursday(days)).0),
            "ISOWEEK" => Self::OfDate(|days| days_into_year(iso_thursday(days)) / 7 + 1),
            "WEEK" => Self::Week(0),
            "HOUR" => of_time(MICROS_PER_HOUR, MICROS_PER_DAY),
            "MINUTE" => of_time(MICROS_PER_MINUTE, MICROS_PER_HOUR),
            "SECOND" => of_time(MICROS_PER_SECOND, MICROS_PER_MINUTE),
            "MILLISECOND" => of_time(1000, MICROS_PER_SECOND),
            "MICROSECOND" => of_time(1, MICROS_PER_SECOND),
            "DATE" => Self::Date,
            "TIME" => Self::Time,
            "DATETIME" => Self::DateTime,
            _ => {
                let weekday = name.strip_prefix("WEEK(")?.strip_suffix(')')?;
                Self::Week(WEEKDAYS.iter().position(|day| *day == weekday)? as i32)
            }
        })
    }

    fn is_in(self, ty: Type) -> bool {
        match self {
            _ if ty == Type::Timestamp => true,
            Self::OfDate(_) | Self::Week(_) => ty != Type::Time,
            Self::OfTime { .. } => ty != Type::Date,
            Self::Date | Self::Time => ty == Type::DateTime,
            Self::DateTime => false,
        }
    }

    fn returns(self) -> Type {
        match self {
            Self::OfDate(_) | Self::Week(_) | Self::OfTime { .. } => Type::Int64,
            Self::Date => Type::Date,
            Self::Time => Type::Time,
            Self::DateTime => Type::DateTime,
        }
    }

    fn extract(self, call: Call<'_>) -> Fallible<ArrayRef> {
        match self {
            Self::OfDate(part) => map_civil(call, |civil| Ok(i64::from(part(split_days(civil).0)))),
            Self::Week(first) => map_civil(call, |civil| {
                let days = split_days(civil).0;
                Ok(i64::from((days_into_year(days) + 7 - days_since(first, days)) / 7))
            }),
            Self::OfTime { unit, within } => {
                map_civil(call, |civil| Ok(civil.rem_euclid(within) / unit))
            }
            Self::Date => date_in_zone(call),
            Self::Time => map_civil(call, |civil| Ok(split_days(civil).1)),
            Self::DateTime => map_civil(call, in_range),
        }
    }
}

/// Days since the last `weekday`, counted from Sunday as 0. 1970 began on a Thursday.
fn days_since(weekday: i32, days: i32) -> i32 {
    (days + 4 - weekday).rem_euclid(7)
}

fn days_into_year(days: i32) -> i32 {
    days - days_from_civil(civil_from_days(days).0, 1, 1)
}

/// An ISO week starts on Monday and belongs to the year of its Thursday.
fn iso_thursday(days: i32) -> i32 {
    days - days_since(1, days) + 3
}

/// `EXTRACT(part FROM value [AT TIME ZONE zone])`.
pub fn extract(part: &str, value: Typed, zone: Option<Typed>) -> Fallible<Typed> {
    let name = part.to_ascii_uppercase();
    let part = Part::from_name(&name)
        .ok_or_else(|| format!("A valid date part name is required but found {name}"))?;
    let ty = if value.is_null_literal() {
        Type::Timestamp
    } else {
        value.ty.scalar().unwrap_or(Type::Struct)
    };
    let fits = match &zone {
        Some(zone) => ty == Type::Timestamp && coerce::cost(zone, &Type::String.into()).is_some(),
        None => matches!(ty, Type::Date | Type::Time | Type::DateTime | Type::Timestamp),
    };
    let args: Vec<_> = [value].into_iter().chain(zone).collect();
    if !fits {
        let types = type_names(&args);
        return Err(format!(
            "No matching signature for function EXTRACT for argument types: {types}"
        ));
    }
    if !part.is_in(ty) {
        return Err(format!(
            "EXTRACT from {} does not support the {name} date part",
            ty.sql_name()
        ));
    }
    // The other three types are all microseconds.
    let types = [if ty == Type::Date { Type::DateTime } else { ty }, Type::String];
    let args = args.into_iter().zip(types).map(|(arg, ty)| coerce::coerce(arg, &ty.into()));
    let args = args.collect::<Fallible<_>>()?;
    Ok(kernel(format!("EXTRACT_{name}"), args, part.returns(), move |call| part.extract(call)))
}

/// Applies `f` to the first argument as a civil time, in the zone that a second one names.
fn map_civil<R: Output>(call: Call<'_>, f: impl Fn(i64) -> Fallible<R>) -> Fallible<ArrayRef> {
    let mut last_zone = ("UTC", TimeZone::UTC);
    call.map(|(micros, zone): (i64, Option<&str>)| {
        let Some(name) = zone else { return f(micros) };
        if name != last_zone.0 {
            let zone = parse_time_zone(name).ok_or_else(|| format!("Invalid time zone: {name}"))?;
            last_zone = (name, zone);
        }
        f(calendar::instant_to_civil(micros, &last_zone.1))
    })
}

fn in_range(civil: i64) -> Fallible<i64> {
    let out_of_range = || "The timestamp is out of range in this time zone".to_owned();
    calendar::in_range(civil).then_some(civil).ok_or_else(out_of_range)
}

pub(crate) fn date_in_zone(call: Call<'_>) -> Fallible<ArrayRef> {
    map_civil(call, |civil| Ok(split_days(in_range(civil)?).0))
}

/// The text is read as a TIMESTAMP.
pub(crate) fn date_of_text(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|text: &str| {
        Ok(match cast_from_string(text, Type::Timestamp)? {
            Value::Int(micros) => Value::Int(split_days(micros).0.into()),
            other => other,
        })
    })
}

pub(crate) fn date_from_parts(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(year, month, day): (i64, i64, i64)| {
        let date = || {
            let (month, day) = (month.try_into().ok()?, day.try_into().ok()?);
            calendar::checked_days_from_civil(year.try_into().ok()?, month, day)
        };
        date().ok_or_else(|| {
            format!("Input calculates to invalid date: {year:04}-{month:02}-{day:02}")
        })
    })
}

pub(crate) fn add_days(date: i32, days: i64) -> Fallible<i32> {
    let sum = i32::try_from(days).ok().and_then(|days| date.checked_add(days));
    sum.filter(|sum| (MIN_DATE..=MAX_DATE).contains(sum)).ok_or_else(|| {
        let date = shown(&Value::Int(date.into()), Type::Date);
        format!("Adding {days} DAY to date {date} causes overflow")
    })
}

//! Moments from their parts, from numbers and from each other.

use arrow::array::ArrayRef;
use loadbay_schema::Type;
use loadbay_schema::calendar::{self, MICROS_PER_MINUTE, split_days};
use loadbay_schema::text::{Value, cast_from_string};

use super::civil::{self, midnight};
use super::values::{Micros, moment_type};
use super::zone::Zones;
use crate::kernel::Call;
use crate::math::exact::shown;
use crate::signature::Invocation;
use crate::values::Output;
use crate::{Fallible, Typed};

/// Applies `f` to the first argument as a civil time, in the zone that a second one names.
pub(super) fn map_civil<R: Output>(
    call: Call<'_>,
    f: impl Fn(i64) -> Fallible<R>,
) -> Fallible<ArrayRef> {
    let mut zones = Zones::new();
    call.map(|(Micros(moment), zone)| f(zones.civil(moment, zone)?))
}

fn in_range(moment: i64) -> Fallible<Micros> {
    let out_of_range = || "The timestamp is out of range in this time zone".to_owned();
    civil::checked(moment).map(Micros).ok_or_else(out_of_range)
}

/// What a calendar or a clock shows, as the type that the call returns.
pub(super) fn to_civil(call: Call<'_>) -> Fallible<ArrayRef> {
    match moment_type(call.returns) {
        Type::Time => map_civil(call, |civil| Ok(split_days(civil).1)),
        _ => map_civil(call, in_range),
    }
}

pub(super) fn to_timestamp(call: Call<'_>) -> Fallible<ArrayRef> {
    let mut zones = Zones::new();
    call.map(|(Micros(civil), zone)| in_range(zones.instant(civil, zone)?))
}

pub(super) fn current(mut call: Invocation<'_>) -> Fallible<Typed> {
    call.args.insert(0, Typed::constant(Some(Value::Int(call.environment.now)), Type::Timestamp));
    Ok(call.kernel(to_civil))
}

fn read(text: &str, ty: Type) -> Fallible<Micros> {
    match cast_from_string(text, ty)? {
        Value::Int(stored) => Ok(Micros::from_stored(stored, ty)),
        _ => unreachable!("moments are stored as integers"),
    }
}

/// The text is read as a `ty`.
pub(super) fn from_text(call: Call<'_>, ty: Type) -> Fallible<ArrayRef> {
    call.map(|text: &str| read(text, ty))
}

/// Text may have a zone of its own only if no other is given.
pub(super) fn timestamp_from_text(call: Call<'_>) -> Fallible<ArrayRef> {
    let mut zones = Zones::new();
    call.map(|(text, zone): (&str, Option<&str>)| {
        if zone.is_none() {
            return read(text, Type::Timestamp);
        }
        let Micros(civil) = read(text, Type::DateTime).or_else(|_| {
            read(text, Type::Timestamp)?;
            Err(format!("Timezone is not allowed in \"{text}\" when one is given"))
        })?;
        in_range(zones.instant(civil, zone)?)
    })
}

pub(super) fn timestamp_to_text(call: Call<'_>) -> Fallible<ArrayRef> {
    let mut zones = Zones::new();
    call.map(|(Micros(instant), zone)| {
        let east = zones.minutes_east(instant, zone)?;
        let civil = shown(&Value::Int(instant + east * MICROS_PER_MINUTE), Type::DateTime);
        let sign = if east < 0 { '-' } else { '+' };
        Ok(match (east.abs() / 60, east.abs() % 60) {
            (hours, 0) => format!("{civil}{sign}{hours:02}"),
            (hours, minutes) => format!("{civil}{sign}{hours:02}:{minutes:02}"),
        })
    })
}

pub(super) fn date_of((year, month, day): (i64, i64, i64)) -> Fallible<Micros> {
    let days = || {
        let (month, day) = (month.try_into().ok()?, day.try_into().ok()?);
        calendar::checked_days_from_civil(year.try_into().ok()?, month, day)
    };
    let invalid = || format!("Input calculates to invalid date: {year:04}-{month:02}-{day:02}");
    days().map(midnight).map(Micros).ok_or_else(invalid)
}

pub(super) fn time_of((hour, minute, second): (i64, i64, i64)) -> Fallible<Micros> {
    if !matches!((hour, minute, second), (0..24, 0..60, 0..60)) {
        return Err(format!("Input calculates to invalid time: {hour:02}:{minute:02}:{second:02}"));
    }
    Ok(Micros(civil::time_of_day(hour, minute, second)))
}

pub(super) fn datetime_from_parts(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(year, month, day, hour, minute, second)| {
        Ok(date_of((year, month, day))?.0 + time_of((hour, minute, second))?.0)
    })
}

/// From a count of `unit` microseconds since 1970.
pub(super) fn from_unix(call: Call<'_>, unit: i64) -> Fallible<ArrayRef> {
    call.map(|count: i64| {
        let moment = count.checked_mul(unit).and_then(civil::checked).map(Micros);
        moment.ok_or_else(|| format!("Input value {count} is out of range of {}", call.returns))
    })
}

pub(super) fn to_unix(call: Call<'_>, unit: i64) -> Fallible<ArrayRef> {
    call.map(|Micros(moment)| Ok(moment.div_euclid(unit)))
}

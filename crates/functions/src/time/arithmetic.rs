//! Moving, counting and truncating by a date part. Each function follows its argument's type.

use std::iter::successors;

use arrow::array::ArrayRef;
use loadbay_schema::Type;

use super::civil;
use super::unit::{Purpose, Unit};
use super::values::{Micros, moment_type};
use super::zone::Zones;
use crate::array::generate::{arrays, up_to};
use crate::kernel::Call;
use crate::signature::Invocation;
use crate::{Fallible, Typed};

/// The first argument's type, and the unit that the keyword at `position` names if there is one.
fn type_and_unit(
    call: &Invocation<'_>,
    position: usize,
    purpose: Purpose,
    default: Unit,
) -> Fallible<(Type, Unit)> {
    let ty = moment_type(&call.args[0].ty);
    let name = call.args.get(position).and_then(Typed::as_text);
    Ok((ty, name.map_or(Ok(default), |name| Unit::of(name, call.name, ty, purpose))?))
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Forward = 1,
    Back = -1,
}

impl Direction {
    pub(super) fn apply(self, amount: i64) -> i128 {
        self as i128 * i128::from(amount)
    }

    pub(super) fn overflow(self, amount: &str, moment: Micros, ty: Type) -> String {
        let moment = moment.described(ty);
        match self {
            Self::Forward => format!("Adding {amount} to {moment} causes overflow"),
            Self::Back => format!("Subtracting {amount} from {moment} causes overflow"),
        }
    }
}

pub(super) fn shift(call: Invocation<'_>, direction: Direction) -> Fallible<Typed> {
    let (ty, unit) = type_and_unit(&call, 2, Purpose::Add, Unit::DAY)?;
    Ok(call.kernel(move |call| {
        call.map(|(moment, count, name): (Micros, i64, &str)| {
            let moved = unit.add(moment.0, direction.apply(count), ty).map(Micros);
            moved.ok_or_else(|| direction.overflow(&format!("{count} {name}"), moment, ty))
        })
    }))
}

pub(super) fn shift_date(date: Micros, days: i64, direction: Direction) -> Fallible<Micros> {
    let moved = Unit::DAY.add(date.0, direction.apply(days), Type::Date).map(Micros);
    moved.ok_or_else(|| direction.overflow(&format!("{days} DAY"), date, Type::Date))
}

/// Between timestamps this counts whole units, and between others the boundaries that are crossed.
pub(super) fn difference(call: Invocation<'_>) -> Fallible<Typed> {
    let (ty, unit) = type_and_unit(&call, 2, Purpose::Count, Unit::DAY)?;
    Ok(call.kernel(move |call| {
        call.map(|(Micros(end), Micros(start))| match (ty, unit) {
            (Type::Timestamp, Unit::Fixed(micros)) => Ok((end - start) / micros),
            _ => Ok(unit.period(end) - unit.period(start)),
        })
    }))
}

pub(super) fn truncate(call: Invocation<'_>) -> Fallible<Typed> {
    let (ty, unit) = type_and_unit(&call, 1, Purpose::Truncate, Unit::DAY)?;
    Ok(call.kernel(move |call| {
        let mut zones = Zones::new();
        call.map(|(moment, name, zone): (Micros, &str, Option<&str>)| {
            let civil = zones.civil(moment.0, zone)?;
            let start = unit.start(unit.period(civil));
            // Keeping the offset keeps apart the two hours that look alike when clocks go back.
            let start = match unit.is_within_day() {
                true => moment.0 - (civil - start),
                false => zones.instant(start, zone)?,
            };
            civil::checked(start).map(Micros).ok_or_else(|| {
                format!(
                    "Truncating {} to the nearest {name} causes underflow",
                    moment.described(ty)
                )
            })
        })
    }))
}

pub(super) fn last_day(call: Invocation<'_>) -> Fallible<Typed> {
    let (ty, unit) = type_and_unit(&call, 1, Purpose::Truncate, Unit::MONTH)?;
    if matches!(unit, Unit::Fixed(_)) {
        let name = call.args[1].as_text().unwrap_or_default();
        return Err(format!("LAST_DAY does not support the {name} date part"));
    }
    Ok(call.kernel(move |call| {
        call.map(|moment: Micros| {
            let last = civil::checked(unit.start(unit.period(moment.0) + 1) - 1).map(Micros);
            last.ok_or_else(|| format!("The last day for {} is out of range", moment.described(ty)))
        })
    }))
}

/// Each step starts from the element before, so a short month pulls later days of the month back.
pub(super) fn sequence(call: Invocation<'_>) -> Fallible<Typed> {
    let (ty, unit) = type_and_unit(&call, 3, Purpose::Add, Unit::DAY)?;
    let generate = move |call: Call<'_>| -> Fallible<ArrayRef> {
        arrays(call, |(start, end, count): (Micros, Micros, Option<i64>)| {
            let count = count.unwrap_or(1);
            let next = move |last: &Micros| unit.add(last.0, count.into(), ty).map(Micros);
            up_to(successors(Some(start), next), end, count.cmp(&0))
        })
    };
    Ok(call.kernel(generate))
}

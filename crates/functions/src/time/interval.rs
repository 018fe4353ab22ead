//! Making intervals, and arithmetic on them.

use std::fmt::Write;
use std::sync::Arc;

use arrow::array::ArrayRef;
use loadbay_schema::Type;
use loadbay_schema::calendar::{
    MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND,
};
use loadbay_schema::text::{Interval, Value};

use super::arithmetic::Direction;
use super::civil;
use super::unit::{Unit, invalid_part};
use super::values::Micros;
use crate::coerce::try_coerce;
use crate::kernel::{Call, kernel};
use crate::{Fallible, Literal, Typed};

/// Wherever an interval's months have to be weighed against its days.
const DAYS_PER_MONTH: i64 = 30;

/// `INTERVAL value FIRST [TO LAST]`, with the parts in upper case.
pub fn interval(value: Typed, first: &str, last: Option<&str>) -> Fallible<Typed> {
    let amount = match (&value.literal, last) {
        (Some(Literal::String(text)), _) => match text.parse() {
            Ok(count) if last.is_none() => Typed::integer_literal(count),
            _ => return literal(text, first, last),
        },
        (_, None) => value,
        (_, Some(_)) => return Err("An INTERVAL with TO takes a string literal".into()),
    };
    let unit = Unit::from_name(first).ok_or_else(|| invalid_part(first))?;
    if !unit.is_step() {
        return Err(format!("Invalid interval datetime field {first}"));
    }
    let ty = amount.ty.clone();
    let amount = try_coerce(amount, &Type::Int64.into()).unwrap_or_else(|| {
        Err(format!("Interval value must be coercible to INT64 type, but has type {ty}"))
    })?;
    let step = Literal::Step(Arc::new(amount.clone()), first.to_owned());
    let spans = move |call: Call<'_>| call.map(|count| scale(one(unit), count));
    Ok(kernel(format!("INTERVAL_{first}"), vec![amount], Type::Interval, spans).written_as(step))
}

fn literal(text: &str, first: &str, last: Option<&str>) -> Fallible<Typed> {
    let position = |name| Interval::FIELDS.iter().position(|field| *field == name);
    let fields = match (position(first), last.map(position)) {
        (Some(first), Some(Some(last))) if first < last => first..=last,
        (Some(only), None) => only..=only,
        (None, None) => return Err(format!("Invalid INTERVAL value '{text}'")),
        (_, Some(_)) => {
            let last = last.unwrap_or_default();
            return Err(format!("Invalid interval datetime fields: {first} TO {last}"));
        }
    };
    let stored = Interval::parse_fields(text, fields)?.to_string();
    Ok(Typed::constant(Some(Value::Bytes(stored.as_bytes().into())), Type::Interval))
}

fn one(unit: Unit) -> Interval {
    let zero = Interval::default();
    match unit {
        Unit::DAY => Interval { days: 1, ..zero },
        Unit::Fixed(micros) => Interval { micros, ..zero },
        Unit::Week(_) => Interval { days: 7, ..zero },
        Unit::Months(months) => Interval { months: months.into(), ..zero },
        Unit::IsoYear => Interval { months: 12, ..zero },
    }
}

pub(super) fn make(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(year, month, day, hour, minute, second): (i64, i64, i64, i64, i64, i64)| {
        let [year, month, day, hour, minute, second] =
            [year, month, day, hour, minute, second].map(i128::from);
        let seconds = hour * 3600 + minute * 60 + second;
        Interval::new(year * 12 + month, day, seconds * i128::from(MICROS_PER_SECOND))
    })
}

/// The microseconds by which intervals are compared.
pub(super) fn length(Interval { months, days, micros }: Interval) -> i64 {
    (months * DAYS_PER_MONTH + days) * MICROS_PER_DAY + micros
}

pub(super) fn combine(a: Interval, b: Interval, direction: Direction) -> Fallible<Interval> {
    let sum = |a: i64, b| i128::from(a) + direction.apply(b);
    Interval::new(sum(a.months, b.months), sum(a.days, b.days), sum(a.micros, b.micros))
}

pub(super) fn scale(span: Interval, factor: i64) -> Fallible<Interval> {
    let scaled = |part: i64| i128::from(part) * i128::from(factor);
    Interval::new(scaled(span.months), scaled(span.days), scaled(span.micros))
}

pub(super) fn divide(span: Interval, divisor: i64) -> Fallible<Interval> {
    quotient([span.months, span.days, span.micros].map(i128::from), divisor.into())
}

/// What is left of each part passes down to the next.
pub(crate) fn quotient([months, days, micros]: [i128; 3], divisor: i128) -> Fallible<Interval> {
    if divisor == 0 {
        return Err("Interval division by zero".into());
    }
    let days = months % divisor * i128::from(DAYS_PER_MONTH) + days;
    let micros = days % divisor * i128::from(MICROS_PER_DAY) + micros;
    Interval::new(months / divisor, days / divisor, micros / divisor)
}

/// Carries `small` into `large`, of which one holds `ratio`, and gives both the same sign.
fn carry(large: i64, small: i64, ratio: i64) -> (i64, i64) {
    let total = large * ratio + small;
    (total / ratio, total % ratio)
}

pub(super) fn justify_hours(span: Interval) -> Fallible<Interval> {
    let (days, micros) = carry(span.days, span.micros, MICROS_PER_DAY);
    Interval::new(span.months.into(), days.into(), micros.into())
}

pub(super) fn justify_days(span: Interval) -> Fallible<Interval> {
    let (months, days) = carry(span.months, span.days, DAYS_PER_MONTH);
    Interval::new(months.into(), days.into(), span.micros.into())
}

pub(super) fn justify(span: Interval) -> Fallible<Interval> {
    let (days, micros) = carry(0, length(span), MICROS_PER_DAY);
    justify_days(Interval { months: 0, days, micros })
}

/// Months are added first, then days, then the time. `None` if a sum is out of range.
pub(super) fn checked_shift(moment: i64, span: Interval, direction: Direction) -> Option<i64> {
    let moment = civil::add_months(moment, direction.apply(span.months))?;
    let moment = Unit::DAY.add(moment, direction.apply(span.days), Type::DateTime)?;
    civil::checked(i128::from(moment) + direction.apply(span.micros))
}

pub(super) fn shift(
    moment: Micros,
    span: Interval,
    direction: Direction,
    ty: Type,
) -> Fallible<Micros> {
    if ty == Type::Timestamp && span.months != 0 {
        return Err(
            "TIMESTAMP +/- INTERVAL is not supported for intervals with non-zero MONTH or \
                    YEAR part."
                .into(),
        );
    }
    let moved = checked_shift(moment.0, span, direction).map(Micros);
    moved.ok_or_else(|| direction.overflow(&span.to_string(), moment, ty))
}

/// Between timestamps there are hours, but no days.
pub(super) fn between(end: Micros, start: Micros, ty: Type) -> Interval {
    let micros = end.0 - start.0;
    let (days, micros) =
        if ty == Type::Timestamp { (0, micros) } else { carry(0, micros, MICROS_PER_DAY) };
    Interval { months: 0, days, micros }
}

/// As an ISO 8601 duration.
pub(crate) fn duration(Interval { months, days, micros }: Interval) -> String {
    let mut out = String::from("P");
    let push = |out: &mut String, count: i64, unit: char| {
        if count != 0 {
            let _ = write!(out, "{count}{unit}");
        }
    };
    for (count, unit) in [(months / 12, 'Y'), (months % 12, 'M'), (days, 'D')] {
        push(&mut out, count, unit);
    }
    if micros != 0 {
        out.push('T');
        push(&mut out, micros / MICROS_PER_HOUR, 'H');
        push(&mut out, micros / MICROS_PER_MINUTE % 60, 'M');
        if micros % MICROS_PER_MINUTE != 0 {
            // Eight digits survive the trip through a float.
            let _ = write!(out, "{}S", (micros % MICROS_PER_MINUTE) as f64 / 1e6);
        }
    }
    if out == "P" { "P0Y".into() } else { out }
}

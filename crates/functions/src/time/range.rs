//! Functions of ranges.

use std::iter::successors;

use arrow::array::ArrayRef;
use loadbay_schema::Type;
use loadbay_schema::calendar::{MAX_TIMESTAMP, MIN_TIMESTAMP};
use loadbay_schema::text::{Interval, Range, cast_to_string};

use super::arithmetic::Direction;
use super::interval::checked_shift;
use super::values::{Micros, moment_type};
use crate::Fallible;
use crate::array::generate::arrays;
use crate::kernel::Call;
use crate::values::Nullable;

/// What stands for a missing bound.
const BEFORE_ALL: i64 = MIN_TIMESTAMP - 1;
const AFTER_ALL: i64 = MAX_TIMESTAMP + 1;

/// Reads the ranges of a call, whose first argument has the type of all of them.
#[derive(Clone, Copy)]
struct Ranges(Type);

impl Ranges {
    fn of(call: Call<'_>) -> Self {
        Self(moment_type(&call.types[0]))
    }

    fn read(self, text: &str) -> Fallible<Range> {
        Range::cast(text, self.0)
    }

    fn bounds(self, text: &str) -> Fallible<(i64, i64)> {
        let Range { start, end } = self.read(text)?;
        Ok((start.unwrap_or(BEFORE_ALL), end.unwrap_or(AFTER_ALL)))
    }

    fn intersection(self, a: &str, b: &str) -> Fallible<Option<Range>> {
        let (a, b) = (self.read(a)?, self.read(b)?);
        Ok(Range::new(a.start.max(b.start), a.end.into_iter().chain(b.end).min()).ok())
    }
}

pub(super) fn order_keys(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|text| {
        let (start, end) = Ranges::of(call).bounds(text)?;
        Ok((i128::from(start) << 64) + i128::from(end))
    })
}

pub(crate) fn from_text(call: Call<'_>) -> Fallible<ArrayRef> {
    let element = moment_type(call.returns);
    call.map(|text| Ok(Range::cast(text, element)?.text(element)))
}

pub(crate) fn to_text(call: Call<'_>) -> Fallible<ArrayRef> {
    let ranges = Ranges::of(call);
    call.map(|text| Ok(ranges.read(text)?.spelt(|bound, out| cast_to_string(bound, ranges.0, out))))
}

pub(super) fn make(call: Call<'_>) -> Fallible<ArrayRef> {
    let element = moment_type(call.returns);
    let stored = |Nullable(bound): Nullable<Micros>| bound.map(|bound| bound.stored(element));
    call.map(|(start, end)| Ok(Range::new(stored(start), stored(end))?.text(element)))
}

pub(super) fn bound(call: Call<'_>, which: fn(Range) -> Option<i64>) -> Fallible<ArrayRef> {
    let ranges = Ranges::of(call);
    call.map(|text| Ok(which(ranges.read(text)?).map(|it| Micros::from_stored(it, ranges.0))))
}

pub(super) fn contains_range(call: Call<'_>) -> Fallible<ArrayRef> {
    let ranges = Ranges::of(call);
    call.map(|(outer, inner)| {
        let (outer, inner) = (ranges.bounds(outer)?, ranges.bounds(inner)?);
        Ok(outer.0 <= inner.0 && inner.1 <= outer.1)
    })
}

pub(super) fn contains_moment(call: Call<'_>) -> Fallible<ArrayRef> {
    let ranges = Ranges::of(call);
    call.map(|(range, moment): (&str, Micros)| {
        let (start, end) = ranges.bounds(range)?;
        Ok((start..end).contains(&moment.stored(ranges.0)))
    })
}

pub(super) fn overlaps(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(a, b)| Ok(Ranges::of(call).intersection(a, b)?.is_some()))
}

pub(super) fn intersect(call: Call<'_>) -> Fallible<ArrayRef> {
    let ranges = Ranges::of(call);
    call.map(|(a, b)| match ranges.intersection(a, b)? {
        Some(shared) => Ok(shared.text(ranges.0)),
        None => Err(format!("Provided RANGE inputs: {a} and {b} do not overlap")),
    })
}

pub(super) fn split(call: Call<'_>) -> Fallible<ArrayRef> {
    let ranges @ Ranges(ty) = Ranges::of(call);
    arrays(call, |(range, step, keeps_partial): (&str, Interval, Option<bool>)| {
        check_step(step, ty)?;
        let Range { start: Some(start), end: Some(end) } = ranges.read(range)? else {
            return Err("input RANGE cannot have UNBOUNDED endpoints".into());
        };
        let piece_from = move |start| {
            let next = checked_shift(Micros::from_stored(start, ty).0, step, Direction::Forward);
            (start, next.map_or(AFTER_ALL, |next| Micros(next).stored(ty)))
        };
        let pieces = successors(Some(piece_from(start)), move |&(_, next)| {
            (next < end).then(|| piece_from(next))
        });
        Ok(pieces.filter(move |&(_, next)| next <= end || keeps_partial.unwrap_or(true)).map(
            move |(start, next)| Range { start: Some(start), end: Some(next.min(end)) }.text(ty),
        ))
    })
}

fn check_step(Interval { months, days, micros }: Interval, ty: Type) -> Result<(), &'static str> {
    match (ty, months, days, micros) {
        (Type::Date, ..) if micros != 0 => Err("step cannot have a time part for a RANGE<DATE>"),
        (Type::Timestamp, ..) if months != 0 => {
            Err("step cannot have a MONTH or YEAR part for a RANGE<TIMESTAMP>")
        }
        _ if months.min(days).min(micros) < 0 => Err("step cannot be negative"),
        (_, 0, 0, 0) => Err("step cannot be 0"),
        (_, 0, _, _) | (_, _, 0, 0) => Ok(()),
        _ => Err("step should either have the Y-M part or the D (H:M:S[.F]) part"),
    }
}

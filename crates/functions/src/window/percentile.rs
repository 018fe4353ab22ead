//! PERCENTILE_CONT and PERCENTILE_DISC.

use arrow::array::{Array, ArrayRef};
use loadbay_schema::text::Value;
use loadbay_schema::{RoundingMode, i256};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use super::table::{Clause, check};
use crate::aggregate::{Aggregate, Frames, constant};
use crate::math::exact::{self, Exact, float_as_ratio, ratio_as_float};
use crate::signature::Invocation;
use crate::values::{Input, Output};
use crate::{Fallible, Nulls, Typed};

/// A number from 0 to 1, exactly.
pub(super) struct Fraction {
    part: BigInt,
    whole: BigInt,
}

impl Fraction {
    fn percentile(call: &Invocation<'_>) -> Fallible<Self> {
        let what = format!("Argument 2 to {}", call.name);
        let ratio = match constant(&call.args[1], &what)?.as_value() {
            Some(Value::Float(number)) if number.is_finite() => Some(float_as_ratio(number)),
            Some(Value::Numeric(units)) => Some((units.big(), i128::UNITS.into())),
            Some(Value::BigNumeric(units)) => Some((units.big(), i256::UNITS.into())),
            _ => None,
        };
        let ratio = ratio.filter(|(part, whole)| !part.is_negative() && part <= whole);
        let (part, whole) = ratio.ok_or_else(|| format!("{what} must be in [0, 1]"))?;
        Ok(Self { part, whole })
    }

    /// This much of `count`, as a whole number and what is left.
    fn of(&self, count: usize) -> (usize, Self) {
        let product = &self.part * count;
        let floor = (&product / &self.whole).to_usize().unwrap_or(count);
        (floor, Self { part: product % &self.whole, whole: self.whole.clone() })
    }
}

pub(super) trait Continuous: for<'a> Input<'a> + Output {
    /// The value that lies `way` from this one to `next`.
    fn towards(self, next: Self, way: &Fraction) -> Option<Self>;
}

impl Continuous for f64 {
    fn towards(self, next: Self, Fraction { part, whole }: &Fraction) -> Option<Self> {
        let mixed =
            self * ratio_as_float(&(whole - part), whole) + next * ratio_as_float(part, whole);
        Some(if self == next { self } else { mixed })
    }
}

impl<T: Exact> Continuous for T {
    fn towards(self, next: Self, Fraction { part, whole }: &Fraction) -> Option<Self> {
        let mixed = self.big() * (whole - part) + next.big() * part;
        T::from_big(&exact::divide(mixed, whole.clone(), RoundingMode::RoundHalfAwayFromZero))
    }
}

pub(super) fn continuous<T: Continuous>(call: Invocation<'_>) -> Fallible<Typed> {
    lower(call, |frames, percentile| {
        let (values, read) = (&frames.columns[0], T::reader(frames.columns));
        let value = |row| values.is_valid(row).then(|| read(row));
        frames.map(|rows| {
            let Some(last) = rows.len().checked_sub(1) else { return Ok(None) };
            let (before, way) = percentile.of(last);
            let row = rows.start + before;
            Ok(match value(row) {
                low if way.part.is_zero() => low,
                // NULLs sort first.
                Some(low) => low.towards(read(row + 1), &way),
                None => value(row + 1),
            })
        })
    })
}

pub(super) fn discrete(call: Invocation<'_>) -> Fallible<Typed> {
    lower(call, |frames, percentile| {
        frames.pick(|mut rows| {
            let (before, way) = percentile.of(rows.len());
            rows.nth(before.saturating_sub(way.part.is_zero().into()))
        })
    })
}

fn lower(
    call: Invocation<'_>,
    reduce: fn(Frames<'_>, &Fraction) -> Fallible<ArrayRef>,
) -> Fallible<Typed> {
    check(&call, Clause::Forbidden, Clause::Forbidden)?;
    let percentile = Fraction::percentile(&call)?;
    let aggregate = Aggregate::new(move |frames| reduce(frames, &percentile));
    aggregate.sorted().by_default(Nulls::Ignore).call(call)
}

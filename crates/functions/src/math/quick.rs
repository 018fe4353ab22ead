//! Arithmetic on whole columns, without a branch for each row.
//!
//! Each function here computes every row, NULL or not, and notes whether any result is in doubt.
//! Only then does the caller's careful loop run, which knows about NULLs, errors and large values.

use std::iter::zip;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use arrow::datatypes::ArrowNativeType;

use super::exact::Exact;
use crate::Fallible;
use crate::kernel::Call;
use crate::values::{Input, Output, natives};

/// A result, and whether it may be wrong.
pub(crate) type Guess<T> = (T, bool);

const UNITS: i64 = i128::UNITS as i64;
const NUMERIC_LIMIT: i128 = 10_i128.pow(38);

pub(crate) fn unary<'a, T: ArrowNativeType + Input<'a>, R: Output>(
    call: Call<'a>,
    guess: impl Fn(T) -> Guess<R>,
    careful: impl Fn(T) -> Fallible<R>,
) -> Fallible<ArrayRef> {
    let column = call.column(0);
    let guessed =
        collect(call, natives(&column).iter().map(|x| guess(*x)), column.nulls().cloned());
    guessed.map_or_else(|| call.map(careful), Ok)
}

pub(super) fn binary<T: ArrowNativeType + Output>(
    call: Call<'_>,
    f: impl Fn(T, T) -> Guess<T>,
) -> Option<ArrayRef> {
    let [left, right] = call.args else { return None };
    let (lefts, rights) = (natives::<T>(left), natives::<T>(right));
    match (&lefts[..], &rights[..]) {
        _ if lefts.len() == call.rows && rights.len() == call.rows => {
            let nulls = NullBuffer::union(left.nulls(), right.nulls());
            collect(call, zip(&lefts[..], &rights[..]).map(|(a, b)| f(*a, *b)), nulls)
        }
        (&[a], rights) if rights.len() == call.rows && left.is_valid(0) => {
            collect(call, rights.iter().map(|b| f(a, *b)), right.nulls().cloned())
        }
        (lefts, &[b]) if lefts.len() == call.rows && right.is_valid(0) => {
            collect(call, lefts.iter().map(|a| f(*a, b)), left.nulls().cloned())
        }
        _ => None,
    }
}

#[inline]
fn collect<R: Output>(
    call: Call<'_>,
    guesses: impl Iterator<Item = Guess<R>>,
    nulls: Option<NullBuffer>,
) -> Option<ArrayRef> {
    let mut any_in_doubt = false;
    let values = Vec::from_iter(guesses.map(|(value, is_in_doubt)| {
        any_in_doubt |= is_in_doubt;
        value
    }));
    (!any_in_doubt).then(|| R::array(values, nulls, call.returns))
}

/// The overflow test is spelt in bits, since `overflowing_add` keeps a loop from being vectorized.
#[inline]
pub(super) fn add_integers(a: i64, b: i64) -> Guess<i64> {
    let sum = a.wrapping_add(b);
    (sum, (a ^ sum) & (b ^ sum) < 0)
}

#[inline]
pub(super) fn subtract_integers(a: i64, b: i64) -> Guess<i64> {
    let difference = a.wrapping_sub(b);
    (difference, (a ^ b) & (a ^ difference) < 0)
}

/// A sum or a difference of NUMERICs. One that has wrapped around is still out of range.
#[inline]
pub(super) fn numeric(units: i128) -> Guess<i128> {
    (units, units <= -NUMERIC_LIMIT || NUMERIC_LIMIT <= units)
}

/// For NUMERICs below nine billion. With each split at the point, only the product of the two
/// fractions needs rounding, and every division is of 64 bits by a constant.
#[inline]
pub(super) fn multiply_numerics(wide_a: i128, wide_b: i128) -> Guess<i128> {
    let (a, b) = (wide_a as i64, wide_b as i64);
    let fractions = (a % UNITS) * (b % UNITS);
    let half = if fractions < 0 { -UNITS / 2 } else { UNITS / 2 };
    let by_fraction = (a / UNITS) * (b % UNITS) + (fractions + half) / UNITS;
    let product = i128::from(a) * i128::from(b / UNITS) + i128::from(by_fraction);
    (product, (i128::from(a) != wide_a) | (i128::from(b) != wide_b))
}

#[inline]
pub(super) fn float(result: f64) -> Guess<f64> {
    (result, !result.is_finite())
}

#[inline]
pub(crate) fn integer_to_numeric(integer: i64) -> Guess<i128> {
    (i128::from(integer) * i128::UNITS, false)
}

/// Where the units are exact as a float, the division is the only rounding.
#[inline]
pub(crate) fn numeric_to_float(units: i128) -> Guess<f64> {
    (units as i64 as f64 / UNITS as f64, units.unsigned_abs() >= 1 << f64::MANTISSA_DIGITS)
}

#[cfg(test)]
mod tests {
    use loadbay_schema::RoundingMode::RoundHalfAwayFromZero;

    use super::*;
    use crate::math::exact::divide;

    #[test]
    fn guesses_agree_with_wide_arithmetic() {
        let mut random = fastrand::Rng::with_seed(5);
        let edges = [0, 1, -1, UNITS / 2, -UNITS / 2, UNITS - 1, i64::MIN, i64::MAX];
        let mut operands = Vec::from(edges);
        operands.extend((0..300).map(|_| random.i64(..) >> random.u32(..64)));
        for (a, b) in operands.iter().flat_map(|a| operands.iter().map(|b| (*a, *b))) {
            let sure = |(value, is_in_doubt): Guess<i64>| (!is_in_doubt).then_some(value);
            assert_eq!(sure(add_integers(a, b)), a.checked_add(b));
            assert_eq!(sure(subtract_integers(a, b)), a.checked_sub(b));
            let (a, b) = (i128::from(a), i128::from(b));
            let product = divide(a * b, i128::UNITS, RoundHalfAwayFromZero);
            assert_eq!(multiply_numerics(a, b), (product, false));
        }
    }
}

//! ROUND.

use arrow::array::ArrayRef;
use loadbay_schema::RoundingMode::{RoundHalfAwayFromZero, RoundHalfEven};
use loadbay_schema::i256;
use num_bigint::BigInt;

use super::arithmetic::shown;
use super::exact::{Exact, divide, float_as_ratio, ratio_as_float};
use crate::Fallible;
use crate::kernel::Call;

/// Rounding to more places than this, either side of the point, changes nothing further.
const MAX_PLACES: i64 = 400;

fn power_of_ten(exponent: i64) -> BigInt {
    BigInt::from(10).pow(exponent.clamp(0, MAX_PLACES) as u32)
}

pub(crate) fn decimal<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(x, places, mode): (T, Option<i64>, Option<&str>)| {
        let mode = match mode {
            None | Some("ROUND_HALF_AWAY_FROM_ZERO") => RoundHalfAwayFromZero,
            Some("ROUND_HALF_EVEN") => RoundHalfEven,
            Some(other) => return Err(format!("Invalid rounding mode: {other:?}")),
        };
        let places = places.unwrap_or(0);
        let dropped = i64::from(T::SCALE).saturating_sub(places).max(0);
        let rounded = match x.widen().to_i128() {
            Some(units) if dropped <= 30 && units.unsigned_abs() < 1 << 126 => {
                let step = 10_i128.pow(dropped as u32);
                T::narrow(i256::from_i128(divide(units, step, mode) * step))
            }
            _ => {
                let step = power_of_ten(dropped);
                T::from_big(&(divide(x.big(), step.clone(), mode) * step))
            }
        };
        rounded.ok_or_else(|| format!("{} overflow: ROUND({}, {places})", T::NAME, x.shown()))
    })
}

pub(crate) fn float(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(x, places): (f64, Option<i64>)| {
        let places = places.unwrap_or(0);
        if places == 0 || !x.is_finite() {
            return Ok(x.round());
        }
        let rounded = round_quickly(x, places).unwrap_or_else(|| round_exactly(x, places));
        if rounded.is_infinite() {
            return Err(format!("double overflow: ROUND({}, {places})", shown(x)));
        }
        Ok(rounded)
    })
}

/// Float arithmetic is enough, unless the scaled value is itself inexact where it matters: 1.45 is
/// held as a little less, yet ten times that gives exactly 14.5.
fn round_quickly(x: f64, places: i64) -> Option<f64> {
    let scale = 10_u64.checked_pow(places.try_into().ok()?)? as f64;
    let scaled = x * scale;
    (scaled.abs() < (1_u64 << 52) as f64 && scaled.fract().abs() != 0.5)
        .then(|| scaled.round() / scale)
}

fn round_exactly(x: f64, places: i64) -> f64 {
    let (up, down) = (power_of_ten(places), power_of_ten(places.saturating_neg()));
    let (numerator, denominator) = float_as_ratio(x);
    let steps = divide(numerator * &up, denominator * &down, RoundHalfAwayFromZero);
    ratio_as_float(&(steps * down), &up).copysign(x)
}

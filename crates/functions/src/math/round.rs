//! ROUND, TRUNC, CEIL and FLOOR.

use arrow::array::ArrayRef;
use loadbay_schema::RoundingMode::{self, RoundHalfAwayFromZero, RoundHalfEven};
use loadbay_schema::i256;
use num_bigint::BigInt;
use num_traits::Signed;

use super::arithmetic::shown;
use super::exact::{Exact, divide, float_as_ratio, ratio_as_float};
use crate::Fallible;
use crate::kernel::Call;
use crate::signature::{BIGNUMERIC, FLOAT64, Function, INT64, NUMERIC, Overload, STRING, kernel};
use Toward::{Above, Below, Nearest, Zero};

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "ROUND",
        summary: "Rounded to a number of decimal places, halves away from zero unless the mode is \
                  `'ROUND_HALF_EVEN'`.",
        overloads: &[
            kernel(&[FLOAT64, INT64], FLOAT64, |call| float(call, NEAREST, f64::round)).optional(1),
            kernel(&[NUMERIC, INT64, STRING], NUMERIC, |call| decimal::<i128>(call, NEAREST))
                .optional(2),
            kernel(&[BIGNUMERIC, INT64, STRING], BIGNUMERIC, |call| decimal::<i256>(call, NEAREST))
                .optional(2),
        ],
    },
    Function {
        name: "TRUNC",
        summary: "Rounded towards zero, to a number of decimal places.",
        overloads: &[
            kernel(&[FLOAT64, INT64], FLOAT64, |call| float(call, Zero, f64::trunc)).optional(1),
            kernel(&[NUMERIC, INT64], NUMERIC, |call| decimal::<i128>(call, Zero)).optional(1),
            kernel(&[BIGNUMERIC, INT64], BIGNUMERIC, |call| decimal::<i256>(call, Zero))
                .optional(1),
        ],
    },
    Function { name: "CEIL", summary: "Rounded up to a whole number.", overloads: CEIL },
    Function { name: "CEILING", summary: "The same as CEIL.", overloads: CEIL },
    Function {
        name: "FLOOR",
        summary: "Rounded down to a whole number.",
        overloads: &[
            kernel(&[FLOAT64], FLOAT64, |call| call.map(|x: f64| Ok(x.floor()))),
            kernel(&[NUMERIC], NUMERIC, |call| decimal::<i128>(call, Below)),
            kernel(&[BIGNUMERIC], BIGNUMERIC, |call| decimal::<i256>(call, Below)),
        ],
    },
];

const CEIL: &[Overload] = &[
    kernel(&[FLOAT64], FLOAT64, |call| call.map(|x: f64| Ok(x.ceil()))),
    kernel(&[NUMERIC], NUMERIC, |call| decimal::<i128>(call, Above)),
    kernel(&[BIGNUMERIC], BIGNUMERIC, |call| decimal::<i256>(call, Above)),
];

/// Rounding to more places than this, either side of the point, changes nothing further.
const MAX_PLACES: i64 = 400;

#[derive(Clone, Copy)]
enum Toward {
    Nearest(RoundingMode),
    Zero,
    Above,
    Below,
}

const NEAREST: Toward = Nearest(RoundHalfAwayFromZero);

impl Toward {
    /// The whole number of steps in `number`. A step is positive.
    fn steps<N: Signed + Ord + Clone>(self, number: N, step: N) -> N {
        match self {
            Nearest(mode) => divide(number, step, mode),
            Above if number.is_positive() => (number - N::one()) / step + N::one(),
            Below if number.is_negative() => (number + N::one()) / step - N::one(),
            Zero | Above | Below => number / step,
        }
    }

    fn function(self) -> &'static str {
        match self {
            Nearest(_) => "ROUND",
            Zero => "TRUNC",
            Above => "CEIL",
            Below => "FLOOR",
        }
    }
}

fn power_of_ten(exponent: i64) -> BigInt {
    BigInt::from(10).pow(exponent.clamp(0, MAX_PLACES) as u32)
}

fn decimal<T: Exact>(call: Call<'_>, toward: Toward) -> Fallible<ArrayRef> {
    call.map(|(x, places, mode): (T, Option<i64>, Option<&str>)| {
        let toward = match mode {
            None | Some("ROUND_HALF_AWAY_FROM_ZERO") => toward,
            Some("ROUND_HALF_EVEN") => Nearest(RoundHalfEven),
            Some(other) => return Err(format!("Invalid rounding mode: {other:?}")),
        };
        let dropped = i64::from(T::SCALE).saturating_sub(places.unwrap_or(0)).max(0);
        let rounded = match x.widen().to_i128() {
            Some(units) if dropped <= 30 && units.unsigned_abs() < 1 << 126 => {
                let step = 10_i128.pow(dropped as u32);
                T::narrow(i256::from_i128(toward.steps(units, step) * step))
            }
            _ => {
                let step = power_of_ten(dropped);
                T::from_big(&(toward.steps(x.big(), step.clone()) * step))
            }
        };
        rounded.ok_or_else(|| {
            let places = places.map(|places| format!(", {places}")).unwrap_or_default();
            format!("{} overflow: {}({}{places})", T::NAME, toward.function(), x.shown())
        })
    })
}

/// `to_whole` rounds as `toward` does.
fn float(call: Call<'_>, toward: Toward, to_whole: impl Fn(f64) -> f64) -> Fallible<ArrayRef> {
    call.map(|(x, places): (f64, Option<i64>)| {
        let places = places.unwrap_or(0);
        if places == 0 || !x.is_finite() {
            return Ok(to_whole(x));
        }
        let rounded = match scale(x, places, toward) {
            Some(scale) => to_whole(x * scale) / scale,
            None => round_exactly(x, places, toward),
        };
        if rounded.is_infinite() {
            return Err(format!("double overflow: ROUND({}, {places})", shown(x)));
        }
        Ok(rounded)
    })
}

/// Float arithmetic is enough, unless the scaled value is itself inexact where it matters: 1.45 is
/// held as a little less, yet ten times that gives exactly 14.5.
fn scale(x: f64, places: i64, toward: Toward) -> Option<f64> {
    let scale = 10_u64.checked_pow(places.try_into().ok()?)? as f64;
    let (scaled, turning_point) = (x * scale, if let Nearest(_) = toward { 0.5 } else { 0.0 });
    (scaled.abs() < (1_u64 << 52) as f64 && scaled.fract().abs() != turning_point).then_some(scale)
}

fn round_exactly(x: f64, places: i64, toward: Toward) -> f64 {
    let (up, down) = (power_of_ten(places), power_of_ten(places.saturating_neg()));
    let (numerator, denominator) = float_as_ratio(x);
    let steps = toward.steps(numerator * &up, denominator * &down);
    ratio_as_float(&(steps * down), &up).copysign(x)
}

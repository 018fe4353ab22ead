//! Powers, roots and logarithms. Those of decimals are rounded once, halves away from zero.

use arrow::array::ArrayRef;
use loadbay_schema::RoundingMode::RoundHalfAwayFromZero;
use loadbay_schema::i256;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use super::arithmetic::{finite, shown};
use super::exact::{Exact, divide};
use super::fixed::Fixed;
use crate::Fallible;
use crate::kernel::Call;
use crate::signature::{BIGNUMERIC, FLOAT64, Function, NUMERIC, Overload, kernel};

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "SQRT",
        summary: "The square root.",
        overloads: &[
            kernel(&[FLOAT64], FLOAT64, |call| {
                call.map(
                    |x: f64| if x < 0.0 { Err(negative_root(&shown(x))) } else { Ok(x.sqrt()) },
                )
            }),
            kernel(&[NUMERIC], NUMERIC, sqrt::<i128>),
            kernel(&[BIGNUMERIC], BIGNUMERIC, sqrt::<i256>),
        ],
    },
    Function {
        name: "CBRT",
        summary: "The cube root.",
        overloads: &[kernel(&[FLOAT64], FLOAT64, |call| call.map(|x: f64| Ok(x.cbrt())))],
    },
    Function {
        name: "POW",
        summary: "The first number to the power of the second.",
        overloads: POW,
    },
    Function { name: "POWER", summary: "The same as POW.", overloads: POW },
    Function {
        name: "EXP",
        summary: "e to a power.",
        overloads: &[
            kernel(&[FLOAT64], FLOAT64, |call| call.map(|x: f64| finite("EXP", [x], x.exp()))),
            kernel(&[NUMERIC], NUMERIC, exp::<i128>),
            kernel(&[BIGNUMERIC], BIGNUMERIC, exp::<i256>),
        ],
    },
    Function {
        name: "LN",
        summary: "The natural logarithm.",
        overloads: &[
            kernel(&[FLOAT64], FLOAT64, |call| call.map(|x| float_log((x, None)))),
            kernel(&[NUMERIC], NUMERIC, |call| call.map(|x| log::<i128>((x, None)))),
            kernel(&[BIGNUMERIC], BIGNUMERIC, |call| call.map(|x| log::<i256>((x, None)))),
        ],
    },
    Function {
        name: "LOG",
        summary: "The logarithm to a base, or else the natural one.",
        overloads: &[
            kernel(&[FLOAT64, FLOAT64], FLOAT64, |call| call.map(float_log)).optional(1),
            kernel(&[NUMERIC, NUMERIC], NUMERIC, |call| call.map(log::<i128>)).optional(1),
            kernel(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, |call| call.map(log::<i256>)).optional(1),
        ],
    },
    Function {
        name: "LOG10",
        summary: "The logarithm to base 10.",
        overloads: &[
            kernel(&[FLOAT64], FLOAT64, |call| call.map(|x: f64| finite("LOG10", [x], x.log10()))),
            kernel(&[NUMERIC], NUMERIC, log10::<i128>),
            kernel(&[BIGNUMERIC], BIGNUMERIC, log10::<i256>),
        ],
    },
];

const POW: &[Overload] = &[
    kernel(&[FLOAT64, FLOAT64], FLOAT64, |call| {
        call.map(|(x, y): (f64, f64)| finite("POW", [x, y], x.powf(y)))
    }),
    kernel(&[NUMERIC, NUMERIC], NUMERIC, |call| call.map(pow::<i128>)),
    kernel(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, |call| call.map(pow::<i256>)),
];

/// Up to this whole exponent, multiplying out is quicker than a logarithm.
const MAX_MULTIPLIED: u32 = 32;

fn negative_root(x: &str) -> String {
    format!("Argument to SQRT cannot be negative: {x}")
}

fn float_log((x, base): (f64, Option<f64>)) -> Fallible<f64> {
    match base {
        None => finite("LN", [x], x.ln()),
        Some(base) if base.is_finite() && base > 0.0 => finite("LOG", [x, base], x.log(base)),
        Some(base) => finite("LOG", [x, base], f64::NAN),
    }
}

/// `units` as the result of a function, if they are in range.
fn result<T: Exact>(function: &str, args: &[T], units: Option<BigInt>) -> Fallible<T> {
    units.and_then(|units| T::from_big(&units)).ok_or_else(|| {
        let args = Vec::from_iter(args.iter().map(|arg| arg.shown())).join(", ");
        format!("{} overflow: {function}({args})", T::NAME)
    })
}

fn sqrt<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|x: T| {
        if x < T::ZERO {
            return Err(negative_root(&x.shown()));
        }
        let halves = (x.big() * T::UNITS * 4_u32).sqrt();
        result("SQRT", &[x], Some((halves + 1) / 2))
    })
}

fn exp<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|x: T| result("EXP", &[x], Fixed::of(x).exp().map(Fixed::units)))
}

fn ln<T: Exact>(x: T) -> Fallible<Fixed<T>> {
    if x <= T::ZERO {
        return Err(format!("A logarithm is undefined for zero or negative value: {}", x.shown()));
    }
    Ok(Fixed::ln(&x.big()))
}

fn log<T: Exact>((x, base): (T, Option<T>)) -> Fallible<T> {
    match base {
        None => result("LN", &[x], Some(ln(x)?.units())),
        Some(base) if base.widen() == i256::from_i128(T::UNITS) => {
            Err("A logarithm is undefined when base equals 1".to_owned())
        }
        Some(base) => result("LOG", &[x, base], Some(ln(x)?.over(&ln(base)?).units())),
    }
}

fn log10<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    let ln_10 = Fixed::ln(&(BigInt::from(T::UNITS) * 10));
    call.map(|x: T| result("LOG10", &[x], Some(ln(x)?.over(&ln_10).units())))
}

fn pow<T: Exact>((x, y): (T, T)) -> Fallible<T> {
    let (base, one) = (x.big().abs(), BigInt::from(T::UNITS));
    let whole = (y.big() % &one).is_zero().then(|| y.big() / &one);
    if x.is_zero() && y < T::ZERO {
        return Err(format!("division by zero: POW(0, {})", y.shown()));
    }
    if x < T::ZERO && whole.is_none() {
        let (ty, x, y) = (T::TYPE.sql_name(), x.shown(), y.shown());
        return Err(format!(
            "Negative {ty} value cannot be raised to a fractional power: POW({x}, {y})"
        ));
    }
    let magnitude = match whole.as_ref().and_then(BigInt::to_u32) {
        Some(times @ ..=MAX_MULTIPLIED) => {
            Some(divide(base.pow(times) * &one, one.pow(times), RoundHalfAwayFromZero))
        }
        _ if x.is_zero() => Some(base),
        _ => Fixed::ln(&base).times(y).exp().map(Fixed::units),
    };
    let is_negative = x < T::ZERO && whole.is_some_and(|whole| whole.bit(0));
    result("POW", &[x, y], magnitude.map(|units| if is_negative { -units } else { units }))
}

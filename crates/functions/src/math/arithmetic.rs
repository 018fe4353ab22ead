//! Arithmetic that fails instead of wrapping or going infinite.

use arrow::array::ArrayRef;
use loadbay_schema::text::Value;
use loadbay_schema::{Type, i256};

use super::exact::{self, Exact, multiply_divide};
use super::quick;
use crate::kernel::{Call, Kernel};
use crate::signature::{BIGNUMERIC, BOOL, FLOAT64, Function, INT64, NUMERIC};
use crate::signature::{Invocation, build, kernel};
use crate::{Fallible, Typed};

/// The overloads of a function of two numbers that gives NULL where `$body` fails.
macro_rules! safely {
    ($body:ident, $of_floats:expr) => {
        &[
            kernel(&[INT64, INT64], INT64, |call| $body::<i64>(call.safe())),
            kernel(&[FLOAT64, FLOAT64], FLOAT64, |call| $of_floats(call.safe())),
            kernel(&[NUMERIC, NUMERIC], NUMERIC, |call| $body::<i128>(call.safe())),
            kernel(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, |call| $body::<i256>(call.safe())),
        ]
    };
}

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "ABS",
        summary: "The absolute value.",
        overloads: &[
            kernel(&[INT64], INT64, abs::<i64>),
            kernel(&[FLOAT64], FLOAT64, |call| call.map(|x: f64| Ok(x.abs()))),
            kernel(&[NUMERIC], NUMERIC, abs::<i128>),
            kernel(&[BIGNUMERIC], BIGNUMERIC, abs::<i256>),
        ],
    },
    Function {
        name: "SIGN",
        summary: "-1, 0 or 1.",
        overloads: &[
            kernel(&[INT64], INT64, sign::<i64>),
            kernel(&[FLOAT64], FLOAT64, |call| {
                call.map(|x: f64| Ok(if x == 0.0 { 0.0 } else { x.signum() }))
            }),
            kernel(&[NUMERIC], NUMERIC, sign::<i128>),
            kernel(&[BIGNUMERIC], BIGNUMERIC, sign::<i256>),
        ],
    },
    Function {
        name: "DIV",
        summary: "The whole part of the quotient.",
        overloads: &[
            kernel(&[INT64, INT64], INT64, whole_quotient::<i64>),
            kernel(&[NUMERIC, NUMERIC], NUMERIC, whole_quotient::<i128>),
            kernel(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, whole_quotient::<i256>),
        ],
    },
    Function {
        name: "MOD",
        summary: "The remainder, with the sign of the dividend.",
        overloads: &[
            kernel(&[INT64, INT64], INT64, remainder::<i64>),
            kernel(&[NUMERIC, NUMERIC], NUMERIC, remainder::<i128>),
            kernel(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, remainder::<i256>),
        ],
    },
    Function {
        name: "IEEE_DIVIDE",
        summary: "The quotient, which is infinite or NaN where `/` would fail.",
        overloads: &[kernel(&[FLOAT64, FLOAT64], FLOAT64, |call| {
            call.map(|(a, b): (f64, f64)| Ok(a / b))
        })],
    },
    Function {
        name: "IS_INF",
        summary: "Whether it is infinite.",
        overloads: &[kernel(&[FLOAT64], BOOL, |call| call.map(|x: f64| Ok(x.is_infinite())))],
    },
    Function {
        name: "IS_NAN",
        summary: "Whether it is NaN.",
        overloads: &[kernel(&[FLOAT64], BOOL, |call| call.map(|x: f64| Ok(x.is_nan())))],
    },
    Function {
        name: "RAND",
        summary: "A random number, at least 0 and less than 1.",
        overloads: &[build(&[], FLOAT64, random)],
    },
    Function {
        name: "SAFE_ADD",
        summary: "The sum, or NULL if it overflows.",
        overloads: safely!(add, add_floats),
    },
    Function {
        name: "SAFE_SUBTRACT",
        summary: "The difference, or NULL if it overflows.",
        overloads: safely!(subtract, subtract_floats),
    },
    Function {
        name: "SAFE_MULTIPLY",
        summary: "The product, or NULL if it overflows.",
        overloads: safely!(multiply, multiply_floats),
    },
    Function {
        name: "SAFE_DIVIDE",
        summary: "The quotient, or NULL where `/` would fail.",
        overloads: &[
            kernel(&[FLOAT64, FLOAT64], FLOAT64, |call| divide_floats(call.safe())),
            kernel(&[NUMERIC, NUMERIC], NUMERIC, |call| divide::<i128>(call.safe())),
            kernel(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, |call| divide::<i256>(call.safe())),
        ],
    },
    Function {
        name: "SAFE_NEGATE",
        summary: "With the other sign, or NULL if that overflows.",
        overloads: &[
            kernel(&[INT64], INT64, |call| negate::<i64>(call.safe())),
            kernel(&[FLOAT64], FLOAT64, |call| call.map(|x: f64| Ok(-x))),
            kernel(&[NUMERIC], NUMERIC, negate::<i128>),
            kernel(&[BIGNUMERIC], BIGNUMERIC, |call| negate::<i256>(call.safe())),
        ],
    },
];

pub(crate) fn add<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    let quick = match T::TYPE {
        Type::Int64 => quick::binary(call, quick::add_integers),
        Type::Numeric => quick::binary(call, |a: i128, b| quick::numeric(a.wrapping_add(b))),
        _ => None,
    };
    or_carefully(quick, call, '+', |a, b| a.checked_add(b).and_then(T::narrow))
}

pub(crate) fn subtract<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    let quick = match T::TYPE {
        Type::Int64 => quick::binary(call, quick::subtract_integers),
        Type::Numeric => quick::binary(call, |a: i128, b| quick::numeric(a.wrapping_sub(b))),
        _ => None,
    };
    or_carefully(quick, call, '-', |a, b| a.checked_sub(b).and_then(T::narrow))
}

pub(crate) fn multiply<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    let quick = match T::TYPE {
        Type::Int64 => quick::binary(call, i64::overflowing_mul),
        Type::Numeric => quick::binary(call, quick::multiply_numerics),
        _ => None,
    };
    or_carefully::<T>(quick, call, '*', |a, b| multiply_divide(a, b, i256::from_i128(T::UNITS)))
}

fn or_carefully<T: Exact>(
    quick: Option<ArrayRef>,
    call: Call<'_>,
    op: char,
    apply: impl Fn(i256, i256) -> Option<T>,
) -> Fallible<ArrayRef> {
    quick.map_or_else(
        || call.map(|(a, b): (T, T)| checked(a, op, b, apply(a.widen(), b.widen()))),
        Ok,
    )
}

pub(crate) fn divide<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    dividing(call, |a: T, b| multiply_divide(a.widen(), i256::from_i128(T::UNITS), b.widen()))
}

fn whole_quotient<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    dividing(call, |a: T, b| {
        T::narrow(a.div_checked(b).ok()?.widen().checked_mul(i256::from_i128(T::UNITS))?)
    })
}

fn remainder<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    dividing(call, |a: T, b| Some(a.mod_wrapping(b)))
}

fn dividing<T: Exact>(call: Call<'_>, apply: impl Fn(T, T) -> Option<T>) -> Fallible<ArrayRef> {
    call.map(|(a, b): (T, T)| {
        if b.is_zero() {
            return Err(format!("division by zero: {} / 0", a.shown()));
        }
        checked(a, '/', b, apply(a, b))
    })
}

fn checked<T: Exact>(a: T, op: char, b: T, result: Option<T>) -> Fallible<T> {
    result.ok_or_else(|| format!("{} overflow: {} {op} {}", T::NAME, a.shown(), b.shown()))
}

pub(crate) fn negate<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|x: T| negated(x, "-"))
}

fn abs<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|x: T| if x < T::ZERO { negated(x, "ABS") } else { Ok(x) })
}

fn negated<T: Exact>(x: T, function: &str) -> Fallible<T> {
    x.neg_checked().map_err(|_| format!("{} overflow: {function}({})", T::NAME, x.shown()))
}

fn sign<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|x: T| Ok(T::narrow(i256::from_i128(x.cmp(&T::ZERO) as i128 * T::UNITS))))
}

pub(crate) fn add_floats(call: Call<'_>) -> Fallible<ArrayRef> {
    floats(call, '+', |a, b| a + b)
}

pub(crate) fn subtract_floats(call: Call<'_>) -> Fallible<ArrayRef> {
    floats(call, '-', |a, b| a - b)
}

pub(crate) fn multiply_floats(call: Call<'_>) -> Fallible<ArrayRef> {
    floats(call, '*', |a, b| a * b)
}

pub(crate) fn divide_floats(call: Call<'_>) -> Fallible<ArrayRef> {
    floats(call, '/', |a, b| a / b)
}

/// Only operands that are not finite may give a result that is not.
fn floats(call: Call<'_>, op: char, apply: impl Fn(f64, f64) -> f64) -> Fallible<ArrayRef> {
    if let Some(results) = quick::binary(call, |a, b| quick::float(apply(a, b))) {
        return Ok(results);
    }
    call.map(|(a, b): (f64, f64)| {
        let problem = match apply(a, b) {
            _ if op == '/' && b == 0.0 => "division by zero",
            result if !result.is_finite() && a.is_finite() && b.is_finite() => "double overflow",
            result => return Ok(result),
        };
        Err(format!("{problem}: {} {op} {}", shown(a), shown(b)))
    })
}

fn random(Invocation { name, returns, .. }: Invocation<'_>) -> Fallible<Typed> {
    let numbers = Kernel::new(name, returns, |call| call.map_rows(|_| Ok(fastrand::f64())));
    Ok(Typed { may_be_nan: false, ..numbers.volatile().call(Vec::new()) })
}

pub(crate) fn shown(float: f64) -> String {
    exact::shown(&Value::Float(float), Type::Float64)
}

/// The result of a function of floats, which is finite unless an argument is not.
pub(super) fn finite<const N: usize>(function: &str, args: [f64; N], result: f64) -> Fallible<f64> {
    if !result.is_finite() && args.iter().all(|arg| arg.is_finite()) {
        let args = args.map(shown).join(", ");
        return Err(format!("Floating point error in function: {function}({args})"));
    }
    Ok(result)
}

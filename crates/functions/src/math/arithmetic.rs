//! Arithmetic that fails instead of wrapping or going infinite.

use arrow::array::ArrayRef;
use loadbay_schema::text::Value;
use loadbay_schema::{Type, i256};

use super::exact::{self, Exact, multiply_divide};
use crate::Fallible;
use crate::kernel::Call;

pub(crate) fn add<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(a, b): (T, T)| {
        checked(a, '+', b, a.widen().checked_add(b.widen()).and_then(T::narrow))
    })
}

pub(crate) fn subtract<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(a, b): (T, T)| {
        checked(a, '-', b, a.widen().checked_sub(b.widen()).and_then(T::narrow))
    })
}

pub(crate) fn multiply<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    let one = i256::from_i128(T::UNITS);
    call.map(|(a, b): (T, T)| checked(a, '*', b, multiply_divide(a.widen(), b.widen(), one)))
}

pub(crate) fn divide<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    let one = i256::from_i128(T::UNITS);
    call.map(|(a, b): (T, T)| {
        if b.is_zero() {
            return Err(format!("division by zero: {} / 0", a.shown()));
        }
        checked(a, '/', b, multiply_divide(a.widen(), one, b.widen()))
    })
}

fn checked<T: Exact>(a: T, op: char, b: T, result: Option<T>) -> Fallible<T> {
    result.ok_or_else(|| format!("{} overflow: {} {op} {}", T::NAME, a.shown(), b.shown()))
}

pub(crate) fn negate<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|x: T| negated(x, "-"))
}

pub(crate) fn abs<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|x: T| if x < T::ZERO { negated(x, "ABS") } else { Ok(x) })
}

fn negated<T: Exact>(x: T, function: &str) -> Fallible<T> {
    x.neg_checked().map_err(|_| format!("{} overflow: {function}({})", T::NAME, x.shown()))
}

pub(crate) fn floats(
    call: Call<'_>,
    op: char,
    apply: impl Fn(f64, f64) -> f64,
) -> Fallible<ArrayRef> {
    call.map(|(a, b)| finite(a, op, b, apply(a, b)))
}

pub(crate) fn divide_floats(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(a, b): (f64, f64)| {
        if b == 0.0 {
            return Err(format!("division by zero: {} / {}", shown(a), shown(b)));
        }
        finite(a, '/', b, a / b)
    })
}

/// Only operands that are not finite may give a result that is not.
fn finite(a: f64, op: char, b: f64, result: f64) -> Fallible<f64> {
    if !result.is_finite() && a.is_finite() && b.is_finite() {
        return Err(format!("double overflow: {} {op} {}", shown(a), shown(b)));
    }
    Ok(result)
}

pub(crate) fn shown(float: f64) -> String {
    exact::shown(&Value::Float(float), Type::Float64)
}

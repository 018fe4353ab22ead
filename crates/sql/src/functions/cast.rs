//! CAST and SAFE_CAST. Text is read and written by `loadbay_schema`, as it is for loads.

use arrow::array::ArrayRef;
use loadbay_schema::calendar::{MICROS_PER_DAY, split_days};
use loadbay_schema::text::{Value, cast_from_string};
use loadbay_schema::{RoundingMode, Type, i256};

use super::arithmetic;
use super::exact::{self, Exact, float_as_ratio, multiply_divide};
use super::kernel::{Call, kernel};
use crate::error::Fallible;
use crate::typed::{Literal, Typed};

/// Fails if GoogleSQL has no such cast. With `safe`, a value that does not convert gives NULL.
pub(crate) fn cast(value: Typed, to: Type, safe: bool) -> Fallible<Typed> {
    let from = value.ty;
    match (&value.literal, to) {
        (Some(Literal::Null), _) => return Ok(Typed::constant(None, to)),
        _ if from == to => return Ok(Typed { literal: None, ..value }),
        (Some(Literal::Float(digits)), Type::Numeric | Type::BigNumeric) => {
            let digits =
                Typed::constant(Some(Value::Bytes(digits.as_bytes().into())), Type::String);
            return cast(digits, to, safe);
        }
        _ => {}
    }
    let invalid = || format!("Invalid cast from {} to {}", from.sql_name(), to.sql_name());
    let convert = conversion(from, to).ok_or_else(invalid)?;
    let name = if safe { "SAFE_CAST" } else { "CAST" };
    let expr = kernel(format!("{name}_{}", to.sql_name()), vec![value.expr], to, move |call| {
        convert(if safe { call.safe() } else { call }, from, to)
    });
    Ok(Typed { may_be_nan: (from, to) == (Type::String, Type::Float64), ..Typed::new(expr, to) })
}

type Conversion = fn(Call<'_>, Type, Type) -> Fallible<ArrayRef>;

fn conversion(from: Type, to: Type) -> Option<Conversion> {
    use Type::*;

    Some(match (from, to) {
        (Interval, String) => |call, _, _| call.map(Ok::<&str, _>),
        _ if from.is_canonical_text() || to.is_canonical_text() => return None,
        (Bytes, String) => |call, _, _| {
            let invalid = |_| "Invalid cast of bytes to UTF8 string".to_owned();
            call.map(|bytes: &[u8]| str::from_utf8(bytes).map_err(invalid))
        },
        (_, String) => |call, from, _| call.map(|value: Value<'_>| Ok(exact::shown(&value, from))),
        (String, _) => |call, _, to| call.map(|text: &str| cast_from_string(text, to)),
        (Bool, Int64) => |call, _, _| call.map(|value: bool| Ok(i64::from(value))),
        (Int64, Bool) => |call, _, _| call.map(|value: i64| Ok(value != 0)),
        (Int64, _) => return from_exact::<i64>(to),
        (Numeric, _) => return from_exact::<i128>(to),
        (BigNumeric, _) => return from_exact::<i256>(to),
        (Float64, Int64) => |call, _, _| call.map(float_to_integer),
        (Float64, Numeric) => |call, _, _| call.map(float_to_decimal::<i128>),
        (Float64, BigNumeric) => |call, _, _| call.map(float_to_decimal::<i256>),
        (Date, DateTime | Timestamp) => {
            |call, _, _| call.map(|days: i32| Ok(i64::from(days) * MICROS_PER_DAY))
        }
        (DateTime | Timestamp, Date) => |call, _, _| call.map(|micros| Ok(split_days(micros).0)),
        (DateTime | Timestamp, Time) => |call, _, _| call.map(|micros| Ok(split_days(micros).1)),
        (DateTime | Timestamp, DateTime | Timestamp) => |call, _, _| call.map(Ok::<i64, _>),
        _ => return None,
    })
}

fn from_exact<T: Exact>(to: Type) -> Option<Conversion> {
    Some(match to {
        Type::Int64 => |call, _, _| call.map(rescale::<T, i64>),
        Type::Numeric => |call, _, _| call.map(rescale::<T, i128>),
        Type::BigNumeric => |call, _, _| call.map(rescale::<T, i256>),
        Type::Float64 => |call, _, _| call.map(|number: T| Ok(exact::to_float(number))),
        _ => return None,
    })
}

fn rescale<A: Exact, B: Exact>(number: A) -> Fallible<B> {
    multiply_divide(number.widen(), i256::from_i128(B::UNITS), i256::from_i128(A::UNITS))
        .ok_or_else(|| format!("{} out of range: {}", B::NAME, number.shown()))
}

fn float_to_integer(float: f64) -> Fallible<i64> {
    let limit = -(i64::MIN as f64);
    match float.round() {
        rounded if (-limit..limit).contains(&rounded) => Ok(rounded as i64),
        _ => Err(unconvertible::<i64>(float)),
    }
}

fn float_to_decimal<T: Exact>(float: f64) -> Fallible<T> {
    let units = float.is_finite().then(|| {
        let (numerator, denominator) = float_as_ratio(float);
        exact::divide(numerator * T::UNITS, denominator, RoundingMode::RoundHalfAwayFromZero)
    });
    units.and_then(|units| T::from_big(&units)).ok_or_else(|| unconvertible::<T>(float))
}

fn unconvertible<T: Exact>(float: f64) -> String {
    let (name, shown) = (T::NAME, arithmetic::shown(float));
    if float.is_finite() {
        format!("{name} out of range: {shown}")
    } else {
        format!("Illegal conversion of non-finite floating point number to {name}: {shown}")
    }
}

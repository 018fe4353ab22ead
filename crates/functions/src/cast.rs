//! CAST and SAFE_CAST. Text is read and written by `loadbay_schema`, as it is for loads.

use std::iter::zip;
use std::slice;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, new_null_array};
use arrow::buffer::NullBuffer;
use loadbay_schema::calendar::{MICROS_PER_DAY, split_days};
use loadbay_schema::text::{Value, cast_from_string};
use loadbay_schema::{Type, i256};

use crate::Fallible;
use crate::coerce::{coerce, cost, try_coerce};
use crate::kernel::{Call, Kernel, kernel};
use crate::math::exact::{self, Exact, multiply_divide};
use crate::math::{arithmetic, quick};
use crate::nested::{member_column, records};
use crate::{Constant, Environment, Literal, Member, Ty, Typed, text, time};

/// Fails if GoogleSQL has no such cast. With `safe`, a value that does not convert gives NULL.
pub fn cast(value: Typed, to: &Ty, safe: bool) -> Fallible<Typed> {
    match (&value.literal, to) {
        (Some(Literal::Null), _) => return Ok(Typed::constant(None, to.clone())),
        (Some(Literal::Error), _) => {
            let nulls = |call: Call<'_>| Ok(new_null_array(&call.returns.arrow(), call.rows));
            return Ok(kernel("untyped", vec![value], to.clone(), nulls));
        }
        _ if value.ty.is_like(to) => return Ok(Typed { literal: None, ty: to.clone(), ..value }),
        (Some(Literal::Float(digits)), Ty::Scalar(Type::Numeric | Type::BigNumeric)) => {
            return cast(Typed::from(&Constant::string(digits)), to, safe);
        }
        (Some(Literal::Array(_) | Literal::Struct(_)), _)
            if !safe && cost(&value, to).is_some() =>
        {
            return coerce(value, to);
        }
        _ => {}
    }
    let invalid = || format!("Invalid cast from {} to {to}", value.ty);
    let convert = converter(&value.ty, to).ok_or_else(invalid)?;
    let may_be_nan = value.ty == Type::String && *to == Type::Float64;
    let cast = Kernel::new(format!("CAST_{}", to.kind()), to.clone(), convert).safe(safe);
    Ok(Typed { may_be_nan, ..cast.call(vec![value]) })
}

/// `CAST(value AS to FORMAT format [AT TIME ZONE zone])`.
pub fn cast_with_format(
    value: Typed,
    to: &Ty,
    format: Typed,
    zone: Option<Typed>,
    safe: bool,
    environment: &Environment,
) -> Fallible<Typed> {
    let as_text = |value: Typed, role: &str| {
        let invalid = format!("{role} must be a STRING, not {}", value.ty);
        try_coerce(value, &Type::String.into()).ok_or(invalid)?
    };
    if zone.is_some() && value.ty != Type::Timestamp && *to != Type::Timestamp {
        return Err("AT TIME ZONE is allowed only in a cast from or to TIMESTAMP".into());
    }
    let value = match value.is_untyped() && *to != Type::String {
        true => cast(value, &Type::String.into(), safe)?,
        false => value,
    };
    let convert = time::cast::with_format(&value, to, environment.now)
        .or_else(|| text::cast_with_format(&value, to))
        .ok_or_else(|| format!("FORMAT is not allowed for cast from {} to {to}", value.ty))?;
    let mut args = vec![value, as_text(format, "A FORMAT")?];
    args.extend(zone.map(|zone| as_text(zone, "A time zone")).transpose()?);
    Ok(convert.safe(safe).call(args))
}

type Converter = Box<dyn Fn(Call<'_>) -> Fallible<ArrayRef> + Send + Sync>;

fn converter(from: &Ty, to: &Ty) -> Option<Converter> {
    match (from, to) {
        _ if from.is_like(to) => Some(Box::new(|call| Ok(call.column(0)))),
        (&Ty::Scalar(from), &Ty::Scalar(to)) => {
            let convert = conversion(from, to)?;
            Some(Box::new(move |call| convert(call, from, to)))
        }
        (Ty::Scalar(Type::String), Ty::Range(_)) => Some(Box::new(time::range::from_text)),
        (Ty::Range(_), Ty::Scalar(Type::String)) => Some(Box::new(time::range::to_text)),
        (Ty::Struct(from), Ty::Struct(to)) if from.len() == to.len() => {
            let members = zip(from.iter(), to.iter()).map(|(from, to)| converter(&from.ty, &to.ty));
            let (converters, to) = (members.collect::<Option<Vec<_>>>()?, Arc::clone(to));
            Some(Box::new(move |call| convert_members(call, &converters, &to)))
        }
        _ => None,
    }
}

/// Under SAFE_CAST, a member that does not convert makes the whole struct NULL.
fn convert_members(call: Call<'_>, converters: &[Converter], to: &[Member]) -> Fallible<ArrayRef> {
    let (whole, from) = (call.column(0), call.types[0].members().unwrap_or_default());
    let (mut nulls, mut columns) = (whole.nulls().cloned(), Vec::new());
    for (at, convert) in converters.iter().enumerate() {
        let args = &[member_column(whole.as_struct(), at)];
        let types = slice::from_ref(&from[at].ty);
        let column = convert(Call { args, types, returns: &to[at].ty, ..call })?;
        if column.null_count() > args[0].null_count() {
            let converted = (0..call.rows).map(|row| column.is_valid(row) || args[0].is_null(row));
            nulls = NullBuffer::union(nulls.as_ref(), Some(&converted.collect()));
        }
        columns.push(column);
    }
    Ok(records(to, columns, nulls, call.rows))
}

type Conversion = fn(Call<'_>, Type, Type) -> Fallible<ArrayRef>;

fn conversion(from: Type, to: Type) -> Option<Conversion> {
    use Type::*;

    Some(match (from, to) {
        (Interval, String) => |call, _, _| call.map(Ok::<&str, _>),
        (String, Interval) => |call, _, to| call.map(|text: &str| cast_from_string(text, to)),
        _ if from.is_canonical_text() || to.is_canonical_text() => return None,
        (Bytes, String) => |call, _, _| {
            let invalid = |_| "Invalid cast of bytes to UTF8 string".to_owned();
            call.map(|bytes: &[u8]| str::from_utf8(bytes).map_err(invalid))
        },
        (_, String) => |call, from, _| call.map(|value: Value<'_>| Ok(exact::shown(&value, from))),
        (String, _) => |call, _, to| call.map(|text: &str| cast_from_string(text, to)),
        (Bool, Int64) => |call, _, _| call.map(|value: bool| Ok(i64::from(value))),
        (Int64, Bool) => |call, _, _| call.map(|value: i64| Ok(value != 0)),
        (Int64, Float64) => {
            |call, _, _| quick::unary(call, |x: i64| (x as f64, false), |x| Ok(x as f64))
        }
        (Int64, Numeric) => |call, _, _| quick::unary(call, quick::integer_to_numeric, rescale),
        (Numeric, Float64) => {
            |call, _, _| quick::unary(call, quick::numeric_to_float, |x| Ok(exact::to_float(x)))
        }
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

pub(crate) fn rescale<A: Exact, B: Exact>(number: A) -> Fallible<B> {
    multiply_divide(number.widen(), i256::from_i128(B::UNITS), i256::from_i128(A::UNITS))
        .ok_or_else(|| format!("{} out of range: {}", B::NAME, number.shown()))
}

pub(crate) fn float_to_integer(float: f64) -> Fallible<i64> {
    let limit = -(i64::MIN as f64);
    match float.round() {
        rounded if (-limit..limit).contains(&rounded) => Ok(rounded as i64),
        _ => Err(unconvertible::<i64>(float)),
    }
}

fn float_to_decimal<T: Exact>(float: f64) -> Fallible<T> {
    exact::from_float(float).ok_or_else(|| unconvertible::<T>(float))
}

fn unconvertible<T: Exact>(float: f64) -> String {
    let (name, shown) = (T::NAME, arithmetic::shown(float));
    if float.is_finite() {
        format!("{name} out of range: {shown}")
    } else {
        format!("Illegal conversion of non-finite floating point number to {name}: {shown}")
    }
}

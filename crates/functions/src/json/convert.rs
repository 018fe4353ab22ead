//! From JSON to SQL's own types, and from text to JSON.

use arrow::array::ArrayRef;
use loadbay_schema::text::{Value, cast_from_string, parse_json};
use loadbay_schema::{Type, i256};

use super::encode::is_exact_as_float;
use super::reader::{Reader, read_at};
use super::tree::Json;
use crate::Fallible;
use crate::cast::{float_to_integer, rescale};
use crate::kernel::Call;
use crate::math::arithmetic;
use crate::values::Output;

/// An array or an object comes back as null, which converts no better.
fn scalar(stored: &str) -> Fallible<Json<'_>> {
    Ok(read_at(stored, &[], Reader::scalar)?.unwrap_or(Json::Null))
}

fn map_scalar<R: Output>(call: Call<'_>, f: fn(Json<'_>) -> Fallible<R>) -> Fallible<ArrayRef> {
    call.map(|stored| f(scalar(stored)?))
}

fn is_not(kind: &str) -> String {
    format!("The provided JSON input is not {kind}")
}

enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    fn of(text: &str) -> Self {
        text.parse().map_or_else(|_| Self::Float(text.parse().unwrap_or(f64::NAN)), Self::Integer)
    }

    fn float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }
}

fn rounds(wide_number_mode: &str) -> Fallible<bool> {
    match wide_number_mode {
        "round" => Ok(true),
        "exact" => Ok(false),
        other => Err(format!("Invalid `wide_number_mode` specified: {other}")),
    }
}

pub(super) fn parse(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, mode)| {
        parse_json(text, rounds(mode)?).map_err(|why| format!("Invalid input to PARSE_JSON: {why}"))
    })
}

pub(super) fn type_name(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|stored: &str| {
        Ok(match stored.bytes().next() {
            Some(b'{') => "object",
            Some(b'[') => "array",
            Some(b'"') => "string",
            Some(b't' | b'f') => "boolean",
            Some(b'n') => "null",
            _ => "number",
        })
    })
}

pub(super) fn bool(call: Call<'_>) -> Fallible<ArrayRef> {
    map_scalar(call, |json| match json {
        Json::Bool(value) => Ok(value),
        _ => Err(is_not("a boolean")),
    })
}

pub(crate) fn string(call: Call<'_>) -> Fallible<ArrayRef> {
    map_scalar(call, |json| match json {
        Json::String(text) => Ok(text.into_owned()),
        _ => Err(is_not("a string")),
    })
}

pub(super) fn int64(call: Call<'_>) -> Fallible<ArrayRef> {
    map_scalar(call, |json| {
        let Json::Number(text) = json else { return Err(is_not("an integer")) };
        let integer = match Number::of(&text) {
            Number::Integer(integer) => i64::try_from(integer).ok(),
            Number::Float(float) => float_to_integer(float).ok().filter(|_| float.fract() == 0.0),
        };
        integer.ok_or_else(|| {
            format!("The provided JSON number: {text} cannot be converted to an int64")
        })
    })
}

pub(super) fn float64(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(stored, mode)| {
        let rounds = rounds(mode)?;
        let Json::Number(text) = scalar(stored)? else { return Err(is_not("a number")) };
        match Number::of(&text) {
            Number::Integer(integer) if !rounds && !is_exact_as_float(integer) => Err(format!(
                "JSON number: {text} cannot be converted to FLOAT64 without loss of precision"
            )),
            number => Ok(number.float()),
        }
    })
}

pub(super) fn lax_bool(call: Call<'_>) -> Fallible<ArrayRef> {
    map_scalar(call, |json| {
        Ok(match json {
            Json::Bool(value) => Some(Value::Bool(value)),
            Json::Number(text) => Some(Value::Bool(Number::of(&text).float() != 0.0)),
            Json::String(text) => cast_from_string(&text, Type::Bool).ok(),
            _ => None,
        })
    })
}

pub(super) fn lax_int64(call: Call<'_>) -> Fallible<ArrayRef> {
    map_scalar(call, |json| {
        Ok(match json {
            Json::Bool(value) => Some(i64::from(value)),
            Json::Number(text) | Json::String(text) => {
                match cast_from_string(&text, Type::BigNumeric) {
                    Ok(Value::BigNumeric(units)) => rescale::<i256, i64>(units).ok(),
                    _ => None,
                }
            }
            _ => None,
        })
    })
}

pub(super) fn lax_float64(call: Call<'_>) -> Fallible<ArrayRef> {
    map_scalar(call, |json| {
        Ok(match json {
            Json::Number(text) | Json::String(text) => cast_from_string(&text, Type::Float64).ok(),
            _ => None,
        })
    })
}

pub(super) fn lax_string(call: Call<'_>) -> Fallible<ArrayRef> {
    map_scalar(call, |json| match &json {
        Json::Number(text) if let Number::Float(float) = Number::of(text) => {
            Ok(Some(arithmetic::shown(float)))
        }
        _ => Ok(json.into_scalar()),
    })
}

//! GoogleSQL's conversions from and to STRING. The default time zone is UTC.

use super::cursor::Cursor;
use super::decimal::{self, Decimal};
use super::write::{self, Style};
use super::{Interval, Value, float, parse_json, parse_time_zone, shown, temporal};
use crate::{RoundingMode, Type};

/// `CAST(text AS ty)`, which also reads the string of a typed literal such as `JSON '[1]'`.
pub fn cast_from_string(text: &str, ty: Type) -> Result<Value<'static>, String> {
    let bad = |kind| format!("Bad {kind} value: {}", shown(text));
    match ty {
        Type::String | Type::Bytes => Ok(Value::Bytes(text.as_bytes().to_vec().into())),
        Type::Int64 => parse_integer(text).map(Value::Int).ok_or_else(|| bad("int64")),
        Type::Float64 => float::parse(text).map(Value::Float).ok_or_else(|| bad("double")),
        Type::Bool if text.eq_ignore_ascii_case("true") => Ok(Value::Bool(true)),
        Type::Bool if text.eq_ignore_ascii_case("false") => Ok(Value::Bool(false)),
        Type::Bool => Err(bad("bool")),
        Type::Numeric | Type::BigNumeric => parse_decimal(text, ty)
            .ok_or_else(|| format!("Invalid {} value: {}", ty.sql_name(), shown(text))),
        Type::Date | Type::Time | Type::DateTime | Type::Timestamp => {
            parse_temporal(text, ty).map(Value::Int)
        }
        Type::Json => parse_json(text, false),
        Type::Interval => Ok(Value::Bytes(Interval::cast(text)?.to_string().into_bytes().into())),
        Type::Range | Type::Geography | Type::Struct => {
            Err(format!("A cast from STRING to {} is not supported", ty.sql_name()))
        }
    }
}

/// Appends `CAST(value AS STRING)`. BYTES must be valid UTF-8, which the caller checks.
pub fn cast_to_string(value: &Value<'_>, ty: Type, out: &mut String) {
    write::write(value, ty, Style::Cast, out);
}

/// Reads decimal or `0x` digits.
fn parse_integer(text: &str) -> Option<i64> {
    let mut cursor = Cursor::new(text.trim_ascii());
    let negative = cursor.one_of(b"+-") == Some(b'-');
    let radix = if cursor.eat_word("0x") { 16 } else { 10 };
    let digits = Some(cursor.rest).filter(|digits| !digits.starts_with('+'))?;
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    i64::try_from(if negative { -magnitude } else { magnitude }).ok()
}

fn parse_decimal(text: &str, ty: Type) -> Option<Value<'static>> {
    let scale = decimal::full_scale(ty);
    let scaled = Decimal::parse(text)?.scaled(scale, RoundingMode::RoundHalfAwayFromZero)?;
    decimal::to_value(scaled.units, scale, ty)
}

pub(super) fn parse_temporal(text: &str, ty: Type) -> Result<i64, String> {
    let invalid = || temporal::invalid_literal(text, ty);
    let mut cursor = Cursor::new(text);
    let moment = temporal::read_literal(&mut cursor, ty).ok_or_else(invalid)?;
    let zone = match cursor.rest.as_bytes() {
        [] => None,
        _ if ty != Type::Timestamp => return Err(invalid()),
        b"Z" | b"z" => None,
        [b'+' | b'-' | b' ', _, ..] => {
            let name = cursor.rest.strip_prefix(' ').unwrap_or(cursor.rest);
            Some(
                parse_time_zone(name)
                    .ok_or_else(|| format!("Invalid time zone: {}", shown(name)))?,
            )
        }
        _ => return Err(invalid()),
    };
    moment.to_stored(ty, zone.as_ref()).ok_or_else(invalid)
}

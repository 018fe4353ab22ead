//! Literals and type names.

use loadbay_schema::text::{Value, cast_from_string};
use loadbay_schema::{Result, Type};
use sqlparser::ast;

use crate::error::{Fallible, error_at, unsupported};
use crate::typed::{Literal, Typed};

pub(super) fn literal(literal: &ast::ValueWithSpan) -> Result<Typed> {
    let ast::ValueWithSpan { value, span } = literal;
    Ok(match value {
        ast::Value::Null => Typed::constant(None, Type::Int64).written_as(Literal::Null),
        ast::Value::Boolean(value) => Typed::constant(Some(Value::Bool(*value)), Type::Bool),
        ast::Value::Number(digits, _) => number(digits).map_err(|why| error_at(span.start, why))?,
        ast::Value::SingleQuotedString(text) => {
            Typed::constant(Some(Value::Bytes(text.as_bytes().into())), Type::String)
                .written_as(Literal::String(text.clone()))
        }
        ast::Value::HexStringLiteral(hex) => {
            let pairs = (0..hex.len()).step_by(2).map(|at| &hex[at..at + 2]);
            let bytes = pairs.flat_map(|pair| u8::from_str_radix(pair, 16)).collect();
            Typed::constant(Some(Value::Bytes(bytes)), Type::Bytes)
        }
        other => return Err(unsupported(span.start, format_args!("Literal {other}"))),
    })
}

/// Reads a number, with the minus sign that stands before it if there is one.
pub(super) fn number(text: &str) -> Fallible<Typed> {
    let is_float = text.contains(['.', 'e', 'E']) && !text.contains(['x', 'X']);
    match cast_from_string(text, if is_float { Type::Float64 } else { Type::Int64 }) {
        Ok(value @ Value::Int(integer)) => {
            Ok(Typed::constant(Some(value), Type::Int64).written_as(Literal::Integer(integer)))
        }
        Ok(value @ Value::Float(float)) if float.is_finite() => {
            Ok(Typed::constant(Some(value), Type::Float64).written_as(Literal::Float(text.into())))
        }
        _ if is_float => Err(format!("Invalid floating point literal: {text}")),
        _ => Err(format!("Invalid integer literal: {text}")),
    }
}

/// Reads a literal such as `DATE '2024-01-31'`.
pub(super) fn typed_literal(literal: &ast::TypedString) -> Fallible<Typed> {
    let ast::TypedString { data_type, value, uses_odbc_syntax } = literal;
    let ty = named_type(data_type)?;
    let has_literal =
        !matches!(ty, Type::Int64 | Type::Float64 | Type::Bool | Type::String | Type::Bytes);
    match &value.value {
        ast::Value::SingleQuotedString(text) if has_literal && !uses_odbc_syntax => {
            let value = cast_from_string(text, ty)
                .map_err(|_| format!("Invalid {} literal: {text:?}", ty.sql_name()))?;
            Ok(Typed::constant(Some(value), ty))
        }
        _ => Err(format!("Syntax error: Unexpected literal after {data_type}")),
    }
}

pub(super) fn named_type(data_type: &ast::DataType) -> Fallible<Type> {
    let written = data_type.to_string();
    let name = written.split('(').next().unwrap_or_default().trim_matches('`');
    let outer = name.split('<').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    if ["ARRAY", "GEOGRAPHY", "INTERVAL", "RANGE", "RECORD", "STRUCT"].contains(&outer.as_str()) {
        return Err(format!("Type {outer} is not supported"));
    }
    match Type::from_name(name) {
        // FLOAT is a name in schemas only.
        Ok(_) if name.eq_ignore_ascii_case("FLOAT") => Err(format!("Type not found: {name}")),
        Ok(_) if written.contains('(') => {
            Err(format!("Parameterized type {written} is not supported"))
        }
        Ok(ty) => Ok(ty),
        Err(_) => Err(format!("Type not found: {name}")),
    }
}

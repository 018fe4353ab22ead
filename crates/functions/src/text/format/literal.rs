//! A value of any type as `%t` and `%T` show it.

use std::fmt::Write;
use std::iter::zip;

use arrow::array::{Array, AsArray};
use loadbay_schema::Type;
use loadbay_schema::text::{Range, Value, cast_to_string};

use super::Cell;
use crate::Ty;
use crate::math::exact::shown;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Readable,
    Literal,
}

pub(super) fn show(cell: Cell<'_>, style: Style) -> String {
    let list = |cells: Vec<Cell<'_>>| {
        Vec::from_iter(cells.into_iter().map(|cell| show(cell, style))).join(", ")
    };
    match cell.ty {
        _ if cell.is_null() => None,
        Ty::Array(ty) => {
            let column = &cell.column.as_list::<i32>().value(cell.row);
            Some(format!(
                "[{}]",
                list((0..column.len()).map(|row| Cell { column, row, ty }).collect())
            ))
        }
        Ty::Struct(members) => {
            let cells = zip(members.iter(), cell.column.as_struct().columns());
            let cells = cells.map(|(member, column)| Cell { column, ty: &member.ty, ..cell });
            let keyword = if style == Style::Literal && members.len() < 2 { "STRUCT" } else { "" };
            Some(format!("{keyword}({})", list(cells.collect())))
        }
        Ty::Range(element) => cell.value().map(|value| match (style, range(&value, *element)) {
            (Style::Readable, text) => text,
            (Style::Literal, text) => format!("{} \"{text}\"", cell.ty),
        }),
        Ty::Scalar(ty) => cell.value().map(|value| scalar(&value, *ty, style)),
    }
    .unwrap_or_else(|| "NULL".to_owned())
}

/// With the bounds as they are cast, and not as they are stored.
fn range(value: &Value<'_>, element: Type) -> String {
    let stored = shown(value, Type::Range);
    let spell = |range: Range| range.spelt(|bound, out| cast_to_string(bound, element, out));
    Range::cast(&stored, element).map_or(stored, spell)
}

fn scalar(value: &Value<'_>, ty: Type, style: Style) -> String {
    let text = shown(value, ty);
    match (value, ty, style) {
        (Value::Float(x), _, Style::Literal) if !x.is_finite() => {
            format!("CAST(\"{text}\" AS FLOAT64)")
        }
        (Value::Float(x), ..) if *x == 0.0 => format!("{x:.1}"),
        (Value::Float(x), ..) if x.is_finite() && !text.contains(['.', 'e']) => text + ".0",
        (Value::Bytes(bytes), Type::Bytes, Style::Readable) => escape_bytes(bytes, "'\"`"),
        (Value::Bytes(bytes), Type::Bytes, Style::Literal) => {
            let quote = quote_for(bytes);
            format!("b{quote}{}{quote}", escape_bytes(bytes, quote))
        }
        (_, _, Style::Readable) | (_, Type::Bool | Type::Int64 | Type::Float64, _) => text,
        (_, Type::String, _) => quoted(&text),
        (_, Type::Interval, _) => format!("INTERVAL \"{text}\" YEAR TO SECOND"),
        (_, Type::Geography, _) => format!("ST_GeogFromText({})", quoted(&text)),
        _ => format!("{} {}", ty.sql_name(), quoted(&text)),
    }
}

/// A double quote, unless a single one saves escapes.
fn quote_for(text: &[u8]) -> &'static str {
    if text.contains(&b'"') && !text.contains(&b'\'') { "'" } else { "\"" }
}

fn escape_bytes(bytes: &[u8], quotes: &str) -> String {
    let mut out = String::new();
    for c in bytes.iter().copied().map(char::from) {
        match c {
            _ if c == '\\' || quotes.contains(c) => out.extend(['\\', c]),
            ' '..='~' => out.push(c),
            _ => write_code(c, &mut out),
        }
    }
    out
}

fn quoted(text: &str) -> String {
    let quote = quote_for(text.as_bytes());
    let (mut out, mut follows_code) = (quote.to_owned(), false);
    for c in text.chars() {
        let is_named = matches!(c, '\n' | '\r' | '\t' | '\\') || quote.contains(c);
        // As in C, a hexadecimal digit may not follow a character's code.
        follows_code = !is_named && (c.is_ascii_control() || follows_code && c.is_ascii_hexdigit());
        match (is_named, follows_code) {
            (true, _) => out.extend(c.escape_default()),
            (false, true) => write_code(c, &mut out),
            (false, false) => out.push(c),
        }
    }
    out + quote
}

fn write_code(c: char, out: &mut String) {
    let _ = write!(out, "\\x{:02x}", u32::from(c));
}

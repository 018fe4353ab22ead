//! Values as JSON.

use std::iter::zip;

use arrow::array::{Array, ArrayRef, AsArray};
use loadbay_schema::text::{Value, value_at};
use loadbay_schema::{Field, Mode, Type};

use super::cells::push_text;

/// Writes nothing for a NULL. Having no key sets that apart from a JSON column's `null`.
pub(super) fn push_column(out: &mut Vec<u8>, field: &Field, column: &ArrayRef, row: usize) {
    if field.mode == Mode::Repeated {
        out.push(b'[');
        let lists = column.as_list::<i32>();
        let offsets = lists.value_offsets();
        for element in (offsets[row]..offsets[row + 1]).filter(|_| lists.is_valid(row)) {
            push_element(out, field, lists.values().as_ref(), element as usize);
            out.push(b',');
        }
        close(out, b']');
    } else if column.is_valid(row) {
        push_element(out, field, column.as_ref(), row);
    }
}

fn push_element(out: &mut Vec<u8>, field: &Field, array: &dyn Array, row: usize) {
    if field.ty != Type::Struct {
        return match value_at(array, row) {
            Some(value) => push_value(out, &value, field.ty),
            None => out.extend(b"null"),
        };
    }
    out.push(b'{');
    for (member, column) in zip(&field.fields, array.as_struct().columns()) {
        if member.mode == Mode::Repeated || column.is_valid(row) {
            push_key(out, member);
            push_column(out, member, column, row);
            out.push(b',');
        }
    }
    close(out, b'}');
}

pub(super) fn push_key(out: &mut Vec<u8>, field: &Field) {
    push_string(out, field.name.as_bytes());
    out.push(b':');
}

#[inline(always)]
pub(super) fn push_value(out: &mut Vec<u8>, value: &Value<'_>, ty: Type) {
    match value {
        Value::Bytes(json) if ty == Type::Json => push_escaping(out, json, is_markup),
        Value::Bytes(text) if ty != Type::Bytes => push_string(out, text),
        Value::Bool(_) => push_text(out, value, ty),
        Value::Float(number) if number.is_finite() => push_text(out, value, ty),
        _ => {
            out.push(b'"');
            push_text(out, value, ty);
            out.push(b'"');
        }
    }
}

fn push_string(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    push_escaping(out, text, |it| (it < 0x20) | (it == b'"') | (it == b'\\') | is_markup(it));
    out.push(b'"');
}

/// BigQuery escapes these, which JSON has only inside strings.
fn is_markup(byte: u8) -> bool {
    (byte == b'<') | (byte == b'>') | (byte == b'&')
}

#[inline(always)]
fn push_escaping(out: &mut Vec<u8>, text: &[u8], is_special: impl Fn(u8) -> bool) {
    let mut push = |part: &[u8]| {
        if !part.iter().fold(false, |found, &byte| found | is_special(byte)) {
            return out.extend_from_slice(part);
        }
        for &byte in part {
            if is_special(byte) { push_escape(out, byte) } else { out.push(byte) }
        }
    };
    let (parts, rest) = text.as_chunks::<16>();
    parts.iter().for_each(|part| push(part));
    push(rest);
}

fn push_escape(out: &mut Vec<u8>, byte: u8) {
    let letter = match byte {
        b'"' | b'\\' => byte,
        b'\x08' => b'b',
        b'\x0C' => b'f',
        b'\n' => b'n',
        b'\r' => b'r',
        b'\t' => b't',
        _ => return out.extend(format!("\\u{byte:04x}").bytes()),
    };
    out.extend([b'\\', letter]);
}

fn close(out: &mut Vec<u8>, bracket: u8) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

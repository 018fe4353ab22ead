//! CSV that a spreadsheet does not run. NULL is an empty field, a number is bare, and all else is
//! quoted.

use arrow_array::Array;
use loadbay_load::extract::{JsonObjects, Style, push_text};
use loadbay_load::formulas::{BREAKS, is_formula, is_inner_formula};
use loadbay_schema::text::Value;
use loadbay_schema::{Field, Schema, Type};

/// Records and arrays are spelled in this style of JSON.
pub(super) struct Spreadsheet(pub(super) &'static JsonObjects);

pub(super) fn header(schema: &Schema) -> Vec<u8> {
    // The byte order mark makes spreadsheets read UTF-8.
    let mut out = Vec::from("\u{FEFF}");
    for (index, field) in schema.fields.iter().enumerate() {
        out.extend((index > 0).then_some(b','));
        out.extend(field.name.bytes());
        quote_from(out.len() - field.name.len(), &mut out);
    }
    out.push(b'\n');
    out
}

impl Style for Spreadsheet {
    fn before_cell(&self, index: usize, _: &Field) -> String {
        if index == 0 { "" } else { "," }.into()
    }

    fn after_row(&self) -> &str {
        "\n"
    }

    fn null(&self) -> &str {
        ""
    }

    fn value(&self, value: &Value<'_>, ty: Type, out: &mut Vec<u8>) {
        let start = out.len();
        match (value, ty) {
            (Value::Float(number), _) if number.is_finite() => push_text(out, value, ty),
            (_, Type::Int64 | Type::Numeric | Type::BigNumeric) => push_text(out, value, ty),
            // Dates and times start with a digit, and hold no break.
            (Value::Int(_), _) => {
                out.push(b'"');
                push_text(out, value, ty);
                out.push(b'"');
            }
            _ => {
                push_text(out, value, ty);
                quote_from(start, out);
            }
        }
    }

    fn nested(&self, array: &dyn Array, row: usize, field: &Field, out: &mut Vec<u8>) {
        let start = out.len();
        self.0.nested(array, row, field, out);
        if &out[start..] == b"null" { out.truncate(start) } else { quote_from(start, out) }
    }
}

/// Quotes the end of `out`, with an apostrophe before each formula in it.
fn quote_from(start: usize, out: &mut Vec<u8>) {
    let text = out.split_off(start);
    let text = String::from_utf8_lossy(&text);
    out.push(b'"');
    out.extend(is_formula(&text).then_some(b'\''));
    // Without an early exit, this compiles to vector instructions.
    if text.bytes().fold(false, |found, byte| found | matches!(byte, b'"' | b';' | ..b' ')) {
        for (index, cell) in text.split_inclusive(BREAKS).enumerate() {
            out.extend((index > 0 && is_inner_formula(cell)).then_some(b'\''));
            out.extend_from_slice(cell.replace('"', "\"\"").as_bytes());
        }
    } else {
        out.extend_from_slice(text.as_bytes());
    }
    out.push(b'"');
}

//! Rows, records and arrays as JSON.

use std::iter::zip;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};

use super::{Value, value_at, write_value};
use crate::{Field, Mode, Type};

/// Appends one row of a column as `bq` prints it in JSON.
pub fn write_json(array: &dyn Array, row: usize, field: &Field, out: &mut String) {
    JsonWriter(write_value).column(array, row, field, out);
}

/// A record is an object, a repeated field is an array even where it is absent, and every other
/// value is a string, with the text that the function appends.
pub struct JsonWriter<F>(pub F);

impl<F: Fn(&Value<'_>, Type, &mut String)> JsonWriter<F> {
    pub fn object(&self, columns: &[ArrayRef], row: usize, fields: &[Field], out: &mut String) {
        out.push('{');
        for (index, (array, field)) in zip(columns, fields).enumerate() {
            if index > 0 {
                out.push(',');
            }
            write_string(out, true, |out| out.push_str(&field.name));
            out.push(':');
            self.column(array.as_ref(), row, field, out);
        }
        out.push('}');
    }

    pub fn column(&self, array: &dyn Array, row: usize, field: &Field, out: &mut String) {
        if field.mode != Mode::Repeated {
            return self.element(array, row, field, out);
        }
        out.push('[');
        if array.is_valid(row) {
            let elements = array.as_list::<i32>().value(row);
            for index in 0..elements.len() {
                out.extend((index > 0).then_some(','));
                self.element(&elements, index, field, out);
            }
        }
        out.push(']');
    }

    fn element(&self, array: &dyn Array, row: usize, field: &Field, out: &mut String) {
        if field.ty == Type::Struct && array.is_valid(row) {
            self.object(array.as_struct().columns(), row, &field.fields, out);
        } else if let Some(value) = value_at(array, row) {
            let is_text = matches!(value, Value::Bytes(_));
            write_string(out, is_text, |out| self.0(&value, field.ty, out));
        } else {
            out.push_str("null");
        }
    }
}

/// Only text can need escapes, and it seldom does.
#[inline]
fn write_string(out: &mut String, is_text: bool, write: impl FnOnce(&mut String)) {
    out.push('"');
    let start = out.len();
    write(out);
    let is_special = |found, byte| found | matches!(byte, ..b' ' | b'"' | b'\\');
    if is_text && out[start..].bytes().fold(false, is_special) {
        let escaped = serde_json::Value::String(out.split_off(start)).to_string();
        out.push_str(&escaped[1..]);
    } else {
        out.push('"');
    }
}

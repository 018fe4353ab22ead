//! Records and arrays as text.

use arrow_array::Array;
use arrow_array::cast::AsArray;

use super::{value_at, write_value};
use crate::{Field, Mode, Type};

/// Appends one row of a column as `bq` prints it in JSON: a record is an object, a repeated field
/// is an array even where it is absent, and every other value is a string.
pub fn write_json(array: &dyn Array, row: usize, field: &Field, out: &mut String) {
    if field.mode != Mode::Repeated {
        return write_element(array, row, field, out);
    }
    out.push('[');
    if array.is_valid(row) {
        let elements = array.as_list::<i32>().value(row);
        for index in 0..elements.len() {
            out.extend((index > 0).then_some(','));
            write_element(&elements, index, field, out);
        }
    }
    out.push(']');
}

fn write_element(array: &dyn Array, row: usize, field: &Field, out: &mut String) {
    if field.ty == Type::Struct && array.is_valid(row) {
        out.push('{');
        for (index, child) in field.fields.iter().enumerate() {
            out.extend((index > 0).then_some(','));
            write_string(child.name.clone(), out);
            out.push(':');
            write_json(array.as_struct().column(index), row, child, out);
        }
        out.push('}');
    } else if let Some(value) = value_at(array, row) {
        let mut text = String::new();
        write_value(&value, field.ty, &mut text);
        write_string(text, out);
    } else {
        out.push_str("null");
    }
}

fn write_string(text: String, out: &mut String) {
    out.push_str(&serde_json::Value::String(text).to_string());
}

//! Rows in the API's encoding, `{"f":[{"v":"1"}]}`, written straight from Arrow's arrays.

use std::fmt::Write;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use loadbay_schema::calendar::MICROS_PER_SECOND;
use loadbay_schema::text::{Value, cast_from_string, value_at, write_value};
use loadbay_schema::{Error, Field, Mode, Result, Schema, Type};

use crate::extract::Params;

/// How a request wants a TIMESTAMP written.
#[derive(Clone, Copy, Default)]
pub(super) enum Timestamps {
    #[default]
    Seconds,
    Microseconds,
    Iso,
}

impl Timestamps {
    /// Reads the two members of `formatOptions`.
    pub(super) fn new(use_int64: bool, output_format: Option<&str>) -> Result<Self> {
        match output_format {
            None | Some("TIMESTAMP_OUTPUT_FORMAT_UNSPECIFIED") if !use_int64 => Ok(Self::Seconds),
            None | Some("TIMESTAMP_OUTPUT_FORMAT_UNSPECIFIED" | "INT64") => Ok(Self::Microseconds),
            Some("FLOAT64") => Ok(Self::Seconds),
            Some("ISO8601_STRING") => Ok(Self::Iso),
            Some(other) => Err(Error::unsupported(format_args!("timestampOutputFormat {other}"))),
        }
    }

    fn write(self, micros: i64, out: &mut String) {
        match self {
            Self::Microseconds => write_value(&Value::Int(micros), Type::Int64, out),
            Self::Seconds => {
                let (sign, size) = (if micros < 0 { "-" } else { "" }, micros.abs());
                let _ = write!(
                    out,
                    "{sign}{}.{:06}",
                    size / MICROS_PER_SECOND,
                    size % MICROS_PER_SECOND
                );
            }
            Self::Iso => {
                write_value(&Value::Int(micros), Type::DateTime, out);
                out.push('Z');
            }
        }
    }

    /// The bounds of a `RANGE<TIMESTAMP>` are written as other timestamps are.
    fn write_range(self, stored: &str, out: &mut String) {
        let bounds = stored.trim_matches(['[', ')']).split(", ");
        for (before, bound) in ["[", ", "].into_iter().zip(bounds) {
            out.push_str(before);
            match cast_from_string(bound, Type::Timestamp) {
                Ok(Value::Int(micros)) => self.write(micros, out),
                _ => out.push_str(bound),
            }
        }
        out.push(')');
    }
}

/// `selectedFields`: the names of columns, with commas between them.
#[derive(Default)]
pub(super) struct Selection(Option<String>);

impl Selection {
    pub(super) fn new(params: &Params) -> Self {
        Self(params.get("selectedFields").map(str::to_owned))
    }

    /// The columns come in the table's order, which Node's client counts on.
    pub(super) fn positions(&self, schema: &Schema) -> Result<Vec<usize>> {
        let Some(names) = &self.0 else { return Ok((0..schema.fields.len()).collect()) };
        let positions = names.split(',').map(|name| match schema.position(name.trim()) {
            Some(position) => Ok(position),
            None if name.contains('.') => {
                Err(Error::unsupported(format_args!("The nested field {name} in selectedFields")))
            }
            None => Err(Error::invalid(format!("Selected field {name} is not in the table"))),
        });
        let mut positions: Vec<_> = positions.collect::<Result<_>>()?;
        positions.sort_unstable();
        positions.dedup();
        Ok(positions)
    }
}

pub(super) struct Encoder {
    pub(super) out: Vec<u8>,
    timestamps: Timestamps,
    /// The text of the value in hand.
    text: String,
}

impl Encoder {
    pub(super) fn new(timestamps: Timestamps, out: Vec<u8>) -> Self {
        Self { out, timestamps, text: String::new() }
    }

    /// Writes a row of a table, or a record.
    pub(super) fn row<'a>(
        &mut self,
        columns: impl Iterator<Item = (&'a ArrayRef, &'a Field)>,
        row: usize,
    ) -> Result<()> {
        self.out.extend_from_slice(br#"{"f":"#);
        self.cells(columns, |encoder, (array, field)| encoder.column(array, row, field))?;
        self.out.push(b'}');
        Ok(())
    }

    fn cells<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.out.push(b'[');
        for (index, item) in items.enumerate() {
            self.out.extend_from_slice(if index == 0 { br#"{"v":"# } else { br#",{"v":"# });
            write(self, item)?;
            self.out.push(b'}');
        }
        self.out.push(b']');
        Ok(())
    }

    fn column(&mut self, array: &dyn Array, row: usize, field: &Field) -> Result<()> {
        if field.mode != Mode::Repeated {
            return self.element(array, row, field);
        }
        let lists = array.as_list::<i32>();
        let offset = |row: usize| lists.value_offsets()[row] as usize;
        let elements = if lists.is_valid(row) { offset(row)..offset(row + 1) } else { 0..0 };
        self.cells(elements, |encoder, at| encoder.element(lists.values(), at, field))
    }

    fn element(&mut self, array: &dyn Array, row: usize, field: &Field) -> Result<()> {
        if field.ty == Type::Struct && array.is_valid(row) {
            return self.row(array.as_struct().columns().iter().zip(&field.fields), row);
        }
        self.text.clear();
        match (value_at(array, row), field.ty) {
            (None, _) => self.out.extend_from_slice(b"null"),
            (Some(Value::Bytes(stored)), ty) if ty != Type::Bytes => {
                let mut text = str::from_utf8(&stored).map_err(Error::internal)?;
                if field.range_element_type == Some(Type::Timestamp) {
                    self.timestamps.write_range(text, &mut self.text);
                    text = &self.text;
                }
                serde_json::to_writer(&mut self.out, text).map_err(Error::internal)?;
            }
            // No other value's text needs escaping.
            (Some(value), ty) => {
                self.text.push('"');
                match (value, ty) {
                    (Value::Int(micros), Type::Timestamp) => {
                        self.timestamps.write(micros, &mut self.text)
                    }
                    (value, _) => write_value(&value, ty, &mut self.text),
                }
                self.text.push('"');
                self.out.extend_from_slice(self.text.as_bytes());
            }
        }
        Ok(())
    }
}

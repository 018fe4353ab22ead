//! Rows as text in a form of the caller's own, spelled as quickly as an extract's.

use arrow::array::Array;
use loadbay_api::{Progress, Rows};
use loadbay_schema::text::{JsonWriter, TextOut, Value, write_value};
use loadbay_schema::{Error, Field, Result, Type};

use super::cells::push_text;
use super::text::Text;
use super::{Output, Shards};

/// How rows are spelled. A cell that is left empty is a NULL.
pub trait Style: Sync {
    fn before_cell(&self, index: usize, field: &Field) -> String;
    fn after_row(&self) -> &str;
    fn null(&self) -> &str;
    fn value(&self, value: &Value<'_>, ty: Type, out: &mut Vec<u8>);
    /// A record or an array.
    fn nested(&self, array: &dyn Array, row: usize, field: &Field, out: &mut Vec<u8>);
}

/// An object for each row, with scalars as strings.
pub struct JsonObjects {
    pub before_row: &'static str,
    pub after_row: &'static str,
    /// Whether a TIMESTAMP ends in ` UTC`.
    pub names_zone: bool,
}

impl JsonObjects {
    fn spell(&self, value: &Value<'_>, ty: Type, out: &mut impl TextOut) {
        if self.names_zone { push_text(out, value, ty) } else { write_value(value, ty, out) }
    }
}

impl Style for JsonObjects {
    fn before_cell(&self, index: usize, field: &Field) -> String {
        let name = serde_json::Value::from(field.name.as_str());
        format!("{}{name}:", if index == 0 { self.before_row } else { "," })
    }

    fn after_row(&self) -> &str {
        self.after_row
    }

    fn null(&self) -> &str {
        "null"
    }

    fn value(&self, value: &Value<'_>, ty: Type, out: &mut Vec<u8>) {
        if let Value::Bytes(text) = value
            && ty != Type::Bytes
        {
            return serde_json::to_writer(out, &String::from_utf8_lossy(text))
                .expect("a vector takes any text");
        }
        out.push(b'"');
        self.spell(value, ty, out);
        out.push(b'"');
    }

    fn nested(&self, array: &dyn Array, row: usize, field: &Field, out: &mut Vec<u8>) {
        let mut json = String::new();
        let spell = |value: &Value<'_>, ty: Type, out: &mut String| self.spell(value, ty, out);
        JsonWriter(spell).column(array, row, field, &mut json);
        out.push_text(&json);
    }
}

/// Spells the rows on every core, and hands the text to `take` in their order.
pub fn write_lines<E: From<Error>>(
    rows: Rows<'_>,
    style: &'static dyn Style,
    take: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let (format, mut out) = (Text::styled(&rows.schema, style), Taker { take, refusal: None });
    super::write(&format, rows, Shards::ONE_FILE, &mut out, &Progress::default())
        .map_err(|error| out.refusal.unwrap_or_else(|| error.into()))
}

struct Taker<F, E> {
    take: F,
    refusal: Option<E>,
}

impl<F: FnMut(&[u8]) -> Result<(), E>, E> Output for Taker<F, E> {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        (self.take)(bytes).map_err(|refusal| {
            self.refusal = Some(refusal);
            Error::cancelled()
        })
    }
}

//! CSV and newline-delimited JSON, plain or as one gzip member.

use std::iter::zip;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use flate2::Crc;
use loadbay_api::Compression;
use loadbay_csv::Dialect;
use loadbay_csv::repair::{CsvWriter, push_field};
use loadbay_schema::text::{Value, value_at, write_value};
use loadbay_schema::{Error, Field, Mode, Result, Schema, Type};

use super::{Format, Output, refuse_compression};
use crate::clean::gzip::{self, Deflated};

pub(super) struct Text {
    fields: Vec<Field>,
    /// Absent for JSON.
    dialect: Option<Dialect>,
    header: Vec<u8>,
    compresses: bool,
}

impl Text {
    pub(super) fn json(schema: &Schema, compression: Compression) -> Result<Self> {
        let compresses = match compression {
            Compression::None => false,
            Compression::Gzip => true,
            other => return Err(refuse_compression(other, "CSV and JSON", "GZIP")),
        };
        Ok(Self { fields: schema.fields.clone(), dialect: None, header: Vec::new(), compresses })
    }

    pub(super) fn csv(
        schema: &Schema,
        delimiter: &str,
        has_header: bool,
        compression: Compression,
    ) -> Result<Self> {
        if let Some(field) = schema.fields.iter().find(|field| field.is_nested()) {
            let name = &field.name;
            return Err(Error::invalid(format!(
                "Operation cannot be performed on a nested schema. Field: {name}"
            )));
        }
        let delimiter = match delimiter.as_bytes() {
            br"\t" | b"tab" => b'\t',
            &[byte] if !b"\0\r\n\"".contains(&byte) => byte,
            _ => {
                return Err(Error::unsupported(format_args!(
                    "{delimiter:?} as the field delimiter of an extract"
                )));
            }
        };
        let writer = CsvWriter::new(schema, delimiter);
        let names = Vec::from_iter(schema.fields.iter().map(|field| field.name.clone()));
        let header = if has_header { writer.header(&names).text } else { Vec::new() };
        Ok(Self { dialect: Some(writer.dialect()), header, ..Self::json(schema, compression)? })
    }

    fn piece(&self, text: Vec<u8>) -> Result<Deflated> {
        if self.compresses {
            Deflated::new(&text)
        } else {
            Ok(Deflated { bytes: text, checksum: Crc::new() })
        }
    }
}

impl Format for Text {
    /// Plain text has no use for the checksum.
    type Piece = Deflated;
    type File = Crc;

    fn encode(&self, chunk: &[RecordBatch]) -> Result<Deflated> {
        let mut lines = Lines { text: Vec::with_capacity(2 << 20), spelled: String::new() };
        for batch in chunk {
            for row in 0..batch.num_rows() {
                match self.dialect {
                    Some(dialect) => lines.csv_record(&self.fields, batch.columns(), row, dialect),
                    None => lines.json_object(&self.fields, batch.columns(), row),
                }
                lines.text.push(b'\n');
            }
        }
        self.piece(if self.dialect.is_some() { lines.text } else { escape_markup(lines.text) })
    }

    fn start(&self, out: &mut dyn Output) -> Result<Crc> {
        if self.compresses {
            out.write(&gzip::HEADER)?;
        }
        let mut checksum = Crc::new();
        self.append(&mut checksum, self.piece(self.header.clone())?, out)?;
        Ok(checksum)
    }

    fn append(&self, checksum: &mut Crc, piece: Deflated, out: &mut dyn Output) -> Result<()> {
        checksum.combine(&piece.checksum);
        out.write(&piece.bytes)
    }

    fn end(&self, checksum: &mut Crc, out: &mut dyn Output) -> Result<()> {
        if self.compresses { out.write(&gzip::trailer(checksum)) } else { Ok(()) }
    }
}

struct Lines {
    text: Vec<u8>,
    spelled: String,
}

/// A value's text in an extract.
fn spell<'a>(value: &'a Value<'_>, ty: Type, buffer: &'a mut String) -> &'a [u8] {
    if let Value::Bytes(text) = value
        && ty != Type::Bytes
    {
        return text;
    }
    buffer.clear();
    write_value(value, ty, buffer);
    if ty == Type::Timestamp {
        buffer.push_str(" UTC");
    }
    buffer.as_bytes()
}

impl Lines {
    /// NULL is an empty field, and the empty string a quoted one.
    fn csv_record(&mut self, fields: &[Field], columns: &[ArrayRef], row: usize, dialect: Dialect) {
        for (field, column) in zip(fields, columns) {
            match value_at(column.as_ref(), row) {
                Some(value) => push_field(
                    &mut self.text,
                    spell(&value, field.ty, &mut self.spelled),
                    true,
                    dialect,
                ),
                // Many readers skip a blank line, and quotes make only text differ from NULL.
                None => {
                    let is_lone =
                        fields.len() == 1 && !matches!(field.ty, Type::String | Type::Bytes);
                    push_field(&mut self.text, b"", is_lone, dialect)
                }
            };
            self.text.push(dialect.delimiter);
        }
        self.text.pop();
    }

    /// A NULL has no key, which sets it apart from a JSON column's `null`.
    fn json_object(&mut self, fields: &[Field], columns: &[ArrayRef], row: usize) {
        self.text.push(b'{');
        for (field, column) in zip(fields, columns) {
            if field.mode != Mode::Repeated && column.is_null(row) {
                continue;
            }
            push_string(&mut self.text, field.name.as_bytes());
            self.text.push(b':');
            if field.mode == Mode::Repeated {
                self.json_array(field, column, row);
            } else {
                self.json_value(field, column.as_ref(), row);
            }
            self.text.push(b',');
        }
        self.close(b'}');
    }

    fn json_array(&mut self, field: &Field, column: &ArrayRef, row: usize) {
        self.text.push(b'[');
        let lists = column.as_list::<i32>();
        let offsets = lists.value_offsets();
        for element in (offsets[row]..offsets[row + 1]).filter(|_| lists.is_valid(row)) {
            self.json_value(field, lists.values().as_ref(), element as usize);
            self.text.push(b',');
        }
        self.close(b']');
    }

    fn json_value(&mut self, field: &Field, array: &dyn Array, row: usize) {
        if field.ty == Type::Struct {
            return self.json_object(&field.fields, array.as_struct().columns(), row);
        }
        let Some(value) = value_at(array, row) else { return self.text.extend(b"null") };
        let is_bare = match value {
            Value::Bool(_) => true,
            Value::Float(number) => number.is_finite(),
            _ => field.ty == Type::Json,
        };
        let text = spell(&value, field.ty, &mut self.spelled);
        if is_bare { self.text.extend_from_slice(text) } else { push_string(&mut self.text, text) }
    }

    fn close(&mut self, bracket: u8) {
        self.text.pop_if(|last| *last == b',');
        self.text.push(bracket);
    }
}

fn push_string(out: &mut Vec<u8>, text: &[u8]) {
    if text
        .iter()
        .fold(false, |found, &byte| found | (byte < 0x20) | (byte == b'"') | (byte == b'\\'))
    {
        return out
            .extend(serde_json::Value::from(String::from_utf8_lossy(text)).to_string().bytes());
    }
    out.push(b'"');
    out.extend_from_slice(text);
    out.push(b'"');
}

/// BigQuery escapes `<`, `>` and `&`, which JSON has only inside strings.
fn escape_markup(json: Vec<u8>) -> Vec<u8> {
    let (mut escaped, mut copied) = (Vec::new(), 0);
    for at in memchr::memchr3_iter(b'<', b'>', b'&', &json) {
        escaped.extend_from_slice(&json[copied..at]);
        escaped.extend(format!("\\u{:04x}", json[at]).bytes());
        copied = at + 1;
    }
    if copied == 0 {
        return json;
    }
    escaped.extend_from_slice(&json[copied..]);
    escaped
}

//! The rows of a query or a table, in each format.

use arrow_array::{Array, RecordBatch};
use console::Term;
use loadbay_api::Rows;
use loadbay_schema::text::{value_at, write_json, write_value};
use loadbay_schema::{Error, Field, Result};

use super::pretty::{self, Column};
use super::{Format, print_bytes, print_lines};
use crate::failure::Outcome;
use crate::terminal;

/// Output is written once this much of it has gathered.
const CHUNK_BYTES: usize = 64 << 10;
/// The most of one value that a table for people shows.
const MAX_CELL_CHARS: usize = 1000;

/// Waits for the first rows, so that the wait can be shown and an early error prints no output.
pub(crate) fn start_rows(Rows { schema, mut batches }: Rows<'_>) -> Result<Rows<'_>> {
    let has_news = |batch: &Result<RecordBatch>| !batch.as_ref().is_ok_and(|b| b.num_rows() == 0);
    let first = batches.find(has_news).transpose()?;
    Ok(Rows { schema, batches: Box::new(first.map(Ok).into_iter().chain(batches.fuse())) })
}

/// Prints at most `limit` rows, and returns whether there were more.
pub(crate) fn print_rows(rows: Rows<'_>, format: Format, limit: u64) -> Outcome<bool> {
    let Rows { schema, batches } = rows;
    let fields = &schema.fields;
    match format {
        Format::Pretty => drain(batches, fields, limit, PrettyRows::new(fields)),
        Format::Json => drain(batches, fields, limit, JsonRows::new(fields)?),
        Format::Csv => drain(batches, fields, limit, CsvRows::new(fields)),
    }
}

trait RowWriter {
    /// `None` is NULL.
    fn value(&mut self, column: usize, text: Option<&str>) -> Outcome;
    fn end_row(&mut self) -> Outcome;
    fn finish(self) -> Outcome;
}

fn drain(
    batches: impl Iterator<Item = Result<RecordBatch>>,
    fields: &[Field],
    limit: u64,
    mut writer: impl RowWriter,
) -> Outcome<bool> {
    let mut text = String::new();
    let mut printed = 0;
    for batch in batches {
        let batch = batch?;
        for row in 0..batch.num_rows() {
            if printed == limit {
                return writer.finish().map(|()| true);
            }
            for (column, (array, field)) in batch.columns().iter().zip(fields).enumerate() {
                writer.value(column, value_text(array, field, row, &mut text))?;
            }
            writer.end_row()?;
            printed += 1;
        }
    }
    writer.finish().map(|()| false)
}

fn value_text<'a>(
    array: &dyn Array,
    field: &Field,
    row: usize,
    text: &'a mut String,
) -> Option<&'a str> {
    text.clear();
    if field.is_nested() {
        write_json(array, row, field, text);
        return (text != "null").then_some(text);
    }
    write_value(&value_at(array, row)?, field.ty, text);
    Some(text)
}

fn print_if_full(chunk: &mut Vec<u8>) -> Outcome {
    if chunk.len() >= CHUNK_BYTES {
        print_bytes(chunk)?;
        chunk.clear();
    }
    Ok(())
}

struct CsvRows {
    chunk: Vec<u8>,
}

impl CsvRows {
    fn new(fields: &[Field]) -> Self {
        let mut chunk = Vec::new();
        push_csv_record(&mut chunk, fields.iter().map(|field| Some(field.name.clone())));
        Self { chunk }
    }
}

impl RowWriter for CsvRows {
    fn value(&mut self, column: usize, text: Option<&str>) -> Outcome {
        push_csv_field(&mut self.chunk, column, text);
        Ok(())
    }

    fn end_row(&mut self) -> Outcome {
        self.chunk.push(b'\n');
        print_if_full(&mut self.chunk)
    }

    fn finish(self) -> Outcome {
        print_bytes(&self.chunk)
    }
}

pub(super) fn push_csv_record(out: &mut Vec<u8>, fields: impl Iterator<Item = Option<String>>) {
    for (column, text) in fields.enumerate() {
        push_csv_field(out, column, text.as_deref());
    }
    out.push(b'\n');
}

/// NULL is an empty field and the empty string is `""`, which is how a load reads them back.
fn push_csv_field(out: &mut Vec<u8>, column: usize, text: Option<&str>) {
    if column > 0 {
        out.push(b',');
    }
    let Some(text) = text else { return };
    // Without an early exit, this compiles to vector instructions.
    let is_special = |found, byte| found | matches!(byte, b',' | b'"' | b'\n' | b'\r');
    if !text.bytes().fold(text.is_empty(), is_special) {
        return out.extend_from_slice(text.as_bytes());
    }
    out.push(b'"');
    for piece in text.split_inclusive('"') {
        out.extend_from_slice(piece.as_bytes());
        if piece.ends_with('"') {
            out.push(b'"');
        }
    }
    out.push(b'"');
}

/// An array with an object on each line.
struct JsonRows {
    chunk: Vec<u8>,
    /// Each column's `"name":`.
    keys: Vec<String>,
    /// Which columns' text is JSON already.
    is_nested: Vec<bool>,
    has_rows: bool,
}

impl JsonRows {
    fn new(fields: &[Field]) -> Result<Self> {
        let key = |field: &Field| serde_json::to_string(&field.name).map(|name| name + ":");
        let keys = fields.iter().map(key).collect::<Result<_, _>>().map_err(Error::internal)?;
        let is_nested = fields.iter().map(Field::is_nested).collect();
        Ok(Self { chunk: b"[".to_vec(), keys, is_nested, has_rows: false })
    }
}

impl RowWriter for JsonRows {
    fn value(&mut self, column: usize, text: Option<&str>) -> Outcome {
        self.chunk.extend_from_slice(match (column, self.has_rows) {
            (0, false) => b"\n{",
            (0, true) => b",\n{",
            _ => b",",
        });
        self.chunk.extend_from_slice(self.keys[column].as_bytes());
        match text {
            Some(json) if self.is_nested[column] => self.chunk.extend_from_slice(json.as_bytes()),
            _ => serde_json::to_writer(&mut self.chunk, &text).map_err(Error::internal)?,
        }
        Ok(())
    }

    fn end_row(&mut self) -> Outcome {
        self.chunk.push(b'}');
        self.has_rows = true;
        print_if_full(&mut self.chunk)
    }

    fn finish(mut self) -> Outcome {
        self.chunk.extend_from_slice(if self.has_rows { b"\n]\n" } else { b"]\n" });
        print_bytes(&self.chunk)
    }
}

struct PrettyRows {
    columns: Vec<Column>,
    has_cut_a_value: bool,
}

impl PrettyRows {
    fn new(fields: &[Field]) -> Self {
        let columns = fields.iter().map(|field| Column::new(&field.name, field.ty.is_number()));
        Self { columns: columns.collect(), has_cut_a_value: false }
    }
}

impl RowWriter for PrettyRows {
    fn value(&mut self, column: usize, text: Option<&str>) -> Outcome {
        let text = text.unwrap_or("NULL");
        match text.char_indices().nth(MAX_CELL_CHARS) {
            Some((cut, _)) => {
                self.columns[column].push(&format!("{}…", &text[..cut]));
                self.has_cut_a_value = true;
            }
            None => self.columns[column].push(text),
        }
        Ok(())
    }

    fn end_row(&mut self) -> Outcome {
        Ok(())
    }

    fn finish(self) -> Outcome {
        let width = Term::stdout().size_checked().map(|(_, columns)| columns);
        print_lines(pretty::boxed(&self.columns, width))?;
        if self.has_cut_a_value {
            terminal::note(format_args!(
                "values are cut at {MAX_CELL_CHARS} characters; `--format=json` prints them whole"
            ));
        }
        Ok(())
    }
}

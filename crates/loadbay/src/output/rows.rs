//! The rows of a query or a table, in each format.

use std::iter::{self, zip};

use arrow_array::{Array, ArrayRef, RecordBatch};
use console::Term;
use loadbay_api::Rows;
use loadbay_load::extract::write_lines;
use loadbay_schema::text::{JsonWriter, Value, value_at, write_json, write_value};
use loadbay_schema::{Field, Result, Type};

use super::pretty::{self, Column};
use super::{Format, print_bytes, print_lines};
use crate::failure::Outcome;
use crate::terminal;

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
    let Rows { schema, mut batches } = rows;
    let (mut left, mut has_more) = (limit, false);
    let next = || {
        let batch = if has_more { None } else { batches.next() }?;
        Some(batch.map(|batch| {
            let taken = left.min(batch.num_rows() as u64);
            (left, has_more) = (left - taken, taken < batch.num_rows() as u64);
            batch.slice(0, taken as usize)
        }))
    };
    let rows = Rows { schema, batches: Box::new(iter::from_fn(next).fuse()) };
    match format {
        Format::Pretty => print_pretty(rows),
        Format::Json => print_json(rows),
        Format::Csv => print_csv(rows),
    }?;
    Ok(has_more)
}

fn print_csv(rows: Rows<'_>) -> Outcome {
    let fields = rows.schema.fields.clone();
    let mut header = String::new();
    push_csv_record(&mut header, fields.iter().map(|field| Some(field.name.clone())));
    let record = |columns: &[ArrayRef], row, out: &mut String| {
        for (index, (array, field)) in zip(columns, &fields).enumerate() {
            if index > 0 {
                out.push(',');
            }
            let start = out.len();
            if push_cell(out, array.as_ref(), field, row) == Spelled::Text {
                quote_from(start, out);
            }
        }
        out.push('\n');
    };
    print_after(&header, rows, record, 0)?;
    Ok(())
}

/// An array with an object on each line.
fn print_json(rows: Rows<'_>) -> Outcome {
    let fields = rows.schema.fields.clone();
    let object = |columns: &[ArrayRef], row, out: &mut String| {
        out.push_str(",\n");
        JsonWriter(write_value).object(columns, row, &fields, out);
    };
    let has_rows = print_after("[", rows, object, ",".len())?;
    print_bytes(if has_rows { b"\n]\n" } else { b"]\n" })
}

/// Prints `head` in place of the first `skipped` bytes of the rows, and returns whether there were
/// any. The head waits for them, so that an early error prints nothing.
fn print_after(
    head: &str,
    rows: Rows<'_>,
    spell: impl Fn(&[ArrayRef], usize, &mut String) + Sync,
    skipped: usize,
) -> Outcome<bool> {
    let mut head = Some(head.as_bytes());
    write_lines(rows, spell, |text| match head.take() {
        Some(head) => print_bytes(&[head, &text[skipped..]].concat()),
        None => print_bytes(text),
    })?;
    head.map_or(Ok(true), |head| print_bytes(head).map(|()| false))
}

#[derive(PartialEq)]
enum Spelled {
    Null,
    /// A number, a time or the like, which needs no quotes.
    Plain,
    Text,
}

fn push_cell(out: &mut String, array: &dyn Array, field: &Field, row: usize) -> Spelled {
    if field.is_nested() {
        let start = out.len();
        write_json(array, row, field, out);
        if &out[start..] != "null" {
            return Spelled::Text;
        }
        out.truncate(start);
        return Spelled::Null;
    }
    let Some(value) = value_at(array, row) else { return Spelled::Null };
    write_value(&value, field.ty, out);
    if matches!(value, Value::Bytes(_)) { Spelled::Text } else { Spelled::Plain }
}

pub(super) fn push_csv_record(out: &mut String, fields: impl Iterator<Item = Option<String>>) {
    for (index, text) in fields.enumerate() {
        out.extend((index > 0).then_some(','));
        if let Some(text) = text {
            out.push_str(&text);
            quote_from(out.len() - text.len(), out);
        }
    }
    out.push('\n');
}

/// NULL is an empty field and the empty string is `""`, which is how a load reads them back.
fn quote_from(start: usize, out: &mut String) {
    // Without an early exit, this compiles to vector instructions.
    let is_special = |found, byte| found | matches!(byte, b',' | b'"' | b'\n' | b'\r');
    if out[start..].bytes().fold(start == out.len(), is_special) {
        let text = out.split_off(start);
        for piece in text.split('"') {
            out.extend(["\"", piece, "\""]);
        }
    }
}

fn print_pretty(Rows { schema, batches }: Rows<'_>) -> Outcome {
    let is_numeric =
        |ty| matches!(ty, Type::Int64 | Type::Float64 | Type::Numeric | Type::BigNumeric);
    let fields = &schema.fields;
    let mut columns =
        Vec::from_iter(fields.iter().map(|field| Column::new(&field.name, is_numeric(field.ty))));
    let (mut text, mut has_cut_a_value) = (String::new(), false);
    for batch in batches {
        let batch = batch?;
        for (column, (array, field)) in zip(&mut columns, zip(batch.columns(), fields)) {
            for row in 0..batch.num_rows() {
                text.clear();
                if push_cell(&mut text, array.as_ref(), field, row) == Spelled::Null {
                    text.push_str("NULL");
                }
                if let Some((cut, _)) = text.char_indices().nth(MAX_CELL_CHARS) {
                    text.replace_range(cut.., "…");
                    has_cut_a_value = true;
                }
                column.push(&text);
            }
        }
    }
    let width = Term::stdout().size_checked().map(|(_, columns)| columns);
    print_lines(pretty::boxed(&columns, width))?;
    if has_cut_a_value {
        terminal::note(format_args!(
            "values are cut at {MAX_CELL_CHARS} characters; `--format=json` prints them whole"
        ));
    }
    Ok(())
}

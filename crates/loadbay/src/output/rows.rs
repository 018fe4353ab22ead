//! The rows of a query or a table, in each format.

use std::iter::{self, zip};

use arrow_array::{Array, RecordBatch};
use console::Term;
use loadbay_api::Rows;
use loadbay_load::extract::{JsonObjects, Style, write_lines};
use loadbay_schema::text::{Value, value_at, write_json, write_value};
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
    let mut header = Vec::new();
    push_csv_record(&mut header, rows.schema.fields.iter().map(|field| Some(field.name.clone())));
    print_after(&header, rows, &Csv, 0).map(drop)
}

/// An array with an object on each line.
fn print_json(rows: Rows<'_>) -> Outcome {
    let style = &JsonObjects { before_row: ",\n{", after_row: "}", names_zone: false };
    let has_rows = print_after(b"[", rows, style, ",".len())?;
    print_bytes(if has_rows { b"\n]\n" } else { b"]\n" })
}

/// Prints `head` in place of the first `skipped` bytes of the rows, and returns whether there were
/// any. The head waits for them, so that an early error prints nothing.
fn print_after(
    head: &[u8],
    rows: Rows<'_>,
    style: &'static dyn Style,
    skipped: usize,
) -> Outcome<bool> {
    let mut head = Some(head);
    write_lines(rows, style, |text| match head.take() {
        Some(head) => print_bytes(&[head, &text[skipped..]].concat()),
        None => print_bytes(text),
    })?;
    head.map_or(Ok(true), |head| print_bytes(head).map(|()| false))
}

struct Csv;

impl Style for Csv {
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
        write_value(value, ty, out);
        if let Value::Bytes(_) = value {
            quote_from(start, out);
        }
    }

    fn nested(&self, array: &dyn Array, row: usize, field: &Field, out: &mut Vec<u8>) {
        if let Some(json) = value_text(array, field, row, &mut String::new()) {
            push_csv_text(out, json);
        }
    }
}

pub(super) fn push_csv_record(out: &mut Vec<u8>, fields: impl Iterator<Item = Option<String>>) {
    for (index, text) in fields.enumerate() {
        out.extend((index > 0).then_some(b','));
        if let Some(text) = text {
            push_csv_text(out, &text);
        }
    }
    out.push(b'\n');
}

fn push_csv_text(out: &mut Vec<u8>, text: &str) {
    out.extend_from_slice(text.as_bytes());
    quote_from(out.len() - text.len(), out);
}

/// NULL is an empty field and the empty string is `""`, which is how a load reads them back.
fn quote_from(start: usize, out: &mut Vec<u8>) {
    // Without an early exit, this compiles to vector instructions.
    let is_special = |found, byte: &u8| found | matches!(byte, b',' | b'"' | b'\n' | b'\r');
    if out[start..].iter().fold(start == out.len(), is_special) {
        for piece in out.split_off(start).split(|&byte| byte == b'"') {
            out.push(b'"');
            out.extend_from_slice(piece);
            out.push(b'"');
        }
    }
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
                let text = value_text(array, field, row, &mut text).unwrap_or("NULL");
                match text.char_indices().nth(MAX_CELL_CHARS) {
                    Some((cut, _)) => {
                        column.push(&format!("{}…", &text[..cut]));
                        has_cut_a_value = true;
                    }
                    None => column.push(text),
                }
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

//! Joins cells into records of CSV or JSON.

use std::iter::zip;
use std::ops::Range;

use arrow::array::RecordBatch;
use loadbay_schema::{Field, Schema, Type};

use super::cells::{Cells, Syntax};
use super::{Style, json};

/// How many cells are spelled before they are joined, unless the table is very wide.
const CELLS: usize = 16 << 10;
/// A short cell is copied as this many bytes, whose surplus the next one overwrites.
const STRIDE: usize = 32;

pub(super) struct Records {
    fields: Vec<Field>,
    syntax: Syntax,
    /// For JSON, each column's key, between a comma and a colon. For a style, what it puts before
    /// each cell.
    keys: Cells,
}

impl Records {
    pub(super) fn new(schema: &Schema, syntax: Syntax) -> Self {
        let mut keys = Cells::default();
        for (index, field) in schema.fields.iter().enumerate() {
            let start = keys.text.len();
            match syntax {
                Syntax::Csv(_) => break,
                Syntax::Json => {
                    keys.text.push(b',');
                    json::push_key(&mut keys.text, field);
                }
                Syntax::Styled(style) => keys.text.extend(style.before_cell(index, field).bytes()),
            }
            keys.places.push(start..keys.text.len());
        }
        keys.text.extend([0; STRIDE]);
        Self { fields: schema.fields.clone(), syntax, keys }
    }

    pub(super) fn write(&self, batch: &RecordBatch, cells: &mut Cells, out: &mut Vec<u8>) {
        let step = (CELLS / self.fields.len()).max(128);
        for first in (0..batch.num_rows()).step_by(step) {
            let rows = step.min(batch.num_rows() - first);
            cells.clear();
            for (field, array) in zip(&self.fields, batch.columns()) {
                cells.add_column(field, &array.slice(first, rows), self.syntax);
            }
            cells.text.extend([0; STRIDE]);

            let text_bytes: usize = cells.places.iter().map(|it| it.end - it.start).sum();
            let most_around_row = match self.syntax {
                Syntax::Styled(style) => {
                    let nulls = self.fields.len() * style.null().len();
                    self.keys.text.len() + nulls + style.after_row().len()
                }
                _ => self.fields.len().max(self.keys.text.len()) + 3,
            };
            let start = out.len();
            out.resize(start + text_bytes + rows * most_around_row + STRIDE, 0);
            let written = match self.syntax {
                Syntax::Csv(dialect) => self.csv(cells, rows, dialect.delimiter, &mut out[start..]),
                Syntax::Json => self.json(cells, rows, &mut out[start..]),
                Syntax::Styled(style) => self.styled(cells, rows, style, &mut out[start..]),
            };
            out.truncate(start + written);
        }
    }

    fn csv(&self, cells: &Cells, rows: usize, delimiter: u8, out: &mut [u8]) -> usize {
        // Many readers skip a blank line, and quotes make only text differ from NULL.
        let quotes_null =
            matches!(&self.fields[..], [only] if !matches!(only.ty, Type::String | Type::Bytes));
        let (text, mut at) = (&cells.text[..], 0);
        for row in 0..rows {
            if quotes_null && cells.places[row].is_empty() {
                out[at..at + 2].fill(b'"');
                at += 2;
            }
            for place in cells.places[row..].iter().step_by(rows) {
                at = copy(text, place, out, at);
                out[at] = delimiter;
                at += 1;
            }
            out[at - 1] = b'\n';
        }
        at
    }

    fn json(&self, cells: &Cells, rows: usize, out: &mut [u8]) -> usize {
        let (keys, text, mut at) = (&self.keys.text[..], &cells.text[..], 0);
        for row in 0..rows {
            let start = at;
            for (key, place) in zip(&self.keys.places, cells.places[row..].iter().step_by(rows)) {
                if !place.is_empty() {
                    at = copy(keys, key, out, at);
                    at = copy(text, place, out, at);
                }
            }
            // It replaces the first comma, if there is one.
            out[start] = b'{';
            at = at.max(start + 1);
            out[at..at + 2].copy_from_slice(b"}\n");
            at += 2;
        }
        at
    }

    fn styled(&self, cells: &Cells, rows: usize, style: &dyn Style, out: &mut [u8]) -> usize {
        let (keys, text, mut at) = (&self.keys.text[..], &cells.text[..], 0);
        let (null, end) = (style.null().as_bytes(), style.after_row().as_bytes());
        let put = |text: &[u8], out: &mut [u8], at: usize| {
            out[at..at + text.len()].copy_from_slice(text);
            at + text.len()
        };
        for row in 0..rows {
            for (key, place) in zip(&self.keys.places, cells.places[row..].iter().step_by(rows)) {
                at = copy(keys, key, out, at);
                at = if place.is_empty() { put(null, out, at) } else { copy(text, place, out, at) };
            }
            at = put(end, out, at);
        }
        at
    }
}

/// Both buffers have [`STRIDE`] bytes to spare. Returns where the copy ends.
#[inline(always)]
fn copy(text: &[u8], place: &Range<usize>, out: &mut [u8], at: usize) -> usize {
    let len = place.end - place.start;
    if len <= STRIDE {
        out[at..at + STRIDE].copy_from_slice(&text[place.start..place.start + STRIDE]);
    } else {
        out[at..at + len].copy_from_slice(&text[place.clone()]);
    }
    at + len
}

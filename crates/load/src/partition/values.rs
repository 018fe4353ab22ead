//! The values of a flat table's rows as bytes, copied a column at a time.
//!
//! A row has a bit for each column, set if it is NULL, and then the other values in order. Text
//! follows its length.

use std::iter::zip;

use loadbay_csv::{Batch, Column, Heap, Span, Values, window};
use loadbay_schema::i256;

const LENGTH_BYTES: usize = 4;

fn flag_bytes(batch: &Batch) -> usize {
    batch.columns.len().div_ceil(8)
}

/// Pairs each of a column's values with the item of its row.
#[inline(always)]
fn for_each_value<T>(
    values: impl IntoIterator<Item = T>,
    present: &[bool],
    rows: &mut [usize],
    mut visit: impl FnMut(T, &mut usize),
) {
    if present.is_empty() {
        zip(values, rows).for_each(|(value, row)| visit(value, row));
    } else {
        // Listing the rows first takes no branch that NULLs would make unpredictable.
        let (mut listed, mut count) = (vec![0; present.len()], 0);
        for (row, &is_present) in present.iter().enumerate() {
            listed[count] = row;
            count += usize::from(is_present);
        }
        zip(values, &listed[..count]).for_each(|(value, &row)| visit(value, &mut rows[row]));
    }
}

/// Where each row's next value is.
struct Cursors {
    own: Vec<usize>,
    /// Counts for every row, so that most columns need not touch `own`.
    shared: usize,
}

impl Cursors {
    /// Visits each value with its place, and moves on by `WIDTH`.
    #[inline(always)]
    fn fixed<T, const WIDTH: usize>(
        &mut self,
        values: impl IntoIterator<Item = T>,
        present: &[bool],
        mut visit: impl FnMut(T, usize),
    ) {
        if present.is_empty() {
            let shared = self.shared;
            zip(values, &self.own).for_each(|(value, own)| visit(value, own + shared));
            self.shared += WIDTH;
        } else {
            self.varying(values, present, |value, at| {
                visit(value, at);
                WIDTH
            });
        }
    }

    /// `visit` returns how far to move on.
    #[inline(always)]
    fn varying<T>(
        &mut self,
        values: impl IntoIterator<Item = T>,
        present: &[bool],
        mut visit: impl FnMut(T, usize) -> usize,
    ) {
        let shared = self.shared;
        for_each_value(values, present, &mut self.own, |value, own| {
            *own += visit(value, *own + shared)
        });
    }
}

pub(super) fn lengths(batch: &Batch) -> Vec<usize> {
    let (mut lengths, mut common) = (vec![0; batch.rows], flag_bytes(batch));
    for Column { present, values } in &batch.columns {
        let width = match values {
            Values::Bool(_) => 1,
            Values::Int(_) | Values::Float(_) => 8,
            Values::Numeric(_) => 16,
            Values::BigNumeric(_) => 32,
            Values::Bytes(spans) => {
                for_each_value(spans, present, &mut lengths, |span, len| *len += span.len as usize);
                LENGTH_BYTES
            }
        };
        common += if present.is_empty() { width } else { 0 };
        zip(&mut lengths, present).for_each(|(len, &present)| *len += width * usize::from(present));
    }
    lengths.iter_mut().for_each(|len| *len += common);
    lengths
}

/// `starts` leave room in `out` for rows of [`lengths`].
pub(super) fn write(batch: &Batch, text: &Heap, starts: Vec<usize>, out: &mut [u8]) {
    #[inline(always)]
    fn put<T: Copy, const N: usize>(
        values: &[T],
        present: &[bool],
        cursors: &mut Cursors,
        out: &mut [u8],
        bytes: impl Fn(T) -> [u8; N],
    ) {
        cursors
            .fixed::<_, N>(values, present, |&it, at| out[at..][..N].copy_from_slice(&bytes(it)));
    }
    for (byte, columns) in batch.columns.chunks(8).enumerate() {
        let mut flags = vec![0; batch.rows];
        for (bit, column) in columns.iter().enumerate() {
            zip(&mut flags, &column.present).for_each(|(flag, &it)| *flag |= u8::from(!it) << bit);
        }
        zip(flags, &starts).for_each(|(flags, start)| out[start + byte] = flags);
    }
    let cursors = &mut Cursors { own: starts, shared: flag_bytes(batch) };
    for Column { present, values } in &batch.columns {
        match values {
            Values::Bool(values) => put(values, present, cursors, out, |it| [u8::from(it)]),
            Values::Int(values) => put(values, present, cursors, out, i64::to_le_bytes),
            Values::Float(values) => put(values, present, cursors, out, f64::to_le_bytes),
            Values::Numeric(values) => put(values, present, cursors, out, i128::to_le_bytes),
            Values::BigNumeric(values) => put(values, present, cursors, out, i256::to_le_bytes),
            Values::Bytes(spans) => cursors.varying(spans, present, |&span, at| {
                let place = &mut out[at..][..LENGTH_BYTES + span.len as usize];
                place[..LENGTH_BYTES].copy_from_slice(&span.len.to_le_bytes());
                place[LENGTH_BYTES..].copy_from_slice(text.get(span));
                place.len()
            }),
        }
    }
}

/// Replaces the batch's rows with those at `starts`. Its text stays in `rows`.
pub(super) fn read(rows: &Heap, starts: Vec<usize>, batch: &mut Batch) {
    #[inline(always)]
    fn take<T, const N: usize>(
        values: &mut [T],
        present: &[bool],
        cursors: &mut Cursors,
        bytes: &[u8],
        value: impl Fn([u8; N]) -> T,
    ) {
        cursors.fixed::<_, N>(values, present, |it, at| *it = value(*window(bytes, at)));
    }
    let bytes = rows.as_slice();
    batch.rows = starts.len();
    for (byte, columns) in batch.columns.chunks_mut(8).enumerate() {
        let flags = Vec::from_iter(starts.iter().map(|start| bytes[start + byte]));
        let any = flags.iter().fold(0, |any, flags| any | flags);
        for (bit, column) in columns.iter_mut().enumerate() {
            column.present.clear();
            if any >> bit & 1 == 1 {
                column.present.extend(flags.iter().map(|flags| flags >> bit & 1 == 0));
            }
        }
    }
    let cursors = &mut Cursors { own: starts, shared: flag_bytes(batch) };
    for Column { present, values } in &mut batch.columns {
        let count = batch.rows - present.iter().filter(|&&present| !present).count();
        match values {
            Values::Bool(it) => take(sized(it, count), present, cursors, bytes, |it| it == [1]),
            Values::Int(it) => take(sized(it, count), present, cursors, bytes, i64::from_le_bytes),
            Values::Float(it) => {
                take(sized(it, count), present, cursors, bytes, f64::from_le_bytes)
            }
            Values::Numeric(it) => {
                take(sized(it, count), present, cursors, bytes, i128::from_le_bytes)
            }
            Values::BigNumeric(it) => {
                take(sized(it, count), present, cursors, bytes, i256::from_le_bytes)
            }
            Values::Bytes(spans) => cursors.varying(sized(spans, count), present, |span, at| {
                let len = u32::from_le_bytes(*window(bytes, at));
                *span = Span { start: (at + LENGTH_BYTES) as u32, len };
                LENGTH_BYTES + len as usize
            }),
        }
    }
}

fn sized<T: Clone + Default>(values: &mut Vec<T>, count: usize) -> &mut [T] {
    values.resize(count, T::default());
    values
}

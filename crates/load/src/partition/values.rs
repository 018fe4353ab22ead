//! The values of a flat table's rows as bytes, copied a column at a time.
//!
//! A row has a bit for each column, set if it is NULL, and then the other values in order. Text
//! follows its length. A *cursor* is where a row's next value is.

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
    fn put<const N: usize>(bytes: [u8; N], out: &mut [u8], cursor: &mut usize) {
        out[*cursor..*cursor + N].copy_from_slice(&bytes);
        *cursor += N;
    }
    for (byte, columns) in batch.columns.chunks(8).enumerate() {
        let mut flags = vec![0; batch.rows];
        for (bit, column) in columns.iter().enumerate() {
            zip(&mut flags, &column.present).for_each(|(flag, &it)| *flag |= u8::from(!it) << bit);
        }
        zip(flags, &starts).for_each(|(flags, start)| out[start + byte] = flags);
    }
    let mut cursors = starts;
    cursors.iter_mut().for_each(|cursor| *cursor += flag_bytes(batch));
    for Column { present, values } in &batch.columns {
        macro_rules! each {
            ($values:expr, $bytes:expr) => {
                for_each_value($values, present, &mut cursors, |&it, at| put($bytes(it), out, at))
            };
        }
        match values {
            Values::Bool(values) => each!(values, |it| [u8::from(it)]),
            Values::Int(values) => each!(values, i64::to_le_bytes),
            Values::Float(values) => each!(values, f64::to_le_bytes),
            Values::Numeric(values) => each!(values, i128::to_le_bytes),
            Values::BigNumeric(values) => each!(values, i256::to_le_bytes),
            Values::Bytes(spans) => for_each_value(spans, present, &mut cursors, |&span, at| {
                put(span.len.to_le_bytes(), out, at);
                out[*at..][..span.len as usize].copy_from_slice(text.get(span));
                *at += span.len as usize;
            }),
        }
    }
}

/// Replaces the batch's rows with those at `starts`. Its text stays in `rows`.
pub(super) fn read(rows: &Heap, starts: Vec<usize>, batch: &mut Batch) {
    #[inline(always)]
    fn take<const N: usize>(bytes: &[u8], cursor: &mut usize) -> [u8; N] {
        *cursor += N;
        *window(bytes, *cursor - N)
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
    let mut cursors = starts;
    cursors.iter_mut().for_each(|cursor| *cursor += flag_bytes(batch));
    for Column { present, values } in &mut batch.columns {
        let count = batch.rows - present.iter().filter(|&&present| !present).count();
        macro_rules! each {
            ($values:expr, $at:ident => $value:expr) => {{
                $values.resize(count, Default::default());
                for_each_value($values, present, &mut cursors, |value, $at| *value = $value)
            }};
        }
        match values {
            Values::Bool(values) => each!(values, at => take(bytes, at) == [1]),
            Values::Int(values) => each!(values, at => i64::from_le_bytes(take(bytes, at))),
            Values::Float(values) => each!(values, at => f64::from_le_bytes(take(bytes, at))),
            Values::Numeric(values) => each!(values, at => i128::from_le_bytes(take(bytes, at))),
            Values::BigNumeric(values) => each!(values, at => i256::from_le_bytes(take(bytes, at))),
            Values::Bytes(spans) => each!(spans, at => {
                let len = u32::from_le_bytes(take(bytes, at));
                let start = std::mem::replace(at, *at + len as usize) as u32;
                Span { start, len }
            }),
        }
    }
}

//! The reader that is the specification: a record at a time, a value at a time.

use loadbay_schema::Cause;
use loadbay_schema::text::Value;

use crate::fault::Fault;
use crate::layout::Cell;
use crate::{BadRecord, Batch, Block, Column, Layout, Quoting, RawField};

pub(crate) fn read(layout: &Layout, block: &mut Block, batch: &mut Batch) {
    batch.columns = layout.targets.iter().map(|target| Column::new(target.field.ty)).collect();
    let mut start = 0;
    while start < block.len {
        let record = layout.options.dialect.record_at(block.text(), start);
        start = record.next;
        if record.bytes.is_empty() && !layout.keeps_blank_lines() {
            continue;
        }
        match read_record(layout, block.text(), record.bytes.start) {
            Ok(values) => {
                batch.rows += 1;
                for (column, value) in batch.columns.iter_mut().zip(values) {
                    column.push(value, &mut block.heap);
                }
            }
            Err(fault) => batch.bad_records.push(BadRecord {
                bytes: record.bytes,
                rows_before: batch.rows,
                fault,
            }),
        }
    }
}

/// The values of the record at `start`, or its first fault. Faults of form come before those of
/// a value.
pub(crate) fn read_record(
    layout: &Layout,
    text: &[u8],
    start: usize,
) -> Result<Vec<Option<Value<'static>>>, Fault> {
    let fields = split(layout, text, start)?;
    let end = fields.last().map_or(start, |field| field.bytes.end);
    let mut values = Vec::with_capacity(layout.targets.len());
    for target in &layout.targets {
        let Some(position) = target.position else {
            values.push(None);
            continue;
        };
        let field = fields.get(position);
        let content = field.map(|field| (field.content(text), field.quoting == Quoting::Closed));
        let cell = match &content {
            Some((content, quoted)) => Cell::Text { content, quoted: *quoted },
            None => Cell::Missing,
        };
        values.push(layout.read_cell(target, cell).map_err(|cause| Fault {
            field: field.filter(|_| cause != Cause::RequiredMissing).cloned(),
            bytes: field.map_or(end..end, |field| field.bytes.clone()),
            position: Some(position),
            cause,
        })?);
    }
    Ok(values)
}

/// The record's fields, as far as the layout has use for them.
fn split(layout: &Layout, text: &[u8], start: usize) -> Result<Vec<RawField>, Fault> {
    let options = &layout.options;
    let mut fields = Vec::with_capacity(layout.width);
    let (mut found, mut end) = (0, start);
    for field in options.dialect.fields(text, start) {
        let bytes = field.bytes.clone();
        let fault = match field.quoting {
            Quoting::Unclosed => Some((
                Cause::UnclosedQuote { at_line_end: !options.dialect.quoted_newlines },
                bytes.start..bytes.start + 1,
            )),
            Quoting::TextAfter(close) => Some((Cause::TextAfterQuote, close..bytes.end)),
            _ if options.preserve_control_characters => None,
            _ => (bytes.clone().find(|&at| text[at] == 0)).map(|at| (Cause::NulByte, at..at + 1)),
        };
        if let Some((cause, bytes)) = fault {
            return Err(Fault { cause, position: Some(found), field: Some(field), bytes });
        }
        (found, end) = (found + 1, bytes.end);
        if found <= layout.width {
            fields.push(field);
        }
    }
    if layout.accepts_width(found) {
        return Ok(fields);
    }
    let expected = layout.width;
    let (cause, position, bytes) = match fields.get(expected - 1) {
        Some(last) => (Cause::LongRow { found, expected }, None, last.bytes.end..end),
        None => (Cause::ShortRow { found, expected }, Some(expected - 1), end..end),
    };
    Err(Fault { cause, position, field: None, bytes })
}

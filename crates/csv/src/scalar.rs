//! The reader that is the specification: a record at a time, a value at a time.

use loadbay_schema::Cause;

use crate::convert::{Cell, Converted};
use crate::fault::Fault;
use crate::{BadRecord, Batch, Block, Column, Evidence, Layout, Quoting, RawField};

pub(crate) fn read(
    layout: &Layout,
    block: &mut Block,
    evidence: &mut [Option<Evidence>],
    batch: &mut Batch,
) {
    batch.columns = layout.columns().map(|(field, _)| Column::new(field.ty)).collect();
    let mut start = 0;
    while start < block.len {
        let record = layout.options.dialect.record_at(block.text(), start);
        start = record.next;
        if layout.skips(&block.text()[record.bytes.clone()]) {
            batch.empty_rows += usize::from(!record.bytes.is_empty());
            continue;
        }
        if layout.options.audits && layout.options.allow_jagged_rows {
            let found = layout.options.dialect.fields(block.text(), record.bytes.start).count();
            batch.short_rows.extend((found < layout.width).then_some(found as u32));
        }
        match read_record(layout, block.text(), record.bytes.start, evidence) {
            Ok(cells) => {
                for (index, (column, cell)) in batch.columns.iter_mut().zip(cells).enumerate() {
                    column.push(cell.value, &mut block.heap);
                    batch.changes.extend(
                        cell.change.map(|change| (batch.rows as u32, index as u32, change)),
                    );
                }
                batch.rows += 1;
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
/// a value. `evidence` has an entry for each column, or none.
pub(crate) fn read_record(
    layout: &Layout,
    text: &[u8],
    start: usize,
    evidence: &mut [Option<Evidence>],
) -> Result<Vec<Converted>, Fault> {
    let fields = split(layout, text, start)?;
    let end = fields.last().map_or(start, |field| field.bytes.end);
    let (mut cells, mut first_fault) = (Vec::with_capacity(layout.targets.len()), None);
    for (column, target) in layout.targets.iter().enumerate() {
        let Some(position) = target.position else {
            cells.push(Converted { value: None, change: None });
            continue;
        };
        let field = fields.get(position);
        let content = field.map(|field| (field.content(text), field.quoting == Quoting::Closed));
        let cell = match &content {
            Some((content, quoted)) => Cell::Text { content, quoted: *quoted },
            None => Cell::Missing,
        };
        match layout.read_cell(target, cell, evidence.get_mut(column).and_then(Option::as_mut)) {
            Ok(cell) => cells.push(cell),
            Err(cause) => {
                first_fault.get_or_insert_with(|| Fault {
                    field: field.filter(|_| cause != Cause::RequiredMissing).cloned(),
                    bytes: field.map_or(end..end, |field| field.bytes.clone()),
                    position: Some(position),
                    cause,
                });
                // The row's other values still count as evidence.
                if evidence.is_empty() {
                    break;
                }
            }
        }
    }
    first_fault.map_or(Ok(cells), Err)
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
    if layout.accepts_width(found, || end - fields[layout.width - 1].bytes.end) {
        return Ok(fields);
    }
    let expected = layout.width;
    let (cause, position, bytes) = match fields.get(expected - 1) {
        Some(last) => (Cause::LongRow { found, expected }, None, last.bytes.end..end),
        None => (Cause::ShortRow { found, expected }, Some(expected - 1), end..end),
    };
    Err(Fault { cause, position, field: None, bytes })
}

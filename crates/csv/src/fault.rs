//! A bad record as a reader finds it, and as people are told of it.

use std::ops::Range;

use loadbay_schema::{Cause, ColumnAt, Excerpt, RowError};

use crate::input::count_line_ends;
use crate::record::is_line_end;
use crate::{Block, Encoding, Layout, RawField};

/// How much of a record an excerpt shows on each side of the fault, and of the fault itself.
const EXCERPT_BYTES: usize = 120;
/// Keeps the history of a job small when its fields are huge.
const MAX_QUOTED_BYTES: usize = 1024;

/// Positions are within the block.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BadRecord {
    /// Without the line end.
    pub bytes: Range<usize>,
    /// How many of the block's good rows come before it.
    pub rows_before: usize,
    pub(crate) fault: Fault,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Fault {
    pub(crate) cause: Cause,
    /// The position of the field that the error names.
    pub(crate) position: Option<usize>,
    /// The field whose value the error quotes.
    pub(crate) field: Option<RawField>,
    /// What to point at.
    pub(crate) bytes: Range<usize>,
}

impl BadRecord {
    pub fn cause(&self) -> &Cause {
        &self.fault.cause
    }

    /// How many lines the record covers.
    pub fn lines(&self, block: &Block) -> u64 {
        1 + count_line_ends(&block.text()[self.bytes.clone()])
    }

    /// Describes bad records of `block`, which must come in the file's order.
    pub fn describe<'a>(
        records: &'a [Self],
        layout: &'a Layout,
        block: &'a Block,
    ) -> impl Iterator<Item = RowError> {
        let (mut line, mut counted) = (block.line, 0);
        records.iter().map(move |record| {
            line += count_line_ends(&block.text()[counted..record.bytes.start]);
            counted = record.bytes.start;
            record.to_row_error(layout, block, line)
        })
    }

    fn to_row_error(&self, layout: &Layout, block: &Block, line: u64) -> RowError {
        let (text, encoding) = (block.text(), layout.options.encoding);
        let Fault { cause, position, field, .. } = &self.fault;
        let column = position.and_then(|index| {
            let mut targets = layout.targets.iter().chain(&layout.unread);
            let field = &targets.find(|target| target.position == Some(index))?.plan.field;
            Some(ColumnAt { index, name: field.name.clone(), ty: field.ty })
        });
        let value =
            field.as_ref().map(|field| shorten(&encoding.decode_lossy(&field.content(text))));
        RowError {
            file: block.file.as_deref().map(String::from),
            line,
            byte_offset: block.offset + self.bytes.start as u64,
            column,
            value,
            cause: match cause {
                Cause::BadValue { detail } => Cause::BadValue { detail: shorten(detail) },
                other => other.clone(),
            },
            excerpt: self.excerpt(text, encoding, line),
        }
    }

    fn excerpt(&self, text: &[u8], encoding: Encoding, line: u64) -> Excerpt {
        let (record, fault) = (&self.bytes, &self.fault.bytes);
        // Moves a cut back to the start of a character, and out of a CRLF.
        let whole = |at: usize, floor: usize| {
            let splits = |at: usize| match text.get(at) {
                Some(b'\n') => text[at - 1] == b'\r',
                Some(byte) => !encoding.is_single_byte() && byte & 0xC0 == 0x80,
                None => false,
            };
            (at.saturating_sub(3).max(floor)..=at)
                .rfind(|&at| at == floor || !splits(at))
                .unwrap_or(at)
        };
        let start =
            whole(fault.start.saturating_sub(EXCERPT_BYTES).max(record.start), record.start);
        let fault_end = whole(fault.end.min(fault.start + EXCERPT_BYTES), fault.start);
        let limit = (fault_end + EXCERPT_BYTES).min(record.end);
        let end = (fault_end..limit).find(|&at| is_line_end(text[at]));
        let end = whole(end.unwrap_or(limit), fault_end);

        let mut shown = String::from(if start > record.start { "..." } else { "" });
        let mut add = |part: Range<usize>| {
            shown.push_str(&encoding.decode_lossy(&text[part]));
            shown.len()
        };
        let fault = add(start..fault.start)..add(fault.start..fault_end);
        add(fault_end..end);
        if end < record.end {
            shown.push_str("...");
        }
        Excerpt { text: shown, line: line + count_line_ends(&text[record.start..start]), fault }
    }
}

fn shorten(text: &str) -> String {
    if text.len() <= MAX_QUOTED_BYTES {
        return text.into();
    }
    format!("{}...", &text[..text.floor_char_boundary(MAX_QUOTED_BYTES)])
}

//! Spreads the lines of a load's sources over threads.

use std::borrow::Cow;

use loadbay_csv::{Block, Dialect, Encoding, Input, Scan};
use loadbay_schema::{Cause, Excerpt, Result, RowError};

use super::BadRow;
use crate::format::Run;
use crate::source::Sources;

/// No line break is quoted, since JSON strings hold theirs escaped.
const LINES: Dialect = Dialect { delimiter: b',', quote: None, quoted_newlines: false };
/// How much of a row an excerpt shows on each side of the fault.
const EXCERPT_BYTES: usize = 120;

/// What a pass keeps of one block.
pub(super) trait Summary: Send {
    fn memory(&self) -> usize;
}

pub(super) struct Pass<'a, T> {
    run: &'a Run<'a>,
    sources: &'a Sources<'a>,
    summary: std::marker::PhantomData<fn() -> T>,
}

impl<'a, T> Pass<'a, T> {
    pub(super) fn start(run: &'a Run<'a>, sources: &'a Sources<'a>) -> Self {
        run.progress.start(sources.total_bytes());
        Self { run, sources, summary: std::marker::PhantomData }
    }

    /// Reports progress, and fails if the load has been cancelled.
    pub(super) fn advance(&self) -> Result<()> {
        self.run.progress.advance(self.sources.take_bytes_read());
        self.run.progress.check()
    }
}

impl<T: Summary> Scan for Pass<'_, T> {
    type File = Encoding;
    type Summary = T;

    fn file_count(&self) -> usize {
        self.sources.len()
    }

    fn block_bytes(&self) -> usize {
        384 << 10
    }

    fn open(&self, index: usize) -> Result<(Input, Dialect, Encoding)> {
        let input = self.sources.open(index)?;
        let encoding = input.encoding();
        Ok((input, LINES, encoding))
    }

    fn summary_bytes(summary: &T) -> usize {
        summary.memory()
    }
}

/// A line that is not blank.
pub(super) struct Line<'a> {
    block: &'a Block,
    bytes: &'a [u8],
    /// Within the block.
    start: usize,
    /// Counted from 1 in the file.
    number: u64,
}

pub(super) fn lines(block: &Block) -> impl Iterator<Item = Line<'_>> {
    let text = block.text();
    let (mut next, mut number) = (0, block.line);
    memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]).filter_map(move |end| {
        let line = Line { block, bytes: &text[next..end], start: next, number };
        next = end + 1;
        number += u64::from(!text[end..].starts_with(b"\r\n"));
        (!line.bytes.iter().all(|byte| b" \t".contains(byte))).then_some(line)
    })
}

impl<'a> Line<'a> {
    pub(super) fn decode(&self, encoding: Encoding) -> Result<Cow<'a, str>, BadRow> {
        encoding.decode(self.bytes).ok_or_else(|| {
            let name = encoding.name();
            let message =
                format!("The text is not valid {name}. Give the file's encoding with --encoding.");
            let offset = self.bytes.utf8_chunks().next().map_or(0, |chunk| chunk.valid().len());
            BadRow { message, field: None, offset }
        })
    }

    pub(super) fn error(&self, fault: BadRow, encoding: Encoding) -> RowError {
        let text = encoding.decode_lossy(self.bytes);
        let at = text.floor_char_boundary(fault.offset);
        let start = text.floor_char_boundary(at.saturating_sub(EXCERPT_BYTES));
        let end = text.floor_char_boundary(at + EXCERPT_BYTES);
        let cut = |is_cut: bool| if is_cut { "..." } else { "" };
        let before = [cut(start > 0), &text[start..at]].concat();
        let shown = [&before, &text[at..end], cut(end < text.len())].concat();
        RowError {
            file: self.block.file.as_deref().map(String::from),
            line: self.number,
            byte_offset: self.block.offset + self.start as u64,
            column: None,
            value: None,
            cause: Cause::BadJson { detail: fault.message },
            excerpt: Excerpt { text: shown, line: self.number, fault: before.len()..before.len() },
        }
    }
}

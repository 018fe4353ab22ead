//! Takes out the characters that never belong in a table, before any text is split.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr2_iter;

use super::{Repair, Repairs};
use crate::Options;

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
const REPLACEMENT_CHARACTER: &[u8] = "\u{FFFD}".as_bytes();

pub(super) struct Scrubbed<'t> {
    pub(super) text: Cow<'t, [u8]>,
    pub(super) repairs: Repairs,
    /// Where each edit ends in `text`, and in the original.
    edits: Vec<(usize, usize)>,
}

impl<'t> Scrubbed<'t> {
    /// `replacement` takes the place of U+FFFD, which otherwise stays.
    pub(super) fn new(original: &'t [u8], options: &Options, replacement: Option<&[u8]>) -> Self {
        let (mut text, mut repairs, mut edits) = (Vec::new(), Repairs::default(), Vec::new());
        let mut copied = 0;
        // In UTF-8, both characters start with the same byte.
        let lead = if options.encoding.is_single_byte() { 0 } else { BYTE_ORDER_MARK[0] };
        for at in memchr2_iter(0, lead, original) {
            let rest = &original[at..];
            let (repair, len, new): (_, _, &[u8]) = match replacement {
                _ if rest[0] == 0 && !options.preserve_control_characters => (Repair::Nul, 1, b""),
                _ if rest.starts_with(BYTE_ORDER_MARK) => (Repair::ByteOrderMark, 3, b""),
                Some(new) if rest.starts_with(REPLACEMENT_CHARACTER) => {
                    (Repair::ReplacementCharacter, 3, new)
                }
                _ => continue,
            };
            text.extend_from_slice(&original[copied..at]);
            text.extend_from_slice(new);
            if at == copied && new.is_empty() {
                edits.pop();
            }
            copied = at + len;
            edits.push((text.len(), copied));
            repairs.add(repair, 1);
        }
        if edits.is_empty() {
            return Self { text: original.into(), repairs, edits };
        }
        text.extend_from_slice(&original[copied..]);
        Self { text: text.into(), repairs, edits }
    }

    pub(super) fn is_unchanged(&self) -> bool {
        self.edits.is_empty()
    }

    /// Where a record was, with whatever was taken from its ends.
    pub(super) fn original(&self, record: &Range<usize>) -> Range<usize> {
        let undo = |at: usize, edits: usize| {
            self.edits[..edits].last().map_or(at, |&(new, old)| at - new + old)
        };
        let Range { start, end } = *record;
        undo(start, self.edits.partition_point(|&(at, _)| at < start))
            ..undo(end, self.edits.partition_point(|&(at, _)| at <= end))
    }
}

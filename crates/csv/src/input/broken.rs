//! Where to cut text whose quotes cannot be trusted, so that repair finds each broken record whole
//! and a stray quote takes no more than its line.

use super::cut::last_record_start;
use super::without_line_ends;
use crate::record::is_line_end;
use crate::{Dialect, Layout};

/// A quote that is open for this long, over lines that all look like rows, opened no value.
const SUSPECT_BYTES: usize = 4 << 20;
const SUSPECT_LINES: usize = 1000;
/// How many broken records a cut moves back over.
const MAX_STEPS_BACK: usize = 64;

/// The start of the second line, if the first record is long only because of a stray quote.
/// `is_final` says that no more text can be had.
pub(super) fn after_stray_quote(text: &[u8], layout: &Layout, is_final: bool) -> Option<usize> {
    let (record, is_sound) = layout.inspect(text, 0);
    let line = Dialect::line_at(text, 0);
    let is_stray = record.bytes.end > line.bytes.end
        && (!is_sound && (is_final || record.next < text.len())
            || record.bytes.end > SUSPECT_BYTES
                && layout.looks_like_rows(&text[line.next..], SUSPECT_LINES));
    let blank_lines = text[line.next..].iter().take_while(|&&byte| is_line_end(byte)).count();
    is_stray.then_some(line.next + blank_lines)
}

/// Moves a cut back to the end of a sound record. After a broken one it may lie inside a value.
pub(super) fn after_sound_record(text: &[u8], cut: usize, layout: &Layout) -> usize {
    let mut end = cut;
    for _ in 0..MAX_STEPS_BACK {
        let before = without_line_ends(&text[..end]);
        let start = last_record_start(before, layout.options.dialect);
        if layout.inspect(before, start.unwrap_or(0)).1 {
            return end;
        }
        let Some(start) = start else { break };
        end = start;
    }
    cut
}

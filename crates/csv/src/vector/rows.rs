//! Sorts a block's indexed records into rows, lines to skip and malformed records.

use super::index::Index;
use crate::Layout;

#[derive(Default)]
pub(super) struct Rows {
    /// For each row, the entry of the index's separators in front of its first field.
    pub(super) entries: Vec<u32>,
    /// Where the records start that could not be split into the layout's fields.
    pub(super) malformed: Vec<u32>,
    pub(super) empty_rows: usize,
    /// In an audit, how many fields each padded row has.
    pub(super) short_rows: Vec<u32>,
}

impl Rows {
    pub(super) fn find(&mut self, index: &mut Index, layout: &Layout, text: &[u8]) {
        let Index { separators, line_ends, faults, .. } = index;
        if !layout.options.preserve_control_characters {
            faults.extend(memchr::memchr_iter(0, text).map(|at| at as u32));
            faults.sort_unstable();
        }
        self.entries.clear();
        self.malformed.clear();
        self.empty_rows = 0;
        let (mut first, mut faults) = (0, faults.as_slice());
        let full_rows_stand =
            faults.is_empty() && layout.width > 1 && !layout.options.skip_empty_rows;
        for &last in line_ends.as_slice() {
            let (entry, found) = (first as usize, (last - first) as usize);
            first = last;
            if full_rows_stand && found == layout.width {
                self.entries.push(entry as u32);
                continue;
            }
            let positions = separators.as_slice();
            let (start, end) =
                (positions[entry].wrapping_add(1) as usize, positions[last as usize] as usize);
            let ends_crlf = start == end && end > 0 && text[end - 1..].starts_with(b"\r\n");
            if ends_crlf || layout.skips(&text[start..end]) {
                self.empty_rows += usize::from(start < end);
                continue;
            }
            let fault_count = faults.iter().take_while(|&&at| at as usize <= end).count();
            faults = &faults[fault_count..];
            let surplus_bytes = || end - positions[entry + layout.width] as usize;
            if fault_count > 0
                || found != layout.width && !layout.accepts_width(found, surplus_bytes)
            {
                self.malformed.push(start as u32);
            } else if found >= layout.width {
                self.entries.push(entry as u32);
            } else {
                self.short_rows.extend(layout.options.audits.then_some(found as u32));
                // A padded copy of a short row. Repeating its end gives fields of length -1.
                self.entries.push(positions.len() as u32);
                for field in 0..=layout.width {
                    separators.push(separators.as_slice()[entry + field.min(found)]);
                }
            }
        }
    }
}

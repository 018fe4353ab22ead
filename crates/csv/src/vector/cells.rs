//! Picks one column's fields out of the index, leaving out quotes and NULLs.

use crate::heap::word;
use crate::layout::Target;
use crate::{Layout, Span};

/// The length that the index gives a field that a short row lacks.
const MISSING: u32 = u32::MAX;

/// The fields of a block's rows.
pub(super) struct Grid<'a> {
    pub(super) padded: &'a [u8],
    pub(super) separators: &'a [u32],
    /// For each row, the separator in front of its first field.
    pub(super) rows: &'a [u32],
    /// The quote character, if any field is quoted.
    pub(super) quote: Option<u8>,
}

impl Grid<'_> {
    /// Fills `spans` with the fields at `position` that are not NULL and `present` as a
    /// [`Column`](crate::Column) has it. Returns a bound on the longest span.
    #[inline(always)]
    pub(super) fn cells(
        &self,
        layout: &Layout,
        target: &Target,
        position: usize,
        spans: &mut Vec<Span>,
        present: &mut Vec<bool>,
    ) -> u32 {
        spans.resize(self.rows.len(), Span::default());
        let separators = &self.separators[position..];
        for (span, &row) in spans.iter_mut().zip(self.rows) {
            let around = &separators[row as usize..row as usize + 2];
            let start = around[0].wrapping_add(1);
            *span = Span { start, len: around[1].wrapping_sub(start) };
        }
        let (mut shortest, mut longest) = (i32::MAX, 0);
        for span in spans.iter() {
            shortest = shortest.min(span.len.cast_signed());
            longest = longest.max(span.len.cast_signed());
        }

        let empty_is_null = layout.options.null_markers.empty;
        present.clear();
        if shortest <= 0 {
            let fills_missing = target.fills_missing(empty_is_null);
            present.extend(spans.iter().map(|span| {
                (span.len != MISSING || fills_missing) & (span.len != 0 || !empty_is_null)
            }));
            for span in spans.iter_mut() {
                span.len = span.len.cast_signed().max(0).cast_unsigned();
            }
        }
        if let Some(quote) = self.quote {
            longest = 0;
            for span in spans.iter_mut() {
                let quoted = (self.padded[span.start as usize] == quote) & (span.len != 0);
                *span = Span {
                    start: span.start + u32::from(quoted),
                    len: span.len - 2 * u32::from(quoted),
                };
                longest = longest.max(span.len.cast_signed());
            }
            if shortest <= 2 && empty_is_null && !target.is_text() {
                mark_nulls(spans, present, |span| span.len == 0);
            }
        }
        for marker in &layout.markers {
            self.mark_marker(&as_written(marker, layout), spans, present);
        }

        if !present.is_empty() {
            let mut kept = 0;
            for (row, &present) in present.iter().enumerate() {
                spans[kept] = spans[row];
                kept += usize::from(present);
            }
            spans.truncate(kept);
            if kept == present.len() {
                present.clear();
            }
        }
        longest.cast_unsigned()
    }

    #[inline(always)]
    fn mark_marker(
        &self,
        (bare, quoted): &(&[u8], Option<Vec<u8>>),
        spans: &[Span],
        present: &mut Vec<bool>,
    ) {
        if let Some(doubled) = quoted {
            return mark_nulls(spans, present, |span| {
                let in_quotes =
                    span.start > 0 && Some(self.padded[span.start as usize - 1]) == self.quote;
                self.padded[span.range()] == *if in_quotes { &doubled[..] } else { bare }
            });
        }
        let mut head = [0; 8];
        let head_len = bare.len().min(8);
        head[..head_len].copy_from_slice(&bare[..head_len]);
        let (head, mask) = (u64::from_le_bytes(head), u64::MAX >> (64 - 8 * head_len));
        mark_nulls(spans, present, |span| {
            let alike = (span.len as usize == bare.len())
                & (word(self.padded, span.start as usize) & mask == head);
            if bare.len() <= 8 { alike } else { alike && self.padded[span.range()] == **bare }
        });
    }
}

/// A marker outside quotes and, if it is written differently there, inside them.
fn as_written<'a>(marker: &'a [u8], layout: &Layout) -> (&'a [u8], Option<Vec<u8>>) {
    let quote = layout.options.dialect.quote.filter(|quote| marker.contains(quote));
    let double = |quote| {
        marker
            .iter()
            .flat_map(move |&byte| std::iter::repeat_n(byte, 1 + usize::from(byte == quote)))
    };
    (marker, quote.map(|quote| double(quote).collect()))
}

#[inline(always)]
fn mark_nulls(spans: &[Span], present: &mut Vec<bool>, is_null: impl Fn(Span) -> bool) {
    present.resize(spans.len(), true);
    for (present, &span) in present.iter_mut().zip(spans) {
        *present &= !is_null(span);
    }
}

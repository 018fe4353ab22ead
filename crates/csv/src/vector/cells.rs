//! Picks one column's fields out of the index, leaving out quotes and NULLs.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u32x4};

use crate::batch::retain;
use crate::heap::word;
use crate::layout::Target;
use crate::{Layout, Span};

/// The length that the index gives a field that a short row lacks.
const MISSING: u32 = u32::MAX;

/// The separators of a block's rows, a column at a time.
#[derive(Default)]
pub(super) struct Columns {
    separators: Vec<u32>,
    rows: usize,
    /// The room that each column takes.
    stride: usize,
}

impl Columns {
    /// Transposes four by four. `entries` has, for each row, where its `width + 1` separators
    /// start in `separators`, which has a few more entries than that needs.
    #[inline(always)]
    pub(super) fn transpose<S: Simd>(
        &mut self,
        simd: S,
        separators: &[u32],
        entries: &[u32],
        width: usize,
    ) {
        let columns = (width + 1).next_multiple_of(4);
        let stride = self.make_room(entries.len(), columns);
        for (four, row) in entries.chunks(4).zip((0..).step_by(4)) {
            let source = |index: usize| {
                separators[four[index.min(four.len() - 1)] as usize..][..columns].as_chunks::<4>().0
            };
            let sources = source(0).iter().zip(source(1)).zip(source(2)).zip(source(3));
            for ((((a, b), c), d), out) in sources.zip(self.separators.chunks_exact_mut(4 * stride))
            {
                let load = |lanes| u32x4::load_array_ref(simd, lanes);
                let ((ac_low, ac_high), (bd_low, bd_high)) =
                    (load(a).interleave(load(c)), load(b).interleave(load(d)));
                let ((first, second), (third, fourth)) =
                    (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
                for (index, column) in [first, second, third, fourth].into_iter().enumerate() {
                    column.store_slice(&mut out[index * stride + row..][..4]);
                }
            }
        }
    }

    /// Like [`Self::transpose`], for only the separators around the field at `position`.
    pub(super) fn gather(&mut self, separators: &[u32], entries: &[u32], position: usize) {
        let stride = self.make_room(entries.len(), position + 2);
        let (befores, afters) = self.separators[position * stride..].split_at_mut(stride);
        let pairs = &separators[position..];
        for ((&entry, before), after) in entries.iter().zip(befores).zip(afters) {
            let pair = &pairs[entry as usize..][..2];
            (*before, *after) = (pair[0], pair[1]);
        }
    }

    /// Returns the stride.
    #[inline(always)]
    fn make_room(&mut self, rows: usize, columns: usize) -> usize {
        // An odd number of cache lines keeps the columns from evicting one another.
        (self.rows, self.stride) = (rows, rows.next_multiple_of(16) | 16);
        if self.separators.len() < columns * self.stride {
            self.separators.resize(columns * self.stride, 0);
        }
        self.stride
    }

    #[inline(always)]
    fn column(&self, index: usize) -> &[u32] {
        &self.separators[index * self.stride..][..self.rows]
    }
}

/// The fields of a block's rows.
pub(super) struct Grid<'a> {
    pub(super) padded: &'a [u8],
    pub(super) columns: &'a Columns,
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
        spans.resize(self.columns.rows, Span::default());
        let (mut shortest, mut longest) = (i32::MAX, 0);
        let around = self.columns.column(position).iter().zip(self.columns.column(position + 1));
        for (span, (before, after)) in spans.iter_mut().zip(around) {
            let start = before.wrapping_add(1);
            *span = Span { start, len: after.wrapping_sub(start) };
            shortest = shortest.min(span.len.cast_signed());
            longest = longest.max(span.len.cast_signed());
        }

        let empty_is_null = layout.options.null_markers.empty;
        present.clear();
        if shortest <= 0 {
            let fills_missing = target.fills_missing(empty_is_null);
            present.resize(spans.len(), true);
            for (span, present) in spans.iter_mut().zip(present.iter_mut()) {
                *present =
                    ((span.len != MISSING) | fills_missing) & ((span.len != 0) | !empty_is_null);
                span.len = span.len.cast_signed().max(0).cast_unsigned();
            }
        }
        // Reading alone is much quicker, and in most files most columns have no quotes.
        let starts_with =
            |quote: &u8| spans.iter().any(|span| self.padded[span.start as usize] == *quote);
        if let Some(quote) = self.quote.filter(|quote| longest >= 2 && starts_with(quote)) {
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
            retain(spans, present.iter().copied());
            if spans.len() == present.len() {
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

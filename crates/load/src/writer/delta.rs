//! Parquet's `DELTA_BINARY_PACKED`, for integers, times and the lengths of text.

use loadbay_csv::Heap;

use super::bits::{pack_narrow, pack_wide, varint, width_of, zigzag};

const MINIBLOCK: usize = 64;
const MINIBLOCKS: usize = 4;
const BLOCK: usize = MINIBLOCK * MINIBLOCKS;

#[derive(Default)]
pub(super) struct DeltaEncoder {
    count: usize,
    first: i64,
    last: i64,
    /// Differences that do not fill a block yet.
    pending: Vec<i64>,
    blocks: Heap,
}

impl DeltaEncoder {
    pub(super) fn encoded_len(&self) -> usize {
        self.blocks.len()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, values: &[i64]) {
        let (Some(&first), Some(&last)) = (values.first(), values.last()) else { return };
        if self.count == 0 {
            self.first = first;
        } else {
            self.pending.push(first.wrapping_sub(self.last));
        }
        self.last = last;
        self.count += values.len();

        let mut rest = values;
        while rest.len() > 1 || self.pending.len() == BLOCK {
            let start = self.pending.len();
            self.pending.resize(BLOCK.min(start + rest.len() - 1), 0);
            for ((delta, previous), value) in
                self.pending[start..].iter_mut().zip(rest).zip(&rest[1..])
            {
                *delta = value.wrapping_sub(*previous);
            }
            rest = &rest[self.pending.len() - start..];
            if self.pending.len() == BLOCK {
                self.encode_block();
            }
        }
    }

    #[inline(always)]
    fn encode_block(&mut self) {
        let mut smallest = i64::MAX;
        for &delta in &self.pending {
            smallest = smallest.min(delta);
        }
        zigzag(smallest, &mut self.blocks);
        // Padding with the smallest difference gives unused miniblocks no width, so no bytes.
        self.pending.resize(BLOCK, smallest);
        let widths = self.blocks.push(&[0; MINIBLOCKS]);
        for (index, deltas) in self.pending.as_chunks::<MINIBLOCK>().0.iter().enumerate() {
            let (mut offsets, mut any_bits) = ([0; MINIBLOCK], 0);
            for (offset, delta) in offsets.iter_mut().zip(deltas) {
                *offset = delta.wrapping_sub(smallest).cast_unsigned();
                any_bits |= *offset;
            }
            let width = if any_bits >> 56 == 0 { width_of(any_bits) } else { 64 };
            self.blocks.get_mut(widths)[index] = width as u8;
            if width > 16 {
                pack_wide(&offsets, width, &mut self.blocks);
            } else {
                let mut narrow = [0; MINIBLOCK];
                for (narrow, offset) in narrow.iter_mut().zip(offsets) {
                    *narrow = offset as u16;
                }
                pack_narrow(&narrow, width, &mut self.blocks);
            }
        }
        self.pending.clear();
    }

    /// Appends everything that was pushed to `out`, and starts afresh.
    pub(super) fn finish(&mut self, out: &mut Heap) {
        if !self.pending.is_empty() {
            self.encode_block();
        }
        header(self.count, self.first, out);
        out.push(self.blocks.as_slice());
        self.blocks.clear();
        (self.count, self.first) = (0, 0);
    }
}

fn header(count: usize, first: i64, out: &mut Heap) {
    for number in [BLOCK, MINIBLOCKS, count] {
        varint(number as u64, out);
    }
    zigzag(first, out);
}

/// Encodes `count` zeros: each block is a smallest difference and some widths, all 0.
pub(super) fn zeros(count: usize, out: &mut Heap) {
    header(count, 0, out);
    for _ in 0..count.saturating_sub(1).div_ceil(BLOCK) {
        out.push(&[0; 1 + MINIBLOCKS]);
    }
}

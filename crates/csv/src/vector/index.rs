//! Finds every separator of a block, 64 bytes at a time.
//!
//! Each 64 bytes become bit masks, the first byte in the lowest bit. The running parity of the
//! quote mask tells what lies inside quotes. That is wrong for a quote in the middle of an
//! unquoted field (`hose 5" long`) and for a line end that must win over an open quote, so the
//! first such place is corrected and the parity taken again, until none is left.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u8x64, u32x16};

use crate::Dialect;
use crate::heap::window;

/// Positions are within the block.
#[derive(Default)]
pub(super) struct Index {
    /// Delimiters and line ends outside quotes, after a first entry of -1. Field `n` of the
    /// block lies between entries `n` and `n + 1`. CRLF makes two entries.
    pub(super) separators: Positions,
    /// The entries of `separators` that end a line.
    pub(super) line_ends: Positions,
    /// The second quote of each doubled pair.
    pub(super) escapes: Vec<u32>,
    /// A position in, or at the end of, each record that is wrongly quoted.
    pub(super) faults: Vec<u32>,
    pub(super) has_quoted_fields: bool,
}

/// A list with slack at its end, so that entries can be written in fixed-size runs whose surplus
/// the next run overwrites.
#[derive(Default)]
pub(super) struct Positions {
    slots: Vec<u32>,
    len: usize,
}

impl Positions {
    pub(super) fn as_slice(&self) -> &[u32] {
        &self.slots[..self.len]
    }

    /// The entries followed by a few arbitrary ones.
    pub(super) fn with_slack(&mut self) -> &[u32] {
        self.room(self.len, 4);
        &self.slots
    }

    pub(super) fn push(&mut self, position: u32) {
        self.room(self.len, 1)[0] = position;
        self.len += 1;
    }

    #[inline(always)]
    fn room(&mut self, at: usize, wanted: usize) -> &mut [u32] {
        if self.slots.len() < at + wanted {
            self.slots.resize(at + wanted + 4096, 0);
        }
        &mut self.slots[at..at + wanted]
    }
}

/// What the previous 64 bytes left open.
struct Carry {
    /// All ones inside quotes.
    inside: u64,
    /// 1 when the last byte was a delimiter or line end.
    after_separator: u64,
    /// 1 when the last byte was a closing quote.
    after_close: u64,
}

impl Index {
    /// `padded` holds `len` bytes of text and at least 64 more.
    #[inline(always)]
    pub(super) fn build<S: Simd>(&mut self, simd: S, padded: &[u8], len: usize, dialect: Dialect) {
        self.escapes.clear();
        self.faults.clear();
        self.has_quoted_fields = false;
        self.separators.room(0, 1)[0] = u32::MAX;
        let (mut separator_count, mut line_end_count) = (1, 0);
        let mut carry = Carry { inside: 0, after_separator: 1, after_close: 0 };
        let quote_bits = if dialect.quote.is_some() { u64::MAX } else { 0 };

        for base in (0..len).step_by(64) {
            let bytes = u8x64::load_array_ref(simd, window(padded, base));
            let in_text = u64::MAX >> (base + 64).saturating_sub(len);
            let mut line_ends =
                (bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r')).to_bitmask() & in_text;
            let mut separators =
                bytes.simd_eq(dialect.delimiter).to_bitmask() & in_text | line_ends;
            let quotes =
                bytes.simd_eq(dialect.quote.unwrap_or(0)).to_bitmask() & in_text & quote_bits;

            let after_separator = separators << 1 | carry.after_separator;
            carry.after_separator = separators >> 63;
            if self.has_quoted_fields || quotes != 0 {
                let forbidden = if dialect.quoted_newlines { 0 } else { line_ends };
                let quoting = Quoting::resolve(quotes, after_separator, forbidden, &mut carry);
                let faults =
                    quoting.after_close & !(separators | quotes) & in_text | quoting.broken;
                if quoting.escapes | faults != 0 {
                    push_bits(&mut self.escapes, base, quoting.escapes);
                    push_bits(&mut self.faults, base, faults);
                }
                self.has_quoted_fields |= quoting.inside != 0;
                separators &= !quoting.inside;
                line_ends &= !quoting.inside;
            }

            write_ranks(
                self.line_ends.room(line_end_count, 64),
                separator_count,
                line_ends,
                separators,
            );
            write_positions(simd, self.separators.room(separator_count, 64), base, separators);
            line_end_count += line_ends.count_ones() as usize;
            separator_count += separators.count_ones() as usize;
        }
        (self.separators.len, self.line_ends.len) = (separator_count, line_end_count);

        if carry.inside != 0 {
            self.faults.push(len as u32);
        }
        if carry.inside != 0 || len > 0 && !crate::record::is_line_end(padded[len - 1]) {
            self.line_ends.push(separator_count as u32);
            self.separators.push(len as u32);
        }
    }
}

struct Quoting {
    /// From each opening quote up to, but not including, its closing quote.
    inside: u64,
    after_close: u64,
    escapes: u64,
    /// Line ends that cut a quoted field short.
    broken: u64,
}

impl Quoting {
    /// `forbidden` marks the line ends that may not lie inside quotes.
    #[inline(always)]
    fn resolve(quotes: u64, after_separator: u64, forbidden: u64, carry: &mut Carry) -> Self {
        let (mut toggles, mut broken) = (quotes, 0);
        loop {
            let inside = running_parity(toggles) ^ carry.inside;
            let (opens, closes) = (toggles & inside, toggles & !inside & !broken);
            let after_close = closes << 1 | carry.after_close;
            let irregular = opens & !(after_separator | after_close) | inside & forbidden;
            if irregular == 0 {
                carry.inside = (inside.cast_signed() >> 63).cast_unsigned();
                carry.after_close = closes >> 63;
                return Self { inside, after_close, escapes: opens & after_close, broken };
            }
            // A stray quote stops toggling; a line end starts to.
            let first = irregular & irregular.wrapping_neg();
            toggles ^= first;
            broken |= first & forbidden;
        }
    }
}

#[inline(always)]
fn running_parity(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}

#[inline(always)]
fn push_bits(list: &mut Vec<u32>, base: usize, mut bits: u64) {
    while bits != 0 {
        list.push(base as u32 + bits.trailing_zeros());
        bits &= bits - 1;
    }
}

/// Writes, for each bit of `chosen`, `first` plus the number of bits of `all` below it.
#[inline(always)]
fn write_ranks(slots: &mut [u32], first: usize, mut chosen: u64, all: u64) {
    for pair in slots.as_chunks_mut::<2>().0 {
        for slot in pair {
            let below = chosen.wrapping_sub(1) & !chosen;
            *slot = first as u32 + (all & below).count_ones();
            chosen &= chosen.wrapping_sub(1);
        }
        if chosen == 0 {
            break;
        }
    }
}

/// Writes `base` plus the position of each bit. Fixed-size runs keep the branches predictable.
#[inline(always)]
fn write_positions<S: Simd>(simd: S, slots: &mut [u32], base: usize, mut bits: u64) {
    let compresses_bytes = match simd.level() {
        #[cfg(target_arch = "x86_64")]
        fearless_simd::Level::Avx512(_) => true,
        _ => false,
    };
    if compresses_bytes {
        let selected = fearless_simd::mask8x64::from_bitmask(simd, bits);
        let offsets = u8x64::from_fn(simd, |lane| lane as u8).compress(selected);
        let (low, high) = offsets.widen();
        let base = u32x16::splat(simd, base as u32);
        let (first, second) = low.widen();
        (first + base).store_slice(&mut slots[..16]);
        if bits.count_ones() > 16 {
            (second + base).store_slice(&mut slots[16..32]);
            let (third, fourth) = high.widen();
            (third + base).store_slice(&mut slots[32..48]);
            (fourth + base).store_slice(&mut slots[48..]);
        }
        return;
    }
    for run in slots.as_chunks_mut::<8>().0 {
        for slot in run {
            *slot = base as u32 + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
}

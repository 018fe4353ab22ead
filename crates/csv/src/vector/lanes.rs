//! Runs a conversion over many fields at once.
//!
//! A kernel is an ordinary function of a field's bytes, held in `u64` words, that never branches.
//! The fields' words are first copied into arrays, so the loop that calls the kernel touches
//! nothing else and the compiler turns it into vector instructions. A kernel that is not sure of
//! a field says so, and the scalar parser decides.

use crate::Span;
use crate::heap::word;

const LANES: usize = 64;

pub(super) const ZEROS: u64 = repeat(b'0');

/// The fields to convert, and the list of those that were left to the scalar parser.
pub(super) struct Lanes<'a> {
    pub(super) padded: &'a [u8],
    pub(super) spans: &'a [Span],
    /// No span is longer.
    pub(super) longest: u32,
    pub(super) undecided: &'a mut Vec<u32>,
}

impl Lanes<'_> {
    /// `offsets` gives, for a field's length, where each word starts within the field.
    #[inline(always)]
    pub(super) fn convert<const WORDS: usize, T: Copy + Default>(
        &mut self,
        values: &mut Vec<T>,
        offsets: impl Fn(u32) -> [u32; WORDS],
        kernel: impl Fn([u64; WORDS], u64) -> (T, bool),
    ) {
        self.convert_gathered(
            values,
            #[inline(always)]
            |padded, span| {
                let mut words = [0; WORDS];
                for (slot, offset) in words.iter_mut().zip(offsets(span.len)) {
                    *slot = word(padded, span.start as usize + offset as usize);
                }
                (words, span.len)
            },
            kernel,
        );
    }

    /// `gather` gives the words and the length that the kernel takes.
    #[inline(always)]
    pub(super) fn convert_gathered<const WORDS: usize, T: Copy + Default>(
        &mut self,
        values: &mut Vec<T>,
        gather: impl Fn(&[u8], Span) -> ([u64; WORDS], u32),
        kernel: impl Fn([u64; WORDS], u64) -> (T, bool),
    ) {
        values.resize(self.spans.len().next_multiple_of(LANES), T::default());
        let (mut words, mut lens) = ([[0; LANES]; WORDS], [0; LANES]);
        let runs = self.spans.chunks(LANES).zip(values.as_chunks_mut::<LANES>().0);
        for (run, (spans, values)) in runs.enumerate() {
            for (lane, &span) in (0..LANES).zip(spans) {
                let (field, len) = gather(self.padded, span);
                lens[lane] = len.into();
                for (words, word) in words.iter_mut().zip(field) {
                    words[lane] = word;
                }
            }
            let (mut failed, mut any_failed) = ([0; LANES], 0);
            for lane in 0..LANES {
                let mut field = [0; WORDS];
                for (word, words) in field.iter_mut().zip(&words) {
                    *word = words[lane];
                }
                let (value, sure) = kernel(field, lens[lane]);
                values[lane] = value;
                failed[lane] = u64::from(!sure);
                any_failed |= failed[lane];
            }
            if any_failed != 0 {
                let mut count = self.undecided.len();
                self.undecided.resize(count + LANES, 0);
                for (lane, failed) in failed[..spans.len()].iter().enumerate() {
                    self.undecided[count] = (run * LANES + lane) as u32;
                    count += *failed as usize;
                }
                self.undecided.truncate(count);
            }
        }
        values.truncate(self.spans.len());
    }
}

pub(super) const fn repeat(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Up to eight bytes as a word.
pub(super) const fn text(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

/// The first `count` bytes of `word`, the rest zero.
#[inline(always)]
pub(super) fn first_bytes(word: u64, count: u64) -> u64 {
    if count >= 8 { word } else { word & !(u64::MAX << ((8 * count) & 63)) }
}

/// The top bit of each byte that is more than 9.
#[inline(always)]
pub(super) fn non_digits(digits: u64) -> u64 {
    (((digits & repeat(0x7F)) + repeat(0x76)) | digits) & repeat(0x80)
}

/// The number that eight bytes of 0 to 9 spell.
#[inline(always)]
pub(super) fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10).wrapping_add(digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = pairs * 100 + (pairs >> 16);
    (fours & 0xFFFF) * 10_000 + (fours >> 32 & 0xFFFF)
}

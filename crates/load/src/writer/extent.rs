//! The range of a column chunk's values, which lets queries skip it.

use loadbay_csv::{Heap, Span, word};
use loadbay_schema::Bound;

/// The least and greatest of some keys that sort as their values do.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    least: i128,
    greatest: i128,
}

impl Default for Extent {
    fn default() -> Self {
        Self { least: i128::MAX, greatest: i128::MIN }
    }
}

impl Extent {
    #[inline(always)]
    pub(super) fn add(&mut self, key: i128) {
        self.least = self.least.min(key);
        self.greatest = self.greatest.max(key);
    }

    #[inline(always)]
    fn add_all<T: Copy>(&mut self, values: &[T], key: impl Fn(T) -> i64) {
        let (mut least, mut greatest) = (i64::MAX, i64::MIN);
        for &value in values {
            let key = key(value);
            (least, greatest) = (least.min(key), greatest.max(key));
        }
        if !values.is_empty() {
            self.add(least.into());
            self.add(greatest.into());
        }
    }

    #[inline(always)]
    pub(super) fn add_ints<T: Copy + Into<i64>>(&mut self, values: &[T]) {
        self.add_all(values, Into::into);
    }

    /// Takes the floats' bits.
    #[inline(always)]
    pub(super) fn add_floats(&mut self, bits: &[i64]) {
        self.add_all(bits, flip_negative);
    }

    /// Looks at the first eight bytes only.
    #[inline(always)]
    pub(super) fn add_texts(&mut self, (spans, heap): (&[Span], &Heap)) {
        let padded = heap.padded();
        self.add_all(spans, |span| {
            let kept = u64::MAX.checked_shr(8 * span.len.min(8)).map_or(u64::MAX, |rest| !rest);
            (word(padded, span.start as usize).swap_bytes() & kept).cast_signed() ^ i64::MIN
        });
    }

    pub(super) fn ints(self) -> Option<(i128, i128)> {
        (self.least <= self.greatest).then_some((self.least, self.greatest))
    }

    pub(super) fn int_bounds(self) -> Option<(Bound, Bound)> {
        self.ints().map(|(least, greatest)| (Bound::Integer(least), Bound::Integer(greatest)))
    }

    pub(super) fn float_bounds(self) -> Option<(Bound, Bound)> {
        let float = |key: i128| f64::from_bits(flip_negative(key as i64).cast_unsigned());
        let (least, greatest) =
            self.ints().map(|(least, greatest)| (float(least), float(greatest)))?;
        (least <= greatest).then_some((Bound::Float(least), Bound::Float(greatest)))
    }

    /// Bounds that are valid UTF-8, as those of a STRING must be.
    pub(super) fn text_bounds(self) -> Option<(Bound, Bound)> {
        let prefix = |key: i128| {
            let bytes = (key as i64 ^ i64::MIN).to_be_bytes();
            let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            valid.trim_end_matches('\0').to_owned()
        };
        let (least, greatest) = self.ints()?;
        let mut above = prefix(greatest);
        let last = above.pop()?;
        above.push(char::from_u32(u32::from(last) + 1)?);
        Some((Bound::Bytes(prefix(least).into()), Bound::Bytes(above.into())))
    }
}

/// Makes a float's bits sort as the float does, with NaNs at both ends. It is its own inverse.
#[inline(always)]
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

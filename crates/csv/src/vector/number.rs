//! Kernels for numbers written as `-?digits[.digits]` without leading zeros.

use loadbay_schema::{Field, i256};

use super::lanes::{Lanes, ZEROS, eight_digits, non_digits, repeat, text};
use crate::detect::Limits;

/// Any digits below this come back from a float unchanged.
pub(super) const FLOAT_SAFE: u64 = 1_000_000_000_000_000;

/// Runs a kernel on as few words as the column's longest field needs.
macro_rules! by_length {
    ($lanes:expr, $values:expr, $kernel:expr) => {
        match $lanes.longest {
            ..=8 => $lanes.convert(
                $values,
                offsets::<1>,
                #[inline(always)]
                $kernel,
            ),
            9..=16 => $lanes.convert(
                $values,
                offsets::<2>,
                #[inline(always)]
                $kernel,
            ),
            _ => $lanes.convert(
                $values,
                offsets::<3>,
                #[inline(always)]
                $kernel,
            ),
        }
    };
}
pub(super) use by_length;

/// The last word ends with the field; none starts before it.
#[inline(always)]
pub(super) fn offsets<const WORDS: usize>(len: u32) -> [u32; WORDS] {
    let mut offsets = [0; WORDS];
    for (index, offset) in offsets.iter_mut().enumerate().skip(1) {
        *offset = len.saturating_sub(8 * (WORDS - index) as u32);
    }
    offsets
}

/// The value `digits / unit`.
pub(super) struct Decimal {
    pub(super) negative: bool,
    /// All digits, read without the point.
    pub(super) digits: u64,
    pub(super) last_digit: u64,
    /// Ten to the number of fraction digits, which a double holds exactly.
    pub(super) unit: f64,
    pub(super) sure: bool,
}

impl Decimal {
    #[inline(always)]
    pub(super) fn parse<const WORDS: usize, const POINT: bool>(
        words: [u64; WORDS],
        len: u64,
        point: u8,
    ) -> Self {
        let negative = words[0] & 0xFF == text(b"-");
        let unsigned = if negative { words[0] >> 8 } else { words[0] } ^ ZEROS;
        let count = len.wrapping_sub(u64::from(negative));
        let (first, second) = (unsigned & 0xFF, unsigned >> 8 & 0xFF);
        let mut sure = (count != 0) & (len <= 8 * WORDS as u64) & (first <= 9);
        sure &= (first != 0) | (count == 1) | (second > 9);

        // From the last word to the first, right-aligned, with zeros in place of the sign.
        let mut aligned = [0; WORDS];
        let (mut points, mut before_point) = ([0; WORDS], [0; WORDS]);
        let mut seen_point = false;
        for index in (0..WORDS).rev() {
            let after = 8 * (WORDS - 1 - index) as u64;
            let (loaded, wanted) = (len.wrapping_sub(after), count.wrapping_sub(after));
            let shift = |bytes: u64| (64 - 8 * bytes.cast_signed().clamp(1, 8)).cast_unsigned();
            let digits = (words[index] ^ ZEROS) << shift(loaded) & u64::MAX << shift(wanted);
            aligned[index] = if wanted.cast_signed() > 0 { digits } else { 0 };

            let other = non_digits(aligned[index]) >> 7;
            if POINT {
                // The only byte that is no digit must be a point, and not the last byte.
                sure &= (other & other.wrapping_sub(1) == 0) & !(seen_point & (other != 0));
                aligned[index] ^= (other * 0xFF) & (repeat(point) ^ ZEROS);
                sure &= (aligned[index] & (other * 0xFF) == 0) & ((after > 0) | (other >> 56 == 0));
                let below = if other != 0 { other.wrapping_sub(1) } else { 0 };
                before_point[index] = if seen_point { u64::MAX } else { below };
                points[index] = other;
                seen_point |= other != 0;
            } else {
                sure &= other == 0;
            }
        }

        let (mut digits, mut unit, mut carried) = (0u64, 0.0, 0);
        for index in 0..WORDS {
            // The digits in front of the point move up by one place to close its gap.
            let moved = aligned[index] & before_point[index];
            let part = eight_digits(aligned[index] ^ moved | moved << 8 | carried);
            carried = moved >> 56;
            sure &= (WORDS < 3) | (index > 0) | (part <= 1843);
            digits = digits.wrapping_mul(100_000_000).wrapping_add(part);
            // A one in the point's place spells the unit.
            unit = unit * 1e8 + small_to_float(eight_digits(points[index]));
        }
        let last_digit = aligned[WORDS - 1] >> 56;
        Self { negative, digits, last_digit, unit: if seen_point { unit } else { 1.0 }, sure }
    }

    #[inline(always)]
    fn signed_digits(&self) -> (i64, bool) {
        let digits = self.digits.cast_signed();
        (if self.negative { digits.wrapping_neg() } else { digits }, self.sure & (digits >= 0))
    }
}

/// Exact below 2^52, and unlike `as` it has a vector form on every processor.
#[inline(always)]
pub(super) fn small_to_float(value: u64) -> f64 {
    const OFFSET: f64 = (1u64 << 52) as f64;
    f64::from_bits(value | OFFSET.to_bits()) - OFFSET
}

#[inline(always)]
pub(super) fn ints(lanes: &mut Lanes<'_>, (least, greatest): (i64, i64), values: &mut Vec<i64>) {
    by_length!(lanes, values, |words, len| {
        let (value, sure) = Decimal::parse::<_, false>(words, len, 0).signed_digits();
        (value, sure & (least <= value) & (value <= greatest))
    });
}

#[inline(always)]
pub(super) fn numerics(
    lanes: &mut Lanes<'_>,
    field: &Field,
    point: u8,
    limits: Limits,
    values: &mut Vec<i128>,
) {
    let power = |digits: u8| 10u64.pow(digits.min(19).into()) as f64;
    let (scale, bound) = match (field.precision, field.scale.unwrap_or(0)) {
        (Some(precision), scale) => (scale.min(9), power(precision.saturating_sub(scale))),
        (None, _) => (9, f64::INFINITY),
    };
    let largest_unit = power(scale).min(limits.largest_unit);
    // Vectors cannot multiply to 128 bits, so each value starts out as its two factors.
    let mut factors = Vec::new();
    by_length!(lanes, &mut factors, |words, len| {
        let decimal = Decimal::parse::<_, true>(words, len, point);
        // Rounding can only make the comparison with the bound refuse more.
        let magnitude =
            small_to_float(decimal.digits >> 12) * 4096.0 + small_to_float(decimal.digits & 4095);
        let fits = (decimal.unit <= largest_unit) & (magnitude < bound * decimal.unit);
        let factor = (1e9 / decimal.unit + (1u64 << 52) as f64).to_bits() & 0xFFFF_FFFF;
        let (digits, sure) = decimal.signed_digits();
        ([digits, factor.cast_signed()], sure & fits)
    });
    values.clear();
    values.extend(factors.iter().map(|&[digits, factor]| i128::from(digits) * i128::from(factor)));
}

/// A NUMERIC as a BIGNUMERIC.
pub(super) fn widen(numeric: i128) -> i256 {
    i256::from_i128(numeric).wrapping_mul(i256::from_i128(10i128.pow(29)))
}

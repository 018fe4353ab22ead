//! Kernels for numbers written as `-?digits[.digits]` without leading zeros.

use loadbay_schema::{Field, i256};

use super::lanes::{Lanes, ZEROS, eight_digits, non_digits, repeat, text};

/// Runs a kernel on as few words as the column's longest field needs.
macro_rules! convert {
    ($lanes:expr, $values:expr, $kernel:expr) => {
        match $lanes.longest {
            ..=8 => $lanes.convert($values, offsets::<1>, $kernel),
            9..=16 => $lanes.convert($values, offsets::<2>, $kernel),
            _ => $lanes.convert($values, offsets::<3>, $kernel),
        }
    };
}

/// The last word ends with the field; none starts before it.
#[inline(always)]
fn offsets<const WORDS: usize>(len: u32) -> [u32; WORDS] {
    let mut offsets = [0; WORDS];
    for (index, offset) in offsets.iter_mut().enumerate().skip(1) {
        *offset = len.saturating_sub(8 * (WORDS - index) as u32);
    }
    offsets
}

/// The value `digits / unit`.
struct Decimal {
    negative: bool,
    /// All digits, read without the point. Below 2^63.
    digits: u64,
    /// Ten to the number of fraction digits, which a double holds exactly.
    unit: f64,
    sure: bool,
}

impl Decimal {
    #[inline(always)]
    fn parse<const WORDS: usize, const POINT: bool>(words: [u64; WORDS], len: u64) -> Self {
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
                aligned[index] ^= (other * 0xFF) & (repeat(b'.') ^ ZEROS);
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
            sure &= (WORDS < 3) | (index > 0) | (part <= 922);
            digits = digits.wrapping_mul(100_000_000).wrapping_add(part);
            // A one in the point's place spells the unit.
            unit = unit * 1e8 + small_to_float(eight_digits(points[index]));
        }
        sure &= digits.cast_signed() >= 0;
        Self { negative, digits, unit: if seen_point { unit } else { 1.0 }, sure }
    }

    #[inline(always)]
    fn signed_digits(&self) -> i64 {
        let digits = self.digits.cast_signed();
        if self.negative { digits.wrapping_neg() } else { digits }
    }
}

/// Exact below 2^52, and unlike `as` it has a vector form on every processor.
#[inline(always)]
fn small_to_float(value: u64) -> f64 {
    const OFFSET: f64 = (1u64 << 52) as f64;
    f64::from_bits(value | OFFSET.to_bits()) - OFFSET
}

#[inline(always)]
pub(super) fn ints(lanes: &mut Lanes<'_>, values: &mut Vec<i64>) {
    #[inline(always)]
    fn kernel<const WORDS: usize>(words: [u64; WORDS], len: u64) -> (i64, bool) {
        let decimal = Decimal::parse::<WORDS, false>(words, len);
        (decimal.signed_digits(), decimal.sure)
    }
    convert!(lanes, values, kernel);
}

#[inline(always)]
pub(super) fn floats(lanes: &mut Lanes<'_>, values: &mut Vec<f64>) {
    #[inline(always)]
    fn kernel<const WORDS: usize>(words: [u64; WORDS], len: u64) -> (f64, bool) {
        let Decimal { negative, digits, unit, sure } = Decimal::parse::<WORDS, true>(words, len);
        let (magnitude, rounded) = if WORDS < 3 {
            // Both operands are exact, so the division rounds correctly.
            (small_to_float(digits) / unit, digits < 1_000_000_000_000_000)
        } else {
            divide(digits, unit)
        };
        (f64::from_bits(magnitude.to_bits() | u64::from(negative) << 63), sure & rounded)
    }
    convert!(lanes, values, kernel);
}

/// `digits / unit` for digits that a double cannot hold, and whether it is correctly rounded.
///
/// A first quotient is corrected by its remainder, which a fused multiply-add gives exactly. The
/// correction is good to 2^-51 of itself, so the result is right unless it depends on the last
/// bits of the correction.
#[inline(always)]
fn divide(digits: u64, unit: f64) -> (f64, bool) {
    const MARGIN: f64 = 1.0 / (1u64 << 40) as f64;
    let high = small_to_float(digits >> 32) * (1u64 << 32) as f64;
    let low = small_to_float(digits & 0xFFFF_FFFF);
    let rounded = high + low;
    let lost = (high - rounded) + low;
    let quotient = rounded / unit;
    let correction = (quotient.mul_add(-unit, rounded) + lost) / unit;
    let value = quotient + correction * (1.0 + MARGIN);
    (value, value == quotient + correction * (1.0 - MARGIN))
}

/// A NUMERIC as two factors, since vectors cannot multiply to 128 bits.
pub(super) type Factors = [i64; 2];

#[inline(always)]
pub(super) fn numerics(lanes: &mut Lanes<'_>, field: &Field, factors: &mut Vec<Factors>) {
    #[inline(always)]
    fn kernel<const WORDS: usize>(
        words: [u64; WORDS],
        len: u64,
        limits: (f64, f64),
    ) -> (Factors, bool) {
        let decimal = Decimal::parse::<WORDS, true>(words, len);
        let (largest_unit, bound) = limits;
        // Rounding can only make the comparison with the bound refuse more.
        let magnitude =
            small_to_float(decimal.digits >> 11) * 2048.0 + small_to_float(decimal.digits & 2047);
        let fits = (decimal.unit <= largest_unit) & (magnitude < bound * decimal.unit);
        let scale = (1e9 / decimal.unit + (1u64 << 52) as f64).to_bits() & 0xFFFF_FFFF;
        ([decimal.signed_digits(), scale.cast_signed()], decimal.sure & fits)
    }
    let limits = match (field.precision, field.scale.unwrap_or(0)) {
        (Some(precision), scale) => {
            let power = |digits: u8| 10u64.pow(digits.min(19).into()) as f64;
            (power(scale.min(9)), power(precision.saturating_sub(scale)))
        }
        (None, _) => (1e9, f64::INFINITY),
    };
    convert!(
        lanes,
        factors,
        #[inline(always)]
        |words, len| kernel(words, len, limits)
    );
}

#[inline(always)]
pub(super) fn numeric([digits, scale]: Factors) -> i128 {
    i128::from(digits) * i128::from(scale)
}

#[inline(always)]
pub(super) fn big_numeric(factors: Factors) -> i256 {
    i256::from_i128(numeric(factors)).wrapping_mul(i256::from_i128(10i128.pow(29)))
}

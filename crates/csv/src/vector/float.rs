//! Kernels for correctly rounded floats.

use super::lanes::{Lanes, ZEROS, non_digits, repeat, text};
use super::number::{Decimal, FLOAT_SAFE, by_length, offsets, small_to_float};
use crate::Span;
use crate::detect::Limits;
use crate::heap::word;

#[inline(always)]
pub(super) fn plain(lanes: &mut Lanes<'_>, point: u8, limits: Limits, values: &mut Vec<f64>) {
    #[inline(always)]
    fn kernel<const WORDS: usize>(
        words: [u64; WORDS],
        len: u64,
        point: u8,
        limits: Limits,
    ) -> (f64, bool) {
        let decimal = Decimal::parse::<WORDS, true>(words, len, point);
        let (magnitude, rounded) = if WORDS < 3 {
            // Both operands are exact, so the division rounds correctly.
            (small_to_float(decimal.digits) / decimal.unit, decimal.digits < FLOAT_SAFE)
        } else {
            let (magnitude, sure) = scale(&decimal, 1.0, 1.0, limits.round_trip);
            let long_integer = (decimal.unit == 1.0) & (decimal.digits >= FLOAT_SAFE);
            (magnitude, sure & !(limits.round_trip & long_integer))
        };
        (
            signed(magnitude, &decimal),
            decimal.sure & rounded & (decimal.unit <= limits.largest_unit),
        )
    }
    by_length!(lanes, values, |words, len| kernel(words, len, point, limits));
}

/// Has another go at the undecided fields, as numbers with an exponent of up to 22.
#[inline(always)]
pub(super) fn scientific(lanes: &mut Lanes<'_>, point: u8, limits: Limits, values: &mut [f64]) {
    let indices = std::mem::take(lanes.undecided);
    let spans: Vec<Span> = indices.iter().map(|&index| lanes.spans[index as usize]).collect();
    let (mut found, mut still_undecided) = (Vec::new(), Vec::new());
    let mut subset = Lanes { spans: &spans, undecided: &mut still_undecided, ..*lanes };
    subset.convert_gathered(
        &mut found,
        #[inline(always)]
        |padded, span| {
            // The exponent is within the last five bytes, after at least one digit.
            let skipped = span.len.saturating_sub(5);
            let tail = word(padded, (span.start + skipped) as usize);
            let not_e = (tail | repeat(0x20)) ^ repeat(b'e');
            let at = (not_e.wrapping_sub(repeat(1)) & !not_e & repeat(0x80)).trailing_zeros() / 8;
            let len = (skipped + at).min(span.len);
            let [a, b, c] = offsets(len);
            let at = |offset: u32| word(padded, (span.start + offset) as usize);
            let exponent = at(len + 1) & 0xFFFF_FFFF | u64::from(span.len - len) << 32;
            ([at(a), at(b), at(c), exponent], len)
        },
        #[inline(always)]
        |[a, b, c, exponent], len| {
            let decimal = Decimal::parse::<3, true>([a, b, c], len, point);
            let (negative, power, exponent_sure) = power_of_ten(exponent);
            let (up, down) = if negative { (1.0, power) } else { (power, 1.0) };
            let (magnitude, rounded) = scale(&decimal, up, down, limits.round_trip);
            // Well short of where a column would stop fitting NUMERIC or BIGNUMERIC.
            let within = (decimal.unit * down < 2.0 * limits.largest_unit * up)
                & ((up < 1e10) | limits.largest_unit.is_infinite());
            (signed(magnitude, &decimal), decimal.sure & exponent_sure & rounded & within)
        },
    );
    for (&index, value) in indices.iter().zip(found) {
        values[index as usize] = value;
    }
    lanes.undecided.extend(still_undecided.iter().map(|&index| indices[index as usize]));
}

/// Takes the four bytes after an `e`, with the length of the suffix from the `e` on above them.
#[inline(always)]
fn power_of_ten(exponent: u64) -> (bool, f64, bool) {
    let negative = exponent & 0xFF == text(b"-");
    let signed = u64::from(negative | (exponent & 0xFF == text(b"+")));
    let count = (exponent >> 32).wrapping_sub(1 + signed);
    let digits = ((exponent ^ ZEROS) >> (8 * signed) << if count == 1 { 8 } else { 0 }) & 0xFFFF;
    let value = (digits & 0xFF) * 10 + (digits >> 8);
    let mut power = 1.0;
    for (bit, factor) in [1e1, 1e2, 1e4, 1e8, 1e16].into_iter().enumerate() {
        power *= if value >> bit & 1 == 1 { factor } else { 1.0 };
    }
    (negative, power, (count.wrapping_sub(1) < 2) & (non_digits(digits) == 0) & (value <= 22))
}

#[inline(always)]
fn signed(magnitude: f64, decimal: &Decimal) -> f64 {
    f64::from_bits(magnitude.to_bits() | u64::from(decimal.negative) << 63)
}

/// The decimal times `up / down`, both exact powers of ten, and whether it is correctly rounded.
///
/// Numerator and divisor are each held as the sum of two doubles. A first quotient is corrected
/// by its remainder, which fused multiply-adds give almost exactly. The result is right unless it
/// depends on bits far below those that are in doubt.
#[inline(always)]
fn scale(decimal: &Decimal, up: f64, down: f64, round_trip: bool) -> (f64, bool) {
    const MARGIN: f64 = 1.0 / (1u128 << 90) as f64;
    let high = small_to_float(decimal.digits >> 32) * (1u64 << 32) as f64;
    let low = small_to_float(decimal.digits & 0xFFFF_FFFF);
    let digits = high + low;
    let (numerator, divisor) = (digits * up, decimal.unit * down);
    let numerator_rest = digits.mul_add(up, -numerator) + ((high - digits) + low) * up;
    let divisor_rest = decimal.unit.mul_add(down, -divisor);
    let remainder = |quotient: f64| {
        quotient.mul_add(-divisor, numerator) + quotient.mul_add(-divisor_rest, numerator_rest)
    };

    let reciprocal = 1.0 / divisor;
    let quotient = numerator * reciprocal;
    let correction = remainder(quotient) * reciprocal;
    let value = quotient + quotient.mul_add(MARGIN, correction);
    let mut sure = value == quotient + quotient.mul_add(-MARGIN, correction);

    if round_trip {
        // A float prints as the fewest digits that read back as it, and the nearest such. All
        // distances are in units of the last written digit, times `up`.
        let excess = remainder(value);
        let half_step =
            f64::from_bits(value.to_bits() & 0x7FF << 52) * divisor * (0.501 * f64::EPSILON);
        let above_ten = small_to_float(decimal.last_digit) * up - excess;
        let is_shortest = (above_ten > half_step) & (10.0 * up - above_ten > half_step);
        sure &= (decimal.digits < FLOAT_SAFE) | is_shortest & (excess.abs() < 0.499 * up);
    }
    (value, sure)
}

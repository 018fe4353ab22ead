//! Decimal text to and from scaled integers, without passing through floats.

use arrow_buffer::i256;

use super::cursor::Cursor;
use super::{TextOut, Value};
use crate::{RoundingMode, Type};

pub(super) const NUMERIC_SCALE: u8 = 9;
pub(super) const BIGNUMERIC_SCALE: u8 = 38;
const NUMERIC_PRECISION: u8 = 38;

/// Every power of ten that an `i256` holds.
static POWERS_OF_TEN: [i256; 77] = {
    let mut powers = [i256::ONE; 77];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1].wrapping_mul(i256::from_i128(10));
        exponent += 1;
    }
    powers
};

/// A number as written: `[sign]digits[.digits][e[sign]digits]`.
pub(super) struct Decimal<'a> {
    negative: bool,
    integer: &'a str,
    fraction: &'a str,
    exponent: i64,
}

/// A [`Decimal`] as a whole number of units.
pub(super) struct Scaled {
    pub(super) units: i256,
    /// Whether digits other than zeros were lost.
    pub(super) rounded: bool,
}

impl<'a> Decimal<'a> {
    /// Ignores surrounding whitespace.
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        Cursor::whole(text.trim_ascii(), |cursor| {
            let negative = cursor.one_of(b"+-") == Some(b'-');
            let integer = cursor.digits();
            let fraction = if cursor.eat(b'.') { cursor.digits() } else { "" };
            let exponent = if cursor.one_of(b"eE").is_some() { read_exponent(cursor)? } else { 0 };
            let has_digits = !integer.is_empty() || !fraction.is_empty();
            has_digits.then_some(Self { negative, integer, fraction, exponent })
        })
    }

    pub(super) fn is_zero(&self) -> bool {
        self.digits().all(|digit| digit == 0)
    }

    /// Whether two spellings have the same magnitude.
    pub(super) fn same_magnitude(&self, other: &Decimal) -> bool {
        self.nonzero_digits().eq(other.nonzero_digits())
    }

    /// The number in units of 10^-`scale`, unless that overflows.
    pub(super) fn scaled(&self, scale: u8, mode: RoundingMode) -> Option<Scaled> {
        // The sign is applied digit by digit, because the least value has no positive twin.
        let sign: i64 = if self.negative { -1 } else { 1 };
        let written = self.integer.len() + self.fraction.len();
        let wanted = self.integer.len() as i64 + self.exponent + i64::from(scale);
        let kept = wanted.clamp(0, written as i64) as usize;

        let mut digits = self.digits();
        let mut units = i256::ZERO;
        for start in (0..kept).step_by(18) {
            let count = (kept - start).min(18);
            let chunk = digits.by_ref().take(count).fold(0, |n, digit| n * 10 + i64::from(digit));
            units = shift(units, count)?.checked_add((sign * chunk).into())?;
        }
        if wanted >= written as i64 {
            return Some(Scaled {
                units: shift(units, wanted as usize - written)?,
                rounded: false,
            });
        }

        let first_lost = if wanted < 0 { 0 } else { digits.next().unwrap_or(0) };
        let more_lost = digits.any(|digit| digit != 0);
        let away_from_zero = match (first_lost, more_lost, mode) {
            (5, false, RoundingMode::RoundHalfEven) => units.as_i128() % 2 != 0,
            _ => first_lost >= 5,
        };
        if away_from_zero {
            units = units.checked_add(sign.into())?;
        }
        Some(Scaled { units, rounded: first_lost != 0 || more_lost })
    }

    /// The greatest integer that is not above the number, saturating, and whether that is less.
    pub(super) fn floor(&self) -> (i128, bool) {
        let (mut whole, mut fractional) = (0i128, false);
        for (digit, power) in self.nonzero_digits() {
            match u32::try_from(power.min(40)) {
                Ok(power) => {
                    whole = whole
                        .saturating_add(10i128.saturating_pow(power).saturating_mul(digit.into()));
                }
                Err(_) => fractional = true,
            }
        }
        (if self.negative { -whole - i128::from(fractional) } else { whole }, fractional)
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.integer.bytes().chain(self.fraction.bytes()).map(|digit| digit - b'0')
    }

    /// Each digit other than 0, with its power of ten.
    fn nonzero_digits(&self) -> impl Iterator<Item = (u8, i64)> {
        let powers = (i64::MIN..self.integer.len() as i64 + self.exponent).rev();
        self.digits().zip(powers).filter(|&(digit, _)| digit != 0)
    }
}

fn read_exponent(cursor: &mut Cursor) -> Option<i64> {
    let negative = cursor.one_of(b"+-") == Some(b'-');
    let digits = Some(cursor.digits()).filter(|digits| !digits.is_empty())?;
    // No text is long enough for a larger exponent to mean anything else.
    let magnitude = i64::from(digits.parse().unwrap_or(u32::MAX));
    Some(if negative { -magnitude } else { magnitude })
}

/// Multiplies by 10^`places`.
fn shift(units: i256, places: usize) -> Option<i256> {
    if places == 0 || units == i256::ZERO {
        return Some(units);
    }
    units.checked_mul(*POWERS_OF_TEN.get(places)?)
}

/// Whether `units` has at most `precision` digits.
pub(super) fn fits(units: i256, precision: u8) -> bool {
    let limit = POWERS_OF_TEN.get(usize::from(precision));
    limit.is_none_or(|&limit| limit.wrapping_neg() < units && units < limit)
}

/// The number of fraction digits that NUMERIC or BIGNUMERIC stores.
pub(super) fn full_scale(ty: Type) -> u8 {
    if ty == Type::Numeric { NUMERIC_SCALE } else { BIGNUMERIC_SCALE }
}

/// The NUMERIC or BIGNUMERIC worth `units` × 10^-`scale`, if the type's range holds it.
pub(super) fn to_value(units: i256, scale: u8, ty: Type) -> Option<Value<'static>> {
    let units = shift(units, full_scale(ty).checked_sub(scale)?.into())?;
    if ty == Type::Numeric {
        fits(units, NUMERIC_PRECISION).then(|| Value::Numeric(units.as_i128()))
    } else {
        Some(Value::BigNumeric(units))
    }
}

/// Writes the integer `units` × 10^-`scale` without trailing zeros.
pub(super) fn write(units: &str, scale: u8, out: &mut impl TextOut) {
    let digits = units.strip_prefix('-').inspect(|_| out.push_text("-")).unwrap_or(units);
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale.into()));
    out.push_text(if whole.is_empty() { "0" } else { whole });
    if let Some(last) = fraction.bytes().rposition(|digit| digit != b'0') {
        out.push_text(".");
        (fraction.len()..scale.into()).for_each(|_| out.push_text("0"));
        out.push_text(&fraction[..=last]);
    }
}

//! INT64, NUMERIC and BIGNUMERIC as one kind of number: a count of units of a fixed size.

use std::cmp::Ordering;

use arrow::datatypes::ArrowNativeTypeOp;
use loadbay_schema::text::{Value, cast_to_string};
use loadbay_schema::{RoundingMode, Type, i256};
use num_bigint::BigInt;
use num_traits::float::FloatCore;
use num_traits::{Signed, ToPrimitive};

use crate::values::{Input, Output};

pub(crate) trait Exact: ArrowNativeTypeOp + Ord + for<'a> Input<'a> + Output {
    const TYPE: Type;
    /// What BigQuery calls the type when it overflows.
    const NAME: &str;
    /// Decimal places.
    const SCALE: u32;
    /// How many units make 1.
    const UNITS: i128 = 10_i128.pow(Self::SCALE);

    fn widen(self) -> i256;
    /// `None` if `units` is out of the type's range.
    fn narrow(units: i256) -> Option<Self>;
    fn value(self) -> Value<'static>;

    fn shown(self) -> String {
        shown(&self.value(), Self::TYPE)
    }

    fn big(self) -> BigInt {
        big(self.widen())
    }

    fn from_big(units: &BigInt) -> Option<Self> {
        let mut bytes = [if units.is_negative() { 0xff } else { 0 }; 32];
        let significant = units.to_signed_bytes_le();
        bytes.get_mut(..significant.len())?.copy_from_slice(&significant);
        Self::narrow(i256::from_le_bytes(bytes))
    }
}

impl Exact for i64 {
    const TYPE: Type = Type::Int64;
    const NAME: &str = "int64";
    const SCALE: u32 = 0;

    fn widen(self) -> i256 {
        self.into()
    }

    fn narrow(units: i256) -> Option<Self> {
        units.to_i128()?.try_into().ok()
    }

    fn value(self) -> Value<'static> {
        Value::Int(self)
    }
}

impl Exact for i128 {
    const TYPE: Type = Type::Numeric;
    const NAME: &str = "numeric";
    const SCALE: u32 = 9;

    fn widen(self) -> i256 {
        i256::from_i128(self)
    }

    fn narrow(units: i256) -> Option<Self> {
        units.to_i128().filter(|units| units.unsigned_abs() < 10_u128.pow(38))
    }

    fn value(self) -> Value<'static> {
        Value::Numeric(self)
    }
}

impl Exact for i256 {
    const TYPE: Type = Type::BigNumeric;
    const NAME: &str = "BIGNUMERIC";
    const SCALE: u32 = 38;

    fn widen(self) -> i256 {
        self
    }

    fn narrow(units: i256) -> Option<Self> {
        Some(units)
    }

    fn value(self) -> Value<'static> {
        Value::BigNumeric(self)
    }
}

/// `value` as an error message quotes it.
pub(crate) fn shown(value: &Value<'_>, ty: Type) -> String {
    let mut text = String::new();
    cast_to_string(value, ty, &mut text);
    text
}

pub(crate) fn big(units: i256) -> BigInt {
    BigInt::from_signed_bytes_le(&units.to_le_bytes())
}

/// `a * b / divisor`, rounded half away from zero, if that is in range. The divisor is not zero.
#[inline]
pub(crate) fn multiply_divide<T: Exact>(a: i256, b: i256, divisor: i256) -> Option<T> {
    const MODE: RoundingMode = RoundingMode::RoundHalfAwayFromZero;
    let narrow = |units: i256| units.to_i128().filter(|units| *units != i128::MIN);
    let product = narrow(a).zip(narrow(b)).and_then(|(a, b)| a.checked_mul(b));
    match product.filter(|product| *product != i128::MIN).zip(narrow(divisor)) {
        Some((product, divisor)) => T::narrow(i256::from_i128(divide(product, divisor, MODE))),
        None => T::from_big(&divide(big(a) * big(b), big(divisor), MODE)),
    }
}

/// The nearest integer to a quotient.
#[inline]
pub(crate) fn divide<N: Signed + Ord + Clone>(dividend: N, divisor: N, mode: RoundingMode) -> N {
    let quotient = dividend.clone() / divisor.clone();
    let remainder = (dividend.clone() - quotient.clone() * divisor.clone()).abs();
    let away = match remainder.cmp(&(divisor.abs() - remainder.clone())) {
        Ordering::Equal if mode == RoundingMode::RoundHalfEven => {
            !(quotient.clone() % (N::one() + N::one())).is_zero()
        }
        order => order.is_ge(),
    };
    if away { quotient + dividend.signum() * divisor.signum() } else { quotient }
}

/// A finite float as a numerator and a denominator.
pub(crate) fn float_as_ratio(float: f64) -> (BigInt, BigInt) {
    let (mantissa, exponent, sign) = float.integer_decode();
    let numerator = BigInt::from(mantissa) * sign;
    (numerator << exponent.max(0), BigInt::from(1) << (-exponent).max(0))
}

/// The nearest float to a quotient with a positive denominator.
pub(crate) fn ratio_as_float(numerator: &BigInt, denominator: &BigInt) -> f64 {
    // About 64 bits of the quotient, the last of them set if anything follows, round as it does.
    let shift = 64 + denominator.bits() as i32 - numerator.bits() as i32;
    let dividend = numerator.abs() << shift.max(0);
    let divisor = denominator << (-shift).max(0);
    let inexact = (&dividend % &divisor).is_positive();
    let bits = (dividend / divisor).to_u128().unwrap_or_default() | u128::from(inexact);
    // In two steps, because the whole power of two may be beyond a float's range.
    let magnitude = bits as f64 * 2_f64.powi(-shift / 2) * 2_f64.powi(shift / 2 - shift);
    if numerator.is_negative() { -magnitude } else { magnitude }
}

/// The nearest float to `number`.
pub(crate) fn to_float<T: Exact>(number: T) -> f64 {
    match i64::narrow(number.widen()) {
        Some(units) if T::SCALE == 0 => units as f64,
        // Both operands are exact, so the division is the only rounding.
        Some(units) if T::SCALE <= 22 && units.unsigned_abs() < 1 << 53 => {
            units as f64 / T::UNITS as f64
        }
        _ if T::TYPE == Type::Numeric => numeric_to_float(number.widen().as_i128()),
        _ => ratio_as_float(&number.big(), &T::UNITS.into()),
    }
}

/// As [`ratio_as_float`] does it, in 128 bits. `units` is not zero.
fn numeric_to_float(units: i128) -> f64 {
    let (magnitude, one) = (units.unsigned_abs(), i128::UNITS.unsigned_abs());
    let (shift, dividend) = (magnitude.leading_zeros(), magnitude << magnitude.leading_zeros());
    let bits = (dividend / one) | u128::from(!dividend.is_multiple_of(one));
    bits as f64 / (1_u128 << shift) as f64 * units.signum() as f64
}

/// The nearest `T` to `float`, with halves away from zero, if that is in range.
pub(crate) fn from_float<T: Exact>(float: f64) -> Option<T> {
    let (mantissa, exponent, sign) = float.is_finite().then(|| float.integer_decode())?;
    match (i128::from(mantissa).checked_mul(T::UNITS), u32::try_from(-exponent - 1)) {
        (Some(scaled), Ok(shift)) => {
            let halves = scaled.unbounded_shr(shift);
            T::narrow(i256::from_i128((halves / 2 + halves % 2) * i128::from(sign)))
        }
        _ => {
            let (numerator, denominator) = float_as_ratio(float);
            let mode = RoundingMode::RoundHalfAwayFromZero;
            T::from_big(&divide(numerator * T::UNITS, denominator, mode))
        }
    }
}

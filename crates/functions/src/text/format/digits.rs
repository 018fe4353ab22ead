//! The decimal digits of a number of any type, rounded where a format asks.

use loadbay_schema::RoundingMode::RoundHalfAwayFromZero;
use loadbay_schema::i256;
use loadbay_schema::text::Value;
use num_bigint::BigInt;
use num_traits::Signed;

use crate::math::exact::{Exact, divide};

pub(super) struct Number {
    pub(super) is_negative: bool,
    magnitude: Magnitude,
}

/// A float rounds as C's `printf` does, and the other types round halves away from zero.
enum Magnitude {
    Float(f64),
    Units { units: BigInt, scale: i64 },
}

impl Number {
    pub(super) fn of(value: &Value<'_>) -> Self {
        let (units, scale) = match *value {
            Value::Float(x) => {
                return Self { is_negative: x < 0.0, magnitude: Magnitude::Float(x.abs()) };
            }
            Value::Int(units) => (units.big(), i64::SCALE),
            Value::Numeric(units) => (units.big(), i128::SCALE),
            Value::BigNumeric(units) => (units.big(), i256::SCALE),
            Value::Bool(_) | Value::Bytes(_) => unreachable!("only a number has digits"),
        };
        let magnitude = Magnitude::Units { units: units.abs(), scale: scale.into() };
        Self { is_negative: units.is_negative(), magnitude }
    }

    /// `inf` or `nan`, for a number that has no digits.
    pub(super) fn word(&self) -> Option<&'static str> {
        match self.magnitude {
            Magnitude::Float(x) if x.is_nan() => Some("nan"),
            Magnitude::Float(f64::INFINITY) => Some("inf"),
            _ => None,
        }
    }

    /// The digits before the point, of which there is at least one, and `places` after it.
    pub(super) fn fixed(&self, places: usize) -> (String, String) {
        let mut whole = match &self.magnitude {
            Magnitude::Float(x) => format!("{x:.places$}").replace('.', ""),
            Magnitude::Units { units, scale } => {
                format!("{:0>1$}", shifted(units, places as i64 - scale), places + 1)
            }
        };
        let fraction = whole.split_off(whole.len() - places);
        (whole, fraction)
    }

    /// One digit, `places` more, and the power of ten of the first.
    pub(super) fn scientific(&self, places: usize) -> (String, String, i64) {
        let (mut digits, exponent) = match &self.magnitude {
            Magnitude::Float(x) => {
                let text = format!("{x:.places$e}");
                let (digits, exponent) = text.split_once('e').unwrap_or_default();
                (digits.replace('.', ""), exponent.parse().unwrap_or_default())
            }
            Magnitude::Units { units, .. } if !units.is_positive() => ("0".repeat(places + 1), 0),
            Magnitude::Units { units, scale } => {
                let shift = places as i64 + 1 - units.to_string().len() as i64;
                // Rounding up may add a digit.
                let digits = shifted(units, shift);
                (digits[..=places].to_owned(), digits.len() as i64 - 1 - shift - scale)
            }
        };
        let fraction = digits.split_off(1);
        (digits, fraction, exponent)
    }

    /// The nearest whole magnitude, with halves away from zero, unless that is too large.
    pub(super) fn rounded(&self) -> Option<u64> {
        match self.magnitude {
            Magnitude::Float(x) => format!("{:.0}", x.round()).parse().ok(),
            Magnitude::Units { .. } => self.fixed(0).0.parse().ok(),
        }
    }
}

/// The digits of `units` times a power of ten.
fn shifted(units: &BigInt, power: i64) -> String {
    let factor = BigInt::from(10).pow(power.unsigned_abs() as u32);
    let whole = if power < 0 {
        divide(units.clone(), factor, RoundHalfAwayFromZero)
    } else {
        units * factor
    };
    whole.to_string()
}

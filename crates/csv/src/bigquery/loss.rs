//! The ways in which BigQuery loads a value as something other than what the file says.

use std::fmt;

use loadbay_schema::Type;
use loadbay_schema::text::{DecimalMark, FieldParser, SpelledNumber, Value};

use super::value::{beyond_microseconds, hexadecimal, parse_detected};
use crate::Options;
use crate::convert::is_blanked_control;

/// A float gives back no more digits than this.
const MAX_FLOAT_DIGITS: usize = 17;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    Undecodable,
    ControlCharacter,
    QuotedCrlf,
    /// The file itself holds U+FFFD, so the loss came before the load.
    ReplacementCharacter,
    LeadingZeros,
    /// The `+` of what looks like a phone number.
    PlusSign,
    Hexadecimal,
    Digits,
    TimePrecision,
    Rounding,
    Json,
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Undecodable => "Bytes that the encoding cannot decode become U+FFFD.",
            Self::ControlCharacter => "Each control character becomes a space.",
            Self::QuotedCrlf => "A CRLF inside quotes becomes LF.",
            Self::ReplacementCharacter => "U+FFFD stands for text that an earlier program lost.",
            Self::LeadingZeros => "The leading zeros are lost.",
            Self::PlusSign => "The plus sign is lost.",
            Self::Hexadecimal => "The code is stored as the number that it spells in hexadecimal.",
            Self::Digits => "FLOAT64 cannot hold all of these digits.",
            Self::TimePrecision => "Digits beyond microseconds and leap seconds are lost.",
            Self::Rounding => "The number is rounded to the column's scale.",
            Self::Json => "A repeated key is dropped, or a number is rounded.",
        })
    }
}

impl Loss {
    /// `content` is a field as written, and `text` is what BigQuery decodes it to.
    pub(super) fn of_text(content: &[u8], text: &str, options: &Options) -> Option<Self> {
        let has_replacement = text.contains(char::REPLACEMENT_CHARACTER);
        if has_replacement && options.encoding.decode(content).is_none() {
            Some(Self::Undecodable)
        } else if !options.preserve_control_characters
            && content.iter().copied().any(is_blanked_control)
        {
            Some(Self::ControlCharacter)
        } else if content.windows(2).any(|pair| pair == b"\r\n") {
            Some(Self::QuotedCrlf)
        } else {
            has_replacement.then_some(Self::ReplacementCharacter)
        }
    }

    /// BigQuery loads `text` as `value`. `strict` refuses what BigQuery rounds or drops.
    pub(super) fn of_value(
        text: &str,
        value: &Value<'_>,
        ty: Type,
        strict: &FieldParser,
    ) -> Option<Self> {
        match ty {
            Type::Int64 | Type::Float64 | Type::Numeric | Type::BigNumeric => {
                Self::of_number(text.trim_ascii(), value, strict)
            }
            Type::Time | Type::DateTime | Type::Timestamp => {
                let cut = beyond_microseconds(text).map_or("", |digits| &text[digits]);
                let lost = cut.bytes().any(|digit| digit != b'0')
                    || parse_detected(strict, ty, text).is_err();
                lost.then_some(Self::TimePrecision)
            }
            Type::Json => strict.parse(text).is_err().then_some(Self::Json),
            _ => None,
        }
    }

    fn of_number(text: &str, value: &Value<'_>, strict: &FieldParser) -> Option<Self> {
        let Some(number) = SpelledNumber::read(text, DecimalMark::Point) else {
            return hexadecimal(text).map(|_| Self::Hexadecimal);
        };
        match value {
            _ if number.leading_zero => Some(Self::LeadingZeros),
            _ if number.whole && text.starts_with('+') && text.len() > 7 => Some(Self::PlusSign),
            Value::Int(_) => None,
            &Value::Float(float) => (!keeps_digits(&number, float)).then_some(Self::Digits),
            _ => strict.parse(text).is_err().then_some(Self::Rounding),
        }
    }
}

/// Programs print floats with the fewest digits that tell them apart, or with a fixed number.
fn keeps_digits(number: &SpelledNumber<'_>, float: f64) -> bool {
    let significant = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['+', '-', '.'], "").trim_matches('0').to_owned()
    };
    number.fits(Type::Float64) || {
        let written = significant(&number.standard);
        written.len() <= MAX_FLOAT_DIGITS
            && significant(&format!("{float:.*e}", written.len().saturating_sub(1))) == written
    }
}

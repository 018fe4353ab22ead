//! One field of a loaded file as a value of its column.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};
use jiff::tz::TimeZone;

use super::cursor::Cursor;
use super::decimal::{self, Decimal};
use super::format::Format;
use super::json::{self, Losses};
use super::{
    DateOrder, Interval, LoadFormats, Range, SpelledMoment, SpelledNumber, Spelling, Value, float,
    geography, shown, temporal,
};
use crate::{Field, RoundingMode, Type, calendar};

/// The detail of a bad value for which BigQuery's CSV reader gives no reason.
pub const UNABLE_TO_PARSE: &str = "Unable to parse";

/// Converts the fields of one column.
#[derive(Debug, Clone)]
pub struct FieldParser {
    field: Field,
    format: Option<Arc<Format>>,
    zone: Option<TimeZone>,
    exact: bool,
    /// Reads the bounds of a RANGE.
    bounds: Option<Box<Self>>,
}

impl FieldParser {
    pub fn new(field: &Field, formats: &LoadFormats) -> Self {
        let format = formats.formats.iter().find(|(ty, _)| *ty == field.ty);
        Self {
            field: field.clone(),
            format: format.map(|(_, format)| Arc::clone(format)),
            zone: formats.zone.clone().filter(|_| field.ty == Type::Timestamp),
            exact: formats.exact,
            bounds: (field.range_element_type)
                .map(|ty| Box::new(Self::new(&Field::new(&field.name, ty), formats))),
        }
    }

    /// The same parser, but refusing what BigQuery would round or drop.
    #[must_use]
    pub fn strict(self) -> Self {
        Self { exact: false, ..self }
    }

    /// Whether plain text, numbers, dates and times mean just what they say, with no format, zone
    /// or parameter to apply. Never so for the types that are not stored as written.
    pub fn reads_standard_form(&self) -> bool {
        let Field { ty, max_length, precision, .. } = self.field;
        ty != Type::Bytes
            && !ty.is_canonical_text()
            && max_length.is_none()
            && precision.is_none()
            && self.format.is_none()
            && self.zone.is_none()
    }

    /// Converts a field that has lost its quotes and is not NULL. The error is the detail of
    /// BigQuery's row error.
    pub fn parse<'a>(&self, text: &'a str) -> Result<Value<'a>, String> {
        match self.field.ty {
            Type::String => {
                self.check_length(text.len(), || text.chars().count())?;
                Ok(Value::Bytes(text.as_bytes().into()))
            }
            Type::Bytes => self.bytes(text),
            Type::Int64 => {
                text.trim_ascii().parse().map(Value::Int).map_err(|_| UNABLE_TO_PARSE.into())
            }
            Type::Float64 => self.float(text),
            Type::Numeric | Type::BigNumeric => self.decimal(text),
            Type::Bool => parse_bool(text).map(Value::Bool).ok_or_else(|| UNABLE_TO_PARSE.into()),
            Type::Date | Type::Time | Type::DateTime | Type::Timestamp => {
                self.temporal(text).map(Value::Int)
            }
            Type::Json => json::parse(
                text,
                Losses { duplicate_keys: self.exact, rounded_numbers: self.exact },
            ),
            Type::Interval | Type::Range | Type::Geography | Type::Struct => {
                self.canonical(text).map(|text| Value::Bytes(text.into_bytes().into()))
            }
        }
    }

    fn canonical(&self, text: &str) -> Result<String, String> {
        match (self.field.ty, &self.bounds) {
            (Type::Interval, _) => Interval::parse(text).map(|interval| interval.to_string()),
            (Type::Geography, _) => geography::canonical(text),
            (_, Some(bounds)) => {
                Range::read(text, |it| bounds.temporal(it)).map(|it| it.text(bounds.field.ty))
            }
            (_, None) => Err(UNABLE_TO_PARSE.into()),
        }
    }

    /// Like [`Self::parse`], but also takes what people write: padding, grouped thousands, month
    /// names and the like. A format given for the column's type still replaces all other forms.
    pub fn parse_spelled<'a>(
        &self,
        text: &'a str,
        spelling: Spelling,
    ) -> Result<Value<'a>, String> {
        let (ty, trimmed) = (self.field.ty, text.trim());
        match ty {
            Type::String | Type::Bytes | Type::Json => self.parse(text),
            Type::Int64 | Type::Float64 | Type::Numeric | Type::BigNumeric => {
                match SpelledNumber::read(trimmed, spelling.mark) {
                    Some(number) => self.parse(&number.standard).map(Value::into_owned),
                    // The standard reading would take this point for a decimal one.
                    None if trimmed.contains('.') => Err(UNABLE_TO_PARSE.into()),
                    None => self.parse(trimmed),
                }
            }
            Type::Date | Type::Time | Type::DateTime | Type::Timestamp if self.format.is_none() => {
                let read = |order| SpelledMoment::read(trimmed, order);
                let moment = match spelling.order {
                    Some(order) => read(order),
                    None => read(DateOrder::DayFirst).filter(|moment| !moment.order_matters),
                };
                let moment = moment.filter(|moment| !moment.short_year);
                match moment.and_then(|moment| moment.to_stored(ty, self.zone.as_ref())) {
                    Some(stored) => Ok(Value::Int(stored)),
                    None => self.parse(trimmed),
                }
            }
            _ => self.parse(trimmed),
        }
    }

    /// `length` is asked only when `at_most` does not settle it.
    fn check_length(&self, at_most: usize, length: impl FnOnce() -> usize) -> Result<(), String> {
        let Some(limit) = self.field.max_length.filter(|&limit| at_most as u64 > limit) else {
            return Ok(());
        };
        match length() as u64 {
            length if length <= limit => Ok(()),
            length => Err(format!(
                "{} has maximum length {limit} but got a value with length {length}",
                self.field.type_text()
            )),
        }
    }

    fn bytes(&self, text: &str) -> Result<Value<'static>, String> {
        let bytes = STANDARD_PAD_INDIFFERENT
            .decode(text)
            .or_else(|_| URL_SAFE_PAD_INDIFFERENT.decode(text))
            .map_err(|_| "Could not decode base64 string to bytes")?;
        self.check_length(bytes.len(), || bytes.len())?;
        Ok(Value::Bytes(bytes.into()))
    }

    fn float(&self, text: &str) -> Result<Value<'static>, String> {
        let number = float::parse(text).ok_or(UNABLE_TO_PARSE)?;
        if !self.exact && float::left_range(text, number) {
            return Err(self.out_of_range(text));
        }
        Ok(Value::Float(number))
    }

    fn decimal(&self, text: &str) -> Result<Value<'static>, String> {
        let Field { ty, precision, scale, rounding_mode, .. } = self.field;
        let invalid = || format!("Invalid {} value: {}", ty.sql_name(), shown(text));
        let scale = precision.map_or(decimal::full_scale(ty), |_| scale.unwrap_or(0));
        let scaled = Decimal::parse(text)
            .and_then(|number| number.scaled(scale, rounding_mode.unwrap_or_default()))
            .ok_or_else(invalid)?;
        match precision {
            None if scaled.rounded => return Err(invalid()),
            Some(_) if scaled.rounded && !self.exact => {
                return Err(self.would_lose(text, "extra fraction digits"));
            }
            Some(precision) if !decimal::fits(scaled.units, precision) => {
                return Err(self.out_of_range(text));
            }
            _ => {}
        }
        decimal::to_value(scaled.units, scale, ty).ok_or_else(invalid)
    }

    fn temporal(&self, text: &str) -> Result<i64, String> {
        let ty = self.field.ty;
        let moment = match &self.format {
            Some(format) => format.parse(text),
            None if ty == Type::Timestamp => match temporal::parse_loaded_timestamp(text) {
                None => return self.epoch_seconds(text),
                moment => moment,
            },
            None => Cursor::whole(text, |cursor| temporal::read_literal(cursor, ty)),
        };
        let moment = moment.ok_or_else(|| self.unreadable_temporal(text))?;
        if let Some(part) = moment.clock.unstorable_part().filter(|_| !self.exact) {
            return Err(self.would_lose(text, part));
        }
        moment.to_stored(ty, self.zone.as_ref()).ok_or_else(|| self.out_of_range(text))
    }

    fn epoch_seconds(&self, text: &str) -> Result<i64, String> {
        let scaled = Decimal::parse(text)
            .and_then(|seconds| seconds.scaled(6, RoundingMode::RoundHalfAwayFromZero))
            .ok_or_else(|| self.unreadable_temporal(text))?;
        let micros = scaled.units.to_i128().and_then(|micros| i64::try_from(micros).ok());
        match micros.filter(|&micros| calendar::in_range(micros)) {
            Some(_) if scaled.rounded && !self.exact => {
                Err(self.would_lose(text, "digits beyond microseconds"))
            }
            Some(micros) => Ok(micros),
            None => Err(format!(
                "Cannot return an invalid timestamp value of {} microseconds relative to the Unix epoch. The range of valid timestamp values is [0001-01-01 00:00:00, 9999-12-31 23:59:59.999999]",
                scaled.units
            )),
        }
    }

    fn unreadable_temporal(&self, text: &str) -> String {
        match (&self.format, self.field.ty) {
            (Some(format), _) => {
                format!("{UNABLE_TO_PARSE} '{}' with format '{}'", shown(text), format.source)
            }
            (None, Type::Date) => UNABLE_TO_PARSE.into(),
            (None, Type::Timestamp) => format!(
                "Could not parse '{}' as a timestamp. Required format is YYYY-MM-DD HH:MM[:SS[.SSSSSS]] or YYYY/MM/DD HH:MM[:SS[.SSSSSS]]",
                shown(text)
            ),
            (None, ty) => temporal::invalid_literal(text, ty),
        }
    }

    fn out_of_range(&self, text: &str) -> String {
        format!("Value {} is out of range of {}", shown(text), self.field.type_text())
    }

    fn would_lose(&self, text: &str, part: &str) -> String {
        format!("Value {} has {part}, which {} cannot store", shown(text), self.field.type_text())
    }
}

fn parse_bool(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_any(["true", "t", "yes", "y", "1"]) {
        Some(true)
    } else {
        is_any(["false", "f", "no", "n", "0"]).then_some(false)
    }
}

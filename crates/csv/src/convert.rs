//! What one field's text means. Both readers ask here.

use std::borrow::Cow;

use loadbay_schema::text::{SpelledNumber, Value};
use loadbay_schema::{
    Cause, ConversionRules, ExpiredKeys, Mode, OnFraction, OnKeyOutOfRange, OnNotANumber, Type,
};

use crate::bigquery::parse_detected;
use crate::detect::is_null_word;
use crate::layout::Target;
use crate::{Change, Evidence, Layout};

/// What a record holds at one position.
pub(crate) enum Cell<'a> {
    /// The record is too short.
    Missing,
    Text {
        content: &'a [u8],
        quoted: bool,
    },
}

pub(crate) struct Converted {
    pub(crate) value: Option<Value<'static>>,
    pub(crate) change: Option<Change>,
}

impl Converted {
    fn unchanged(value: Option<Value<'_>>) -> Self {
        Self { value: value.map(Value::into_owned), change: None }
    }

    fn changed(value: Option<i64>, change: Change) -> Self {
        Self { value: value.map(Value::Int), change: Some(change) }
    }
}

impl Layout {
    pub(crate) fn read_cell(
        &self,
        target: &Target,
        cell: Cell<'_>,
        evidence: Option<&mut Evidence>,
    ) -> Result<Converted, Cause> {
        let empty_is_null = self.options.null_markers.empty;
        match cell {
            Cell::Missing if target.fills_missing(empty_is_null) => {
                self.convert(target, b"", evidence)
            }
            Cell::Text { content, .. } if !content.is_empty() && !self.is_marker(content) => {
                self.convert(target, content, evidence)
            }
            Cell::Text { content: [], quoted } if !empty_is_null || quoted && target.is_text() => {
                self.convert(target, b"", evidence)
            }
            _ => allowing_null(target, Converted::unchanged(None)),
        }
    }

    /// Converts a field that no null marker matches, and adds it to the column's evidence.
    pub(crate) fn convert(
        &self,
        target: &Target,
        content: &[u8],
        evidence: Option<&mut Evidence>,
    ) -> Result<Converted, Cause> {
        if self.options.audits {
            return self.audit(target, content, evidence);
        }
        let text = self.decode(content)?;
        let mut converted = self.convert_text(target, &text, evidence)?;
        if self.options.marks_respelled
            && !target.is_text()
            && !target.parser.parse(&text).is_ok_and(|read| Some(read) == converted.value)
        {
            converted.change.get_or_insert(Change::Respelled);
        }
        Ok(converted)
    }

    pub(crate) fn convert_text(
        &self,
        target: &Target,
        text: &str,
        evidence: Option<&mut Evidence>,
    ) -> Result<Converted, Cause> {
        let options = &self.options;
        let trimmed = text.trim();
        let null_word = options.null_words && is_null_word(trimmed);
        if let Some(evidence) = evidence.filter(|_| !trimmed.is_empty() && !null_word) {
            evidence.observe(trimmed, self);
        }

        let (ty, spelling) = (target.plan.field.ty, target.plan.spelling);
        if !target.is_text() {
            if text.is_empty() {
                return Err(Cause::EmptyWithNullMarker {
                    marker: options.null_markers.texts.join(","),
                });
            }
            if options.null_words && trimmed.is_empty() {
                return allowing_null(target, Converted::unchanged(None));
            }
            if null_word && ty != Type::Json {
                return allowing_null(target, Converted::changed(None, Change::WordAsNull));
            }
        }
        let parsed = match spelling {
            Some(spelling) => target.parser.parse_spelled(text, spelling),
            None if options.sampled && self.formats.iter().all(|(other, _)| *other != ty) => {
                parse_detected(&target.parser, ty, text)
            }
            None => target.parser.parse(text),
        };
        let converted = match parsed {
            Ok(Value::Int(key)) if ty == Type::Int64 => self.check_key(key.into(), None),
            Ok(Value::Int(key)) if target.expired.as_ref().is_some_and(|it| it.contains(&key)) => {
                Err(format!("{}.", ExpiredKeys::DETAIL))
            }
            Ok(value) => Ok(Converted::unchanged(Some(value))),
            Err(_) if !options.audits && awaits_evidence(target, text) => {
                return Ok(Converted::changed(None, Change::Deferred));
            }
            Err(detail) if ty.is_number() => {
                self.apply_rules(target, trimmed).unwrap_or(Err(detail))
            }
            Err(detail) => Err(detail),
        };
        allowing_null(target, converted.map_err(|detail| Cause::BadValue { detail })?)
    }

    fn decode<'a>(&self, content: &'a [u8]) -> Result<Cow<'a, str>, Cause> {
        let encoding = self.options.encoding;
        if self.options.exact {
            return Ok(self.decode_as_bigquery(content));
        }
        encoding
            .decode(content)
            .ok_or_else(|| Cause::Undecodable { encoding: encoding.name().into() })
    }

    pub(crate) fn decode_as_bigquery<'a>(&self, content: &'a [u8]) -> Cow<'a, str> {
        let mut text = self.options.encoding.decode_lossy(content);
        if text.contains("\r\n") {
            text = text.replace("\r\n", "\n").into();
        }
        let blanked = |character: char| u8::try_from(character).is_ok_and(is_blanked_control);
        if !self.options.preserve_control_characters && text.contains(blanked) {
            text = text.replace(blanked, " ").into();
        }
        text
    }

    /// What the conversion rules make of text that a column of numbers refused, if they apply.
    fn apply_rules(&self, target: &Target, text: &str) -> Option<Result<Converted, String>> {
        let rules = self.options.rules;
        let Some(number) = SpelledNumber::read(text, target.plan.spelling.unwrap_or_default().mark)
        else {
            let null = Converted::changed(None, Change::NotANumberAsNull);
            return (rules.on_not_a_number == OnNotANumber::Null).then_some(Ok(null));
        };
        let (floor, lowered) = number.floor();
        let allowed = target.plan.field.ty == Type::Int64
            && (number.whole || rules.on_fraction == OnFraction::Floor)
            && (target.plan.spelling.is_some() || number.standard == text)
            && (rules.on_key_out_of_range.is_some() || i64::try_from(floor).is_ok());
        allowed.then(|| self.check_key(floor, lowered.then_some(Change::Floored)))
    }

    /// Without a key rule, `integer` is within INT64.
    fn check_key(&self, integer: i128, change: Option<Change>) -> Result<Converted, String> {
        let key = integer.clamp(0, ConversionRules::MAX_KEY.into());
        match self.options.rules.on_key_out_of_range.filter(|_| key != integer) {
            None => Ok(Converted { value: Some(Value::Int(integer as i64)), change }),
            Some(OnKeyOutOfRange::Clamp) => {
                Ok(Converted::changed(Some(key as i64), Change::KeyClamped))
            }
            Some(OnKeyOutOfRange::Null) => Ok(Converted::changed(None, Change::KeyAsNull)),
            Some(OnKeyOutOfRange::Abort) => {
                Err(format!("A key must be from 0 to {}", ConversionRules::MAX_KEY))
            }
        }
    }
}

/// Whether text that the column's guess cannot read may be readable once every row has been seen.
fn awaits_evidence(target: &Target, text: &str) -> bool {
    target.plan.evidence.is_some_and(|it| !it.is_fixed() || it.admits(&target.parser, text))
}

fn allowing_null(target: &Target, converted: Converted) -> Result<Converted, Cause> {
    if converted.value.is_none() && target.plan.field.mode == Mode::Required {
        return Err(Cause::RequiredMissing);
    }
    Ok(converted)
}

/// Whether BigQuery stores this byte as a space.
pub(crate) fn is_blanked_control(byte: u8) -> bool {
    byte.is_ascii_control() && !matches!(byte, b'\t' | b'\n' | b'\r')
}

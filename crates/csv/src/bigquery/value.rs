//! The type that BigQuery gives a value, and the spellings that only detected columns accept.

use std::borrow::Cow;

use loadbay_schema::text::{
    DateOrder, DecimalMark, FieldParser, LoadFormats, SpelledMoment, SpelledNumber, Value,
    parse_time_zone,
};
use loadbay_schema::{Field, Type, calendar};

/// Gives values their types.
pub struct Typer {
    /// In the order in which they are tried, each with whether it was given a format.
    parsers: Vec<(Type, FieldParser, bool)>,
}

impl Typer {
    pub fn new(formats: &LoadFormats) -> Self {
        let formatted = Vec::from_iter(formats.formatted_types());
        let usual =
            [Type::Int64, Type::Float64, Type::Bool, Type::Date, Type::Time, Type::Timestamp];
        let types = formatted.iter().chain(usual.iter().filter(|ty| !formatted.contains(ty)));
        let parser = |&ty: &Type| {
            (ty, FieldParser::new(&Field::new("", ty), formats), formatted.contains(&ty))
        };
        Self { parsers: types.map(parser).collect() }
    }

    pub fn type_of(&self, text: &str) -> Type {
        let holds = |(ty, parser, formatted): &&(Type, FieldParser, bool)| match formatted {
            true => parser.parse(text).is_ok(),
            false => {
                parse_detected(parser, *ty, text).is_ok()
                    || *ty == Type::Timestamp && meridiem(text).is_some()
            }
        };
        self.parsers.iter().find(holds).map_or(Type::String, |(ty, ..)| *ty)
    }
}

/// The type of a column that has values of both.
pub fn widen(one: Type, other: Type) -> Type {
    match (one, other) {
        _ if one == other => one,
        (Type::Int64, Type::Float64) | (Type::Float64, Type::Int64) => Type::Float64,
        _ => Type::String,
    }
}

/// Converts a value of a detected column that has no format.
pub fn parse_detected<'a>(
    parser: &FieldParser,
    ty: Type,
    text: &'a str,
) -> Result<Value<'a>, String> {
    parser.parse(text).or_else(|refusal| {
        let standard = |text: &str| parser.parse(text).ok().map(Value::into_owned);
        let value = match ty {
            Type::Int64 => ungrouped(text).and_then(|text| standard(&text)),
            Type::Float64 => hexadecimal(text)
                .map(Value::Float)
                .or_else(|| ungrouped(text).and_then(|text| standard(&text))),
            Type::Date if !text.contains('-') => standard(&text.replace('/', "-")),
            Type::Timestamp => match meridiem(text) {
                Some(word) => return Err(format!("Invalid time zone: {word}")),
                None => timestamp(parser, text).map(Value::Int),
            },
            _ => None,
        };
        value.ok_or(refusal)
    })
}

/// A number without the commas between its thousands.
fn ungrouped(text: &str) -> Option<Cow<'_, str>> {
    let number = SpelledNumber::read(text.trim_ascii(), DecimalMark::Point)?;
    text.contains(',').then_some(number.standard)
}

pub(super) fn hexadecimal(text: &str) -> Option<f64> {
    let text = text.trim_ascii();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let digits = unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X"))?;
    let add = |sum: f64, digit: char| Some(sum * 16.0 + f64::from(digit.to_digit(16)?));
    let magnitude = digits.chars().try_fold(0.0, add).filter(|_| !digits.is_empty())?;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Reads nanoseconds, which it cuts, and a zone's name.
fn timestamp(parser: &FieldParser, text: &str) -> Option<i64> {
    let text = match beyond_microseconds(text) {
        Some(digits) => Cow::Owned([&text[..digits.start], &text[digits.end..]].concat()),
        None => Cow::Borrowed(text),
    };
    // Without a time, it would be taken for seconds since 1970.
    let instant = |text: &str| match parser.parse(text) {
        Ok(Value::Int(micros)) if text.contains(':') => Some(micros),
        _ => None,
    };
    instant(&text).or_else(|| {
        let (civil, zone) = text.rsplit_once(' ')?;
        let civil = instant(&format!("{civil}Z"))?;
        let micros = calendar::civil_to_instant(civil, &parse_time_zone(zone)?);
        calendar::in_range(micros).then_some(micros)
    })
}

/// Where a fraction's seventh to ninth digits are.
pub(super) fn beyond_microseconds(text: &str) -> Option<std::ops::Range<usize>> {
    let start = text.find('.')? + 1;
    let digits = text[start..].bytes().take_while(u8::is_ascii_digit).count();
    (7..=9).contains(&digits).then_some(start + 6..start + digits)
}

/// The AM or PM that ends a date and time. Detection takes it for a zone, and loading does not.
fn meridiem(text: &str) -> Option<&str> {
    let (moment, word) = text.rsplit_once(' ')?;
    let is_numeric = |byte: u8| byte.is_ascii_digit() || b"/-:. ".contains(&byte);
    let found = ["AM", "PM"].iter().any(|half| word.eq_ignore_ascii_case(half))
        && moment.bytes().all(is_numeric)
        && SpelledMoment::read(text, DateOrder::MonthFirst)?.ty == Type::Timestamp;
    found.then_some(word)
}

#[cfg(test)]
mod tests {
    use loadbay_schema::text::FormatOptions;

    use super::*;

    #[test]
    fn values_get_the_types_that_bigquery_was_seen_to_give() {
        let formats = FormatOptions { exact: true, ..FormatOptions::default() };
        let typer = Typer::new(&LoadFormats::new(formats).unwrap());
        let cases: [(Type, &[&str]); 7] = [
            (Type::Bool, &["TRUE", "f", "Yes", "n"]),
            (Type::Int64, &["0", "1", "+7", "-007", " 12 ", "1,000"]),
            (
                Type::Float64,
                &["1.5", "1e3", ".5", "5.", "inf", "NaN", "0x2A", "9223372036854775808"],
            ),
            (Type::Date, &["2024-01-02", "2024-1-2", "2024/01/02"]),
            (Type::Time, &["03:04:05", "03:04:05.123456"]),
            (
                Type::Timestamp,
                &[
                    "2024-01-02T03:04",
                    "2024/01/02 03:04:05.123456789",
                    "2024-01-02 03:04:05+09:00",
                    "2024-01-02 03:04:05 America/Lima",
                    "3/9/2022 8:15:00 AM",
                ],
            ),
            (Type::String, &["2024-02-30", "03:04", "1/31/2020", "$1.50", "5%", "1,5", "0x", "{}"]),
        ];
        for (ty, texts) in cases {
            texts.iter().for_each(|text| assert_eq!(typer.type_of(text), ty, "{text}"));
        }
    }
}

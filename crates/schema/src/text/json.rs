//! JSON text in the form that the JSON type stores: minified, with sorted keys.
//!
//! `serde_json` reads the strings. It cannot read the rest, because it neither shows a number as
//! it was written nor nests as deeply as BigQuery allows.

use std::borrow::Cow;
use std::ops::Range;

use super::cursor::Cursor;
use super::decimal::Decimal;
use super::{Value, float, shown};

const MAX_DEPTH: usize = 500;

/// The losses that are allowed. Any other is an error.
#[derive(Clone, Copy)]
pub(super) struct Losses {
    /// The first of an object's equal keys wins.
    pub(super) duplicate_keys: bool,
    /// A number becomes the nearest FLOAT64.
    pub(super) rounded_numbers: bool,
}

/// `PARSE_JSON(text)`. With `round`, a number that JSON cannot hold becomes the nearest FLOAT64.
pub fn parse_json(text: &str, round: bool) -> Result<Value<'static>, String> {
    parse(text, Losses { duplicate_keys: true, rounded_numbers: round })
}

pub(super) fn parse(text: &str, allowed: Losses) -> Result<Value<'static>, String> {
    let out = String::with_capacity(text.len());
    let mut minifier = Minifier { cursor: Cursor::new(text), out, allowed };
    minifier.value(0)?;
    minifier.skip_whitespace();
    if !minifier.cursor.rest.is_empty() {
        return Err(minifier.unexpected("value", "end of input"));
    }
    Ok(Value::Bytes(minifier.out.into_bytes().into()))
}

struct Minifier<'a> {
    cursor: Cursor<'a>,
    out: String,
    allowed: Losses,
}

impl<'a> Minifier<'a> {
    /// `depth` counts the arrays and objects around the value.
    fn value(&mut self, depth: usize) -> Result<(), String> {
        self.skip_whitespace();
        match self.cursor.rest.chars().next() {
            Some('[' | '{') if depth == MAX_DEPTH => Err(format!(
                "Max nesting of {MAX_DEPTH} has been exceeded while parsing JSON document"
            )),
            Some('[') => self.list("array", *b"[]", |this| this.value(depth + 1)),
            Some('{') => self.object(depth + 1),
            Some('"') => self.string().map(drop),
            Some('-' | '0'..='9') => self.number(),
            Some(first) => {
                let mut words = ["true", "false", "null"].into_iter();
                let word = words.find(|word| self.cursor.literal(word).is_some());
                self.out.push_str(
                    word.ok_or_else(|| invalid("literal", first.encode_utf8(&mut [0; 4])))?,
                );
                Ok(())
            }
            None => Err(self.unexpected("value", "'[', '{', or a literal")),
        }
    }

    fn list(
        &mut self,
        kind: &str,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        self.copy(open);
        if self.copy(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.copy(close) {
                return Ok(());
            }
            if !self.copy(b',') {
                return Err(self.unexpected(kind, &format!("'{}'", char::from(close))));
            }
        }
    }

    fn object(&mut self, depth: usize) -> Result<(), String> {
        let start = self.out.len();
        // Each key, and where its member lies in the object's output.
        let mut members: Vec<(Cow<str>, Range<usize>)> = Vec::new();
        self.list("object", *b"{}", |this| {
            let from = this.out.len() - start;
            this.skip_whitespace();
            if !this.cursor.rest.starts_with('"') {
                return Err(this.unexpected("object key", "string literal"));
            }
            let key = this.string()?;
            if !this.copy(b':') {
                return Err(this.unexpected("object separator", "':'"));
            }
            this.value(depth)?;
            members.push((key, from..this.out.len() - start));
            Ok(())
        })?;
        if members.is_sorted_by(|a, b| a.0 < b.0) {
            return Ok(());
        }

        members.sort_by(|a, b| a.0.cmp(&b.0));
        let unsorted = self.out.split_off(start);
        for (index, equal) in members.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let (key, member) = &equal[0];
            if equal.len() > 1 && !self.allowed.duplicate_keys {
                return Err(format!("Duplicate key \"{}\" in a JSON object", shown(key)));
            }
            self.out.push(if index == 0 { '{' } else { ',' });
            self.out.push_str(&unsorted[member.clone()]);
        }
        self.out.push('}');
        Ok(())
    }

    /// Copies the string at the cursor with the fewest escapes, and returns its content.
    fn string(&mut self) -> Result<Cow<'a, str>, String> {
        let text = self.cursor.rest;
        let stop = text.bytes().skip(1).position(|byte| matches!(byte, b'"' | b'\\' | ..b' '));
        if let Some(length) = stop.filter(|length| text.as_bytes()[length + 1] == b'"') {
            self.out.push_str(&text[..length + 2]);
            self.cursor.rest = &text[length + 2..];
            return Ok(text[1..=length].into());
        }
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let content = strings.next().and_then(Result::ok).ok_or_else(|| invalid("string", text))?;
        self.cursor.rest = &text[strings.byte_offset()..];
        self.out.push_str(&serde_json::Value::from(content.as_str()).to_string());
        Ok(content.into())
    }

    fn number(&mut self) -> Result<(), String> {
        let rest = self.cursor.rest;
        let end = rest.find(|c| !matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'));
        let text;
        (text, self.cursor.rest) = rest.split_at(end.unwrap_or(rest.len()));
        serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|_| invalid("number", text))?;
        if text.parse::<i64>().is_ok() || text.parse::<u64>().is_ok() {
            self.out.push_str(text);
            return Ok(());
        }

        let number = float::parse(text).filter(|number| number.is_finite());
        let number = number.ok_or_else(|| format!("number overflow parsing '{}'", shown(text)))?;
        let start = self.out.len();
        float::write_shortest(number, &mut self.out);
        let spellings = Decimal::parse(text).zip(Decimal::parse(&self.out[start..]));
        if self.allowed.rounded_numbers || spellings.is_some_and(|(a, b)| a.same_magnitude(&b)) {
            return Ok(());
        }
        Err(format!(
            "Input number: {} cannot round-trip through string representation",
            shown(text)
        ))
    }

    /// Copies `mark` if it comes next.
    fn copy(&mut self, mark: u8) -> bool {
        self.skip_whitespace();
        let found = self.cursor.eat(mark);
        if found {
            self.out.push(mark.into());
        }
        found
    }

    fn skip_whitespace(&mut self) {
        while self.cursor.one_of(b" \t\r\n").is_some() {}
    }

    fn unexpected(&self, context: &str, expected: &str) -> String {
        let next = self.cursor.rest.chars().next();
        let found = next.map_or_else(|| "end of input".into(), |c| format!("'{c}'"));
        format!("syntax error while parsing {context} - unexpected {found}; expected {expected}")
    }
}

fn invalid(token: &str, text: &str) -> String {
    format!("syntax error while parsing value - invalid {token}; last read: '{}'", shown(text))
}

//! How bytes split into records and fields. This byte-at-a-time code is the specification.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    pub delimiter: u8,
    pub quote: Option<u8>,
    /// When false a line end always ends the record, even inside quotes.
    pub quoted_newlines: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self { delimiter: b',', quote: Some(b'"'), quoted_newlines: false }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// The field does not start with a quote, so any quote in it is text.
    None,
    Closed,
    Unclosed,
    /// The quote at this position closes the field, but more text follows it.
    TextAfter(usize),
}

/// A field as written, quotes included.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RawField {
    pub bytes: Range<usize>,
    pub quoting: Quoting,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// Without the line end. Empty for a blank line.
    pub bytes: Range<usize>,
    /// Where the following record starts.
    pub next: usize,
}

impl Record {
    pub(crate) fn new(text: &[u8], bytes: Range<usize>) -> Self {
        let line_end = match text[bytes.end..] {
            [b'\r', b'\n', ..] => 2,
            [] => 0,
            _ => 1,
        };
        Self { next: bytes.end + line_end, bytes }
    }
}

pub(crate) fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

impl Dialect {
    pub(crate) fn ends_field(self, byte: u8) -> bool {
        byte == self.delimiter || is_line_end(byte)
    }

    pub fn field_at(self, text: &[u8], start: usize) -> RawField {
        let is_quote = |at: usize| self.quote.is_some() && text.get(at).copied() == self.quote;
        let end_from = |at: usize| {
            (at..text.len()).find(|&at| self.ends_field(text[at])).unwrap_or(text.len())
        };
        if !is_quote(start) {
            return RawField { bytes: start..end_from(start), quoting: Quoting::None };
        }
        let mut at = start + 1;
        while at < text.len() && (self.quoted_newlines || !is_line_end(text[at])) {
            if !is_quote(at) {
                at += 1;
            } else if is_quote(at + 1) {
                at += 2;
            } else {
                let end = end_from(at + 1);
                let quoting = if end == at + 1 { Quoting::Closed } else { Quoting::TextAfter(at) };
                return RawField { bytes: start..end, quoting };
            }
        }
        RawField { bytes: start..at, quoting: Quoting::Unclosed }
    }

    /// The fields of the record that starts at `start`.
    pub fn fields(self, text: &[u8], start: usize) -> impl Iterator<Item = RawField> {
        std::iter::successors(
            Some(self.field_at(text, start)),
            move |RawField { bytes, .. }| {
                (text.get(bytes.end) == Some(&self.delimiter))
                    .then(|| self.field_at(text, bytes.end + 1))
            },
        )
    }

    pub fn record_at(self, text: &[u8], start: usize) -> Record {
        let end = self.fields(text, start).last().map_or(start, |field| field.bytes.end);
        Record::new(text, start..end)
    }

    /// The line that starts at `start`, whatever quotes it holds.
    pub(crate) fn line_at(text: &[u8], start: usize) -> Record {
        let len = memchr::memchr2(b'\n', b'\r', &text[start..]);
        Record::new(text, start..len.map_or(text.len(), |len| start + len))
    }

    /// The fields of one line, taking as text each opening quote that would be a fault.
    pub(crate) fn forgiving_fields(self, line: &[u8]) -> impl Iterator<Item = RawField> {
        let at = move |start| match self.field_at(line, start) {
            field if field.is_sound() => field,
            _ => Self { quote: None, ..self }.field_at(line, start),
        };
        std::iter::successors(Some(at(0)), move |RawField { bytes, .. }| {
            (line.get(bytes.end) == Some(&self.delimiter)).then(|| at(bytes.end + 1))
        })
    }

    /// Every record of `text`, blank lines included.
    pub fn records(self, text: &[u8]) -> impl Iterator<Item = Record> {
        let at = move |start| (start < text.len()).then(|| self.record_at(text, start));
        std::iter::successors(at(0), move |record| at(record.next))
    }
}

impl RawField {
    pub(crate) fn is_sound(&self) -> bool {
        matches!(self.quoting, Quoting::None | Quoting::Closed)
    }

    /// The field's text without its quoting or, after a quoting fault, just as it was written.
    pub fn content_or_bytes<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        match self.quoting {
            Quoting::None | Quoting::Closed => self.content(text),
            Quoting::Unclosed | Quoting::TextAfter(_) => Cow::Borrowed(&text[self.bytes.clone()]),
        }
    }

    /// The field's text without its quoting. After a quoting fault, what the quotes held.
    pub fn content<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let Range { start, end } = self.bytes;
        let inner = match self.quoting {
            Quoting::None => return Cow::Borrowed(&text[start..end]),
            Quoting::Closed => &text[start + 1..end - 1],
            Quoting::Unclosed => &text[start + 1..end],
            Quoting::TextAfter(close) => &text[start + 1..close],
        };
        let quote = text[start];
        if !inner.contains(&quote) {
            return Cow::Borrowed(inner);
        }
        let mut doubled = false;
        let keep = |&byte: &u8| {
            doubled = byte == quote && !doubled;
            !doubled
        };
        Cow::Owned(inner.iter().copied().filter(keep).collect())
    }
}

//! Reads JSON text only as far as a function needs it.
//!
//! A STRING is never checked as a whole, and BigQuery reads it leniently: strings may have single
//! quotes and JavaScript's escapes, a list may end in a comma, and a missing value is null.

use std::borrow::Cow;
use std::char::{REPLACEMENT_CHARACTER, decode_utf16};

use loadbay_schema::text::Cursor;
use memchr::memchr2;

use super::path::Step;
use super::tree::Json;
use crate::Fallible;

pub(super) const MAX_DEPTH: usize = 1000;

/// Each method gives `None` if the text is malformed.
pub(super) struct Reader<'a> {
    cursor: Cursor<'a>,
    depth: usize,
}

/// What `read` makes of the value at `path`, if `text` is well formed as far as that.
pub(super) fn read_at<'a, T>(
    text: &'a str,
    path: &[Step],
    read: impl FnOnce(&mut Reader<'a>) -> Option<T>,
) -> Fallible<Option<T>> {
    let mut reader = Reader { cursor: Cursor::new(text), depth: 0 };
    let found =
        path.iter().try_for_each(|step| reader.enter(step)).and_then(|()| read(&mut reader));
    if reader.depth > MAX_DEPTH {
        return Err(format!(
            "JSON parsing failed due to deeply nested array/struct. Maximum nesting depth is {MAX_DEPTH}"
        ));
    }
    Ok(found)
}

/// Reads a value of the JSON type.
pub(crate) fn read_whole(stored: &str) -> Fallible<Json<'_>> {
    Ok(read_at(stored, &[], Reader::value)?.ok_or("A stored JSON value is malformed")?)
}

impl<'a> Reader<'a> {
    pub(super) fn value(&mut self) -> Option<Json<'a>> {
        self.item(true)
    }

    /// Reads no further than the bracket of an array or an object, and gives `None` for those.
    pub(super) fn scalar(&mut self) -> Option<Json<'a>> {
        self.peek().filter(|byte| !matches!(byte, b'[' | b'{'))?;
        self.value()
    }

    /// The next value as it is written.
    pub(super) fn raw(&mut self) -> Option<&'a str> {
        self.peek()?;
        let start = self.cursor.rest;
        self.item(false)?;
        Some(&start[..start.len() - self.cursor.rest.len()])
    }

    /// The first byte of the next token.
    pub(super) fn peek(&mut self) -> Option<u8> {
        self.cursor.rest = self.cursor.rest.trim_ascii_start();
        self.cursor.rest.bytes().next()
    }

    fn eat(&mut self, mark: u8) -> bool {
        self.peek().is_some() && self.cursor.eat(mark)
    }

    /// Unless it is to `keep` their contents, arrays and objects come back empty.
    fn item(&mut self, keep: bool) -> Option<Json<'a>> {
        Some(match self.peek()? {
            b'"' | b'\'' => Json::String(self.string()?),
            b'-' | b'0'..=b'9' => Json::Number(self.number()?.into()),
            b',' | b']' => Json::Null,
            b'[' => {
                let (mut elements, mut more) = (Vec::new(), self.open(b']')?);
                while more {
                    elements.extend(Some(self.item(keep)?).filter(|_| keep));
                    more = self.next(b']')?;
                }
                Json::Array(elements)
            }
            b'{' => {
                let (mut members, mut more) = (Vec::new(), self.open(b'}')?);
                while more {
                    members.extend(Some((self.key()?, self.item(keep)?)).filter(|_| keep));
                    more = self.next(b'}')?;
                }
                Json::Object(members)
            }
            b't' => self.cursor.literal("true").map(|()| Json::Bool(true))?,
            b'f' => self.cursor.literal("false").map(|()| Json::Bool(false))?,
            _ => self.cursor.literal("null").map(|()| Json::Null)?,
        })
    }

    /// Moves to the start of the member or element that `step` names, if there is one.
    fn enter(&mut self, step: &Step) -> Option<()> {
        let close = match self.peek()? {
            b'[' if step.index.is_some() => b']',
            b'{' if step.key.is_some() => b'}',
            _ => return None,
        };
        let (mut position, mut more) = (0, self.open(close)?);
        while more {
            let is_wanted = match close {
                b']' => step.index == Some(position),
                _ => step.key.as_deref() == Some(&self.key()?),
            };
            if is_wanted {
                return Some(());
            }
            self.item(false)?;
            (position, more) = (position + 1, self.next(close)?);
        }
        None
    }

    /// Consumes an opening bracket. Is there an item before `close`?
    fn open(&mut self, close: u8) -> Option<bool> {
        self.cursor.one_of(b"[{");
        self.depth += 1;
        (self.depth <= MAX_DEPTH).then(|| !self.close(close))
    }

    /// Consumes what follows an item. Is there another before `close`?
    fn next(&mut self, close: u8) -> Option<bool> {
        let has_comma = self.eat(b',');
        if self.close(close) { Some(false) } else { has_comma.then_some(true) }
    }

    fn close(&mut self, close: u8) -> bool {
        let found = self.eat(close);
        self.depth -= usize::from(found);
        found
    }

    fn key(&mut self) -> Option<Cow<'a, str>> {
        self.peek()?;
        self.string().filter(|_| self.eat(b':'))
    }

    fn number(&mut self) -> Option<&'a str> {
        let (start, cursor) = (self.cursor.rest, &mut self.cursor);
        let digits = |cursor: &mut Cursor<'_>| (!cursor.digits().is_empty()).then_some(());
        cursor.eat(b'-');
        if !cursor.eat(b'0') {
            digits(cursor)?;
        }
        if cursor.eat(b'.') {
            digits(cursor)?;
        }
        if cursor.one_of(b"eE").is_some() {
            cursor.one_of(b"+-");
            digits(cursor)?;
        }
        Some(&start[..start.len() - cursor.rest.len()])
    }

    fn string(&mut self) -> Option<Cow<'a, str>> {
        let (quote, mut content) = (self.cursor.one_of(b"\"'")?, Cow::Borrowed(""));
        loop {
            let rest = self.cursor.rest;
            let plain;
            (plain, self.cursor.rest) = rest.split_at(memchr2(quote, b'\\', rest.as_bytes())?);
            content += plain;
            if self.cursor.eat(quote) {
                return Some(content);
            }
            self.unescape(content.to_mut())?;
        }
    }

    fn unescape(&mut self, out: &mut String) -> Option<()> {
        // A character beyond 16 bits takes two escapes.
        let mut units = Vec::new();
        while self.cursor.literal("\\u").is_some() {
            units.push(self.code(16, 4)?);
        }
        if !units.is_empty() {
            out.extend(decode_utf16(units).map(|it| it.unwrap_or(REPLACEMENT_CHARACTER)));
            return Some(());
        }
        self.cursor.eat(b'\\');
        let octal =
            self.cursor.rest.bytes().take(3).take_while(|it| matches!(it, b'0'..=b'7')).count();
        if octal > 0 {
            out.push(char::from_u32(self.code(8, octal)?.into())?);
            return Some(());
        }
        let letter = self.cursor.rest.chars().next()?;
        self.cursor.rest = &self.cursor.rest[letter.len_utf8()..];
        out.push(match letter {
            'b' => '\u{8}',
            'f' => '\u{c}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\u{b}',
            'x' => char::from_u32(self.code(16, 2)?.into())?,
            other => other,
        });
        Some(())
    }

    fn code(&mut self, radix: u32, length: usize) -> Option<u16> {
        let digits;
        (digits, self.cursor.rest) = self.cursor.rest.split_at_checked(length)?;
        u16::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
    }
}

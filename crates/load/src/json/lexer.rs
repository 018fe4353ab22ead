//! Reads the tokens of one row, in place.

use std::ops::Range;

/// As deep as a JSON column goes.
const MAX_DEPTH: usize = 500;

/// Why a row is bad. It is boxed to keep results in registers.
#[derive(Debug)]
pub(super) struct Fault(pub(super) Box<Details>);

#[derive(Debug)]
pub(super) struct Details {
    /// BigQuery's wording.
    pub(super) message: String,
    /// The path of the field at fault, if one is.
    pub(super) field: Option<String>,
}

pub(super) type Parsed<T = ()> = Result<T, Fault>;

impl Fault {
    #[cold]
    pub(super) fn new(field: Option<&str>, message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), field: field.map(String::from) }))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    pub(super) at: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Runs `read` on the object that must be all of the text.
    #[inline(always)]
    pub(super) fn row(&mut self, read: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        match self.peek() {
            Some(b'{') => read(self)?,
            Some(b'[') => return self.fail("Start of array encountered without start of object."),
            _ => return self.fail("Value encountered without start of object."),
        }
        match self.peek() {
            None => Ok(()),
            Some(_) => self.fail("Parsing terminated before end of input."),
        }
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.text.as_bytes().get(self.at)?;
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\r' | b'\n') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// Consumes `text` if it comes next.
    #[inline(always)]
    pub(super) fn eat_text(&mut self, text: &str) -> bool {
        let ahead = self.text.as_bytes().get(self.at..self.at + text.len());
        let found = ahead.is_some_and(|ahead| are_equal(ahead, text.as_bytes()));
        self.at += if found { text.len() } else { 0 };
        found
    }

    /// What has been read since `start`.
    #[inline(always)]
    pub(super) fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    /// Tells what kind of value comes next, and consumes nothing of it.
    #[inline(always)]
    pub(super) fn kind(&mut self) -> Parsed<Kind> {
        Ok(match self.peek() {
            Some(b'"') => Kind::String,
            Some(b'-' | b'0'..=b'9') => Kind::Number,
            Some(b't' | b'f') => Kind::Bool,
            Some(b'n') => Kind::Null,
            Some(b'{') => Kind::Object,
            Some(b'[') => Kind::Array,
            _ => return self.fail("Expected a value."),
        })
    }

    /// Consumes the object that comes next. `member` reads each key and value.
    #[inline(always)]
    pub(super) fn object(&mut self, member: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        self.list(b'}', "Expected , or } after key:value pair", member)
    }

    #[inline(always)]
    pub(super) fn array(&mut self, element: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        self.list(b']', "Expected , or ] after array value", element)
    }

    #[inline(always)]
    fn list(
        &mut self,
        close: u8,
        expected: &str,
        mut item: impl FnMut(&mut Self) -> Parsed,
    ) -> Parsed {
        self.at += 1;
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                return if self.eat(close) { Ok(()) } else { self.fail(expected) };
            }
        }
    }

    /// Consumes a key and its colon.
    pub(super) fn key<'s>(&mut self, scratch: &'s mut String) -> Parsed<&'s str>
    where
        'a: 's,
    {
        if self.peek() != Some(b'"') {
            return self.fail("Expected key");
        }
        let key = self.string(scratch)?;
        if self.eat(b':') { Ok(key) } else { self.fail("Expected : between key and value") }
    }

    /// Consumes a value that is neither an array nor an object. A string loses its quotes and
    /// escapes, for which it may need `scratch`.
    #[inline(always)]
    pub(super) fn scalar<'s>(&mut self, kind: Kind, scratch: &'s mut String) -> Parsed<&'s str>
    where
        'a: 's,
    {
        match kind {
            Kind::String => self.string(scratch),
            Kind::Number => self.number(),
            _ if self.eat_text("null") => Ok("null"),
            _ if self.eat_text("true") => Ok("true"),
            _ if self.eat_text("false") => Ok("false"),
            _ => self.fail("Expected a value."),
        }
    }

    /// Consumes whatever stands where a number should, unchecked.
    #[inline(always)]
    pub(super) fn token(&mut self) -> Range<usize> {
        let start = self.at;
        self.advance_to(|word| {
            below(word ^ repeat(b','), 1) | below(word ^ repeat(b'}'), 1) | below(word, b'!')
        });
        start..self.at
    }

    /// Consumes a string, if it has no escapes. Otherwise the row cannot be read on.
    #[inline(always)]
    pub(super) fn unescaped_string(&mut self) -> Option<Range<usize>> {
        self.at += 1;
        let start = self.at;
        self.plain_text();
        let end = self.at;
        self.eat_any(b"\"").then_some(start..end)
    }

    /// Checks and consumes any value, and returns it as written.
    pub(super) fn skip(&mut self, scratch: &mut String) -> Parsed<&'a str> {
        self.peek();
        let start = self.at;
        self.skip_within(0, scratch)?;
        Ok(self.since(start))
    }

    fn skip_within(&mut self, depth: usize, scratch: &mut String) -> Parsed {
        match self.kind()? {
            Kind::Array | Kind::Object if depth == MAX_DEPTH => {
                self.fail(&format!("Max nesting of {MAX_DEPTH} has been exceeded."))
            }
            Kind::Array => self.array(|this| this.skip_within(depth + 1, scratch)),
            Kind::Object => self.object(|this| {
                this.key(scratch)?;
                this.skip_within(depth + 1, scratch)
            }),
            kind => self.scalar(kind, scratch).map(drop),
        }
    }

    #[inline(always)]
    fn number(&mut self) -> Parsed<&'a str> {
        let start = self.at;
        self.eat_any(b"-");
        let mut is_sound = self.eat_any(b"0") || self.digits();
        if self.eat_any(b".") {
            is_sound &= self.digits();
        }
        if self.eat_any(b"eE") {
            self.eat_any(b"+-");
            is_sound &= self.digits();
        }
        if is_sound { Ok(self.since(start)) } else { self.fail("Unable to parse number.") }
    }

    #[inline(always)]
    fn eat_any(&mut self, bytes: &[u8]) -> bool {
        let found = self.text.as_bytes().get(self.at).is_some_and(|byte| bytes.contains(byte));
        self.at += usize::from(found);
        found
    }

    /// Consumes digits, and tells whether there were any.
    #[inline(always)]
    fn digits(&mut self) -> bool {
        let start = self.at;
        self.advance_to(|word| {
            let offsets = word ^ repeat(b'0');
            offsets | ((offsets & repeat(0x7F)) + repeat(0x76))
        });
        self.at > start
    }

    /// Moves to the first byte whose top bit `marks` sets, eight bytes at a time. Past the end of
    /// the text it is shown zeros, which it must mark.
    #[inline(always)]
    fn advance_to(&mut self, marks: impl Fn(u64) -> u64) {
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            let word = match rest.first_chunk() {
                Some(bytes) => u64::from_le_bytes(*bytes),
                None => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
            };
            let marked = marks(word) & repeat(0x80);
            if marked != 0 {
                return self.at += marked.trailing_zeros() as usize / 8;
            }
            self.at += 8;
        }
    }

    /// Consumes text up to a quote, a backslash or a control character.
    #[inline(always)]
    fn plain_text(&mut self) -> &'a str {
        let start = self.at;
        self.advance_to(|word| {
            below(word ^ repeat(b'"'), 1) | below(word ^ repeat(b'\\'), 1) | below(word, b' ')
        });
        self.since(start)
    }

    #[inline(always)]
    fn string<'s>(&mut self, scratch: &'s mut String) -> Parsed<&'s str>
    where
        'a: 's,
    {
        self.at += 1;
        let plain = self.plain_text();
        if self.eat_any(b"\"") {
            return Ok(plain);
        }
        plain.clone_into(scratch);
        self.rest_of_string(scratch)?;
        Ok(scratch)
    }

    fn rest_of_string(&mut self, out: &mut String) -> Parsed {
        while !self.eat_any(b"\"") {
            if !self.eat_any(b"\\") {
                return self.fail("Invalid control character in a string.");
            }
            match self.escape() {
                Some(character) => out.push(character),
                None => return self.fail("Invalid escape sequence in a string."),
            }
            out.push_str(self.plain_text());
        }
        Ok(())
    }

    /// Reads what follows a backslash. Half of a surrogate pair is no character.
    fn escape(&mut self) -> Option<char> {
        let next = self.text.as_bytes().get(self.at)?;
        if let Some(index) = b"\"\\/bfnrt".iter().position(|byte| byte == next) {
            self.at += 1;
            return Some(b"\"\\/\x08\x0C\n\r\t"[index].into());
        }
        let first = self.code_unit("u")?;
        let second = (0xD800..0xDC00).contains(&first).then(|| self.code_unit("\\u")).flatten();
        char::decode_utf16([first].into_iter().chain(second)).next()?.ok()
    }

    fn code_unit(&mut self, prefix: &str) -> Option<u16> {
        let digits = self.text[self.at..].strip_prefix(prefix)?.get(..4)?;
        let unit = u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
        self.at += prefix.len() + 4;
        Some(unit)
    }

    #[cold]
    fn fail<T>(&self, message: &str) -> Parsed<T> {
        let at_end = self.at >= self.text.len();
        Err(Fault::new(
            None,
            if at_end { "Parser terminated before end of string" } else { message },
        ))
    }
}

/// Compares slices of one length. Those as long as most keys need no call.
#[inline(always)]
fn are_equal(one: &[u8], other: &[u8]) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(bytes: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (bytes.first_chunk(), bytes.last_chunk())
    }
    match other.len() {
        4..8 => ends::<4>(one) == ends::<4>(other),
        8..16 => ends::<8>(one) == ends::<8>(other),
        16..=32 => ends::<16>(one) == ends::<16>(other),
        _ => one == other,
    }
}

/// Sets the top bit of the first byte that is below `limit`, and of none before it.
#[inline(always)]
fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(repeat(limit)) & !word
}

const fn repeat(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

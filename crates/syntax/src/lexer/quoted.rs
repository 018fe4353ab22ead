//! String literals, bytes literals and names in backticks.

use std::str::Chars;

use super::Fallible;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    String,
    Bytes,
    Name,
}

/// What comes before the content of a quoted token, such as `rb'''`.
pub(super) struct Opening {
    pub(super) kind: Kind,
    raw: bool,
    prefix_len: usize,
    quote: &'static str,
}

impl Opening {
    pub(super) fn at_start_of(text: &str) -> Option<Self> {
        let prefix_len = text.bytes().take(2).take_while(|byte| b"rRbB".contains(byte)).count();
        let (prefix, rest) = text.split_at(prefix_len);
        let quotes = ["'''", "\"\"\"", "'", "\"", "`"];
        let quote = quotes.into_iter().find(|quote| rest.starts_with(quote))?;
        let (kind, raw) = match (prefix.to_ascii_lowercase().as_str(), quote) {
            ("", "`") => (Kind::Name, false),
            (_, "`") => return None,
            ("", _) => (Kind::String, false),
            ("r", _) => (Kind::String, true),
            ("b", _) => (Kind::Bytes, false),
            ("rb" | "br", _) => (Kind::Bytes, true),
            _ => return None,
        };
        Some(Self { kind, raw, prefix_len, quote })
    }

    /// Decodes the token that `text` starts with, and tells how long it is as written.
    pub(super) fn read(&self, text: &str) -> Fallible<(Vec<u8>, usize)> {
        let mut chars = text[self.prefix_len + self.quote.len()..].chars();
        let mut content = Vec::new();
        while !chars.as_str().starts_with(self.quote) {
            match self.next_char(&mut chars)? {
                '\\' if self.raw => {
                    content.push(b'\\');
                    push(&mut content, self.next_char(&mut chars)?);
                }
                '\\' => self.unescape(&mut chars, &mut content)?,
                other => push(&mut content, other),
            }
        }
        Ok((content, text.len() - chars.as_str().len() + self.quote.len()))
    }

    /// Whether the closing quote is missing from `text` and further lines could bring it.
    pub(super) fn awaits_more(&self, text: &str) -> bool {
        self.spans_lines() && !text[self.prefix_len + self.quote.len()..].contains(self.quote)
    }

    fn spans_lines(&self) -> bool {
        self.quote.len() == 3
    }

    /// In triple quotes, every kind of line end reads as `\n`.
    fn next_char(&self, chars: &mut Chars<'_>) -> Fallible<char> {
        let spans_lines = self.spans_lines();
        match chars.next() {
            Some('\r') if spans_lines => {
                *chars = chars.as_str().strip_prefix('\n').unwrap_or(chars.as_str()).chars();
                Ok('\n')
            }
            Some(c) if spans_lines || !matches!(c, '\n' | '\r') => Ok(c),
            _ => Err(match self.kind {
                Kind::String => "Unclosed string literal".into(),
                Kind::Bytes => "Unclosed bytes literal".into(),
                Kind::Name => "Unclosed identifier literal".into(),
            }),
        }
    }

    /// Reads what follows a backslash.
    fn unescape(&self, chars: &mut Chars<'_>, content: &mut Vec<u8>) -> Fallible<()> {
        let escape = chars.as_str();
        let first = self.next_char(chars)?;
        let illegal = || format!("Illegal escape sequence: \\{}", first.escape_debug());
        let mut number = |digits: std::ops::Range<usize>, radix| {
            let end = digits.end;
            let digits = escape.get(digits).filter(|text| text.chars().all(|c| c.is_digit(radix)));
            let code = u32::from_str_radix(digits?, radix).ok()?;
            *chars = escape[end..].chars();
            Some(code)
        };
        let code = match first {
            'a' => Some(0x07),
            'b' => Some(0x08),
            't' => Some(0x09),
            'n' => Some(0x0a),
            'v' => Some(0x0b),
            'f' => Some(0x0c),
            'r' => Some(0x0d),
            '\\' | '?' | '"' | '\'' | '`' => Some(first.into()),
            '0'..='3' => number(0..3, 8),
            'x' | 'X' => number(1..3, 16),
            'u' if self.kind != Kind::Bytes => number(1..5, 16),
            'U' if self.kind != Kind::Bytes => number(1..9, 16),
            _ => None,
        };
        let decoded = code.and_then(char::from_u32).ok_or_else(illegal)?;
        match self.kind {
            Kind::Bytes => content.push(decoded as u8),
            Kind::String | Kind::Name => push(content, decoded),
        }
        Ok(())
    }
}

fn push(content: &mut Vec<u8>, c: char) {
    content.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
}

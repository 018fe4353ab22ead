use std::ops::RangeInclusive;

/// Reads text from left to right. A step that fails consumes nothing.
pub struct Cursor<'a> {
    pub rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text }
    }

    /// Runs `read` on `text`, which it must consume to the end.
    #[inline]
    pub fn whole<T>(text: &'a str, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut cursor = Self::new(text);
        read(&mut cursor).filter(|_| cursor.rest.is_empty())
    }

    /// Consumes one of the ASCII characters in `choices`.
    #[inline]
    pub fn one_of(&mut self, choices: &[u8]) -> Option<u8> {
        let byte = self.rest.bytes().next().filter(|byte| choices.contains(byte))?;
        self.rest = &self.rest[1..];
        Some(byte)
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        self.one_of(&[byte]).is_some()
    }

    pub fn literal(&mut self, literal: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(literal)?;
        Some(())
    }

    /// Consumes `word` in any case.
    pub fn eat_word(&mut self, word: &str) -> bool {
        match self.rest.split_at_checked(word.len()) {
            Some((start, rest)) if start.eq_ignore_ascii_case(word) => {
                self.rest = rest;
                true
            }
            _ => false,
        }
    }

    /// Consumes every leading digit; there may be none.
    #[inline]
    pub fn digits(&mut self) -> &'a str {
        let count = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let digits;
        (digits, self.rest) = self.rest.split_at(count);
        digits
    }

    /// Consumes as many digits as `width` allows, which is at most nine.
    #[inline]
    pub fn number(&mut self, width: RangeInclusive<usize>) -> Option<u32> {
        let (mut number, mut count) = (0, 0);
        for digit in self.rest.bytes().take(*width.end()).take_while(u8::is_ascii_digit) {
            number = number * 10 + u32::from(digit - b'0');
            count += 1;
        }
        if count < *width.start() {
            return None;
        }
        self.rest = &self.rest[count..];
        Some(number)
    }

    /// Consumes the digits after a decimal point, as nanoseconds.
    #[inline]
    pub fn nanoseconds(&mut self, width: RangeInclusive<usize>) -> Option<u32> {
        let before = self.rest.len();
        let number = self.number(width)?;
        Some(number * 10_u32.pow(9 - (before - self.rest.len()) as u32))
    }
}

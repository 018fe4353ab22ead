//! One `%` of a FORMAT pattern.

use loadbay_schema::text::Value;

use super::Cell;
use super::digits::Number;
use super::literal::{Style, show};
use crate::Fallible;
use crate::json::read_whole;
use crate::text::column::MAX_GROWN_BYTES;
use crate::text::slice::first;

/// No float has a digit other than 0 further after the point.
pub(super) const MAX_PLACES: usize = 1074;

pub(super) fn too_long() -> String {
    format!("Output string too long while evaluating FORMAT; limit {MAX_GROWN_BYTES}")
}

pub(super) struct Specifier {
    flags: String,
    pub(super) width: Amount,
    pub(super) precision: Amount,
    pub(super) letter: char,
}

#[derive(Clone, Copy)]
pub(super) enum Amount {
    Absent,
    Written(i64),
    /// `*`
    Argument,
}

impl Amount {
    fn parse(text: &str) -> (Self, &str) {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        match (text.strip_prefix('*'), &text[..text.len() - rest.len()]) {
            (Some(rest), _) => (Self::Argument, rest),
            (None, digits) => {
                (Self::Written(format!("0{digits}").parse().unwrap_or(i64::MAX)), rest)
            }
        }
    }

    /// `None` if it is a NULL argument. An absent amount is negative.
    fn resolve<'a>(self, cells: &mut impl Iterator<Item = Cell<'a>>) -> Option<i64> {
        match self {
            Self::Absent => Some(-1),
            Self::Written(amount) => Some(amount),
            Self::Argument => match cells.next()?.value()? {
                Value::Int(amount) => Some(amount),
                _ => None,
            },
        }
    }
}

/// A value's text before it is padded. Zeros go between the two parts, if they may pad it.
struct Shown {
    lead: String,
    body: String,
    takes_zeros: bool,
}

impl Specifier {
    /// Reads what follows a `%`, and gives the rest of the pattern.
    pub(super) fn parse(text: &str) -> Option<(Self, &str)> {
        let rest = text.trim_start_matches(['-', '+', ' ', '#', '0', '\'']);
        let flags = text[..text.len() - rest.len()].to_owned();
        let (width, rest) = Amount::parse(rest);
        let (precision, rest) =
            rest.strip_prefix('.').map_or((Amount::Absent, rest), Amount::parse);
        let mut rest = rest.chars();
        let letter = rest.next().filter(|letter| *letter != '%')?;
        Some((Self { flags, width, precision, letter }, rest.as_str()))
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    /// Takes its arguments from `cells`, whose types fit. `None` is NULL.
    pub(super) fn show<'a>(
        &self,
        cells: &mut impl Iterator<Item = Cell<'a>>,
    ) -> Option<Fallible<String>> {
        let (width, precision) = (self.width.resolve(cells)?, self.precision.resolve(cells)?);
        let cell =
            cells.next().filter(|cell| matches!(self.letter, 't' | 'T') || !cell.is_null())?;
        Some(self.unpadded(cell, precision.try_into().ok()).and_then(|it| self.pad(it, width)))
    }

    fn unpadded(&self, cell: Cell<'_>, precision: Option<usize>) -> Fallible<Shown> {
        let letter = self.letter.to_ascii_lowercase();
        let limit = match letter {
            'e' | 'f' => MAX_PLACES,
            'g' => i32::MAX as usize,
            _ => MAX_GROWN_BYTES,
        };
        if precision > Some(limit) {
            return Err(format!("The precision in a FORMAT string is limited to {limit}"));
        }
        if let 'p' | 's' | 't' = letter {
            let mut body = match self.letter {
                'T' => show(cell, Style::Literal),
                'P' => read_whole(&show(cell, Style::Readable))?.pretty(),
                _ => show(cell, Style::Readable),
            };
            body.truncate(first(&body, precision.unwrap_or(usize::MAX) as u64).len());
            return Ok(Shown { lead: String::new(), body, takes_zeros: false });
        }
        let mut shown = match cell.value() {
            Some(Value::Int(number)) => self.integer(number, precision),
            Some(number) => {
                self.fraction(&Number::of(&number), precision.unwrap_or(6).min(MAX_PLACES))
            }
            None => unreachable!("a NULL number makes the result NULL"),
        };
        if self.letter.is_ascii_uppercase() {
            shown.lead.make_ascii_uppercase();
            shown.body.make_ascii_uppercase();
        }
        Ok(shown)
    }

    /// A negative width, which only an argument can give, pads on the right.
    fn pad(&self, Shown { lead, body, takes_zeros }: Shown, width: i64) -> Fallible<String> {
        if width.unsigned_abs() > MAX_GROWN_BYTES as u64 {
            return Err(too_long());
        }
        let missing =
            (width.unsigned_abs() as usize).saturating_sub(lead.len() + body.chars().count());
        Ok(match (self.has('-') || width < 0, self.has('0') && takes_zeros) {
            (true, _) => [lead, body, " ".repeat(missing)].concat(),
            (false, true) => [lead, "0".repeat(missing), body].concat(),
            (false, false) => [" ".repeat(missing), lead, body].concat(),
        })
    }

    fn sign(&self, is_negative: bool) -> String {
        let sign = is_negative.then_some('-').or_else(|| "+ ".chars().find(|flag| self.has(*flag)));
        String::from_iter(sign)
    }

    fn integer(&self, number: i64, precision: Option<usize>) -> Shown {
        let magnitude = number.unsigned_abs();
        let (digits, prefix, group, separator) = match self.letter {
            'o' => (format!("{magnitude:o}"), "0", 4, ','),
            'x' | 'X' => (format!("{magnitude:x}"), "0x", 4, ':'),
            _ => (magnitude.to_string(), "", 3, ','),
        };
        let digits = digits.trim_start_matches('0');
        let digits = "0".repeat(precision.unwrap_or(1).saturating_sub(digits.len())) + digits;
        let is_marked = number == 0 || (self.letter == 'o' && digits.starts_with('0'));
        let lead = self.sign(number < 0) + if self.has('#') && !is_marked { prefix } else { "" };
        // C pads a plain decimal with spaces once it has a precision.
        let takes_zeros = precision.is_none() || !prefix.is_empty() || self.has('\'');
        Shown { lead, body: self.grouped(&digits, group, separator), takes_zeros }
    }

    fn fraction(&self, number: &Number, precision: usize) -> Shown {
        let lead = self.sign(number.is_negative);
        if let Some(word) = number.word() {
            return Shown { lead, body: word.to_owned(), takes_zeros: false };
        }
        let fixed = |places| (number.fixed(places), String::new());
        let scientific =
            |(whole, fraction, power): (_, _, i64)| ((whole, fraction), format!("e{power:+03}"));
        let ((whole, fraction), exponent) = match self.letter {
            'f' | 'F' => fixed(precision),
            'e' | 'E' => scientific(number.scientific(precision)),
            _ => {
                let places = precision.saturating_sub(1);
                let parts = number.scientific(places);
                match (-4..=places as i64).contains(&parts.2) {
                    true => fixed((places as i64 - parts.2) as usize),
                    false => scientific(parts),
                }
            }
        };
        let is_trimmed = matches!(self.letter, 'g' | 'G') && !self.has('#');
        let fraction = if is_trimmed { fraction.trim_end_matches('0') } else { &fraction };
        let point = if fraction.is_empty() && !self.has('#') { "" } else { "." };
        let body = self.grouped(&whole, 3, ',') + point + fraction + &exponent;
        Shown { lead, body, takes_zeros: true }
    }

    fn grouped(&self, digits: &str, group: usize, separator: char) -> String {
        let (is_grouped, mut out) = (self.has('\''), String::new());
        for (at, digit) in digits.char_indices() {
            if is_grouped && at > 0 && (digits.len() - at).is_multiple_of(group) {
                out.push(separator);
            }
            out.push(digit);
        }
        out
    }
}

//! The formats, such as `'$9,990.00'`, with which a number is cast to STRING.

use std::iter::{repeat_n, zip};
use std::sync::LazyLock;

use loadbay_schema::text::{Value, shown};
use regex::Regex;

use super::digits::Number;
use super::specifier::MAX_PLACES;
use crate::Fallible;

const MAX_HEX_DIGITS: usize = 16;
const ROMAN_WIDTH: usize = 15;

/// A format without the elements that may stand anywhere in it.
static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    let decimal = r"(?<whole>(?:[09][09,G]*)?)(?:(?<point>[.DV])(?<fraction>[09]*))?(?<e>EEEE)?";
    let shape = format!("(?<front>S)?(?:{decimal}|(?<hex>[0X]+))(?<back>S|MI|PR)?");
    Regex::new(&format!("(?i-u)^(?:(?<roman>RN)|{shape})$")).expect("the pattern is valid")
});

pub(super) struct Picture {
    body: Body,
    /// What stands before and after a number that is not negative, and one that is.
    signs: [(&'static str, &'static str); 2],
    currency: &'static str,
    /// `FM`
    is_compact: bool,
}

enum Body {
    Decimal(Decimal),
    /// The slots, each `0`, `X` or `x`.
    Hex(String),
    Roman {
        is_lower: bool,
    },
}

struct Decimal {
    /// The slots before the point, each `0`, `9` or `,`.
    whole: String,
    point: &'static str,
    places: usize,
    /// `E` or `e`.
    exponent: Option<char>,
    /// `B`
    blanks_zero: bool,
}

impl Picture {
    pub(super) fn parse(format: &str) -> Fallible<Self> {
        Self::read(format).ok_or_else(|| format!("Error in format string: '{}'", shown(format)))
    }

    fn read(format: &str) -> Option<Self> {
        let mut rest = format.to_owned();
        let mut take = |elements: &[&str]| {
            let upper = rest.to_ascii_uppercase();
            let (at, element) = elements.iter().find_map(|it| upper.match_indices(it).next())?;
            Some(String::from_iter(rest.drain(at..at + element.len())))
        };
        let (is_compact, blanks_zero) = (take(&["FM"]).is_some(), take(&["B"]).is_some());
        let currency = match take(&["$", "C", "L"]).as_deref() {
            None => "",
            Some("C") => "USD",
            Some("c") => "usd",
            Some(_) => "$",
        };
        let shape = SHAPE.captures(&rest)?;
        let part = |name| shape.name(name).map_or("", |part| part.as_str());
        let signs = match (part("front"), part("back").to_ascii_uppercase().as_str()) {
            ("", "") => [(" ", ""), ("-", "")],
            (_, "") => [("+", ""), ("-", "")],
            ("", "S") => [("", "+"), ("", "-")],
            ("", "MI") => [("", " "), ("", "-")],
            ("", _) => [(" ", " "), ("<", ">")],
            _ => return None,
        };
        let body = match (part("roman"), part("hex")) {
            ("", "") => {
                let mut whole = part("whole").replace(['G', 'g'], ",");
                let (places, exponent) = (part("fraction").len(), part("e").chars().next());
                let has_digits = !whole.is_empty() || places > 0;
                if !has_digits || places > MAX_PLACES || (exponent.is_some() && whole.contains(','))
                {
                    return None;
                }
                if exponent.is_some() {
                    whole.truncate(1);
                }
                let point = if matches!(part("point"), "" | "V" | "v") { "" } else { "." };
                Body::Decimal(Decimal { whole, point, places, exponent, blanks_zero })
            }
            _ if blanks_zero || !currency.is_empty() => return None,
            ("", slots) => Body::Hex((slots.len() <= MAX_HEX_DIGITS).then(|| slots.to_owned())?),
            (roman, _) => Body::Roman { is_lower: roman.starts_with('r') },
        };
        Some(Self { body, signs, currency, is_compact })
    }

    pub(super) fn show(&self, value: &Value<'_>) -> Fallible<String> {
        let number = Number::of(value);
        let text = match &self.body {
            Body::Decimal(decimal) => match number.word() {
                Some(word) => self.signed(&number, &decimal.word(&word.to_ascii_uppercase())),
                None => {
                    let (digits, is_blank) = decimal.digits(&number, self.is_compact);
                    let text = self.signed(&number, &digits);
                    if is_blank { " ".repeat(text.len()) } else { text }
                }
            },
            Body::Hex(slots) => self.signed(&number, &hex(slots, &number)),
            Body::Roman { is_lower: false } => roman(&number)?,
            Body::Roman { is_lower: true } => roman(&number)?.to_ascii_lowercase(),
        };
        Ok(if self.is_compact { text.trim().to_owned() } else { text })
    }

    /// The sign and the currency go after the spaces that lead `digits`.
    fn signed(&self, number: &Number, digits: &str) -> String {
        let (spaces, digits) = digits.split_at(digits.len() - digits.trim_start().len());
        let (before, after) = self.signs[usize::from(number.is_negative)];
        let sign = |sign: &str| match number.word() {
            Some("nan") => " ".repeat(sign.len()),
            _ => sign.to_owned(),
        };
        [spaces, &sign(before), self.currency, digits, &sign(after)].concat()
    }
}

impl Decimal {
    /// Also says whether `B` blanks them.
    fn digits(&self, number: &Number, is_compact: bool) -> (String, bool) {
        let ((whole, fraction), exponent) = match self.exponent {
            Some(letter) => {
                let (whole, fraction, power) = number.scientific(self.places);
                ((whole, fraction), format!("{letter}{power:+03}"))
            }
            None => (number.fixed(self.places), String::new()),
        };
        let fraction = if is_compact { fraction.trim_end_matches('0') } else { &fraction };
        let is_blank = self.blanks_zero && whole == "0";
        // A lone zero is shown where there would otherwise be no digit before a point or at all.
        let shows_zero = !self.whole.is_empty() && (fraction.is_empty() || self.exponent.is_some());
        let whole = if whole == "0" && !shows_zero { "" } else { &whole };
        let digits =
            fill(&self.whole, whole).map(|whole| whole + self.point + fraction + &exponent);
        (digits.unwrap_or_else(|| self.overflow()), is_blank)
    }

    fn word(&self, word: &str) -> String {
        let (width, after) = (self.whole.len(), self.point.len() + self.places);
        match self.exponent {
            Some(_) => " ".repeat(width + after + 1) + word,
            None if width < word.len() => self.overflow(),
            None => " ".repeat(width - word.len()) + word + &" ".repeat(after),
        }
    }

    fn overflow(&self) -> String {
        let after = self.places + self.exponent.map_or(0, |_| "EEEE".len());
        self.whole.replace(['0', '9'], "#") + self.point + &"#".repeat(after)
    }
}

/// Puts `digits` in the last of `slots`, if they fit. Before them there are zeros from the first
/// `0` slot on, and spaces before that.
fn fill(slots: &str, digits: &str) -> Option<String> {
    let (first_zero, mut digits) =
        (slots.find('0').unwrap_or(slots.len()), digits.chars().rev().peekable());
    let backwards = String::from_iter(slots.char_indices().rev().map(|(at, slot)| match slot {
        _ if digits.peek().is_none() && at < first_zero => ' ',
        ',' => ',',
        _ => digits.next().unwrap_or('0'),
    }));
    digits.next().is_none().then(|| backwards.chars().rev().collect())
}

/// A `0` slot has the case of the next `X`, or else upper case.
fn hex(slots: &str, number: &Number) -> String {
    let digits = number.rounded().and_then(|magnitude| fill(slots, &format!("{magnitude:x}")));
    let digits = digits.unwrap_or_else(|| "#".repeat(slots.len()));
    let cased = digits.char_indices().map(|(at, digit)| {
        let is_lower = slots[at..].trim_start_matches('0').starts_with('x');
        if is_lower { digit } else { digit.to_ascii_uppercase() }
    });
    cased.collect()
}

fn roman(number: &Number) -> Fallible<String> {
    const WORTHS: [u64; 13] = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    const NUMERALS: [&str; 13] =
        ["M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"];
    let whole = number.rounded().filter(|whole| !number.is_negative && (1..4000).contains(whole));
    let (mut left, mut text) = (whole.ok_or("The format RN takes 1 to 3999")?, String::new());
    for (worth, numeral) in zip(WORTHS, NUMERALS) {
        text.extend(repeat_n(numeral, (left / worth) as usize));
        left %= worth;
    }
    Ok(format!("{text:>ROMAN_WIDTH$}"))
}

//! Numbers, dates and times as people and spreadsheets write them, beyond what BigQuery loads.

use std::borrow::Cow;

use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};

use super::cursor::Cursor;
use super::decimal::{BIGNUMERIC_SCALE, Decimal, NUMERIC_SCALE};
use super::temporal::{Clock, Moment};
use super::{float, zone};
use crate::{Type, calendar};

/// What it takes to read a column's values when one text could mean two things.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Spelling {
    pub mark: DecimalMark,
    /// When absent, only dates that say which number is the month can be read.
    pub order: Option<DateOrder>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecimalMark {
    #[default]
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    #[serde(rename = "DMY")]
    DayFirst,
    #[serde(rename = "MDY")]
    MonthFirst,
}

impl DecimalMark {
    pub fn byte(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }

    #[must_use]
    pub fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

/// A finite number, perhaps with grouped thousands.
pub struct SpelledNumber<'a> {
    /// The same number as BigQuery spells it.
    pub standard: Cow<'a, str>,
    /// As in `007`.
    pub leading_zero: bool,
    /// No decimal mark and no exponent.
    pub whole: bool,
    integer_digits: usize,
    fraction_digits: usize,
    exponent: i64,
}

impl<'a> SpelledNumber<'a> {
    pub fn read(text: &'a str, mark: DecimalMark) -> Option<Self> {
        let mut cursor = Cursor::new(text);
        let sign = &text[..usize::from(cursor.one_of(b"+-").is_some())];
        let first = cursor.digits();
        let mut integer = Cow::Borrowed(first);
        let separates = |&character: &char| {
            character == char::from(mark.other().byte())
                || " '\u{A0}\u{2019}\u{202F}".contains(character)
        };
        if let Some(separator) = cursor.rest.chars().next().filter(separates) {
            let mut last = first.len();
            while let Some(rest) = cursor.rest.strip_prefix(separator) {
                // India groups by two, except for the last three digits.
                let is_first = integer.len() == first.len();
                if !(last == 3
                    || is_first && (1..3).contains(&last)
                    || last == 2 && separator == ',')
                {
                    return None;
                }
                cursor.rest = rest;
                let group = cursor.digits();
                integer.to_mut().push_str(group);
                last = group.len();
            }
            if last != 3 || first.starts_with('0') {
                return None;
            }
        }
        let fraction = cursor.eat(mark.byte()).then(|| cursor.digits());
        let suffix = cursor.rest;
        let exponent = match cursor.one_of(b"eE") {
            Some(_) => cursor.rest.parse::<i32>().ok()?.into(),
            None if suffix.is_empty() => 0,
            None => return None,
        };
        let fraction_digits = fraction.map_or(0, str::len);
        if integer.len() + fraction_digits == 0 {
            return None;
        }
        let standard = match fraction {
            _ if integer.len() == first.len()
                && (fraction.is_none() || mark == DecimalMark::Point) =>
            {
                text.into()
            }
            Some(fraction) => [sign, &integer, ".", fraction, suffix].concat().into(),
            None => [sign, &integer, suffix].concat().into(),
        };
        Some(Self {
            standard,
            leading_zero: integer.len() > 1 && integer.starts_with('0'),
            whole: fraction.is_none() && suffix.is_empty(),
            integer_digits: integer.len(),
            fraction_digits,
            exponent,
        })
    }

    /// Whether a column of this type would give the same number back.
    pub fn fits(&self, ty: Type) -> bool {
        let within = |integer_digits: i64, scale: u8| {
            self.integer_digits as i64 + self.exponent <= integer_digits
                && self.fraction_digits as i64 - self.exponent <= scale.into()
        };
        match ty {
            Type::Int64 => self.whole && self.standard.parse::<i64>().is_ok(),
            // A long whole number is most likely an id, and must keep its digits when printed.
            Type::Float64 if self.whole => self.integer_digits <= 15,
            Type::Float64
                if self.integer_digits + self.fraction_digits <= 15
                    && self.exponent.abs() < 290 =>
            {
                true
            }
            Type::Float64 => self.survives_float(),
            Type::Numeric => within(29, NUMERIC_SCALE),
            Type::BigNumeric => within(38, BIGNUMERIC_SCALE),
            _ => false,
        }
    }

    fn survives_float(&self) -> bool {
        let Some(number) = float::parse(&self.standard) else { return false };
        let mut buffer = zmij::Buffer::new();
        let printed = Decimal::parse(buffer.format(number));
        printed
            .zip(Decimal::parse(&self.standard))
            .is_some_and(|(printed, written)| printed.same_magnitude(&written))
    }

    /// The greatest integer that is not above the number, saturating, and whether that is less.
    pub fn floor(&self) -> (i128, bool) {
        Decimal::parse(&self.standard).expect("the standard spelling is a decimal").floor()
    }
}

/// A date, a time, or both.
pub struct SpelledMoment {
    /// DATE, TIME or TIMESTAMP.
    pub ty: Type,
    /// Whether the order of day and month decided which date this is.
    pub order_matters: bool,
    /// The year has two digits, so the date is not known.
    pub short_year: bool,
    moment: Moment,
    zone: Option<TimeZone>,
}

impl SpelledMoment {
    /// Takes `2020-01-31`, `31.01.2020`, `1/31/2020`, `31 Jan 2020` and `January 31, 2020`, times
    /// with or without AM and PM, and zones. `08:15` alone is not taken: it may be a duration.
    pub fn read(text: &str, order: DateOrder) -> Option<Self> {
        let mut spelled = Self {
            ty: Type::Time,
            order_matters: false,
            short_year: false,
            moment: Moment::default(),
            zone: None,
        };
        let mut cursor = Cursor::new(text);
        if text.as_bytes().iter().take(3).any(|&byte| byte == b':') {
            let (clock, unmistakable) = read_clock(&mut cursor)?;
            spelled.moment.clock = clock;
            return (unmistakable && cursor.rest.is_empty()).then_some(spelled);
        }
        spelled.ty = Type::Date;
        spelled.read_date(&mut cursor, order)?;
        if !cursor.rest.is_empty() {
            spelled.ty = Type::Timestamp;
            cursor.eat(b',');
            cursor.one_of(b" Tt")?;
            spelled.moment.clock = read_clock(&mut cursor)?.0;
            match cursor.rest.strip_prefix(' ').unwrap_or(cursor.rest) {
                "" => {}
                "Z" | "z" | "GMT" => spelled.moment.offset = Some(Offset::UTC),
                // Abbreviations such as EST and CET mean different things to different people.
                name if name.contains('/') => spelled.zone = Some(zone::parse_time_zone(name)?),
                offset => spelled.moment.offset = Some(zone::parse_offset(offset)?),
            }
        }
        spelled.to_stored(spelled.ty, None).map(|_| spelled)
    }

    fn read_date(&mut self, cursor: &mut Cursor, order: DateOrder) -> Option<()> {
        let (year, month, day);
        if let Some(named) = read_month_name(cursor) {
            cursor.one_of(b" -")?;
            (month, day) = (named, cursor.number(1..=2)?);
            cursor.eat(b',');
            cursor.one_of(b" -")?;
            year = cursor.digits();
        } else {
            let first = cursor.digits();
            let separator = cursor.one_of(b"-/. ")?;
            let spaced = separator == b'.' && cursor.eat(b' ');
            let named = read_month_name(cursor);
            let second = named.or_else(|| cursor.number(1..=2).filter(|_| separator != b' '))?;
            if named.is_some() {
                cursor.eat(b',');
                cursor.one_of(b"-/ ")?;
            } else {
                cursor.one_of(&[separator])?;
                cursor.literal(if spaced { " " } else { "" })?;
            }
            let third = cursor.digits();
            let small = |digits: &str| digits.parse::<u32>().ok().filter(|_| digits.len() <= 2);
            if first.len() == 4 {
                // `2020.1.3` is more often a version than a date.
                if separator == b'.' && !spaced && (third.len() < 2) {
                    return None;
                }
                (year, month, day) = (first, second, small(third)?);
            } else {
                let first = small(first)?;
                self.order_matters = named.is_none() && first != second;
                let day_first = named.is_some() || order == DateOrder::DayFirst;
                (year, month, day) =
                    if day_first { (third, second, first) } else { (third, first, second) };
            }
        }
        self.short_year = year.len() == 2;
        let year = match year.len() {
            2 => 2000,
            4 => year.parse().ok()?,
            _ => return None,
        };
        self.moment.days = calendar::checked_days_from_civil(year, month, day)?;
        Some(())
    }

    /// The stored form in a column of type `ty`, if that loses nothing. `zone` is for a TIMESTAMP
    /// that names none.
    pub(super) fn to_stored(&self, ty: Type, zone: Option<&TimeZone>) -> Option<i64> {
        let civil = self.moment.offset.is_none() && self.zone.is_none();
        let holds = ty == self.ty || ty == Type::DateTime && self.ty != Type::Time && civil;
        holds.then(|| self.moment.to_stored(ty, self.zone.as_ref().or(zone))).flatten()
    }
}

fn read_month_name(cursor: &mut Cursor) -> Option<u32> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let letters = cursor.rest.bytes().take_while(u8::is_ascii_alphabetic).count();
    let word = Some(&cursor.rest[..letters]).filter(|_| letters >= 3)?;
    let is_month = |name: &&str| {
        (letters == 3 || letters == name.len() || word.eq_ignore_ascii_case("sept"))
            && name.get(..letters).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let month = MONTHS.iter().position(is_month)?;
    cursor.rest = &cursor.rest[letters..];
    cursor.eat(b'.');
    Some(month as u32 + 1)
}

/// Also tells whether seconds or a meridiem mark it as a time of day.
fn read_clock(cursor: &mut Cursor) -> Option<(Clock, bool)> {
    let hour = cursor.number(1..=2)?;
    cursor.one_of(b":")?;
    let mut clock = Clock { hour, minute: cursor.number(2..=2)?, ..Clock::default() };
    let has_seconds = cursor.eat(b':');
    if has_seconds {
        clock.second = cursor.number(2..=2)?;
        if cursor.one_of(b".,").is_some() {
            clock.nanosecond = cursor.nanoseconds(1..=9)?;
        }
    }
    let mut ahead = Cursor::new(cursor.rest.trim_start());
    let mut half = |words: [&str; 2]| words.into_iter().any(|word| ahead.eat_word(word));
    let afternoon =
        if half(["am", "a.m."]) { Some(false) } else { half(["pm", "p.m."]).then_some(true) };
    // `America/Lima` is a zone.
    let afternoon = afternoon.filter(|_| !ahead.rest.starts_with(char::is_alphabetic));
    if let Some(afternoon) = afternoon {
        clock.hour = (1..=12).contains(&hour).then_some(hour % 12 + 12 * u32::from(afternoon))?;
        cursor.rest = ahead.rest;
    }
    let clock = clock.checked().filter(|clock| clock.unstorable_part().is_none())?;
    Some((clock, has_seconds || afternoon.is_some()))
}

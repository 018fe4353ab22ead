//! Dates and times in the language of `CAST(... FORMAT ...)`, such as `MM/DD/YYYY HH24:MI`.

mod model;

use std::ops::RangeInclusive;

use jiff::tz::TimeZone;

pub use self::model::read_quoted;
use self::model::{Element, Token};
use super::cursor::Cursor;
use super::temporal::{Clock, Moment};
use super::zone;
use crate::{Type, calendar};

/// A checked format for one type.
#[derive(Debug)]
pub struct Format {
    pub(super) source: String,
    tokens: Vec<Token>,
    /// The current year and month stand in for those that the format leaves out.
    year: u32,
    month: u32,
}

/// What the elements have read so far.
#[derive(Default)]
struct Parts {
    year: u32,
    month: u32,
    day: u32,
    day_of_year: Option<u32>,
    clock: Clock,
    offset_negative: bool,
    offset_hours: Option<u32>,
    offset_minutes: Option<u32>,
}

impl Format {
    /// `today` counts days since 1970-01-01. The error says what is wrong with `source`.
    pub fn new(source: &str, ty: Type, today: i32) -> Result<Self, String> {
        let (year, month, _) = calendar::civil_from_days(today);
        let tokens = model::compile(source, ty)?;
        Ok(Self { source: source.to_owned(), tokens, year: year as u32, month })
    }

    pub(super) fn has_element(&self) -> bool {
        self.tokens.iter().any(|token| matches!(token, Token::Element { .. }))
    }

    /// The stored form of `text` as a `ty`. `zone` is for a TIMESTAMP without an offset.
    pub fn cast(&self, text: &str, ty: Type, zone: &TimeZone) -> Option<i64> {
        self.parse(text)?.to_stored(ty, Some(zone))
    }

    pub(super) fn parse(&self, text: &str) -> Option<Moment> {
        let mut parts = Parts { year: self.year, month: self.month, day: 1, ..Parts::default() };
        Cursor::whole(text.trim(), |cursor| {
            self.tokens.iter().try_for_each(|token| match token {
                Token::Literal(literal) => cursor.literal(literal),
                Token::Whitespace => {
                    cursor.rest = cursor.rest.strip_prefix(char::is_whitespace)?.trim_start();
                    Some(())
                }
                Token::Element { element, packed } => parts.read(cursor, *element, *packed),
            })
        })?;
        parts.into_moment()
    }
}

impl Parts {
    fn read(&mut self, cursor: &mut Cursor, element: Element, packed: bool) -> Option<()> {
        let width = |digits: usize| if packed { digits..=digits } else { 1..=digits };
        let mut within = |digits, range: RangeInclusive<u32>| {
            cursor.number(width(digits)).filter(|number| range.contains(number))
        };
        match element {
            Element::Year => self.year = within(if packed { 4 } else { 5 }, 1..=9999)?,
            Element::YearEnd(digits) => {
                let end = cursor.number(digits.into()..=digits.into())?;
                self.year = self.year - self.year % 10_u32.pow(digits.into()) + end;
            }
            Element::NearestYear => {
                let first_candidate = (self.year + 50) / 100 * 100 - 50;
                self.year = first_candidate + (cursor.number(2..=2)? + 50) % 100;
            }
            Element::YearWithComma => {
                let thousands = cursor.number(1..=2)?;
                cursor.literal(",")?;
                self.year = thousands * 1000 + cursor.number(3..=3)?;
            }
            Element::Month => self.month = within(2, 1..=12)?,
            Element::MonthAbbreviation => self.month = read_month(cursor, |name| &name[..3])?,
            Element::MonthName => self.month = read_month(cursor, |name| name)?,
            Element::Day => self.day = within(2, 1..=31)?,
            Element::DayOfYear => self.day_of_year = Some(within(3, 1..=366)?),
            Element::Hour24 => self.clock.hour = within(2, 0..=23)?,
            // These two add up, in either order.
            Element::Hour12 => self.clock.hour += within(2, 1..=12)? % 12,
            Element::Meridian => {
                let spellings = [("AM", 0), ("A.M.", 0), ("PM", 12), ("P.M.", 12)];
                self.clock.hour += spellings.iter().find(|(word, _)| cursor.eat_word(word))?.1;
            }
            Element::Minute => self.clock.minute = within(2, 0..=59)?,
            Element::Second => self.clock.second = within(2, 0..=60)?,
            Element::SecondOfDay => {
                let seconds = within(5, 0..=86_399)?;
                self.clock.hour = seconds / 3600;
                self.clock.minute = seconds / 60 % 60;
                self.clock.second = seconds % 60;
            }
            Element::Fraction(digits) => {
                self.clock.nanosecond = cursor.nanoseconds(width(digits.into()))?
            }
            Element::OffsetHours => {
                self.offset_negative = cursor.one_of(b"+- ")? == b'-';
                self.offset_hours = Some(cursor.number(width(2))?);
            }
            Element::OffsetMinutes => self.offset_minutes = Some(within(2, 0..=59)?),
        }
        Some(())
    }

    fn into_moment(self) -> Option<Moment> {
        let year = self.year as i32;
        let days = match self.day_of_year {
            Some(day) => Some(calendar::checked_days_from_civil(year, 1, 1)? + day as i32 - 1)
                .filter(|&days| days <= calendar::days_from_civil(year, 12, 31))?,
            None => calendar::checked_days_from_civil(year, self.month, self.day)?,
        };
        let offset = match (self.offset_hours, self.offset_minutes) {
            (None, None) => None,
            (hours, minutes) => {
                Some(zone::offset(self.offset_negative, hours.unwrap_or(0), minutes.unwrap_or(0))?)
            }
        };
        Some(Moment { days, clock: self.clock, offset })
    }
}

fn read_month(cursor: &mut Cursor, spell: fn(&str) -> &str) -> Option<u32> {
    calendar::MONTH_NAMES
        .iter()
        .position(|name| cursor.eat_word(spell(name)))
        .map(|index| index as u32 + 1)
}

//! The standard spellings of dates and times.

use jiff::tz::{Offset, TimeZone};

use super::cursor::Cursor;
use super::{shown, zone};
use crate::Type;
use crate::calendar::{self, MICROS_PER_DAY, MICROS_PER_SECOND};

/// A date or time as it was read. Parts that were not written are zero.
#[derive(Default)]
pub(super) struct Moment {
    pub(super) days: i32,
    pub(super) clock: Clock,
    pub(super) offset: Option<Offset>,
}

#[derive(Default)]
pub(super) struct Clock {
    pub(super) hour: u32,
    pub(super) minute: u32,
    /// 60 in a leap second.
    pub(super) second: u32,
    pub(super) nanosecond: u32,
}

impl Clock {
    pub(super) fn checked(self) -> Option<Self> {
        (self.hour < 24 && self.minute < 60 && self.second <= 60).then_some(self)
    }

    /// What is written here that no type can store.
    pub(super) fn unstorable_part(&self) -> Option<&'static str> {
        if self.second == 60 {
            Some("a leap second")
        } else if !self.nanosecond.is_multiple_of(1000) {
            Some("digits beyond microseconds")
        } else {
            None
        }
    }
}

impl Moment {
    /// The stored form, if it is in range. `zone` is for a TIMESTAMP without an offset; the
    /// default is UTC.
    #[inline]
    pub(super) fn to_stored(&self, ty: Type, zone: Option<&TimeZone>) -> Option<i64> {
        let Clock { hour, minute, second, nanosecond } = self.clock;
        // A leap second becomes the next minute's first. Only TIMESTAMP keeps its fraction.
        let fraction = if second == 60 && ty != Type::Timestamp { 0 } else { nanosecond / 1000 };
        let time =
            i64::from(hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + i64::from(fraction);
        let civil = i64::from(self.days) * MICROS_PER_DAY + time;
        let micros = match (ty, self.offset, zone) {
            (Type::Date, ..) => return Some(self.days.into()),
            (Type::Time, ..) => time % MICROS_PER_DAY,
            (Type::Timestamp, Some(offset), _) => civil - calendar::offset_micros(offset),
            (Type::Timestamp, None, Some(zone)) => calendar::civil_to_instant(civil, zone),
            _ => civil,
        };
        calendar::in_range(micros).then_some(micros)
    }
}

/// Reads the literal form of `ty`. For TIMESTAMP that is the part before the zone.
#[inline]
pub(super) fn read_literal(cursor: &mut Cursor, ty: Type) -> Option<Moment> {
    let mut moment = Moment::default();
    if ty != Type::Time {
        moment.days = read_date(cursor, b"-")?;
    }
    if ty == Type::Time || (ty != Type::Date && cursor.one_of(b" Tt").is_some()) {
        moment.clock = read_clock(cursor, Seconds::Required)?;
    }
    Some(moment)
}

/// Reads a TIMESTAMP as loads do: slashes may part the date and the seconds are optional, but the
/// time is not, and a zone cannot be named.
#[inline]
pub(super) fn parse_loaded_timestamp(text: &str) -> Option<Moment> {
    let mut cursor = Cursor::new(text);
    let days = read_date(&mut cursor, b"-/")?;
    cursor.one_of(b" Tt")?;
    let clock = read_clock(&mut cursor, Seconds::Optional)?;
    let offset = match cursor.rest {
        "" => None,
        "Z" | "z" => Some(Offset::UTC),
        suffix => Some(zone::parse_offset(suffix.strip_prefix(' ').unwrap_or(suffix))?),
    };
    Some(Moment { days, clock, offset })
}

/// GoogleSQL's words for text that is no literal of `ty`.
pub(super) fn invalid_literal(text: &str, ty: Type) -> String {
    let text = shown(text);
    match ty {
        Type::Date => format!("Invalid date: '{text}'"),
        Type::Time => format!("Invalid time string \"{text}\""),
        Type::DateTime => format!("Invalid datetime string \"{text}\""),
        _ => format!("Invalid timestamp: '{text}'"),
    }
}

#[derive(PartialEq)]
enum Seconds {
    Required,
    Optional,
}

#[inline]
fn read_date(cursor: &mut Cursor, separators: &[u8]) -> Option<i32> {
    let year = cursor.number(4..=4)?;
    let separator = cursor.one_of(separators)?;
    let month = cursor.number(1..=2)?;
    cursor.one_of(&[separator])?;
    calendar::checked_days_from_civil(year as i32, month, cursor.number(1..=2)?)
}

#[inline]
fn read_clock(cursor: &mut Cursor, seconds: Seconds) -> Option<Clock> {
    let hour = cursor.number(1..=2)?;
    cursor.one_of(b":")?;
    let mut clock = Clock { hour, minute: cursor.number(1..=2)?, ..Clock::default() };
    if cursor.eat(b':') {
        clock.second = cursor.number(1..=2)?;
        if cursor.eat(b'.') {
            clock.nanosecond = cursor.nanoseconds(1..=6)?;
        }
    } else if seconds == Seconds::Required {
        return None;
    }
    clock.checked()
}

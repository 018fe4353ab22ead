//! Writes a moment by a pattern.

use std::fmt::Write;

use loadbay_schema::calendar::{
    MICROS_PER_MINUTE, MICROS_PER_SECOND, MONTH_NAMES, civil_from_days, split_days,
};

use super::{Element, Extension, Piece};
use crate::time::civil::{self, MONDAY, SUNDAY, WEEKDAY_NAMES, days_since};

/// A moment as a calendar and a clock in some zone show it.
pub(in crate::time) struct Local {
    instant: i64,
    /// Since 1970.
    pub(in crate::time) days: i32,
    pub(in crate::time) year: i32,
    pub(in crate::time) month: i32,
    pub(in crate::time) day: i32,
    pub(in crate::time) hour: i32,
    pub(in crate::time) minute: i32,
    pub(in crate::time) second: i32,
    pub(in crate::time) offset_sign: char,
    pub(in crate::time) offset_hours: i64,
    pub(in crate::time) offset_minutes: i64,
}

impl Local {
    pub(in crate::time) fn new(instant: i64, minutes_east: i64) -> Self {
        let (days, time) = split_days(instant + minutes_east * MICROS_PER_MINUTE);
        let ((year, month, day), seconds) =
            (civil_from_days(days), (time / MICROS_PER_SECOND) as i32);
        Self {
            instant,
            days,
            year,
            month: month as i32,
            day: day as i32,
            hour: seconds / 3600,
            minute: seconds / 60 % 60,
            second: seconds % 60,
            offset_sign: if minutes_east < 0 { '-' } else { '+' },
            offset_hours: minutes_east.abs() / 60,
            offset_minutes: minutes_east.abs() % 60,
        }
    }

    pub(in crate::time) fn month_name(&self) -> &'static str {
        MONTH_NAMES[self.month as usize - 1]
    }

    pub(in crate::time) fn weekday_name(&self) -> &'static str {
        WEEKDAY_NAMES[days_since(SUNDAY, self.days) as usize]
    }

    pub(in crate::time) fn day_of_year(&self) -> i32 {
        civil::days_into_year(self.days) + 1
    }

    pub(in crate::time) fn hour_of_twelve(&self) -> i32 {
        (self.hour + 11) % 12 + 1
    }

    pub(in crate::time) fn meridian(&self) -> &'static str {
        if self.hour < 12 { "AM" } else { "PM" }
    }

    /// The first `digits` after the seconds' decimal point.
    pub(in crate::time) fn fraction(&self, digits: usize) -> String {
        let micros = format!("{:06}", self.instant.rem_euclid(MICROS_PER_SECOND));
        format!("{micros:0<digits$.digits$}")
    }

    pub(super) fn text(&self, pieces: &[Piece<'_>]) -> String {
        let mut out = String::with_capacity(2 * pieces.len());
        for piece in pieces {
            match piece {
                Piece::Text(character) => out.push(*character),
                Piece::Foreign(written) => out.push_str(written),
                Piece::Element(element) => {
                    self.write(*element, &mut out).expect("a String takes any text");
                }
            }
        }
        out
    }

    fn write(&self, element: Element<'_>, out: &mut String) -> std::fmt::Result {
        let Element { flag, width, .. } = element;
        if let Some((number, digits)) = self.number(element) {
            let spaces = flag.map_or("ekl".contains(element.letter), |flag| flag == b'_');
            return match width.unwrap_or(0).max(if flag == Some(b'-') { 0 } else { digits }) {
                width if spaces => write!(out, "{number:width$}"),
                width => write!(out, "{number:0width$}"),
            };
        }
        match (self.word(element), width.unwrap_or(0)) {
            (None, _) => out.write_str(element.written),
            (Some(word), width) if flag == Some(b'^') => {
                write!(out, "{:>width$}", word.to_ascii_uppercase())
            }
            (Some(word), width) => write!(out, "{word:>width$}"),
        }
    }

    /// The element's value and its usual number of digits, if it is a plain number.
    fn number(&self, element: Element<'_>) -> Option<(i32, usize)> {
        let days = self.days;
        Some(match (element.extension, element.letter) {
            (Extension::Digits(4), 'Y') => (self.year, 4),
            (Extension::Digits(_) | Extension::Full, _) => return None,
            (_, 'Y') => (self.year, 1),
            (_, 'C') => (self.year / 100, 2),
            (_, 'y') => (self.year % 100, 2),
            (_, 'G') => (civil::iso_year(days), 1),
            (_, 'g') => (civil::iso_year(days) % 100, 2),
            (_, 'Q') => ((self.month + 2) / 3, 1),
            (_, 'm') => (self.month, 2),
            (_, 'U') => (civil::week_of_year(SUNDAY, days), 2),
            (_, 'W') => (civil::week_of_year(MONDAY, days), 2),
            (_, 'V') => (civil::iso_week(days), 2),
            (_, 'j') => (self.day_of_year(), 3),
            (_, 'J') => (days - civil::iso_year_start(civil::iso_year(days)) + 1, 3),
            (_, 'd' | 'e') => (self.day, 2),
            (_, 'w') => (days_since(SUNDAY, days), 1),
            (_, 'u') => (days_since(MONDAY, days) + 1, 1),
            (_, 'H' | 'k') => (self.hour, 2),
            (_, 'I' | 'l') => (self.hour_of_twelve(), 2),
            (_, 'M') => (self.minute, 2),
            (_, 'S') => (self.second, 2),
            _ => return None,
        })
    }

    fn word(&self, element: Element<'_>) -> Option<String> {
        let (sign, hours, minutes) = (self.offset_sign, self.offset_hours, self.offset_minutes);
        let fraction = || match element.extension {
            Extension::Digits(digits) => self.fraction(digits),
            _ => self.fraction(6).trim_end_matches('0').to_owned(),
        };
        Some(match (element.extension, element.letter) {
            (_, 'S') => format!("{:02}.{}", self.second, fraction()).trim_end_matches('.').into(),
            (Extension::Digits(_), 'f') => fraction(),
            (Extension::Full, 'f') => format!("{:0<1}", fraction()),
            (Extension::Full, 'z') => format!("{sign}{hours:02}:{minutes:02}:00"),
            (Extension::Plain, 'z') => format!("{sign}{hours:02}:{minutes:02}"),
            (Extension::Digits(_) | Extension::Full, _) => return None,
            (_, 'z') => format!("{sign}{hours:02}{minutes:02}"),
            (_, 'Z') if minutes != 0 => format!("UTC{sign}{hours:02}{minutes:02}"),
            (_, 'Z') if hours != 0 => format!("UTC{sign}{hours}"),
            (_, 'Z') => "UTC".into(),
            (_, 's') => self.instant.div_euclid(MICROS_PER_SECOND).to_string(),
            (_, 'A') => self.weekday_name().into(),
            (_, 'a') => self.weekday_name()[..3].into(),
            (_, 'B') => self.month_name().into(),
            (_, 'b' | 'h') => self.month_name()[..3].into(),
            (_, 'p') => self.meridian().into(),
            (_, 'P') => self.meridian().to_ascii_lowercase(),
            _ => return None,
        })
    }
}

//! Reads a moment by a pattern.

use std::ops::RangeInclusive;

use loadbay_schema::calendar::{
    MICROS_PER_MINUTE, MICROS_PER_SECOND, MONTH_NAMES, civil_from_days, days_from_civil,
    days_in_month,
};
use loadbay_schema::text::{Cursor, shown};

use super::{Element, Extension, Piece};
use crate::Fallible;
use crate::time::civil::{self, MONDAY, SUNDAY, WEEKDAY_NAMES, days_since, midnight};
use crate::time::zone::Zones;

const OUT_OF_RANGE: &str = "Out-of-range datetime field in parsing function";
const MAX_MINUTES_EAST: i64 = 14 * 60;

/// A value and the position of its element. Where elements overlap, the later one counts.
type Placed = Option<(usize, i32)>;

/// What the elements have read so far.
#[derive(Default)]
struct Fields<'a> {
    year: Placed,
    century: Option<i32>,
    year_of_century: Option<i32>,
    month: Placed,
    day: Placed,
    day_of_year: Placed,
    week: Placed,
    first_weekday: i32,
    weekday: Option<i32>,
    iso_year: Option<i32>,
    iso_week: Placed,
    iso_day: Placed,
    hour: i32,
    is_twelve_hour: bool,
    is_afternoon: bool,
    minute: i32,
    second: i32,
    micros: i64,
    unix_seconds: Option<i64>,
    zone: Option<&'a str>,
    minutes_east: Option<i64>,
}

/// The instant that `text` names. Without a zone anywhere, that is also its civil time.
pub(super) fn moment<'a>(
    text: &'a str,
    pieces: &[Piece<'_>],
    zone: Option<&'a str>,
    zones: &mut Zones<'a>,
) -> Fallible<i64> {
    let failed = || format!("Failed to parse input string {:?}", shown(text));
    let (mut cursor, mut fields) = (Cursor::new(text.trim_ascii()), Fields::default());
    for (position, piece) in pieces.iter().enumerate() {
        match (piece, cursor.rest.chars().next()) {
            (Piece::Text(space), _) if space.is_ascii_whitespace() => skip_spaces(&mut cursor),
            (&Piece::Text(wanted), Some(found)) if found != wanted => {
                return Err(format!(
                    "Mismatch between format character '{wanted}' and string character '{found}'"
                ));
            }
            (Piece::Text(_), Some(found)) => cursor.rest = &cursor.rest[found.len_utf8()..],
            (&Piece::Element(element), _) => {
                let is_packed = matches!(pieces.get(position + 1), Some(Piece::Element(_)));
                fields.read(&mut cursor, element, position, is_packed).ok_or_else(failed)?;
            }
            _ => return Err(failed()),
        }
    }
    if !cursor.rest.is_empty() {
        return Err(failed());
    }
    let instant = match (fields.unix_seconds, fields.minutes_east) {
        (Some(seconds), _) => seconds.saturating_mul(MICROS_PER_SECOND),
        (None, Some(east)) if east.abs() > MAX_MINUTES_EAST => {
            return Err("Timezone offset out of valid range -14:00 to +14:00".into());
        }
        (None, Some(east)) => fields.civil()? - east * MICROS_PER_MINUTE,
        (None, None) => zones.instant(fields.civil()?, fields.zone.or(zone))?,
    };
    Ok(civil::checked(instant).ok_or("Invalid result from parsing function")?)
}

fn skip_spaces(cursor: &mut Cursor<'_>) {
    cursor.rest = cursor.rest.trim_ascii_start();
}

/// The position among `names` of one that comes next, whole or as its first three letters.
fn name_among(cursor: &mut Cursor<'_>, names: &[&str]) -> Option<i32> {
    let position =
        names.iter().position(|name| cursor.eat_word(name) || cursor.eat_word(&name[..3]));
    position.map(|position| position as i32)
}

impl<'a> Fields<'a> {
    /// `is_packed` says that another element follows at once, which a year must leave digits for.
    fn read(
        &mut self,
        cursor: &mut Cursor<'a>,
        Element { extension, letter, .. }: Element<'_>,
        position: usize,
        is_packed: bool,
    ) -> Option<()> {
        if "eIkl".contains(letter) {
            skip_spaces(cursor);
        }
        let mut number = |digits: usize, range: RangeInclusive<i32>| {
            cursor.number(1..=digits).map(|it| it as i32).filter(|it| range.contains(it))
        };
        let (placed, spare) = (|value| Some((position, value)), usize::from(!is_packed));
        match (extension, letter) {
            (_, 'S') => {
                self.second = number(2, 0..=60)?;
                self.read_fraction(cursor, extension)?;
            }
            (Extension::Digits(4), 'Y') => self.set_year(position, cursor.number(4..=4)? as i32),
            (Extension::Digits(_) | Extension::Full, _) => return None,
            (_, 'Y') => self.set_year(position, number(4 + spare, 0..=10_000)?),
            (_, 'C' | 'y') => {
                match letter {
                    'C' => self.century = Some(number(2 + spare, 0..=100)?),
                    _ => self.year_of_century = Some(number(2, 0..=99)?),
                }
                let end = self.year_of_century.unwrap_or(0);
                self.year = placed(self.century.map_or(nearest_year(end), |it| it * 100 + end));
            }
            (_, 'G') => self.iso_year = Some(number(9, 0..=10_000)?),
            (_, 'g') => self.iso_year = Some(nearest_year(number(2, 0..=99)?)),
            (_, 'Q') => (self.month, self.day) = (placed(number(1, 1..=4)? * 3 - 2), placed(1)),
            (_, 'm') => self.month = placed(number(2, 1..=12)?),
            (_, 'B' | 'b' | 'h') => self.month = placed(name_among(cursor, &MONTH_NAMES)? + 1),
            (_, 'U') => (self.week, self.first_weekday) = (placed(number(2, 0..=53)?), SUNDAY),
            (_, 'W') => (self.week, self.first_weekday) = (placed(number(2, 0..=53)?), MONDAY),
            (_, 'V') => self.iso_week = placed(number(2, 1..=53)?),
            (_, 'j') => self.day_of_year = placed(number(3, 1..=366)?),
            (_, 'J') => self.iso_day = placed(number(3, 1..=371)?),
            (_, 'd' | 'e') => self.day = placed(number(2, 1..=31)?),
            (_, 'A' | 'a') => self.weekday = Some(name_among(cursor, &WEEKDAY_NAMES)?),
            (_, 'w') => self.weekday = Some(number(1, 0..=6)?),
            (_, 'u') => self.weekday = Some(number(1, 1..=7)? % 7),
            (_, 'H' | 'k') => (self.hour, self.is_twelve_hour) = (number(2, 0..=23)?, false),
            (_, 'I' | 'l') => (self.hour, self.is_twelve_hour) = (number(2, 1..=12)? % 12, true),
            (_, 'M') => self.minute = number(2, 0..=59)?,
            (_, 'p' | 'P') => {
                self.is_afternoon = *["AM", "PM"].iter().find(|it| cursor.eat_word(it))? == "PM";
            }
            (_, 's') => {
                let sign = if cursor.eat(b'-') { -1 } else { 1 };
                self.unix_seconds = Some(sign * cursor.digits().parse::<i64>().ok()?);
            }
            (_, 'z') => self.minutes_east = Some(offset(cursor, extension == Extension::Plain)?),
            (_, 'Z') => {
                let name = cursor.rest.split(|it: char| it.is_ascii_whitespace()).next()?;
                cursor.rest = &cursor.rest[name.len()..];
                (self.zone, self.minutes_east) = (Some(name), None);
            }
            _ => return None,
        }
        Some(())
    }

    fn set_year(&mut self, position: usize, year: i32) {
        (self.year, self.century, self.year_of_century) = (Some((position, year)), None, None);
    }

    /// As in BigQuery, `%E*S` reads any number of digits and keeps six.
    fn read_fraction(&mut self, cursor: &mut Cursor<'_>, extension: Extension) -> Option<()> {
        let most = match extension {
            Extension::Digits(7..) => return None,
            Extension::Digits(digits @ 1..) => digits,
            Extension::Full => 6,
            _ => return Some(()),
        };
        if cursor.eat(b'.') {
            self.micros = (cursor.nanoseconds(1..=most)? / 1000).into();
            if extension == Extension::Full {
                cursor.digits();
            }
        }
        Some(())
    }

    fn civil(&self) -> Fallible<i64> {
        let gregorian = [self.year, self.month, self.day, self.day_of_year, self.week];
        let days = match self.iso_year {
            Some(year) if gregorian.iter().all(Option::is_none) => self.iso_date(year)?,
            _ => self.date()?,
        };
        let hour = self.hour + if self.is_twelve_hour && self.is_afternoon { 12 } else { 0 };
        let time = civil::time_of_day(hour.into(), self.minute.into(), self.second.into());
        // A leap second is the start of the next minute.
        Ok(midnight(days) + time + if self.second == 60 { 0 } else { self.micros })
    }

    /// A `week` counts unless a `day` of the year says as much and comes later, or says more.
    fn deciding_week(&self, week: Placed, day: Placed) -> Placed {
        week.filter(|_| day.is_none() || week > day && self.weekday.is_some())
    }

    fn days_into_week(&self, first: i32) -> i32 {
        self.weekday.map_or(0, |weekday| (weekday - first).rem_euclid(7))
    }

    fn iso_date(&self, year: i32) -> Fallible<i32> {
        let days = civil::iso_year_start(year)
            + match self.deciding_week(self.iso_week, self.iso_day) {
                Some((_, week)) => 7 * (week - 1) + self.days_into_week(MONDAY),
                None => self.iso_day.map_or(0, |(_, day)| day - 1),
            };
        Ok((civil::iso_year(days) == year).then_some(days).ok_or(OUT_OF_RANGE)?)
    }

    fn date(&self) -> Fallible<i32> {
        let mut parts = [self.year, self.month, self.day];
        let value = |part: Placed, default| part.map_or(default, |(_, value)| value);
        if let Some((position, days)) = self.counted_date(value(self.year, 1970))? {
            let (year, month, day) = civil_from_days(days);
            for (part, counted) in parts.iter_mut().zip([year, month as i32, day as i32]) {
                *part = (*part).max(Some((position, counted)));
            }
        }
        let (year, month, day) = (value(parts[0], 1970), value(parts[1], 1), value(parts[2], 1));
        let (month, day) = (month as u32, day as u32);
        let days = (day <= days_in_month(year, month)).then(|| days_from_civil(year, month, day));
        Ok(days.ok_or(OUT_OF_RANGE)?)
    }

    /// The date that a week or a day of `year` gives, as days since 1970.
    fn counted_date(&self, year: i32) -> Fallible<Placed> {
        let (first, last) = (days_from_civil(year, 1, 1), days_from_civil(year, 12, 31));
        let Some((position, week)) = self.deciding_week(self.week, self.day_of_year) else {
            return match self.day_of_year.map(|(position, day)| (position, first + day - 1)) {
                Some((_, days)) if days > last => Err(format!("Year {year} has no day 366")),
                date => Ok(date),
            };
        };
        let [first_week, last_week] =
            [first, last].map(|days| civil::week_of_year(self.first_weekday, days));
        if !(first_week..=last_week).contains(&week) {
            return Err(format!("Week number {week} is invalid for year {year}"));
        }
        let start = first - days_since(self.first_weekday, first) + 7 * (week - first_week);
        Ok(Some((position, start + self.days_into_week(self.first_weekday))))
    }
}

/// The year from 1969 to 2068 that ends in two digits.
fn nearest_year(end: i32) -> i32 {
    end + if end < 69 { 2000 } else { 1900 }
}

/// Minutes east of UTC, from `+HH[MM]` or, if it may be `extended`, also `+HH:MM` or `Z`.
fn offset(cursor: &mut Cursor<'_>, extended: bool) -> Option<i64> {
    if extended && cursor.eat(b'Z') {
        return Some(0);
    }
    let sign = if cursor.one_of(b"+-")? == b'-' { -1 } else { 1 };
    let hours = cursor.number(2..=2)?;
    let minutes = match extended && cursor.eat(b':') {
        true => cursor.number(2..=2)?,
        false => cursor.number(2..=2).unwrap_or(0),
    };
    (minutes < 60).then(|| sign * i64::from(hours * 60 + minutes))
}

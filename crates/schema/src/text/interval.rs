//! INTERVAL text: `Y-M D H:M:S[.F]`, a run of those fields, or an ISO 8601 duration.

use std::fmt;
use std::ops::RangeInclusive;

use super::cursor::Cursor;
use super::shown;
use crate::calendar::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};

const MAX_YEARS: i64 = 10_000;
const MAX_DAYS: i64 = 366 * MAX_YEARS;

/// Months, days and microseconds, before their range is checked.
type Amounts = [i128; 3];

/// For each of [`Interval::FIELDS`]: the mark before it, the amount that it adds to, and its unit.
const LAYOUT: [(u8, usize, i64); 6] = [
    (b' ', 0, 12),
    (b'-', 0, 1),
    (b' ', 1, 1),
    (b' ', 2, MICROS_PER_HOUR),
    (b':', 2, MICROS_PER_MINUTE),
    (b':', 2, MICROS_PER_SECOND),
];
const SECOND: usize = LAYOUT.len() - 1;

/// The three parts never carry into each other, and each has its own sign. It displays as it is
/// stored.
#[derive(Debug, Clone, Copy, Default)]
pub struct Interval {
    pub months: i64,
    pub days: i64,
    pub micros: i64,
}

impl Interval {
    pub const FIELDS: [&str; 6] = ["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"];

    pub fn new(months: i128, days: i128, micros: i128) -> Result<Self, String> {
        let within = |name: &str, amount: i128, max: i64| {
            i64::try_from(amount).ok().filter(|it| (-max..=max).contains(it)).ok_or_else(|| {
                format!("Interval field {name} '{amount}' is out of range -{max} to {max}")
            })
        };
        Ok(Self {
            months: within("months", months, 12 * MAX_YEARS)?,
            days: within("days", days, MAX_DAYS)?,
            micros: within("micros", micros, MAX_DAYS * MICROS_PER_DAY)?,
        })
    }

    /// Reads all six fields, or a duration.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::checked(text, complete(text))
    }

    /// Reads the fields at these positions among [`Self::FIELDS`].
    pub fn parse_fields(text: &str, fields: RangeInclusive<usize>) -> Result<Self, String> {
        Self::checked(text, run(text, fields))
    }

    /// Also reads a shorter run of fields, if only one has that shape.
    pub(super) fn cast(text: &str) -> Result<Self, String> {
        let partial = || {
            let runs = (0..=SECOND).flat_map(|last| (0..last).map(move |first| first..=last));
            let mut readings = runs.filter_map(|fields| run(text, fields));
            readings.next().filter(|_| readings.next().is_none())
        };
        Self::checked(text, complete(text).or_else(partial))
    }

    fn checked(text: &str, amounts: Option<Amounts>) -> Result<Self, String> {
        let [months, days, micros] =
            amounts.ok_or_else(|| format!("Invalid INTERVAL value '{}'", shown(text)))?;
        Self::new(months, days, micros)
            .map_err(|_| format!("Value {} is out of range of INTERVAL", shown(text)))
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let split = |part: i64| (if part < 0 { "-" } else { "" }, part.abs());
        let ((month_sign, months), (sign, micros)) = (split(self.months), split(self.micros));
        let seconds = micros / MICROS_PER_SECOND;
        write!(f, "{month_sign}{}-{} {} ", months / 12, months % 12, self.days)?;
        write!(f, "{sign}{}:{}:{}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        match micros % MICROS_PER_SECOND {
            0 => Ok(()),
            fraction if fraction % 1000 == 0 => write!(f, ".{:03}", fraction / 1000),
            fraction => write!(f, ".{fraction:06}"),
        }
    }
}

fn complete(text: &str) -> Option<Amounts> {
    match text.trim_ascii().strip_prefix('P') {
        Some(duration) => Cursor::whole(duration, iso),
        None => run(text, 0..=SECOND),
    }
}

/// A sign holds for all fields up to the next space.
fn run(text: &str, fields: RangeInclusive<usize>) -> Option<Amounts> {
    Cursor::whole(text.trim_ascii(), |cursor| {
        let (mut amounts, mut factor, first) = (Amounts::default(), 1, *fields.start());
        for field in fields {
            let (mark, amount, unit) = LAYOUT[field];
            if field > first {
                cursor.one_of(&[mark])?;
            }
            if field == first || mark == b' ' {
                factor = sign(cursor);
            }
            amounts[amount] += factor * whole(cursor)? * i128::from(unit);
            if field == SECOND {
                amounts[amount] += factor * fraction(cursor, b".")?;
            }
        }
        Some(amounts)
    })
}

fn iso(cursor: &mut Cursor) -> Option<Amounts> {
    let (mut amounts, mut in_time) = (Amounts::default(), false);
    loop {
        in_time = in_time || cursor.eat(b'T');
        let (sign, count, fraction) = (sign(cursor), whole(cursor)?, fraction(cursor, b".,")?);
        let (amount, unit) = match (in_time, cursor.one_of(b"YMWDHS")?, fraction) {
            (false, b'Y', 0) => (0, 12),
            (false, b'M', 0) => (0, 1),
            (false, b'W', 0) => (1, 7),
            (false, b'D', 0) => (1, 1),
            (true, b'H', 0) => (2, MICROS_PER_HOUR),
            (true, b'M', 0) => (2, MICROS_PER_MINUTE),
            (true, b'S', _) => (2, MICROS_PER_SECOND),
            _ => return None,
        };
        amounts[amount] += sign * (count * i128::from(unit) + fraction);
        if cursor.rest.is_empty() {
            return Some(amounts);
        }
    }
}

fn sign(cursor: &mut Cursor) -> i128 {
    if cursor.one_of(b"+-") == Some(b'-') { -1 } else { 1 }
}

fn whole(cursor: &mut Cursor) -> Option<i128> {
    cursor.digits().parse::<i64>().ok().map(i128::from)
}

/// The microseconds after one of the decimal `marks`, if there is one.
fn fraction(cursor: &mut Cursor, marks: &[u8]) -> Option<i128> {
    let nanos = if cursor.one_of(marks).is_some() { cursor.nanoseconds(1..=9)? } else { 0 };
    nanos.is_multiple_of(1000).then(|| (nanos / 1000).into())
}

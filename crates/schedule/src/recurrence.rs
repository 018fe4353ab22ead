//! What both grammars mean: some days, and some times in each.

use std::str::FromStr;

use jiff::civil::Date;
use loadbay_schema::{Error, Result};

use crate::{cron, english};

pub(crate) const DAY: i64 = 86_400;
const MAX_BYTES: usize = 1000;

/// A schedule in BigQuery's syntax or in cron's.
#[derive(Debug, Clone)]
pub struct Recurrence {
    pub(crate) days: Days,
    pub(crate) times: Times,
    pub(crate) is_cron: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Times {
    /// This many seconds apart, whatever the clocks show, unless they make whole days.
    Elapsed(i64),
    /// When the clocks show one of these seconds of the day, which are sorted.
    Clock(Vec<i64>),
}

/// A set of numbers below 64.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Set(u64);

impl Set {
    pub(crate) const ALL: Self = Self(u64::MAX);

    pub(crate) fn has(self, number: i8) -> bool {
        self.0 >> number & 1 == 1
    }

    pub(crate) fn below(self, end: i8) -> impl Iterator<Item = i64> {
        (0..end).filter(move |&number| self.has(number)).map(i64::from)
    }
}

impl FromIterator<u8> for Set {
    fn from_iter<I: IntoIterator<Item = u8>>(numbers: I) -> Self {
        Self(numbers.into_iter().fold(0, |set, number| set | 1 << number))
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Days {
    /// January is 1.
    pub(crate) months: Set,
    /// From 1, or [`Self::LAST`].
    pub(crate) of_month: Set,
    /// Sunday is 0.
    pub(crate) weekdays: Set,
    /// Which of the month's such weekdays, from 1.
    pub(crate) ordinals: Set,
    /// Whether a day needs only one of `of_month` and `weekdays`.
    pub(crate) takes_either: bool,
}

impl Days {
    pub(crate) const LAST: u8 = 0;
    pub(crate) const ALL: Self = Self {
        months: Set::ALL,
        of_month: Set::ALL,
        weekdays: Set::ALL,
        ordinals: Set::ALL,
        takes_either: false,
    };

    pub(crate) fn has(&self, date: Date) -> bool {
        let by_number = self.of_month.has(date.day())
            || self.of_month.has(Self::LAST as i8) && date == date.last_of_month();
        let by_weekday = self.weekdays.has(date.weekday().to_sunday_zero_offset())
            && self.ordinals.has((date.day() + 6) / 7);
        let fits = if self.takes_either { by_number | by_weekday } else { by_number & by_weekday };
        fits && self.months.has(date.month())
    }
}

impl Recurrence {
    pub fn is_cron(&self) -> bool {
        self.is_cron
    }

    /// The fewest seconds between two runs, daylight saving aside.
    pub fn shortest_gap(&self) -> i64 {
        match &self.times {
            Times::Elapsed(seconds) => *seconds,
            Times::Clock(times) => {
                let next = times.iter().skip(1).copied().chain(times.first().map(|it| it + DAY));
                next.zip(times).map(|(next, time)| next - time).min().unwrap_or(DAY)
            }
        }
    }
}

impl FromStr for Recurrence {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::invalid(format!("A schedule has at most {MAX_BYTES} bytes")));
        }
        let lower = text.to_ascii_lowercase();
        let lower = Vec::from_iter(lower.split(',').map(str::trim)).join(",");
        let words = Vec::from_iter(lower.split_whitespace());
        let is_cron = cron::claims(&words);
        let parsed = if is_cron { cron::parse(&words) } else { english::parse(&words) };
        let (days, times) =
            parsed.map_err(|why| Error::invalid(format!("Invalid schedule \"{text}\": {why}")))?;
        Ok(Self { days, times, is_cron })
    }
}

/// Its error completes "Invalid schedule: ...".
pub(crate) type Parsed<T> = Result<T, String>;

pub(crate) fn weekday(word: &str) -> Option<u8> {
    let names = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
    position(word, &names)
}

pub(crate) fn month(word: &str) -> Option<u8> {
    #[rustfmt::skip]
    let names = [
        "january", "february", "march", "april", "may", "june", "july", "august", "september",
        "october", "november", "december",
    ];
    position(word, &names).map(|index| index + 1)
}

/// A name may be cut to three letters or more.
fn position(word: &str, names: &[&str]) -> Option<u8> {
    (0..).zip(names).find(|(_, name)| word.len() >= 3 && name.starts_with(word)).map(|it| it.0)
}

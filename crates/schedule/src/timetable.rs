//! From a recurrence to the instants of its runs.

use std::iter;

use jiff::civil::{Date, Time};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use crate::Recurrence;
use crate::recurrence::{DAY, Times};

/// A fifth Monday of February can be 40 years from the next.
const SEARCHED_DAYS: usize = 41 * 366;

/// Run times are whole seconds.
#[derive(Debug, Clone)]
pub struct Timetable {
    pub recurrence: Recurrence,
    pub zone: TimeZone,
    /// Intervals are counted from here, forwards and backwards.
    pub origin: Timestamp,
}

impl Timetable {
    /// The run times from `start` on.
    pub fn times_from(&self, start: Timestamp) -> impl Iterator<Item = Timestamp> + '_ {
        let first = self.first_from(start.as_second() + i64::from(start.subsec_nanosecond() > 0));
        iter::successors(first, |time| self.first_from(time.as_second() + 1))
    }

    /// The last run time from `start` to `end`, both included. It does not visit all the others.
    pub fn last_between(&self, start: Timestamp, end: Timestamp) -> Option<Timestamp> {
        let mut window = SignedDuration::from_secs(1);
        loop {
            let from = end.checked_sub(window).map_or(start, |from| from.max(start));
            let last = self.times_from(from).take_while(|time| *time <= end).last();
            if last.is_some() || from == start {
                return last;
            }
            window *= 2;
        }
    }

    fn first_from(&self, start: i64) -> Option<Timestamp> {
        match &self.recurrence.times {
            Times::Elapsed(step) => self.first_step(start, *step),
            Times::Clock(times) => {
                // A time that the clocks skipped may have been put off past midnight.
                let first = self.date(start - DAY)?;
                let dates = iter::successors(Some(first), |date| date.tomorrow().ok());
                let mut dates =
                    dates.take(SEARCHED_DAYS).filter(|it| self.recurrence.days.has(*it));
                instant(dates.find_map(|date| self.first_on(date, times, start))?)
            }
        }
    }

    fn first_step(&self, mut start: i64, step: i64) -> Option<Timestamp> {
        for _ in 0..SEARCHED_DAYS {
            let time = match step % DAY {
                0 => self.first_of_days(start, step / DAY)?,
                _ => start + (self.origin.as_second() - start).rem_euclid(step),
            };
            let date = self.date(time)?;
            if self.recurrence.days.has(date) {
                return instant(time);
            }
            let next_day = date.tomorrow().ok()?.to_zoned_datetime(self.zone.clone()).ok()?;
            start = next_day.timestamp().as_second().max(time + 1);
        }
        None
    }

    /// Whole days keep the origin's time of day, so that no run date is skipped or comes twice.
    fn first_of_days(&self, start: i64, days: i64) -> Option<i64> {
        let origin = self.origin.as_second();
        let shown = self.zone.to_datetime(instant(origin)?);
        let at = |steps: i64| match steps {
            // The clocks may show it twice.
            0 => Some(origin),
            _ => {
                let shown = shown.checked_add(SignedDuration::from_secs(steps * days * DAY));
                Some(self.zone.to_timestamp(shown.ok()?).ok()?.as_second())
            }
        };
        let before = (start - origin).div_euclid(days * DAY);
        (before..=before + 2).filter_map(at).find(|&time| time >= start)
    }

    fn first_on(&self, date: Date, times: &[i64], start: i64) -> Option<i64> {
        let midnight = date.to_datetime(Time::midnight());
        let base = Offset::UTC.to_timestamp(midnight).ok()?.as_second();
        let at = |time: i64, offset: Offset| base + time - i64::from(offset.seconds());
        let offset = self.zone.to_offset(instant(base - DAY)?);
        if offset == self.zone.to_offset(instant(base + 2 * DAY)?) {
            let index = times.partition_point(|&time| at(time, offset) < start);
            return Some(at(*times.get(index)?, offset));
        }

        // What runs in every hour keeps its pace when the clocks change. Anything else runs once.
        let keeps_pace = (0..24).all(|hour| times.iter().any(|time| time / 3600 == hour));
        let instants = times.iter().flat_map(|&time| {
            let shown = midnight + SignedDuration::from_secs(time);
            let offsets = match self.zone.to_ambiguous_timestamp(shown).offset() {
                AmbiguousOffset::Unambiguous { offset } => [Some(offset), None],
                AmbiguousOffset::Gap { before, .. } => [(!keeps_pace).then_some(before), None],
                AmbiguousOffset::Fold { before, after } => {
                    [Some(before), keeps_pace.then_some(after)]
                }
            };
            offsets.into_iter().flatten().map(move |offset| at(time, offset))
        });
        instants.filter(|&time| time >= start).min()
    }

    fn date(&self, second: i64) -> Option<Date> {
        Some(self.zone.to_datetime(instant(second)?).date())
    }
}

fn instant(second: i64) -> Option<Timestamp> {
    Timestamp::from_second(second).ok()
}

//! Time zones as arguments.

use jiff::tz::TimeZone;
use loadbay_schema::calendar::{MICROS_PER_MINUTE, civil_to_instant, instant_to_civil};
use loadbay_schema::text::{parse_time_zone, shown};

use crate::Fallible;
use crate::memo::Memo;

/// Converts in the zone that each row names, or in UTC where none is named.
pub(super) struct Zones<'a>(Memo<&'a str, TimeZone>);

impl<'a> Zones<'a> {
    pub(super) fn new() -> Self {
        Self(Memo::new())
    }

    pub(super) fn get(&mut self, name: Option<&'a str>) -> Fallible<&TimeZone> {
        static UTC: TimeZone = TimeZone::UTC;
        let find = |name| {
            parse_time_zone(name).ok_or_else(|| format!("Invalid time zone: {}", shown(name)))
        };
        name.map_or(Ok(&UTC), |name| self.0.get(name, find))
    }

    /// The result can lie just outside DATETIME's range.
    pub(super) fn civil(&mut self, instant: i64, name: Option<&'a str>) -> Fallible<i64> {
        name.map_or(Ok(instant), |_| Ok(instant_to_civil(instant, self.get(name)?)))
    }

    /// The result can lie just outside TIMESTAMP's range.
    pub(super) fn instant(&mut self, civil: i64, name: Option<&'a str>) -> Fallible<i64> {
        name.map_or(Ok(civil), |_| Ok(civil_to_instant(civil, self.get(name)?)))
    }

    /// Whole minutes east of UTC. Text has no place for the seconds of old local mean times.
    pub(super) fn minutes_east(&mut self, instant: i64, name: Option<&'a str>) -> Fallible<i64> {
        Ok((self.civil(instant, name)? - instant) / MICROS_PER_MINUTE)
    }
}

//! The proleptic Gregorian calendar and time zones, on the integers that columns store.
//!
//! An *instant* counts microseconds since the Unix epoch. A *civil* time counts them since
//! 1970-01-01 00:00:00 on some wall clock.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;

/// 0001-01-01.
pub const MIN_DATE: i32 = days_from_civil(1, 1, 1);
/// 9999-12-31.
pub const MAX_DATE: i32 = days_from_civil(9999, 12, 31);
/// The first TIMESTAMP, and the first DATETIME.
pub const MIN_TIMESTAMP: i64 = MIN_DATE as i64 * MICROS_PER_DAY;
/// The last TIMESTAMP, and the last DATETIME.
pub const MAX_TIMESTAMP: i64 = (MAX_DATE as i64 + 1) * MICROS_PER_DAY - 1;

pub const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The calendar repeats every era of 400 years, weekdays included.
const DAYS_PER_ERA: i64 = 146_097;
/// Days from 0000-03-01 to 1970-01-01. Counting from March puts leap days last in their year.
const EPOCH_FROM_MARCH: i64 = 719_468;

/// `month` counts from 1.
#[inline]
pub const fn days_in_month(year: i32, month: u32) -> u32 {
    match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// Days since 1970-01-01. The date is not checked.
#[inline]
pub const fn days_from_civil(year: i32, month: u32, day: u32) -> i32 {
    let (year, month) = (year as i64, month as i64);
    let (year, months_since_march) =
        if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let day_of_year = (153 * months_since_march + 2) / 5 + day as i64 - 1;
    (365 * year + leap_days + day_of_year - EPOCH_FROM_MARCH) as i32
}

/// The year, month and day that lie `days` after 1970-01-01.
#[inline]
pub const fn civil_from_days(days: i32) -> (i32, u32, u32) {
    // In quarter days, every century and every year within one has the same length.
    let quarters = 4 * (days as i64 + EPOCH_FROM_MARCH) + 3;
    let century = quarters.div_euclid(DAYS_PER_ERA);
    let quarters = quarters.rem_euclid(DAYS_PER_ERA) | 3;
    let year = (100 * century + quarters / 1461) as i32;
    let day_of_year = (quarters % 1461 / 4) as u32;
    let months_since_march = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * months_since_march + 2) / 5 + 1;
    let is_next_year = (months_since_march >= 10) as u32;
    (year + is_next_year as i32, months_since_march + 3 - 12 * is_next_year, day)
}

/// Days since 1970-01-01, if this is a date from 0001-01-01 to 9999-12-31.
#[inline]
pub const fn checked_days_from_civil(year: i32, month: u32, day: u32) -> Option<i32> {
    if matches!((year, month), (1..=9999, 1..=12)) && day >= 1 && day <= days_in_month(year, month)
    {
        Some(days_from_civil(year, month, day))
    } else {
        None
    }
}

/// Splits a civil time into days since 1970-01-01 and microseconds since midnight.
#[inline]
pub const fn split_days(civil: i64) -> (i32, i64) {
    (civil.div_euclid(MICROS_PER_DAY) as i32, civil.rem_euclid(MICROS_PER_DAY))
}

/// Whether `micros` is in the range of TIMESTAMP and DATETIME.
#[inline]
pub const fn in_range(micros: i64) -> bool {
    MIN_TIMESTAMP <= micros && micros <= MAX_TIMESTAMP
}

/// What clocks in `zone` show at `instant`. The result can lie just outside DATETIME's range.
pub fn instant_to_civil(instant: i64, zone: &TimeZone) -> i64 {
    instant.saturating_add(offset_micros(zone.to_offset(with_same_rules(instant))))
}

/// The instant at which clocks in `zone` show `civil`. It can lie just outside TIMESTAMP's range.
///
/// As in GoogleSQL, a time that occurs twice is the earlier one, and a time that is skipped moves
/// forward by the length of the gap.
pub fn civil_to_instant(civil: i64, zone: &TimeZone) -> i64 {
    let clock = Offset::UTC.to_datetime(with_same_rules(civil));
    let offset = match zone.to_ambiguous_timestamp(clock).offset() {
        AmbiguousOffset::Unambiguous { offset } => offset,
        AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => before,
    };
    civil.saturating_sub(offset_micros(offset))
}

pub(crate) fn offset_micros(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * MICROS_PER_SECOND
}

/// A moment under the same zone rules as `micros`. jiff's range ends on 9999-12-30, so the last
/// days are looked up one era earlier.
fn with_same_rules(micros: i64) -> Timestamp {
    let second = micros.div_euclid(MICROS_PER_SECOND);
    Timestamp::from_second(second)
        .or_else(|_| Timestamp::from_second(second - DAYS_PER_ERA * 86_400))
        .unwrap_or(if second < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

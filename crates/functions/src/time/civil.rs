//! Weeks, months and ISO years, on days and microseconds since 1970.

use loadbay_schema::calendar::{
    self, MICROS_PER_DAY, MICROS_PER_SECOND, civil_from_days, days_from_civil, days_in_month,
    split_days,
};

/// A weekday is its position here.
pub(super) const WEEKDAY_NAMES: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
pub(super) const SUNDAY: i32 = 0;
pub(super) const MONDAY: i32 = 1;

pub(super) fn midnight(days: i32) -> i64 {
    i64::from(days) * MICROS_PER_DAY
}

pub(super) fn time_of_day(hour: i64, minute: i64, second: i64) -> i64 {
    (hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND
}

/// `micros`, if a DATETIME or a TIMESTAMP can hold it.
pub(super) fn checked(micros: impl TryInto<i64>) -> Option<i64> {
    micros.try_into().ok().filter(|&micros| calendar::in_range(micros))
}

/// Days since the last `weekday`. 1970 began on a Thursday.
pub(super) fn days_since(weekday: i32, days: i32) -> i32 {
    (days + 4 - weekday).rem_euclid(7)
}

pub(super) fn days_into_year(days: i32) -> i32 {
    days - days_from_civil(civil_from_days(days).0, 1, 1)
}

/// The days before the year's `first` weekday are in week 0.
pub(super) fn week_of_year(first: i32, days: i32) -> i32 {
    (days_into_year(days) + 7 - days_since(first, days)) / 7
}

/// An ISO week starts on Monday and belongs to the year of its Thursday.
fn iso_thursday(days: i32) -> i32 {
    days - days_since(MONDAY, days) + 3
}

pub(super) fn iso_year(days: i32) -> i32 {
    civil_from_days(iso_thursday(days)).0
}

pub(super) fn iso_week(days: i32) -> i32 {
    days_into_year(iso_thursday(days)) / 7 + 1
}

pub(super) fn iso_year_start(year: i32) -> i32 {
    iso_thursday(days_from_civil(year, 1, 4)) - 3
}

/// Months since the January of year 0.
pub(super) fn month_number(days: i32) -> i32 {
    let (year, month, _) = civil_from_days(days);
    year * 12 + month as i32 - 1
}

/// That `day` of the month with this [`month_number`], or its last.
pub(super) fn day_in_month(number: i32, day: u32) -> i32 {
    let (year, month) = (number.div_euclid(12), number.rem_euclid(12) as u32 + 1);
    days_from_civil(year, month, day.min(days_in_month(year, month)))
}

/// `None` if the sum is out of range.
pub(super) fn add_months(civil: i64, months: i128) -> Option<i64> {
    let (days, time) = split_days(civil);
    let number = i32::try_from(i128::from(month_number(days)) + months).ok()?;
    (12..12 * 10_000)
        .contains(&number)
        .then(|| midnight(day_in_month(number, civil_from_days(days).2)) + time)
}

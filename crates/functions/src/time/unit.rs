//! The date parts by which moments are moved, counted and truncated.

use loadbay_schema::Type;
use loadbay_schema::calendar::{
    MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, split_days,
};

use super::civil::{self, MONDAY, SUNDAY, WEEKDAY_NAMES, midnight};
use crate::Fallible;

const MICROS_PER_WEEK: i64 = 7 * MICROS_PER_DAY;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    /// So many microseconds, up to a day.
    Fixed(i64),
    /// It starts on this weekday.
    Week(i32),
    Months(i32),
    IsoYear,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Add,
    Count,
    Truncate,
}

impl Unit {
    pub(super) const DAY: Self = Self::Fixed(MICROS_PER_DAY);
    pub(super) const MONTH: Self = Self::Months(1);

    pub(super) fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "MICROSECOND" => Self::Fixed(1),
            "MILLISECOND" => Self::Fixed(1000),
            "SECOND" => Self::Fixed(MICROS_PER_SECOND),
            "MINUTE" => Self::Fixed(MICROS_PER_MINUTE),
            "HOUR" => Self::Fixed(MICROS_PER_HOUR),
            "DAY" => Self::DAY,
            "WEEK" => Self::Week(SUNDAY),
            "ISOWEEK" => Self::Week(MONDAY),
            "MONTH" => Self::MONTH,
            "QUARTER" => Self::Months(3),
            "YEAR" => Self::Months(12),
            "ISOYEAR" => Self::IsoYear,
            _ => {
                let weekday = name.strip_prefix("WEEK(")?.strip_suffix(')')?;
                let first = WEEKDAY_NAMES.iter().position(|day| day.eq_ignore_ascii_case(weekday));
                Self::Week(first? as i32)
            }
        })
    }

    /// The unit called `name`, if `function` can use it on a `ty`.
    pub(super) fn of(name: &str, function: &str, ty: Type, purpose: Purpose) -> Fallible<Self> {
        let unit = Self::from_name(name);
        if unit.is_none() && !super::extract::is_part(name) {
            return Err(invalid_part(name));
        }
        let suits = |unit: &Self| match ty {
            _ if purpose == Purpose::Add && !unit.is_step() => false,
            Type::Date => !unit.is_within_day(),
            Type::Time => unit.is_within_day(),
            Type::Timestamp => purpose == Purpose::Truncate || matches!(unit, Self::Fixed(_)),
            _ => true,
        };
        unit.filter(suits).ok_or_else(|| {
            let ty = ty.sql_name();
            format!(
                "{function} does not support the {name} date part when the argument is {ty} type"
            )
        })
    }

    pub(super) fn is_within_day(self) -> bool {
        matches!(self, Self::Fixed(micros) if micros < MICROS_PER_DAY)
    }

    /// Whether it is a length of time, and not only a way to divide the calendar.
    pub(super) fn is_step(self) -> bool {
        matches!(self, Self::Fixed(_) | Self::Week(SUNDAY) | Self::Months(_))
    }

    /// `count` steps after `moment`, if that is in range. A TIME goes round the clock.
    pub(super) fn add(self, moment: i64, count: i128, ty: Type) -> Option<i64> {
        let after = |micros| i128::from(moment) + count * i128::from(micros);
        match self {
            Self::Fixed(micros) if ty == Type::Time => {
                Some(after(micros).rem_euclid(MICROS_PER_DAY.into()) as i64)
            }
            Self::Fixed(micros) => civil::checked(after(micros)),
            Self::Week(_) => civil::checked(after(MICROS_PER_WEEK)),
            Self::Months(months) => civil::add_months(moment, count * i128::from(months)),
            Self::IsoYear => None,
        }
    }

    /// Numbers the periods of this unit consecutively.
    pub(super) fn period(self, civil: i64) -> i64 {
        let days = split_days(civil).0;
        match self {
            Self::Fixed(micros) => civil.div_euclid(micros),
            Self::Week(first) => (days + 4 - first).div_euclid(7).into(),
            Self::Months(months) => (civil::month_number(days) / months).into(),
            Self::IsoYear => civil::iso_year(days).into(),
        }
    }

    /// When a [`Self::period`] starts, which can be just out of range.
    pub(super) fn start(self, period: i64) -> i64 {
        match self {
            Self::Fixed(micros) => period * micros,
            Self::Week(first) => period * MICROS_PER_WEEK + midnight(first - 4),
            Self::Months(months) => midnight(civil::day_in_month(period as i32 * months, 1)),
            Self::IsoYear => midnight(civil::iso_year_start(period as i32)),
        }
    }
}

pub(super) fn invalid_part(name: &str) -> String {
    format!("A valid date part name is required but found {name}")
}

//! SUM and AVG of intervals, whose parts add up separately.

use loadbay_schema::text::Interval;

use super::Aggregate;
use super::fold::{Fold, folding};
use super::state::{State, state};
use crate::Fallible;
use crate::time::interval::quotient;

pub(super) fn total() -> Aggregate {
    folding(|sum: &IntervalSum| sum.divided_by(1))
}

pub(super) fn mean() -> Aggregate {
    folding(|sum: &IntervalSum| sum.divided_by(sum.count))
}

state! {
    struct IntervalSum {
        months: i128,
        days: i128,
        micros: i128,
        count: i128,
    }
}

impl IntervalSum {
    fn divided_by(&self, divisor: i128) -> Fallible<Option<Interval>> {
        (self.count > 0)
            .then(|| quotient([self.months, self.days, self.micros], divisor))
            .transpose()
    }
}

impl Fold for IntervalSum {
    type Item = Interval;

    fn add(&mut self, Interval { months, days, micros }: Interval) {
        self.merge(&Self {
            months: months.into(),
            days: days.into(),
            micros: micros.into(),
            count: 1,
        });
    }

    fn merge(&mut self, other: &Self) {
        self.months += other.months;
        self.days += other.days;
        self.micros += other.micros;
        self.count += other.count;
    }
}

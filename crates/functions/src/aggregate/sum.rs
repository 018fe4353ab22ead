//! SUM and AVG. Only the final result can overflow, so the order of the rows does not matter.

use std::marker::PhantomData;
use std::sync::Arc;

use datafusion::logical_expr::AggregateUDF;
use loadbay_schema::{RoundingMode, Type, i256};
use num_bigint::BigInt;

use super::accumulator::aggregate;
use super::state::{State, state_of_fields};
use super::{Fold, Item};
use crate::math::exact::{self, Exact, ratio_as_float};

pub(super) fn total<T: Exact + Item>() -> Arc<AggregateUDF> {
    aggregate("SUM", T::TYPE, |sum: &ExactSum<T>| {
        let total = T::narrow(sum.low).filter(|_| sum.wraps == 0);
        let total = total.ok_or_else(|| format!("{} overflow: SUM", T::NAME))?;
        Ok((sum.count > 0).then_some(total))
    })
}

pub(super) fn mean<T: Exact + Item>() -> Arc<AggregateUDF> {
    aggregate("AVG", T::TYPE, |sum: &ExactSum<T>| {
        let mode = RoundingMode::RoundHalfAwayFromZero;
        let mean = (sum.count > 0).then(|| exact::divide(sum.big(), sum.count.into(), mode));
        Ok(mean.and_then(|mean| T::from_big(&mean)))
    })
}

pub(super) fn mean_of_integers() -> Arc<AggregateUDF> {
    aggregate("AVG_INT64", Type::Float64, |sum: &ExactSum<i64>| {
        Ok((sum.count > 0).then(|| match i64::narrow(sum.low) {
            Some(total) if total.unsigned_abs() < 1 << 53 => total as f64 / sum.count as f64,
            _ => ratio_as_float(&sum.big(), &sum.count.into()),
        }))
    })
}

pub(super) fn total_of_floats() -> Arc<AggregateUDF> {
    aggregate("SUM", Type::Float64, |sum: &FloatSum| match sum.divided_by(1.0) {
        total if total.is_infinite() && sum.huge.is_finite() => Err("double overflow: SUM".into()),
        total => Ok((sum.count > 0).then_some(total)),
    })
}

pub(super) fn mean_of_floats() -> Arc<AggregateUDF> {
    aggregate("AVG", Type::Float64, |sum: &FloatSum| {
        Ok((sum.count > 0).then(|| sum.divided_by(sum.count as f64)))
    })
}

/// The sum is `low + wraps * 2^256`.
#[derive(Default)]
struct ExactSum<T> {
    count: u64,
    low: i256,
    wraps: i64,
    item: PhantomData<T>,
}

state_of_fields!(ExactSum<T: Exact> { count, low, wraps, item });

impl<T> ExactSum<T> {
    fn big(&self) -> BigInt {
        exact::big(self.low) + (BigInt::from(self.wraps) << 256)
    }
}

impl<T: Exact + Item> Fold for ExactSum<T> {
    type Item = T;

    fn add(&mut self, item: T) {
        self.merge(Self { count: 1, low: item.widen(), wraps: 0, item: PhantomData });
    }

    fn merge(&mut self, other: Self) {
        let (low, wrapped) = self.low.overflowing_add(other.low);
        if wrapped {
            self.wraps += if other.low.is_negative() { -1 } else { 1 };
        }
        self.count += other.count;
        self.low = low;
        self.wraps += other.wraps;
    }
}

/// 2^80. No table has enough rows to add up a factor of this size.
const HEADROOM: f64 = (1_u128 << 80) as f64;

#[derive(Default)]
struct FloatSum {
    count: u64,
    /// The sum of the values that are far from overflowing.
    ordinary: f64,
    /// What rounding has lost of `ordinary`.
    lost: f64,
    /// The sum of the other values over [`HEADROOM`]. It is finite if they all are.
    huge: f64,
}

state_of_fields!(FloatSum { count, ordinary, lost, huge });

impl FloatSum {
    /// Knuth's two-sum, which finds the rounding error of an addition exactly.
    fn add_ordinary(&mut self, value: f64) {
        let sum = self.ordinary + value;
        let added = sum - self.ordinary;
        self.lost += (self.ordinary - (sum - added)) + (value - added);
        self.ordinary = sum;
    }

    fn divided_by(&self, divisor: f64) -> f64 {
        self.huge / divisor * HEADROOM + (self.ordinary + self.lost) / divisor
    }
}

impl Fold for FloatSum {
    type Item = f64;

    fn add(&mut self, value: f64) {
        self.count += 1;
        if value.abs() < f64::MAX / HEADROOM {
            self.add_ordinary(value);
        } else {
            self.huge += value / HEADROOM;
        }
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.add_ordinary(other.ordinary);
        self.lost += other.lost;
        self.huge += other.huge;
    }
}

//! SUM and AVG. Only the final result can overflow, so the order of the rows does not matter.

use loadbay_schema::{RoundingMode, i256};
use num_bigint::BigInt;

use super::Aggregate;
use super::fold::{Fold, folding};
use super::state::{State, state};
use crate::math::exact::{self, Exact, ratio_as_float};

pub(super) fn total<T: Exact + State>() -> Aggregate {
    folding(|sum: &ExactSum<T>| {
        let total = T::narrow(sum.low.widen()).filter(|_| sum.wraps == 0);
        let total = total.ok_or_else(|| format!("{} overflow: SUM", T::NAME))?;
        Ok((sum.count > 0).then_some(total))
    })
}

pub(super) fn mean<T: Exact + State>() -> Aggregate {
    folding(|sum: &ExactSum<T>| {
        Ok(match sum {
            ExactSum { count: 0, .. } => None,
            ExactSum { count, low, wraps: 0 } => {
                exact::multiply_divide(low.widen(), i256::ONE, i256::from_i128((*count).into()))
            }
            ExactSum { count, .. } => {
                let mode = RoundingMode::RoundHalfAwayFromZero;
                T::from_big(&exact::divide(sum.big(), BigInt::from(*count), mode))
            }
        })
    })
}

pub(super) fn mean_of_integers() -> Aggregate {
    folding(|sum: &ExactSum<i64>| {
        Ok((sum.count > 0).then(|| match sum.wraps == 0 && sum.low.unsigned_abs() < 1 << 53 {
            true => sum.low as f64 / sum.count as f64,
            false => ratio_as_float(&sum.big(), &sum.count.into()),
        }))
    })
}

pub(super) fn total_of_floats() -> Aggregate {
    folding(|sum: &FloatSum| match sum.divided_by(1.0) {
        total if total.is_infinite() && sum.huge.is_finite() => Err("double overflow: SUM".into()),
        total => Ok((sum.count > 0).then_some(total)),
    })
}

pub(super) fn mean_of_floats() -> Aggregate {
    folding(|sum: &FloatSum| Ok((sum.count > 0).then(|| sum.divided_by(sum.count as f64))))
}

state! {
    struct ExactSum<T> {
        /// The sum, wrapped around.
        low: T,
        /// How many more times it has wrapped upwards than downwards.
        wraps: i64,
        count: u64,
    }
}

impl<T: Exact> ExactSum<T> {
    fn big(&self) -> BigInt {
        self.low.big() + (BigInt::from(self.wraps) << (8 * size_of::<T>()))
    }

    #[inline]
    fn add_wrapping(&mut self, value: T) {
        let low = self.low.add_wrapping(value);
        if (low < self.low) != (value < T::ZERO) {
            self.wraps += if value < T::ZERO { -1 } else { 1 };
        }
        self.low = low;
    }
}

impl<T: Exact + State> Fold for ExactSum<T> {
    type Item = T;

    #[inline]
    fn add(&mut self, item: T) {
        self.add_wrapping(item);
        self.count += 1;
    }

    #[inline]
    fn merge(&mut self, other: &Self) {
        self.add_wrapping(other.low);
        self.wraps += other.wraps;
        self.count += other.count;
    }
}

/// 2^80. No table has enough rows to add up a factor of this size.
const HEADROOM: f64 = (1_u128 << 80) as f64;

state! {
    struct FloatSum {
        count: u64,
        /// The sum of the values that are far from overflowing.
        ordinary: f64,
        /// What rounding has lost of `ordinary`.
        lost: f64,
        /// The sum of the other values over [`HEADROOM`]. It is finite if they all are.
        huge: f64,
    }
}

impl FloatSum {
    /// Knuth's two-sum, which finds the rounding error of an addition exactly.
    #[inline]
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

    #[inline]
    fn add(&mut self, value: f64) {
        self.count += 1;
        if value.abs() < f64::MAX / HEADROOM {
            self.add_ordinary(value);
        } else {
            self.huge += value / HEADROOM;
        }
    }

    #[inline]
    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.add_ordinary(other.ordinary);
        self.lost += other.lost;
        self.huge += other.huge;
    }
}

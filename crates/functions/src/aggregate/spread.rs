//! Variance and standard deviation.

use std::marker::PhantomData;
use std::sync::Arc;

use datafusion::logical_expr::AggregateUDF;
use loadbay_schema::Type;
use num_bigint::BigInt;

use super::accumulator::aggregate;
use super::state::{State, state_of_fields};
use super::{Fold, Item};
use crate::math::exact::{Exact, ratio_as_float};

#[derive(Debug, Clone, Copy)]
pub(super) enum Statistic {
    Variance,
    SampleVariance,
    Deviation,
    SampleDeviation,
}

impl Statistic {
    /// What the sum of squared deviations is divided by, if there are enough values.
    fn divisor(self, count: u64) -> Option<u64> {
        let is_sample = matches!(self, Self::SampleVariance | Self::SampleDeviation);
        count.checked_sub(is_sample.into()).filter(|divisor| *divisor > 0)
    }

    /// The statistic of values that are `scale` times those whose `variance` is given.
    fn of(self, variance: f64, scale: f64) -> f64 {
        match self {
            Self::Variance | Self::SampleVariance => variance * scale * scale,
            Self::Deviation | Self::SampleDeviation => variance.sqrt() * scale,
        }
    }
}

pub(super) fn of_floats(statistic: Statistic) -> Arc<AggregateUDF> {
    aggregate(format!("{statistic:?}"), Type::Float64, move |spread: &FloatSpread| {
        let variance = statistic.divisor(spread.count).map(|by| spread.squares / by as f64);
        Ok(variance.map(|variance| statistic.of(variance, spread.scale)))
    })
}

pub(super) fn of_decimals<T: Exact + Item>(statistic: Statistic) -> Arc<AggregateUDF> {
    let name = format!("{statistic:?}_{}", T::NAME);
    aggregate(
        name,
        Type::Float64,
        move |ExactSpread { count, sum, squares, .. }: &ExactSpread<T>| {
            Ok(statistic.divisor(*count).map(|divisor| {
                let denominator = BigInt::from(T::UNITS).pow(2) * count * divisor;
                statistic.of(ratio_as_float(&(squares * count - sum * sum), &denominator), 1.0)
            }))
        },
    )
}

/// Welford's running mean and sum of squared deviations, of the values over `scale`. An infinite
/// value makes them NaN.
#[derive(Default)]
struct FloatSpread {
    count: u64,
    /// A power of two near the largest value, which keeps the squares within a float's range.
    scale: f64,
    mean: f64,
    squares: f64,
}

state_of_fields!(FloatSpread { count, scale, mean, squares });

impl FloatSpread {
    fn rescale(&mut self, scale: f64) {
        let ratio = self.scale / scale;
        (self.scale, self.mean, self.squares) =
            (scale, self.mean * ratio, self.squares * ratio * ratio);
    }
}

impl Fold for FloatSpread {
    type Item = f64;

    fn add(&mut self, value: f64) {
        let exponent_alone = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
        let scale = exponent_alone.max(self.scale).max(f64::MIN_POSITIVE);
        self.merge(Self { count: 1, scale, mean: value / scale, squares: 0.0 });
    }

    fn merge(&mut self, mut other: Self) {
        if other.count == 0 {
            return;
        }
        if self.scale < other.scale {
            self.rescale(other.scale);
        } else if other.scale < self.scale {
            other.rescale(self.scale);
        }
        let share = other.count as f64 / (self.count + other.count) as f64;
        let distance = other.mean - self.mean;
        self.mean += distance * share;
        self.squares += other.squares + distance * distance * share * self.count as f64;
        self.count += other.count;
    }
}

#[derive(Default)]
struct ExactSpread<T> {
    count: u64,
    sum: BigInt,
    squares: BigInt,
    item: PhantomData<T>,
}

state_of_fields!(ExactSpread<T: Exact> { count, sum, squares, item });

impl<T: Exact + Item> Fold for ExactSpread<T> {
    type Item = T;

    fn add(&mut self, item: T) {
        let sum = item.big();
        self.merge(Self { count: 1, squares: &sum * &sum, sum, item: PhantomData });
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.squares += other.squares;
    }
}

//! Variance, standard deviation, covariance and correlation.

use std::marker::PhantomData;

use num_bigint::BigInt;
use num_traits::{Signed, Zero};

use super::Aggregate;
use super::fold::{Fold, folding};
use super::state::{State, state};
use crate::math::exact::{Exact, ratio_as_float};

/// What the values are taken for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Basis {
    Population,
    Sample,
}

impl Basis {
    /// What a sum of products of deviations is divided by, if there are enough values.
    fn divisor(self, count: u64) -> Option<u64> {
        count.checked_sub((self == Self::Sample).into()).filter(|divisor| *divisor > 0)
    }
}

/// A type whose statistics can be taken.
pub(super) trait Measure {
    fn variance(basis: Basis) -> Aggregate;
    fn deviation(basis: Basis) -> Aggregate;
    fn covariance(basis: Basis) -> Aggregate;
    fn correlation() -> Aggregate;
}

impl Measure for f64 {
    fn variance(basis: Basis) -> Aggregate {
        folding(move |it: &FloatSpread| Ok(it.variance(basis).map(|of| of * it.scale * it.scale)))
    }

    fn deviation(basis: Basis) -> Aggregate {
        folding(move |it: &FloatSpread| Ok(it.variance(basis).map(|of| of.sqrt() * it.scale)))
    }

    fn covariance(basis: Basis) -> Aggregate {
        let finish = move |FloatPairs { x, y, products }: &FloatPairs| {
            Ok(basis.divisor(x.count).map(|divisor| match x.scale * y.scale {
                scale if scale.is_finite() => products / divisor as f64 * scale,
                _ => products / divisor as f64 * x.scale * y.scale,
            }))
        };
        folding(finish).of_pairs()
    }

    fn correlation() -> Aggregate {
        let finish = |FloatPairs { x, y, products }: &FloatPairs| {
            Ok((x.count > 1).then(|| (products / (x.squares * y.squares).sqrt()).clamp(-1.0, 1.0)))
        };
        folding(finish).of_pairs()
    }
}

impl<T: Exact> Measure for T {
    fn variance(basis: Basis) -> Aggregate {
        folding(move |it: &ExactSpread<T>| Ok(it.average(&it.deviations(), basis)))
    }

    fn deviation(basis: Basis) -> Aggregate {
        folding(move |it: &ExactSpread<T>| Ok(it.average(&it.deviations(), basis).map(f64::sqrt)))
    }

    fn covariance(basis: Basis) -> Aggregate {
        folding(move |it: &ExactPairs<T>| Ok(it.x.average(&it.deviations(), basis))).of_pairs()
    }

    fn correlation() -> Aggregate {
        let finish = |it: &ExactPairs<T>| {
            let (joint, apart) = (it.deviations(), it.x.deviations() * it.y.deviations());
            Ok((it.x.count > 1).then(|| match joint.is_negative() {
                _ if apart.is_zero() => f64::NAN,
                true => -ratio_as_float(&joint.pow(2), &apart).sqrt(),
                false => ratio_as_float(&joint.pow(2), &apart).sqrt(),
            }))
        };
        folding(finish).of_pairs()
    }
}

state! {
    /// Welford's running mean and sum of squared deviations, of the values over `scale`. An
    /// infinite value makes them NaN.
    struct FloatSpread {
        count: u64,
        /// A power of two near the largest value, which keeps the squares within a float's range.
        scale: f64,
        /// The first value. Measuring from it keeps the digits in which close values differ.
        origin: f64,
        mean: f64,
        squares: f64,
    }
}

/// What a merge did to one variable.
struct Shift {
    /// The factors by which the values of each side were rescaled.
    own: f64,
    other: f64,
    /// From the one mean to the other.
    distance: f64,
    /// How much the square of that distance counts.
    weight: f64,
}

impl FloatSpread {
    fn of(value: f64) -> Self {
        let exponent_alone = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
        let scale = exponent_alone.max(f64::MIN_POSITIVE);
        Self { count: 1, scale, origin: value / scale, mean: 0.0, squares: 0.0 }
    }

    fn variance(&self, basis: Basis) -> Option<f64> {
        basis.divisor(self.count).map(|divisor| self.squares / divisor as f64)
    }

    /// `other` is not empty.
    fn absorb(&mut self, other: &Self) -> Shift {
        let (count, scale) = (self.count + other.count, self.scale.max(other.scale));
        let (own, theirs) = (self.scale / scale, other.scale / scale);
        let share = other.count as f64 / count as f64;
        let origin = if self.count == 0 { other.origin } else { self.origin * own };
        let distance = (other.origin * theirs - origin) + (other.mean * theirs - self.mean * own);
        let weight = share * self.count as f64;
        let squares = self.squares * own * own + other.squares * theirs * theirs;
        let mean = self.mean * own + distance * share;
        *self =
            Self { count, scale, origin, mean, squares: squares + distance * distance * weight };
        Shift { own, other: theirs, distance, weight }
    }
}

impl Fold for FloatSpread {
    type Item = f64;

    fn add(&mut self, value: f64) {
        self.absorb(&Self::of(value));
    }

    fn merge(&mut self, other: &Self) {
        if other.count > 0 {
            self.absorb(other);
        }
    }
}

state! {
    struct FloatPairs {
        x: FloatSpread,
        y: FloatSpread,
        /// The sum of the products of their deviations, over both scales.
        products: f64,
    }
}

impl Fold for FloatPairs {
    type Item = (f64, f64);

    fn add(&mut self, (x, y): (f64, f64)) {
        self.merge(&Self { x: FloatSpread::of(x), y: FloatSpread::of(y), products: 0.0 });
    }

    fn merge(&mut self, other: &Self) {
        if other.x.count > 0 {
            let (x, y) = (self.x.absorb(&other.x), self.y.absorb(&other.y));
            self.products = self.products * x.own * y.own
                + other.products * x.other * y.other
                + x.distance * y.distance * x.weight;
        }
    }
}

state! {
    struct ExactSpread<T> {
        count: u64,
        sum: BigInt,
        squares: BigInt,
        item: PhantomData<T>,
    }
}

impl<T: Exact> ExactSpread<T> {
    /// The sum of the squared deviations, times the count.
    fn deviations(&self) -> BigInt {
        &self.squares * self.count - self.sum.pow(2)
    }

    fn average(&self, deviations: &BigInt, basis: Basis) -> Option<f64> {
        let divisor = BigInt::from(T::UNITS).pow(2) * self.count * basis.divisor(self.count)?;
        Some(ratio_as_float(deviations, &divisor))
    }
}

impl<T: Exact> Fold for ExactSpread<T> {
    type Item = T;

    fn add(&mut self, item: T) {
        let sum = item.big();
        self.merge(&Self { count: 1, squares: sum.pow(2), sum, item: PhantomData });
    }

    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.sum += &other.sum;
        self.squares += &other.squares;
    }
}

state! {
    struct ExactPairs<T> {
        x: ExactSpread<T>,
        y: ExactSpread<T>,
        products: BigInt,
    }
}

impl<T> ExactPairs<T> {
    /// The sum of the products of the deviations, times the count.
    fn deviations(&self) -> BigInt {
        &self.products * self.x.count - &self.x.sum * &self.y.sum
    }
}

impl<T: Exact> Fold for ExactPairs<T> {
    type Item = (T, T);

    fn add(&mut self, (x, y): (T, T)) {
        self.x.add(x);
        self.y.add(y);
        self.products += x.big() * y.big();
    }

    fn merge(&mut self, other: &Self) {
        self.x.merge(&other.x);
        self.y.merge(&other.y);
        self.products += &other.products;
    }
}

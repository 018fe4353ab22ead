//! Logarithms and powers of e in binary fixed point, with bits to spare for a decimal's last digit.

use std::marker::PhantomData;
use std::sync::LazyLock;

use loadbay_schema::i256;
use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::exact::Exact;

/// Beyond this power of e, on either side, every decimal overflows or is zero.
const MAX_EXPONENT: u32 = 100;

static LN_2: LazyLock<BigInt> =
    LazyLock::new(|| Fixed::<i256>::twice_atanh((BigInt::one() << Fixed::<i256>::BITS) / 3));

/// A real number, precise enough for a result of type `T`.
pub(super) struct Fixed<T> {
    scaled: BigInt,
    result: PhantomData<T>,
}

impl<T: Exact> Fixed<T> {
    const WIDTH: usize = 8 * size_of::<T>();
    /// After the point: once the width for a result, once for an exponent, and once to spare.
    const BITS: usize = 3 * Self::WIDTH;

    fn new(scaled: BigInt) -> Self {
        Self { scaled, result: PhantomData }
    }

    fn ln_2() -> BigInt {
        &*LN_2 >> (Fixed::<i256>::BITS - Self::BITS)
    }

    pub(super) fn of(number: T) -> Self {
        Self::new((number.big() << Self::BITS) / T::UNITS)
    }

    /// The logarithm of a positive number of `T`'s units.
    pub(super) fn ln(units: &BigInt) -> Self {
        let (one, x) = (BigInt::one() << Self::BITS, (units << Self::BITS) / T::UNITS);
        // What is left after the halvings lies between 2/3 and 4/3, where the series is short.
        let halvings = (&x * 3_u32).bits() as i64 - Self::BITS as i64 - 2;
        let x = shift(x, -halvings);
        let ratio = ((&x - &one) << Self::BITS) / (x + one);
        Self::new(Self::twice_atanh(ratio) + Self::ln_2() * halvings)
    }

    /// `ln((1 + ratio) / (1 - ratio))`.
    fn twice_atanh(ratio: BigInt) -> BigInt {
        let (square, mut power) = ((&ratio * &ratio) >> Self::BITS, ratio.abs());
        let (mut sum, mut odd) = (BigInt::zero(), 1_u32);
        while !power.is_zero() {
            sum += &power / odd;
            power = (power * &square) >> Self::BITS;
            odd += 2;
        }
        sum * 2 * ratio.signum()
    }

    /// `None` if no decimal holds it.
    pub(super) fn exp(self) -> Option<Self> {
        if self.scaled.abs() >> Self::BITS > MAX_EXPONENT.into() {
            return self.scaled.is_negative().then(|| Self::new(BigInt::zero()));
        }
        let ln_2 = Self::ln_2();
        let doublings = (&self.scaled / &ln_2).to_i64()? - i64::from(self.scaled.is_negative());
        let rest = self.scaled - ln_2 * doublings;
        let (mut sum, mut term, mut nth) = (BigInt::zero(), BigInt::one() << Self::BITS, 0_u32);
        while !term.is_zero() {
            sum += &term;
            nth += 1;
            term = ((term * &rest) >> Self::BITS) / nth;
        }
        Some(Self::new(shift(sum, doublings)))
    }

    pub(super) fn times(self, factor: T) -> Self {
        Self::new(self.scaled * factor.big() / T::UNITS)
    }

    /// The divisor is not zero.
    pub(super) fn over(self, divisor: &Self) -> Self {
        Self::new((self.scaled << Self::BITS) / &divisor.scaled)
    }

    /// The nearest number of `T`'s units. An exact half, as in `POW(0.25, 5.0)`, may have been
    /// computed a little low, so a nudge that is larger than any such error rounds it up.
    pub(super) fn units(self) -> BigInt {
        let half = BigInt::one() << (Self::BITS - 1);
        let nudge = &half >> Self::WIDTH;
        ((self.scaled.abs() * T::UNITS + half + nudge) >> Self::BITS) * self.scaled.signum()
    }
}

fn shift(number: BigInt, doublings: i64) -> BigInt {
    number << doublings.max(0) >> (-doublings).max(0)
}

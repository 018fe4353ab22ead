//! The bitwise and the logical aggregates.

use std::marker::PhantomData;

use super::Aggregate;
use super::fold::{Fold, folding};
use super::state::{State, state};
use crate::values::Input;

pub(super) fn and() -> Aggregate {
    folding(|bits: &Bits<i64>| Ok(bits.unless_empty(!bits.clear)))
}

pub(super) fn or() -> Aggregate {
    folding(|bits: &Bits<i64>| Ok(bits.unless_empty(bits.set)))
}

pub(super) fn xor() -> Aggregate {
    folding(|bits: &Bits<i64>| Ok(bits.unless_empty(bits.odd)))
}

pub(super) fn all() -> Aggregate {
    folding(|bits: &Bits<bool>| Ok(bits.unless_empty(bits.clear & 1 == 0)))
}

pub(super) fn any() -> Aggregate {
    folding(|bits: &Bits<bool>| Ok(bits.unless_empty(bits.set != 0)))
}

state! {
    struct Bits<T> {
        /// Those that are set in some value.
        set: i64,
        /// Those that are clear in some value.
        clear: i64,
        /// Those that are set in an odd number of values.
        odd: i64,
        item: PhantomData<T>,
    }
}

impl<T> Bits<T> {
    fn unless_empty<R>(&self, result: R) -> Option<R> {
        (self.set | self.clear != 0).then_some(result)
    }
}

impl<T> Fold for Bits<T>
where
    T: for<'a> Input<'a> + Into<i64> + Clone + Default + Send + Sync + 'static,
{
    type Item = T;

    fn add(&mut self, item: T) {
        let bits = item.into();
        self.merge(&Self { set: bits, clear: !bits, odd: bits, item: PhantomData });
    }

    fn merge(&mut self, other: &Self) {
        self.set |= other.set;
        self.clear |= other.clear;
        self.odd ^= other.odd;
    }
}

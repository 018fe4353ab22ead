//! DISTINCT, for any [`Fold`].

use std::collections::BTreeSet;

use super::state::State;
use super::{Fold, Item};

type Key<F> = <<F as Fold>::Item as Item>::Key;

/// Ordered, so that a float sum does not depend on how the rows were spread over cores.
#[derive(Default)]
pub(super) struct Distinct<F: Fold>(BTreeSet<Key<F>>);

impl<F: Fold> Distinct<F> {
    pub(super) fn fold(&self) -> F {
        F::of(self.0.iter().map(|key| Item::from_key(*key)))
    }
}

impl<F: Fold> Fold for Distinct<F> {
    type Item = F::Item;

    fn add(&mut self, item: F::Item) {
        self.0.insert(item.key());
    }

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn heap_bytes(&self) -> usize {
        self.0.len() * size_of::<Key<F>>()
    }
}

impl<F: Fold> State for Distinct<F> {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.len().write(out);
        self.0.iter().for_each(|key| key.write(out));
    }

    fn read(bytes: &mut &[u8]) -> Self {
        Self((0..usize::read(bytes)).map(|_| State::read(bytes)).collect())
    }
}

//! The aggregates for which DataFusion's would wrap, round or overflow on the way.

mod accumulator;
mod distinct;
mod spread;
mod state;
mod sum;
mod table;

use loadbay_schema::i256;

use crate::values::Input;
use state::State;
pub(crate) use table::FUNCTIONS;

/// What an aggregate remembers of one group's values. NULLs never reach it.
trait Fold: State + Default + Send + Sync + 'static {
    type Item: Item;

    fn add(&mut self, item: Self::Item);
    fn merge(&mut self, other: Self);

    fn of(items: impl IntoIterator<Item = Self::Item>) -> Self {
        let mut fold = Self::default();
        items.into_iter().for_each(|item| fold.add(item));
        fold
    }

    /// Memory held beyond the value's own size, if it can be much.
    fn heap_bytes(&self) -> usize {
        0
    }
}

/// A value that is aggregated.
pub(super) trait Item: for<'a> Input<'a> + Copy {
    /// Its form in the set that DISTINCT keeps.
    type Key: State + Copy + Ord + Send + Sync;

    fn key(self) -> Self::Key;
    fn from_key(key: Self::Key) -> Self;
}

macro_rules! own_key {
    ($($number:ty),*) => {$(
        impl Item for $number {
            type Key = Self;

            fn key(self) -> Self {
                self
            }

            fn from_key(key: Self) -> Self {
                key
            }
        }
    )*};
}
own_key!(i64, i128, i256);

impl Item for f64 {
    type Key = u64;

    fn key(self) -> u64 {
        self.to_bits()
    }

    fn from_key(key: u64) -> Self {
        Self::from_bits(key)
    }
}

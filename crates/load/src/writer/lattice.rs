//! A dictionary's table for floats with few decimals, such as prices.
//!
//! Such a value is a whole number of steps, which can index a table directly. That takes a tenth
//! of the memory of hashing, and with hundreds of columns memory decides how many rows get to
//! share a dictionary.

use super::dictionary::{EMPTY, MAX_ENTRIES};

const MAX_STEPS: f64 = 48_000.0;
const NEGATIVE_ZERO: u64 = 1 << 63;
/// Adding this rounds a small float to a whole number, which its lowest bits then hold.
const ROUNDER: f64 = (3u64 << 51) as f64;

pub(super) struct Lattice {
    /// Steps in one unit: 1, 10, 100 and so on.
    scale: f64,
    /// The step that slot 0 would stand for, were it not kept for -0.0.
    origin: f64,
    /// Each step's number in the dictionary.
    slots: Vec<u16>,
    len: usize,
}

impl Lattice {
    /// Numbers these floats' bits in order, if they are close enough together.
    pub(super) fn of(keys: &[u64]) -> Option<Self> {
        let values = || keys.iter().map(|&key| f64::from_bits(key));
        let (least, greatest) = (values().reduce(f64::min)?, values().reduce(f64::max)?);
        [1.0, 10.0, 100.0, 1000.0, 10_000.0].into_iter().find_map(|scale| {
            let steps =
                Some(((greatest - least) * scale).round()).filter(|&steps| steps <= MAX_STEPS)?;
            let margin = (steps / 8.0).round() + 2.0;
            let slots = vec![EMPTY; (steps + 2.0 * margin) as usize];
            let mut lattice =
                Self { scale, origin: (least * scale).round() - margin, slots, len: 0 };
            lattice.encode(keys, &mut vec![0; keys.len()]).then_some(lattice)
        })
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn slots(&self) -> &[u16] {
        &self.slots
    }

    #[inline(always)]
    fn key(&self, slot: u16) -> u64 {
        if slot == 0 {
            NEGATIVE_ZERO
        } else {
            ((self.origin + f64::from(slot)) / self.scale).to_bits()
        }
    }

    pub(super) fn keys(&self) -> Vec<u64> {
        let mut keys = vec![0; self.len];
        for (&index, slot) in self.slots.iter().zip(0..).filter(|(index, _)| **index != EMPTY) {
            keys[usize::from(index)] = self.key(slot);
        }
        keys
    }

    /// Writes each key's number to `indices`, or changes nothing and returns false.
    #[inline(always)]
    pub(super) fn encode(&mut self, keys: &[u64], indices: &mut [u16]) -> bool {
        let mut fits = self.len + keys.len() <= MAX_ENTRIES || self.slots.len() <= MAX_ENTRIES;
        for (&key, slot) in keys.iter().zip(&mut *indices) {
            let step = (f64::from_bits(key) * self.scale - self.origin + ROUNDER).to_bits() as u16;
            *slot = if key == NEGATIVE_ZERO { 0 } else { step };
            fits &= (usize::from(*slot) < self.slots.len()) & (self.key(*slot) == key);
        }
        for index in indices.iter_mut().filter(|_| fits) {
            let slot = &mut self.slots[usize::from(*index)];
            *index = if *slot == EMPTY { self.len as u16 } else { *slot };
            self.len += usize::from(*slot == EMPTY);
            *slot = *index;
        }
        fits
    }
}

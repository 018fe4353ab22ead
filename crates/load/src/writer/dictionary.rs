//! The distinct values of a column chunk, numbered in the order they first appear.
//!
//! Every value is looked up by a 64-bit key. A number is its own key, and so is text of up to
//! seven bytes. Longer text has a hash for a key and is compared with its entry afterwards.

use std::borrow::Cow;

use loadbay_csv::{Heap, Span, window, word};

use super::lattice::Lattice;

/// Beyond this, the table leaves the cache and the entries outweigh what the indices save.
pub(super) const MAX_ENTRIES: usize = 32 << 10;
/// Input that collides this often is better off without a dictionary.
const MAX_PROBES: usize = 128;
/// Smaller tables are not worth turning into a lattice.
const MIN_LATTICE_ENTRIES: usize = 512;
pub(super) const EMPTY: u16 = u16::MAX;
const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Default)]
pub(super) struct Dictionary {
    /// An open-addressing table of positions in `keys`, kept sparse so that the first probe hits.
    slots: Vec<u16>,
    keys: Vec<u64>,
    /// For text, each entry's place in `plain`.
    texts: Vec<Span>,
    /// For text, the entries as Parquet's plain encoding has them.
    plain: Heap,
    /// While present, it stands in for `slots` and `keys`.
    lattice: Option<Lattice>,
    is_off_lattice: bool,
}

impl Dictionary {
    pub(super) fn len(&self) -> usize {
        self.lattice.as_ref().map_or(self.keys.len(), Lattice::len)
    }

    pub(super) fn keys(&self) -> Cow<'_, [u64]> {
        self.lattice.as_ref().map_or(Cow::Borrowed(&self.keys), |lattice| lattice.keys().into())
    }

    pub(super) fn texts(&self) -> (&[Span], &Heap) {
        (&self.texts, &self.plain)
    }

    /// About how much memory the entries take, with their share of the slots.
    pub(super) fn memory(&self) -> usize {
        2 * self.table().len().min(8 * self.len())
            + 10 * self.keys.len()
            + 8 * self.texts.len()
            + self.plain.len()
    }

    fn table(&self) -> &[u16] {
        self.lattice.as_ref().map_or(&self.slots, Lattice::slots)
    }

    pub(super) fn clear(&mut self) {
        (self.lattice, self.is_off_lattice) = (None, false);
        self.truncate(0);
        self.slots.fill(EMPTY);
    }

    /// Forgets the latest entries. Nothing more may be encoded until it is cleared.
    pub(super) fn truncate(&mut self, len: usize) {
        self.leave_lattice();
        self.keys.truncate(len);
        self.texts.truncate(len);
        self.plain.truncate(self.texts.last().map_or(0, |text| text.range().end));
    }

    /// Pulls the table into the cache, if `lookups` would touch much of it anyway. Memory is
    /// several times quicker read in order than at random.
    pub(super) fn warm(&self, lookups: usize) {
        const LINE: usize = 64;
        let parts = [
            bytemuck::cast_slice(self.table()),
            bytemuck::cast_slice(&self.keys),
            self.plain.as_slice(),
        ];
        if self.memory() < 4 * LINE * lookups {
            let bytes = parts.iter().flat_map(|part| part.iter().step_by(LINE));
            let spans = self.texts.iter().step_by(LINE / size_of::<Span>());
            std::hint::black_box((
                bytes.fold(0, |all, byte| all ^ byte),
                spans.fold(0, |all, span| all ^ span.len),
            ));
        }
    }

    /// Writes each key's number to `indices`. Returns false if they do not all fit.
    #[inline(always)]
    pub(super) fn encode(&mut self, keys: &[u64], indices: &mut [u16]) -> bool {
        if self.slots.is_empty() {
            self.rebuild((4 * self.keys.len()).next_power_of_two().max(1024));
        }
        // Without a branch on whether a probe hit, the cache misses of many keys overlap.
        for (keys, indices) in keys.chunks(64).zip(indices.chunks_mut(64)) {
            let mut misses = u64::MAX >> (64 - keys.len());
            if let Some(last) = self.keys.len().checked_sub(1) {
                let (slots, entries) = (&self.slots[..], &self.keys[..=last]);
                misses = 0;
                for (&key, index) in keys.iter().zip(&mut *indices).rev() {
                    let entry = last.min(slots[home(key, slots.len())].into());
                    *index = entry as u16;
                    misses = 2 * misses + u64::from(entries[entry] != key);
                }
            }
            while misses != 0 {
                let at = misses.trailing_zeros() as usize;
                let Some(index) = self.find_or_insert(keys[at]) else { return false };
                indices[at] = index;
                misses &= misses - 1;
            }
        }
        true
    }

    /// Like [`Self::encode`], for the bits of floats.
    #[inline(always)]
    pub(super) fn encode_floats(&mut self, keys: &[u64], indices: &mut [u16]) -> bool {
        if self.keys.len() >= MIN_LATTICE_ENTRIES && !self.is_off_lattice {
            self.lattice = Lattice::of(&self.keys);
            self.is_off_lattice = self.lattice.is_none();
            if self.lattice.is_some() {
                (self.slots, self.keys) = Default::default();
            }
        }
        if let Some(lattice) = &mut self.lattice
            && lattice.encode(keys, indices)
        {
            return true;
        }
        self.leave_lattice();
        self.encode(keys, indices)
    }

    fn leave_lattice(&mut self) {
        if let Some(lattice) = self.lattice.take() {
            self.keys = lattice.keys();
        }
    }

    #[inline(always)]
    fn find_or_insert(&mut self, key: u64) -> Option<u16> {
        let slot = self.probe(key)?;
        if self.slots[slot] != EMPTY {
            return Some(self.slots[slot]);
        }
        let index = self.keys.len();
        if index == MAX_ENTRIES {
            return None;
        }
        self.keys.push(key);
        self.slots[slot] = index as u16;
        let sparseness = if index < 256 { 16 } else { 4 };
        if self.slots.len() < sparseness * index {
            self.rebuild(2 * self.slots.len());
        }
        Some(index as u16)
    }

    /// The slot that holds `key`, or the empty one where it belongs.
    #[inline(always)]
    fn probe(&self, key: u64) -> Option<usize> {
        let (start, mask) = (home(key, self.slots.len()), self.slots.len() - 1);
        let is_place = |slot: &usize| {
            self.keys.get(usize::from(self.slots[*slot])).is_none_or(|&entry| entry == key)
        };
        (start..start + MAX_PROBES).map(|slot| slot & mask).find(is_place)
    }

    fn rebuild(&mut self, slots: usize) {
        self.slots.clear();
        self.slots.resize(slots, EMPTY);
        for index in 0..self.keys.len() {
            if let Some(slot) = self.probe(self.keys[index]) {
                self.slots[slot] = index as u16;
            }
        }
    }

    /// Like [`Self::encode`]. `keys` is scratch space, and no span is longer than `longest`.
    #[inline(always)]
    pub(super) fn encode_text(
        &mut self,
        (spans, heap): (&[Span], &Heap),
        longest: u32,
        keys: &mut Vec<u64>,
        indices: &mut [u16],
    ) -> bool {
        let padded = heap.padded();
        keys.resize(spans.len(), 0);
        for (key, &span) in keys.iter_mut().zip(spans) {
            let len = u64::from(span.len);
            let itself =
                word(padded, span.start as usize) & !(u64::MAX << (8 * (len & 7))) | len << 56;
            *key = if longest < 8 {
                itself
            } else {
                std::hint::select_unpredictable(len < 8, itself, hash(padded, span) | 1 << 63)
            };
        }
        if !self.encode(keys, indices) {
            return false;
        }
        if self.texts.len() < self.keys.len() {
            for (&index, &span) in indices.iter().zip(spans) {
                if usize::from(index) == self.texts.len() {
                    self.plain.push(&span.len.to_le_bytes());
                    self.texts.push(self.plain.push(heap.get(span)));
                }
            }
        }
        let mut all_equal = true;
        if longest >= 8 {
            for (&index, &span) in indices.iter().zip(spans) {
                let entry = self.texts[usize::from(index)];
                all_equal &= (entry.len == span.len)
                    & (head(self.plain.padded(), entry) == head(padded, span))
                    & (span.len <= 32 || self.plain.get(entry) == heap.get(span));
            }
        }
        all_equal
    }
}

/// `slots` is a power of two.
#[inline(always)]
fn home(key: u64, slots: usize) -> usize {
    ((key ^ key >> 32).wrapping_mul(GOLDEN_RATIO) >> (64 - slots.trailing_zeros())) as usize
}

/// A span's first 32 bytes, with zeros after its end.
#[inline(always)]
fn head(padded: &[u8], span: Span) -> [u64; 4] {
    const ONES_THEN_ZEROS: [[u8; 32]; 2] = [[0xFF; 32], [0; 32]];
    let mask = window::<32>(ONES_THEN_ZEROS.as_flattened(), 32 - span.len.min(32) as usize);
    let mask: [u64; 4] = bytemuck::cast(*mask);
    let mut words: [u64; 4] = bytemuck::cast(*window::<32>(padded, span.start as usize));
    for (word, mask) in words.iter_mut().zip(mask) {
        *word &= mask;
    }
    words
}

#[inline(always)]
fn hash(padded: &[u8], mut span: Span) -> u64 {
    let mix = |a: u64, b: u64| {
        let product = u128::from(a ^ GOLDEN_RATIO) * u128::from(b ^ 0xD6E8_FEB8_6659_FD93);
        product as u64 ^ (product >> 64) as u64
    };
    let mut state = u64::from(span.len).wrapping_mul(GOLDEN_RATIO);
    loop {
        let [a, b, c, d] = head(padded, span);
        state = mix(a ^ state, b).wrapping_add(mix(c, d).rotate_left(29));
        if span.len <= 32 {
            return state;
        }
        span = Span { start: span.start + 32, len: span.len - 32 };
    }
}

//! One thread's rows, gathered until memory is full and then spilled as a sorted run.

use std::collections::BTreeMap;
use std::iter::zip;
use std::path::Path;

use loadbay_csv::Heap;
use loadbay_schema::{Partition, Result};

use super::packing::{Packing, Prefix, Scratch, Unpacked, key};
use super::segments::{Segment, Spill};

const RECENT_BITS: u32 = 14;

pub(super) struct Runs<'a> {
    packing: &'a Packing<'a>,
    scratch: Scratch,
    memory_bytes: usize,
    /// The current run's rows, end to end.
    bytes: Heap,
    entries: Vec<Entry>,
    numbers: Numbers,
    spill: Spill,
    segments: Vec<(Partition, Segment)>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    prefix: Prefix,
    start: u32,
    partition: u32,
}

/// Numbers partitions in the order in which they turn up.
struct Numbers {
    all: BTreeMap<Partition, u32>,
    /// By hash. It spares most rows the search of the tree.
    recent: Vec<Option<(Partition, u32)>>,
}

impl Numbers {
    fn of(&mut self, partition: Partition) -> u32 {
        let key = if let Partition::From(key) = partition { key as u64 } else { 1 };
        let hash = (key ^ key >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT_BITS);
        match &mut self.recent[hash as usize] {
            Some((known, number)) if *known == partition => *number,
            slot => {
                let next = self.all.len() as u32;
                slot.insert((partition, *self.all.entry(partition).or_insert(next))).1
            }
        }
    }
}

impl<'a> Runs<'a> {
    pub(super) fn new(
        packing: &'a Packing<'a>,
        memory_bytes: usize,
        beside: &Path,
    ) -> Result<Self> {
        Ok(Self {
            packing,
            scratch: packing.scratch(),
            memory_bytes,
            bytes: Heap::with_capacity(memory_bytes + (4 << 20)),
            entries: Vec::new(),
            numbers: Numbers { all: BTreeMap::new(), recent: vec![None; 1 << RECENT_BITS] },
            spill: Spill::create(beside)?,
            segments: Vec::new(),
        })
    }

    pub(super) fn add(&mut self, rows: Unpacked<'_>) -> Result<()> {
        let starts = self.packing.pack(rows, &mut self.scratch, &mut self.bytes)?;
        let partitions = self.packing.partitions(rows, starts.len())?;
        self.entries.extend(zip(starts, partitions).map(|(start, partition)| Entry {
            prefix: Prefix::of(&self.bytes.padded()[start..]),
            start: start as u32,
            partition: self.numbers.of(partition),
        }));
        super::check_count(&self.numbers.all)?;
        // Grouping the entries copies them.
        let is_full = self.bytes.len() + 2 * size_of_val(&self.entries[..]) >= self.memory_bytes;
        if is_full { self.spill_run() } else { Ok(()) }
    }

    pub(super) fn spill_run(&mut self) -> Result<()> {
        let (mut grouped, bounds) = group(&self.entries, self.numbers.all.len());
        let row = |entry: &Entry| &self.bytes.as_slice()[entry.start as usize..];
        for (&partition, &number) in &self.numbers.all {
            let entries = &mut grouped[bounds[number as usize]..bounds[number as usize + 1]];
            if self.packing.is_ordered() {
                entries.sort_unstable_by_key(|entry| entry.prefix);
                let ties = entries.chunk_by_mut(|a, b| a.prefix == b.prefix);
                for ties in ties.filter(|ties| !ties[0].prefix.is_whole()) {
                    ties.sort_unstable_by_key(|entry| key(row(entry)));
                }
            }
            if !entries.is_empty() {
                self.segments.push((partition, self.spill.write(entries.iter().map(row))?));
            }
        }
        self.bytes.clear();
        self.entries.clear();
        Ok(())
    }

    pub(super) fn into_segments(mut self) -> Result<Vec<(Partition, Segment)>> {
        self.spill_run()?;
        self.spill.finish().map(|()| self.segments)
    }
}

/// A counting sort by partition. Also returns where each starts, and where the last ends.
fn group(entries: &[Entry], partitions: usize) -> (Vec<Entry>, Vec<usize>) {
    let mut bounds = vec![0; partitions + 1];
    entries.iter().for_each(|entry| bounds[entry.partition as usize] += 1);
    (0..partitions).for_each(|number| bounds[number + 1] += bounds[number]);
    let mut grouped = vec![Entry::default(); entries.len()];
    for entry in entries.iter().rev() {
        let bound = &mut bounds[entry.partition as usize];
        *bound -= 1;
        grouped[*bound] = *entry;
    }
    (grouped, bounds)
}

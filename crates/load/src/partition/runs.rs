//! One thread's rows, gathered until memory is full and then spilled as a sorted run.

use std::collections::BTreeMap;
use std::path::Path;

use arrow::array::RecordBatch;
use loadbay_schema::{Partition, Result};

use super::packing::Packing;
use super::segments::{Segment, Spill};

pub(super) struct Runs<'a> {
    packing: &'a Packing<'a>,
    memory_bytes: usize,
    /// The current run's rows, end to end.
    bytes: Vec<u8>,
    partitions: BTreeMap<Partition, Vec<Entry>>,
    rows: usize,
    spill: Spill,
    segments: Vec<(Partition, Segment)>,
}

struct Entry {
    /// The row's first bytes, which settle most comparisons without a visit to the row.
    prefix: [u64; 2],
    start: usize,
    end: usize,
}

impl<'a> Runs<'a> {
    pub(super) fn new(
        packing: &'a Packing<'a>,
        memory_bytes: usize,
        beside: &Path,
    ) -> Result<Self> {
        Ok(Self {
            packing,
            memory_bytes,
            bytes: Vec::with_capacity(memory_bytes),
            partitions: BTreeMap::new(),
            rows: 0,
            spill: Spill::create(beside)?,
            segments: Vec::new(),
        })
    }

    pub(super) fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        let rows = self.packing.pack(batch)?;
        for (row, partition) in rows.iter().zip(self.packing.partitions(batch)?) {
            let row = row.data();
            // A list of entries may have room for as many again.
            if self.bytes.len() + row.len() + 2 * size_of::<Entry>() * self.rows > self.memory_bytes
            {
                self.spill_run()?;
            }
            let start = self.bytes.len();
            self.bytes.extend_from_slice(row);
            let entry = Entry { prefix: prefix(row), start, end: self.bytes.len() };
            self.partitions.entry(partition).or_default().push(entry);
            self.rows += 1;
        }
        super::check_count(&self.partitions)
    }

    fn spill_run(&mut self) -> Result<()> {
        let row = |entry: &Entry| &self.bytes[entry.start..entry.end];
        for (&partition, entries) in &mut self.partitions {
            let mut entries = std::mem::take(entries);
            if self.packing.is_ordered() {
                entries.sort_unstable_by(|a, b| {
                    a.prefix.cmp(&b.prefix).then_with(|| row(a).cmp(row(b)))
                });
            }
            if !entries.is_empty() {
                self.segments.push((partition, self.spill.write(entries.iter().map(row))?));
            }
        }
        self.bytes.clear();
        self.rows = 0;
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Vec<(Partition, Segment)>> {
        self.spill_run()?;
        self.spill.finish().map(|()| self.segments)
    }
}

fn prefix(row: &[u8]) -> [u64; 2] {
    let (mut bytes, len) = ([0; 16], row.len().min(16));
    bytes[..len].copy_from_slice(&row[..len]);
    let number = u128::from_be_bytes(bytes);
    [(number >> 64) as u64, number as u64]
}

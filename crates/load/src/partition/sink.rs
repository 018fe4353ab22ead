//! Takes one thread's rows straight from a CSV load.

use loadbay_csv::Layout;
use loadbay_csv::repair::Rows;
use loadbay_schema::{Partition, Result};

use super::packing::{Packing, Unpacked};
use super::runs::Runs;
use crate::pass::Sink;
use crate::writer::TableWriter;

/// Without clustering, rows need no sort for as long as they all lie in one partition.
pub(super) struct Sorter<'a> {
    packing: &'a Packing<'a>,
    pub(super) unsorted: TableWriter<'a>,
    /// That of the rows in `unsorted`.
    partition: Option<Partition>,
    sorts: bool,
    pub(super) runs: Runs<'a>,
}

impl<'a> Sorter<'a> {
    pub(super) fn new(packing: &'a Packing<'a>, unsorted: TableWriter<'a>, runs: Runs<'a>) -> Self {
        Self { packing, unsorted, partition: None, sorts: packing.is_ordered(), runs }
    }
}

impl Sink for Sorter<'_> {
    type Piece = ();

    fn write(&mut self, _: &Layout, Rows { batch, block, .. }: &Rows<'_>) -> Result<()> {
        let rows = Unpacked::Flat(batch, block.heap());
        if !self.sorts {
            let partitions = self.packing.partitions(rows, batch.rows)?;
            self.sorts = partitions.iter().any(|it| it != self.partition.get_or_insert(*it));
        }
        if self.sorts { self.runs.add(rows) } else { self.unsorted.write(batch, block.heap()) }
    }

    fn finish(&mut self) -> Result<()> {
        self.unsorted.finish_file()?;
        self.runs.spill_run()
    }
}

//! Rewrites rows so that each file holds one partition, in the order of the clustering columns.
//!
//! It is an external sort. Rows are packed as bytes, led by a key in clustering order, and gathered
//! into runs of bounded size. Each run goes to a temporary file, grouped by partition. Then the
//! runs' segments are merged a partition at a time, so a partition gets one file, however widely
//! its rows were scattered.

mod expiry;
mod packing;
mod runs;
mod segments;
mod sink;
mod values;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use arrow::array::RecordBatch;
use loadbay_api::Progress;
use loadbay_csv::Heap;
use loadbay_schema::{Arrangement, Partition, Result, Schema, StoredFile};

pub use self::expiry::refuse_expired;
use self::packing::{Packing, Unpacked};
use self::runs::Runs;
use self::segments::{Merge, Segment};
use self::sink::Sorter;
use crate::reading::Reading;
use crate::tally::Tally;
use crate::writer::{TableWriter, pieces};
use crate::{BatchWriter, pass};

/// More would make the runs short, and each writer has buffers of its own.
const MAX_THREADS: usize = 4;
const BATCHES_AHEAD: usize = 16;

pub struct Arranger<'a> {
    pub schema: &'a Schema,
    /// A partitioning or clustering column that the schema lacks is NULL.
    pub arrangement: &'a Arrangement,
    /// For rows that wait to be sorted or merged, on up to four threads together. Each further
    /// thread of a CSV load takes a share of the same size.
    pub memory_bytes: usize,
    /// Hands out paths, as for a [`BatchWriter`]. Temporary files go to the same folder.
    pub new_file: &'a (dyn Fn() -> PathBuf + Sync),
    /// Is asked often whether to go on.
    pub check: &'a (dyn Fn() -> Result<()> + Sync),
}

impl Arranger<'_> {
    pub const USUAL_MEMORY_BYTES: usize = 64 << 20;

    /// Writes and flushes the rows that `read` finds in `inputs`, and returns the files in the
    /// order of their partitions.
    pub fn arrange<T: Send, B: Iterator<Item = Result<RecordBatch>>>(
        &self,
        inputs: Vec<T>,
        read: impl Fn(T) -> B + Sync,
    ) -> Result<Vec<StoredFile>> {
        let packing = Packing::new(self.schema, self.arrangement)?;
        let spilled = share_out(inputs, threads(), |inputs| {
            let mut runs = self.runs(&packing)?;
            for batch in inputs.flat_map(&read) {
                (self.check)()?;
                for piece in pieces(&batch?, self.schema)? {
                    runs.add(Unpacked::Arrow(&piece))?;
                }
            }
            runs.into_segments()
        })?;
        self.merge(&packing, spilled)
    }

    /// Like [`Self::arrange`], for the rows of [one pass](pass::run) over CSV. Files that needed
    /// no sort come first.
    pub(crate) fn arrange_pass(
        &self,
        reading: &mut Reading<'_>,
        tally: &mut Tally,
        progress: &Progress,
    ) -> Result<Option<Vec<StoredFile>>> {
        let packing = Packing::new(self.schema, self.arrangement)?;
        let new_sink = || {
            let unsorted = TableWriter::new(self.schema, self.new_file)?;
            Ok(Sorter::new(&packing, unsorted, self.runs(&packing)?))
        };
        let Some(sinks) = pass::run(reading, tally, progress, new_sink, Ok)? else {
            return Ok(None);
        };
        let (mut files, mut spilled) = (Vec::new(), Vec::new());
        for Sorter { unsorted, runs, .. } in sinks.into_iter().filter(|_| !tally.has_failed()) {
            files.extend(unsorted.into_files());
            spilled.extend(runs.into_segments()?);
        }
        files.extend(self.merge(&packing, spilled)?);
        Ok(Some(files))
    }

    fn runs<'p>(&self, packing: &'p Packing<'p>) -> Result<Runs<'p>> {
        Runs::new(packing, self.memory_bytes / threads(), &(self.new_file)())
    }

    fn merge(
        &self,
        packing: &Packing,
        spilled: Vec<(Partition, Segment)>,
    ) -> Result<Vec<StoredFile>> {
        let mut partitions = BTreeMap::<Partition, Vec<Segment>>::new();
        for (partition, segment) in spilled {
            partitions.entry(partition).or_default().push(segment);
        }
        check_count(&partitions)?;

        // Twice as many, since a thread waits for the disk at the end of each file.
        let mut written = share_out(Vec::from_iter(partitions), 2 * threads(), |partitions| {
            let write = |(partition, segments)| Ok((partition, self.write(packing, segments)?));
            partitions.map(write).collect()
        })?;
        written.sort_by_key(|&(partition, _)| partition);
        Ok(written.into_iter().flat_map(|(_, files)| files).collect())
    }

    fn write(&self, packing: &Packing, segments: Vec<Segment>) -> Result<Vec<StoredFile>> {
        // Such a partition may be all that is left to do, so it gets two threads.
        let is_large = segments.iter().map(Segment::len).sum::<u64>() > self.memory_bytes as u64;
        // Each batch ahead would hold a row, however long.
        let merges_ahead = is_large && !segments.iter().any(Segment::has_long_rows);
        let memory = self.memory_bytes / threads() / 8;
        let mut merge = Merge::new(segments, packing.is_ordered(), memory)?;
        let (mut writer, mut scratch) =
            (BatchWriter::new(self.schema, self.new_file)?, packing.scratch());
        let mut write = |rows: &Heap| {
            (self.check)()?;
            packing.unpack(rows, &mut scratch, &mut writer)
        };
        if merges_ahead {
            merge_ahead(merge, write)?;
        } else {
            let mut rows = Heap::default();
            while merge.next_rows(&mut rows)? {
                write(&rows)?;
            }
        }
        writer.finish()
    }
}

fn threads() -> usize {
    pass::cores().min(MAX_THREADS)
}

/// Merges on another thread, while this one writes.
fn merge_ahead(mut merge: Merge, mut write: impl FnMut(&Heap) -> Result<()>) -> Result<()> {
    thread::scope(|scope| {
        let ((filled, to_write), (emptied, to_fill)) = (mpsc::channel(), mpsc::channel());
        (0..BATCHES_AHEAD).for_each(|_| drop(emptied.send(Heap::default())));
        let merger = scope.spawn(move || {
            for mut rows in to_fill {
                if !merge.next_rows(&mut rows)? || filled.send(rows).is_err() {
                    break;
                }
            }
            Ok(())
        });
        for rows in to_write {
            write(&rows)?;
            drop(emptied.send(rows));
        }
        merger.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn check_count<T>(partitions: &BTreeMap<Partition, T>) -> Result<()> {
    let share_an_id =
        [Partition::Below, Partition::Above].iter().all(|it| partitions.contains_key(it));
    Arrangement::check_job_partitions(partitions.len() - usize::from(share_an_id))
}

/// Runs `work` on up to `threads` threads, which take `tasks` in turn. A failure stops the others
/// after their current task.
fn share_out<T: Send, R: Send>(
    tasks: Vec<T>,
    threads: usize,
    work: impl Fn(&mut dyn Iterator<Item = T>) -> Result<Vec<R>> + Sync,
) -> Result<Vec<R>> {
    let (threads, tasks) = (threads.min(tasks.len()), Mutex::new(tasks.into_iter()));
    let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
    let run = || work(&mut std::iter::from_fn(next)).inspect_err(|_| while next().is_some() {});
    thread::scope(|scope| {
        let mut results = Vec::new();
        for worker in Vec::from_iter((0..threads).map(|_| scope.spawn(run))) {
            results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(results)
    })
}

#[cfg(test)]
mod tests;

//! From the rows that a statement changes to the files that take the place of the table's.
//!
//! New rows stream into files of their own. Meanwhile a bit is set for each row that goes, and
//! afterwards the files with such rows are copied without them. A copy keeps its original's
//! partition and order, so only the new rows need placing.

use std::collections::BTreeMap;
use std::iter::zip;
use std::num::NonZero;
use std::ops::Range;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::thread;

use arrow::array::{AsArray, BooleanArray, BooleanBufferBuilder, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::compute::filter_record_batch;
use arrow::datatypes::Int64Type;
use loadbay_api::DmlStatistics;
use loadbay_schema::{
    Bound, Error, Partition, Partitioning, Result, Schema, StoredFile, TableFile,
};
use loadbay_sql::ChangeLayout;
use loadbay_store::{Table, Work};

use crate::partitions::Placement;
use crate::{column_rules, rows};

/// A large file is copied in pieces of about this size. Each can have a core, and a later change
/// to one of its rows copies no more than that.
const PIECE_BYTES: u64 = 16 << 20;

pub(super) struct Swap {
    pub(super) removed: Vec<PathBuf>,
    pub(super) added: Vec<TableFile>,
    pub(super) counts: DmlStatistics,
}

impl Swap {
    pub(super) fn truncation(files: &[TableFile]) -> Self {
        let deleted_row_count = files.iter().map(|it| it.file.rows).sum();
        Self {
            removed: files.iter().map(|it| it.file.path.clone()).collect(),
            added: Vec::new(),
            counts: DmlStatistics { deleted_row_count, ..DmlStatistics::default() },
        }
    }
}

pub(super) struct Rewriter<'a> {
    pub(super) work: &'a Work<'a>,
    pub(super) table: &'a Table,
    pub(super) files: &'a [TableFile],
    pub(super) layout: &'a ChangeLayout,
    pub(super) check: &'a (dyn Fn() -> Result<()> + Sync),
}

/// What the changes so far do to the table's rows.
#[derive(Default)]
struct Tally {
    /// For each file that loses rows, which ones it keeps.
    kept: BTreeMap<usize, BooleanBufferBuilder>,
    counts: DmlStatistics,
}

/// Some rows of a file, less those that are not `kept`.
struct Piece {
    file: TableFile,
    rows: Range<u64>,
    kept: BooleanBuffer,
}

impl Rewriter<'_> {
    pub(super) fn rewrite(
        &self,
        changes: impl Iterator<Item = Result<RecordBatch>>,
        mut placement: Placement,
    ) -> Result<Swap> {
        let (mut tally, schema) = (Tally::default(), &self.layout.new_rows);
        let new_rows = changes.filter_map(|batch| {
            batch.and_then(|batch| self.absorb(&batch, &mut tally)).transpose()
        });
        let written = rows::write(self.work, schema, new_rows)?;

        // Rows that are filed by the time of ingestion carry it in a last column while placed.
        let ingestion_time = schema.fields.get(self.table.schema.fields.len());
        if let (Some(Partitioning::Time { field, .. }), Some(column)) =
            (&mut placement.arrangement.partitioning, ingestion_time)
        {
            *field = Some(column.name.clone());
        }
        let placed = placement.place(self.work, schema, written, self.check)?;
        let (mut added, mut pieces) = (Vec::new(), Vec::new());
        for file in placed {
            let partitioning = placement.arrangement.partitioning.as_ref();
            let partition = partitioning.and_then(|it| it.of_file(schema, &file));
            let file = self.table_file(file, partition);
            if ingestion_time.is_some() {
                check_ingestion_time(&file)?;
                pieces.extend(cut(&file, &BooleanBuffer::new_set(file.file.rows as usize)));
            } else {
                added.push(file);
            }
        }

        let mut removed = Vec::new();
        for (index, mut kept) in tally.kept {
            pieces.extend(cut(&self.files[index], &kept.finish()));
            removed.push(self.files[index].file.path.clone());
        }
        added.extend(self.copy_all(&pieces)?);
        Ok(Swap { removed, added, counts: tally.counts })
    }

    /// Notes the rows that go, and gives those that come.
    fn absorb(&self, changes: &RecordBatch, tally: &mut Tally) -> Result<Option<RecordBatch>> {
        let numbers = |column: usize| changes.column(column).as_primitive::<Int64Type>();
        let writes = changes.column(ChangeLayout::WRITES).as_boolean();
        let places = zip(numbers(ChangeLayout::FILE), numbers(ChangeLayout::ROW));
        for ((file, row), writes) in zip(places, writes.values()) {
            let Some((file, row)) = file.zip(row).map(|(file, row)| (file as usize, row as usize))
            else {
                tally.counts.inserted_row_count += 1;
                continue;
            };
            let kept = tally.kept.entry(file).or_insert_with(|| {
                let mut all = BooleanBufferBuilder::new(0);
                all.append_n(self.files[file].file.rows as usize, true);
                all
            });
            match (kept.get_bit(row), writes) {
                (true, true) => tally.counts.updated_row_count += 1,
                (true, false) => tally.counts.deleted_row_count += 1,
                (false, _) if self.layout.may_repeat => {}
                (false, _) => {
                    return Err(Error::invalid_query(
                        "UPDATE/MERGE must match at most one source row for each target row",
                    ));
                }
            }
            kept.set_bit(row, false);
        }
        if writes.true_count() == 0 {
            return Ok(None);
        }
        let written = filter_record_batch(changes, writes).map_err(Error::internal)?;
        column_rules::enforce(&self.layout.new_rows, &written.columns()[ChangeLayout::VALUES..])
            .map(Some)
    }

    fn copy_all(&self, pieces: &[Piece]) -> Result<Vec<TableFile>> {
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        thread::scope(|scope| {
            let shares = pieces.chunks(pieces.len().div_ceil(threads).max(1));
            let copiers = Vec::from_iter(shares.map(|share| {
                scope.spawn(|| share.iter().map(|it| self.copy(it)).collect::<Result<Vec<_>>>())
            }));
            let mut copies = Vec::new();
            for copier in copiers {
                copies.extend(copier.join().unwrap_or_else(|panic| resume_unwind(panic))?.concat());
            }
            Ok(copies)
        })
    }

    fn copy(&self, piece: &Piece) -> Result<Vec<TableFile>> {
        let (schema, mut done): (&Schema, _) = (&self.table.schema, 0);
        let batches = rows::read_file(piece.file.clone(), piece.rows.clone(), schema.arrow());
        let kept = batches.map(|batch| {
            let batch = (self.check)().and(batch)?;
            let kept = BooleanArray::from(piece.kept.slice(done, batch.num_rows()));
            done += batch.num_rows();
            filter_record_batch(&batch, &kept).map_err(Error::internal)
        });
        let written = rows::write(self.work, schema, kept)?.into_iter();
        Ok(written.map(|file| self.table_file(file, piece.file.partition)).collect())
    }

    fn table_file(&self, file: StoredFile, partition: Option<Partition>) -> TableFile {
        let positions = (0..self.table.schema.fields.len()).map(Some).collect();
        TableFile { file, positions, partition }
    }
}

/// The pieces of `file` that have any row to keep.
fn cut(file: &TableFile, kept: &BooleanBuffer) -> Vec<Piece> {
    let count = (file.file.file_bytes / PIECE_BYTES).max(1);
    let length = kept.len().div_ceil(count as usize);
    let pieces = (0..kept.len()).step_by(length).map(|start| {
        let kept = kept.slice(start, length.min(kept.len() - start));
        Piece { file: file.clone(), rows: start as u64..(start + kept.len()) as u64, kept }
    });
    pieces.filter(|piece| piece.kept.count_set_bits() > 0).collect()
}

/// The table keeps only the partition, so any other time than its start would be lost.
fn check_ingestion_time(file: &TableFile) -> Result<()> {
    match (file.partition, file.file.columns.last().and_then(|times| times.range.as_ref())) {
        (Some(Partition::From(start)), Some((_, latest)))
            if *latest == Bound::Integer(start.into()) =>
        {
            Ok(())
        }
        _ => Err(Error::invalid_query(
            "_PARTITIONTIME must be the start of a partition, from 1960 to 2159",
        )),
    }
}

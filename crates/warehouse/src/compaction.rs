//! Merging the small files that many appends leave.
//!
//! Only neighbours within a partition are merged, so rows keep their order unless the table is
//! clustered. The old files stay for time travel.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use loadbay_schema::{Error, Reason, Result, TableFile, TableRef};
use loadbay_store::Catalog;

use crate::partitions::Placement;
use crate::{Warehouse, rows};

/// Fewer files are not worth merging.
const MIN_FILES: usize = 4;
/// In logical bytes. A larger file is left alone.
const SMALL_BYTES: u64 = 16 << 20;
/// The logical bytes of one merge, during which DML waits.
const MERGE_BYTES: u64 = 128 << 20;
/// Opening a file costs about as much as reading this much of one.
const OPENING_BYTES: u64 = 32 << 10;

/// Remembers how far the tables have been looked at.
#[derive(Default)]
pub(crate) struct Compactor {
    /// No table that was last changed before this time needs merging.
    since: i64,
    /// The catalog's version when that was last so of all of them.
    settled: Option<String>,
}

impl Compactor {
    pub(crate) fn has_work(&mut self, warehouse: &Warehouse) -> Result<bool> {
        warehouse.store.read(|catalog| {
            let version = Some(catalog.version()?);
            let has_work = version != self.settled && !self.tables(catalog)?.is_empty();
            if !has_work {
                self.settled = version;
            }
            Ok(has_work)
        })
    }

    /// A table that fails is reported, and left until it changes again.
    pub(crate) fn pass(&mut self, warehouse: &Warehouse, report: &dyn Fn(&Error)) -> Result<()> {
        // As a writer, so that no commit of an earlier time is still to come.
        let (now, tables) =
            warehouse.store.change_schedules(|it| Ok((it.now(), self.tables(it)?)))?;
        let mut is_finished = true;
        for table in tables {
            match compact(warehouse, &table) {
                Ok(finished) => is_finished &= finished,
                Err(error) if error.reason == Reason::NotFound => {}
                Err(error) => {
                    report(&Error::new(error.reason, format!("Cannot compact {table}: {error}")));
                }
            }
        }
        if is_finished {
            self.since = now;
        }
        Ok(())
    }

    fn tables(&self, catalog: &Catalog) -> Result<Vec<TableRef>> {
        catalog.fragmented_tables(self.since, MIN_FILES, SMALL_BYTES)
    }
}

/// Returns false if it had to give way.
fn compact(warehouse: &Warehouse, name: &TableRef) -> Result<bool> {
    let store = &warehouse.store;
    if store.has_open_transaction()? {
        return Ok(false);
    }
    let work = store.start_writing(None)?;
    let (edit, files) = work.read(|catalog| {
        let table = catalog.table(name)?;
        let files = catalog.table_files(&table)?;
        Ok((catalog.start_edit(table)?, files))
    })?;
    let (table, arrow) = (&edit.table, edit.table.schema.arrow());
    let placement = Placement::new(table.options.arrangement.clone(), None, store.now(), true)?;

    let mut partitions = HashMap::<_, Vec<_>>::new();
    for file in files {
        let id = table.partitioning().zip(file.partition).map(|(scheme, it)| scheme.id(it));
        partitions.entry(id).or_default().push(file);
    }
    for files in partitions.values() {
        let sizes = Vec::from_iter(files.iter().map(Size::of));
        for old in merges(&sizes).into_iter().map(|range| &files[range]) {
            let Some(_turn) = store.take_turn(table)? else { return Ok(false) };
            let read = |it| rows::read_whole(it, Arc::clone(&arrow));
            let merged = rows::write(&work, &table.schema, old.iter().flat_map(read))?;
            let placed = placement.place(&work, &table.schema, merged, &|| Ok(()))?;
            let new = Vec::from_iter(
                placed.into_iter().map(|file| TableFile::as_written(file, old[0].partition)),
            );
            if new.len() >= old.len() {
                continue;
            }
            let committed = work.commit(|commit| {
                let fits =
                    !store.has_open_transaction()? && commit.repack(edit.clone(), old, &new)?;
                if fits { Ok(()) } else { Err(Error::cancelled()) }
            });
            match committed {
                Err(error) if error.reason == Reason::Stopped => return Ok(false),
                committed => committed?,
            }
        }
    }
    Ok(true)
}

#[derive(Clone, Copy)]
struct Size {
    logical: u64,
    /// What it takes to rewrite the file.
    cost: u64,
}

impl Size {
    fn of(TableFile { file, .. }: &TableFile) -> Self {
        let logical = file.columns.iter().map(|column| column.logical_bytes).sum();
        Self { logical, cost: file.file_bytes.max(OPENING_BYTES) }
    }
}

/// The stretches of a partition's files to merge. A file waits until those after it outweigh it,
/// so a row is rewritten only a logarithmic number of times.
fn merges(files: &[Size]) -> Vec<Range<usize>> {
    let (mut merges, mut start) = (Vec::new(), 0);
    while start < files.len() {
        let mut bytes = 0;
        let fits = |file: &&Size| {
            bytes += file.logical;
            file.logical < SMALL_BYTES && bytes <= MERGE_BYTES
        };
        let end = start + files[start..].iter().take_while(fits).count();
        let mut total: u64 = files[start..end].iter().map(|file| file.cost).sum();
        while start < end && files[start].cost * 2 > total {
            total -= files[start].cost;
            start += 1;
        }
        if end - start >= MIN_FILES {
            merges.push(start..end);
        }
        start = end + usize::from(files.get(end).is_some_and(|file| file.logical >= SMALL_BYTES));
    }
    merges
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stretches(kilobytes: &[u64]) -> Vec<(usize, usize)> {
        let size = |it: &u64| Size { logical: it << 10, cost: (it << 10).max(OPENING_BYTES) };
        let merges = merges(&Vec::from_iter(kilobytes.iter().map(size)));
        merges.into_iter().map(|range| (range.start, range.end)).collect()
    }

    #[test]
    fn a_file_waits_for_its_match_and_a_large_one_parts_its_neighbours() {
        assert_eq!(stretches(&[1, 1, 1]), []);
        assert_eq!(stretches(&[900, 1, 1, 1, 1]), [(1, 5)]);
        assert_eq!(stretches(&[900, 300, 300, 300]), [(0, 4)]);
        assert_eq!(stretches(&[1, 1, 99_000, 1, 1, 1, 1, 99_000]), [(3, 7)]);
        assert_eq!(stretches(&[15_000; 13]), [(0, 8), (8, 13)]);
    }
}

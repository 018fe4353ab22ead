//! Changes to a table's rows, as a swap of files, and how two of them keep from undoing each other.

use std::collections::HashSet;
use std::fs::TryLockError;
use std::path::PathBuf;

use loadbay_schema::{Result, TableFile};
use rusqlite::params;
use same_file::Handle;

use crate::catalog::{Catalog, Commit, NEVER};
use crate::folder::{self, cannot};
use crate::{Store, Table};

/// Files to take out of a table and to put into it, worked out from one snapshot.
#[derive(Debug, Clone)]
pub struct TableEdit {
    pub table: Table,
    snapshot: i64,
    /// Whether the edit depends on the rows that were there, as anything but an INSERT does.
    mutates: bool,
    removed: HashSet<PathBuf>,
    added: Vec<TableFile>,
}

impl TableEdit {
    /// `added` have the table's columns in its order, and a partition if the table has any.
    /// `removed` may name files that this edit added before. Without it, this is a plain append.
    pub fn swap(&mut self, removed: Option<Vec<PathBuf>>, added: Vec<TableFile>) {
        self.mutates |= removed.is_some();
        let mut removed = HashSet::<_>::from_iter(removed.into_iter().flatten());
        self.added.retain(|added| !removed.remove(&added.file.path));
        self.removed.extend(removed);
        self.added.extend(added);
    }

    /// Swaps files for others with the same rows, which is in the way of no edit that keeps them.
    pub(crate) fn repack(&mut self, old: &[TableFile], new: &[TableFile]) {
        self.removed.extend(old.iter().map(|it| it.file.path.clone()));
        self.added.extend_from_slice(new);
    }

    /// The table's files with the edit, given those of its snapshot.
    pub fn overlay(&self, mut files: Vec<TableFile>) -> Vec<TableFile> {
        files.retain(|it| !self.removed.contains(&it.file.path));
        files.extend(self.added.iter().cloned());
        files
    }

    /// Whether this edits `table`, rather than another that has or had its name.
    pub fn is_of(&self, table: &Table) -> bool {
        (self.table.id, self.table.created) == (table.id, table.created)
    }

    pub fn mutates(&self) -> bool {
        self.mutates
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }
}

impl Catalog<'_> {
    /// An edit of the whole of `table` that changes nothing yet.
    pub fn start_edit(&self, table: Table) -> Result<TableEdit> {
        Ok(TableEdit {
            table,
            snapshot: self.snapshot.min(self.newest_snapshot()?),
            mutates: false,
            removed: HashSet::new(),
            added: Vec::new(),
        })
    }
}

impl Commit<'_> {
    /// Applies an edit whose files the committing [`Work`](crate::Work) wrote. It returns false
    /// if another commit got in its way, and this one must then be abandoned.
    ///
    /// Rows that were appended meanwhile are no obstacle: they count as having come afterwards.
    pub fn apply(&self, edit: &TableEdit) -> Result<bool> {
        let Some(mut table) = self.unchanged_table(edit)? else { return Ok(false) };
        if edit.mutates {
            let sql = "SELECT 1 FROM user_table WHERE id = ?1 AND mutated_snapshot > ?2";
            if self.exists(sql, params![table.id, edit.snapshot])? {
                return Ok(false);
            }
            self.note_mutation(&table)?;
        }
        for path in &edit.removed {
            let sql =
                "UPDATE data_file SET end_snapshot = ?2 WHERE path = ?1 AND end_snapshot = ?3";
            if self.execute(sql, params![self.folder.relative(path)?, self.snapshot, NEVER])? == 0 {
                return Ok(false);
            }
        }
        let files = Vec::from_iter(edit.added.iter().map(|it| it.file.clone()));
        let partitions = edit.added.iter().filter_map(|it| it.partition).collect();
        self.append_to_partitions(&mut table, &edit.table.schema, &files, partitions)?;
        Ok(true)
    }

    /// The edit's table as it is now, if its files would still fit.
    fn unchanged_table(&self, edit: &TableEdit) -> Result<Option<Table>> {
        let old = &edit.table;
        let Some(dataset) = self.find_dataset(&old.reference.dataset())? else { return Ok(None) };
        Ok(self.find_table(&dataset, &old.reference.table_id)?.filter(|new| {
            edit.is_of(new)
                && (&new.schema, &new.column_ids) == (&old.schema, &old.column_ids)
                && new.partitioning() == old.partitioning()
        }))
    }

    pub(crate) fn note_mutation(&self, table: &Table) -> Result<()> {
        let sql = "UPDATE user_table SET mutated_snapshot = ?2 WHERE id = ?1";
        self.execute(sql, params![table.id, self.snapshot]).map(drop)
    }
}

/// The turn to change a table's rows, among all threads and processes. Taking turns only saves
/// work: [`Commit::apply`] is what keeps an update from being lost.
pub struct Turn {
    path: PathBuf,
    _lock: Handle,
}

impl Store {
    /// Gives nothing if it is another's turn.
    pub fn take_turn(&self, table: &Table) -> Result<Option<Turn>> {
        let path = self.folder.lock_path(format_args!("table-{}", table.id));
        let file = folder::create_file(&path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => return Err(cannot("lock", &path)(cause)),
        }
        // The last turn may have ended, and removed the file, since that was opened.
        let lock = Handle::from_file(file).map_err(cannot("lock", &path))?;
        let is_current = Handle::from_path(&path).is_ok_and(|named| named == lock);
        Ok(is_current.then(|| Turn { path, _lock: lock }))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // A file that stays is empty, and serves the next turn.
        let _ = folder::remove_if_present(&self.path);
    }
}

//! Finding tables of many small files, and swapping those for fewer that hold the same rows.

use loadbay_schema::{DatasetRef, Result, TableFile, TableRef};
use rusqlite::params;

use crate::catalog::{Catalog, Commit, NEVER};
use crate::{Lease, Store, Table, TableEdit};

const TRANSACTION: &str = "transaction";

impl Store {
    /// Holds up compaction, which would abort a transaction by replacing a file that it changes.
    /// The transaction takes its snapshot afterwards.
    pub fn announce_transaction(&self) -> Result<Lease> {
        self.announce(TRANSACTION)
    }

    pub fn has_open_transaction(&self) -> Result<bool> {
        self.is_announced(TRANSACTION)
    }
}

impl Catalog<'_> {
    /// The lasting tables that have changed since the time `since`, and have a partition with at
    /// least `count` files below `logical_bytes`.
    pub fn fragmented_tables(
        &self,
        since: i64,
        count: usize,
        logical_bytes: u64,
    ) -> Result<Vec<TableRef>> {
        self.rows(
            "SELECT project, d.name, t.name FROM user_table t JOIN dataset d ON d.id = dataset_id
             WHERE t.end_snapshot = ?1 AND NOT transient AND t.modified >= ?2 AND EXISTS (
                 SELECT 1 FROM data_file
                 WHERE table_id = t.id AND end_snapshot = ?1 AND logical_bytes < ?4
                 GROUP BY partition_id HAVING count(*) >= ?3)",
            params![NEVER, since, count, logical_bytes],
            |row| {
                let (project, dataset, table): (String, String, String) = row.try_into()?;
                Ok(DatasetRef::new(project, dataset).table(table))
            },
        )
    }

    /// A table's files, and the snapshot that has them. That is `earlier` if it is still kept and
    /// the table has lost no row since, and otherwise the newest.
    pub fn files_to_list(
        &self,
        table: &Table,
        earlier: Option<i64>,
    ) -> Result<(Vec<TableFile>, i64)> {
        let sql = "SELECT s.id FROM snapshot s, user_table t
                   WHERE s.id = ?1 AND t.id = ?2 AND mutated_snapshot <= s.id";
        let snapshot = match self.value(sql, params![earlier, table.id])? {
            Some(snapshot) => snapshot,
            None => self.newest_snapshot()?,
        };
        Ok((Catalog { snapshot, ..*self }.table_files(table)?, snapshot))
    }
}

impl Commit<'_> {
    /// Like [`Self::apply`], for `new` files that hold just the rows of `old`. They take the place
    /// of the first, and the table does not count as modified.
    pub fn repack(
        &self,
        mut edit: TableEdit,
        old: &[TableFile],
        new: &[TableFile],
    ) -> Result<bool> {
        let Some(first) = old.first() else { return Ok(false) };
        let table_id = edit.table.id;
        let sql = "SELECT modified FROM user_table WHERE id = ?1";
        let modified: Option<i64> = self.value(sql, params![table_id])?;
        edit.repack(old, new);
        if !self.apply(&edit)? {
            return Ok(false);
        }
        let sql = "UPDATE user_table SET modified = ?2 WHERE id = ?1";
        self.execute(sql, params![table_id, modified])?;
        for file in new {
            self.execute(
                "UPDATE data_file
                 SET position = (SELECT coalesce(position, id) FROM data_file WHERE path = ?2)
                 WHERE path = ?1",
                params![
                    self.folder.relative(&file.file.path)?,
                    self.folder.relative(&first.file.path)?
                ],
            )?;
        }
        Ok(true)
    }
}

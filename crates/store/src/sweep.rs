//! Giving back the space of what no one can read any more.

use loadbay_schema::Result;
use rusqlite::params;

use crate::Store;
use crate::catalog::Catalog;
use crate::database::Access;

/// How long the files of a replaced or dropped table are kept: seven days.
pub(crate) const RETENTION_MS: i64 = 7 * 24 * 60 * 60 * 1000;

/// The transient tables that ended in the snapshot `?1` or before.
const TRANSIENT: &str = "SELECT id FROM user_table WHERE transient AND end_snapshot <= ?1";

/// What ended in these snapshots, or before, can go.
struct Horizons {
    /// For transient tables too.
    objects: i64,
    /// Absent when no snapshot is old enough.
    tables: Option<i64>,
}

impl Store {
    /// Sweeps if it can. A full disk must not fail the command that happened to sweep, and the
    /// next one tries again.
    pub(crate) fn try_sweep(&self) {
        let _ = self.sweep();
    }

    /// With nothing to do, this is a few index look-ups and no write.
    fn sweep(&self) -> Result<()> {
        self.recover()?;
        if !self.read(|catalog| catalog.expired_tables())?.is_empty() {
            self.transaction(Access::Flushed, |catalog| catalog.drop_expired_tables())?;
        }
        let (horizons, files) = self.read(|catalog| {
            let horizons = catalog.horizons()?;
            let files = catalog.rows(
                &format!(
                    "SELECT path FROM object WHERE end_snapshot <= ?1
                     UNION ALL SELECT path FROM data_file WHERE end_snapshot <= ?2
                     UNION ALL SELECT path FROM data_file WHERE table_id IN ({TRANSIENT})"
                ),
                params![horizons.objects, horizons.tables],
                |row| row.get(0),
            )?;
            Ok((horizons, files))
        })?;
        if files.is_empty() && horizons.tables.is_none() {
            return Ok(());
        }
        // Files go before their rows, so that a sweep that is cut short is simply done again.
        self.folder.remove(&files)?;
        self.transaction(Access::Unflushed, |catalog| catalog.forget(&horizons))
    }
}

impl Catalog<'_> {
    /// Work that starts later sees a later snapshot, so these stay safe after the transaction.
    fn horizons(&self) -> Result<Horizons> {
        let oldest_in_use = match self.value("SELECT min(snapshot) FROM work", &[])? {
            Some(snapshot) => snapshot,
            None => self.newest_snapshot()?,
        };
        let tables = self.value(
            "SELECT id FROM snapshot WHERE time <= ?1 AND id <= ?2 ORDER BY time DESC, id DESC",
            params![self.now - RETENTION_MS, oldest_in_use],
        )?;
        Ok(Horizons { objects: oldest_in_use, tables })
    }

    fn forget(&self, horizons: &Horizons) -> Result<()> {
        self.execute(
            "DELETE FROM loaded_object WHERE (bucket, name, generation) IN (
                 SELECT bucket, name, begin_snapshot FROM object WHERE end_snapshot <= ?1)",
            params![horizons.objects],
        )?;
        self.execute("DELETE FROM object WHERE end_snapshot <= ?1", params![horizons.objects])?;
        for (relation, id) in
            [("data_file", "table_id"), ("table_schema", "table_id"), ("user_table", "id")]
        {
            let sql = format!("DELETE FROM {relation} WHERE {id} IN ({TRANSIENT})");
            self.execute(&sql, params![horizons.objects])?;
        }
        let Some(horizon) = horizons.tables else { return Ok(()) };
        for relation in ["data_file", "table_schema", "user_table", "dataset"] {
            let sql = format!("DELETE FROM {relation} WHERE end_snapshot <= ?1");
            self.execute(&sql, params![horizon])?;
        }
        self.execute("DELETE FROM snapshot WHERE id <= ?1", params![horizon])?;
        Ok(())
    }
}

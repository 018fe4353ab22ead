//! Query results that are small enough for the catalog. Each costs no file and no flush, so
//! power loss may take the latest, together with their jobs.

use loadbay_schema::{Result, Schema, TableRef};
use rusqlite::params;

use crate::Store;
use crate::catalog::{Catalog, Commit, Json, to_json};
use crate::database::Access;

/// Each new result removes this many expired ones, so that no query pays for a whole day's.
const REMOVED_AT_ONCE: u32 = 16;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SmallResult {
    pub location: String,
    pub schema: Schema,
    pub rows: u64,
    pub created: i64,
    pub expires: i64,
    /// The store keeps it but does not read it.
    pub content: Vec<u8>,
}

impl Store {
    pub fn keep_small_result(&self, name: &TableRef, result: &SmallResult) -> Result<()> {
        let SmallResult { location, schema, rows, created, expires, content } = result;
        self.transaction(Access::Unflushed, |catalog| {
            catalog.execute(
                "DELETE FROM small_result
                 WHERE rowid IN (SELECT rowid FROM small_result WHERE expires <= ?1 LIMIT ?2)",
                params![catalog.now, REMOVED_AT_ONCE],
            )?;
            catalog.insert(
                "INSERT INTO small_result (name, location, schema, row_count, created, expires,
                                           content)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
                params![
                    name.to_string(),
                    location,
                    to_json(schema)?,
                    rows,
                    created,
                    expires,
                    content
                ],
            )?;
            Ok(())
        })
    }
}

impl Catalog<'_> {
    /// Small results belong to no snapshot.
    pub fn find_small_result(&self, name: &TableRef) -> Result<Option<SmallResult>> {
        self.row(
            "SELECT location, schema, row_count, created, expires, content FROM small_result
             WHERE name = ?1 AND ?2 < expires",
            params![name.to_string(), self.now],
            |row| {
                let (location, Json(schema), rows, created, expires, content) = row.try_into()?;
                Ok(SmallResult { location, schema, rows, created, expires, content })
            },
        )
    }
}

impl Commit<'_> {
    /// Returns whether there was one.
    pub fn drop_small_result(&self, name: &TableRef) -> Result<bool> {
        let sql = "DELETE FROM small_result WHERE name = ?1 AND ?2 < expires";
        Ok(self.execute(sql, params![name.to_string(), self.now])? > 0)
    }
}

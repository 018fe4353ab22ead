//! The two views of a transaction. Other modules add what can be read and changed through them.

use std::ops::Deref;

use loadbay_schema::{Error, Result};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{CachedStatement, Connection, OptionalExtension, Row, ToSql, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::failed;
use crate::folder::Folder;

/// The `end_snapshot` of a row that has not ended.
pub(crate) const NEVER: i64 = i64::MAX;
/// Stands for the newest snapshot, whatever its id.
pub(crate) const LATEST: i64 = NEVER - 1;

/// What the folder holds at one snapshot and one time.
pub struct Catalog<'a> {
    pub(crate) connection: &'a Connection,
    pub(crate) folder: &'a Folder,
    pub(crate) snapshot: i64,
    pub(crate) now: i64,
}

/// A snapshot in the making. Reading through it shows the changes made so far.
pub struct Commit<'a>(Catalog<'a>);

impl<'a> Deref for Commit<'a> {
    type Target = Catalog<'a>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a> Catalog<'a> {
    pub fn now(&self) -> i64 {
        self.now
    }

    /// Differs after each commit, and whenever a table expires.
    pub fn version(&self) -> Result<String> {
        Ok(format!("{}.{}", self.newest_snapshot()?, self.expired_tables()?.len()))
    }

    /// Starts the next snapshot, dated `time`.
    pub(crate) fn next_snapshot(&self, time: i64) -> Result<Commit<'a>> {
        let snapshot = self.insert("INSERT INTO snapshot (time) VALUES (?1)", params![time])?;
        Ok(Commit(Self { snapshot, now: time, ..*self }))
    }

    /// The id of the newest snapshot, even if its row has been swept.
    pub(crate) fn newest_snapshot(&self) -> Result<i64> {
        Ok(self.value("SELECT seq FROM sqlite_sequence WHERE name = 'snapshot'", &[])?.unwrap_or(0))
    }

    pub(crate) fn statement(&self, sql: &str) -> Result<CachedStatement<'a>> {
        self.connection.prepare_cached(sql).map_err(failed)
    }

    /// Returns the number of rows changed.
    pub(crate) fn execute(&self, sql: &str, params: &[&dyn ToSql]) -> Result<usize> {
        self.statement(sql)?.execute(params).map_err(failed)
    }

    /// Returns the new row's id.
    pub(crate) fn insert(&self, sql: &str, params: &[&dyn ToSql]) -> Result<i64> {
        self.statement(sql)?.insert(params).map_err(failed)
    }

    pub(crate) fn exists(&self, sql: &str, params: &[&dyn ToSql]) -> Result<bool> {
        self.statement(sql)?.exists(params).map_err(failed)
    }

    /// The first column of the first row, unless it is NULL or there is no row.
    pub(crate) fn value<T: FromSql>(&self, sql: &str, params: &[&dyn ToSql]) -> Result<Option<T>> {
        Ok(self.row(sql, params, |row| row.get(0))?.flatten())
    }

    pub(crate) fn row<T>(
        &self,
        sql: &str,
        params: &[&dyn ToSql],
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.statement(sql)?.query_row(params, read).optional().map_err(failed)
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: &[&dyn ToSql],
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.statement(sql)?.query_map(params, read).and_then(Iterator::collect).map_err(failed)
    }
}

/// Reads a column that holds JSON.
pub(crate) struct Json<T>(pub(crate) T);

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

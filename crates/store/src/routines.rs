//! Functions and procedures. They belong to no snapshot, so they have no history.

use loadbay_schema::Result;
use rusqlite::{Row, params};

use crate::Dataset;
use crate::catalog::{Catalog, Commit};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Routine {
    /// The store keeps it but does not read it.
    pub definition: String,
    pub created: i64,
    pub modified: i64,
}

const SELECT: &str = "SELECT definition, created, modified FROM routine WHERE dataset_id = ?1";

fn read_routine(row: &Row) -> rusqlite::Result<Routine> {
    let (definition, created, modified) = row.try_into()?;
    Ok(Routine { definition, created, modified })
}

impl Catalog<'_> {
    pub fn find_routine(&self, dataset: &Dataset, name: &str) -> Result<Option<Routine>> {
        self.row(&format!("{SELECT} AND name = ?2"), params![dataset.id, name], read_routine)
    }

    /// A dataset's routines, by name.
    pub fn routines(&self, dataset: &Dataset) -> Result<Vec<Routine>> {
        self.rows(&format!("{SELECT} ORDER BY name"), params![dataset.id], read_routine)
    }
}

impl Commit<'_> {
    /// Creates a routine, or gives one a new definition.
    pub fn put_routine(&self, dataset: &Dataset, name: &str, definition: &str) -> Result<()> {
        let sql = "INSERT INTO routine (dataset_id, name, definition, created, modified)
                   VALUES (?1, ?2, ?3, ?4, ?4)
                   ON CONFLICT DO UPDATE SET definition = ?3, modified = ?4";
        self.execute(sql, params![dataset.id, name, definition, self.now]).map(drop)
    }

    pub fn drop_routine(&self, dataset: &Dataset, name: &str) -> Result<()> {
        let sql = "DELETE FROM routine WHERE dataset_id = ?1 AND name = ?2";
        self.execute(sql, params![dataset.id, name]).map(drop)
    }
}

use loadbay_schema::{Error, Reason, Result};
use rusqlite::{Row, params};

use crate::catalog::{Catalog, Commit, NEVER};

/// A bucket's name is unique across projects.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bucket {
    pub name: String,
    pub location: String,
    /// Text that the store keeps but does not read.
    pub attributes: String,
    /// Starts at 1, and grows with every change of the attributes.
    pub metageneration: i64,
    pub created: i64,
    pub updated: i64,
}

const SELECT: &str =
    "SELECT name, location, attributes, metageneration, created, updated FROM bucket";

fn read_bucket(row: &Row) -> rusqlite::Result<Bucket> {
    let (name, location, attributes, metageneration, created, updated) = row.try_into()?;
    Ok(Bucket { name, location, attributes, metageneration, created, updated })
}

impl Catalog<'_> {
    pub fn bucket(&self, name: &str) -> Result<Bucket> {
        self.row(&format!("{SELECT} WHERE name = ?1"), params![name], read_bucket)?
            .ok_or_else(|| Error::not_found(format!("Bucket gs://{name}")))
    }

    /// A project's buckets, by name.
    pub fn buckets(&self, project: &str) -> Result<Vec<Bucket>> {
        let sql = format!("{SELECT} WHERE project = ?1 ORDER BY name");
        self.rows(&sql, params![project], read_bucket)
    }
}

impl Commit<'_> {
    pub fn create_bucket(
        &self,
        project: &str,
        name: &str,
        location: &str,
        attributes: &str,
    ) -> Result<Bucket> {
        let created = self.execute(
            "INSERT INTO bucket (name, project, location, attributes, created, updated)
             VALUES (?1, ?2, ?3, ?4, ?5, ?5) ON CONFLICT DO NOTHING",
            params![name, project, location, attributes, self.now],
        )?;
        if created == 0 {
            return Err(Error::duplicate(format!("Bucket gs://{name}")));
        }
        self.bucket(name)
    }

    pub fn set_bucket_attributes(&self, name: &str, text: &str) -> Result<Bucket> {
        self.execute(
            "UPDATE bucket SET attributes = ?1, metageneration = metageneration + 1, updated = ?2
             WHERE name = ?3",
            params![text, self.now, name],
        )?;
        self.bucket(name)
    }

    /// A bucket that has objects is refused.
    pub fn drop_bucket(&self, name: &str) -> Result<()> {
        self.bucket(name)?;
        let sql = "SELECT 1 FROM object INDEXED BY object_by_name
                   WHERE bucket = ?1 AND end_snapshot = ?2";
        if self.exists(sql, params![name, NEVER])? {
            let message = format!("Bucket gs://{name} is not empty");
            return Err(Error::new(Reason::ResourceInUse, message));
        }
        self.execute("DELETE FROM bucket WHERE name = ?1", params![name])?;
        Ok(())
    }
}

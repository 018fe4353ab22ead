use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;

use loadbay_schema::{Error, Result};
use rusqlite::{Row, params};

use crate::catalog::{Catalog, Commit, NEVER};
use crate::database::failed;
use crate::folder::cannot;
use crate::{Store, Upload};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Object {
    pub name: String,
    /// Greater than that of every object written to the folder before.
    pub generation: i64,
    /// Starts at 1, and grows with every change of the attributes.
    pub metageneration: i64,
    pub size: u64,
    pub crc32c: u32,
    pub md5: [u8; 16],
    /// Text that the store keeps but does not read.
    pub attributes: String,
    pub created: i64,
    pub updated: i64,
    /// The content. It stays there for as long as the [`Work`](crate::Work) that saw it runs.
    pub path: PathBuf,
}

/// Which of a bucket's objects to list. By default, all.
#[derive(Debug, Clone, Default)]
pub struct ObjectQuery {
    pub prefix: String,
    /// Names that hold this after the prefix are rolled up into their start.
    pub delimiter: Option<String>,
    /// Also list the object that has the very name of such a group.
    pub include_trailing_delimiter: bool,
    /// The least name.
    pub start: String,
    /// Names lie before this.
    pub end: Option<String>,
    /// Counts objects and groups.
    pub limit: Option<usize>,
}

/// Both lists are sorted by their UTF-8 bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Listing {
    pub objects: Vec<Object>,
    pub prefixes: Vec<String>,
    /// Where the next page starts, if the limit cut this one short.
    pub next: Option<String>,
}

const SELECT: &str = "
    SELECT name, begin_snapshot, metageneration, size, crc32c, md5, attributes, created, updated,
           path
    FROM object INDEXED BY object_by_name
    WHERE begin_snapshot <= ?1 AND ?1 < end_snapshot AND bucket = ?2";

impl Catalog<'_> {
    pub fn find_object(&self, bucket: &str, name: &str) -> Result<Option<Object>> {
        let params = params![self.snapshot, bucket, name];
        self.row(&format!("{SELECT} AND name = ?3"), params, |row| self.read_object(row))
    }

    pub fn object(&self, bucket: &str, name: &str) -> Result<Object> {
        self.bucket(bucket)?;
        self.find_object(bucket, name)?
            .ok_or_else(|| Error::not_found(format!("Object gs://{bucket}/{name}")))
    }

    /// A page and a group each cost one seek, however many objects come before or lie in them.
    pub fn objects(&self, bucket: &str, query: &ObjectQuery) -> Result<Listing> {
        let ObjectQuery { prefix, start, end, .. } = query;
        let delimiter = query.delimiter.as_deref().filter(|delimiter| !delimiter.is_empty());
        let sql = format!("{SELECT} AND name >= CAST(?3 AS TEXT) ORDER BY name");
        let mut statement = self.statement(&sql)?;
        let (mut listing, mut entries) = (Listing::default(), 0);
        let mut seek = Some(prefix.max(start).as_bytes().to_vec());
        while let Some(start) = seek.take() {
            let params = params![self.snapshot, bucket, start];
            for object in
                statement.query_map(params, |row| self.read_object(row)).map_err(failed)?
            {
                let object = object.map_err(failed)?;
                let Some(rest) = object.name.strip_prefix(prefix) else { break };
                if end.as_ref().is_some_and(|end| object.name >= *end) {
                    break;
                }
                if query.limit == Some(entries) {
                    listing.next = Some(object.name);
                    break;
                }
                entries += 1;
                if let Some((_, tail)) = delimiter.and_then(|delimiter| rest.split_once(delimiter))
                {
                    let group = &object.name[..object.name.len() - tail.len()];
                    // No UTF-8 text holds 0xFF, so this lies just past the group.
                    seek = Some([group.as_bytes(), &[0xFF]].concat());
                    listing.prefixes.push(group.into());
                    if query.include_trailing_delimiter && tail.is_empty() {
                        listing.objects.push(object);
                    }
                    break;
                }
                listing.objects.push(object);
            }
        }
        Ok(listing)
    }

    fn read_object(&self, row: &Row) -> rusqlite::Result<Object> {
        Ok(Object {
            name: row.get(0)?,
            generation: row.get(1)?,
            metageneration: row.get(2)?,
            size: row.get(3)?,
            crc32c: row.get(4)?,
            md5: row.get(5)?,
            attributes: row.get(6)?,
            created: row.get(7)?,
            updated: row.get(8)?,
            path: self.folder.path(row.get_ref(9)?.as_str()?),
        })
    }
}

impl Commit<'_> {
    pub fn set_object_attributes(&self, bucket: &str, name: &str, text: &str) -> Result<Object> {
        self.execute(
            "UPDATE object SET attributes = ?1, metageneration = metageneration + 1, updated = ?2
             WHERE bucket = ?3 AND name = ?4 AND end_snapshot = ?5",
            params![text, self.now, bucket, name, NEVER],
        )?;
        self.object(bucket, name)
    }

    pub fn delete_object(&self, bucket: &str, name: &str) -> Result<()> {
        self.object(bucket, name)?;
        self.end_object(bucket, name)
    }

    fn end_object(&self, bucket: &str, name: &str) -> Result<()> {
        self.execute(
            "UPDATE object SET end_snapshot = ?1 WHERE bucket = ?2 AND name = ?3 AND end_snapshot = ?4",
            params![self.snapshot, bucket, name, NEVER],
        )?;
        Ok(())
    }
}

impl Upload {
    /// Creates or replaces an object, whole or not at all. `admit` runs first in the commit,
    /// and returns the attributes or a refusal.
    pub fn into_object(
        mut self,
        bucket: &str,
        name: &str,
        admit: impl FnOnce(&Commit) -> Result<String>,
    ) -> Result<Object> {
        self.open().and_then(|file| file.sync_all()).map_err(cannot("flush", &self.path()))?;
        let md5 = self.md5();
        self.work.commit(|commit| {
            let attributes = admit(commit)?;
            commit.end_object(bucket, name)?;
            commit.insert(
                "INSERT INTO object (bucket, name, path, size, crc32c, md5, attributes, created,
                                     updated, begin_snapshot)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, ?9)",
                params![
                    bucket,
                    name,
                    self.name,
                    self.size(),
                    self.crc32c(),
                    md5,
                    attributes,
                    commit.now,
                    commit.snapshot
                ],
            )?;
            // This fails, and undoes the commit, if the bucket has gone meanwhile.
            commit.object(bucket, name)
        })
    }
}

impl Store {
    /// Opens an object's content, which stays readable even if the object is then replaced.
    pub fn open_object(&self, bucket: &str, name: &str) -> Result<(Object, File)> {
        let mut missed = None;
        loop {
            let object = self.read(|catalog| catalog.object(bucket, name))?;
            match File::open(&object.path) {
                Ok(file) => return Ok((object, file)),
                // It may have been replaced and swept since we looked.
                Err(cause)
                    if cause.kind() == ErrorKind::NotFound && missed != Some(object.generation) =>
                {
                    missed = Some(object.generation);
                }
                Err(cause) => return Err(cannot("read", &object.path)(cause)),
            }
        }
    }
}

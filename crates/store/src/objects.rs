use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Read};
use std::path::PathBuf;

use crc32c::Crc32cWriter;
use loadbay_schema::{Error, Result};
use rusqlite::{Row, params};

use crate::Store;
use crate::catalog::{Catalog, Commit, NEVER};
use crate::database::failed;
use crate::folder::{self, OBJECTS, cannot};

const COPY_BUFFER_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Object {
    pub name: String,
    /// Greater than that of every object written to the folder before.
    pub generation: i64,
    pub size: u64,
    pub crc32c: u32,
    pub content_type: Option<String>,
    pub created: i64,
    pub updated: i64,
    /// The content. It stays there for as long as the [`Work`](crate::Work) that saw it runs.
    pub path: PathBuf,
}

/// Both lists are sorted by their UTF-8 bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Listing {
    pub objects: Vec<Object>,
    pub prefixes: Vec<String>,
}

const SELECT: &str = "
    SELECT name, begin_snapshot, size, crc32c, content_type, created, updated, path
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

    /// Lists the objects whose names start with `prefix`. Those that hold `delimiter` after it are
    /// rolled up into their names' start, at the cost of one seek however many they are.
    pub fn objects(&self, bucket: &str, prefix: &str, delimiter: Option<&str>) -> Result<Listing> {
        let delimiter = delimiter.filter(|delimiter| !delimiter.is_empty());
        let sql = format!("{SELECT} AND name >= CAST(?3 AS TEXT) ORDER BY name");
        let mut statement = self.statement(&sql)?;
        let mut listing = Listing::default();
        let mut seek = Some(prefix.as_bytes().to_vec());
        while let Some(start) = seek.take() {
            let params = params![self.snapshot, bucket, start];
            for object in
                statement.query_map(params, |row| self.read_object(row)).map_err(failed)?
            {
                let object = object.map_err(failed)?;
                let Some(rest) = object.name.strip_prefix(prefix) else { break };
                if let Some((_, tail)) = delimiter.and_then(|delimiter| rest.split_once(delimiter))
                {
                    let group = &object.name[..object.name.len() - tail.len()];
                    // No UTF-8 text holds 0xFF, so this lies just past the group.
                    seek = Some([group.as_bytes(), &[0xFF]].concat());
                    listing.prefixes.push(group.into());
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
            size: row.get(2)?,
            crc32c: row.get(3)?,
            content_type: row.get(4)?,
            created: row.get(5)?,
            updated: row.get(6)?,
            path: self.folder.path(row.get_ref(7)?.as_str()?),
        })
    }
}

impl Commit<'_> {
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

impl Store {
    /// Creates or replaces an object, whole or not at all.
    pub fn write_object(
        &self,
        bucket: &str,
        name: &str,
        content_type: Option<&str>,
        content: &mut dyn Read,
    ) -> Result<Object> {
        self.read(|catalog| catalog.bucket(bucket))?;
        let work = self.start_writing(None)?;
        let path = work.new_file(OBJECTS, "");
        let (size, crc32c) =
            copy_and_flush(content, &folder::create_file(&self.folder.path(&path))?)
                .map_err(|cause| Error::io(format_args!("store gs://{bucket}/{name}"), &cause))?;
        work.commit(|commit| {
            commit.end_object(bucket, name)?;
            commit.insert(
                "INSERT INTO object (bucket, name, path, size, crc32c, content_type, created,
                                     updated, begin_snapshot)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8)",
                params![
                    bucket,
                    name,
                    path,
                    size,
                    crc32c,
                    content_type,
                    commit.now,
                    commit.snapshot
                ],
            )?;
            // This fails, and undoes the commit, if the bucket has gone meanwhile.
            commit.object(bucket, name)
        })
    }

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

/// Returns the size and the CRC-32C.
fn copy_and_flush(content: &mut dyn Read, file: &File) -> io::Result<(u64, u32)> {
    let mut writer = BufWriter::with_capacity(COPY_BUFFER_BYTES, Crc32cWriter::new(file));
    let size = io::copy(content, &mut writer)?;
    let crc32c = writer.into_inner()?.crc32c();
    file.sync_all()?;
    Ok((size, crc32c))
}

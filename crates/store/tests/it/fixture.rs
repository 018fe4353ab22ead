use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use loadbay_schema::{ColumnStatistics, DatasetRef, Result, Schema, StoredFile, TableRef};
use loadbay_store::{Catalog, Commit, DatasetOptions, NewJob, Store, TableOptions, Work};
use tempfile::TempDir;

pub(crate) const START: i64 = 1_700_000_000_000;
pub(crate) const HOUR: i64 = 3_600_000;
pub(crate) const WEEK: i64 = 7 * 24 * HOUR;

/// A data folder, and a clock that moves only when told.
pub(crate) struct Fixture {
    directory: TempDir,
    time: Arc<AtomicI64>,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        Self { directory: TempDir::new().unwrap(), time: Arc::new(START.into()) }
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.directory.path().join("a/b")
    }

    pub(crate) fn try_open(&self) -> Result<Store> {
        let time = Arc::clone(&self.time);
        Store::open(&self.path(), Arc::new(move || time.load(Relaxed)))
    }

    pub(crate) fn open(&self) -> Store {
        self.try_open().unwrap()
    }

    pub(crate) fn advance(&self, milliseconds: i64) {
        self.time.fetch_add(milliseconds, Relaxed);
    }

    /// How many files a directory of the data folder holds.
    pub(crate) fn count(&self, directory: &str) -> usize {
        fs::read_dir(self.path().join(directory)).unwrap().count()
    }

    pub(crate) fn sqlite(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path().join("catalog.sqlite")).unwrap()
    }
}

pub(crate) fn dataset() -> DatasetRef {
    DatasetRef::new("p", "d")
}

pub(crate) fn table(name: &str) -> TableRef {
    dataset().table(name)
}

pub(crate) fn schema(text: &str) -> Schema {
    Schema::parse_inline(text).unwrap()
}

pub(crate) fn job(name: &str) -> Option<NewJob<'_>> {
    Some(NewJob { project: "p", name, parent: None, record: "started" })
}

/// A file of one row and one column. The store never looks inside, so it holds just `text`.
pub(crate) fn write_file(work: &Work, text: &str) -> StoredFile {
    let path = work.new_table_file();
    fs::write(&path, text).unwrap();
    let columns = vec![ColumnStatistics { logical_bytes: 8, ..Default::default() }];
    StoredFile { path, rows: 1, file_bytes: text.len() as u64, columns }
}

/// Adds a file to a table with the one column `a`, creating the table and dataset if need be.
pub(crate) fn add_file(commit: &Commit, name: &str, file: StoredFile) -> Result<()> {
    let dataset = match commit.find_dataset(&dataset())? {
        Some(dataset) => dataset,
        None => commit.create_dataset(&dataset(), "US", &DatasetOptions::default())?,
    };
    let mut table = match commit.find_table(&dataset, name)? {
        Some(table) => table,
        None => commit.create_table(&dataset, name, &schema("a"), &TableOptions::default())?,
    };
    commit.append(&mut table, &schema("a"), &[file])
}

pub(crate) fn append(store: &Store, name: &str, text: &str) {
    let work = store.start_writing(None).unwrap();
    let file = write_file(&work, text);
    work.commit(|commit| add_file(commit, name, file)).unwrap();
}

pub(crate) fn replace(store: &Store, name: &str, text: &str) {
    let work = store.start_writing(None).unwrap();
    let file = write_file(&work, text);
    work.commit(|commit| {
        commit.truncate(&mut commit.table(&table(name))?)?;
        add_file(commit, name, file)
    })
    .unwrap();
}

/// The text of each of a table's files.
pub(crate) fn contents(catalog: &Catalog, name: &str) -> Result<Vec<String>> {
    let files = catalog.table_files(&catalog.table(&table(name))?)?;
    Ok(files.iter().map(|file| read(&file.file.path)).collect())
}

pub(crate) fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

//! Running work: a row in the catalog, and a file lock that shows that its process is alive.
//!
//! The lock file is made in the transaction that adds the row, and removed in the one that deletes
//! it. So a row whose lock is free belongs to dead work, and a crash strands no lock file: a row
//! that was not committed leaves its id, and with it the file, to the next.

use std::borrow::Cow;
use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use loadbay_schema::{DatasetRef, Result};
use rusqlite::params;
use uuid::Uuid;

use crate::catalog::{Catalog, Commit, NEVER};
use crate::database::Access;
use crate::folder::{self, TABLES};
use crate::sweep::RETENTION_MS;
use crate::{DatasetOptions, NewJob, Store};

/// While this lives, no file that it can see or has written is swept. Dropping it removes the
/// files that it did not commit, and marks its job as interrupted unless that is finished.
pub struct Work<'a> {
    store: Cow<'a, Store>,
    id: i64,
    /// Taken when the work ends.
    lock: Option<File>,
    access: Access,
    snapshot: i64,
    started: i64,
    file_prefix: String,
    files: Mutex<Vec<String>>,
    /// A commit failed at its last step, so it may yet be found in the log after a crash.
    in_doubt: AtomicBool,
}

impl Store {
    /// Starts work that changes nothing, so power loss may forget its job.
    pub fn start_reading(&self, job: Option<NewJob>) -> Result<Work<'_>> {
        Self::start(Cow::Borrowed(self), Access::Unflushed, job)
    }

    /// Starts work that may write files. It is flushed first, so that they can always be traced.
    pub fn start_writing(&self, job: Option<NewJob>) -> Result<Work<'_>> {
        Self::start(Cow::Borrowed(self), Access::Flushed, job)
    }

    /// Starts work that writes files but reads none, so it may idle without holding up a sweep.
    pub(crate) fn start_detached(&self) -> Result<Work<'static>> {
        let work = Self::start(Cow::Owned(self.clone()), Access::Flushed, None)?;
        work.stop_reading()?;
        Ok(work)
    }

    /// Creates a dataset that lasts as long as the returned work, even if its process dies.
    /// Its tables are transient.
    pub fn start_scratch(&self, name: &DatasetRef, location: &str) -> Result<Work<'static>> {
        let work = self.start_detached()?;
        self.commit(|commit| {
            let dataset = commit.create_dataset(name, location, &DatasetOptions::default())?;
            let sql = "UPDATE work SET scratch_dataset = ?2 WHERE id = ?1";
            commit.execute(sql, params![work.id, dataset.id])
        })?;
        Ok(work)
    }

    fn start<'a>(store: Cow<'a, Self>, access: Access, job: Option<NewJob>) -> Result<Work<'a>> {
        let file_prefix = Uuid::new_v4().simple().to_string();
        let (id, lock, snapshot, started) = store.transaction(access, |catalog| {
            let job_id = job.map(|job| catalog.start_job(job)).transpose()?;
            let snapshot = catalog.newest_snapshot()?;
            let id = catalog.insert(
                "INSERT INTO work (snapshot, job_id, file_prefix) VALUES (?1, ?2, ?3)",
                params![snapshot, job_id, (access == Access::Flushed).then_some(&file_prefix)],
            )?;
            Ok((id, folder::lock(&store.folder.lock_path(id))?, snapshot, catalog.now))
        })?;
        Ok(Work {
            store,
            id,
            lock: Some(lock),
            access,
            snapshot,
            started,
            file_prefix,
            files: Mutex::default(),
            in_doubt: AtomicBool::new(false),
        })
    }

    /// Cleans up after work whose process has died.
    pub(crate) fn recover(&self) -> Result<()> {
        let ids =
            self.read(|catalog| catalog.rows("SELECT id FROM work", &[], |row| row.get(0)))?;
        for id in ids {
            if folder::is_locked(&self.folder.lock_path(id))? {
                continue;
            }
            // Asking as a writer waits out work that is just ending, which needs no walk.
            let prefix: Option<String> = self.transaction(Access::Unflushed, |catalog| {
                catalog.value("SELECT file_prefix FROM work WHERE id = ?1", params![id])
            })?;
            if let Some(prefix) = prefix {
                self.remove_orphans(&self.folder.files_starting_with(&prefix)?)?;
            }
            // Flushing also covers a commit that the process wrote but did not live to flush.
            self.release(id, Access::Flushed, None)?;
        }
        Ok(())
    }

    /// Removes those of `files` that no commit names.
    fn remove_orphans(&self, files: &[String]) -> Result<()> {
        let sql = "SELECT 1 FROM data_file WHERE path = ?1
                   UNION ALL SELECT 1 FROM object WHERE path = ?1";
        let mut orphans = Vec::new();
        self.read(|catalog| {
            for file in files {
                if !catalog.exists(sql, params![file])? {
                    orphans.push(file.clone());
                }
            }
            Ok(())
        })?;
        self.folder.remove(&orphans)
    }

    fn release(&self, work_id: i64, access: Access, record: Option<&str>) -> Result<()> {
        self.transaction(access, |catalog| {
            catalog.end_job(work_id, record)?;
            let sql = "DELETE FROM work WHERE id = ?1 RETURNING scratch_dataset";
            if let Some(scratch) = catalog.value(sql, params![work_id])? {
                catalog.drop_expired_tables()?;
                catalog.next_snapshot(catalog.now)?.end_dataset(scratch)?;
            }
            folder::remove_if_present(&self.folder.lock_path(work_id))
        })
    }
}

impl Work<'_> {
    /// Looks at the folder as it was when the work started.
    pub fn read<T>(&self, look: impl FnOnce(&Catalog) -> Result<T>) -> Result<T> {
        self.store.read(|now| look(&Catalog { snapshot: self.snapshot, now: self.started, ..*now }))
    }

    /// Looks at the folder as it was at `time`, and keeps the files of then. `None` if that is
    /// longer ago than history is kept.
    pub fn read_as_of<T>(
        &self,
        time: i64,
        look: impl FnOnce(&Catalog) -> Result<T>,
    ) -> Result<Option<T>> {
        // A sweep that is under way read the clock before this does, and so spares as much.
        self.store.transaction(Access::Unflushed, |catalog| {
            if time < catalog.now - RETENTION_MS {
                return Ok(None);
            }
            let sql = "SELECT id - 1 FROM snapshot WHERE time > ?1 ORDER BY time, id";
            let snapshot = catalog.value(sql, params![time])?.unwrap_or(NEVER).min(self.snapshot);
            let sql = "UPDATE work SET snapshot = min(snapshot, ?2) WHERE id = ?1";
            catalog.execute(sql, params![self.id, snapshot])?;
            look(&Catalog { snapshot, now: time, ..*catalog }).map(Some)
        })
    }

    /// Moves on to the newest snapshot. The files of the earlier one stay too.
    pub fn catch_up(&mut self) -> Result<()> {
        (self.snapshot, self.started) =
            self.store.read(|it| Ok((it.newest_snapshot()?, it.now)))?;
        Ok(())
    }

    /// When the work took its snapshot.
    pub fn started(&self) -> i64 {
        self.started
    }

    /// Promises to read no more, so that the work may last without holding up a sweep.
    pub fn stop_reading(&self) -> Result<()> {
        let sql = "UPDATE work SET snapshot = NULL WHERE id = ?1";
        self.store.transaction(Access::Unflushed, |it| it.execute(sql, params![self.id]).map(drop))
    }

    /// A path for a new Parquet file. The caller creates the file and flushes it.
    pub fn new_table_file(&self) -> PathBuf {
        self.store.folder.path(&self.new_file(TABLES, ".parquet"))
    }

    pub(crate) fn new_file(&self, directory: &str, extension: &str) -> String {
        assert!(self.access == Access::Flushed, "work that only reads cannot write files");
        let mut files = self.files();
        let path = format!("{directory}/{}-{}{extension}", self.file_prefix, files.len());
        files.push(path.clone());
        path
    }

    /// Like [`Store::write`], for a commit that names this work's files.
    pub fn commit<T>(&self, change: impl FnOnce(&Commit) -> Result<T>) -> Result<T> {
        self.store.folder.flush_entries(&self.files())?;
        let value = self
            .store
            .commit(|commit| change(commit).inspect(|_| self.in_doubt.store(true, Relaxed)))?;
        self.in_doubt.store(false, Relaxed);
        Ok(value)
    }

    /// Replaces the record of the work's job while it runs.
    pub fn update_job(&self, record: &str) -> Result<()> {
        self.store.transaction(Access::Unflushed, |catalog| catalog.update_job(self.id, record))
    }

    /// Finishes the work's job as part of a commit.
    pub fn finish_in(&self, commit: &Commit, record: &str) -> Result<()> {
        commit.end_job(self.id, Some(record))
    }

    /// Ends the work, and finishes a job that has nothing to commit.
    pub fn finish(mut self, record: &str) -> Result<()> {
        self.end(Some(record))
    }

    fn end(&mut self, record: Option<&str>) -> Result<()> {
        let Some(_lock) = self.lock.take() else { return Ok(()) };
        if self.in_doubt.load(Relaxed) {
            // An empty commit takes the doubtful one's place in the log before its files go.
            self.store.commit(|_| Ok(()))?;
        }
        // The files go first, since on a full disk the catalog needs their room.
        self.store.remove_orphans(&self.files())?;
        // Recovery repeats a release that is lost, but it cannot know the record.
        let access = if record.is_some() { self.access } else { Access::Unflushed };
        self.store.release(self.id, access, record)?;
        self.store.try_sweep();
        Ok(())
    }

    fn files(&self) -> MutexGuard<'_, Vec<String>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Work<'_> {
    fn drop(&mut self) {
        // The lock is free whatever happens, so recovery does what this could not.
        let _ = self.end(None);
    }
}

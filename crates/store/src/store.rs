use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use loadbay_schema::Result;

use crate::catalog::{Catalog, Commit, LATEST};
use crate::database::{Access, Database};
use crate::folder::Folder;

/// Tells the time, in milliseconds since the Unix epoch.
pub type Clock = Arc<dyn Fn() -> i64 + Send + Sync>;

pub fn system_clock() -> Clock {
    Arc::new(|| SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64))
}

/// An open data folder. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    pub(crate) folder: Folder,
    database: Arc<Database>,
    clock: Clock,
}

impl Store {
    /// Opens the folder, creating or migrating it if need be, and sweeps it.
    pub fn open(path: &Path, clock: Clock) -> Result<Self> {
        let folder = Folder::new(path)?;
        let store = Self { database: Database::open(&folder)?.into(), folder, clock };
        store.try_sweep();
        Ok(store)
    }

    pub fn now(&self) -> i64 {
        (self.clock)()
    }

    /// Where queries put what does not fit in memory.
    pub fn spill_folder(&self) -> PathBuf {
        self.folder.path(crate::folder::SPILL)
    }

    /// Looks at the newest snapshot.
    pub fn read<T>(&self, look: impl FnOnce(&Catalog) -> Result<T>) -> Result<T> {
        self.transaction(Access::Read, look)
    }

    /// Makes a new snapshot and flushes it, unless `change` fails. Other writers wait meanwhile.
    pub fn write<T>(&self, change: impl FnOnce(&Commit) -> Result<T>) -> Result<T> {
        let value = self.commit(change)?;
        self.try_sweep();
        Ok(value)
    }

    /// Tries `change` and takes it back.
    pub fn rehearse(&self, change: impl FnOnce(&Commit) -> Result<()>) -> Result<()> {
        self.transaction(Access::Unflushed, |catalog| {
            catalog.execute("SAVEPOINT rehearsal", &[])?;
            catalog.drop_expired_tables()?;
            change(&catalog.next_snapshot(catalog.now)?)?;
            catalog.execute("ROLLBACK TO rehearsal", &[]).map(drop)
        })
    }

    pub(crate) fn commit<T>(&self, change: impl FnOnce(&Commit) -> Result<T>) -> Result<T> {
        self.transaction(Access::Flushed, |catalog| {
            catalog.drop_expired_tables()?;
            change(&catalog.next_snapshot(catalog.now)?)
        })
    }

    pub(crate) fn transaction<T>(
        &self,
        access: Access,
        body: impl FnOnce(&Catalog) -> Result<T>,
    ) -> Result<T> {
        // The clock is read inside, so that snapshots are dated in their order.
        self.database.transaction(access, |connection| {
            body(&Catalog { connection, folder: &self.folder, snapshot: LATEST, now: self.now() })
        })
    }
}

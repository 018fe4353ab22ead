//! Locks by which the processes of a folder learn what the others are doing.

use std::fs::{File, TryLockError};
use std::path::Path;

use loadbay_schema::Result;

use crate::Store;
use crate::folder::{self, cannot};

/// A lock that ends when it is dropped, or when its process dies.
pub struct Lease {
    _lock: File,
}

impl Lease {
    /// Gives nothing if another has the lock.
    pub(crate) fn take(path: &Path) -> Result<Option<Self>> {
        let file = folder::create_file(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _lock: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cannot("lock", path)(cause)),
        }
    }
}

impl Store {
    /// Any number may announce the same.
    pub(crate) fn announce(&self, activity: &str) -> Result<Lease> {
        let path = self.folder.lock_path(activity);
        let file = folder::create_file(&path)?;
        file.lock_shared().map_err(cannot("lock", &path))?;
        Ok(Lease { _lock: file })
    }

    pub(crate) fn is_announced(&self, activity: &str) -> Result<bool> {
        Ok(Lease::take(&self.folder.lock_path(activity))?.is_none())
    }
}

//! The names that a user's files have until they are whole.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io, mem};

/// A signal ends a process without running its destructors, so the names are also listed here.
static TAKEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Dropping it removes the file, unless that has been renamed.
pub struct TemporaryName(PathBuf);

impl TemporaryName {
    /// `make` creates the file under a free name in `folder`.
    pub fn new<T>(
        folder: &Path,
        make: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        let mut taken = taken();
        let made = tempfile::Builder::new().prefix(".loadbay-").make_in(folder, make)?;
        let (file, path) = made.keep()?;
        taken.insert(path.clone());
        Ok((file, Self(path)))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub fn rename(self, to: &Path) -> io::Result<()> {
        let mut taken = taken();
        fs::rename(&self.0, to)?;
        taken.remove(&self.0);
        Ok(())
    }

    /// Removes every such file, for a process that is about to end. From then on, a thread that
    /// makes, renames or drops one waits for ever.
    pub fn remove_all_for_good() {
        let taken = taken();
        taken.iter().for_each(|path| drop(fs::remove_file(path)));
        mem::forget(taken);
    }
}

impl Drop for TemporaryName {
    fn drop(&mut self) {
        let mut taken = taken();
        if taken.remove(&self.0) {
            let _ = fs::remove_file(&self.0);
        }
    }
}

fn taken() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}

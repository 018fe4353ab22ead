//! Where things lie in the data folder, and the file operations that must survive power loss.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use loadbay_schema::{Error, Result};

pub(crate) const TABLES: &str = "tables";
pub(crate) const OBJECTS: &str = "objects";
pub(crate) const SPILL: &str = "spill";
const LOCKS: &str = "locks";

/// The catalog knows a file by its path within the folder, such as `tables/x.parquet`, so that the
/// folder can be moved.
#[derive(Clone)]
pub(crate) struct Folder {
    root: PathBuf,
}

impl Folder {
    pub(crate) fn new(root: &Path) -> Result<Self> {
        Ok(Self { root: std::path::absolute(root).map_err(cannot("use the data folder", root))? })
    }

    /// Makes the directories that are missing. The caller flushes the root.
    pub(crate) fn create(&self) -> Result<()> {
        let create = || {
            create_flushed(&self.root)?;
            // A folder that already holds something else keeps its permissions; all that we put
            // in it is private anyway.
            #[cfg(unix)]
            if fs::read_dir(&self.root)?.next().is_none() {
                let _ = fs::set_permissions(&self.root, fs::Permissions::from_mode(0o700));
            }
            [TABLES, OBJECTS, LOCKS, SPILL]
                .iter()
                .try_for_each(|name| create_private(&self.path(name)))
        };
        create().map_err(cannot("create the data folder", &self.root))
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// The inverse of [`Self::path`], for a table's file.
    pub(crate) fn relative(&self, path: &Path) -> Result<String> {
        match path.strip_prefix(self.path(TABLES)) {
            Ok(name) => Ok(format!("{TABLES}/{}", name.display())),
            Err(_) => Err(Error::internal(format!("{} is not a table's file", path.display()))),
        }
    }

    pub(crate) fn lock_path(&self, name: impl std::fmt::Display) -> PathBuf {
        self.path(&format!("{LOCKS}/{name}.lock"))
    }

    /// Walks the folder for the files whose names start with `prefix`.
    pub(crate) fn files_starting_with(&self, prefix: &str) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for directory in [TABLES, OBJECTS] {
            let path = self.path(directory);
            for entry in fs::read_dir(&path).map_err(cannot("list", &path))? {
                let name = entry.map_err(cannot("list", &path))?.file_name();
                if let Some(name) = name.to_str().filter(|name| name.starts_with(prefix)) {
                    found.push(format!("{directory}/{name}"));
                }
            }
        }
        Ok(found)
    }

    /// Flushes the directory entries of `files`.
    pub(crate) fn flush_entries(&self, files: &[String]) -> Result<()> {
        let directories: BTreeSet<_> =
            files.iter().filter_map(|file| Path::new(file).parent()).collect();
        directories.into_iter().try_for_each(|directory| {
            let path = self.root.join(directory);
            flush_directory(&path).map_err(cannot("flush", &path))
        })
    }

    /// Removes files for good, so that the catalog may then forget them.
    pub(crate) fn remove(&self, files: &[String]) -> Result<()> {
        files.iter().try_for_each(|file| remove_if_present(&self.path(file)))?;
        self.flush_entries(files)
    }
}

/// Creates an empty file that only its owner can read, and waits for its lock.
pub(crate) fn lock(path: &Path) -> Result<File> {
    let file = create_file(path)?;
    file.lock().map_err(cannot("lock", path))?;
    Ok(file)
}

/// Whether anyone, in this process or another, holds the lock.
pub(crate) fn is_locked(path: &Path) -> Result<bool> {
    match File::open(path).map(|file| file.try_lock_shared()) {
        Ok(Ok(())) => Ok(false),
        Ok(Err(fs::TryLockError::WouldBlock)) => Ok(true),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
        Err(cause) | Ok(Err(fs::TryLockError::Error(cause))) => Err(cannot("lock", path)(cause)),
    }
}

/// Opens a file for writing, creating it for its owner alone if it is missing.
pub(crate) fn create_file(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.mode(0o600);
    options.write(true).create(true).open(path).map_err(cannot("create", path))
}

pub(crate) fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(cannot("remove", path)(cause)),
        _ => Ok(()),
    }
}

pub(crate) fn flush_directory(path: &Path) -> io::Result<()> {
    // Windows cannot open a directory, and journals its entries.
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

pub(crate) fn cannot(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::io(format_args!("{verb} {}", path.display()), &cause)
}

/// Creates a directory and its missing ancestors, flushing each one's entry in its parent.
fn create_flushed(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent() else { return Ok(()) };
    if path.is_dir() {
        // It may be new all the same, but its parent need not be ours to open.
        let _ = flush_directory(parent);
        return Ok(());
    }
    if !parent.exists() {
        create_flushed(parent)?;
    }
    create_private(path)?;
    flush_directory(parent)
}

fn create_private(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

//! A user's output file, which takes its name only when it is whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use loadbay_schema::{Error, Result};
use tempfile::TempPath;

use crate::Source;

/// Dropping it leaves whatever had the name before.
pub(crate) struct StagedFile {
    path: PathBuf,
    temporary: TempPath,
    /// Absent once closed.
    file: Option<File>,
}

impl StagedFile {
    /// Refuses to replace one of `sources`, under any of its names.
    pub(crate) fn create(path: &Path, sources: &[Source]) -> Result<Self> {
        if sources.iter().any(|source| source.is_stored_at(path)) {
            return Err(Error::invalid(format!(
                "{} is the input, which is never overwritten. Choose another name.",
                path.display()
            )));
        }
        let create = || {
            if path.is_dir() {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            let target = resolve(path)?;
            let folder = target.parent().filter(|_| !is_device(path));
            let folder = folder.map_or_else(std::env::temp_dir, Path::to_owned);
            // Unlike the library's own files, this one gets the usual permissions.
            let open = |name: &Path| File::create_new(name);
            let temporary = tempfile::Builder::new().prefix(".loadbay-").make_in(folder, open)?;
            if let Some(replaced) = path.metadata().ok().filter(fs::Metadata::is_file) {
                temporary.as_file().set_permissions(replaced.permissions())?;
            }
            Ok(temporary)
        };
        let (file, temporary) = create().map_err(|cause| write_error(path, &cause))?.into_parts();
        Ok(Self { path: path.to_owned(), temporary, file: Some(file) })
    }

    /// The file that `path` would replace, under one name for all of its names.
    pub(crate) fn place(path: &Path) -> Option<PathBuf> {
        resolve(path).ok().filter(|_| !is_device(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Frees the temporary name for a writer that creates its own file.
    pub(crate) fn vacate(&self) -> Result<PathBuf> {
        fs::remove_file(&self.temporary).map_err(|cause| write_error(&self.path, &cause))?;
        Ok(self.temporary.to_path_buf())
    }

    /// Ends the writing, so that many files can wait for their names.
    pub(crate) fn close(&mut self) {
        self.file = None;
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let file = self.file.as_mut().expect("the file is open");
        file.write_all(bytes).map_err(|cause| write_error(&self.path, &cause))
    }

    pub(crate) fn commit(self) -> Result<()> {
        let Self { path, temporary, .. } = self;
        let commit = || {
            if is_device(&path) {
                return io::copy(&mut File::open(&temporary)?, &mut File::create(&path)?).map(drop);
            }
            temporary.persist(resolve(&path)?).map_err(io::Error::from)
        };
        commit().map_err(|cause| write_error(&path, &cause))
    }
}

/// Follows links, so that the file behind one is replaced and the link stays.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|cause| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(cause)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

/// A pipe or `/dev/null` must be written to, not replaced.
fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

fn write_error(path: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), cause)
}

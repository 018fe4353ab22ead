//! A user's output file, which takes its name only when it is whole.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use loadbay_schema::{Error, Result};
use tempfile::NamedTempFile;

use crate::Source;

/// Dropping it leaves whatever had the name before.
pub(crate) struct StagedFile {
    path: PathBuf,
    temporary: NamedTempFile,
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
        let temporary = create().map_err(|cause| write_error(path, &cause))?;
        Ok(Self { path: path.to_owned(), temporary })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.temporary.as_file().write_all(bytes).map_err(|cause| write_error(&self.path, &cause))
    }

    pub(crate) fn commit(self) -> Result<()> {
        let Self { path, mut temporary } = self;
        let commit = || {
            if is_device(&path) {
                temporary.rewind()?;
                return io::copy(&mut temporary, &mut File::create(&path)?).map(drop);
            }
            temporary.persist(resolve(&path)?).map(drop).map_err(io::Error::from)
        };
        commit().map_err(|cause| write_error(&path, &cause))
    }
}

/// Follows links, so that the file behind one is replaced and the link stays.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

/// A pipe or `/dev/null` must be written to, not replaced.
fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

fn write_error(path: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), cause)
}

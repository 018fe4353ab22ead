//! A user's output file, which takes its name only when it is whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use loadbay_schema::{Error, Result};
use same_file::Handle;

use crate::writer::DiskFile;
use crate::{Source, TemporaryName};

/// Dropping it leaves whatever had the name before.
pub(crate) struct StagedFile {
    path: PathBuf,
    /// Where it waits.
    folder: PathBuf,
    /// Absent for as long as the file can do without a name, so that a kill leaves nothing.
    temporary: Option<TemporaryName>,
    /// Absent once closed.
    file: Option<DiskFile>,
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
            let (file, temporary) = match unnamed::create(&folder) {
                Ok(file) => (file, None),
                // Unlike the library's own files, this one gets the usual permissions.
                Err(_) => TemporaryName::new(&folder, |name| File::create_new(name))
                    .map(|(file, name)| (file, Some(name)))?,
            };
            if let Some(replaced) = path.metadata().ok().filter(fs::Metadata::is_file) {
                file.set_permissions(replaced.permissions())?;
            }
            Ok(Self { path: path.to_owned(), folder, temporary, file: Some(DiskFile::new(file)) })
        };
        create().map_err(|cause| write_error(path, &cause))
    }

    /// The file that `path` would replace, under one name for all of its names.
    pub(crate) fn place(path: &Path) -> Option<PathBuf> {
        resolve(path).ok().filter(|_| !is_device(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Frees the temporary name for a writer that creates its own file.
    pub(crate) fn vacate(&mut self) -> Result<PathBuf> {
        self.close()?;
        let temporary = self.temporary.as_ref().expect("a closed file has a name").path();
        fs::remove_file(temporary).map_err(|cause| write_error(&self.path, &cause))?;
        Ok(temporary.to_owned())
    }

    /// Ends the writing, so that many files can wait for their names.
    pub(crate) fn close(&mut self) -> Result<()> {
        let Some(file) = self.file.take() else { return Ok(()) };
        let failed = |cause| write_error(&self.path, &cause);
        let file = file.into_file().map_err(failed)?;
        // Otherwise power loss could take the old content and not leave the new.
        if self.path.is_file() {
            file.sync_data().map_err(failed)?;
        }
        if self.temporary.is_none() {
            let linked = TemporaryName::new(&self.folder, |name| unnamed::link(&file, name));
            self.temporary = Some(linked.map_err(failed)?.1);
        }
        Ok(())
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let file = self.file.as_mut().expect("the file is open");
        file.write_all(bytes).map_err(|cause| write_error(&self.path, &cause))
    }

    pub(crate) fn commit(mut self) -> Result<()> {
        self.close()?;
        let (path, temporary) = (self.path, self.temporary.expect("a closed file has a name"));
        let commit = || {
            if is_device(&path) {
                let mut device = match stream_into(&path) {
                    Some(stream) => stream.as_file().try_clone()?,
                    None => File::options().append(true).open(&path)?,
                };
                return io::copy(&mut File::open(temporary.path())?, &mut device).map(drop);
            }
            temporary.rename(&resolve(&path)?)
        };
        commit().map_err(|cause| write_error(&path, &cause))
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    use super::{File, Path, fs, io};

    pub(super) fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(open(folder, flags, Mode::from_raw_mode(0o666))?);
        // Without /proc, it could never get a name.
        fs::metadata(handle(&file)).map(|_| file)
    }

    pub(super) fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub(super) fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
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

/// A pipe, `/dev/null` or a file that the shell has opened must be written to, not replaced.
fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
        || ["/dev/fd", "/proc/self/fd"].iter().any(|descriptors| path.starts_with(descriptors))
        || stream_into(path).is_some()
}

/// The standard stream that goes to the file at `path`, as with `/dev/stdout >> log`.
fn stream_into(path: &Path) -> Option<Handle> {
    // Opening a pipe would wait for its other end.
    let file = path.is_file().then(|| Handle::from_path(path))?.ok()?;
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().find(|stream| *stream == file)
}

fn write_error(path: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), cause)
}

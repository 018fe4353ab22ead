//! Moves the bytes of one file or object.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use loadbay_api::{Object, Progress, StorageUri};
use loadbay_load::TemporaryName;
use loadbay_schema::Error;

use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::output::print_bytes;

const CHUNK_BYTES: usize = 256 << 10;

pub(super) enum Source {
    Stdin,
    File(PathBuf),
    Object(Box<Object>),
}

pub(super) enum Sink {
    Stdout,
    /// A path that the user typed. It may be a link or a device.
    File(PathBuf),
    /// A path made from an object's name. Whatever is there is replaced, never followed.
    FileInFolder(PathBuf),
    Object(StorageUri),
}

impl Source {
    pub(super) fn size(&self) -> Option<u64> {
        match self {
            Self::Stdin => None,
            Self::File(path) => path.metadata().ok().map(|metadata| metadata.len()),
            Self::Object(object) => Some(object.size),
        }
    }

    fn read_error(&self, cause: &io::Error) -> Error {
        Error::io(format_args!("read {self}"), cause)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::File(path) => path.display().fmt(f),
            Self::Object(object) => object.uri().fmt(f),
        }
    }
}

impl fmt::Display for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdout => f.write_str("standard output"),
            Self::File(path) | Self::FileInFolder(path) => path.display().fmt(f),
            Self::Object(uri) => uri.fmt(f),
        }
    }
}

pub(super) fn transfer(
    context: &Context,
    from: &Source,
    to: &Sink,
    progress: &Progress,
) -> Outcome {
    let content: Box<dyn Read> = match from {
        Source::Stdin => Box::new(io::stdin().lock()),
        Source::File(path) => Box::new(File::open(path).map_err(|cause| from.read_error(&cause))?),
        Source::Object(object) => context.backend()?.read_object(&object.uri())?.1,
    };
    let mut reader = Reader { source: from, content, progress };
    match to {
        Sink::Stdout => reader.for_each_chunk(print_bytes),
        Sink::Object(uri) => Ok(context.backend()?.insert_object(uri, &mut reader).map(drop)?),
        Sink::File(path) if path.exists() && !path.is_file() => {
            let mut device = File::create(path).map_err(write_failure(path))?;
            reader.for_each_chunk(|chunk| device.write_all(chunk).map_err(Failure::output))
        }
        Sink::File(path) => download(reader, &path.canonicalize().unwrap_or_else(|_| path.clone())),
        Sink::FileInFolder(path) => {
            path.parent().map_or(Ok(()), fs::create_dir_all).map_err(write_failure(path))?;
            download(reader, path)
        }
    }
}

/// Writes beside `path` and renames, so that `path` is only ever its old self or the whole object.
fn download(mut reader: Reader, path: &Path) -> Outcome {
    let failure = write_failure(path);
    // Unlike a temporary file, this one gets the permissions of any new file.
    let made = TemporaryName::new(path.parent().unwrap_or(path), |name| File::create_new(name));
    let (mut file, name) = made.map_err(&failure)?;
    if let Some(old) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) {
        file.set_permissions(old.permissions()).map_err(&failure)?;
    }
    reader.for_each_chunk(|chunk| file.write_all(chunk).map_err(&failure))?;
    file.sync_data().map_err(&failure)?;
    name.rename(path).map_err(&failure)
}

fn write_failure(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |cause| Error::io(format_args!("write {}", path.display()), &cause).into()
}

/// A source's content, counted as it is read.
struct Reader<'a> {
    source: &'a Source,
    content: Box<dyn Read + 'a>,
    progress: &'a Progress,
}

impl Reader<'_> {
    fn for_each_chunk(&mut self, mut write: impl FnMut(&[u8]) -> Outcome) -> Outcome {
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            match self.read(&mut chunk).map_err(|cause| self.source.read_error(&cause))? {
                0 => return Ok(()),
                length => write(&chunk[..length])?,
            }
        }
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.content.read(buffer)?;
        self.progress.check().map_err(io::Error::other)?;
        self.progress.advance(length as u64);
        Ok(length)
    }
}

//! Where bytes come from, and how the same bytes can be read a second time.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use loadbay_api::{LocalSource, Stream};
use loadbay_csv::{Encoding, Input};
use loadbay_schema::{Error, Result};
use same_file::Handle;

/// Somewhere to read a file's bytes from.
pub struct Source {
    /// What errors call it. Absent for standard input.
    name: Option<String>,
    origin: Origin,
}

enum Origin {
    File(PathBuf),
    Stdin,
    Stream(Stream),
}

impl Source {
    /// `name` is a `gs://` URI, or a path as the user typed it.
    pub fn file(name: impl Into<String>, path: PathBuf) -> Self {
        Self { name: Some(name.into()), origin: Origin::File(path) }
    }

    /// The data that came with a job. Like standard input, it has no name.
    pub fn upload(path: PathBuf) -> Self {
        Self { name: None, origin: Origin::File(path) }
    }

    pub fn stdin() -> Self {
        Self { name: None, origin: Origin::Stdin }
    }

    /// The `size` bytes that `reader` gives, such as an object's. It serves one run.
    pub fn stream(name: impl Into<String>, size: u64, reader: Box<dyn Read + Send>) -> Self {
        Self::from(&LocalSource::Stream(Stream::new(name, Some(size), reader)))
    }

    /// Absent unless it is a file, which can be read any number of times.
    pub fn try_clone(&self) -> Option<Self> {
        let Origin::File(path) = &self.origin else { return None };
        Some(Self { name: self.name.clone(), origin: Origin::File(path.clone()) })
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Unknown for standard input and pipes.
    pub fn size(&self) -> Option<u64> {
        match &self.origin {
            Origin::File(path) => path.metadata().ok().filter(Metadata::is_file).map(|it| it.len()),
            Origin::Stdin => None,
            Origin::Stream(stream) => stream.size,
        }
    }

    /// Whether writing to `path` would change this source, through a link or a redirection too.
    pub(crate) fn is_stored_at(&self, path: &Path) -> bool {
        // Opening a pipe would wait for its other end.
        let open = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let own = match &self.origin {
            Origin::File(own) => open(own),
            Origin::Stdin => Handle::stdin().ok(),
            Origin::Stream(_) => None,
        };
        own.is_some() && own == open(path)
    }
}

impl From<&LocalSource> for Source {
    fn from(source: &LocalSource) -> Self {
        match source {
            LocalSource::File(path) => Self::file(path.to_string_lossy(), path.clone()),
            LocalSource::Stdin => Self::stdin(),
            LocalSource::Stream(stream) => {
                Self { name: Some(stream.name.clone()), origin: Origin::Stream(stream.clone()) }
            }
        }
    }
}

/// The sources of one run. Each gives the same bytes every time it is opened, or fails.
pub(crate) struct Sources<'a> {
    list: &'a [Source],
    encoding: Option<Encoding>,
    /// Where to keep a copy of a stream, if it may have to be read again.
    spool_folder: Option<PathBuf>,
    pins: Vec<OnceLock<Pin>>,
    total_bytes: Option<u64>,
    /// Bytes read, before any decompression, since the last call of `take_bytes_read`.
    bytes_read: Arc<AtomicU64>,
}

/// What the first opening of a source left for later ones.
enum Pin {
    Version(Version),
    /// Whole once the stream has been read to its end.
    Spool(File),
}

type Version = (u64, SystemTime);

impl<'a> Sources<'a> {
    pub(crate) fn new(
        list: &'a [Source],
        encoding: Option<Encoding>,
        spool_folder: Option<PathBuf>,
    ) -> Self {
        let pins = list.iter().map(|_| OnceLock::new()).collect();
        let total_bytes = list.iter().map(Source::size).sum();
        Self { list, encoding, spool_folder, pins, total_bytes, bytes_read: Arc::default() }
    }

    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    pub(crate) fn list(&self) -> &'a [Source] {
        self.list
    }

    pub(crate) fn total_bytes(&self) -> Option<u64> {
        self.total_bytes
    }

    pub(crate) fn take_bytes_read(&self) -> u64 {
        self.bytes_read.swap(0, Relaxed)
    }

    /// Opens a source for reading in any order. A stream is first copied to the spool folder.
    pub(crate) fn open_whole(&self, index: usize) -> Result<File> {
        let open = || match (self.pins[index].get(), &self.list[index].origin) {
            (Some(Pin::Spool(spool)), _) => spool.try_clone().map(Some),
            (_, Origin::File(path)) if path.is_file() => {
                let file = File::open(path)?;
                self.pin_version(index, &file.metadata()?).map(|_| Some(file))
            }
            _ => io::copy(&mut self.open_bytes(index)?, &mut io::sink()).map(|_| None),
        };
        match open().map_err(|cause| self.open_error(index, &cause))? {
            Some(file) => Ok(file),
            None if self.spool_folder.is_some() => self.open_whole(index),
            None => Err(Error::internal("a stream has nowhere to be kept")),
        }
    }

    /// Whoever reads with [`Self::open_whole`] asks this afterwards.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        for (index, source) in self.list.iter().enumerate() {
            if let Origin::File(path) = &source.origin
                && let Some(Pin::Version(_)) = self.pins[index].get()
                && let Ok(metadata) = path.metadata()
            {
                self.pin_version(index, &metadata).map_err(|cause| {
                    Error::io(format_args!("read {}", source.name().unwrap_or("the input")), &cause)
                })?;
            }
        }
        Ok(())
    }

    /// Fails unless the file is as it was when it was first opened.
    fn pin_version(&self, index: usize, metadata: &Metadata) -> io::Result<Version> {
        let now = version(metadata)?;
        match self.pins[index].get_or_init(|| Pin::Version(now)) {
            Pin::Version(first) if *first == now => Ok(now),
            _ => Err(changed()),
        }
    }

    fn open_error(&self, index: usize, cause: &io::Error) -> Error {
        match self.list[index].name() {
            Some(name) if cause.kind() == io::ErrorKind::NotFound => {
                Error::not_found(format_args!("File {name}"))
            }
            name => Error::io(format_args!("open {}", name.unwrap_or("the input")), cause),
        }
    }

    pub(crate) fn open(&self, index: usize) -> Result<Input> {
        let name = self.list[index].name();
        let reader = self.open_bytes(index).map_err(|cause| self.open_error(index, &cause))?;
        let counter = Arc::clone(&self.bytes_read);
        let count = move |bytes: &[u8]| {
            counter.fetch_add(bytes.len() as u64, Relaxed);
            Ok(())
        };
        Input::open(name, watched(reader, count), self.encoding)
    }

    fn open_bytes(&self, index: usize) -> io::Result<Box<dyn Read + Send>> {
        let pin = &self.pins[index];
        if let Some(Pin::Spool(spool)) = pin.get() {
            let mut spool = spool.try_clone()?;
            spool.rewind()?;
            return Ok(Box::new(spool));
        }
        let stream: Box<dyn Read + Send> = match &self.list[index].origin {
            Origin::Stdin => Box::new(io::stdin()),
            Origin::Stream(stream) => stream.take()?,
            Origin::File(path) => {
                let file = File::open(path)?;
                let metadata = file.metadata()?;
                if metadata.is_file() {
                    let first = self.pin_version(index, &metadata)?;
                    // What was read from a file that is being written may be part old and part
                    // new, or stop in the middle of a value.
                    let check = move |file: &File| {
                        if version(&file.metadata()?)? == first { Ok(()) } else { Err(changed()) }
                    };
                    let handle = file.try_clone()?;
                    return Ok(watched(file, move |bytes| {
                        if bytes.is_empty() { check(&handle) } else { Ok(()) }
                    }));
                }
                Box::new(file)
            }
        };
        let Some(folder) = &self.spool_folder else { return Ok(stream) };
        let mut spool = tempfile::tempfile_in(folder)?;
        let _ = pin.set(Pin::Spool(spool.try_clone()?));
        Ok(watched(stream, move |bytes| spool.write_all(bytes)))
    }
}

fn version(metadata: &Metadata) -> io::Result<Version> {
    Ok((metadata.len(), metadata.modified()?))
}

fn changed() -> io::Error {
    io::Error::other("the file changed while it was being read")
}

/// Shows `watch` each piece that is read, which is empty at the end.
fn watched(
    reader: impl Read + Send + 'static,
    watch: impl FnMut(&[u8]) -> io::Result<()> + Send + 'static,
) -> Box<dyn Read + Send> {
    struct Watched<R, F>(R, F);
    impl<R: Read, F: FnMut(&[u8]) -> io::Result<()>> Read for Watched<R, F> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let read = self.0.read(buffer)?;
            self.1(&buffer[..read])?;
            Ok(read)
        }
    }
    Box::new(Watched(reader, watch))
}

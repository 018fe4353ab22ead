use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use loadbay_csv::{Encoding, Input};
use loadbay_schema::{Error, Result};

/// Somewhere to read a file's bytes from.
#[derive(Debug, Clone)]
pub struct Source {
    /// What errors call it, and where it is. Absent for standard input.
    file: Option<(String, PathBuf)>,
}

impl Source {
    /// `name` is a `gs://` URI, or a path as the user typed it.
    pub fn file(name: impl Into<String>, path: PathBuf) -> Self {
        Self { file: Some((name.into(), path)) }
    }

    pub fn stdin() -> Self {
        Self { file: None }
    }

    pub fn name(&self) -> Option<&str> {
        self.file.as_ref().map(|(name, _)| name.as_str())
    }

    /// Unknown for standard input and pipes.
    pub(crate) fn size(&self) -> Option<u64> {
        let metadata = self.file.as_ref()?.1.metadata().ok()?;
        metadata.is_file().then_some(metadata.len())
    }

    /// Adds the bytes that are read, before any decompression, to `counter`.
    pub(crate) fn open(
        &self,
        encoding: Option<Encoding>,
        counter: Arc<AtomicU64>,
    ) -> Result<Input> {
        let reader: Box<dyn Read + Send> = match &self.file {
            None => Box::new(Counted { reader: io::stdin(), counter }),
            Some((name, path)) => {
                let reader = File::open(path).and_then(Unchanging::new).map_err(|cause| {
                    if cause.kind() == io::ErrorKind::NotFound {
                        Error::not_found(format_args!("File {name}"))
                    } else {
                        Error::io(format_args!("open {name}"), &cause)
                    }
                })?;
                Box::new(Counted { reader, counter })
            }
        };
        Input::open(self.name(), reader, encoding)
    }
}

struct Counted<R> {
    reader: R,
    counter: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        self.counter.fetch_add(read as u64, Relaxed);
        Ok(read)
    }
}

/// Fails at the end of a file that was written to meanwhile, since what was read may be part old
/// and part new, or stop in the middle of a value.
struct Unchanging {
    file: File,
    version: Option<(u64, SystemTime)>,
}

impl Unchanging {
    fn new(file: File) -> io::Result<Self> {
        Ok(Self { version: version(&file)?, file })
    }
}

fn version(file: &File) -> io::Result<Option<(u64, SystemTime)>> {
    let metadata = file.metadata()?;
    Ok(if metadata.is_file() { Some((metadata.len(), metadata.modified()?)) } else { None })
}

impl Read for Unchanging {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(buffer)?;
        if read == 0 && version(&self.file)? != self.version {
            return Err(io::Error::other("the file changed while it was being read"));
        }
        Ok(read)
    }
}

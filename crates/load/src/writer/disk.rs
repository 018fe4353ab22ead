//! Gets a file onto the disk while the next part of it is being made.
//!
//! A file has to reach the disk in the end, so copying it into the page cache first would only
//! cost time and push other files out. Large files are written by a second thread and, on Linux,
//! past the cache.

use std::fs::File;
use std::io::{self, Write};
use std::iter::zip;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

/// Direct writes must be aligned to this, in memory and in the file.
const ALIGNMENT: usize = 4096;
const BUFFER_BYTES: usize = 1 << 20;
/// Enough to take an ordinary row group without waiting for the disk.
const MAX_BUFFERS: usize = 8;
/// The disk has a cache of its own, which the last flush would otherwise have to empty.
const BUFFERS_PER_FLUSH: usize = 8;

pub(crate) struct DiskFile {
    file: File,
    buffer: Buffer,
    len: u64,
    background: Option<Background>,
}

struct Background {
    full: Sender<Buffer>,
    emptied: Receiver<Buffer>,
    buffers: usize,
    thread: JoinHandle<io::Result<()>>,
}

/// The content starts at the first aligned address.
#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    start: usize,
}

impl Buffer {
    fn new() -> Self {
        let mut bytes = Vec::<u8>::with_capacity(BUFFER_BYTES + ALIGNMENT);
        let start = bytes.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        bytes.resize(start, 0);
        Self { bytes, start }
    }

    fn content(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

impl DiskFile {
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        File::create_new(path).map(Self::new)
    }

    /// `file` must be empty.
    pub(crate) fn new(file: File) -> Self {
        Self { file, buffer: Buffer::new(), len: 0, background: None }
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    fn send_buffer(&mut self) -> io::Result<()> {
        let background = match &mut self.background {
            Some(background) => background,
            none => none.insert(Background::start(self.file.try_clone()?)?),
        };
        // If the thread has failed, receiving fails too.
        let _ = background.full.send(std::mem::take(&mut self.buffer));
        self.buffer = match background.emptied.try_recv() {
            Ok(buffer) => buffer,
            Err(_) if background.buffers < MAX_BUFFERS => {
                background.buffers += 1;
                Buffer::new()
            }
            Err(_) => match background.emptied.recv() {
                Ok(buffer) => buffer,
                Err(_) => return self.wait(),
            },
        };
        Ok(())
    }

    /// Waits for the background thread, and returns its error.
    fn wait(&mut self) -> io::Result<()> {
        let Some(Background { full, thread, .. }) = self.background.take() else { return Ok(()) };
        drop(full);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Writes what is left, without flushing it.
    pub(crate) fn into_file(mut self) -> io::Result<File> {
        self.wait()?;
        self.file.write_all(self.buffer.content()).map(|()| self.file)
    }

    /// Returns once the whole file is on the disk.
    pub(super) fn finish(self) -> io::Result<()> {
        self.into_file()?.sync_all()
    }
}

impl Write for DiskFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(BUFFER_BYTES - self.buffer.content().len());
        self.buffer.bytes.extend_from_slice(&bytes[..taken]);
        self.len += taken as u64;
        if self.buffer.content().len() == BUFFER_BYTES {
            self.send_buffer()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Background {
    fn start(mut file: File) -> io::Result<Self> {
        let (full, to_write) = mpsc::channel::<Buffer>();
        let (written, emptied) = mpsc::channel();
        let thread = thread::Builder::new().name("disk".into()).spawn(move || {
            // A file system that cannot write directly says so here, and writes through the cache.
            let direct = bypass_cache(&file, true).is_ok();
            for (mut buffer, count) in zip(to_write, 1..) {
                file.write_all(buffer.content())?;
                buffer.bytes.truncate(buffer.start);
                let _ = written.send(buffer);
                if direct && count % BUFFERS_PER_FLUSH == 0 {
                    file.sync_data()?;
                }
            }
            // The last piece of the file is not a whole number of sectors.
            if direct { bypass_cache(&file, false) } else { Ok(()) }
        })?;
        Ok(Self { full, emptied, buffers: 1, thread })
    }
}

#[cfg(target_os = "linux")]
fn bypass_cache(file: &File, bypass: bool) -> io::Result<()> {
    use rustix::fs::{OFlags, fcntl_setfl};
    Ok(fcntl_setfl(file, if bypass { OFlags::DIRECT } else { OFlags::empty() })?)
}

#[cfg(not(target_os = "linux"))]
fn bypass_cache(_: &File, _: bool) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

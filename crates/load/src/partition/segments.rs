//! Spilled rows: written a segment at a time, and read back with the other segments of their
//! partition. Each row follows its length.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use loadbay_schema::{Error, Result};

const MIN_BUFFER_BYTES: usize = 4 << 10;
const MAX_BUFFER_BYTES: usize = 256 << 10;

/// A file without a name, which goes when its last segment does.
pub(super) struct Spill {
    writer: BufWriter<File>,
    shared: Arc<Mutex<File>>,
    len: u64,
}

/// One run's rows of one partition.
pub(super) struct Segment {
    file: Arc<Mutex<File>>,
    unread: Range<u64>,
}

fn failed(cause: io::Error) -> Error {
    Error::io("sort rows in a temporary file", &cause)
}

impl Spill {
    pub(super) fn create(beside: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(beside.parent().unwrap_or(beside)).map_err(failed)?;
        let shared = Arc::new(Mutex::new(file.try_clone().map_err(failed)?));
        Ok(Self { writer: BufWriter::with_capacity(MAX_BUFFER_BYTES, file), shared, len: 0 })
    }

    /// The segment can be read after [`Self::finish`].
    pub(super) fn write<'r>(&mut self, rows: impl Iterator<Item = &'r [u8]>) -> Result<Segment> {
        let start = self.len;
        for row in rows {
            let len = u32::try_from(row.len()).map_err(Error::internal)?.to_le_bytes();
            self.writer
                .write_all(&len)
                .and_then(|()| self.writer.write_all(row))
                .map_err(failed)?;
            self.len += (len.len() + row.len()) as u64;
        }
        Ok(Segment { file: Arc::clone(&self.shared), unread: start..self.len })
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.writer.flush().map_err(failed)
    }
}

impl Read for Segment {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = (self.unread.end - self.unread.start).min(buffer.len() as u64) as usize;
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.unread.start))?;
        file.read_exact(&mut buffer[..len])?;
        self.unread.start += len as u64;
        Ok(len)
    }
}

/// The rows of some segments: in order if those are ordered, and otherwise one after another.
pub(super) struct Merge {
    readers: Vec<BufReader<Segment>>,
    /// If ordered, one for each unfinished reader.
    heads: Option<BinaryHeap<Head>>,
}

/// A reader's next row, and the reader's position.
type Head = Reverse<(Vec<u8>, usize)>;

impl Merge {
    pub(super) fn new(segments: Vec<Segment>, ordered: bool, memory_bytes: usize) -> Result<Self> {
        let capacity = (memory_bytes / segments.len()).clamp(MIN_BUFFER_BYTES, MAX_BUFFER_BYTES);
        let readers = segments.into_iter().rev().map(|it| BufReader::with_capacity(capacity, it));
        let mut readers = Vec::from_iter(readers);
        let first = |(position, reader)| {
            let mut row = Vec::new();
            append_row(reader, &mut row).map(|_| Reverse((row, position)))
        };
        let heads = ordered.then(|| readers.iter_mut().enumerate().map(first).collect());
        Ok(Self { heads: heads.transpose().map_err(failed)?, readers })
    }

    /// Appends the next row to `bytes`, and returns where it is.
    pub(super) fn append_next(&mut self, bytes: &mut Vec<u8>) -> Result<Option<Range<usize>>> {
        let start = bytes.len();
        let Some(heads) = &mut self.heads else {
            while let Some(reader) = self.readers.last_mut() {
                if append_row(reader, bytes).map_err(failed)? {
                    return Ok(Some(start..bytes.len()));
                }
                self.readers.pop();
            }
            return Ok(None);
        };
        let Some(mut least) = heads.peek_mut() else { return Ok(None) };
        let Reverse((row, position)) = &mut *least;
        bytes.append(row);
        if !append_row(&mut self.readers[*position], row).map_err(failed)? {
            PeekMut::pop(least);
        }
        Ok(Some(start..bytes.len()))
    }
}

/// Returns whether there was one.
fn append_row(reader: &mut BufReader<Segment>, bytes: &mut Vec<u8>) -> io::Result<bool> {
    if reader.fill_buf()?.is_empty() {
        return Ok(false);
    }
    let (mut len, start) = ([0; 4], bytes.len());
    reader.read_exact(&mut len)?;
    bytes.resize(start + u32::from_le_bytes(len) as usize, 0);
    reader.read_exact(&mut bytes[start..]).map(|()| true)
}

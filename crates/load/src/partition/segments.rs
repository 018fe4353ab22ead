//! Spilled rows: written a segment at a time, and read back with the other segments of their
//! partition.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use loadbay_csv::Heap;
use loadbay_schema::{Error, Result};

use super::packing::{HEADER_BYTES, Prefix, key, row_len};

const MIN_BUFFER_BYTES: usize = 4 << 10;
const MAX_BUFFER_BYTES: usize = 256 << 10;
/// Rows are handed on about this many bytes at a time.
const BATCH_BYTES: usize = 256 << 10;
/// How many rows are fetched from memory at once, so that their waits overlap.
const ROWS_AHEAD: usize = 32;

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

    /// Each of `rows` may run on past its end. The segment can be read after [`Self::finish`].
    pub(super) fn write<'r>(
        &mut self,
        mut rows: impl Iterator<Item = &'r [u8]>,
    ) -> Result<Segment> {
        let (start, mut ahead) = (self.len, Vec::with_capacity(ROWS_AHEAD));
        loop {
            ahead.extend(rows.by_ref().take(ROWS_AHEAD).map(|row| &row[..row_len(row)]));
            if ahead.is_empty() {
                return Ok(Segment { file: Arc::clone(&self.shared), unread: start..self.len });
            }
            for row in ahead.drain(..) {
                self.writer.write_all(row).map_err(failed)?;
                self.len += row.len() as u64;
            }
        }
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.writer.flush().map_err(failed)
    }
}

impl Segment {
    pub(super) fn len(&self) -> u64 {
        self.unread.end - self.unread.start
    }

    /// Appends whole rows, up to about `wanted` bytes of them.
    fn read_rows(&mut self, wanted: usize, rows: &mut Heap) -> io::Result<()> {
        let mut len = self.len().min(wanted.max(HEADER_BYTES) as u64) as usize;
        while len > 0 {
            let bytes = &mut rows.spare(len)[..len];
            let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(self.unread.start))?;
            file.read_exact(bytes)?;
            drop(file);
            let mut whole = 0;
            while whole + HEADER_BYTES <= len && whole + row_len(&bytes[whole..]) <= len {
                whole += row_len(&bytes[whole..]);
            }
            len = if whole == 0 { row_len(bytes) } else { 0 };
            rows.advance(whole);
            self.unread.start += whole as u64;
        }
        Ok(())
    }
}

/// The rows of some segments: in order if those are ordered, and otherwise one after another.
pub(super) enum Merge {
    Ordered(BinaryHeap<Head>),
    /// The last is read first.
    Unordered(Vec<Segment>),
}

/// A segment that has rows left. The one whose next row is least is the greatest.
pub(super) struct Head {
    prefix: Prefix,
    reader: Box<Reader>,
}

struct Reader {
    segment: Segment,
    capacity: usize,
    rows: Heap,
    at: usize,
}

impl Merge {
    pub(super) fn new(mut segments: Vec<Segment>, ordered: bool, memory: usize) -> Result<Self> {
        if !ordered || segments.len() == 1 {
            segments.reverse();
            return Ok(Self::Unordered(segments));
        }
        let capacity = (memory / segments.len()).clamp(MIN_BUFFER_BYTES, MAX_BUFFER_BYTES);
        let head = |segment| {
            let reader = Reader { segment, capacity, rows: Heap::default(), at: 0 };
            let mut head = Head { prefix: Prefix::default(), reader: reader.into() };
            head.advance(0).map(|_| head)
        };
        segments.into_iter().map(head).collect::<Result<_>>().map(Self::Ordered)
    }

    /// Replaces `rows` with the next ones, and returns whether there were any.
    pub(super) fn next_rows(&mut self, rows: &mut Heap) -> Result<bool> {
        rows.clear();
        match self {
            Self::Unordered(segments) => {
                while rows.len() < BATCH_BYTES / 2
                    && let Some(segment) = segments.last_mut()
                {
                    segment.read_rows(BATCH_BYTES - rows.len(), rows).map_err(failed)?;
                    segments.pop_if(|segment| segment.len() == 0);
                }
            }
            Self::Ordered(heads) => {
                while rows.len() < BATCH_BYTES
                    && let Some(mut least) = heads.peek_mut()
                {
                    let row = least.row();
                    let len = rows.push(&row[..row_len(row)]).len;
                    if !least.advance(len as usize)? {
                        PeekMut::pop(least);
                    }
                }
            }
        }
        Ok(!rows.is_empty())
    }
}

impl Head {
    fn row(&self) -> &[u8] {
        &self.reader.rows.padded()[self.reader.at..]
    }

    /// Returns whether a row follows.
    fn advance(&mut self, bytes: usize) -> Result<bool> {
        let Reader { segment, capacity, rows, at } = &mut *self.reader;
        *at += bytes;
        if *at == rows.len() {
            *at = 0;
            rows.clear();
            segment.read_rows(*capacity, rows).map_err(failed)?;
            if rows.is_empty() {
                return Ok(false);
            }
        }
        self.prefix = Prefix::of(self.row());
        Ok(true)
    }
}

impl Ord for Head {
    fn cmp(&self, other: &Self) -> Ordering {
        other.prefix.cmp(&self.prefix).then_with(|| match self.prefix.is_whole() {
            true => Ordering::Equal,
            false => key(other.row()).cmp(key(self.row())),
        })
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head {}

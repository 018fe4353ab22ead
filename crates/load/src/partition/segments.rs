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

use super::packing::{HEADER_BYTES, MAX_KEY_BYTES, Prefix, key, row_len};

const MIN_BUFFER_BYTES: usize = HEADER_BYTES + MAX_KEY_BYTES;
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
    longest_row: usize,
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
        let (start, mut ahead, mut longest_row) = (self.len, Vec::with_capacity(ROWS_AHEAD), 0);
        loop {
            ahead.extend(rows.by_ref().take(ROWS_AHEAD).map(|row| &row[..row_len(row)]));
            if ahead.is_empty() {
                let file = Arc::clone(&self.shared);
                return Ok(Segment { file, unread: start..self.len, longest_row });
            }
            for row in ahead.drain(..) {
                self.writer.write_all(row).map_err(failed)?;
                self.len += row.len() as u64;
                longest_row = longest_row.max(row.len());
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

    pub(super) fn has_long_rows(&self) -> bool {
        self.longest_row > BATCH_BYTES
    }

    /// Appends the whole rows among the next `wanted` bytes. If the first is longer than that, its
    /// length is returned, and its start is left in the spare room of `rows`.
    fn read_rows(&mut self, wanted: usize, rows: &mut Heap) -> Result<Option<usize>> {
        let len = self.len().min(wanted as u64) as usize;
        let bytes = &mut rows.spare(len)[..len];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.unread.start)).map_err(failed)?;
        file.read_exact(bytes).map_err(failed)?;
        drop(file);
        let mut whole = 0;
        while whole + HEADER_BYTES <= len && whole + row_len(&bytes[whole..]) <= len {
            whole += row_len(&bytes[whole..]);
        }
        let long = (whole == 0).then(|| row_len(bytes));
        rows.advance(whole);
        self.unread.start += whole as u64;
        Ok(long)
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
    /// Whole rows, or the start of one that is longer than `capacity`.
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
            head.find_row().map(|_| head)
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
                    if let Some(long) = segment.read_rows(BATCH_BYTES - rows.len(), rows)? {
                        segment.read_rows(long, rows)?;
                    }
                    segments.pop_if(|segment| segment.len() == 0);
                }
            }
            Self::Ordered(heads) => {
                while rows.len() < BATCH_BYTES
                    && let Some(mut least) = heads.peek_mut()
                {
                    least.take_row(rows)?;
                    if !least.find_row()? {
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

    fn take_row(&mut self, out: &mut Heap) -> Result<()> {
        let Reader { segment, rows, at, .. } = &mut *self.reader;
        let rest = &rows.as_slice()[*at..];
        let len = row_len(rest);
        *at += len.min(rest.len());
        match rest.get(..len) {
            Some(row) => _ = out.push(row),
            None => _ = segment.read_rows(len, out)?,
        }
        Ok(())
    }

    /// Returns whether a row follows.
    fn find_row(&mut self) -> Result<bool> {
        let Reader { segment, capacity, rows, at } = &mut *self.reader;
        if *at == rows.len() {
            if segment.len() == 0 {
                return Ok(false);
            }
            *at = 0;
            rows.clear();
            if segment.read_rows(*capacity, rows)?.is_some() {
                rows.advance(*capacity);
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

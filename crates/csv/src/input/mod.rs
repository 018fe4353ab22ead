//! A source as a stream of blocks of whole records.

mod broken;
mod cut;
mod encoding;

use std::io::{self, Read};
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;
use loadbay_schema::{Error, Result};

pub(crate) use self::cut::count_line_ends;
use self::cut::last_record_start;
pub use self::encoding::Encoding;
use crate::record::is_line_end;
use crate::{Dialect, Heap, Layout, Quoting, RawField};

/// BigQuery's limit. It also bounds the memory that an unclosed quote can take.
pub const MAX_RECORD_BYTES: usize = 100 << 20;

const GZIP_MAGIC: &[u8] = &[0x1F, 0x8B];
/// Enough to fill a block at once, since each call to inflate ends by copying its window.
const GZIP_READ_BYTES: usize = 128 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// Whole records of one file. Blank lines that end the file are in no block.
#[derive(Debug, Default)]
pub struct Block {
    /// The text, followed by any values that a reader had to rewrite.
    pub(crate) heap: Heap,
    pub(crate) len: usize,
    pub file: Option<Arc<str>>,
    /// The first line, counted from 1.
    pub line: u64,
    /// Where the block starts in the uncompressed, transcoded file.
    pub offset: u64,
    /// Why a load would have ended here. See [`Input::read_past_open_quotes`].
    pub overrun: Option<Error>,
    line_ends: u64,
}

impl Block {
    pub fn text(&self) -> &[u8] {
        &self.heap.as_slice()[..self.len]
    }

    /// What the spans of a batch read from this block point into.
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    pub fn lines(&self) -> u64 {
        self.line_ends + u64::from(self.text().last().is_some_and(|&byte| !is_line_end(byte)))
    }

    pub(crate) fn clear(&mut self) {
        self.heap.clear();
        (self.len, self.line_ends) = (0, 0);
    }

    /// Appends a record and a line end.
    pub(crate) fn push_record(&mut self, record: &[u8]) {
        self.heap.push(record);
        self.heap.push(b"\n");
        self.len = self.heap.len();
    }

    /// Brings [`Self::lines`] up to date with the text.
    pub(crate) fn count_lines(&mut self) {
        self.line_ends = count_line_ends(self.text());
    }
}

pub struct Input {
    name: Option<Arc<str>>,
    reader: Box<dyn Read + Send>,
    encoding: Encoding,
    compressed: bool,
    marked: bool,
    reads_past_open_quotes: bool,
    max_lines: u64,
    /// Text that was read and not yet handed out starts at `pending[taken]`.
    pending: Vec<u8>,
    taken: usize,
    at_end: bool,
    line: u64,
    offset: u64,
    /// What a sound record is, if the others are going to be mended.
    mended_to: Option<Layout>,
}

impl Input {
    /// Recognises gzip and drops a byte order mark. `name` is what errors call the file.
    pub fn open(
        name: Option<&str>,
        file: Box<dyn Read + Send>,
        encoding: Option<Encoding>,
    ) -> Result<Self> {
        let mut input = Self {
            name: name.map(Arc::from),
            reader: file,
            encoding: Encoding::Utf8,
            compressed: false,
            marked: false,
            reads_past_open_quotes: false,
            max_lines: u64::MAX,
            pending: Vec::new(),
            taken: 0,
            at_end: false,
            line: 1,
            offset: 0,
            mended_to: None,
        };
        if input.peek(4)?.starts_with(GZIP_MAGIC) {
            input.compressed = true;
            input.wrap(|file| {
                Box::new(MultiGzDecoder::new(io::BufReader::with_capacity(GZIP_READ_BYTES, file)))
            });
        }
        let encoding = Encoding::of_file(encoding, input.peek(4)?);
        input.encoding = encoding;
        input.wrap(|file| encoding.transcode(file));
        if input.peek(4)?.starts_with(BYTE_ORDER_MARK) {
            input.marked = true;
            input.skip(BYTE_ORDER_MARK.len());
        }
        Ok(input)
    }

    /// Puts a decoding stage in front of everything that has not been handed out.
    fn wrap(&mut self, stage: impl FnOnce(Box<dyn Read + Send>) -> Box<dyn Read + Send>) {
        let pending = io::Cursor::new(std::mem::take(&mut self.pending));
        let mut rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        if std::mem::take(&mut self.at_end) {
            // A terminal would wait for a second end of input.
            rest = Box::new(io::empty());
        }
        self.reader = stage(Box::new(pending.chain(rest)));
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The line that is read next, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn is_compressed(&self) -> bool {
        self.compressed
    }

    /// From here on, a quote that is still open at the limit of a record's size ends with its line,
    /// in a block that holds the error.
    pub fn read_past_open_quotes(&mut self) {
        self.reads_past_open_quotes = true;
    }

    /// From here on, a block ends early rather than hold more lines than this.
    pub fn limit_lines(&mut self, max_lines: u64) {
        self.max_lines = max_lines;
    }

    pub fn had_byte_order_mark(&self) -> bool {
        self.marked
    }

    /// Puts a UTF-8 byte order mark back if `quote` follows it, since in BigQuery the mark keeps
    /// that quote from opening a field. Nothing may have been consumed yet.
    pub fn let_mark_hide(&mut self, quote: u8) -> Result<()> {
        if self.marked && self.encoding == Encoding::Utf8 && self.peek(1)?.first() == Some(&quote) {
            self.pending.splice(..self.taken, BYTE_ORDER_MARK.iter().copied());
            (self.taken, self.offset) = (0, 0);
        }
        Ok(())
    }

    /// The text ahead, without consuming it: at least `wanted` bytes, unless the file ends first.
    pub fn peek(&mut self, wanted: usize) -> Result<&[u8]> {
        let missing = wanted.saturating_sub(self.pending.len() - self.taken);
        if missing > 0 && !self.at_end {
            self.pending.drain(..std::mem::take(&mut self.taken));
            self.pending.reserve(missing);
            let read = (&mut self.reader).take(missing as u64).read_to_end(&mut self.pending);
            self.at_end = read.map_err(|cause| self.read_error(&cause))? < missing;
        }
        Ok(&self.pending[self.taken..])
    }

    /// Consumes bytes that [`Self::peek`] returned. They must not end between a CR and its LF.
    pub fn skip(&mut self, bytes: usize) {
        self.line += count_line_ends(&self.pending[self.taken..][..bytes]);
        self.offset += bytes as u64;
        self.taken += bytes;
    }

    /// Consumes one record, which may be a blank line, and returns it without its line end.
    pub fn take_record(&mut self, dialect: Dialect) -> Result<Option<&[u8]>> {
        let mut wanted = 1;
        let record = loop {
            let text = self.peek(wanted)?;
            let (record, available) = (dialect.record_at(text, 0), text.len());
            if record.bytes.len() > MAX_RECORD_BYTES {
                return Err(self.too_long(&self.pending[self.taken..], dialect));
            }
            // A CR at the very end may yet turn out to be half of a CRLF.
            if record.next < available || self.at_end {
                break record;
            }
            wanted = (2 * available + 4096).min(MAX_RECORD_BYTES + 3);
        };
        let start = self.taken;
        self.skip(record.next);
        Ok((record.next > 0).then(|| &self.pending[start..][record.bytes]))
    }

    /// Like [`Self::take_record`], for a title or header. Its quoting is nobody's concern, unless a
    /// faulty quote makes it swallow the lines below, which would drop rows without a word.
    pub fn take_row_to_skip(&mut self, dialect: Dialect) -> Result<Option<&[u8]>> {
        let (line, offset) = (self.line, self.offset);
        let Some(len) = self.take_record(dialect)?.map(<[u8]>::len) else { return Ok(None) };
        let row = &self.pending[self.taken - (self.offset - offset) as usize..][..len];
        let swallows = |field: RawField| {
            !matches!(field.quoting, Quoting::None | Quoting::Closed)
                && row[field.bytes].iter().copied().any(is_line_end)
        };
        if dialect.fields(row, 0).any(swallows) {
            return Err(self.error(&format!(
                "Missing close quote character (\") in a skipped row.; line_number: {line} byte_offset_to_start_of_line: {offset}"
            )));
        }
        Ok(Some(row))
    }

    /// Consumes blank lines.
    pub fn skip_blank_lines(&mut self) -> Result<()> {
        while self.peek(1)?.first().is_some_and(|&byte| is_line_end(byte)) {
            self.take_record(Dialect::default())?;
        }
        Ok(())
    }

    /// From now on, blocks are cut with care around records that do not fit `layout`.
    pub(crate) fn expect_broken_records(&mut self, layout: Layout) {
        self.mended_to = Some(layout);
    }

    /// Whether every block has been handed out.
    pub fn is_finished(&self) -> bool {
        self.at_end && self.taken == self.pending.len()
    }

    /// Fills `block` with about `size` bytes, or more if one record needs it.
    pub fn next_block(&mut self, block: &mut Block, size: usize, dialect: Dialect) -> Result<()> {
        let consumed = self.fill_within_limit(block, size, dialect)?;
        self.put_back(&block.heap.as_slice()[consumed..]);
        block.heap.truncate(block.len);
        self.line += block.line_ends;
        self.offset += consumed as u64;
        Ok(())
    }

    /// Like [`Self::next_block`], without consuming anything.
    pub fn peek_block(&mut self, size: usize, dialect: Dialect) -> Result<Block> {
        let mut block = Block::default();
        self.fill_within_limit(&mut block, size, dialect)?;
        self.put_back(block.heap.as_slice());
        block.heap.truncate(block.len);
        Ok(block)
    }

    fn fill_within_limit(
        &mut self,
        block: &mut Block,
        mut size: usize,
        dialect: Dialect,
    ) -> Result<usize> {
        let mut lines_before = u64::MAX;
        loop {
            let consumed = self.fill(block, size, dialect)?;
            block.count_lines();
            if block.line_ends <= self.max_lines {
                return Ok(consumed);
            }
            // The first record cannot be cut, and a block that ends inside it would grow again.
            let first = dialect.record_at(block.text(), 0).next;
            let fair_share = (block.len - first) as u64 * self.max_lines / (2 * block.line_ends);
            size = first + 1 + fair_share as usize;
            if size >= block.len || block.line_ends >= lines_before {
                return Ok(consumed);
            }
            lines_before = block.line_ends;
            self.put_back(block.heap.as_slice());
        }
    }

    /// Returns how much of the block's heap it accounts for. The rest starts the next record.
    fn fill(&mut self, block: &mut Block, size: usize, dialect: Dialect) -> Result<usize> {
        (block.line, block.offset) = (self.line, self.offset);
        block.file.clone_from(&self.name);
        block.heap.clear();
        let mut wanted = size;
        loop {
            self.read_into(&mut block.heap, wanted)?;
            let text = block.heap.as_slice();
            // Cutting only in front of text keeps a CRLF whole, and tells blank lines between
            // rows from those that end the file.
            block.len = without_line_ends(text).len();
            let (records, is_full) = (&text[..block.len], text.len() > MAX_RECORD_BYTES + 2);
            let layout = self.mended_to.as_ref();
            let is_final = is_full || self.is_finished();
            let after_stray = layout
                .filter(|_| text.len() > size)
                .and_then(|layout| broken::after_stray_quote(records, layout, is_final));
            if after_stray.is_none() && self.is_finished() {
                return Ok(text.len());
            }
            let cut = after_stray.or_else(|| {
                let cut = last_record_start(records, dialect)?;
                Some(layout.map_or(cut, |layout| broken::after_sound_record(records, cut, layout)))
            });
            if let Some(cut) = cut {
                block.len = cut;
                return Ok(cut);
            }
            if is_full {
                let error = self.too_long(text, dialect);
                let open = dialect.fields(text, 0).find(|field| field.quoting == Quoting::Unclosed);
                let cut =
                    open.map(|open| Dialect::default().record_at(text, open.bytes.start).next);
                let Some(cut) = cut.filter(|&cut| self.reads_past_open_quotes && cut < text.len())
                else {
                    return Err(error);
                };
                (block.len, block.overrun) = (cut, Some(error));
                return Ok(cut);
            }
            wanted = text.len().min(MAX_RECORD_BYTES + 3 - text.len());
        }
    }

    /// Undoes the reading of `text`, which was the last to be read.
    fn put_back(&mut self, text: &[u8]) {
        if self.taken < self.pending.len() {
            self.taken -= text.len();
        } else {
            text.clone_into(&mut self.pending);
            self.taken = 0;
        }
    }

    fn read_into(&mut self, heap: &mut Heap, mut wanted: usize) -> Result<()> {
        let pending = &self.pending[self.taken..];
        let reused = heap.push(&pending[..wanted.min(pending.len())]).len as usize;
        (self.taken, wanted) = (self.taken + reused, wanted - reused);
        while wanted > 0 && !self.at_end {
            match self.reader.read(&mut heap.spare(wanted)[..wanted]) {
                Ok(read) => {
                    heap.advance(read);
                    wanted -= read;
                    self.at_end = read == 0;
                }
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(self.read_error(&cause)),
            }
        }
        Ok(())
    }

    /// A failure that concerns the whole file, worded as BigQuery words those.
    pub fn error(&self, detail: &str) -> Error {
        Error::in_data(self.name(), detail)
    }

    fn read_error(&self, cause: &io::Error) -> Error {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        if self.compressed && matches!(cause.kind(), InvalidData | InvalidInput | UnexpectedEof) {
            self.error(&format!("Decompression failed: Invalid gzip file: {cause}."))
        } else {
            Error::io(format_args!("read {}", self.name().unwrap_or("the input")), cause)
        }
    }

    fn too_long(&self, text: &[u8], dialect: Dialect) -> Error {
        let unclosed = dialect.fields(text, 0).any(|field| field.quoting == Quoting::Unclosed);
        let cause = if unclosed { "Missing close quote character (\"). " } else { "" };
        self.error(&format!(
            "{cause}Row larger than the maximum allowed size of {} MB.; line_number: {} byte_offset_to_start_of_line: {}",
            MAX_RECORD_BYTES >> 20,
            self.line,
            self.offset
        ))
    }
}

fn without_line_ends(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| !is_line_end(byte)).map_or(0, |at| at + 1)]
}

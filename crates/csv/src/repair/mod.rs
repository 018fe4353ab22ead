//! Mends broken records, and writes rows back out as CSV that BigQuery loads.
//!
//! A block is first read like any other. Only one with a fault is taken apart: its records are
//! mended as text, and the result goes through the same reader again. So every value is converted
//! by the usual rules, and repair has none of its own.

mod header;
mod profile;
mod readings;
mod records;
mod scrub;
mod steps;
mod write;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use loadbay_schema::{Error, Result};

pub use self::header::take_header;
use self::profile::Profile;
use self::records::{Piece, Verdict};
use self::scrub::Scrubbed;
use self::steps::Table;
pub use self::write::{CsvWriter, Written, push_field};
use crate::fault::Fault;
use crate::{BadRecord, Batch, Block, Evidence, Input, Layout, Quoting, Reader, scalar};

/// How much of a file shows what its columns hold.
const SAMPLE_BYTES: usize = 512 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repair {
    Nul,
    ByteOrderMark,
    ReplacementCharacter,
    /// `"a \"b\""`
    BackslashQuote,
    /// `"a "b" c"`
    InnerQuote,
    /// `"a`, or `"a"b`. The quotes stay, as text.
    StrayQuoteKept,
    /// `"12`, where only a number can be.
    StrayQuoteRemoved,
    /// `"a, b`
    UnclosedQuote,
    /// ` "a, b" `
    PaddedQuote,
    UnquotedDelimiter,
    UnquotedLineBreak,
    SurplusField,
    MissingField,
    MissingDelimiter,
    /// The header has fewer cells than the rows have.
    MissingName,
}

/// How often each repair was made.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Repairs(BTreeMap<Repair, u64>);

impl Repairs {
    pub fn iter(&self) -> impl Iterator<Item = (Repair, u64)> {
        self.0.iter().map(|(&repair, &count)| (repair, count))
    }

    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(repair, count)| self.add(repair, count));
    }

    pub fn add(&mut self, repair: Repair, count: u64) {
        *self.0.entry(repair).or_default() += count;
    }
}

/// What mending one file's records takes.
pub struct Mending {
    typed_columns: usize,
    /// What to write for U+FFFD, as it appears in a block.
    replacement: Option<Vec<u8>>,
    sample: Vec<u8>,
    /// Most files never need it.
    profile: OnceLock<Profile>,
}

impl Mending {
    /// `input` is at its first row. The types of the layout's first `typed_columns` columns are
    /// final. The others are guesses, which play no part, so that every pass mends alike.
    pub fn new(
        input: &mut Input,
        layout: &Layout,
        typed_columns: usize,
        replacement: Option<&str>,
    ) -> Result<Self> {
        let dialect = layout.options.dialect;
        let splits = |byte| dialect.ends_field(byte) || Some(byte) == dialect.quote;
        if replacement.is_some_and(|text| text.bytes().any(splits)) {
            return Err(Error::invalid(
                "The replacement for U+FFFD cannot hold the delimiter, a quote or a line break.",
            ));
        }
        input.expect_broken_records(layout.clone());
        let text = input.peek(SAMPLE_BYTES + 1)?;
        let len = match text.get(..SAMPLE_BYTES) {
            Some(head) => memchr::memrchr2(b'\n', b'\r', head).unwrap_or(0),
            None => text.len(),
        };
        Ok(Self {
            typed_columns,
            replacement: replacement.map(Vec::from),
            sample: text[..len].to_vec(),
            profile: OnceLock::new(),
        })
    }

    fn scrub<'t>(&self, layout: &Layout, text: &'t [u8]) -> Scrubbed<'t> {
        Scrubbed::new(text, &layout.options, self.replacement.as_deref())
    }

    fn table<'a>(&'a self, layout: &'a Layout) -> Table<'a> {
        let learn = || Profile::learn(layout, &self.scrub(layout, &self.sample).text);
        Table::new(layout, self.profile.get_or_init(learn), self.typed_columns)
    }
}

/// What became of one block.
pub struct Rows<'a> {
    /// Its bad records lie in `source`.
    pub batch: &'a Batch,
    pub source: &'a Block,
    /// The text that the rows were read from, and the heap of their values.
    pub block: &'a Block,
    pub repairs: Repairs,
}

/// A [`Reader`] that mends blocks when it is told how.
#[derive(Default)]
pub struct MendingReader {
    reader: Reader,
    mended: Block,
}

impl MendingReader {
    /// With `mending`, the returned block holds the good rows alone.
    pub fn read<'a>(
        &'a mut self,
        layout: &Layout,
        mending: Option<&Mending>,
        source: &'a mut Block,
    ) -> Rows<'a> {
        let repairs = match mending {
            Some(mending) => self.read_or_mend(layout, mending, source),
            None => {
                self.reader.read(layout, source);
                None
            }
        };
        let block = if repairs.is_some() { &self.mended } else { &*source };
        Rows { batch: &self.reader.batch, source, block, repairs: repairs.unwrap_or_default() }
    }

    /// See [`Reader::evidence`]. Misread and refused records of a mended block are no part of it.
    pub fn evidence(&self) -> &[Option<Evidence>] {
        self.reader.evidence()
    }

    /// Returns nothing if the block was good as it stood.
    fn read_or_mend(
        &mut self,
        layout: &Layout,
        mending: &Mending,
        source: &mut Block,
    ) -> Option<Repairs> {
        let evidence = self.reader.evidence.clone();
        if mending.scrub(layout, source.text()).is_unchanged() {
            let batch = self.reader.read(layout, source);
            let has_line_breaks = source.lines() > (batch.rows + batch.empty_rows) as u64;
            if batch.bad_records.is_empty()
                && !(has_line_breaks && mending.table(layout).may_swallow_rows())
            {
                return None;
            }
        }

        let scrubbed = mending.scrub(layout, source.text());
        let mut pieces = mending.table(layout).pieces(&scrubbed.text);
        loop {
            let starts = self.assemble(&pieces, &scrubbed.text);
            self.reader.evidence.clone_from(&evidence);
            let bad_values = &self.reader.read(layout, &mut self.mended).bad_records;
            if bad_values.is_empty() {
                break;
            }
            for BadRecord { bytes, fault, .. } in bad_values {
                let piece = &mut pieces[starts.partition_point(|&start| start <= bytes.start) - 1];
                let is_intact = matches!(piece.verdict, Verdict::Good);
                // A repair that ends in a bad value may be the wrong one, so the record's own
                // fault is the one to tell.
                let (text, start) = (&scrubbed.text[..piece.bytes.end], piece.bytes.start);
                let own = (!is_intact).then(|| scalar::read_record(layout, text, start, &mut []));
                let own = own.and_then(Result::err);
                let fault = own.unwrap_or_else(|| moved(fault, bytes, &piece.bytes, is_intact));
                piece.verdict = Verdict::Bad(fault);
            }
        }

        let (mut repairs, mut rows_before) = (scrubbed.repairs.clone(), 0);
        for piece @ Piece { bytes, verdict } in &pieces {
            match verdict {
                Verdict::Bad(fault) => {
                    let original = scrubbed.original(bytes);
                    let is_intact = source.text()[original.clone()] == scrubbed.text[bytes.clone()];
                    let fault = moved(fault, bytes, &original, is_intact);
                    let record = BadRecord { bytes: original, rows_before, fault };
                    self.reader.batch.bad_records.push(record);
                }
                Verdict::Mended(mended) => mended.repairs.iter().for_each(|&it| repairs.add(it, 1)),
                Verdict::Good => {}
            }
            let is_row = piece.kept(&scrubbed.text).is_some_and(|record| !layout.skips(record));
            rows_before += usize::from(is_row);
        }
        Some(repairs)
    }

    /// Fills the mended block, and returns where each piece starts in it.
    fn assemble(&mut self, pieces: &[Piece], text: &[u8]) -> Vec<usize> {
        self.mended.clear();
        let add = |piece: &Piece| {
            let start = self.mended.len;
            if let Some(record) = piece.kept(text) {
                self.mended.push_record(record);
            }
            start
        };
        let starts = pieces.iter().map(add).collect();
        self.mended.count_lines();
        starts
    }
}

/// The fault of the record at `from`, for its counterpart at `to`. Unless the two are the same
/// text, it points at the whole record.
fn moved(fault: &Fault, from: &Range<usize>, to: &Range<usize>, is_same: bool) -> Fault {
    let at = |position: usize| position - from.start + to.start;
    let shift = |bytes: &Range<usize>| at(bytes.start)..at(bytes.end);
    let mut fault = fault.clone();
    fault.field = fault.field.filter(|_| is_same);
    if let Some(field) = &mut fault.field {
        field.bytes = shift(&field.bytes);
        if let Quoting::TextAfter(close) = &mut field.quoting {
            *close = at(*close);
        }
    }
    fault.bytes = if is_same { shift(&fault.bytes) } else { to.clone() };
    fault
}

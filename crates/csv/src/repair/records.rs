//! Decides where each record of a faulty block ends, and what becomes of it.
//!
//! A broken record is one line, unless the lines after it are no rows of their own. So a stray
//! quote costs its own line, and not those that it would swallow.

use std::ops::Range;

use super::profile::Fit;
use super::readings::Mended;
use super::steps::Table;
use crate::fault::Fault;
use crate::record::is_line_end;
use crate::{Dialect, Layout, Record, scalar};

/// How many more lines a broken record may have.
const MAX_LINES: usize = 50;

pub(super) struct Piece {
    /// Without the line end.
    pub(super) bytes: Range<usize>,
    pub(super) verdict: Verdict,
}

impl Piece {
    /// The record that is read in its place. `text` is the block's.
    pub(super) fn kept<'a>(&'a self, text: &'a [u8]) -> Option<&'a [u8]> {
        match &self.verdict {
            Verdict::Good => Some(&text[self.bytes.clone()]),
            Verdict::Mended(mended) => Some(&mended.text),
            Verdict::Bad(_) => None,
        }
    }
}

pub(super) enum Verdict {
    /// In form, that is. Its values have yet to be read.
    Good,
    Mended(Mended),
    Bad(Fault),
}

impl Layout {
    /// The record at `start`, and whether its quoting and its number of fields are right.
    pub(crate) fn inspect(&self, text: &[u8], start: usize) -> (Record, bool) {
        let (mut found, mut is_sound, mut expected_end, mut end) = (0, true, start, start);
        for field in self.options.dialect.fields(text, start) {
            (found, end) = (found + 1, field.bytes.end);
            is_sound &= field.is_sound();
            if found == self.width {
                expected_end = end;
            }
        }
        is_sound &= self.accepts_width(found, || end - expected_end);
        (Record::new(text, start..end), is_sound || self.skips(&text[start..end]))
    }

    /// Whether up to `count` lines of `text` each have a row's number of fields, taken alone.
    pub(crate) fn looks_like_rows(&self, text: &[u8], count: usize) -> bool {
        let has_width = |line| {
            let found = self.options.dialect.forgiving_fields(line).count();
            (self.width..=self.width + self.spare_fields).contains(&found)
        };
        self.width > 1 && lines(text).take(count).all(has_width)
    }

    /// A null marker as the empty field that it stands for.
    pub(super) fn unless_marker<'t>(&self, content: &'t [u8]) -> &'t [u8] {
        if self.is_marker(content) { b"" } else { content }
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| is_line_end(byte)).filter(|line| !line.is_empty())
}

impl Table<'_> {
    pub(super) fn pieces(&self, text: &[u8]) -> Vec<Piece> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < text.len() {
            let (record, is_sound) = self.layout.inspect(text, start);
            let (record, verdict) = if is_sound && !self.swallows_rows(&text[record.bytes.clone()])
            {
                (record, Verdict::Good)
            } else {
                self.judge(text, record)
            };
            start = record.next;
            pieces.push(Piece { bytes: record.bytes, verdict });
        }
        pieces
    }

    /// Two stray quotes can pair up into a sound record. That shows only in a file whose values
    /// otherwise hold no line breaks, and by columns that are not text.
    pub(super) fn may_swallow_rows(&self) -> bool {
        !self.profile.has_line_breaks && (0..self.layout.width).any(|column| self.is_typed(column))
    }

    fn swallows_rows(&self, record: &[u8]) -> bool {
        let fits = |line| self.leading_fits(line).all(|fit| fit != Fit::No);
        memchr::memchr2(b'\n', b'\r', record).is_some()
            && self.may_swallow_rows()
            && self.layout.looks_like_rows(record, usize::MAX)
            && lines(record).all(fits)
    }

    /// How a line's fields fit the columns, whatever quotes they have.
    fn leading_fits(&self, line: &[u8]) -> impl Iterator<Item = Fit> {
        let dialect = self.layout.options.dialect;
        let fields = dialect.forgiving_fields(line).take(self.layout.width).enumerate();
        fields.map(move |(column, field)| {
            let mut content = field.content(line).into_owned();
            content.retain(|&byte| Some(byte) != dialect.quote);
            self.fit(column, &content)
        })
    }

    /// `strict` is the record as its quotes would have it.
    fn judge(&self, text: &[u8], strict: Record) -> (Record, Verdict) {
        let start = strict.bytes.start;
        let first = Dialect::line_at(text, start);
        let line = &text[first.bytes.clone()];
        let dialect = self.layout.options.dialect;
        let is_open = dialect.fields(line, 0).any(|field| !field.is_sound());
        let starts_row = |line| self.leading_fits(line).next() != Some(Fit::No);
        let joins_lines = !is_open
            && self.is_typed(0)
            && dialect.fields(line, 0).count() < self.layout.width
            && starts_row(line);

        let mut refused = first.clone();
        let mut last = first.clone();
        for _ in 0..if dialect.quoted_newlines && (is_open || joins_lines) { MAX_LINES } else { 0 }
        {
            if last.next == text.len() {
                break;
            }
            last = Dialect::line_at(text, last.next);
            let line = &text[last.bytes.clone()];
            if line.is_empty() {
                continue;
            }
            if if joins_lines { starts_row(line) } else { self.is_row(text, &last) } {
                break;
            }
            let record = Record { bytes: start..last.bytes.end, next: last.next };
            if let Some(mended) = self.mend(&text[record.bytes.clone()], joins_lines) {
                return (record, Verdict::Mended(mended));
            }
            if record == strict && dialect.fields(text, start).all(|field| field.is_sound()) {
                refused = record;
                break;
            }
        }
        if refused == first
            && let Some(mended) = self.mend(line, false)
        {
            return (first, Verdict::Mended(mended));
        }
        let fault = scalar::read_record(self.layout, &text[..refused.bytes.end], start, &mut []);
        (refused, fault.err().map_or(Verdict::Good, Verdict::Bad))
    }

    /// Whether a line starts a row of its own: a sound one, or one that may be broken too.
    fn is_row(&self, text: &[u8], line: &Record) -> bool {
        let (is_sound, line) =
            (self.layout.inspect(text, line.bytes.start).1, &text[line.bytes.clone()]);
        let fits: Vec<_> = self.leading_fits(line).collect();
        if self.is_typed(0) && matches!(fits[..], [Fit::Usual, _, ..]) {
            return true;
        }
        if is_sound { !fits.contains(&Fit::No) } else { self.mend(line, false).is_some() }
    }
}

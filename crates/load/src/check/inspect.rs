//! Turns one block's rows, as BigQuery reads them, into findings.

use std::collections::{BTreeMap, BTreeSet};

use loadbay_csv::bigquery::Loss;
use loadbay_csv::{BadRecord, Batch, Block, Change, Layout, Quoting, Record};
use loadbay_schema::{Cause, Type};

use super::finding::{EXAMPLES, Effect, Finding, Key, Problem};
use crate::RejectedRows;

/// What a load would have to be given, or to do without, to take the rows as they are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    OtherType(usize),
    Nullable(usize),
    KeptControls,
    OtherEncoding,
    /// A row lacks a field in its middle, which allowing short rows would hide.
    WholeRows,
    /// A quote was open at the end of a line, whether or not that was allowed.
    QuotedNewlines,
    /// No flag keeps a quoted CRLF.
    KeptCrlf,
    /// The files have different headers.
    MatchingByName,
    SmallerFiles,
    SmallerFilesForQuotedNewlines,
}

/// What one block, or a whole pass, adds up to.
#[derive(Default)]
pub(super) struct Totals {
    pub(super) rows: u64,
    pub(super) bad_rows: u64,
    /// Rows that no choice of types would load as they are meant.
    pub(super) malformed_rows: u64,
    pub(super) needs: BTreeSet<Need>,
}

impl Totals {
    pub(super) fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.bad_rows += other.bad_rows;
        self.malformed_rows += other.malformed_rows;
        self.needs.extend(other.needs);
    }
}

#[derive(Default)]
pub(super) struct Observed {
    pub(super) totals: Totals,
    pub(super) counts: BTreeMap<Key, u64>,
    /// Those that were wanted, in the file's order.
    pub(super) findings: Vec<Finding>,
    pub(super) rejected: RejectedRows,
}

impl Observed {
    pub(super) fn add(&mut self, finding: Finding) {
        *self.counts.entry(finding.key()).or_default() += 1;
        self.findings.push(finding);
    }
}

/// What holds for every block of a pass.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    /// How many fields a row should have, where BigQuery has made room for more.
    pub(super) width: Option<usize>,
    /// Where a file's table starts. The titles above it are not expected to have that many.
    pub(super) table_offset: u64,
    /// Whether short rows were asked for. Detection lets them in regardless.
    pub(super) wants_short_rows: bool,
    pub(super) describes_all: bool,
    /// Whether to find out if allowing quoted line breaks was needed.
    pub(super) seeks_quoted_newlines: bool,
}

/// Describing a finding is slow, so each thread describes only its first few of each group.
#[derive(Default)]
pub(super) struct Quota(BTreeMap<Key, usize>);

pub(super) struct Inspection<'a> {
    pub(super) layout: &'a Layout,
    /// For each of the load's columns, the position of its field.
    pub(super) positions: &'a [Option<usize>],
    pub(super) block: &'a Block,
    pub(super) batch: &'a Batch,
    pub(super) rules: Rules,
    pub(super) quota: &'a mut Quota,
    pub(super) observed: &'a mut Observed,
    /// What is to be described, with a message if BigQuery's is not all there is to say.
    pub(super) wanted: Vec<(BadRecord, Key, Option<String>)>,
}

impl<'a> Inspection<'a> {
    pub(super) fn run(mut self) {
        let batch = self.batch;
        self.observed.totals.rows += batch.rows as u64;
        self.observed.totals.bad_rows += batch.bad_records.len() as u64;
        batch.bad_records.iter().for_each(|record| self.refused(record));
        self.ragged_rows();
        self.losses();
        if self.rules.seeks_quoted_newlines && self.has_quoted_newline() {
            self.need(Need::QuotedNewlines);
        }

        self.wanted.sort_by_key(|(record, ..)| record.bytes.start);
        let (records, about): (Vec<_>, Vec<_>) =
            self.wanted.into_iter().map(|(record, key, message)| (record, (key, message))).unzip();
        let places = BadRecord::describe(&records, self.layout, self.block);
        let findings = places.zip(about).map(|(place, ((problem, effect, column), message))| {
            let message = message.unwrap_or_else(|| place.detail());
            Finding { problem, effect, column, message, place: Some(place) }
        });
        self.observed.findings.extend(findings);
    }

    fn need(&mut self, need: Need) {
        self.observed.totals.needs.insert(need);
    }

    /// Counts findings, and returns how many of them are to be described.
    fn count(&mut self, key: Key, count: usize) -> usize {
        *self.observed.counts.entry(key).or_default() += count as u64;
        if self.rules.describes_all {
            return count;
        }
        let described = self.quota.0.entry(key).or_default();
        let wanted = count.min(EXAMPLES - *described);
        *described += wanted;
        wanted
    }

    fn column_at(&self, position: usize) -> Option<usize> {
        let is_there = |column: &usize| self.positions.get(*column) == Some(&Some(position));
        [position].into_iter().chain(0..self.positions.len()).find(is_there)
    }

    fn refused(&mut self, record: &BadRecord) {
        let (text, start) = (self.block.text(), record.bytes.start);
        let quote = self.layout.options().dialect.quote;
        let has_escape = || {
            text[record.bytes.clone()]
                .windows(2)
                .any(|pair| pair[0] == b'\\' && Some(pair[1]) == quote)
        };
        let problem = match record.cause() {
            Cause::UnclosedQuote { .. } | Cause::TextAfterQuote if has_escape() => {
                Problem::BackslashQuote
            }
            Cause::UnclosedQuote { .. } => Problem::UnclosedQuote,
            Cause::TextAfterQuote => Problem::StrayQuote,
            Cause::NulByte => Problem::NulByte,
            Cause::LongRow { .. } => Problem::LongRow,
            Cause::ShortRow { .. } => Problem::ShortRow,
            Cause::RequiredMissing => Problem::RequiredMissing,
            Cause::EmptyWithNullMarker { .. } => Problem::EmptyWithNullMarker,
            Cause::BadValue { detail }
                if self.layout.options().sampled && !detail.starts_with("Invalid time zone") =>
            {
                Problem::TypeChange
            }
            Cause::BadValue { .. } | Cause::BadJson { .. } | Cause::Undecodable { .. } => {
                Problem::BadValue
            }
        };
        if problem < Problem::TypeChange {
            self.observed.totals.malformed_rows += 1;
        } else {
            self.note_all_columns(start);
        }
        if *record.cause() == (Cause::UnclosedQuote { at_line_end: true }) {
            self.need(Need::QuotedNewlines);
        }
        if problem == Problem::ShortRow {
            return self.short_row(start, Effect::RefusesRow, |_| record.clone());
        }

        let column = record.position().and_then(|position| self.column_at(position));
        let key = (problem, Effect::RefusesRow, column);
        if self.count(key, 1) > 0 {
            let swallowed = record.lines(self.block) - 1;
            let message = (problem == Problem::UnclosedQuote && swallowed > 1).then(|| {
                format!("Missing close quote character (\"). It takes the next {swallowed} lines with it.")
            });
            self.wanted.push((record.clone(), key, message));
        }
    }

    /// The first bad value of a row must not hide what its other columns need.
    fn note_all_columns(&mut self, start: usize) {
        let audits = self.layout.audit_record(self.block.text(), start);
        for (column, (loss, refusal)) in audits.into_iter().enumerate() {
            loss.into_iter().for_each(|loss| self.note_loss(loss, column));
            match refusal {
                Some(Cause::RequiredMissing) => self.need(Need::Nullable(column)),
                Some(_) => self.need(Need::OtherType(column)),
                None => {}
            }
        }
    }

    fn note_loss(&mut self, loss: Loss, column: usize) {
        match loss {
            Loss::Undecodable => self.need(Need::OtherEncoding),
            Loss::QuotedCrlf => self.need(Need::KeptCrlf),
            Loss::ReplacementCharacter => {}
            Loss::ControlCharacter => {
                self.need(Need::KeptControls);
                // Once it is kept, it no longer passes for a space around a number.
                let field = self.layout.columns().nth(column).map(|(field, _)| field);
                if field.is_some_and(|field| field.ty != Type::String) {
                    self.need(Need::OtherType(column));
                }
            }
            _ => self.need(Need::OtherType(column)),
        }
    }

    fn short_row(
        &mut self,
        start: usize,
        effect: Effect,
        record: impl FnOnce(&Layout) -> BadRecord,
    ) {
        let is_full_width = self.rules.width.is_none_or(|width| width == self.layout.width());
        let gap = is_full_width.then(|| self.layout.likely_gap(self.block.text(), start)).flatten();
        let key = match &gap {
            Some(gap) => {
                (Problem::MissingColumn, effect.min(Effect::Damages), self.column_at(*gap.start()))
            }
            None => (Problem::ShortRow, effect, None),
        };
        self.observed.totals.malformed_rows += u64::from(key.1 == Effect::Damages);
        if key.0 == Problem::MissingColumn {
            self.need(Need::WholeRows);
        }
        if self.count(key, 1) == 0 {
            return;
        }
        let mut record = record(self.layout);
        let message = gap.map(|gap| {
            let cause = record.cause().clone();
            record = self.layout.point_at(self.block.text(), start, Some(*gap.start()), cause);
            let columns = self.layout.columns().take(self.positions.len());
            let columns = columns.filter(|(_, position)| position.is_some_and(|at| gap.contains(&at)));
            let names = Vec::from_iter(columns.map(|(field, _)| format!("`{}`", field.name)));
            let place = match names.as_slice() {
                [first, .., last] => format!("between {first} and {last}"),
                only => format!("at {}", only.concat()),
            };
            format!("A middle column seems to be missing, {place}: the later values fit the columns to their right.")
        });
        self.wanted.push((record, key, message));
    }

    /// Rows that BigQuery loads although they have too few fields, or too many.
    fn ragged_rows(&mut self) {
        let (layout, batch, text) = (self.layout, self.batch, self.block.text());
        let expected = self.rules.width.map_or(layout.width(), |width| width.min(layout.width()));
        let are_even = batch.short_rows.iter().all(|&found| found as usize == expected)
            && (expected == layout.width()
                || batch.short_rows.len() >= batch.rows + batch.bad_records.len());
        if are_even {
            return;
        }
        let dialect = layout.options().dialect;
        let titles_end = self.rules.table_offset.saturating_sub(self.block.offset) as usize;
        let starts = self.records().map(|record| record.bytes.start);
        for start in starts.filter(|&start| start >= titles_end) {
            let is_sound = |quoting| matches!(quoting, Quoting::None | Quoting::Closed);
            let found = dialect
                .fields(text, start)
                .try_fold(0, |found, field| is_sound(field.quoting).then_some(found + 1));
            let Some(found) = found.filter(|&found| found != expected) else { continue };
            if found < expected {
                let effect =
                    if self.rules.wants_short_rows { Effect::Harmless } else { Effect::Damages };
                let cause = Cause::ShortRow { found, expected };
                self.short_row(start, effect, |layout| {
                    layout.point_at(text, start, Some(expected - 1), cause)
                });
            } else if found <= layout.width() && !layout.options().ignore_unknown_values {
                self.observed.totals.malformed_rows += 1;
                let key = (Problem::LongRow, Effect::Damages, None);
                if self.count(key, 1) > 0 {
                    let record = layout.point_at(
                        text,
                        start,
                        Some(expected),
                        Cause::LongRow { found, expected },
                    );
                    self.wanted.push((record, key, None));
                }
            }
        }
    }

    fn losses(&mut self) {
        let mut wanted = Vec::new();
        for run in self.batch.changes.chunk_by(|a, b| (a.1, a.2) == (b.1, b.2)) {
            let (_, column, Change::Lost(loss)) = run[0] else { continue };
            let column = column as usize;
            self.note_loss(loss, column);
            let effect =
                if loss == Loss::ReplacementCharacter { Effect::Harmless } else { Effect::Damages };
            let key = (Problem::Lost(loss), effect, Some(column));
            let described = self.count(key, run.len());
            wanted.extend(
                run[..described].iter().map(|&(row, ..)| (row as usize, column, loss, key)),
            );
        }
        let Some(last_row) = wanted.iter().map(|&(row, ..)| row).max() else { return };

        let mut bad = self.batch.bad_records.iter().peekable();
        let starts = self.records().map(|record| record.bytes.start);
        let starts = starts.filter(|&start| bad.next_if(|bad| bad.bytes.start == start).is_none());
        let starts = Vec::from_iter(starts.take(last_row + 1));
        for (row, column, loss, key) in wanted {
            let cause = Cause::BadValue { detail: loss.to_string() };
            let record =
                self.layout.point_at(self.block.text(), starts[row], self.positions[column], cause);
            self.wanted.push((record, key, None));
        }
    }

    fn has_quoted_newline(&self) -> bool {
        let text = self.block.text();
        let records = (self.batch.rows + self.batch.bad_records.len()) as u64;
        self.block.lines() > records
            && self
                .records()
                .any(|record| text[record.bytes].iter().any(|byte| b"\r\n".contains(byte)))
    }

    /// The block's rows and bad records, found again a byte at a time.
    fn records(&self) -> impl Iterator<Item = Record> + use<'a> {
        let records = self.layout.options().dialect.records(self.block.text());
        records.filter(|record| !record.bytes.is_empty())
    }
}

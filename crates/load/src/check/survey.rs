//! One pass over the sources as BigQuery reads them, on every core.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use loadbay_api::Progress;
use loadbay_csv::detect::Decision;
use loadbay_csv::{Block, Dialect, Evidence, Input, Layout, Reader, Scan, Worker, scan};
use loadbay_schema::Result;

use super::finding::{Finding, Problem};
use super::inspect::{Inspection, Need, Observed, Quota, Rules};
use super::witness::Witnesses;
use crate::reading::Reading;
use crate::{RejectedRows, limits, pass};

/// Keeps a block's findings small when each of its values may be one.
const DESCRIBED_BLOCK_BYTES: usize = 32 << 10;

pub(super) struct Survey<'a> {
    reading: &'a Reading<'a>,
    progress: &'a Progress,
    rules: Rules,
    witnesses: Witnesses,
    keeps_rejects: bool,
    /// The last skipped row of the file that was sampled.
    header: Option<Vec<u8>>,
    delimiter: u8,
}

impl<'a> Survey<'a> {
    pub(super) fn new(reading: &'a Reading<'a>, rules: Rules, progress: &'a Progress) -> Self {
        let (header, delimiter) =
            reading.with_sampled(|_, shape| (shape.skipped.clone(), shape.dialect.delimiter));
        let witnesses = Witnesses::default();
        Self { reading, progress, rules, witnesses, keeps_rejects: false, header, delimiter }
    }

    /// Also finds the types that hold every row.
    pub(super) fn with_witnesses(self) -> Result<Self> {
        let witnesses = self.reading.with_sampled(|input, shape| {
            Witnesses::new(self.reading.load, &self.reading.lay_out(input, shape)?, input)
        })?;
        Ok(Self { witnesses, ..self })
    }

    pub(super) fn with_rejects(self, keeps_rejects: bool) -> Self {
        Self { keeps_rejects, ..self }
    }

    /// `fold` sees the blocks in order. Returns Loadbay's choice for each column that had a witness.
    pub(super) fn run(
        &self,
        fold: impl FnMut(Observed) -> Result<ControlFlow<()>> + Send,
    ) -> Result<Vec<(Evidence, Decision)>> {
        self.progress.start(self.reading.sources.total_bytes());
        let threads = pass::threads(self.reading);
        let mut lanes = Vec::from_iter((0..threads).map(|_| Lane::default()));
        scan(self, &mut lanes, fold)?;
        Ok(self.witnesses.decide(lanes.iter().map(|lane| lane.reader.evidence()), self.delimiter))
    }

    fn check_size(&self, size: u64, input: &Input, dialect: Dialect, observed: &mut Observed) {
        let check = |quoted_newlines| {
            limits::check_file(size, input, Dialect { quoted_newlines, ..dialect })
        };
        if let Err(error) = check(dialect.quoted_newlines) {
            observed.add(Finding::failure(Problem::SizeLimit, error));
        }
        let needs = &mut observed.totals.needs;
        needs.extend(check(false).is_err().then_some(Need::SmallerFiles));
        needs.extend(check(true).is_err().then_some(Need::SmallerFilesForQuotedNewlines));
    }
}

pub(super) struct SurveyedFile {
    index: usize,
    layout: Layout,
    positions: Vec<Option<usize>>,
    /// What was found ahead of its rows, until a block reports it.
    preamble: Mutex<Observed>,
}

impl Scan for Survey<'_> {
    type File = SurveyedFile;
    type Summary = Observed;

    fn file_count(&self) -> usize {
        self.reading.file_count()
    }

    fn block_bytes(&self) -> usize {
        if self.rules.describes_all {
            DESCRIBED_BLOCK_BYTES
        } else {
            pass::block_bytes(self.reading)
        }
    }

    fn open(&self, index: usize) -> Result<(Input, Dialect, SurveyedFile)> {
        let (mut input, shape) = self.reading.open_at_rows(index)?;
        input.read_past_open_quotes();
        let mut preamble = Observed::default();
        let size = self.reading.file_size(index).unwrap_or(0);
        self.check_size(size, &input, shape.dialect, &mut preamble);
        let needs = &mut preamble.totals.needs;
        if shape.skipped.is_some() && shape.skipped != self.header {
            needs.insert(Need::MatchingByName);
        }
        let skipped = self.reading.load.config.skip_leading_rows.filter(|&rows| rows > 0);
        if skipped.is_some_and(|rows| input.line() - 1 > rows) {
            needs.insert(Need::QuotedNewlines);
        }

        let layout = self.reading.lay_out(&input, &shape)?;
        let file = SurveyedFile {
            index,
            positions: layout.columns().map(|(_, position)| position).collect(),
            layout: self.witnesses.attend(&layout),
            preamble: Mutex::new(preamble),
        };
        Ok((input, shape.dialect, file))
    }

    fn summary_bytes(observed: &Observed) -> usize {
        1024 * observed.findings.len() + 64 * observed.counts.len() + observed.rejected.memory()
    }
}

#[derive(Default)]
struct Lane {
    reader: Reader,
    quota: Quota,
    /// The file that the last block came from.
    file: usize,
    has_seen_quoted_newline: bool,
}

impl<'a> Worker<Survey<'a>> for Lane {
    fn process(
        &mut self,
        survey: &Survey<'a>,
        file: &SurveyedFile,
        block: &mut Block,
    ) -> Result<Observed> {
        survey.progress.check()?;
        // An earlier file's findings come before those that have been described.
        if std::mem::replace(&mut self.file, file.index) > file.index {
            self.quota = Quota::default();
        }
        let mut observed =
            std::mem::take(&mut *file.preamble.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(error) = block.overrun.take() {
            observed.add(Finding::failure(Problem::SizeLimit, error));
        }
        let batch = self.reader.read(&file.layout, block);
        let mut rules = survey.rules;
        rules.seeks_quoted_newlines &= !self.has_seen_quoted_newline;
        Inspection {
            layout: &file.layout,
            positions: &file.positions,
            block,
            batch,
            rules,
            quota: &mut self.quota,
            observed: &mut observed,
            wanted: Vec::new(),
        }
        .run();
        self.has_seen_quoted_newline |= observed.totals.needs.contains(&Need::QuotedNewlines);
        if survey.keeps_rejects {
            observed.rejected = RejectedRows::of(&batch.bad_records, &file.layout, block);
        }
        survey.progress.advance(survey.reading.sources.take_bytes_read());
        Ok(observed)
    }
}

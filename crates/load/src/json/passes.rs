//! The two passes over a load's lines: one that may find the columns, and one that fills them.

use std::ops::ControlFlow;

use loadbay_api::LoadReport;
use loadbay_csv::bigquery::SAMPLE_ROWS;
use loadbay_csv::{Block, Encoding, Worker, scan};
use loadbay_schema::{Error, Result, RowError, Schema, StoredFile};

use super::JsonDecoder;
use super::decoder::Options;
use super::detect::{Judge, Members};
use super::lines::{Pass, Summary, lines};
use crate::BatchWriter;
use crate::format::Run;
use crate::pass::threads_for;
use crate::source::Sources;
use crate::stream::{FileRows, Receiver};
use crate::tally::MAX_ROW_ERRORS;

/// Rows are written once their values take this much, however little text they came from.
const MAX_BATCH_BYTES: usize = 16 << 20;
/// Keys of values that end up as JSON count too, so this is well above a table's limit.
const MAX_KEYS: usize = 10 * Schema::MAX_COLUMNS;

/// Looks at every row, or at as few as BigQuery does.
pub(super) fn detect(run: &Run<'_>, sources: &Sources<'_>, judge: &Judge) -> Result<Members> {
    let (threads, rows_left) = match judge {
        Judge::Lossless(_) => (threads_for(sources), usize::MAX),
        Judge::BigQuery(_) => (1, SAMPLE_ROWS),
    };
    let mut workers = Vec::from_iter((0..threads).map(|_| Detector { judge, rows_left }));
    let mut all = Members::default();
    scan(&Pass::start(run, sources), &mut workers, |members| {
        all.merge(members);
        if all.count() <= MAX_KEYS {
            return Ok(ControlFlow::Continue(()));
        }
        Err(Error::invalid(format!(
            "The rows have more than {MAX_KEYS} different keys. Give a schema with a JSON column for the objects whose keys vary."
        )))
    })?;
    Ok(all)
}

struct Detector<'a> {
    judge: &'a Judge,
    rows_left: usize,
}

impl Summary for Members {
    fn memory(&self) -> usize {
        256 * self.count()
    }
}

impl<'a> Worker<Pass<'a, Members>> for Detector<'_> {
    fn process(
        &mut self,
        pass: &Pass<'a, Members>,
        encoding: &Encoding,
        block: &mut Block,
    ) -> Result<Members> {
        pass.advance()?;
        let (mut members, mut scratch) = (Members::default(), String::new());
        for line in lines(block).take(self.rows_left) {
            self.rows_left -= 1;
            if let Ok(row) = line.decode(*encoding) {
                members.observe_row(&row, self.judge, &mut scratch);
            }
        }
        Ok(members)
    }
}

/// Stops at the first bad row too many, which `tally` then tells of.
pub(super) fn write(
    run: &Run<'_>,
    sources: &Sources<'_>,
    schema: &Schema,
    options: &Options,
    tally: &mut Tally<'_>,
) -> Result<Vec<StoredFile>> {
    let lane = |_| {
        Ok(Lane {
            decoder: JsonDecoder::with_options(schema, options.clone()),
            schema,
            receiver: run.receiver,
            writer: Some(BatchWriter::new(schema, run.new_file)?),
            files: Vec::new(),
        })
    };
    let mut lanes = (0..threads_for(sources)).map(lane).collect::<Result<Vec<_>>>()?;
    scan(&Pass::start(run, sources), &mut lanes, |findings| Ok(tally.add(findings)))?;
    Ok(lanes.into_iter().flat_map(|lane| lane.files).collect())
}

struct Lane<'a> {
    decoder: JsonDecoder,
    schema: &'a Schema,
    receiver: Option<Receiver<'a>>,
    /// Absent once it has given its files.
    writer: Option<BatchWriter<'a>>,
    files: Vec<StoredFile>,
}

#[derive(Default)]
struct Findings {
    rows: u64,
    /// For each bad row, how many of the block's rows there are up to and including it.
    bad_rows: Vec<u64>,
    /// The first of them.
    errors: Vec<RowError>,
    file: Option<String>,
}

impl Summary for Findings {
    fn memory(&self) -> usize {
        8 * self.bad_rows.len() + 1024 * self.errors.len()
    }
}

impl Lane<'_> {
    fn flush(&mut self, file: Option<&str>) -> Result<()> {
        if let Some(receiver) = self.receiver.filter(|_| self.decoder.rows() > 0) {
            return receiver(FileRows::new(file, self.schema, self.decoder.take_batch()?));
        }
        self.writer.as_mut().map_or(Ok(()), |writer| self.decoder.drain_into(writer))
    }
}

impl<'a> Worker<Pass<'a, Findings>> for Lane<'_> {
    fn process(
        &mut self,
        pass: &Pass<'a, Findings>,
        encoding: &Encoding,
        block: &mut Block,
    ) -> Result<Findings> {
        pass.advance()?;
        let mut findings =
            Findings { file: block.file.as_deref().map(String::from), ..Findings::default() };
        let text = encoding.decode(block.text());
        let is_ordinary = text.is_some_and(|text| self.decoder.push_all(&text, MAX_BATCH_BYTES));
        findings.rows = self.decoder.rows() as _;
        for line in lines(block).take_while(|_| !is_ordinary) {
            findings.rows += 1;
            match line.decode(*encoding).and_then(|row| self.decoder.push(&row)) {
                Ok(()) if self.decoder.bytes() >= MAX_BATCH_BYTES => {
                    self.flush(block.file.as_deref())?
                }
                Ok(()) => {}
                Err(fault) => {
                    findings.bad_rows.push(findings.rows);
                    if findings.errors.len() < MAX_ROW_ERRORS {
                        findings.errors.push(line.error(fault, *encoding));
                    }
                }
            }
        }
        self.flush(block.file.as_deref())?;
        Ok(findings)
    }

    fn finish(&mut self, _: &Pass<'a, Findings>) -> Result<()> {
        self.files = self.writer.take().map_or(Ok(Vec::new()), BatchWriter::finish)?;
        Ok(())
    }
}

/// Counts rows in the order of the sources.
pub(super) struct Tally<'a> {
    max_bad_records: u64,
    rows: u64,
    /// The file that was being read.
    file: Option<String>,
    report: &'a mut LoadReport,
}

impl<'a> Tally<'a> {
    pub(super) fn new(max_bad_records: u64, report: &'a mut LoadReport) -> Self {
        Self { max_bad_records, rows: 0, file: None, report }
    }

    fn add(&mut self, findings: Findings) -> ControlFlow<()> {
        let report = &mut *self.report;
        let allowed =
            usize::try_from(self.max_bad_records - report.bad_records).unwrap_or(usize::MAX);
        let counted = findings.bad_rows.len().min(allowed.saturating_add(1));
        let room = MAX_ROW_ERRORS - report.row_errors.len();
        report.row_errors.extend(findings.errors.into_iter().take(counted.min(room)));
        report.bad_records += counted as u64;
        self.file = findings.file;
        let fatal = findings.bad_rows.get(allowed);
        self.rows += fatal.unwrap_or(&findings.rows);
        if fatal.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// BigQuery's two summaries, if there were too many bad rows.
    pub(super) fn failure(self) -> Option<[Error; 2]> {
        let (rows, errors, allowed) = (self.rows, self.report.bad_records, self.max_bad_records);
        let summary = |subject, end| {
            Error::invalid(format!(
                "Error while reading data, error message: JSON {subject} encountered too many errors, giving up. Rows: {rows}; errors: {errors}{end}"
            ))
        };
        let file = self.file.as_ref().map(|name| format!(" File: {name}")).unwrap_or_default();
        let of_table = summary(
            "table",
            format!(". Please look into the errors[] collection for more details.{file}"),
        );
        let of_job = summary("processing", format!("; max bad: {allowed}; error percent: 0"));
        (errors > allowed).then_some([Error { location: self.file, ..of_table }, of_job])
    }
}

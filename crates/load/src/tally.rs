//! Counts bad records, in the order of the sources, and decides when a load has failed.

use std::ops::ControlFlow;

use loadbay_api::LoadReport;
use loadbay_csv::{BadRecord, Batch, Block, Layout};
use loadbay_schema::{Cause, Error, Result, RowError};

/// How many row errors a job keeps. A load that has failed reads on until it has this many.
const MAX_ROW_ERRORS: usize = 100;

/// What one block adds to the tally.
#[derive(Default)]
pub(crate) struct Findings {
    /// BigQuery's `Rows`: the records that could be split into fields, even if a value was bad.
    split_rows: u64,
    /// For each bad record, that count up to and including it.
    split_rows_through: Vec<u32>,
    bad_lines: u64,
    row_errors: Vec<RowError>,
    pub(crate) notices: Vec<String>,
}

impl Findings {
    pub(crate) fn new(batch: &Batch, layout: &Layout, block: &Block, describe: bool) -> Self {
        let mut findings = Self::default();
        let mut bad_values = 0;
        for record in &batch.bad_records {
            bad_values += usize::from(matches!(
                record.cause(),
                Cause::BadValue { .. }
                    | Cause::EmptyWithNullMarker { .. }
                    | Cause::Undecodable { .. }
            ));
            findings.split_rows_through.push((record.rows_before + bad_values) as u32);
            findings.bad_lines += record.lines(block);
        }
        findings.split_rows = (batch.rows + bad_values) as u64;
        if describe {
            let errors = BadRecord::describe(&batch.bad_records, layout, block);
            findings.row_errors.extend(errors.take(MAX_ROW_ERRORS));
        }
        findings
    }

    pub(crate) fn memory(&self) -> usize {
        4 * self.split_rows_through.len() + 1024 * self.row_errors.len()
    }
}

pub(crate) struct Tally {
    max_bad_records: u64,
    split_rows: u64,
    bad_lines: u64,
    report: LoadReport,
}

impl Tally {
    pub(crate) fn new(max_bad_records: u64) -> Self {
        Self { max_bad_records, split_rows: 0, bad_lines: 0, report: LoadReport::default() }
    }

    /// Stops at a particular record, so that the counts do not depend on where blocks end.
    pub(crate) fn add(&mut self, findings: Findings) -> ControlFlow<()> {
        let report = &mut self.report;
        let room = MAX_ROW_ERRORS - report.row_errors.len();
        report.row_errors.extend(findings.row_errors.into_iter().take(room));
        for notice in findings.notices {
            if report.notices.len() < MAX_ROW_ERRORS && !report.notices.contains(&notice) {
                report.notices.push(notice);
            }
        }

        let last = self.max_bad_records.saturating_add(1).max(MAX_ROW_ERRORS as u64);
        let until_last = usize::try_from(last - report.bad_records - 1).unwrap_or(usize::MAX);
        if let Some(&rows) = findings.split_rows_through.get(until_last) {
            report.bad_records = last;
            self.split_rows += u64::from(rows);
            return ControlFlow::Break(());
        }
        report.bad_records += findings.split_rows_through.len() as u64;
        self.split_rows += findings.split_rows;
        self.bad_lines += findings.bad_lines;
        ControlFlow::Continue(())
    }

    pub(crate) fn bad_records(&self) -> u64 {
        self.report.bad_records
    }

    pub(crate) fn wants_row_errors(&self) -> bool {
        self.report.row_errors.len() < MAX_ROW_ERRORS
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.report.bad_records > self.max_bad_records
    }

    pub(crate) fn verdict(&self) -> Result<()> {
        if !self.has_failed() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "Error while reading data, error message: CSV processing encountered too many errors, giving up. Rows: {}; errors: {}; max bad: {}; error percent: 0",
            self.split_rows, self.report.bad_records, self.max_bad_records
        )))
    }

    pub(crate) fn into_report(mut self) -> LoadReport {
        if !self.has_failed() && self.bad_lines > self.report.bad_records {
            self.report.notices.push(format!(
                "The skipped records cover {} lines. A quote that is never closed takes the rows after it with it.",
                self.bad_lines
            ));
        }
        self.report
    }
}

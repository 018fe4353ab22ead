//! Counts bad records, in the order of the sources, and decides when a load has failed.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use loadbay_api::LoadReport;
use loadbay_csv::{BadRecord, Batch, Block, Change, Layout};
use loadbay_schema::{Cause, Error, Result, RowError, Schema};

use crate::notices;

/// How many row errors a job keeps. A load that has failed reads on until it has this many.
const MAX_ROW_ERRORS: usize = 100;

/// What one block adds to the tally.
#[derive(Default)]
pub(crate) struct Findings {
    /// BigQuery's `Rows`: the records that could be split into fields, even if a value was bad.
    split_rows: u64,
    /// For each bad record, that count up to and including it.
    split_rows_through: Vec<u32>,
    row_errors: Vec<RowError>,
    notices: Vec<String>,
    counts: Counts,
}

#[derive(Default)]
struct Counts {
    bad_lines: u64,
    titles: u64,
    empty_rows: u64,
    /// By kind and column.
    changes: BTreeMap<(Change, u32), u64>,
}

impl Findings {
    pub(crate) fn of_preamble(titles: usize, notices: Vec<String>) -> Self {
        Self {
            notices,
            counts: Counts { titles: titles as u64, ..Counts::default() },
            ..Self::default()
        }
    }

    pub(crate) fn add_batch(
        &mut self,
        batch: &Batch,
        layout: &Layout,
        block: &Block,
        describe: bool,
    ) {
        let mut bad_values = 0;
        for record in &batch.bad_records {
            bad_values += usize::from(matches!(
                record.cause(),
                Cause::BadValue { .. }
                    | Cause::EmptyWithNullMarker { .. }
                    | Cause::Undecodable { .. }
            ));
            self.split_rows_through.push((record.rows_before + bad_values) as u32);
            self.counts.bad_lines += record.lines(block);
        }
        self.split_rows = (batch.rows + bad_values) as u64;
        self.counts.empty_rows = batch.empty_rows as u64;
        for run in batch.changes.chunk_by(|a, b| (a.1, a.2) == (b.1, b.2)) {
            let (_, column, change) = run[0];
            *self.counts.changes.entry((change, column)).or_default() += run.len() as u64;
        }
        if describe {
            let errors = BadRecord::describe(&batch.bad_records, layout, block);
            self.row_errors.extend(errors.take(MAX_ROW_ERRORS));
        }
    }

    pub(crate) fn memory(&self) -> usize {
        4 * self.split_rows_through.len()
            + 1024 * self.row_errors.len()
            + 32 * self.counts.changes.len()
    }
}

pub(crate) struct Tally {
    max_bad_records: u64,
    split_rows: u64,
    counts: Counts,
    report: LoadReport,
}

impl Tally {
    pub(crate) fn new(max_bad_records: u64) -> Self {
        Self {
            max_bad_records,
            split_rows: 0,
            counts: Counts::default(),
            report: LoadReport::default(),
        }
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
        let (total, added) = (&mut self.counts, findings.counts);
        total.bad_lines += added.bad_lines;
        total.titles += added.titles;
        total.empty_rows += added.empty_rows;
        for (key, count) in added.changes {
            *total.changes.entry(key).or_default() += count;
        }
        ControlFlow::Continue(())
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

    /// Counts are left out of a failed load's report, since it may not have read every row.
    pub(crate) fn into_report(self, about_columns: Vec<String>, schema: &Schema) -> LoadReport {
        let failed = self.has_failed();
        let Self { counts, mut report, .. } = self;
        let told = &mut report.notices;
        told.extend(about_columns);
        if failed {
            return report;
        }
        for (rows, noun) in [(counts.titles, "title row"), (counts.empty_rows, "empty row")] {
            told.extend((rows > 0).then(|| format!("Skipped {}.", notices::count(rows, noun))));
        }
        told.extend(notices::about_changes(schema, &Vec::from_iter(counts.changes)));
        if counts.bad_lines > report.bad_records {
            told.push(format!(
                "The bad records cover {} lines. A quote that is never closed takes the rows after it with it.",
                counts.bad_lines
            ));
        }
        report
    }
}

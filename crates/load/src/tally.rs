//! Counts bad records, in the order of the sources, and decides when a load has failed.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use loadbay_api::LoadReport;
use loadbay_csv::repair::{Repairs, Rows};
use loadbay_csv::{BadRecord, Change, Layout};
use loadbay_schema::{Cause, Error, Result, RowError, Schema};

use crate::clean::about_repair;
use crate::{RejectedRows, RejectsFile, notices};

/// How many row errors a job keeps. A load that has failed reads on until it has this many,
/// or to the end if it keeps its rejects.
pub(crate) const MAX_ROW_ERRORS: usize = 100;

/// What one block adds to the tally.
#[derive(Default)]
pub(crate) struct Findings {
    /// BigQuery's `Rows`: the records that could be split into fields, even if a value was bad.
    split_rows: u64,
    /// For each bad record, that count up to and including it.
    split_rows_through: Vec<u32>,
    row_errors: Vec<RowError>,
    rejects: RejectedRows,
    notices: Vec<String>,
    counts: Counts,
}

#[derive(Default)]
struct Counts {
    bad_lines: u64,
    titles: u64,
    empty_rows: u64,
    repairs: Repairs,
    /// By kind and column.
    changes: BTreeMap<(Change, u32), u64>,
}

impl Findings {
    pub(crate) fn of_preamble(titles: usize, repairs: Repairs, notices: Vec<String>) -> Self {
        Self {
            notices,
            counts: Counts { titles: titles as u64, repairs, ..Counts::default() },
            ..Self::default()
        }
    }

    pub(crate) fn add_rows(&mut self, rows: &Rows<'_>, layout: &Layout, describe: bool) {
        let (batch, block) = (rows.batch, rows.source);
        self.counts.repairs.merge(&rows.repairs);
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

    pub(crate) fn keep_rejects(&mut self, rows: &Rows<'_>, layout: &Layout) {
        self.rejects = RejectedRows::of(&rows.batch.bad_records, layout, rows.source);
    }

    pub(crate) fn memory(&self) -> usize {
        self.rejects.memory()
            + 4 * self.split_rows_through.len()
            + 1024 * self.row_errors.len()
            + 32 * self.counts.changes.len()
    }
}

pub(crate) struct Tally {
    max_bad_records: u64,
    split_rows: u64,
    counts: Counts,
    report: LoadReport,
    rejects: Option<RejectsFile>,
}

impl Tally {
    pub(crate) fn new(max_bad_records: u64, rejects: Option<RejectsFile>) -> Self {
        Self {
            max_bad_records,
            split_rows: 0,
            counts: Counts::default(),
            report: LoadReport::default(),
            rejects,
        }
    }

    /// Stops at a particular record, so that the counts do not depend on where blocks end.
    pub(crate) fn add(&mut self, findings: Findings) -> Result<ControlFlow<()>> {
        let mut last = self.max_bad_records.saturating_add(1).max(MAX_ROW_ERRORS as u64);
        if let Some(rejects) = &mut self.rejects {
            rejects.append(&findings.rejects)?;
            last = u64::MAX;
        }
        let report = &mut self.report;
        let room = MAX_ROW_ERRORS - report.row_errors.len();
        report.row_errors.extend(findings.row_errors.into_iter().take(room));
        for notice in findings.notices {
            if report.notices.len() < MAX_ROW_ERRORS && !report.notices.contains(&notice) {
                report.notices.push(notice);
            }
        }

        let until_last = usize::try_from(last - report.bad_records - 1).unwrap_or(usize::MAX);
        if let Some(&rows) = findings.split_rows_through.get(until_last) {
            report.bad_records = last;
            self.split_rows += u64::from(rows);
            return Ok(ControlFlow::Break(()));
        }
        report.bad_records += findings.split_rows_through.len() as u64;
        self.split_rows += findings.split_rows;
        let (total, added) = (&mut self.counts, findings.counts);
        total.bad_lines += added.bad_lines;
        total.titles += added.titles;
        total.empty_rows += added.empty_rows;
        total.repairs.merge(&added.repairs);
        for (key, count) in added.changes {
            *total.changes.entry(key).or_default() += count;
        }
        Ok(ControlFlow::Continue(()))
    }

    pub(crate) fn keeps_rejects(&self) -> bool {
        self.rejects.is_some()
    }

    pub(crate) fn take_rejects(&mut self) -> Option<RejectsFile> {
        self.rejects.take()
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
        Err(Error::in_data(
            None,
            format_args!(
                "CSV processing encountered too many errors, giving up. Rows: {}; errors: {}; max bad: {}; error percent: 0",
                self.split_rows, self.report.bad_records, self.max_bad_records
            ),
        ))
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
        told.extend(counts.repairs.iter().map(about_repair));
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

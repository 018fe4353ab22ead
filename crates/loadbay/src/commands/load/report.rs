//! Tells the user how a load went.

use std::collections::HashSet;
use std::time::Duration;

use loadbay_api::{Job, LoadConfig, LoadReport, WriteDisposition};
use loadbay_schema::{Cause, RowError};

use super::hints;
use crate::context::{Context, DEFAULT_PROJECT};
use crate::failure::{Failure, Outcome};
use crate::output::{Cell, counted};
use crate::terminal::{self, Severity, Snippet};

const SHOWN_ROW_ERRORS: usize = 3;

pub(super) fn report(context: &Context, config: &LoadConfig, job: &Job, time: Duration) -> Outcome {
    let report = job.statistics.loadbay.clone().unwrap_or_default();
    print_findings(job, Some(config));

    if let Some(error) = &job.status.error_result {
        let mut failure = Failure::new(error);
        if let Some(hint) = hints::for_job(error) {
            failure = failure.hint(hint);
        }
        if config.loadbay.repair.is_none() && report.row_errors.iter().any(hints::may_be_mended) {
            failure = failure.hint(
                "`--repair` mends rows with stray quotes or delimiters, where one reading fits",
            );
        }
        if !report.row_errors.is_empty() {
            failure = failure
                .hint("nothing was loaded; `--max_bad_records=N` skips up to N bad rows")
                .hint(where_listed(job, &report));
        }
        return Err(failure);
    }
    print_summary(context, config, job, time);
    Ok(())
}

/// The notices and the first row errors of `job`. Hints need the `config` of its flags.
pub(crate) fn print_findings(job: &Job, config: Option<&LoadConfig>) {
    let Some(report) = &job.statistics.loadbay else { return };
    let has_failed = job.status.error_result.is_some();
    report.notices.iter().for_each(terminal::note);
    print_row_errors(report, config, if has_failed { Severity::Error } else { Severity::Warning });
    if report.bad_records > 0 && !has_failed {
        let skipped = counted(report.bad_records, "bad row");
        terminal::warning(format_args!("skipped {skipped}; {}", where_listed(job, report)));
    }
}

fn print_summary(context: &Context, config: &LoadConfig, job: &Job, time: Duration) {
    let statistics = job.statistics.load.clone().unwrap_or_default();
    let mut size = Cell::Bytes(statistics.input_file_bytes).to_string();
    if statistics.input_files > 1 {
        size = format!("{size} in {}", counted(statistics.input_files, "file"));
    }
    let rows = format!("{} ({size})", counted(statistics.output_rows, "row"));
    let table = context.short(&config.destination_table);
    let time = Cell::Duration(time.as_millis() as i64);
    match config.write_disposition {
        Some(WriteDisposition::WriteTruncate | WriteDisposition::WriteTruncateData) => {
            terminal::done("Replaced", format_args!("{table} with {rows} in {time}"));
        }
        _ => terminal::done("Loaded", format_args!("{rows} into {table} in {time}")),
    }
}

/// A server knows nothing of the rows that were refused before they were sent.
fn where_listed(job: &Job, report: &LoadReport) -> String {
    if job.job_reference.job_id.is_empty() || job.status.errors.is_empty() {
        return "`--rejects FILE` keeps every bad row".into();
    }
    format!("{} lists {}", show_command(job), listed(report))
}

fn show_command(job: &Job) -> String {
    match &job.job_reference {
        job if job.project_id == DEFAULT_PROJECT => format!("`loadbay show -j {}`", job.job_id),
        job => format!("`loadbay show -j {job}`"),
    }
}

/// How many of the errors the job has kept.
fn listed(report: &LoadReport) -> String {
    match report.row_errors.len() as u64 {
        kept if kept < report.bad_records => format!("the first {}", counted(kept, "error")),
        1 => "the error".into(),
        kept => format!("all {kept} errors"),
    }
}

pub(crate) fn print_row_errors(
    report: &LoadReport,
    config: Option<&LoadConfig>,
    severity: Severity,
) {
    let mut topics = HashSet::new();
    for error in report.row_errors.iter().take(SHOWN_ROW_ERRORS) {
        let (title, label) = explain(error);
        let file = error.file.as_deref().unwrap_or("<stdin>");
        let snippet = Snippet {
            severity,
            title: &format!("line {} {title}", error.line),
            origin: &format!("{file}:{} (byte {})", error.line, error.byte_offset),
            text: &error.excerpt.text,
            first_line: error.excerpt.line,
            fault: error.excerpt.fault.clone(),
            label: Some(&label),
        };
        snippet.print();
        let hint = config.and_then(|config| hints::for_row(error, config));
        if let Some(hint) = hint.filter(|hint| topics.insert(hint.topic)) {
            terminal::hint(hint.text);
        }
        terminal::blank_line();
    }
}

/// What is wrong with the line, and what to say at the caret.
fn explain(error: &RowError) -> (String, String) {
    let column = match &error.column {
        Some(column) => format!("`{}` ({})", column.name, column.ty.sql_name()),
        None => "this field".into(),
    };
    let field_count = |found: usize, expected| {
        format!("has {}, but the schema has {expected}", counted(found as u64, "field"))
    };
    match &error.cause {
        &Cause::ShortRow { found, expected } => {
            let label = match expected.saturating_sub(found + 1) {
                0 => format!("no value for {column}"),
                _ => format!("no values from here to {column}"),
            };
            (field_count(found, expected), label)
        }
        &Cause::LongRow { found, expected } => {
            (field_count(found, expected), "no column for this".into())
        }
        Cause::UnclosedQuote { at_line_end } => {
            let end = if *at_line_end { "line" } else { "file" };
            (
                format!("opens a quote that is still open at the end of the {end}"),
                format!("in {column}"),
            )
        }
        Cause::TextAfterQuote => ("has text after a closing quote".into(), format!("in {column}")),
        Cause::NulByte => ("has a NUL character".into(), format!("in {column}")),
        Cause::Undecodable { encoding } => {
            (format!("is not valid {encoding}"), format!("in {column}"))
        }
        Cause::RequiredMissing => {
            ("has no value for a REQUIRED column".into(), format!("{column} cannot be NULL"))
        }
        Cause::EmptyWithNullMarker { marker } => (
            format!("has an empty field, but NULL is written as `{marker}`"),
            format!("{column} cannot be empty"),
        ),
        Cause::BadJson { detail } => ("cannot be loaded".into(), detail.clone()),
        Cause::BadValue { detail } if hints::names_a_limit(detail) => {
            (format!("has a value that {column} cannot hold"), detail.clone())
        }
        Cause::BadValue { .. } => {
            let ty = error.column.as_ref().map_or("value", |column| column.ty.sql_name());
            (format!("has a value that is not a valid {ty}"), format!("in {column}"))
        }
    }
}

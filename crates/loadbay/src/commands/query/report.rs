//! Tells the user what a statement did, or where it went wrong.

use std::ops::Range;

use loadbay_api::{DmlStatistics, EvaluationKind, Job, QueryStatistics, is_temporary};
use loadbay_schema::{Error, Reason, TableRef};

use crate::commands::load::print_findings;
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::output::{Cell, Format, counted, print_lines};
use crate::terminal::{self, Severity, Snippet};

/// Whether a script made `job` for a value, and not for a statement.
pub(super) fn is_expression(job: &Job) -> bool {
    let script = job.statistics.script_statistics.as_ref();
    script.is_some_and(|it| it.evaluation_kind == EvaluationKind::Expression)
}

/// Whether a script ended within a transaction. Its `children` are the newest first.
pub(super) fn leaves_transaction_open(children: &[Job]) -> bool {
    let done = children.iter().filter(|child| child.status.error_result.is_none());
    let mut kinds = done.filter_map(|child| Some(&child.statistics.query.as_ref()?.statement_type));
    kinds.find_map(|kind| kind.strip_suffix("_TRANSACTION")) == Some("BEGIN")
}

/// Says nothing of a query, whose rows speak for it, nor of the error that failed a job.
pub(super) fn statement(context: &Context, job: &Job) {
    print_findings(job, None);
    let Some(query) = job.statistics.query.as_ref().filter(|_| job.status.error_result.is_none())
    else {
        return;
    };
    match (query.statement_type.as_str(), &query.ddl_operation_performed) {
        ("LOAD_DATA", _) => {
            let rows = query.load_query_statistics.as_ref().map_or(0, |load| load.output_rows);
            let table =
                job.configuration.query.as_ref().and_then(|it| it.destination_table.as_ref());
            let into =
                table.map(|it| format!(" into {}", table_name(context, it))).unwrap_or_default();
            terminal::done("Loaded", format_args!("{}{into}", counted(rows, "row")));
        }
        ("EXPORT_DATA", _) => {
            let export = query.export_data_statistics.unwrap_or_default();
            let (rows, files) =
                (counted(export.row_count, "row"), counted(export.file_count, "file"));
            terminal::done("Exported", format_args!("{rows} to {files}"));
        }
        ("COMMIT_TRANSACTION", _) => terminal::done("Committed", "the transaction"),
        ("ROLLBACK_TRANSACTION", _) => terminal::done("Rolled back", "the transaction"),
        (kind, _) if query.num_dml_affected_rows.is_some() => changed_rows(kind, query),
        (kind, Some(operation)) => definition(kind, operation, target(context, query)),
        _ => {}
    }
}

pub(super) fn dry_run(context: &Context, job: &Job) -> Outcome {
    let query = job.statistics.query.clone().unwrap_or_default();
    if query.statement_type == QueryStatistics::SCRIPT {
        terminal::note("a dry run may check and count only the start of a script");
    }
    if context.format != Format::Pretty {
        return context.format.show(job);
    }
    print_lines([format!("Valid; it would process {}", Cell::Bytes(query.total_bytes_processed))])
}

/// Says what a query did to its destination `table`, or why that was in the way.
pub(super) fn destination(context: &Context, table: &TableRef, job: &Job) -> Outcome {
    match &job.status.error_result {
        Some(error) if error.reason == Reason::Duplicate => {
            return Err(Failure::new(error)
                .hint("`--append_table` adds to its rows, and `--replace` replaces them"));
        }
        Some(_) => {}
        None => {
            // Google does not count them.
            let written = job.statistics.query.as_ref().and_then(|it| it.written_rows);
            let rows = written.map_or("the rows".into(), |count| counted(count, "row"));
            terminal::done("Wrote", format_args!("{rows} to {}", context.short(table)));
        }
    }
    Ok(())
}

fn changed_rows(statement_type: &str, query: &QueryStatistics) {
    let rows = counted(query.num_dml_affected_rows.unwrap_or(0), "row");
    match statement_type {
        "INSERT" => terminal::done("Inserted", rows),
        "UPDATE" => terminal::done("Updated", rows),
        "MERGE" => {
            let DmlStatistics { inserted_row_count, updated_row_count, deleted_row_count } =
                query.dml_stats.unwrap_or_default();
            let parts = format_args!(
                "{inserted_row_count} inserted, {updated_row_count} updated, {deleted_row_count} deleted"
            );
            terminal::done("Merged", format_args!("{rows}: {parts}"));
        }
        _ => terminal::done("Deleted", rows),
    }
}

fn definition(statement_type: &str, operation: &str, target: Option<String>) {
    let (action, kind) = statement_type.split_once('_').unwrap_or_default();
    let kind = kind.trim_end_matches("_AS_SELECT").replace("SCHEMA", "dataset").replace('_', " ");
    // A temporary function has no name to show.
    let Some(object) = target.map(|name| format!("{} {name}", kind.to_lowercase())) else { return };
    match (operation, action) {
        ("SKIP", "CREATE") => terminal::note(format_args!("{object} exists already")),
        ("SKIP", _) => terminal::note(format_args!("{object} does not exist")),
        ("CREATE", _) => terminal::done("Created", object),
        ("REPLACE", _) => terminal::done("Replaced", object),
        ("DROP", _) => terminal::done("Dropped", object),
        _ => terminal::done("Altered", object),
    }
}

fn table_name(context: &Context, table: &TableRef) -> String {
    match is_temporary(&table.dataset()) {
        true => format!("_SESSION.{}", table.table_id),
        false => context.short(table),
    }
}

fn target(context: &Context, query: &QueryStatistics) -> Option<String> {
    (query.ddl_target_table.as_ref().map(|table| table_name(context, table)))
        .or_else(|| query.ddl_target_routine.as_ref().map(|routine| context.short(routine)))
        .or_else(|| query.ddl_target_dataset.as_ref().map(|dataset| context.short(dataset)))
}

/// Shows an error in the query's text, if it says where it is.
pub(super) fn explain(error: Error, sql: &str) -> Failure {
    let Some((line, column)) = position(&error.message) else { return error.into() };
    let Some(text) = line.checked_sub(1).and_then(|index| sql.lines().nth(index)) else {
        return error.into();
    };
    let snippet = Snippet {
        severity: Severity::Error,
        title: &error.message,
        origin: &format!("query:{line}:{column}"),
        text,
        first_line: line as u64,
        fault: word_at(text, column),
        label: None,
    };
    snippet.print();
    Failure::reported()
}

/// Reads the line and column from BigQuery's ` at [2:8]`.
fn position(message: &str) -> Option<(usize, usize)> {
    let (_, rest) = message.rsplit_once(" at [")?;
    let (line, column) = rest.split_once(']')?.0.split_once(':')?;
    Some((line.parse().ok()?, column.parse().ok()?))
}

fn word_at(line: &str, column: usize) -> Range<usize> {
    let start = line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
    let rest = line[start..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    start..line.len() - rest.len()
}

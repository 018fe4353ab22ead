use std::io::{self, IsTerminal};
use std::ops::Range;

use loadbay_api::{JobReference, Progress, QueryConfig};
use loadbay_schema::Error;

use crate::args::examples;
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::output::{counted, print_rows, start_rows};
use crate::terminal::{self, Severity, Snippet, with_progress};

const DEFAULT_ROWS: u64 = 100;

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&[
    "loadbay query 'SELECT department, COUNT(*) AS n FROM hr.staff GROUP BY department'",
    "loadbay query --format=csv < report.sql > report.csv",
]))]
pub(crate) struct Query {
    /// The query; without it, standard input is read
    #[arg(value_name = "SQL")]
    words: Vec<String>,
    /// Print at most this many rows [default: 100 in a pretty table, otherwise all]
    #[arg(short = 'n', long, value_name = "ROWS")]
    max_rows: Option<u64>,
    /// The dataset of tables that are named without one
    #[arg(long, value_name = "DATASET")]
    dataset_id: Option<String>,
    #[command(flatten)]
    dialect: crate::args::DialectFlag,
}

impl Query {
    pub(super) fn run(self, context: &Context) -> Outcome {
        self.dialect.check()?;
        let config = QueryConfig {
            default_dataset: self.dataset_id.as_ref().map(|id| context.dataset(id)).transpose()?,
            query: self.sql()?,
            ..QueryConfig::default()
        };
        let (job, progress) = (JobReference::in_project(&context.project_id), Progress::default());
        let rows = with_progress("Querying", |_| {
            let output = context.backend()?.query(&job, &config, &progress)?;
            output.job.status.error_result.map_or(Ok(()), Err)?;
            output.rows.map(start_rows).transpose()
        });
        let Some(rows) = rows.map_err(|error| explain(error, &config.query))? else {
            return Ok(());
        };
        let limit = context.format.limit(self.max_rows, DEFAULT_ROWS);
        if print_rows(rows, context.format, limit)? {
            let shown = counted(limit, "row");
            terminal::note(format_args!("the result is cut after {shown}; `-n` sets how many"));
        }
        Ok(())
    }

    fn sql(&self) -> Outcome<String> {
        let sql = if self.words.is_empty() && !io::stdin().is_terminal() {
            io::read_to_string(io::stdin()).map_err(|cause| Error::io("read the query", &cause))?
        } else {
            self.words.join(" ")
        };
        if sql.trim().is_empty() {
            return Err(Failure::usage("No query was given")
                .hint("run `loadbay query 'SELECT 1'`, or `loadbay query < FILE`"));
        }
        Ok(sql)
    }
}

/// Shows an error in the query's text, if it says where it is.
fn explain(error: Error, sql: &str) -> Failure {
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

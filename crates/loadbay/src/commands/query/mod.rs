mod complete;
mod parameter;
mod prompt;
mod report;

use std::io::{self, IsTerminal};
use std::iter;

use loadbay_api::{
    Job, JobReference, ParameterMode, Progress, QueryConfig, QueryOutput, Rows, WriteDisposition,
};
use loadbay_schema::Error;

use crate::args::{examples, refuse_flags};
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::interrupt;
use crate::output::{Format, counted, print_rows, start_rows};
use crate::rerun::Start;
use crate::terminal::{self, with_progress};

const DEFAULT_ROWS: u64 = 100;

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&[
    "loadbay query 'SELECT department, COUNT(*) AS n FROM hr.staff GROUP BY department'",
    "loadbay query --parameter=id:INT64:2 'DELETE FROM hr.staff WHERE employee_id = @id'",
    "loadbay query --destination_table=hr.names --replace 'SELECT name FROM hr.staff'",
    "loadbay query --format=csv < report.sql > report.csv",
]))]
pub(crate) struct Query {
    /// A statement or a script; without it, standard input is read, or a terminal gets a prompt
    #[arg(value_name = "SQL")]
    words: Vec<String>,
    /// Print at most this many rows [default: 100 in a pretty table, otherwise all]
    #[arg(short = 'n', long, value_name = "ROWS")]
    max_rows: Option<u64>,
    /// The dataset of tables that are named without one
    #[arg(long, value_name = "DATASET")]
    dataset_id: Option<String>,
    /// The value of @NAME, or without a name of the next `?`; or a JSON file of them. Repeatable
    #[arg(long, value_name = "NAME:TYPE:VALUE")]
    parameter: Vec<String>,
    /// Where the job runs [default: where its tables are]
    #[arg(long)]
    location: Option<String>,
    /// Only check the text, and print how many bytes it would process
    #[arg(long, conflicts_with = "max_rows")]
    dry_run: bool,
    /// Write the rows to this table, which must be empty or missing; -n then prints its first rows
    #[arg(long, value_name = "DATASET.TABLE")]
    destination_table: Option<String>,
    /// Add the rows to those of the destination table
    #[arg(long, requires = "destination_table", conflicts_with = "replace")]
    append_table: bool,
    /// Replace the destination table's rows and schema
    #[arg(long, requires = "destination_table")]
    replace: bool,
    #[command(flatten)]
    dialect: crate::args::DialectFlag,
}

impl Query {
    pub(super) fn run(self, context: &Context) -> Outcome {
        self.dialect.check()?;
        let query_parameters = parameter::read(&self.parameter)?;
        let mode =
            |is_named| if is_named { ParameterMode::Named } else { ParameterMode::Positional };
        refuse_flags("a dry run", &[("--job_id", self.dry_run && context.job_id.is_some())])?;
        let destination = self.destination_table.as_deref();
        let config = QueryConfig {
            destination_table: destination.map(|name| context.table(name)).transpose()?,
            write_disposition: destination.map(|_| self.write_disposition()),
            default_dataset: self.dataset_id.as_ref().map(|id| context.dataset(id)).transpose()?,
            parameter_mode: query_parameters.first().map(|first| mode(first.name.is_some())),
            query_parameters,
            ..QueryConfig::default()
        };
        let Self { location, max_rows, dry_run, .. } = self;
        let runner = Runner { context, config, location, max_rows, dry_run };
        let sql = match (self.words.is_empty(), io::stdin().is_terminal()) {
            (true, true) => {
                let given = [
                    ("--job_id", context.job_id.is_some()),
                    ("--destination_table", self.destination_table.is_some()),
                ];
                refuse_flags("the prompt", &given)?;
                return prompt::run(&runner);
            }
            (true, false) => io::read_to_string(io::stdin())
                .map_err(|cause| Error::io("read the query", &cause))?,
            (false, _) => self.words.join(" "),
        };
        if sql.trim().is_empty() {
            return Err(Failure::usage("No query was given")
                .hint("run `loadbay query 'SELECT 1'`, or `loadbay query < FILE`"));
        }
        let progress = Progress::default();
        if !context.remote.has_server() && !dry_run {
            interrupt::watch(&progress);
        }
        runner.run(&sql, &progress)
    }

    fn write_disposition(&self) -> WriteDisposition {
        match (self.append_table, self.replace) {
            (true, _) => WriteDisposition::WriteAppend,
            (_, true) => WriteDisposition::WriteTruncate,
            _ => WriteDisposition::WriteEmpty,
        }
    }
}

/// Runs SQL under the command's flags.
struct Runner<'a, 'c> {
    context: &'a Context<'c>,
    /// Without a text.
    config: QueryConfig,
    location: Option<String>,
    max_rows: Option<u64>,
    dry_run: bool,
}

impl Runner<'_, '_> {
    fn run(&self, sql: &str, progress: &Progress) -> Outcome {
        let config = QueryConfig { query: sql.into(), ..self.config.clone() };
        if self.dry_run {
            let job = JobReference {
                location: self.location.clone(),
                ..JobReference::in_project(&self.context.project_id)
            };
            let checked = self.context.backend()?.dry_run(&job, &config);
            return report::dry_run(self.context, &checked.map_err(|it| report::explain(it, sql))?);
        }
        let prints_rows =
            config.destination_table.is_none() || self.max_rows.is_some_and(|it| it > 0);
        let started = with_progress("Querying", |_| {
            let backend = self.context.backend()?;
            let QueryOutput { job, rows } =
                match self.context.start(&config.clone().into(), self.location.clone())? {
                    Start::New(reference) => backend.query(&reference, &config, progress)?,
                    Start::Earlier(job) => {
                        let rows = job.result_table().map(|it| backend.list_rows(it, 0, u64::MAX));
                        QueryOutput { rows: rows.transpose()?, job: *job }
                    }
                };
            Ok((job, rows.filter(|_| prints_rows).map(start_rows).transpose()?))
        });
        let job = started.as_ref().map(|(job, _)| job);
        let undone = match job {
            Ok(job) if job.statistics.num_child_jobs.is_some() => {
                "The script's committed statements stay done, and the others changed nothing"
            }
            _ => "The statement changed nothing",
        };
        interrupt::conclude_either(
            interrupt::error_of(job),
            "any change that it makes is committed",
            undone,
        );
        let (job, mut rows) = started.map_err(|error| report::explain(error, sql))?;
        if job.statistics.num_child_jobs.is_some() {
            self.report_script(&job, &mut rows, progress)?;
        } else {
            report::statement(self.context, &job);
        }
        if let Some(table) = &config.destination_table {
            report::destination(self.context, table, &job)?;
        }
        match job.status.error_result {
            Some(error) => Err(report::explain(error, sql)),
            None => rows.map_or(Ok(()), |rows| self.print(rows, progress)),
        }
    }

    /// Goes through a script's statements. People are shown the rows of each query; programs get
    /// only the script's `result`.
    fn report_script(
        &self,
        script: &Job,
        result: &mut Option<Rows>,
        progress: &Progress,
    ) -> Outcome {
        let backend = self.context.backend()?;
        let children = backend.list_child_jobs(&script.job_reference)?;
        for child in children.iter().rev() {
            report::statement(self.context, child);
            let Some(table) = child.result_table() else { continue };
            if script.result_table() == Some(table) {
                result.take().map(|rows| self.print(rows, progress)).transpose()?;
            } else if self.context.format == Format::Pretty
                && !report::is_expression(child)
                && !progress.is_cancelled()
            {
                self.print(backend.list_rows(table, 0, self.limit() + 1)?, progress)?;
            }
        }
        let unlisted =
            script.statistics.num_child_jobs.unwrap_or(0).saturating_sub(children.len() as u64);
        if unlisted > 0 {
            terminal::note(format_args!("{} ran too", counted(unlisted, "more statement")));
        } else if report::leaves_transaction_open(&children) {
            terminal::warning("the transaction was not committed, so its changes are undone");
        }
        Ok(())
    }

    fn limit(&self) -> u64 {
        self.context.format.limit(self.max_rows, DEFAULT_ROWS)
    }

    fn print(&self, Rows { schema, mut batches }: Rows, progress: &Progress) -> Outcome {
        let next = move || match batches.next()? {
            Ok(_) if progress.is_cancelled() => Some(Err(Error::cancelled())),
            batch => Some(batch),
        };
        let rows = Rows { schema, batches: Box::new(iter::from_fn(next)) };
        if print_rows(rows, self.context.format, self.limit())? {
            let shown = counted(self.limit(), "row");
            terminal::note(format_args!("the result is cut after {shown}; `-n` sets how many"));
        }
        Ok(())
    }
}

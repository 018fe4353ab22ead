use std::fmt::Display;

use crate::args::{examples, refuse_flags};
use crate::context::Context;
use crate::failure::Outcome;
use crate::output::{Describe, NO_LIMIT};
use crate::terminal;

const DEFAULT_JOBS: u64 = 50;

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&[
    "loadbay ls",
    "loadbay ls hr",
    "loadbay ls -j -n 5",
]))]
pub(crate) struct Ls {
    /// The dataset whose tables to list, or the project whose datasets or jobs to list
    #[arg(value_name = "DATASET|PROJECT:")]
    name: Option<String>,
    /// List jobs, newest first
    #[arg(short, long, conflicts_with = "datasets")]
    jobs: bool,
    /// List datasets; the name is then a project's
    #[arg(short, long)]
    datasets: bool,
    /// List a dataset's functions and procedures in place of its tables
    #[arg(long, requires = "name", conflicts_with_all = ["jobs", "datasets", "all"])]
    routines: bool,
    /// Include hidden datasets, whose names start with `_`
    #[arg(short, long)]
    all: bool,
    /// List at most this many [default: all, but 50 jobs in a pretty table]
    #[arg(short = 'n', long, value_name = "COUNT")]
    max_results: Option<u64>,
}

impl Ls {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let name = self.name.as_deref();
        let project = name.map_or(&*context.project_id, |name| name.trim_end_matches(':'));
        let limit =
            context.format.limit(self.max_results, if self.jobs { DEFAULT_JOBS } else { NO_LIMIT });
        match name {
            // Every job is the user's own, so `--all` is always in force here.
            _ if self.jobs => {
                let jobs = context.backend()?.list_jobs(project, (limit + 1).min(NO_LIMIT))?;
                print(context, jobs, limit, format_args!("project {project} has no jobs"))
            }
            Some(name) if self.routines => {
                let routines = context.backend()?.list_routines(&context.dataset(name)?)?;
                print(context, routines, limit, format_args!("dataset {name} has no routines"))
            }
            Some(name) if !self.datasets && !name.ends_with(':') => {
                refuse_flags("tables", &[("--all", self.all)])?;
                let mut tables = context.backend()?.list_tables(&context.dataset(name)?)?;
                if let Some(server) = context.remote.server()? {
                    server.complete_tables(first(&mut tables, limit))?;
                }
                print(context, tables, limit, format_args!("dataset {name} has no tables"))
            }
            _ => {
                let mut datasets = context.backend()?.list_datasets(project)?;
                datasets.retain(|d| self.all || !d.dataset_reference.is_hidden());
                if let Some(server) = context.remote.server()? {
                    server.complete_datasets(first(&mut datasets, limit))?;
                }
                print(context, datasets, limit, format_args!("project {project} has no datasets"))
            }
        }
    }
}

fn first<T>(items: &mut [T], limit: u64) -> &mut [T] {
    let count = limit.min(items.len() as u64) as usize;
    &mut items[..count]
}

fn print(
    context: &Context,
    mut items: Vec<impl Describe>,
    limit: u64,
    if_empty: impl Display,
) -> Outcome {
    let shown = first(&mut items, limit).len();
    context.format.list(&items[..shown])?;
    if items.is_empty() {
        terminal::note(if_empty);
    } else if shown < items.len() {
        terminal::note(format_args!("only the first {shown} are listed; `-n` sets how many"));
    }
    Ok(())
}

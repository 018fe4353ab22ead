//! Runs on request.

use loadbay_api::{ManualRuns, TimeRange, TransferConfig, TransferName};

use super::watch::report;
use super::{Named, read_time, warn_if_unserved};
use crate::args::examples;
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::output::{Format, counted};
use crate::terminal::{self, with_progress};

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&[
    "loadbay schedule run nightly",
    "loadbay schedule run nightly --run_time 2024-06-01",
]))]
pub(crate) struct Run {
    #[command(flatten)]
    request: Request,
    /// The time that the run stands for [default: now]
    #[arg(long, value_name = "TIME")]
    run_time: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = examples(&[
    "loadbay schedule backfill nightly --start 2024-06-01 --end 2024-07-01",
]))]
pub(crate) struct Backfill {
    #[command(flatten)]
    request: Request,
    /// Run for the times from this one on
    #[arg(long, alias = "start_time", value_name = "TIME", required = true)]
    start: Option<String>,
    /// Run for the times before this one [default: now]
    #[arg(long, alias = "end_time", value_name = "TIME")]
    end: Option<String>,
}

#[derive(clap::Args)]
struct Request {
    #[command(flatten)]
    schedule: Named,
    /// Do not wait for the outcome
    #[arg(long)]
    nosync: bool,
}

impl Run {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let (name, config) = self.request.schedule.find(context)?;
        let requested_run_time = read_time(&self.run_time, &config)?;
        let times = ManualRuns { requested_run_time, ..ManualRuns::default() };
        self.request.start(context, &name, &config, &times)
    }
}

impl Backfill {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let (name, config) = self.request.schedule.find(context)?;
        let end_time = read_time(&self.end, &config)?.unwrap_or_else(jiff::Timestamp::now);
        let range =
            read_time(&self.start, &config)?.map(|start_time| TimeRange { start_time, end_time });
        let times = ManualRuns { requested_time_range: range, ..ManualRuns::default() };
        self.request.start(context, &name, &config, &times)
    }
}

impl Request {
    fn start(
        &self,
        context: &Context,
        name: &TransferName,
        config: &TransferConfig,
        times: &ManualRuns,
    ) -> Outcome {
        let backend = context.backend()?;
        let mut runs = backend.start_runs(name, times)?;
        let mut is_well = true;
        if self.nosync {
            terminal::done("Queued", counted(runs.len() as u64, "run"));
            warn_if_unserved(config);
        } else {
            for run in &mut runs {
                *run = with_progress("Running", |_| backend.wait_for_run(name, run.id()))?;
                is_well &= report(&config.display_name, run);
            }
        }
        let printed =
            if context.format == Format::Pretty { Ok(()) } else { context.format.list(&runs) };
        if is_well { printed } else { Err(Failure::reported()) }
    }
}

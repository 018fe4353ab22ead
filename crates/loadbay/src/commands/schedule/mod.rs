//! Scheduled queries and bucket transfers.

mod add;
mod describe;
mod run;
mod watch;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use loadbay_api::{Parent, TransferConfig, TransferName, TransferState};
use loadbay_schema::text::parse_time_zone;

pub(super) use self::watch::WebhookFlag;
use crate::args::examples;
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::output::{Format, print_lines};
use crate::terminal;

#[derive(clap::Subcommand)]
pub(crate) enum Schedule {
    /// Schedule a query, a script or a transfer from a bucket
    Add(Box<add::Add>),
    /// List schedules, and say which are failing
    Ls(Place),
    /// Describe a schedule
    Show(Named),
    /// List a schedule's runs, the newest first
    Runs(Runs),
    /// Run a schedule now, or for a time that has passed
    Run(run::Run),
    /// Run a schedule for each of its times in a range that has passed
    Backfill(run::Backfill),
    /// Stop a schedule from running by itself
    Pause(Named),
    /// Let a schedule run again, from now on
    Resume(Named),
    /// Remove a schedule and its history
    Rm(Named),
    /// Run what is due and exit, in place of a server
    Tick(watch::Tick),
}

#[derive(clap::Args)]
pub(crate) struct Place {
    /// Where the schedule is; at Google, US unless given
    #[arg(long)]
    location: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Named {
    /// The schedule's name, or its id
    name: String,
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&["loadbay schedule runs nightly -n 7"]))]
pub(crate) struct Runs {
    #[command(flatten)]
    schedule: Named,
    /// How many to list [default: 20 in a pretty table, otherwise all]
    #[arg(short = 'n', long, value_name = "COUNT")]
    max_results: Option<u64>,
}

impl Schedule {
    pub(super) fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Add(command) => command.run(context),
            Self::Ls(place) => list(context, &place),
            Self::Show(named) => context.format.show(&named.find(context)?.1),
            Self::Runs(Runs { schedule, max_results }) => {
                let (name, limit) =
                    (schedule.find(context)?.0, context.format.limit(max_results, 20));
                context.format.list(&context.backend()?.list_runs(&name, limit)?)
            }
            Self::Run(command) => command.run(context),
            Self::Backfill(command) => command.run(context),
            Self::Pause(named) => set_paused(context, &named, true),
            Self::Resume(named) => set_paused(context, &named, false),
            Self::Rm(named) => {
                context.backend()?.delete_transfer(&named.find(context)?.0)?;
                terminal::done("Removed", format_args!("schedule {}", named.name));
                Ok(())
            }
            Self::Tick(command) => command.run(context),
        }
    }
}

impl Place {
    fn parent(&self, context: &Context) -> Parent {
        Parent { project: context.project_id.clone(), location: self.location.clone() }
    }
}

impl Named {
    fn find(&self, context: &Context) -> Outcome<(TransferName, TransferConfig)> {
        let configs = context.backend()?.list_transfers(&self.place.parent(context))?;
        let named = configs.into_iter().filter_map(|config| Some((config.name.clone()?, config)));
        let mut found =
            named.filter(|(name, it)| it.display_name == self.name || name.id == self.name);
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(Failure::new(format!("Not found: Schedule {}", self.name))
                .hint("`loadbay schedule ls` lists schedules")),
            (Some((first, _)), Some((second, _))) => {
                Err(Failure::new(format!("Several schedules are called {}", self.name))
                    .hint(format!("give an id instead, such as {} or {}", first.id, second.id)))
            }
        }
    }
}

fn list(context: &Context, place: &Place) -> Outcome {
    let mut configs = context.backend()?.list_transfers(&place.parent(context))?;
    configs.sort_by(|a, b| a.display_name.cmp(&b.display_name));
    context.format.list(&configs)?;
    for config in &configs {
        let last = config.loadbay.as_ref().and_then(|report| report.last_run.as_ref());
        let failed = last.filter(|run| run.state == TransferState::Failed);
        if let Some((run, error)) = failed.and_then(|run| Some((run, run.error_status.as_ref()?))) {
            terminal::warning(format_args!(
                "{} is failing: {}",
                config.display_name, error.message
            ));
            // The first bad row names the object that is in the way.
            run.loadbay.errors.get(1).into_iter().for_each(terminal::note);
        }
    }
    configs.first().into_iter().for_each(warn_if_unserved);
    Ok(())
}

fn set_paused(context: &Context, named: &Named, is_paused: bool) -> Outcome {
    let config = context.backend()?.disable_transfer(&named.find(context)?.0, is_paused)?;
    let verb = if is_paused { "Paused" } else { "Resumed" };
    terminal::done(verb, format_args!("schedule {}", named.name));
    if is_paused { context.format.echo(&config) } else { announce(context, &config) }
}

/// Tells when a schedule runs next.
fn announce(context: &Context, config: &TransferConfig) -> Outcome {
    if context.format == Format::Pretty {
        let (zone, times) = (zone(config), config.loadbay.iter().flat_map(|it| &it.next_run_times));
        let line = |time: &Timestamp| {
            time.to_zoned_datetime(zone.clone()).strftime("  %a %F %T %Z").to_string()
        };
        let lines = Vec::from_iter(times.map(line));
        print_lines(lines.first().map(|_| "Next runs:".into()).into_iter().chain(lines))?;
    }
    warn_if_unserved(config);
    context.format.echo(config)
}

fn warn_if_unserved(config: &TransferConfig) {
    if config.loadbay.as_ref().is_some_and(|report| !report.is_served) {
        terminal::warning("no server is running, so schedules do not run by themselves");
        terminal::hint("start `loadbay serve`, or have cron call `loadbay schedule tick`");
    }
}

fn zone(config: &TransferConfig) -> TimeZone {
    config.params.loadbay.time_zone.as_deref().and_then(parse_time_zone).unwrap_or(TimeZone::UTC)
}

/// A time without an offset is in the schedule's zone.
fn read_time(text: &Option<String>, config: &TransferConfig) -> Outcome<Option<Timestamp>> {
    let read = |text: &String| {
        let local = || text.parse::<DateTime>().and_then(|time| zone(config).to_timestamp(time));
        text.parse().or_else(|_| local()).map_err(|_| {
            Failure::usage(format!("Invalid time `{text}`"))
                .hint("write it as 2024-06-01, '2024-06-01 09:30' or 2024-06-01T09:30:00Z")
        })
    };
    text.as_ref().map(read).transpose()
}

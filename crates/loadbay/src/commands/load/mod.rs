mod flags;
mod format_flags;
mod hints;
mod report;
mod time_format;

use std::path::PathBuf;
use std::time::Instant;

use loadbay_api::LoadConfig;

pub(super) use self::flags::Flags;
pub(super) use self::format_flags::FormatFlags;
pub(super) use self::hints::for_row as hint_for_row;
pub(super) use self::report::{print_findings, print_row_errors};
use crate::args::{SourceArgs, Sources, examples};
use crate::context::Context;
use crate::failure::Outcome;
use crate::interrupt;
use crate::terminal::with_progress;

#[derive(clap::Args)]
#[command(after_help = examples(&[
    "loadbay load hr.staff staff.csv",
    "loadbay load hr.staff staff.csv id:INTEGER,name:STRING,hired:DATE",
    "loadbay load --replace --null_marker=NA air.flights 'flights-*.csv.gz' schema.json",
    "loadbay load hr.staff gs://hr-files/2024.csv,gs://hr-files/2025.csv",
    "loadbay load web.events 'events-*.jsonl.gz'",
    "cut -f 1,2 staff.tsv | loadbay load -F tab hr.names - id:INTEGER,name",
]))]
pub(crate) struct Load {
    /// The table to load into; it and its dataset are created if they are missing
    #[arg(value_name = "DATASET.TABLE")]
    table: String,
    #[command(flatten)]
    source: SourceArgs,
    /// Behave just as BigQuery does: its defaults, its detection, its silent changes
    #[arg(long)]
    pub(super) exact: bool,
    /// Mend broken rows, and read dates and numbers however they are spelled, as `clean` does
    #[arg(long, conflicts_with = "exact")]
    repair: bool,
    /// When repairing, put this in place of each U+FFFD; '' removes them
    #[arg(long = "replace_fffd", value_name = "TEXT", requires = "repair")]
    replace_fffd: Option<String>,
    /// Keep every bad row in this file, with its line and cause
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    /// Where the dataset is, or is to be created
    #[arg(long)]
    location: Option<String>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    format_flags: FormatFlags,
}

impl Load {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let started = Instant::now();
        let destination_table = context.table(&self.table)?;
        let (mut sources, schema) = self.source.resolve(context)?;
        if let Some(server) = context.remote.source_server()? {
            sources.read_from(&server)?;
        }
        let Sources { uris, local } = sources;
        let mut config = LoadConfig {
            destination_table,
            source_uris: uris,
            schema,
            ..self.flags.into_config()?
        };
        self.format_flags.apply(&mut config, &local)?;
        config.loadbay.create_dataset = Some(true);
        config.loadbay.detect = Some(true);
        config.loadbay.repair = self.repair.then_some(true);
        config.loadbay.replace_fffd = self.replace_fffd;

        let job = with_progress("Loading", |progress| {
            if !context.remote.has_server() {
                interrupt::watch(progress);
            }
            context.run_once(&config.clone().into(), self.location, |job| {
                context.backend()?.load(job, &config, &local, self.rejects.as_deref(), progress)
            })
        });
        interrupt::conclude_either(
            interrupt::error_of(job.as_ref()),
            format_args!("the load into {} is committed", self.table),
            format_args!("{} is unchanged", self.table),
        );
        let job = job?;
        let outcome = report::report(context, &config, &job, started.elapsed());
        // A failed load outranks a closed pipe.
        outcome.and(context.format.echo(&job))
    }
}

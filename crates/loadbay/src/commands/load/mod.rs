mod flags;
mod hints;
mod report;
mod time_format;

use std::time::Instant;

use loadbay_api::{CreateDisposition, Dataset, LoadConfig};
use loadbay_schema::{DatasetRef, Reason};

use self::flags::Flags;
use crate::args::{SourceArgs, Sources, examples};
use crate::context::Context;
use crate::failure::{Failure, Outcome, allow};
use crate::terminal::{self, with_progress};

#[derive(clap::Args)]
#[command(after_help = examples(&[
    "loadbay load hr.staff staff.csv",
    "loadbay load hr.staff staff.csv id:INTEGER,name:STRING,hired:DATE",
    "loadbay load --replace --null_marker=NA air.flights 'flights-*.csv.gz' schema.json",
    "loadbay load hr.staff gs://hr/2024.csv,gs://hr/2025.csv",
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
    /// Where the dataset is, or is to be created
    #[arg(long)]
    location: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

impl Load {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let started = Instant::now();
        let destination_table = context.table(&self.table)?;
        let (Sources { uris, local }, schema) = self.source.resolve()?;
        let mut config = LoadConfig {
            destination_table,
            source_uris: uris,
            schema,
            ..self.flags.into_config()?
        };
        config.loadbay.create_dataset = Some(true);
        config.loadbay.detect = Some(true);

        let may_create = config.create_disposition != Some(CreateDisposition::CreateNever);
        if let Some(location) = self.location {
            settle_location(context, config.destination_table.dataset(), location, may_create)?;
        }

        let job = with_progress("Loading", |progress| {
            context.backend()?.load(&context.project_id, &config, &local, progress)
        })?;
        let outcome = report::report(context, &config, &job, started.elapsed());
        // A failed load outranks a closed pipe.
        outcome.and(context.format.echo(&job))
    }
}

/// A job cannot say where to create its dataset, so one with a location is created beforehand.
fn settle_location(
    context: &Context,
    dataset: DatasetRef,
    location: String,
    may_create: bool,
) -> Outcome {
    match allow(Reason::NotFound, context.backend()?.get_dataset(&dataset))? {
        Some(Dataset { location: Some(actual), .. }) if !actual.eq_ignore_ascii_case(&location) => {
            let message =
                format!("Not found: Dataset {dataset} was not found in location {location}");
            Err(Failure::new(message).hint(format!("the dataset is in {actual}")))
        }
        None if may_create => {
            let what = format!("dataset {} in {location}", context.short(&dataset));
            let location = Some(location);
            let dataset = Dataset { dataset_reference: dataset, location, ..Dataset::default() };
            context.backend()?.insert_dataset(&dataset)?;
            terminal::done("Created", what);
            Ok(())
        }
        _ => Ok(()),
    }
}

mod flags;
mod hints;
mod report;
mod sources;
mod time_format;

use std::ffi::OsString;
use std::path::Path;
use std::time::Instant;

use loadbay_api::{CreateDisposition, Dataset, LoadConfig};
use loadbay_schema::{DatasetRef, Reason, Schema, TableRef};

use self::flags::Flags;
use self::sources::Sources;
use crate::args::{examples, read_schema};
use crate::context::Context;
use crate::failure::{Failure, Outcome, allow};
use crate::terminal::{self, with_progress};

#[derive(clap::Args)]
#[command(after_help = examples(&[
    "loadbay load --skip_leading_rows=1 hr.staff staff.csv id:INTEGER,name:STRING,hired:DATE",
    "loadbay load --replace --null_marker=NA air.flights 'flights-*.csv.gz' schema.json",
    "loadbay load hr.staff gs://hr/2024.csv,gs://hr/2025.csv",
    "cut -f 1,2 staff.tsv | loadbay load -F tab hr.names - id:INTEGER,name",
]))]
pub(crate) struct Load {
    /// The table to load into; it and its dataset are created if they are missing
    #[arg(value_name = "DATASET.TABLE")]
    table: String,
    /// Paths, quoted globs, gs:// URIs or - for standard input, joined by commas; gzip is unpacked
    source: OsString,
    /// The file's columns: name:TYPE,... or a JSON schema file [default: the table's]
    #[arg(value_name = "SCHEMA", conflicts_with = "schema")]
    columns: Option<String>,
    // What a shell makes of an unquoted glob, caught to say so.
    #[arg(hide = true)]
    surplus: Vec<OsString>,
    /// The same as the SCHEMA argument
    #[arg(long)]
    schema: Option<String>,
    /// Where the dataset is, or is to be created
    #[arg(long)]
    location: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

const SEVERAL_SOURCES: &str =
    "to load several files, join them with commas or put the glob in quotes, as in '*.csv'";

impl Load {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let started = Instant::now();
        if let Some(surplus) = self.surplus.first() {
            let message = format!("Unexpected argument `{}`", surplus.display());
            return Err(Failure::usage(message).hint(SEVERAL_SOURCES));
        }
        let destination_table = context.table(&self.table)?;
        let schema = self.schema()?;
        let Sources { uris, local } = Sources::resolve(&self.source)?;
        let mut config = LoadConfig {
            destination_table,
            source_uris: uris,
            schema,
            ..self.flags.into_config()?
        };
        config.loadbay.create_dataset = Some(true);

        let may_create = config.create_disposition != Some(CreateDisposition::CreateNever);
        if config.schema.is_none()
            && config.autodetect.is_none()
            && may_create
            && !has_columns(context, &config.destination_table)?
        {
            config.autodetect = Some(true);
        }
        if let Some(location) = self.location {
            settle_location(context, config.destination_table.dataset(), location, may_create)?;
        }

        let job = with_progress("Loading", |progress| {
            context.backend.load(&context.project_id, &config, &local, progress)
        })?;
        let outcome = report::report(context, &config, &job, started.elapsed());
        // A failed load outranks a closed pipe.
        outcome.and(context.format.echo(&job))
    }

    fn schema(&self) -> Outcome<Option<Schema>> {
        let Some(argument) = &self.columns else {
            return self.schema.as_deref().map(read_schema).transpose();
        };
        let kind = Path::new(argument).extension();
        if kind.is_some_and(|kind| kind != "json") && kind == Path::new(&self.source).extension() {
            let message = format!("Expected a schema after the source, but found {argument}");
            return Err(Failure::usage(message).hint(SEVERAL_SOURCES));
        }
        read_schema(argument).map(Some)
    }
}

fn has_columns(context: &Context, table: &TableRef) -> Outcome<bool> {
    let table = allow(Reason::NotFound, context.backend.get_table(table))?;
    Ok(table.and_then(|table| table.schema).is_some_and(|schema| !schema.fields.is_empty()))
}

/// A job cannot say where to create its dataset, so one with a location is created beforehand.
fn settle_location(
    context: &Context,
    dataset: DatasetRef,
    location: String,
    may_create: bool,
) -> Outcome {
    match allow(Reason::NotFound, context.backend.get_dataset(&dataset))? {
        Some(Dataset { location: Some(actual), .. }) if !actual.eq_ignore_ascii_case(&location) => {
            let message =
                format!("Not found: Dataset {dataset} was not found in location {location}");
            Err(Failure::new(message).hint(format!("the dataset is in {actual}")))
        }
        None if may_create => {
            let what = format!("dataset {} in {location}", context.short(&dataset));
            let location = Some(location);
            let dataset = Dataset { dataset_reference: dataset, location, ..Dataset::default() };
            context.backend.insert_dataset(&dataset)?;
            terminal::done("Created", what);
            Ok(())
        }
        _ => Ok(()),
    }
}

use std::io::{self, IsTerminal};

use loadbay_api::{
    LoadConfig, ScheduleOptions, TimePartitioning, TransferConfig, TransferParams, WriteDisposition,
};
use loadbay_client::restrict_to_google;
use loadbay_schedule::Recurrence;
use loadbay_schema::Error;

use super::{Place, announce, read_time};
use crate::args::{SchemaTableFlags, examples, read_schema, refuse_flags};
use crate::commands::load::{Flags, FormatFlags};
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::terminal;

const WHEN: &str = "When it runs";
const TRANSFER: &str = "Transfers";

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&[
    "loadbay schedule add nightly --every 'day 03:00' --zone Europe/Berlin \\\n    \
     \"LOAD DATA INTO erp.orders FROM FILES (format='CSV', uris=['gs://erp/{run_date}.csv'])\"",
    "loadbay schedule add totals --every '0 6 * * mon' --to 'erp.totals_{run_date}' \\\n    \
     'SELECT SUM(amount) AS total FROM erp.orders WHERE day < @run_date'",
    "loadbay schedule add inbox --on_arrival --from 'gs://erp/in/*.csv' --to erp.orders",
]))]
pub(crate) struct Add {
    /// What to call the schedule
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: String,
    /// The query or script; without this and --from, it is read from standard input
    sql: Option<String>,
    /// The table for a transfer's or a query's rows; its name may hold {run_date}
    #[arg(long, alias = "destination_table", value_name = "DATASET.TABLE")]
    to: Option<String>,
    /// Refuse what BigQuery's schedules cannot do
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    place: Place,

    /// Such as '6 hours', 'monday 09:00', '1st,3rd monday of month 15:30' or '30 2 * * *'
    #[arg(long, alias = "schedule", help_heading = WHEN, value_name = "SCHEDULE")]
    #[arg(required_unless_present = "on_arrival")]
    every: Option<String>,
    /// The time zone of the schedule and of its run dates [default: UTC]
    #[arg(long, help_heading = WHEN, value_name = "ZONE")]
    zone: Option<String>,
    /// Run no earlier than this, and count intervals from it
    #[arg(long, alias = "start_time", help_heading = WHEN, value_name = "TIME")]
    start: Option<String>,
    /// Run no later than this
    #[arg(long, alias = "end_time", help_heading = WHEN, value_name = "TIME")]
    end: Option<String>,
    /// Transfer objects as soon as they are written
    #[arg(long, help_heading = WHEN)]
    on_arrival: bool,

    /// Load each object that matches, once; no * stands for a /
    #[arg(long, help_heading = TRANSFER, value_name = "gs://PATTERN", conflicts_with = "sql")]
    #[arg(requires = "to")]
    from: Option<String>,
    /// Make each run replace the table's rows with those of all matching objects
    #[arg(long, help_heading = TRANSFER)]
    mirror: bool,
    /// Delete each object in the commit that loads it
    #[arg(long, alias = "delete_source_files", help_heading = TRANSFER)]
    delete_source: bool,
    /// Mend broken rows, as `load --repair` does
    #[arg(long, help_heading = TRANSFER)]
    repair: bool,
    /// Keep bad rows in this object, or in one for each run in this folder/
    #[arg(long, help_heading = TRANSFER, value_name = "gs://URI")]
    rejects: Option<String>,
    /// The columns: name:TYPE,..., a JSON schema file, or a CSV table of K/F/U codes
    #[arg(long, help_heading = TRANSFER)]
    schema: Option<String>,
    #[command(flatten)]
    table_flags: SchemaTableFlags,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    format_flags: FormatFlags,
}

impl Add {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let (name, parent) = (self.name.clone(), self.place.parent(context));
        let is_for_google = context.remote.is_google() || self.exact;
        let mut config = self.into_config(context)?;
        if is_for_google {
            restrict_to_google(&mut config).map_err(Failure::usage)?;
        }
        let backend = context.backend()?;
        if backend.list_transfers(&parent)?.iter().any(|other| other.display_name == name) {
            return Err(Error::duplicate(format_args!("Schedule {name}")).into());
        }
        let config = backend.create_transfer(&parent, &config)?;
        terminal::done("Added", format_args!("schedule {name}"));
        announce(context, &config)
    }

    fn into_config(self, context: &Context) -> Outcome<TransferConfig> {
        let mut load = self.flags.into_config()?;
        self.schema.as_ref().map_or_else(|| self.table_flags.refuse(), |_| Ok(()))?;
        load.schema = self.schema.map(|it| read_schema(&it, &self.table_flags)).transpose()?;
        load.source_uris.extend(self.from.clone());
        self.format_flags.apply(&mut load, &[])?;
        let replaces = match load.write_disposition.take() {
            None | Some(WriteDisposition::WriteAppend) => false,
            Some(WriteDisposition::WriteTruncate) if self.from.is_none() => true,
            Some(_) => {
                return Err(Failure::usage("A schedule appends, unless it replaces its table")
                    .hint("a query does so with `--replace`, and a transfer with `--mirror`"));
            }
        };

        let (data_source_id, mut params) = if let Some(pattern) = self.from {
            let mut params = TransferParams::reading_as(load);
            params.data_path_template = Some(pattern);
            params.write_disposition = Some(if self.mirror { "MIRROR" } else { "APPEND" }.into());
            params.delete_source_files = self.delete_source.then_some(true);
            let own = &mut params.loadbay;
            (own.detect, own.repair) = (true, self.repair);
            (own.on_arrival, own.rejects_uri) = (self.on_arrival, self.rejects);
            (TransferConfig::STORAGE, params)
        } else {
            let given = [
                ("--on_arrival", self.on_arrival),
                ("--mirror", self.mirror),
                ("--delete_source", self.delete_source),
                ("--repair", self.repair),
                ("--rejects", self.rejects.is_some()),
            ];
            refuse_flags("a scheduled query", &given)?;
            refuse_flags(
                "a query without `--to`",
                &[("--replace", replaces && self.to.is_none())],
            )?;
            let mut params = query_params(self.sql, load)?;
            let write = if replaces { "WRITE_TRUNCATE" } else { "WRITE_APPEND" };
            params.write_disposition = self.to.as_ref().map(|_| write.into());
            (TransferConfig::QUERY, params)
        };
        let destination =
            self.to.as_deref().map(|to| split_destination(to, context)).transpose()?;
        let (destination_dataset_id, table) = destination.unzip();
        params.destination_table_name_template = table;
        params.loadbay.time_zone = self.zone.or(params.loadbay.time_zone);

        let mut config = TransferConfig {
            display_name: self.name,
            data_source_id: data_source_id.into(),
            destination_dataset_id,
            params,
            schedule: self.every.as_deref().map(complete).transpose()?,
            ..TransferConfig::default()
        };
        let (start_time, end_time) =
            (read_time(&self.start, &config)?, read_time(&self.end, &config)?);
        config.schedule_options = ScheduleOptions { start_time, end_time, ..Default::default() };
        Ok(config)
    }
}

/// Of the flags of a load, a query can use only the partitioning column and the time zone.
fn query_params(sql: Option<String>, mut load: LoadConfig) -> Outcome<TransferParams> {
    let mut params = TransferParams::default();
    params.loadbay.time_zone = load.time_zone.take();
    let by_day = |it: &mut TimePartitioning| {
        it.field.is_some()
            && *it == TimePartitioning { field: it.field.clone(), ..Default::default() }
    };
    params.partitioning_field = load.time_partitioning.take_if(by_day).and_then(|it| it.field);
    if load != LoadConfig::default() {
        return Err(Failure::usage("The flags of a load do not apply to a scheduled query")
            .hint("`LOAD DATA` takes them as options, and a transfer starts with `--from`"));
    }
    params.query = Some(match sql {
        Some(sql) => sql,
        None if io::stdin().is_terminal() => {
            return Err(Failure::usage("A schedule needs SQL, or `--from` and `--to`"));
        }
        None => io::read_to_string(io::stdin()).map_err(|it| Error::io("read the SQL", &it))?,
    });
    Ok(params)
}

/// The dataset's id and the template of the table's, which may hold any character.
fn split_destination(text: &str, context: &Context) -> Outcome<(String, String)> {
    let (plain, template) = text.split_at(text.find('{').unwrap_or(text.len()));
    let (dataset, table) = plain
        .rsplit_once('.')
        .ok_or_else(|| Failure::usage(format!("Expected DATASET.TABLE, but found `{text}`")))?;
    let dataset = context.dataset(dataset)?;
    if dataset.project_id != context.project_id {
        return Err(Failure::usage("A schedule's table is in the schedule's own project")
            .hint("name that with `--project_id`"));
    }
    Ok((dataset.dataset_id, format!("{table}{template}")))
}

/// The flag's own name may stand for a schedule's first word.
fn complete(text: &str) -> Outcome<String> {
    let whole = format!("every {text}");
    let is_specific = |error: &Error| !error.message.contains("expected a form");
    match (text.parse::<Recurrence>(), whole.parse::<Recurrence>()) {
        (Ok(_), _) => Ok(text.into()),
        (_, Ok(_)) => Ok(whole),
        (Err(error), Err(completed)) if !is_specific(&error) && !text.starts_with("every") => {
            Err(Failure::usage(completed))
        }
        (Err(error), _) => Err(Failure::usage(error)),
    }
}

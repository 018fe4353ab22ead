use jiff::Timestamp;
use loadbay_api::{TransferConfig, TransferRun, TransferState};

use crate::output::{Cell, Describe, Property, text};

impl Describe for TransferConfig {
    fn properties() -> Vec<Property<Self>> {
        vec![
            Property::listed("Schedule", |it| Cell::text(&it.display_name)),
            Property::detail("Id", |it| Cell::maybe(it.name.as_ref(), |name| Cell::text(&name.id))),
            Property::listed("When", when),
            Property::listed("Status", |it| Cell::text(&status(it))),
            Property::listed("Last run", |it| time(last_run(it).map(|run| run.run_time))),
            Property::listed("Next run", |it| time(it.next_run_time)),
            Property::detail("Start", |it| time(it.schedule_options.start_time)),
            Property::detail("End", |it| time(it.schedule_options.end_time)),
            Property::detail("Query", |it| text(&it.params.query)),
            Property::detail("Source", |it| text(&it.params.data_path_template)),
            Property::detail("Dataset", |it| text(&it.destination_dataset_id)),
            Property::detail("Table", |it| text(&it.params.destination_table_name_template)),
            Property::detail("Disposition", |it| text(&it.params.write_disposition)),
            Property::detail("Location", |it| text(&it.dataset_region)),
        ]
    }
}

impl Describe for TransferRun {
    fn properties() -> Vec<Property<Self>> {
        vec![
            Property::listed("Run time", |run| time(Some(run.run_time))),
            Property::listed("State", |run| Cell::Text(format!("{:?}", run.state).to_uppercase())),
            Property::detail("Started", |run| time(run.start_time)),
            Property::listed("Duration", |run| {
                let both = run.start_time.zip(run.end_time);
                Cell::maybe(both, |(a, b)| Cell::Duration(b.as_millisecond() - a.as_millisecond()))
            }),
            Property::listed("Files", |run| Cell::maybe(run.loadbay.files, Cell::Count)),
            Property::listed("Rows", |run| Cell::maybe(run.loadbay.rows, Cell::Count)),
            Property::detail("Attempts", |run| Cell::Count(run.loadbay.attempt.into())),
            Property::detail("Job", |run| text(&run.loadbay.job_id)),
            Property::listed("Error", |run| {
                Cell::maybe(run.error_status.as_ref(), |error| Cell::text(&error.message))
            }),
        ]
    }
}

fn when(config: &TransferConfig) -> Cell {
    let own = &config.params.loadbay;
    let zone = own.time_zone.as_ref().map(|zone| format!(" ({zone})")).unwrap_or_default();
    let times =
        config.effective_schedule().into_iter().chain(own.on_arrival.then_some("on arrival"));
    Cell::Text(Vec::from_iter(times).join(", and ") + &zone)
}

fn status(config: &TransferConfig) -> &'static str {
    let is_failing =
        last_run(config).map(|run| run.state).or(config.state) == Some(TransferState::Failed);
    match config.state {
        _ if config.disabled => "paused",
        _ if is_failing => "failing",
        Some(TransferState::Running) => "running",
        Some(TransferState::Pending) => "pending",
        _ if config.schedule_options.disable_auto_scheduling => "on request",
        _ if config.next_run_time.is_none() && !config.params.loadbay.on_arrival => "ended",
        _ => "ok",
    }
}

fn last_run(config: &TransferConfig) -> Option<&TransferRun> {
    config.loadbay.as_ref()?.last_run.as_ref()
}

fn time(time: Option<Timestamp>) -> Cell {
    Cell::maybe(time, |time| Cell::Time(time.as_millisecond()))
}

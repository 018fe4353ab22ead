//! Telling of runs as they end: on standard error, and to the operator's webhook.

use std::cell::Cell;

use loadbay_api::{TransferRun, TransferState};
use loadbay_client::{Network, Webhook};
use loadbay_warehouse::{Event, Settings};
use serde_json::json;

use crate::args::examples;
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::output::counted;
use crate::terminal;

#[derive(Default, clap::Args)]
pub(crate) struct WebhookFlag {
    /// POST a notice in JSON to this URL whenever a scheduled run fails
    #[arg(long, value_name = "URL", env = "LOADBAY_WEBHOOK", hide_env_values = true)]
    webhook: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = examples(&["loadbay schedule tick --quiet"]))]
pub(crate) struct Tick {
    /// Behave as BigQuery does, even where it changes values
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    webhook: WebhookFlag,
}

impl Tick {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let (alarm, is_well) = (self.webhook.alarm(context)?, Cell::new(true));
        let warehouse =
            (context.open_folder)(Settings { exact: self.exact, ..Settings::default() })?;
        warehouse.tick(&|event| {
            let went_well = match event {
                Event::Attempted { display_name, run } => report(display_name, run),
                Event::Fault(_) => false,
            };
            is_well.set(is_well.get() && went_well);
            alarm(event);
        })?;
        if is_well.get() { Ok(()) } else { Err(Failure::reported()) }
    }
}

impl WebhookFlag {
    /// For a server, whose log quotes no data and tells only of failures.
    pub(crate) fn observer(
        &self,
        context: &Context,
    ) -> Outcome<impl Fn(Event) + Send + Sync + use<>> {
        let alarm = self.alarm(context)?;
        Ok(move |event: Event| {
            if let Event::Attempted { display_name, run } = event
                && run.state == TransferState::Failed
            {
                terminal::warning(headline(display_name, run));
            }
            alarm(event);
        })
    }

    /// Calls the webhook for a run that has failed, and prints faults.
    fn alarm(&self, context: &Context) -> Outcome<impl Fn(Event) + Send + Sync + use<>> {
        let webhook =
            self.webhook.as_deref().map(Webhook::new).transpose().map_err(Failure::usage)?;
        let settings = context.remote.network_settings();
        Ok(move |event: Event| match (event, &webhook) {
            (Event::Fault(error), _) => terminal::warning(error),
            (Event::Attempted { display_name, run }, Some(webhook))
                if run.state == TransferState::Failed =>
            {
                // An error's message may quote rows, so only its reason is sent.
                let notice = json!({
                    "text": headline(display_name, run),
                    "schedule": display_name,
                    "run": run.name,
                    "runTime": run.run_time.to_string(),
                    "state": run.state,
                    "reason": run.loadbay.errors.first().map(|error| error.reason),
                    "jobId": run.loadbay.job_id,
                });
                let network = Network::new(settings.clone());
                if let Err(error) = network.and_then(|it| webhook.post(&it, &notice)) {
                    terminal::warning(format_args!("the webhook was not told: {error}"));
                }
            }
            _ => {}
        })
    }
}

fn headline(name: &str, run: &TransferRun) -> String {
    format!("The run of schedule {name} for {:.0} failed", run.run_time)
}

/// Tells how an attempt went, and returns whether it went well.
pub(super) fn report(name: &str, run: &TransferRun) -> bool {
    let (report, time) = (&run.loadbay, run.run_time);
    let cause = run.error_status.as_ref().map_or("it was cancelled", |error| &error.message);
    match run.state {
        TransferState::Succeeded => {
            let rows = report.rows.map(|rows| format!(": {}", counted(rows, "row")));
            let files = report.files.map(|files| format!(" from {}", counted(files, "file")));
            let amount = String::from_iter(rows.into_iter().chain(files));
            terminal::done("Ran", format_args!("{name} for {time:.0}{amount}"));
        }
        TransferState::Pending | TransferState::Running => {
            terminal::warning(format_args!("{name} will be tried again for {time:.0}: {cause}"));
        }
        TransferState::Failed | TransferState::Cancelled => {
            terminal::error(format_args!("{}: {cause}", headline(name, run)));
        }
    }
    report.errors.iter().filter(|error| error.message != cause).for_each(terminal::warning);
    report.notices.iter().for_each(terminal::note);
    !matches!(run.state, TransferState::Failed | TransferState::Cancelled)
}

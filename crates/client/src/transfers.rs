//! Schedules on a server, through the Data Transfer API.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use loadbay_api::{
    ManualRuns, Parent, ScheduleReport, TransferConfig, TransferName, TransferRun, Transfers,
};
use loadbay_schedule::{Recurrence, SqlTemplate, Timetable};
use loadbay_schema::{Error, Result};
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::client::{Call, Service};
use crate::{Client, lenient};

const SERVICE: Service =
    Service { google_origin: "https://bigquerydatatransfer.googleapis.com", path: "v1" };
const PAGE_ENTRIES: u64 = 1000;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

impl Client {
    fn transfer_call(&self, method: Method, parent: &Parent, rest: &[&str]) -> Result<Call> {
        self.call(method, SERVICE, &[&parent.collection(), rest].concat())
    }

    /// The server chooses the ids, so a request that may have taken effect is not sent again.
    fn send_once<T: DeserializeOwned>(&self, call: &Call) -> Result<T> {
        let answer = self.network.retry(|| {
            let sent = self.attempt(call).and_then(|response| self.read_json(response));
            sent.map_err(|mut fault| {
                if fault.is_in_doubt {
                    fault.is_transient = false;
                    fault.error.message += ". The request may have taken effect.";
                }
                fault
            })
        });
        lenient::read(answer?)
    }
}

impl Transfers for Client {
    fn create_transfer(&self, parent: &Parent, config: &TransferConfig) -> Result<TransferConfig> {
        let mut body = json!(config);
        // Google documents each parameter as a string.
        let params = body["params"].as_object_mut().into_iter().flat_map(|it| it.values_mut());
        for value in params.filter(|it| it.is_number() || it.is_boolean()) {
            *value = value.to_string().into();
        }
        let call = self.transfer_call(Method::POST, parent, &[])?.json(&body);
        self.send_once(&call).map(foresee)
    }

    fn list_transfers(&self, parent: &Parent) -> Result<Vec<TransferConfig>> {
        let call = (self.transfer_call(Method::GET, parent, &[])?)
            .query("dataSourceIds", TransferConfig::QUERY)
            .query("dataSourceIds", TransferConfig::STORAGE);
        self.list(&call, "transferConfigs", u64::MAX)
    }

    fn disable_transfer(&self, name: &TransferName, disabled: bool) -> Result<TransferConfig> {
        let call = self.transfer_call(Method::PATCH, &name.parent, &[&name.id])?;
        let call = call.query("updateMask", "disabled").json(&json!({"disabled": disabled}));
        self.fetch(&call).map(foresee)
    }

    fn delete_transfer(&self, name: &TransferName) -> Result<()> {
        self.delete(&self.transfer_call(Method::DELETE, &name.parent, &[&name.id])?)
    }

    fn start_runs(&self, name: &TransferName, times: &ManualRuns) -> Result<Vec<TransferRun>> {
        let mut times = *times;
        if times == ManualRuns::default() && self.is_google() {
            times.requested_run_time = Some(Timestamp::now());
        }
        let method = format!("{}:startManualRuns", name.id);
        let call = self.transfer_call(Method::POST, &name.parent, &[&method])?.json(&times);
        #[derive(Default, serde::Deserialize)]
        #[serde(default)]
        struct Started {
            runs: Vec<TransferRun>,
        }
        self.send_once(&call).map(|Started { runs }| runs)
    }

    fn list_runs(&self, name: &TransferName, max_results: u64) -> Result<Vec<TransferRun>> {
        let call = self.transfer_call(Method::GET, &name.parent, &[&name.id, "runs"])?;
        self.list(
            &call.query("pageSize", max_results.min(PAGE_ENTRIES)),
            "transferRuns",
            max_results,
        )
    }

    fn wait_for_run(&self, name: &TransferName, run_id: &str) -> Result<TransferRun> {
        let call = self.transfer_call(Method::GET, &name.parent, &[&name.id, "runs", run_id])?;
        let mut pause = FIRST_PAUSE;
        loop {
            let run: TransferRun = self.fetch(&call)?;
            if run.state.has_ended() {
                return Ok(run);
            }
            self.network.sleep(pause)?;
            pause = pause.mul_f32(1.5).min(LONGEST_PAUSE);
        }
    }
}

/// Refuses by name what only Loadbay has. Detection was never asked for, so it is left out.
pub fn restrict_to_google(config: &mut TransferConfig) -> Result<()> {
    config.params.loadbay.detect = false;
    let own = &config.params.loadbay;
    let recurrence = config.effective_schedule().map(str::parse::<Recurrence>).transpose()?;
    let least = config.googles_shortest_gap();
    let sql: SqlTemplate = config.params.query.as_deref().unwrap_or_default().parse()?;
    let too_often = format!("Running more often than every {} minutes", least / 60);
    let load_option = own.load.iter().next().map(|(name, value)| {
        let inner = value.as_object().filter(|_| name == "loadbay").and_then(|it| it.keys().next());
        format!("The load option {}", inner.unwrap_or(name))
    });
    let features = [
        (own.time_zone.is_some(), "A schedule's time zone"),
        (own.on_arrival, "Loading on arrival"),
        (own.repair, "Repair in a transfer"),
        (own.rejects_uri.is_some(), "A rejects object"),
        (load_option.is_some(), load_option.as_deref().unwrap_or_default()),
        (recurrence.as_ref().is_some_and(Recurrence::is_cron), "Cron syntax"),
        (recurrence.is_some_and(|it| it.shortest_gap() < least), &too_often),
        (sql.text.uses_run_time(), "A template in SQL, unlike @run_date and @run_time,"),
    ];
    match features.into_iter().find(|(is_used, _)| *is_used) {
        Some((_, name)) => Err(Error::invalid(format!("{name} is not supported by BigQuery"))),
        None => Ok(()),
    }
}

/// Google tells only the next run time, from which the later ones follow.
fn foresee(mut config: TransferConfig) -> TransferConfig {
    let recurrence = config.effective_schedule().and_then(|text| text.parse().ok());
    if let (None, Some(origin), Some(recurrence)) =
        (&config.loadbay, config.next_run_time, recurrence)
    {
        let timetable = Timetable { recurrence, zone: TimeZone::UTC, origin };
        let end = config.schedule_options.end_time.unwrap_or(Timestamp::MAX);
        let later = timetable.times_from(origin).filter(|time| *time > origin);
        let times = [origin].into_iter().chain(later.take_while(|time| *time <= end));
        let next_run_times = times.take(ScheduleReport::RUN_TIMES).collect();
        config.loadbay = Some(ScheduleReport { next_run_times, last_run: None, is_served: true });
    }
    config
}

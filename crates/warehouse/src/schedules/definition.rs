//! What is kept of a schedule and of its runs, and when it runs.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use loadbay_api::{
    Caller, JobReference, ScheduleOptions, TransferConfig, TransferName, TransferRun,
};
use loadbay_schedule::{SqlTemplate, Template, Timetable};
use loadbay_schema::text::parse_time_zone;
use loadbay_schema::{DatasetRef, Error, Result, TableRef};
use loadbay_store::{Agenda, Catalog, Schedule, ScheduleRun};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};

use super::{query, transfer};
use crate::records::{self, timestamp};
use crate::{Warehouse, checks};

#[serde_as]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Definition {
    pub(super) name: TransferName,
    /// Without the members that only a server sets.
    pub(super) config: TransferConfig,
    /// Runs may do what they could.
    pub(super) owner: Caller,
    /// The location that was asked for, which then binds the jobs.
    pub(super) location: Option<String>,
    /// Without a start time, intervals are counted from here.
    #[serde_as(as = "DisplayFromStr")]
    pub(super) origin: Timestamp,
    #[serde_as(as = "DisplayFromStr")]
    pub(super) updated: Timestamp,
}

pub(super) fn find(catalog: &Catalog, name: &TransferName) -> Result<(Schedule, Definition)> {
    let missing = || Error::not_found(format_args!("Transfer config {name}"));
    let schedule = catalog.find_schedule(&name.id)?.ok_or_else(missing)?;
    let definition = Definition::of(&schedule)?;
    let is_here =
        schedule.project == name.parent.project && definition.is_in(&name.parent.location);
    is_here.then_some((schedule, definition)).ok_or_else(missing)
}

impl Definition {
    pub(super) fn of(schedule: &Schedule) -> Result<Self> {
        records::read(&schedule.definition)
    }

    pub(super) fn is_in(&self, location: &Option<String>) -> bool {
        let both = location.as_ref().zip(self.name.parent.location.as_ref());
        both.is_none_or(|(wanted, actual)| wanted.eq_ignore_ascii_case(actual))
    }

    pub(super) fn is_query(&self) -> bool {
        self.config.data_source_id == TransferConfig::QUERY
    }

    /// Refuses what no run could do.
    pub(super) fn check(&self, warehouse: &Warehouse) -> Result<()> {
        let TransferConfig { display_name, data_source_id, params, .. } = &self.config;
        checks::friendly_name(Some(display_name))?;
        if ![TransferConfig::QUERY, TransferConfig::STORAGE].contains(&data_source_id.as_str()) {
            return Err(Error::unsupported(format_args!("The dataSourceId \"{data_source_id}\"")));
        }
        let is_foreign = |name: &&String| match name.as_str() {
            "destination_table_name_template" | "write_disposition" | "loadbay.timeZone" => false,
            "query" | "partitioning_field" => !self.is_query(),
            _ => self.is_query(),
        };
        if let Some(name) = params.given().iter().find(is_foreign) {
            return Err(Error::invalid(format!(
                "params.{name} does not apply to {data_source_id}"
            )));
        }
        let run_time = self.local(timestamp(warehouse.store.now())?)?;
        let check = if self.is_query() { query::check } else { transfer::check };
        check(warehouse, self, &run_time)
    }

    /// Refuses a schedule that would never run after `now`.
    pub(super) fn check_timing(&self, exact: bool, now: Timestamp) -> Result<()> {
        let ScheduleOptions { start_time, end_time, .. } = self.config.schedule_options;
        if self.config.params.loadbay.on_arrival && start_time.or(end_time).is_some() {
            return Err(Error::unsupported("A start or an end time for loading on arrival"));
        }
        let Some(timetable) = self.timetable()? else { return Ok(()) };
        let least = self.config.googles_shortest_gap();
        if exact && timetable.recurrence.shortest_gap() < least {
            let minutes = least / 60;
            return Err(Error::invalid(format!("Runs must be at least {minutes} minutes apart")));
        }
        match self.times_after(now, 1)?[..] {
            [] => Err(Error::invalid("The schedule has no run time in the future")),
            _ => Ok(()),
        }
    }

    /// Whether the two would have the same run times.
    pub(super) fn is_timed_like(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.config, &other.config);
        ours.effective_schedule() == theirs.effective_schedule()
            && ours.schedule_options == theirs.schedule_options
            && ours.params.loadbay.time_zone == theirs.params.loadbay.time_zone
    }

    pub(super) fn is_automatic(&self) -> bool {
        !self.config.disabled && !self.config.schedule_options.disable_auto_scheduling
    }

    pub(super) fn timetable(&self) -> Result<Option<Timetable>> {
        let (zone, origin) = (self.zone()?, self.config.schedule_options.start_time);
        let recurrence = self.config.effective_schedule().map(str::parse).transpose()?;
        let origin = origin.unwrap_or(self.origin);
        Ok(recurrence.map(|recurrence| Timetable { recurrence, zone, origin }))
    }

    /// The first `count` run times after `time` that lie between the start and the end.
    pub(super) fn times_after(&self, time: Timestamp, count: usize) -> Result<Vec<Timestamp>> {
        let Some(timetable) = self.timetable()? else { return Ok(Vec::new()) };
        let ScheduleOptions { start_time, end_time, .. } = self.config.schedule_options;
        let after = time.checked_add(SignedDuration::from_nanos(1)).unwrap_or(time);
        let start = start_time.and_then(|it| Timestamp::from_second(it.as_second()).ok());
        let times = timetable.times_from(start.map_or(after, |start| start.max(after)));
        Ok(times.take_while(|time| end_time.is_none_or(|end| *time <= end)).take(count).collect())
    }

    pub(super) fn next_run_after(&self, time: Timestamp) -> Result<Option<i64>> {
        let times = self.times_after(time, self.is_automatic().into())?;
        Ok(times.first().map(|time| time.as_millisecond()))
    }

    /// Whether two runs can differ by their times, so that none may be left out.
    pub(super) fn uses_run_time(&self) -> Result<bool> {
        let params = &self.config.params;
        let sql: SqlTemplate = params.query.as_deref().unwrap_or_default().parse()?;
        let mut is_used = sql.has_parameter || sql.text.uses_run_time();
        for text in params.destination_table_name_template.iter().chain(&params.data_path_template)
        {
            is_used |= text.parse::<Template>()?.uses_run_time();
        }
        Ok(is_used)
    }

    pub(super) fn local(&self, time: Timestamp) -> Result<ZonedDateTime> {
        Ok(time.to_zoned_datetime(self.zone()?))
    }

    fn zone(&self) -> Result<TimeZone> {
        let Some(name) = &self.config.params.loadbay.time_zone else { return Ok(TimeZone::UTC) };
        parse_time_zone(name).ok_or_else(|| Error::invalid(format!("Invalid time zone \"{name}\"")))
    }

    pub(super) fn dataset(&self) -> Option<DatasetRef> {
        let id = self.config.destination_dataset_id.as_ref().filter(|id| !id.is_empty())?;
        Some(DatasetRef::new(&self.name.parent.project, id))
    }

    pub(super) fn table(&self, run_time: &ZonedDateTime) -> Result<Option<TableRef>> {
        let template = self.config.params.destination_table_name_template.as_deref();
        let Some(template) = template.filter(|text| !text.is_empty()) else { return Ok(None) };
        let dataset = self.dataset().ok_or_else(|| required("destinationDatasetId"))?;
        Ok(Some(dataset.table(expand(template, run_time)?)))
    }

    pub(super) fn job(&self, job_id: &str) -> JobReference {
        let project_id = self.name.parent.project.clone();
        JobReference { project_id, job_id: job_id.into(), location: self.location.clone() }
    }

    pub(super) fn add_run(
        &self,
        agenda: &Agenda,
        schedule: &Schedule,
        run_time: Timestamp,
    ) -> Result<ScheduleRun> {
        let now = Some(timestamp(agenda.now())?);
        let run = TransferRun {
            data_source_id: self.config.data_source_id.clone(),
            destination_dataset_id: self.config.destination_dataset_id.clone(),
            run_time,
            schedule_time: now,
            update_time: now,
            ..TransferRun::default()
        };
        agenda.add_run(schedule, records::write(&run)?)
    }

    pub(super) fn read_run(&self, stored: &ScheduleRun) -> Result<TransferRun> {
        let run = records::read(&stored.record)?;
        Ok(TransferRun { name: format!("{}/runs/{}", self.name, stored.id), ..run })
    }
}

pub(super) fn expand(template: &str, run_time: &ZonedDateTime) -> Result<String> {
    template.parse::<Template>()?.expand(run_time)
}

pub(super) fn required(name: &str) -> Error {
    Error::invalid(format!("The transfer config needs {name}"))
}

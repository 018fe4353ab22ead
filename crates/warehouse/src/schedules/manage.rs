//! Creating, changing and listing schedules and their runs.

use jiff::Timestamp;
use loadbay_api::{
    Caller, ManualRuns, Parent, Role, ScheduleReport, TimeRange, TransferConfig, TransferName,
    TransferRun, TransferState, UserInfo,
};
use loadbay_schema::{Error, Reason, Result, names};
use loadbay_store::{Catalog, Schedule, ScheduleRun};
use uuid::Uuid;

use super::definition::{Definition, find};
use super::transfer;
use crate::records::{self, timestamp};
use crate::{Warehouse, locations};

/// No more than the history keeps.
const MAX_BACKFILL_RUNS: usize = 1000;

/// Any job user may read them. Whatever changes a schedule or starts a run takes each role that
/// its owner had, and so does reading its errors, which quote data.
pub struct Schedules<'a> {
    pub(super) warehouse: &'a Warehouse,
    pub(super) caller: Caller,
}

impl Schedules<'_> {
    pub fn create(&self, parent: &Parent, config: TransferConfig) -> Result<TransferConfig> {
        let mut definition = self.draft(parent, config)?;
        definition.name.parent.location = Some(self.locate(&definition)?);
        definition.check(self.warehouse)?;
        let schedule = Schedule {
            project: parent.project.clone(),
            name: definition.name.id.clone(),
            definition: records::write(&definition)?,
            next_run: definition.next_run_after(definition.updated)?,
            watched_bucket: transfer::watched_bucket(&definition)?,
            ..Schedule::default()
        };
        self.warehouse.store.change_schedules(|agenda| agenda.put_schedule(&schedule))?;
        self.get(&definition.name)
    }

    /// The first run times that `config` would have. Only its timing is looked at.
    pub fn preview(&self, parent: &Parent, config: TransferConfig) -> Result<Vec<Timestamp>> {
        let definition = self.draft(parent, config)?;
        definition.times_after(definition.updated, ScheduleReport::RUN_TIMES)
    }

    pub fn get(&self, name: &TransferName) -> Result<TransferConfig> {
        self.read(name, |catalog, schedule, definition| {
            self.describe(catalog, schedule, definition)
        })
    }

    /// By id.
    pub fn list(&self, parent: &Parent) -> Result<Vec<TransferConfig>> {
        self.caller.require(Role::JobUser)?;
        self.warehouse.store.read(|catalog| {
            let mut configs = Vec::new();
            for schedule in catalog.schedules(&parent.project)? {
                let definition = Definition::of(&schedule)?;
                if definition.is_in(&parent.location) {
                    configs.push(self.describe(catalog, &schedule, &definition)?);
                }
            }
            Ok(configs)
        })
    }

    /// Whoever changes what a schedule does becomes its owner. Changing when it runs, or resuming
    /// it, leaves out the times that have passed.
    pub fn update(
        &self,
        name: &TransferName,
        change: impl Fn(TransferConfig) -> Result<TransferConfig>,
    ) -> Result<TransferConfig> {
        loop {
            let old = self.read(name, |_, _, it| self.require_owner(it).map(|()| it.clone()))?;
            let new = self.revise(&old, change(old.config.clone())?)?;
            let is_saved = self.warehouse.store.change_schedules(|agenda| {
                let (mut schedule, latest) = find(agenda, name)?;
                if latest != old {
                    return Ok(false);
                }
                if !new.is_timed_like(&old) || new.is_automatic() != old.is_automatic() {
                    schedule.next_run = new.next_run_after(timestamp(agenda.now())?)?;
                }
                if new.config.params != old.config.params {
                    schedule.seen_generation = 0;
                }
                schedule.watched_bucket = transfer::watched_bucket(&new)?;
                schedule.definition = records::write(&new)?;
                agenda.put_schedule(&schedule).map(|()| true)
            })?;
            if is_saved {
                return self.get(name);
            }
        }
    }

    /// A job that is running is asked to stop.
    pub fn delete(&self, name: &TransferName) -> Result<()> {
        self.caller.require(Role::JobUser)?;
        let open = self.warehouse.store.change_schedules(|agenda| {
            let (schedule, definition) = find(agenda, name)?;
            self.require_owner(&definition)?;
            let open = agenda.open_run(&schedule)?;
            agenda.drop_schedule(&schedule)?;
            open.map(|run| definition.read_run(&run)).transpose()
        })?;
        let job = open.and_then(|run| run.loadbay.job_id);
        job.map_or(Ok(()), |job| self.warehouse.store.request_cancel(&name.parent.project, &job))
    }

    /// The runs wait for those that are open, and go in the order of their times.
    pub fn start_runs(&self, name: &TransferName, times: &ManualRuns) -> Result<Vec<TransferRun>> {
        self.caller.require(Role::JobUser)?;
        self.warehouse.store.change_schedules(|agenda| {
            let (schedule, definition) = find(agenda, name)?;
            self.require_owner(&definition)?;
            let add = |time| definition.read_run(&definition.add_run(agenda, &schedule, time)?);
            run_times(&definition, times, timestamp(agenda.now())?)?.into_iter().map(add).collect()
        })
    }

    /// The newest first.
    pub fn runs(&self, name: &TransferName) -> Result<Vec<TransferRun>> {
        self.read(name, |catalog, schedule, definition| {
            catalog.runs(schedule)?.iter().map(|run| self.describe_run(definition, run)).collect()
        })
    }

    pub fn run(&self, name: &TransferName, id: &str) -> Result<TransferRun> {
        self.read(name, |catalog, schedule, definition| {
            self.describe_run(definition, &find_run(catalog, schedule, id)?)
        })
    }

    /// A run that is pending is thereby called off.
    pub fn delete_run(&self, name: &TransferName, id: &str) -> Result<()> {
        self.caller.require(Role::JobUser)?;
        self.warehouse.store.change_schedules(|agenda| {
            let (schedule, definition) = find(agenda, name)?;
            self.require_owner(&definition)?;
            let run = find_run(agenda, &schedule, id)?;
            if definition.read_run(&run)?.state == TransferState::Running {
                return Err(Error::invalid(format!("Run {id} is running. Cancel its job first.")));
            }
            agenda.drop_run(run.id)
        })
    }

    fn read<T>(
        &self,
        name: &TransferName,
        look: impl FnOnce(&Catalog, &Schedule, &Definition) -> Result<T>,
    ) -> Result<T> {
        self.caller.require(Role::JobUser)?;
        self.warehouse.store.read(|catalog| {
            let (schedule, definition) = find(catalog, name)?;
            look(catalog, &schedule, &definition)
        })
    }

    fn require_owner(&self, definition: &Definition) -> Result<()> {
        self.caller.require_roles_of(&definition.owner)
    }

    /// A new schedule whose timing has been checked.
    fn draft(&self, parent: &Parent, config: TransferConfig) -> Result<Definition> {
        self.caller.require(Role::JobUser)?;
        names::check_project(&parent.project)?;
        let location =
            parent.location.as_deref().map(|it| self.warehouse.allowed_location(Some(it)));
        let now = timestamp(self.warehouse.store.now())?;
        let definition = Definition {
            name: TransferName { parent: parent.clone(), id: Uuid::new_v4().to_string() },
            config,
            owner: self.caller.clone(),
            location: location.transpose()?,
            origin: now,
            updated: now,
        };
        definition.check_timing(self.warehouse.exact, now).map(|()| definition)
    }

    fn revise(&self, old: &Definition, config: TransferConfig) -> Result<Definition> {
        if config.data_source_id != old.config.data_source_id {
            return Err(Error::invalid("The dataSourceId of a transfer config cannot change"));
        }
        let now = timestamp(self.warehouse.store.now())?;
        let mut new = Definition { config, updated: now, ..old.clone() };
        if !new.is_timed_like(old) {
            new.origin = now;
            new.check_timing(self.warehouse.exact, now)?;
        }
        if new.config.params != old.config.params || new.dataset() != old.dataset() {
            new.owner = self.caller.clone();
            new.check(self.warehouse)?;
        }
        Ok(new)
    }

    /// A schedule is where its dataset is.
    fn locate(&self, definition: &Definition) -> Result<String> {
        let asked = definition.location.as_deref();
        if let Some(name) = definition.dataset()
            && let Some(dataset) = self.warehouse.store.read(|it| it.find_dataset(&name))?
        {
            locations::check_visible(&name, &dataset.location, asked)?;
            return Ok(dataset.location);
        }
        Ok(asked.map_or_else(|| self.warehouse.any_location(), Into::into))
    }

    fn describe(
        &self,
        catalog: &Catalog,
        schedule: &Schedule,
        definition: &Definition,
    ) -> Result<TransferConfig> {
        let describe =
            |run: Option<_>| run.map(|it| self.describe_run(definition, &it)).transpose();
        let open_run = describe(catalog.open_run(schedule)?)?;
        let last_run = describe(catalog.last_ended_run(schedule)?)?;
        let next_run_time = schedule.next_run.map(timestamp).transpose()?;
        let mut next_run_times = Vec::from_iter(next_run_time);
        if let Some(first) = next_run_time {
            next_run_times.extend(definition.times_after(first, ScheduleReport::RUN_TIMES - 1)?);
        }
        let is_served = self.warehouse.store.is_served()?;
        Ok(TransferConfig {
            name: Some(definition.name.clone()),
            schedule: definition.config.effective_schedule().map(Into::into),
            update_time: Some(definition.updated),
            next_run_time,
            state: open_run.as_ref().or(last_run.as_ref()).map(|run| run.state),
            dataset_region: definition.name.parent.location.clone(),
            owner_info: Some(UserInfo { email: definition.owner.name.clone() }),
            loadbay: Some(ScheduleReport { next_run_times, last_run, is_served }),
            ..definition.config.clone()
        })
    }

    fn describe_run(&self, definition: &Definition, stored: &ScheduleRun) -> Result<TransferRun> {
        let mut run = definition.read_run(stored)?;
        if let Err(refusal) = self.require_owner(definition) {
            let message = crate::access::withheld(&refusal);
            run.error_status.iter_mut().for_each(|status| status.message.clone_from(&message));
            run.loadbay.errors.truncate(1);
            run.loadbay.errors.iter_mut().for_each(|it| *it = Error::new(it.reason, &message));
            run.loadbay.notices.clear();
        }
        Ok(run)
    }
}

fn find_run(catalog: &Catalog, schedule: &Schedule, id: &str) -> Result<ScheduleRun> {
    let run = id.parse().ok().map(|id| catalog.find_run(schedule, id)).transpose()?;
    run.flatten().ok_or_else(|| Error::not_found(format_args!("Run {id}")))
}

fn run_times(
    definition: &Definition,
    asked: &ManualRuns,
    now: Timestamp,
) -> Result<Vec<Timestamp>> {
    let future = || Error::invalid("A manual run cannot have a time in the future");
    let TimeRange { start_time, end_time } =
        match (asked.requested_run_time, asked.requested_time_range) {
            (None, None) => return Ok(vec![now]),
            // A client's idea of now may be a little ahead.
            (Some(time), None) if time.duration_since(now).as_mins() > 0 => return Err(future()),
            (Some(time), None) => return Ok(vec![time]),
            (None, Some(range)) => range,
            (Some(_), Some(_)) => {
                return Err(Error::invalid(
                    "Give requestedRunTime or requestedTimeRange, not both",
                ));
            }
        };
    let timetable = definition.timetable()?;
    let times = timetable.iter().flat_map(|timetable| timetable.times_from(start_time));
    let times = Vec::from_iter(times.take_while(|it| *it < end_time).take(MAX_BACKFILL_RUNS + 1));
    match times.last() {
        None => Err(Error::invalid(format!(
            "The schedule has no run time from {start_time} until {end_time}"
        ))),
        Some(last) if *last > now => Err(future()),
        Some(_) if times.len() > MAX_BACKFILL_RUNS => Err(Error::new(
            Reason::ResourcesExceeded,
            format!("A backfill makes at most {MAX_BACKFILL_RUNS} runs"),
        )),
        Some(_) => Ok(times),
    }
}

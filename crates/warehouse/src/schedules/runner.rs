//! Carrying out one schedule's runs, one at a time and in order.

use jiff::Timestamp;
use loadbay_api::{Backend, JobReference, JobState, RunReport, TransferRun, TransferState};
use loadbay_schema::{Reason, Result};
use loadbay_store::{Agenda, Lease, Schedule, ScheduleRun};

use super::attempt::Attempt;
use super::definition::Definition;
use super::transfer::Transfer;
use super::{arrivals, query};
use crate::Warehouse;
use crate::records::{self, timestamp};

/// The seconds between one attempt and the next.
const PAUSES: [i64; 9] = [1, 2, 5, 15, 30, 60, 120, 300, 900];

/// As the `until` of a step.
pub(super) const NO_NEW_RUNS: i64 = i64::MIN;

pub(super) struct Runner<'a> {
    warehouse: &'a Warehouse,
    name: String,
    _lease: Lease,
}

/// A run that has been attempted.
pub(super) struct Step {
    pub(super) display_name: String,
    pub(super) run: TransferRun,
}

struct Claim {
    schedule: Schedule,
    definition: Definition,
    id: i64,
    run: TransferRun,
    /// It was left running by a process that has died.
    is_orphan: bool,
}

impl<'a> Runner<'a> {
    /// Gives nothing while another works on the schedule, in any process.
    pub(super) fn new(warehouse: &'a Warehouse, schedule: &Schedule) -> Result<Option<Self>> {
        let lease = warehouse.store.lease_schedule(schedule)?;
        Ok(lease.map(|lease| Self::with_lease(warehouse, schedule, lease)))
    }

    pub(super) fn with_lease(warehouse: &'a Warehouse, schedule: &Schedule, lease: Lease) -> Self {
        Self { warehouse, name: schedule.name.clone(), _lease: lease }
    }

    /// Makes one attempt, if one is due. It creates no run for a time after `until`.
    pub(super) fn step(&self, until: i64) -> Result<Option<Step>> {
        let store = &self.warehouse.store;
        let Some(claim) = store.change_schedules(|it| self.claim(it, until))? else {
            return Ok(None);
        };
        let job_id = claim.run.loadbay.job_id.clone().unwrap_or_default();
        let job = JobReference { location: None, ..claim.definition.job(&job_id) };
        let attempt = match claim.is_orphan.then(|| self.warehouse.get_job(&job)) {
            // A dying process frees its locks one by one.
            Some(Ok(job)) if job.status.state != JobState::Done => return Ok(None),
            Some(Ok(job)) => Attempt::of_job(self.warehouse, &job)?,
            Some(Err(error)) if error.reason != Reason::NotFound => return Err(error),
            Some(Err(_)) | None => self.attempt(&claim, &job_id)?,
        };
        store.change_schedules(|agenda| conclude(agenda, claim, attempt)).map(Some)
    }

    fn claim(&self, agenda: &Agenda, until: i64) -> Result<Option<Claim>> {
        let Some(mut schedule) = agenda.find_schedule(&self.name)? else { return Ok(None) };
        let definition = Definition::of(&schedule)?;
        if until != NO_NEW_RUNS && agenda.open_run(&schedule)?.is_none() {
            self.create_runs(agenda, &mut schedule, &definition, until)?;
        }
        let Some(stored) = agenda.open_run(&schedule)?.filter(|run| run.due <= Some(agenda.now()))
        else {
            return Ok(None);
        };
        let (id, mut run) = (stored.id, definition.read_run(&stored)?);
        let is_orphan = run.state == TransferState::Running;
        if !is_orphan {
            let (attempt, time) =
                (run.loadbay.attempt + 1, run.run_time.strftime("%Y%m%dT%H%M%SZ"));
            let job_id = Some(format!("scheduled_{}_{time}_{id}_{attempt}", schedule.name));
            run.loadbay = RunReport { attempt, job_id, ..RunReport::default() };
            (run.state, run.error_status) = (TransferState::Running, None);
            run.update_time = Some(timestamp(agenda.now())?);
            run.start_time = run.start_time.or(run.update_time);
            agenda.update_run(&ScheduleRun { record: records::write(&run)?, ..stored })?;
        }
        Ok(Some(Claim { schedule, definition, id, run, is_orphan }))
    }

    /// Adds the run of the next time that has come, and those for the objects that have.
    fn create_runs(
        &self,
        agenda: &Agenda,
        schedule: &mut Schedule,
        definition: &Definition,
        until: i64,
    ) -> Result<()> {
        let (before, until) = (schedule.clone(), until.min(agenda.now()));
        let mut due = None;
        if let Some(next) = schedule.next_run.filter(|&next| next <= until) {
            let time = missed_time(definition, timestamp(next)?, timestamp(until)?)?;
            (due, schedule.next_run) = (Some(time), definition.next_run_after(time)?);
        }
        for time in arrivals::run_times(agenda, schedule, definition, due, self.warehouse.exact)? {
            definition.add_run(agenda, schedule, time)?;
        }
        if *schedule == before { Ok(()) } else { agenda.put_schedule(schedule) }
    }

    /// An error leaves the run open, for whoever comes next to look into.
    fn attempt(&self, claim: &Claim, job_id: &str) -> Result<Attempt> {
        let Claim { schedule, definition, run, .. } = claim;
        let time = definition.local(run.run_time)?;
        let job = if definition.is_query() {
            query::run(self.warehouse, definition, &time, job_id)
        } else {
            let transfer = Transfer::new(self.warehouse, definition, &time);
            match transfer.and_then(|it| Ok((it.run(schedule, job_id)?, it.pattern))) {
                Ok((None, pattern)) => {
                    return Ok(Attempt::idle(format!("No new object matches {pattern}.")));
                }
                Ok((Some(job), _)) => Ok(job),
                Err(error) => Err(error),
            }
        };
        job.map_or_else(|it| Ok(Attempt::refused(it)), |job| Attempt::of_job(self.warehouse, &job))
    }
}

/// Which to run of the times from `first` to `now`.
fn missed_time(definition: &Definition, first: Timestamp, now: Timestamp) -> Result<Timestamp> {
    if definition.uses_run_time()? {
        return Ok(first);
    }
    let end = definition.config.schedule_options.end_time.map_or(now, |end| end.min(now));
    Ok(definition.timetable()?.and_then(|it| it.last_between(first, end)).unwrap_or(first))
}

fn conclude(agenda: &Agenda, claim: Claim, attempt: Attempt) -> Result<Step> {
    let Claim { definition, id, mut run, is_orphan, .. } = claim;
    let (number, now) = (run.loadbay.attempt, agenda.now());
    let pause = PAUSES.get(number as usize - 1).filter(|_| attempt.may_repeat);
    let due = pause.map(|seconds| if is_orphan { now } else { now + seconds * 1000 });
    run.state = match &attempt.failure {
        _ if due.is_some() => TransferState::Pending,
        Some(error) if error.reason == Reason::Stopped => TransferState::Cancelled,
        Some(_) => TransferState::Failed,
        None => TransferState::Succeeded,
    };
    run.error_status = attempt.failure.as_ref().map(Into::into);
    run.loadbay = RunReport { attempt: number, ..attempt.report };
    run.update_time = Some(timestamp(now)?);
    match due {
        Some(due) => run.schedule_time = Some(timestamp(due)?),
        None => run.end_time = run.update_time,
    }
    agenda.update_run(&ScheduleRun { id, due, record: records::write(&run)? })?;
    Ok(Step { display_name: definition.config.display_name, run })
}

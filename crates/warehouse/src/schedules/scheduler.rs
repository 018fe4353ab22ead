//! Looking for what is due: once, or for as long as a server runs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use loadbay_api::TransferRun;
use loadbay_schema::{Error, Result};
use loadbay_store::Lease;

use super::runner::{Runner, Step};
use crate::Warehouse;
use crate::compaction::Compactor;

/// Other processes add schedules, runs and objects, so the catalog is asked this often.
const POLL_MS: i64 = 500;
const POLLS_PER_COMPACTION: u32 = 4;
/// What fails outside a job, as on a full disk, is left alone for this long.
const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(10);

pub enum Event<'a> {
    /// An attempt is over. Unless the run has ended, another follows.
    Attempted { display_name: &'a str, run: &'a TransferRun },
    /// Something other than a job failed, and will be tried again.
    Fault(&'a Error),
}

impl Warehouse {
    /// Carries out the runs that are due, and then compacts. It leaves alone the schedules on
    /// which another process is working.
    pub fn tick(&self, observe: &dyn Fn(Event)) -> Result<()> {
        let started = self.store.now();
        for schedule in self.store.read(|catalog| catalog.due_schedules())? {
            let Some(runner) = Runner::new(self, &schedule)? else { continue };
            // Objects may arrive for ever.
            let goes_on = |run: &TransferRun| {
                !run.state.has_ended() || run.run_time.as_millisecond() <= started
            };
            if let Err(error) = work(&runner, started, observe, goes_on) {
                observe(Event::Fault(&error));
            }
        }
        Compactor::default().pass(self, &|error| observe(Event::Fault(error)))
    }
}

fn work(
    runner: &Runner,
    until: i64,
    observe: &dyn Fn(Event),
    goes_on: impl Fn(&TransferRun) -> bool,
) -> Result<()> {
    while let Some(Step { display_name, run }) = runner.step(until)? {
        observe(Event::Attempted { display_name: &display_name, run: &run });
        if !goes_on(&run) {
            break;
        }
    }
    Ok(())
}

/// Runs schedules and compacts tables in the background. Each schedule that is due has a thread.
pub struct Scheduler {
    shared: Arc<Shared>,
    poller: JoinHandle<()>,
    _presence: Lease,
}

struct Shared {
    warehouse: Arc<Warehouse>,
    observe: Box<dyn Fn(Event) + Send + Sync>,
    compactor: Mutex<Compactor>,
    is_stopping: AtomicBool,
}

impl Scheduler {
    pub fn start(
        warehouse: Arc<Warehouse>,
        observe: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Self> {
        let presence = warehouse.store.announce_server()?;
        let (compactor, is_stopping) = Default::default();
        let shared =
            Arc::new(Shared { warehouse, observe: Box::new(observe), compactor, is_stopping });
        Ok(Self { poller: shared.spawn(Shared::poll)?, shared, _presence: presence })
    }

    /// Starts no more runs, and gives those that are running `grace` to end.
    pub fn stop(self, grace: Duration) {
        self.shared.is_stopping.store(true, Relaxed);
        self.poller.thread().unpark();
        let deadline = Instant::now() + grace;
        // Each thread holds a reference.
        while Arc::strong_count(&self.shared) > 1 && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Shared {
    fn poll(self: &Arc<Self>) -> Result<()> {
        let mut polls = 0_u32;
        loop {
            // Run times are whole seconds, so this wakes right on them.
            let pause = POLL_MS - self.warehouse.store.now().rem_euclid(POLL_MS);
            thread::park_timeout(Duration::from_millis(pause.unsigned_abs()));
            if self.is_stopping.load(Relaxed) {
                return Ok(());
            }
            polls = polls.wrapping_add(1);
            self.survive(self.start_runs());
            if polls.is_multiple_of(POLLS_PER_COMPACTION) {
                self.survive(self.start_compaction());
            }
        }
    }

    fn start_runs(self: &Arc<Self>) -> Result<()> {
        for schedule in self.warehouse.store.read(|catalog| catalog.due_schedules())? {
            let Some(lease) = self.warehouse.store.lease_schedule(&schedule)? else { continue };
            self.spawn(move |shared| {
                let runner = Runner::with_lease(&shared.warehouse, &schedule, lease);
                let goes_on = |_: &TransferRun| !shared.is_stopping.load(Relaxed);
                shared.survive(work(&runner, i64::MAX, &shared.observe, goes_on));
                Ok(())
            })?;
        }
        Ok(())
    }

    fn start_compaction(self: &Arc<Self>) -> Result<()> {
        let Ok(mut compactor) = self.compactor.try_lock() else { return Ok(()) };
        if compactor.has_work(&self.warehouse)? {
            self.spawn(|shared| {
                let mut compactor = shared.compactor.lock().unwrap_or_else(PoisonError::into_inner);
                compactor.pass(&shared.warehouse, &|error| (shared.observe)(Event::Fault(error)))
            })?;
        }
        Ok(())
    }

    fn spawn(
        self: &Arc<Self>,
        task: impl FnOnce(&Arc<Self>) -> Result<()> + Send + 'static,
    ) -> Result<JoinHandle<()>> {
        let (shared, builder) =
            (Arc::clone(self), thread::Builder::new().name("loadbay-schedule".into()));
        let spawned = builder.spawn(move || shared.survive(task(&shared)));
        spawned.map_err(|cause| Error::io("start a thread", &cause))
    }

    fn survive(&self, result: Result<()>) {
        if let Err(error) = result {
            (self.observe)(Event::Fault(&error));
            thread::park_timeout(PAUSE_AFTER_FAULT);
        }
    }
}

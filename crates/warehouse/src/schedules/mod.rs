//! Schedules: scheduled queries and bucket transfers, and what carries them out.
//!
//! Three things keep a run from taking effect twice:
//!
//! - It is created in the transaction that moves its schedule on to the next run time.
//! - Only the holder of the schedule's lease works on it.
//! - Its job's id is recorded before the job starts, so whoever finds the run unfinished can ask
//!   what became of that job.

mod arrivals;
mod attempt;
mod definition;
mod manage;
mod query;
mod runner;
mod scheduler;
mod transfer;

use std::thread;
use std::time::Duration;

use loadbay_api::{
    Caller, ManualRuns, Parent, TransferConfig, TransferName, TransferRun, Transfers,
};
use loadbay_schema::Result;

pub use self::manage::Schedules;
pub use self::scheduler::{Event, Scheduler};
use crate::Warehouse;

const POLL: Duration = Duration::from_millis(50);

impl Warehouse {
    /// The schedules, as `caller` may see and change them.
    pub fn schedules(&self, caller: Caller) -> Schedules<'_> {
        Schedules { warehouse: self, caller }
    }
}

impl Transfers for Warehouse {
    fn create_transfer(&self, parent: &Parent, config: &TransferConfig) -> Result<TransferConfig> {
        self.schedules(Caller::default()).create(parent, config.clone())
    }

    fn list_transfers(&self, parent: &Parent) -> Result<Vec<TransferConfig>> {
        self.schedules(Caller::default()).list(parent)
    }

    fn disable_transfer(&self, name: &TransferName, disabled: bool) -> Result<TransferConfig> {
        self.schedules(Caller::default()).update(name, |old| Ok(TransferConfig { disabled, ..old }))
    }

    fn delete_transfer(&self, name: &TransferName) -> Result<()> {
        self.schedules(Caller::default()).delete(name)
    }

    fn start_runs(&self, name: &TransferName, times: &ManualRuns) -> Result<Vec<TransferRun>> {
        self.schedules(Caller::default()).start_runs(name, times)
    }

    fn list_runs(&self, name: &TransferName, max_results: u64) -> Result<Vec<TransferRun>> {
        let mut runs = self.schedules(Caller::default()).runs(name)?;
        runs.truncate(max_results.try_into().unwrap_or(usize::MAX));
        Ok(runs)
    }

    /// Unless a server is there to do so, this carries out the run and those before it.
    fn wait_for_run(&self, name: &TransferName, run_id: &str) -> Result<TransferRun> {
        loop {
            let run = self.schedules(Caller::default()).run(name, run_id)?;
            if run.state.has_ended() {
                return Ok(run);
            }
            let (schedule, _) = self.store.read(|catalog| definition::find(catalog, name))?;
            let runner =
                if self.store.is_served()? { None } else { runner::Runner::new(self, &schedule)? };
            if runner.map(|it| it.step(runner::NO_NEW_RUNS)).transpose()?.flatten().is_none() {
                thread::sleep(POLL);
            }
        }
    }
}

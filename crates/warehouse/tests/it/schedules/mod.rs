mod compaction;
mod queries;
mod transfers;

use std::cell::RefCell;

use jiff::Timestamp;
use loadbay_api::{Parent, TransferConfig, TransferName, TransferRun, TransferState, Transfers};
use loadbay_schema::Result;
use loadbay_warehouse::{Event, Warehouse};
use serde_json::Value;

use crate::fixture::{Fixture, lines};

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn parent() -> Parent {
    Parent { project: "p".into(), location: None }
}

fn config(schedule: &str, params: Value) -> TransferConfig {
    let is_query = params.get("query").is_some();
    TransferConfig {
        data_source_id: if is_query { TransferConfig::QUERY } else { TransferConfig::STORAGE }
            .into(),
        destination_dataset_id: Some("d".into()),
        schedule: Some(schedule.into()),
        params: serde_json::from_value(params).unwrap(),
        ..TransferConfig::default()
    }
}

/// Returns each attempt.
fn tick(warehouse: &Warehouse) -> Vec<TransferRun> {
    let attempts = RefCell::new(Vec::new());
    let observe = |event: Event| match event {
        Event::Attempted { run, .. } => attempts.borrow_mut().push(run.clone()),
        Event::Fault(error) => panic!("{error}"),
    };
    warehouse.tick(&observe).unwrap();
    attempts.into_inner()
}

impl Fixture {
    fn at(now: &str) -> Self {
        let fixture = Self::new();
        fixture.set_time(time(now).as_millisecond());
        fixture
    }

    fn try_add(&self, schedule: &str, params: Value) -> Result<TransferName> {
        Ok(self.warehouse.create_transfer(&parent(), &config(schedule, params))?.name.unwrap())
    }

    #[track_caller]
    fn add(&self, schedule: &str, params: Value) -> TransferName {
        self.try_add(schedule, params).unwrap()
    }

    fn tick_at(&self, now: &str) -> Vec<TransferRun> {
        self.set_time(time(now).as_millisecond());
        tick(&self.warehouse)
    }

    #[track_caller]
    fn execute(&self, sql: &str) {
        assert_eq!(self.run(sql).status.error_result, None);
    }

    #[track_caller]
    fn select(&self, sql: &str) -> Vec<String> {
        let output = self.query(sql).unwrap();
        assert_eq!(output.job.status.error_result, None);
        lines(output.rows.unwrap())
    }
}

/// The run times of runs that have all succeeded.
#[track_caller]
fn succeeded(runs: &[TransferRun]) -> Vec<String> {
    assert!(runs.iter().all(|run| run.state == TransferState::Succeeded), "{runs:#?}");
    runs.iter().map(|run| run.run_time.strftime("%F %R").to_string()).collect()
}

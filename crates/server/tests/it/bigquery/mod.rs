//! BigQuery's API. Expected values follow Google's REST reference.

mod definitions;
mod jobs;
mod locations;
mod objects;
mod partitions;
mod queries;
mod resources;
mod roles;
mod rows;

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use loadbay_server::Config;
use loadbay_warehouse::Settings;
use serde_json::{Value, json};

use crate::harness::{Reply, TestServer};

const START: i64 = 1_700_000_000_000;
const DAY: i64 = 86_400_000;

/// The project `p` with the dataset `d`, on a clock that moves only when told.
struct Project {
    server: TestServer,
    time: Arc<AtomicI64>,
}

impl Project {
    fn new() -> Self {
        let project = Self::empty(Settings::default());
        project.add_dataset("d", json!({})).ok();
        project
    }

    fn empty(settings: Settings) -> Self {
        let time = Arc::new(AtomicI64::new(START));
        let shared = Arc::clone(&time);
        let settings = Settings { clock: Arc::new(move || shared.load(Relaxed)), ..settings };
        Self { server: TestServer::start_with(settings, &Config::default()), time }
    }

    fn advance(&self, milliseconds: i64) {
        self.time.fetch_add(milliseconds, Relaxed);
    }

    fn get(&self, path: &str) -> Reply {
        self.server.get(&url(path))
    }

    fn post(&self, path: &str, body: Value) -> Reply {
        self.server.post(&url(path), body)
    }

    fn add_dataset(&self, name: &str, members: Value) -> Reply {
        self.post("datasets", with(json!({"datasetReference": {"datasetId": name}}), members))
    }

    fn add_table(&self, name: &str, fields: Value) -> Value {
        let body = json!({"tableReference": table(name), "schema": {"fields": fields}});
        self.post("datasets/d/tables", body).ok()
    }

    /// Uploads a load of integers into `d.t`, as a job with these members.
    fn upload(&self, csv: &str, members: Value) -> Reply {
        let load = json!({"destinationTable": table("t"), "schema": {"fields": [{"name": "n", "type": "int64"}]}});
        let job = with(json!({"configuration": {"load": load}}), members);
        self.server.upload(&format!("/upload{}", url("jobs?uploadType=multipart")), job, csv)
    }

    /// Loads integers into `d.t`, and returns the finished job.
    fn load(&self, csv: &str, options: Value) -> Value {
        self.finished(self.upload(csv, json!({"configuration": {"load": options}})).ok())
    }

    fn run(&self, configuration: Value) -> Value {
        self.finished(self.post("jobs", json!({"configuration": configuration})).ok())
    }

    fn finished(&self, mut job: Value) -> Value {
        while job["status"]["state"] != "DONE" {
            thread::sleep(Duration::from_millis(5));
            job = self.server.get(text(&job["selfLink"])).ok();
        }
        job
    }

    fn query(&self, sql: &str, members: Value) -> Reply {
        self.post("queries", with(json!({"query": sql, "timeoutMs": 200_000}), members))
    }

    /// The first column of a table of `d`.
    fn column(&self, table: &str) -> Value {
        first_column(&self.get(&format!("datasets/d/tables/{table}/data")).ok())
    }
}

fn url(path: &str) -> String {
    format!("/bigquery/v2/projects/p/{path}")
}

fn table(name: &str) -> Value {
    json!({"projectId": "p", "datasetId": "d", "tableId": name})
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

/// Merges `more` into `base`, at every depth.
fn with(mut base: Value, more: Value) -> Value {
    let (Value::Object(_), Value::Object(members)) = (&base, &more) else { return more };
    for (name, value) in members {
        base[name] = with(base[name].take(), value.clone());
    }
    base
}

/// What each entry of `list` has at `pointer`. An absent list is empty.
fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().into_iter().flatten().map(|entry| json!(entry.pointer(pointer))).collect()
}

fn first_column(page: &Value) -> Value {
    each(&page["rows"], "/f/0/v")
}

fn first_row(page: &Value) -> Value {
    each(&page["rows"][0]["f"], "/v")
}

#[track_caller]
fn assert_failed(job: &Value, reason: &str, words: &str) {
    let error = &job["status"]["errorResult"];
    assert_eq!(error["reason"], reason, "{job}");
    assert!(text(&error["message"]).contains(words), "{error}");
}

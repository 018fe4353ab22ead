use std::io;

use loadbay_api::{Backend, StorageUri, TransferRun, TransferState};
use serde_json::{Value, json};

use super::{succeeded, tick};
use crate::fixture::{Fixture, HOUR};

fn params(options: Value) -> Value {
    let mut params =
        json!({"data_path_template": "gs://box/in/*.csv", "destination_table_name_template": "t"});
    params.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
    params
}

impl Fixture {
    /// An hourly transfer of `in/*.csv` to a table of one number.
    fn with_transfer(options: Value) -> Self {
        let fixture = Self::new();
        fixture.execute("CREATE TABLE t (n INT64)");
        fixture.add("every hour", params(options));
        fixture
    }

    fn next_run(&self) -> TransferRun {
        self.advance(HOUR);
        let [run] = tick(&self.warehouse).try_into().unwrap();
        run
    }

    fn object_names(&self) -> Vec<String> {
        let listing = self.warehouse.list_objects(&StorageUri::new("box", ""), None).unwrap();
        listing.items.into_iter().map(|object| object.name).collect()
    }
}

#[test]
fn each_generation_is_appended_once_and_a_failed_run_forgets_none() {
    let fixture = Fixture::with_transfer(json!({}));
    for (name, content) in [("in/b.csv", "2"), ("in/sub/c.csv", "8"), ("in/c.txt", "9")] {
        fixture.put(name, content);
    }
    assert_eq!(fixture.next_run().loadbay.files, Some(1));
    let idle = fixture.next_run();
    assert_eq!((idle.state, idle.loadbay.job_id), (TransferState::Succeeded, None));

    fixture.put("in/a.csv", "1");
    fixture.put("in/b.csv", "bad");
    assert_eq!(fixture.next_run().state, TransferState::Failed);
    fixture.put("in/b.csv", "3");
    assert_eq!(fixture.next_run().loadbay.rows, Some(2));
    assert_eq!(fixture.rows(), ["2", "1", "3"]);
}

#[test]
fn a_mirror_follows_the_bucket_but_never_empties_the_table() {
    let fixture = Fixture::with_transfer(json!({"write_disposition": "MIRROR"}));
    let remove = |name| fixture.warehouse.delete_object(&StorageUri::new("box", name)).unwrap();
    fixture.put("in/a.csv", "1");
    fixture.put("in/b.csv", "2");
    fixture.next_run();
    remove("in/a.csv");
    fixture.next_run();
    assert_eq!(fixture.rows(), ["2"]);
    remove("in/b.csv");
    assert_eq!(fixture.next_run().state, TransferState::Failed);
    assert_eq!(fixture.rows(), ["2"]);
    fixture.put("in/a.csv", "");
    assert_eq!(fixture.next_run().state, TransferState::Failed);
    assert_eq!(fixture.rows(), ["2"]);
    fixture.put("in/b.csv", "3");
    fixture.next_run();
    assert_eq!(fixture.rows(), ["3"]);
}

#[test]
fn sources_go_only_with_their_commit_and_bad_rows_are_kept() {
    let own = json!({"rejectsUri": "gs://box/bad.csv"});
    let fixture = Fixture::with_transfer(
        json!({"delete_source_files": true, "max_bad_records": 1, "loadbay": own}),
    );
    fixture.put("in/a.csv", "1\nx\ny\n");
    assert_eq!(fixture.next_run().state, TransferState::Failed);
    assert_eq!(fixture.object_names(), ["bad.csv", "in/a.csv"]);

    fixture.put("in/a.csv", "1\nseven\n");
    assert_eq!(fixture.next_run().state, TransferState::Succeeded);
    assert_eq!(
        (fixture.rows(), fixture.object_names()),
        (vec!["1".into()], vec!["bad.csv".into()])
    );
    let (_, rejects) = fixture.warehouse.read_object(&StorageUri::new("box", "bad.csv")).unwrap();
    assert!(io::read_to_string(rejects).unwrap().contains("\"gs://box/in/a.csv\",2,\"n\""));
}

#[test]
fn only_a_matching_arrival_starts_a_run() {
    let fixture = Fixture::new();
    fixture.put("in/early.csv", "n\n1\n");
    fixture.add("", params(json!({"loadbay": {"onArrival": true, "detect": true}})));
    assert_eq!(succeeded(&tick(&fixture.warehouse)).len(), 1);
    fixture.put("elsewhere.csv", "n\n9\n");
    fixture.advance(100 * HOUR);
    assert!(tick(&fixture.warehouse).is_empty());
    fixture.put("in/late.csv", "n\n2\n");
    assert_eq!(succeeded(&tick(&fixture.warehouse)).len(), 1);
    assert_eq!(fixture.rows(), ["1", "2"]);
}

#[test]
fn an_arrival_is_matched_by_the_date_on_which_it_came() {
    let fixture = Fixture::at("2024-01-01T12:00Z");
    fixture.execute("CREATE TABLE t (n INT64)");
    let daily = "gs://box/{run_date}-*.csv";
    fixture.add("", params(json!({"data_path_template": daily, "loadbay": {"onArrival": true}})));
    fixture.put("20240101-a.csv", "1");
    fixture.put("20240101-b.csv", "2");
    fixture.advance(24 * HOUR);
    fixture.put("20240102-a.csv", "3");
    let runs = fixture.tick_at("2024-01-05T00:00Z");
    assert_eq!(succeeded(&runs), ["2024-01-01 12:00", "2024-01-02 12:00"]);
    assert_eq!(fixture.rows(), ["1", "2", "3"]);
}

#[test]
fn a_late_object_makes_its_time_run_again_and_reaches_its_partition() {
    let fixture = Fixture::at("2024-01-01T00:00Z");
    let options = json!({
        "data_path_template": "gs://box/{run_date}-*.csv",
        "destination_table_name_template": "t${run_date}",
        "loadbay": {"detect": true},
    });
    fixture.add("every day 03:00", params(options));
    fixture.put("20240101-a.csv", "n\n1\n");
    assert_eq!(succeeded(&fixture.tick_at("2024-01-02T03:00Z")).len(), 2);

    for (name, n) in [("20240102-a.csv", 2), ("20240103-a.csv", 3), ("20231231-a.csv", 9)] {
        fixture.put(name, format!("n\n{n}\n"));
    }
    let runs = fixture.tick_at("2024-01-03T03:00Z");
    assert_eq!(succeeded(&runs), ["2024-01-02 03:00", "2024-01-03 03:00"]);
    assert_eq!(succeeded(&fixture.tick_at("2024-01-04T03:00Z")), ["2024-01-04 03:00"]);
    let rows = fixture.select("SELECT n, _PARTITIONDATE FROM t ORDER BY n");
    assert_eq!(rows, ["1,2024-01-01", "2,2024-01-02", "3,2024-01-03"]);
}

#[test]
fn what_could_never_be_loaded_is_refused() {
    let fixture = Fixture::with_transfer(json!({}));
    for (options, words) in [
        (json!({"destination_table_name_template": "absent"}), "Not found: Table"),
        (json!({"data_path_template": "gs://absent/*"}), "Not found: Bucket"),
        (json!({"data_path_template": "gs://box/in/"}), "is a folder"),
        (json!({"data_path_template": "gs://box/{day}"}), "Invalid template"),
        (json!({"data_path_template": "gs://box/a.csv,gs://box/b.csv"}), "More than one pattern"),
        (json!({"data_path_template": "gs://box/**.csv"}), "no **"),
        (json!({"destination_table_name_template": "t${run_date}"}), "non-partitioned table"),
        (json!({"file_format": "JSON", "loadbay": {"rejectsUri": "gs://box/x"}}), "rejects"),
        (json!({"write_disposition": "WRITE_EMPTY"}), "APPEND or MIRROR"),
        (json!({"file_format": "XLS"}), "XLS"),
        (json!({"loadbay": {"rejectsUri": "gs://box/in/"}}), "would match the pattern"),
        (json!({"loadbay": {"load": {"sourceUris": []}}}), "set by another parameter"),
    ] {
        let message = fixture.try_add("every hour", params(options)).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
}

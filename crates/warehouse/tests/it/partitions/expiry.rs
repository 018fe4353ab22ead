use loadbay_api::{Backend, DatasetPatch, TablePatch, TimePartitioning};
use serde_json::{Value, json};

use super::{DAYS, daily, to};
use crate::fixture::{Fixture, HOUR, START, dataset, table};

/// The end of 2023-11-14.
const MIDNIGHT: i64 = 1_700_006_400_000;

fn lasting(milliseconds: i64) -> Value {
    json!({"timePartitioning": {"field": "day", "expirationMs": milliseconds.to_string()}})
}

fn set_expiration(f: &Fixture, expiration_ms: Option<i64>) {
    let by_time = TimePartitioning { expiration_ms, ..f.table().time_partitioning.unwrap() };
    let patch = TablePatch { time_partitioning: Some(by_time), ..TablePatch::default() };
    f.warehouse.patch_table(&table(), &patch).unwrap();
}

#[test]
fn a_partition_goes_at_its_time_and_its_files_a_week_later() {
    let f = Fixture::new();
    f.load_ok("2023-11-14,1\n2024-01-01,2\n,3\n1900-01-01,4\n", DAYS, lasting(6 * HOUR));
    f.advance(MIDNIGHT + 6 * HOUR - START - 1);
    assert_eq!(f.table().num_rows, Some(4));
    f.advance(1);
    assert_eq!((f.table().num_rows, f.table().num_partitions), (Some(3), Some(3)));
    assert_eq!(f.ask("SELECT SUM(n) FROM d.t").unwrap().0, ["9"]);

    set_expiration(&f, None);
    assert_eq!((f.rows().len(), f.table_files().len()), (3, 4));
    f.advance(7 * 24 * HOUR);
    set_expiration(&f, None);
    assert_eq!(f.table_files().len(), 3);
}

#[test]
fn a_new_expiration_applies_to_existing_partitions() {
    let f = Fixture::new();
    f.load_ok("2020-01-01,1\n2023-11-14,2\n", DAYS, daily());
    set_expiration(&f, Some(HOUR));
    assert_eq!(f.rows(), ["2023-11-14,2"]);
    set_expiration(&f, Some(48 * HOUR));
    f.advance(24 * HOUR);
    assert_eq!((f.rows().len(), f.table_files().len()), (1, 2));
}

#[test]
fn a_row_for_an_expired_partition_is_a_bad_record() {
    let f = Fixture::new();
    f.make("t", DAYS, lasting(24 * HOUR)).unwrap();
    let csv = "2023-11-13,1\n2023-11-12,2\n2023-11-2,3\n";
    assert!(f.load_err(csv, "", json!({})).contains("errors: 2"));
    let report = f.load_ok(csv, "", json!({"maxBadRecords": 2})).statistics.loadbay.unwrap();
    assert_eq!(Vec::from_iter(report.row_errors.iter().map(|error| error.line)), [2, 3]);
    assert!(report.row_errors[0].detail().contains("partition has already expired"));

    let json = "{\"day\": \"2023-11-12\"}\n{\"day\": \"2023-11-13\"}\n";
    f.load_ok(json, "", json!({"sourceFormat": "NEWLINE_DELIMITED_JSON", "maxBadRecords": 1}));
    assert_eq!(f.rows(), ["2023-11-13,1", "2023-11-13,NULL"]);

    let lost = "Partition 20231112 has already expired, so its rows would be lost.";
    assert_eq!(f.load_err(csv, "", to("t$20231112", json!({}))), lost);
    let query =
        json!({"query": "SELECT DATE '2023-11-12' AS day", "writeDisposition": "WRITE_APPEND"});
    assert_eq!(f.job(json!({"query": to("t", query)})).status.error_result.unwrap().message, lost);
}

#[test]
fn an_exact_load_loses_such_a_row_as_bigquery_does() {
    let f = Fixture::with_exact(true);
    f.load_ok("2023-11-13,1\n2023-11-12,2\n", DAYS, lasting(24 * HOUR));
    assert_eq!(f.rows(), ["2023-11-13,1"]);
}

#[test]
fn a_datasets_default_takes_the_place_of_its_table_expiration() {
    let f = Fixture::new();
    let patch = DatasetPatch {
        default_table_expiration_ms: Some(HOUR),
        default_partition_expiration_ms: Some(2 * HOUR),
        ..DatasetPatch::default()
    };
    f.warehouse.patch_dataset(&dataset(), &patch).unwrap();
    let expirations = |name, options| {
        let made = f.make(name, DAYS, options).unwrap();
        (made.time_partitioning.and_then(|it| it.expiration_ms), made.expiration_time)
    };
    assert_eq!(expirations("a", daily()), (Some(2 * HOUR), None));
    assert_eq!(expirations("b", lasting(5)).0, Some(5));
    assert_eq!(expirations("c", json!({})), (None, Some(START + HOUR)));
    assert!(f.load_err("2020-01-01,1\n", DAYS, daily()).contains("errors: 1"));
}

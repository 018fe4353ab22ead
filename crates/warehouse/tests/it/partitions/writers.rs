//! The ways of writing rows other than a CSV load.

use loadbay_api::{Backend, Table};
use loadbay_warehouse::{StreamOptions, StreamedRow};
use serde_json::{Value, json};

use super::{DAYS, daily, to};
use crate::fixture::{Fixture, HOUR, dataset, table};

fn copy(f: &Fixture, source: &str, destination: &str) -> Option<String> {
    let config =
        json!({"sourceTable": dataset().table(source), "writeDisposition": "WRITE_APPEND"});
    f.job(json!({"copy": to(destination, config)})).status.error_result.map(|error| error.message)
}

fn clustered() -> Value {
    let mut options = daily();
    options["clustering"] = json!({"fields": ["n"]});
    options
}

#[test]
fn a_query_partitions_and_clusters_its_destination() {
    let f = Fixture::new();
    f.load_ok("2024-01-02,3\n2024-01-01,2\n2024-01-01,1\n", DAYS, json!({}));
    let mut query = to("out", clustered());
    query["query"] = "SELECT * FROM d.t".into();
    assert_eq!(f.job(json!({"query": query})).status.error_result, None);
    assert_eq!(f.listed("out$20240101"), ["2024-01-01,1", "2024-01-01,2"]);
}

#[test]
fn a_copy_follows_its_destination_or_else_its_source() {
    let f = Fixture::new();
    f.load_ok("2024-01-02,3\n2024-01-01,2\n2024-01-01,1\n", DAYS, to("plain", json!({})));
    f.make("t", DAYS, clustered()).unwrap();
    assert_eq!([copy(&f, "plain", "t"), copy(&f, "t", "twin")], [None, None]);
    assert_eq!(f.listed("twin$20240101"), ["2024-01-01,1", "2024-01-01,2"]);
    assert_eq!(copy(&f, "t$20240102", "plain"), None);
    assert_eq!(f.listed("plain").len(), 4);
    assert!(copy(&f, "t", "twin$20240101").unwrap().starts_with("Some rows belong to different"));
}

#[test]
fn a_copy_keeps_the_time_of_ingestion() {
    let f = Fixture::new();
    f.load_ok("1\n", "n:INTEGER", to("t$20200101", json!({"timePartitioning": {"type": "DAY"}})));
    assert_eq!([copy(&f, "t", "twin"), copy(&f, "t$20200101", "twin$20210101")], [None, None]);
    assert_eq!([f.listed("twin$20200101"), f.listed("twin$20210101")], [["1"], ["1"]]);
    f.make("hours", "n:INTEGER", json!({"timePartitioning": {"type": "HOUR"}})).unwrap();
    assert!(copy(&f, "t", "hours").unwrap().starts_with("Incompatible table partitioning"));
}

#[test]
fn streamed_rows_find_their_partitions() {
    let f = Fixture::new();
    let by_time = json!({"field": "day", "expirationMs": HOUR.to_string()});
    f.make("t", DAYS, json!({"timePartitioning": by_time})).unwrap();
    let rows = [r#"{"day": "2024-01-02"}"#, r#"{"day": "2020-01-01"}"#, r#"{"n": 1}"#]
        .map(|json| StreamedRow { insert_id: None, json });
    let options = StreamOptions { skip_invalid_rows: true, ..StreamOptions::default() };
    let faults = f.warehouse.insert_rows(&table(), &rows, options).unwrap();
    assert_eq!(Vec::from_iter(faults.iter().map(|(index, _)| *index)), [1]);
    assert_eq!([f.listed("t$20240102"), f.listed("t$__NULL__")], [["2024-01-02,NULL"], ["NULL,1"]]);
}

#[test]
fn records_and_arrays_survive_the_sort() {
    let f = Fixture::new();
    let members = json!([{"name": "day", "type": "DATE"}, {"name": "tags", "type": "STRING", "mode": "REPEATED"}]);
    let schema = json!({"fields": [
        {"name": "day", "type": "DATE"},
        {"name": "n", "type": "INTEGER", "mode": "REQUIRED"},
        {"name": "one", "type": "RECORD", "fields": members},
        {"name": "many", "type": "RECORD", "mode": "REPEATED", "fields": members},
    ]});
    let json = r#"{"day": "2024-01-02", "n": 1, "one": {"tags": ["a text of over twelve bytes", ""]}}
                  {"day": "2024-01-01", "n": 3, "many": [{"day": "2020-01-01"}, {"tags": ["b"]}]}
                  {"day": "2024-01-01", "n": 2, "one": {}}"#;
    let rows = |name, options| {
        let table_reference = dataset().table(name);
        let schema = Some(serde_json::from_value(schema.clone()).unwrap());
        let table = Table { table_reference, schema, ..serde_json::from_value(options).unwrap() };
        f.warehouse.insert_table(&table).unwrap();
        f.load_ok(json, "", to(name, json!({"sourceFormat": "NEWLINE_DELIMITED_JSON"})));
        let row = |at| f.warehouse.list_rows(&table.table_reference, at, 1).unwrap().batches;
        Vec::from_iter((0..3).flat_map(row).map(Result::unwrap))
    };
    assert_eq!(rows("t", clustered()), Vec::from_iter(rows("plain", json!({})).into_iter().rev()));
}

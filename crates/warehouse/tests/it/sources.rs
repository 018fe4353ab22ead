use std::fs;

use loadbay_api::{Backend, Job, JobReference, LocalSource, Progress};
use loadbay_schema::{Error, Reason, Result};
use serde_json::json;

use crate::fixture::*;

fn with_objects() -> Fixture {
    let fixture = Fixture::new();
    for name in ["in/b.csv", "in/a.csv", "in/old/c.csv", "in/d.tsv", "in/?.txt", "inn.csv"] {
        fixture.put(name, format!("header\n{name}\n"));
    }
    fixture.put("in/", "");
    fixture
}

fn load(fixture: &Fixture, uris: &[&str]) -> Result<Job> {
    let options =
        json!({"sourceUris": uris, "skipLeadingRows": 1, "writeDisposition": "WRITE_TRUNCATE"});
    fixture.submit(&config("name", options))
}

#[test]
fn uris_load_in_their_order_and_wildcards_by_name() {
    let fixture = with_objects();
    let cases: [(&[&str], &[&str]); 5] = [
        (&["gs://box/in/*.csv"], &["in/a.csv", "in/b.csv", "in/old/c.csv"]),
        (&["gs://box/in/*"], &["in/?.txt", "in/a.csv", "in/b.csv", "in/d.tsv", "in/old/c.csv"]),
        (&["gs://box/inn.csv", "gs://box/*.tsv"], &["inn.csv", "in/d.tsv"]),
        (&["gs://box/in/?*"], &["in/?.txt"]),
        (&["gs://box//in///a.csv"], &["in/a.csv"]),
    ];
    for (uris, names) in cases {
        let statistics = load(&fixture, uris).unwrap().statistics.load.unwrap();
        assert_eq!(fixture.rows(), names);
        assert_eq!(statistics.input_files, names.len() as u64);
    }
}

#[test]
fn a_uri_that_names_nothing_fails_the_job() {
    let fixture = with_objects();
    for (uri, what) in [
        ("gs://box/in/e.csv", "URI gs://box/in/e.csv"),
        ("gs://box/out/*", "Uris gs://box/out/*"),
        ("gs://nowhere/a.csv", "URI gs://nowhere/a.csv"),
    ] {
        let status = load(&fixture, &["gs://box/inn.csv", uri]).unwrap().status;
        let expected = Error::new(Reason::NotFound, format!("Not found: {what}"));
        assert_eq!((status.error_result, status.errors), (Some(expected.clone()), vec![expected]));
    }
    assert_eq!(fixture.warehouse.list_tables(&dataset()).unwrap(), []);
}

#[test]
fn malformed_uris_are_refused_without_a_job() {
    let fixture = with_objects();
    let too_many = ["gs://box/inn.csv"; 10_001];
    for uris in [&[][..], &["inn.csv"], &["gs://box/*/*.csv"], &["gs://b*/inn.csv"], &too_many] {
        assert_eq!(load(&fixture, uris).unwrap_err().reason, Reason::Invalid);
    }
    assert_eq!(fixture.warehouse.list_jobs("p", 10).unwrap(), []);
}

#[test]
fn local_files_travel_beside_the_description() {
    let fixture = Fixture::new();
    let files = ["b", "a"].map(|name| {
        fs::write(fixture.path(name), name).unwrap();
        LocalSource::File(fixture.path(name))
    });
    let config = config("name", json!({"sourceUris": []}));
    fixture
        .warehouse
        .load(&JobReference::in_project("p"), &config, &files, None, &Progress::default())
        .unwrap();
    assert_eq!(fixture.rows(), ["b", "a"]);
}

use std::sync::Arc;

use loadbay_api::{Backend, Job, JobReference, JobState, Rows};
use loadbay_schema::{Reason, Result};
use loadbay_store::{NewJob, Store};
use serde_json::json;

use crate::fixture::*;

fn query<'a>(fixture: &'a Fixture, sql: &str) -> Result<Rows<'a>> {
    let output = fixture.query(sql)?;
    output.rows.ok_or_else(|| output.job.status.error_result.unwrap())
}

fn newest(fixture: &Fixture) -> Job {
    fixture.warehouse.list_jobs("p", 1).unwrap().remove(0)
}

#[test]
fn a_failed_load_is_recorded_as_bigquery_reports_it() {
    let fixture = Fixture::new();
    let csv = "employee_id,name,department,start_date\n1,Ada,Engineering,2020-01-15\n\
               2,Grace,Research,2019-06-01\n3,Alan,Engineering,2021-03-22\n";
    let columns = "employee_id:INTEGER,name,department,start_date:DATE,contract_end_date:DATE";
    let job = fixture.load(csv, columns, json!({"skipLeadingRows": 1}));
    assert_eq!(fixture.warehouse.get_job(&job.job_reference).unwrap(), job);

    let status = serde_json::to_value(&job.status).unwrap();
    let summary = json!({
        "reason": "invalid",
        "message": "Error while reading data, error message: CSV processing encountered too many \
                    errors, giving up. Rows: 0; errors: 3; max bad: 0; error percent: 0",
    });
    let first_row = json!({
        "reason": "invalid",
        "location": "gs://box/f.csv",
        "message": "Error while reading data, error message: CSV table references column position \
                    4, but line contains only 4 columns.; line_number: 2 \
                    byte_offset_to_start_of_line: 39 column_index: 4 column_name: \
                    \"contract_end_date\" column_type: DATE File: gs://box/f.csv",
    });
    assert_eq!((&status["state"], &status["errorResult"]), (&json!("DONE"), &summary));
    assert_eq!(status["errors"].as_array().unwrap()[..2], [summary, first_row]);
    assert_eq!(job.status.errors.len(), 4);
    assert_eq!(job.statistics.loadbay.unwrap().row_errors.len(), 3);
}

#[test]
fn a_load_within_its_allowance_lists_the_rows_it_skipped() {
    let fixture = Fixture::new();
    let job = fixture.load_ok("1,oak\nx,elm\n3,\n", "id:INTEGER,name", json!({"maxBadRecords": 1}));
    assert_eq!(newest(&fixture), job);
    assert_eq!(job.status.errors.len(), 1);
    // Two integers of 8 bytes, and a string of 2 + 3.
    let expected = json!({
        "inputFiles": "1", "inputFileBytes": "15", "outputRows": "2", "outputBytes": "21",
        "badRecords": "1",
    });
    assert_eq!(serde_json::to_value(job.statistics.load).unwrap(), expected);
    assert_eq!((fixture.table().num_rows, fixture.table().num_bytes), (Some(2), Some(21)));
}

#[test]
fn jobs_are_listed_newest_first_and_found_only_where_they_ran() {
    let fixture = Fixture::new();
    let jobs = ["1\n", "x\n", "3\n"].map(|csv| fixture.load(csv, "n:INTEGER", json!({})));
    assert_eq!(fixture.warehouse.list_jobs("p", 2).unwrap(), [jobs[2].clone(), jobs[1].clone()]);
    assert_eq!(fixture.warehouse.list_jobs("other", 2).unwrap(), []);

    let find = |location: Option<&str>| {
        let location = location.map(str::to_owned);
        fixture.warehouse.get_job(&JobReference { location, ..jobs[0].job_reference.clone() })
    };
    assert_eq!(find(None).unwrap(), jobs[0]);
    assert_eq!(find(Some("EU")).unwrap_err().reason, Reason::NotFound);
}

#[test]
fn a_job_whose_work_vanished_has_failed() {
    let fixture = Fixture::new();
    let store = Store::open(&fixture.path("data"), Arc::new(|| START)).unwrap();
    let record = r#"{"status": {"state": "RUNNING"}}"#;
    drop(store.start_writing(Some(NewJob { project: "p", name: "j", parent: None, record })));
    let job = newest(&fixture);
    assert_eq!((job.status.state, job.statistics.end_time), (JobState::Done, Some(START)));
    assert_eq!(job.status.error_result.unwrap().reason, Reason::BackendError);
}

#[test]
fn a_query_runs_until_its_rows_are_read_and_keeps_its_snapshot() {
    let fixture = Fixture::new();
    fixture.load_ok("1\n", "n:INTEGER", json!({}));
    fixture.load_ok(
        "b,2\n",
        "s,n:INTEGER",
        json!({"schemaUpdateOptions": ["ALLOW_FIELD_ADDITION"]}),
    );
    let rows = query(&fixture, "SELECT * FROM t ORDER BY n").unwrap();
    let running = newest(&fixture);
    assert_eq!(running.status.state, JobState::Running);

    fixture.warehouse.delete_table(&table()).unwrap();
    fixture.advance(1000 * HOUR);
    fixture.put("causes-a-sweep", "");
    assert_eq!(lines(rows), ["1,NULL", "2,b"]);
    let status = fixture.warehouse.get_job(&running.job_reference).unwrap().status;
    assert_eq!((status.state, status.error_result), (JobState::Done, None));
    assert!(fixture.table_files().is_empty());
}

#[test]
fn a_query_fails_its_job_early_or_late_but_not_by_being_dropped() {
    let fixture = Fixture::new();
    fixture.load_ok("x\n", "s", json!({}));
    for sql in ["SELECT * FROM missing", "SELECT CAST(s AS INT64) FROM t"] {
        let result = query(&fixture, sql).and_then(|rows| rows.batches.collect::<Result<Vec<_>>>());
        assert_eq!(newest(&fixture).status.error_result, Some(result.unwrap_err()));
    }
    drop(query(&fixture, "SELECT s FROM t").unwrap());
    let status = newest(&fixture).status;
    assert_eq!((status.state, status.error_result), (JobState::Done, None));
}

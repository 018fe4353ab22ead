//! Scripts as jobs. What their statements compute is in `tests/slt`.

use loadbay_api::{Backend, EvaluationKind, Job, JobConfiguration, JobReference, QueryConfig};
use loadbay_schema::{Reason, Result};
use serde_json::json;

use crate::fixture::*;

fn submit(fixture: &Fixture, job: JobConfiguration, mut accepted: impl FnMut(&Job)) -> Result<Job> {
    fixture.warehouse.run_job(&JobReference::in_project("p"), &job, None, &mut accepted)
}

fn statement_type(job: &Job) -> &str {
    &job.statistics.query.as_ref().unwrap().statement_type
}

fn with_three_rows() -> Fixture {
    let fixture = Fixture::new();
    fixture.load_ok("1\n2\n3\n", "n:INTEGER", json!({}));
    fixture
}

#[test]
fn each_statement_is_a_child_that_only_its_parent_lists() {
    let fixture = with_three_rows();
    let script = fixture.run(
        "DECLARE top DEFAULT (SELECT MAX(n) FROM t);\nSET top = top - 1;\n  DELETE t WHERE n > top;\nSELECT n FROM t",
    );
    assert_eq!((statement_type(&script), script.statistics.num_child_jobs), ("SCRIPT", Some(3)));
    let children = fixture.warehouse.list_child_jobs(&script.job_reference).unwrap();
    assert_eq!(Vec::from_iter(children.iter().map(statement_type)), ["SELECT", "DELETE", "SELECT"]);
    assert_eq!(children[0].result_table(), script.result_table());
    let bytes = children.iter().map(|child| child.statistics.total_bytes_processed).sum();
    assert_eq!(script.statistics.total_bytes_processed, bytes);

    let place = |child: usize| children[child].statistics.script_statistics.clone().unwrap();
    assert_eq!(place(2).evaluation_kind, EvaluationKind::Expression);
    let frame = &place(1).stack_frames[0];
    assert_eq!((frame.start_line, frame.start_column), (3, 3));
    assert_eq!(frame.text, "DELETE t WHERE n > top");
    assert_eq!(children[1].statistics.parent_job_id.as_ref(), Some(&script.job_reference.job_id));

    assert_eq!(fixture.warehouse.list_jobs("p", 10).unwrap().len(), 2);
    fixture.warehouse.delete_job(&script.job_reference).unwrap();
    assert!(fixture.warehouse.get_job(&children[0].job_reference).is_err());
}

#[test]
fn a_loop_over_variables_makes_no_job() {
    let fixture = Fixture::new();
    let script =
        fixture.run("DECLARE i DEFAULT 0; WHILE i < 2000 DO SET i = i + 1; END WHILE; SELECT i");
    assert_eq!(script.statistics.num_child_jobs, Some(1));
    let rows = fixture.warehouse.list_rows(script.result_table().unwrap(), 0, 1).unwrap();
    assert_eq!(lines(rows), ["2000"]);
}

#[test]
fn history_keeps_a_scripts_first_thousand_children() {
    let fixture = Fixture::new();
    let output = fixture.query("FOR r IN (SELECT n FROM UNNEST(GENERATE_ARRAY(1, 1001)) AS n ORDER BY n) DO SELECT r.n; END FOR").unwrap();
    assert_eq!(output.job.statistics.num_child_jobs, Some(1002));
    assert_eq!(fixture.warehouse.list_child_jobs(&output.job.job_reference).unwrap().len(), 1000);
    assert_eq!(lines(output.rows.unwrap()), ["1001"]);
}

#[test]
fn no_handler_catches_a_cancellation_or_a_timeout() {
    let fixture = Fixture::ticking();
    for body in ["", "SELECT 1;"] {
        let sql =
            format!("LOOP BEGIN LOOP {body} END LOOP; EXCEPTION WHEN ERROR THEN END; END LOOP");
        let limited = JobConfiguration { job_timeout_ms: Some(500), ..query_config(&sql).into() };
        let error = submit(&fixture, limited, |_| {}).unwrap().status.error_result.unwrap();
        assert!(error.message.ends_with("timed out after 500 ms"), "{error}");

        let cancel = |job: &Job| drop(fixture.warehouse.cancel_job(&job.job_reference).unwrap());
        let job = submit(&fixture, query_config(&sql).into(), cancel).unwrap();
        assert_eq!(job.status.error_result.unwrap().reason, Reason::Stopped);
    }
}

#[test]
fn temporary_tables_end_with_the_script_even_if_it_fails() {
    let fixture = Fixture::new();
    for last in ["SELECT * FROM u", "SELECT 1 / 0"] {
        let script = fixture.run(&format!("CREATE TEMP TABLE u AS SELECT 1 AS n; {last}"));
        assert_eq!(script.statistics.num_child_jobs, Some(2));
        assert_eq!(fixture.warehouse.list_datasets("p").unwrap().len(), 1);
        assert!(fixture.table_files().is_empty());
    }
}

#[test]
fn a_dry_run_changes_nothing_and_stops_where_it_cannot_know() {
    let fixture = with_three_rows();
    let bytes = |sql: &str| {
        let dry_run = JobConfiguration { dry_run: Some(true), ..query_config(sql).into() };
        submit(&fixture, dry_run, |_| {}).map(|job| job.statistics.total_bytes_processed)
    };
    let read_twice = "DECLARE x DEFAULT (SELECT SUM(n) FROM t); SELECT n + x FROM t";
    assert_eq!(bytes(read_twice), Ok(Some(48)));
    assert!(bytes("DELETE t WHERE TRUE; SELECT absent").is_err());
    assert!(bytes("DROP TABLE t; SELECT absent").is_ok());
    assert!(bytes("LOOP SELECT absent; END LOOP").is_ok());
    assert_eq!(fixture.rows(), ["1", "2", "3"]);
    assert_eq!(fixture.warehouse.list_jobs("p", 10).unwrap().len(), 1);
}

#[test]
fn the_limit_on_bytes_billed_is_for_the_whole_script() {
    let fixture = with_three_rows();
    let config = query_config("SELECT n FROM t; SELECT n FROM t");
    let config = QueryConfig { maximum_bytes_billed: Some(15 << 20), ..config };
    let job = submit(&fixture, config.into(), |_| {}).unwrap();
    assert_eq!(job.status.error_result.unwrap().reason, Reason::ResourcesExceeded);
    assert_eq!(job.statistics.query.unwrap().total_bytes_billed, 10 << 20);
}

#[test]
fn only_a_query_has_a_destination_and_temporary_functions_leave_it_one() {
    let fixture = Fixture::new();
    let save = |sql: &str| {
        let config = QueryConfig { destination_table: Some(table()), ..query_config(sql) };
        submit(&fixture, config.into(), |_| {})
    };
    assert!(save("SELECT 1; SELECT 2").unwrap_err().message.contains("destinationTable"));
    let failure = save("SELECT [1, NULL] AS a").unwrap().status.error_result.unwrap();
    assert!(failure.message.contains("null element"), "{failure}");
    let job = save("CREATE TEMP FUNCTION f() AS (4); SELECT f() AS n").unwrap();
    assert_eq!((statement_type(&job), job.statistics.num_child_jobs), ("SELECT", None));
    assert_eq!(fixture.rows(), ["4"]);
}

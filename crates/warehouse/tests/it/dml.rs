//! What DML does to a table's files, and how statements that run at once get along.

use std::thread;

use loadbay_api::{DmlStatistics, Job, JobConfiguration, JobReference};
use loadbay_warehouse::Warehouse;

use crate::fixture::{Fixture, lines, query_config};

#[track_caller]
fn run(fixture: &Fixture, sql: &str) -> Job {
    let job = fixture.run(sql);
    assert_eq!(job.status.error_result, None, "{sql}");
    job
}

fn select(fixture: &Fixture, sql: &str) -> Vec<String> {
    lines(fixture.query(sql).unwrap().rows.unwrap())
}

/// Runs each script on a thread and a handle of its own, as another process would, and returns
/// the messages of those that fail.
fn run_at_once(fixture: &Fixture, scripts: &[String]) -> Vec<String> {
    let run = |sql: &str| {
        let warehouse = Warehouse::open_with(fixture.path("data"), Default::default()).unwrap();
        let (job, config) = (JobReference::in_project("p"), query_config(sql).into());
        warehouse.run_job(&job, &config, None, &mut |_| {}).unwrap().status.error_result
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter(scripts.iter().map(|sql| scope.spawn(|| run(sql))));
        threads.into_iter().filter_map(|it| it.join().unwrap()).map(|it| it.message).collect()
    })
}

#[test]
fn only_files_with_changed_rows_are_written_again() {
    let fixture = Fixture::new();
    run(&fixture, "CREATE TABLE t (n INT64)");
    for values in ["(1), (2)", "(3), (4)", "(5), (6)"] {
        run(&fixture, &format!("INSERT t VALUES {values}"));
    }
    let written = |sql| {
        let before = fixture.table_files().len();
        run(&fixture, sql);
        fixture.table_files().len() - before
    };
    assert_eq!(written("UPDATE t SET n = 0 WHERE n = 9"), 0);
    assert_eq!(written("DELETE t WHERE n < 3"), 0);
    assert_eq!(written("DELETE t WHERE n = 3"), 1);
    assert_eq!(fixture.rows(), ["5", "6", "4"]);

    let before = fixture.table_files().len();
    assert!(fixture.run("UPDATE t SET n = DIV(1, n - 4) WHERE TRUE").status.error_result.is_some());
    assert_eq!(fixture.table_files().len(), before);
}

#[test]
fn a_job_counts_rows_by_kind_and_a_dry_run_changes_none() {
    let fixture = Fixture::new();
    run(&fixture, "CREATE TABLE t AS SELECT n FROM UNNEST([1, 2, 3, 4, 5]) n");
    let merge = "MERGE t USING UNNEST([1, 2, 9]) m ON n = m WHEN MATCHED THEN UPDATE SET n = 0 \
                 WHEN NOT MATCHED THEN INSERT VALUES (m) WHEN NOT MATCHED BY SOURCE THEN DELETE";
    for sql in [merge, "TRUNCATE TABLE t"] {
        let config = JobConfiguration { dry_run: Some(true), ..query_config(sql).into() };
        let job = JobReference::in_project("p");
        let job = fixture.warehouse.run_job(&job, &config, None, &mut |_| {}).unwrap();
        assert_eq!(job.statistics.query.unwrap().dml_stats, None);
    }
    let statistics = run(&fixture, merge).statistics.query.unwrap();
    let counts =
        DmlStatistics { inserted_row_count: 1, updated_row_count: 2, deleted_row_count: 3 };
    assert_eq!((statistics.dml_stats, statistics.num_dml_affected_rows), (Some(counts), Some(6)));
}

#[test]
fn statements_that_run_at_once_lose_no_update() {
    let fixture = Fixture::new();
    run(&fixture, "CREATE TABLE t (k INT64, n INT64)");
    let upsert = "MERGE t USING (SELECT 1 key) ON k = key WHEN MATCHED THEN UPDATE SET n = n + 1 \
                  WHEN NOT MATCHED THEN INSERT VALUES (key, 1);";
    let script = format!("{upsert} INSERT t VALUES (2, 1); UPDATE t SET n = n + 10 WHERE k = 1;");
    assert_eq!(run_at_once(&fixture, &vec![script.repeat(3); 4]), [""; 0]);
    let totals = select(&fixture, "SELECT k, COUNT(*), SUM(n) FROM t GROUP BY k ORDER BY k");
    assert_eq!(totals, ["1,1,132", "2,12,12"]);
}

#[test]
fn transactions_that_run_at_once_commit_whole_or_not_at_all() {
    let fixture = Fixture::new();
    run(&fixture, "CREATE TABLE t AS SELECT 0 n; CREATE TABLE a_log (n INT64)");
    let script = "BEGIN; INSERT a_log SELECT n FROM t; UPDATE t SET n = n + 1 WHERE TRUE; COMMIT";
    let failures = run_at_once(&fixture, &vec![script.to_owned(); 6]);
    for message in &failures {
        assert!(
            message.contains("aborted due to concurrent update against table p:d.t"),
            "{message}"
        );
    }
    let commits = 6 - failures.len();
    assert!(commits > 0);
    assert_eq!(fixture.rows(), [commits.to_string()]);
    let seen = Vec::from_iter((0..commits).map(|n| n.to_string()));
    assert_eq!(select(&fixture, "SELECT n FROM a_log ORDER BY n"), seen);
}

#[test]
fn a_transaction_reads_one_snapshot() {
    let fixture = Fixture::new();
    run(&fixture, "CREATE TABLE t AS SELECT 0 n");
    let reader = "DECLARE first INT64; BEGIN; SET first = (SELECT n FROM t);".to_owned()
        + &"ASSERT first = (SELECT n FROM t);".repeat(20);
    let writer = "UPDATE t SET n = n + 1 WHERE TRUE;".repeat(10);
    assert_eq!(run_at_once(&fixture, &[reader, writer]), [""; 0]);
}

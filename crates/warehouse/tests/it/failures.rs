use std::fs;

use loadbay_api::{Backend, JobConfiguration, JobReference, Progress};
use loadbay_schema::{DatasetRef, Reason};
use serde_json::json;

use crate::fixture::*;

#[test]
fn a_job_that_outlasts_its_timeout_is_stopped() {
    let fixture = Fixture::new();
    fixture.put("f.csv", "1\n");
    let limited = JobConfiguration { job_timeout_ms: Some(1000), ..config("n", json!({})).into() };
    let reasons = [1000, 1001].map(|pause| {
        let (reference, mut wait) = (JobReference::in_project("p"), |_: &_| fixture.advance(pause));
        let job = fixture.warehouse.run_job(&reference, &limited, None, &mut wait).unwrap();
        job.status.error_result.map(|error| error.reason)
    });
    assert_eq!(reasons, [None, Some(Reason::Stopped)]);
    assert_eq!(fixture.rows(), ["1"]);
}

#[test]
fn bad_rows_leave_no_new_table_and_an_old_one_untouched() {
    let fixture = Fixture::new();
    // Enough good rows that some are written before the bad one is met.
    let csv = "1\n".repeat(1 << 20) + "x\n";
    fixture.load_err(&csv, "n:INTEGER", json!({}));

    fixture.load_ok("old\n", "name", json!({}));
    fixture.load_err(&csv, "n:INTEGER", json!({"writeDisposition": "WRITE_TRUNCATE"}));
    fixture.load_err("x\n", "n:INTEGER", json!({"schemaUpdateOptions": ["ALLOW_FIELD_ADDITION"]}));
    assert_eq!(fixture.rows(), ["old"]);
}

#[test]
fn a_dataset_is_created_only_on_request_and_only_with_the_rows() {
    let fixture = Fixture::new();
    let fresh = DatasetRef::new("p", "fresh");
    let options = |create| json!({"destinationTable": fresh.table("t"), "loadbay": {"createDataset": create}});
    let refusal = fixture.submit(&config("n:INTEGER", options(false))).unwrap_err();
    assert_eq!(refusal.message, "Not found: Dataset p:fresh");

    fixture.load_err("x\n", "n:INTEGER", options(true));
    assert_eq!(fixture.warehouse.get_dataset(&fresh).unwrap_err().reason, Reason::NotFound);
    fixture.load_ok("1\n", "n:INTEGER", options(true));
    assert_eq!(fixture.warehouse.get_table(&fresh.table("t")).unwrap().num_rows, Some(1));
}

#[test]
fn a_cancelled_load_commits_nothing() {
    let fixture = Fixture::new();
    fixture.put("f.csv", "1\n");
    let progress = Progress::default();
    progress.cancel();
    let job = fixture
        .warehouse
        .load(&JobReference::in_project("p"), &config("n", json!({})), &[], None, &progress)
        .unwrap();
    assert_eq!(job.status.error_result.unwrap().reason, Reason::Stopped);
    assert_eq!(fixture.warehouse.list_tables(&dataset()).unwrap(), []);
    assert!(fixture.table_files().is_empty());
}

#[cfg(unix)]
#[test]
fn the_commit_checks_the_table_as_it_has_become() {
    use std::io::Write;
    use std::process::Command;

    use loadbay_api::{JobState, LocalSource};

    for (disposition, ending) in [
        ("WRITE_APPEND", "Field n has changed type from STRING to INTEGER"),
        ("WRITE_EMPTY", "Already Exists: Table p:d.t"),
    ] {
        let fixture = Fixture::new();
        let pipe = fixture.path("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let config =
            config("n:INTEGER", json!({"sourceUris": [], "writeDisposition": disposition}));
        let sources = [LocalSource::File(pipe.clone())];
        let slow = std::thread::scope(|scope| {
            let slow = scope.spawn(|| {
                fixture.warehouse.load(
                    &JobReference::in_project("p"),
                    &config,
                    &sources,
                    None,
                    &Progress::default(),
                )
            });
            // Opening the pipe waits until the load has passed its early checks and opened it too.
            let mut writer = fs::File::create(&pipe).unwrap();
            let running = fixture.warehouse.list_jobs("p", 1).unwrap().remove(0);
            assert_eq!(running.status.state, JobState::Running);
            fixture.load_ok("first\n", "n:STRING", json!({}));
            writer.write_all(b"2\n").unwrap();
            drop(writer);
            slow.join().unwrap().unwrap()
        });
        assert!(slow.status.error_result.unwrap().message.ends_with(ending));
        assert_eq!((fixture.rows(), fixture.table_files().len()), (vec!["first".into()], 1));
    }
}

#[test]
fn a_damaged_file_is_an_error() {
    let fixture = Fixture::new();
    fixture.load_ok("1\n", "n:INTEGER", json!({}));
    fs::write(&fixture.table_files()[0], "not Parquet").unwrap();
    let mut rows = fixture.warehouse.list_rows(&table(), 0, 1).unwrap();
    assert_eq!(rows.batches.next().unwrap().unwrap_err().reason, Reason::BackendError);
}

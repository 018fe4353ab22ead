//! Loads, copies and the life of a job.

use std::fs;

use loadbay_api::{JobConfiguration, JobReference};
use loadbay_warehouse::Warehouse;

use super::*;

fn named(id: &str) -> Value {
    json!({"jobReference": {"jobId": id}})
}

#[test]
fn a_job_id_is_used_once_even_after_its_job_is_deleted() {
    let project = Project::new();
    let job = project.finished(project.upload("1\n", named("j")).ok());
    assert_eq!((text(&job["id"]), text(&job["configuration"]["jobType"])), ("p:US.j", "LOAD"));
    project.upload("2\n", named("j")).fails(409, "duplicate", "Already Exists: Job p:US.j");
    project.server.delete(&url("jobs/j/delete?location=US")).has_status(204);
    project.get("jobs/j").fails(404, "notFound", "Not found: Job p:j");
    project.upload("3\n", named("j")).fails(409, "duplicate", "Already Exists");
    project.upload("4\n", named("a/b")).fails(400, "invalid", "a/b");
    assert_eq!(project.column("t"), json!(["1"]));
}

#[test]
fn options_are_read_as_clients_write_them_and_echoed_as_declared() {
    let project = Project::new();
    let options = json!({
        "skipLeadingRows": "1", "maxBadRecords": 0, "quote": "", "nullMarkers": [], "nullMarker": null,
        "sourceColumnMatch": "SOURCE_COLUMN_MATCH_UNSPECIFIED", "location": "us",
        "destinationTableProperties": {"description": "numbers"},
    });
    let job = project.load("n\n7\n", options);
    let echo = &job["configuration"]["load"];
    assert_eq!((&echo["skipLeadingRows"], &echo["quote"]), (&json!(1), &json!("")));
    assert_eq!(job["statistics"]["load"]["outputRows"], "1");
    assert_eq!(project.get("datasets/d/tables/t").ok()["description"], "numbers");
    let other = project.load("8\n", json!({"destinationTableProperties": {"description": "more"}}));
    assert_failed(&other, "invalid", "description differs");

    let refused = project.upload("", json!({"configuration": {"load": {"copyFilesOnly": true}}}));
    refused.fails(400, "invalid", "configuration.load.copyFilesOnly is not supported");
}

#[test]
fn a_source_is_never_a_path_or_a_url() {
    let project = Project::new();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("n.csv");
    fs::write(&path, "1\n").unwrap();
    let path = path.to_str().unwrap();
    for uri in [path, &format!("file://{path}"), &format!("{}/projects", project.server.origin)] {
        let load = json!({"destinationTable": table("t"), "sourceUris": [uri], "autodetect": true});
        let reply = project.post("jobs", json!({"configuration": {"load": load}}));
        reply.fails(400, "invalid", "must start with gs://");
    }
}

#[test]
fn bad_rows_are_told_by_the_job_and_name_no_file_of_an_upload() {
    let project = Project::new();
    let failed = project.load("1\nx\n", json!({}));
    assert_failed(&failed, "invalid", "Rows: 2; errors: 1; max bad: 0");
    assert!(text(&failed["status"]["errors"][1]["message"]).ends_with("value: \"x\""));

    let inserted =
        project.upload("1\nx\n", json!({"configuration": {"load": {"maxBadRecords": 1}}})).ok();
    assert_eq!(inserted["status"], json!({"state": "RUNNING"}));
    let status = &project.finished(inserted)["status"];
    assert_eq!(
        (status.get("errorResult"), each(&status["errors"], "/reason")),
        (None, json!(["invalid"]))
    );
}

#[test]
fn a_dry_run_leaves_neither_job_nor_table() {
    let project = Project::new();
    let job = project.upload("1\n", json!({"configuration": {"dryRun": true}})).ok();
    assert_eq!(job["status"], json!({"state": "DONE"}));
    assert_eq!(project.get("jobs").ok().get("jobs"), None);
    assert_eq!(project.get("datasets/d/tables").ok()["totalItems"], 0);
}

#[test]
fn a_job_of_another_process_is_awaited_and_cancelled() {
    let project = Project::new();
    project.load("1\n", json!({}));
    let settings = Settings { clock: Arc::new(|| START), ..Settings::default() };
    let other = Warehouse::open_with(project.server.data_folder(), settings).unwrap();
    let reference = JobReference { job_id: "j".into(), ..JobReference::in_project("p") };
    let query = json!({"query": {"query": "SELECT * FROM d.t", "destinationTable": table("u")}});
    let configuration: JobConfiguration = serde_json::from_value(query).unwrap();
    let mut while_running = |_: &_| {
        assert_eq!(project.get("queries/j?timeoutMs=1").ok()["jobComplete"], false);
        let running = project.get("jobs?stateFilter=running&stateFilter=pending").ok();
        assert_eq!(each(&running["jobs"], "/id"), json!(["p:US.j"]));
        project.server.delete(&url("jobs/j/delete")).fails(400, "invalid", "until it is done");
        assert_eq!(project.post("jobs/j/cancel", json!({})).ok()["job"]["id"], "p:US.j");
    };
    other.run_job(&reference, &configuration, None, &mut while_running).unwrap();
    assert_failed(&project.get("jobs/j").ok(), "stopped", "User requested cancellation");
    project.get("datasets/d/tables/u").has_status(404);
}

#[test]
fn jobs_are_listed_newest_first_by_page_and_time() {
    let project = Project::new();
    for (id, csv) in [("c", "1\n"), ("a", "x\n"), ("b", "3\n")] {
        project.finished(project.upload(csv, named(id)).ok());
        project.advance(10);
    }
    let list = |query: &str| project.get(&format!("jobs?{query}")).ok();
    let ids = |page: &Value| each(&page["jobs"], "/jobReference/jobId");
    let first = list("maxResults=2&stateFilter=done");
    assert_eq!(ids(&first), json!(["b", "a"]));
    assert_eq!(each(&first["jobs"], "/errorResult/reason"), json!([null, "invalid"]));
    let second = list(&format!("maxResults=2&pageToken={}", text(&first["nextPageToken"])));
    assert_eq!((ids(&second), second.get("nextPageToken")), (json!(["c"]), None));
    assert_eq!(
        ids(&list(&format!("minCreationTime={0}&maxCreationTime={0}", START + 10))),
        json!(["a"])
    );
    assert_eq!(ids(&list("stateFilter=running")), json!([]));
}

#[test]
fn a_copy_obeys_dispositions_and_outlives_its_source() {
    let project = Project::new();
    project.load("1\n", json!({}));
    let fields = json!([{"name": "s", "type": "STRING"}, {"name": "n", "type": "INTEGER"}]);
    let widen =
        json!({"schema": {"fields": fields}, "schemaUpdateOptions": ["ALLOW_FIELD_ADDITION"]});
    project.load("x,2\n", widen);
    let copy = |options| {
        project.run(json!({"copy": with(json!({"destinationTable": table("u")}), options)}))
    };

    let job = copy(json!({"sourceTable": table("t")}));
    assert_eq!(job["statistics"]["copy"], json!({"copiedRows": "2", "copiedLogicalBytes": "19"}));
    assert_failed(
        &copy(json!({"sourceTable": table("t")})),
        "duplicate",
        "Already Exists: Table p:d.u",
    );
    copy(json!({"sourceTables": [table("t"), table("u")], "writeDisposition": "WRITE_TRUNCATE"}));
    project.add_table("other", json!([{"name": "n", "type": "STRING"}]));
    assert_failed(
        &copy(json!({"sourceTables": [table("t"), table("other")]})),
        "invalid",
        "differ",
    );

    project.server.delete(&url("datasets/d/tables/t")).has_status(204);
    project.advance(8 * DAY);
    project.add_dataset("causes_a_sweep", json!({})).ok();
    assert_eq!(project.column("u"), json!(["1", "2", "1", "2"]));
    assert_eq!(fs::read_dir(project.server.data_folder().join("tables")).unwrap().count(), 4);
}

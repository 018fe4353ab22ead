use std::fs;

use super::*;

const ROLES: [&str; 4] =
    ["bigquery.jobUser", "bigquery.dataViewer", "bigquery.dataEditor", "storage.objectViewer"];

/// A server with the table `d.t`, and a way to call it as one who has the first so many roles.
fn guarded_project() -> impl Fn(usize, &str, &str, &Value) -> Reply {
    let token = |count: usize| format!("a-token-with-{count}-roles");
    let callers = (0..=4).map(|n| json!({"name": "n", "roles": ROLES[..n], "token": token(n)}));
    let file = tempfile::NamedTempFile::new().unwrap();
    let admin = json!({"name": "admin", "roles": ["storage.objectAdmin"], "token": token(9)});
    fs::write(&file, Value::from_iter(callers.chain([admin])).to_string()).unwrap();
    let config = Config { credentials: Some(file.path().into()), ..Config::default() };
    let server = TestServer::start_with(Settings::default(), &config);
    let admin = [("authorization", &*format!("Bearer {}", token(9)))];
    server.send("POST", "/storage/v1/b?project=p", &admin, r#"{"name": "box"}"#).ok();
    let upload = "/upload/storage/v1/b/box/o?uploadType=media&name=f";
    server.send("POST", upload, &admin, "1\nsecret\n").ok();
    let send = move |roles: usize, method: &str, path: &str, body: &Value| {
        let headers = [("authorization", &*format!("Bearer {}", token(roles)))];
        server.send(method, &url(path), &headers, body.to_string())
    };
    send(4, "POST", "datasets", &json!({"datasetReference": {"datasetId": "d"}})).ok();
    let schema = json!({"fields": [{"name": "n", "type": "INTEGER"}]});
    send(4, "POST", "datasets/d/tables", &json!({"tableReference": table("t"), "schema": schema}))
        .ok();
    send
}

#[test]
fn a_jobs_errors_and_its_removal_need_the_roles_that_ran_it() {
    let send = guarded_project();
    let call = |roles, method: &str, path: &str| send(roles, method, path, &json!({}));
    let query = |sql| json!({"query": {"query": sql}});
    let load = |bad: u8| json!({"load": {"sourceUris": ["gs://box/f"], "destinationTable": table("t"), "maxBadRecords": bad}});
    let cast = "SELECT CAST(CONCAT('sec', 'ret', CAST(n AS STRING)) AS INT64) FROM d.t";
    let saved = with(query(cast), json!({"query": {"destinationTable": table("u")}}));
    for (needed, id, configuration, words) in [
        (4, "failed", load(0), "secret"),
        (4, "skipped", load(1), "secret"),
        (3, "saved", saved, "secret"),
        (2, "cast", query(cast), "secret"),
        (2, "missing", query("SELECT * FROM d.absent"), "Not found"),
    ] {
        let job = json!({"jobReference": {"jobId": id}, "configuration": configuration});
        send(needed, "POST", "jobs", &job).ok();
        let path = format!("jobs/{id}");
        while call(needed, "GET", &path).ok()["status"]["state"] != "DONE" {
            thread::sleep(Duration::from_millis(5));
        }
        let (whole, lacking) = (call(needed, "GET", &path).ok(), ROLES[needed - 1]);
        assert!(whole.to_string().contains(words), "{whole}");
        let error = &call(needed - 1, "GET", &path).ok()["status"]["errors"][0];
        assert_eq!(error["reason"], whole["status"]["errors"][0]["reason"]);
        assert!(text(&error["message"]).contains(lacking), "{error}");
        for path in [&path, "jobs?projection=full", &format!("queries/{id}")] {
            let seen = call(needed - 1, "GET", path).text();
            assert!(!seen.contains(words), "{seen}");
        }
        for (method, action, status) in [("POST", "cancel", 200), ("DELETE", "delete", 204)] {
            let path = format!("{path}/{action}");
            call(needed - 1, method, &path).fails(403, "accessDenied", lacking);
            call(needed, method, &path).has_status(status);
        }
    }
}

#[test]
fn a_job_needs_a_role_for_each_thing_that_it_touches() {
    let send = guarded_project();
    let query = |sql| json!({"query": {"query": sql}});
    for (needed, id, configuration) in [
        (1, "constant", query("SELECT 1")),
        (2, "count", query("SELECT COUNT(*) FROM d.t")),
        (
            3,
            "save",
            with(query("SELECT 1 AS n"), json!({"query": {"destinationTable": table("u")}})),
        ),
        (3, "copy", json!({"copy": {"sourceTable": table("t"), "destinationTable": table("v")}})),
        (
            4,
            "load",
            json!({"load": {"sourceUris": ["gs://box/f"], "destinationTable": table("t")}}),
        ),
    ] {
        let job = json!({"jobReference": {"jobId": id}, "configuration": configuration});
        send(needed - 1, "POST", "jobs", &job).fails(403, "accessDenied", ROLES[needed - 1]);
        send(needed, "POST", "jobs", &job).ok();
    }

    let results = |roles, id| send(roles, "GET", &format!("queries/{id}"), &json!({}));
    assert_eq!(first_row(&results(1, "constant").ok()), json!(["1"]));
    assert_eq!(first_row(&results(2, "count").ok()), json!(["0"]));
    for id in ["count", "save"] {
        results(1, id).fails(403, "accessDenied", ROLES[1]);
    }
}

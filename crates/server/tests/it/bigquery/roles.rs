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
        let target = if path.starts_with('/') { path.into() } else { url(path) };
        server.send(method, &target, &headers, body.to_string())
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
        let download = format!("/loadbay/v1/projects/p/queries/{id}/download?format=csv");
        send(1, "GET", &download, &json!({})).fails(403, "accessDenied", ROLES[1]);
        send(2, "GET", &download, &json!({})).has_status(200);
    }
}

#[test]
fn a_statement_needs_its_roles_wherever_it_runs() {
    let send = guarded_project();
    let run = |roles, sql: &str| send(roles, "POST", "queries", &json!({"query": sql}));
    let files = "(format = 'CSV', uris = ['gs://box/f'], max_bad_records = 1)";
    run(3, "CREATE PROCEDURE d.empty() BEGIN TRUNCATE TABLE d.t; END").ok();
    for (needed, sql) in [
        (2, "SELECT * FROM d.t"),
        (2, "SELECT * FROM `d.t*`"),
        (2, "SELECT * FROM d.INFORMATION_SCHEMA.COLUMNS"),
        (3, "CREATE SCHEMA e"),
        (3, "ALTER SCHEMA e SET OPTIONS (description = 'x')"),
        (3, "CREATE TABLE e.t AS SELECT 1 AS n"),
        (3, "CREATE VIEW e.v AS SELECT 1 AS n"),
        (3, "CREATE FUNCTION e.f() AS (1)"),
        (2, "SELECT e.f()"),
        (3, "ALTER TABLE e.t ADD COLUMN m INT64"),
        (3, "INSERT d.t VALUES (1)"),
        (3, "UPDATE d.t SET n = 2 WHERE TRUE"),
        (3, "MERGE d.t USING (SELECT 1) ON FALSE WHEN NOT MATCHED THEN INSERT VALUES (1)"),
        (3, "DELETE d.t WHERE TRUE"),
        (3, "DROP FUNCTION e.f"),
        (3, "DROP TABLE IF EXISTS e.t"),
        (3, "DROP SCHEMA e CASCADE"),
        (4, &format!("LOAD DATA INTO d.t FROM FILES {files}")),
        (4, &format!("CREATE EXTERNAL TABLE d.x OPTIONS {files}")),
    ] {
        for text in [sql, &format!("SELECT 1; EXECUTE IMMEDIATE {}", json!(sql))] {
            run(needed - 1, text).fails(403, "accessDenied", ROLES[needed - 1]);
        }
        run(needed, sql).ok();
    }
    let export = "EXPORT DATA OPTIONS (uri = 'gs://box/*', format = 'CSV') AS SELECT 1 AS n";
    run(4, export).fails(403, "accessDenied", "storage.objectAdmin");
    let keyed = "SELECT 1; CREATE TEMP TABLE k (n INT64 REFERENCES d.t (n) NOT ENFORCED)";
    run(1, keyed).fails(403, "accessDenied", ROLES[1]);
    run(2, "CALL d.empty()").fails(403, "accessDenied", ROLES[2]);
    run(1, "CALL d.empty()").fails(403, "accessDenied", ROLES[1]);
    run(1, "CREATE TEMP TABLE t AS SELECT 1 AS n; INSERT t VALUES (2); SELECT * FROM t").ok();
}

#[test]
fn a_scripts_results_and_errors_need_the_roles_of_whoever_ran_it() {
    let send = guarded_project();
    let load =
        "LOAD DATA INTO TEMP TABLE t (s STRING) FROM FILES (format = 'CSV', uris = ['gs://box/f'])";
    let script = format!("{load}; SELECT MAX(s) FROM t; SELECT ERROR(MAX(s)) FROM t");
    let job =
        json!({"jobReference": {"jobId": "j"}, "configuration": {"query": {"query": script}}});
    send(4, "POST", "jobs", &job).ok();
    let get = |roles, path: &str| send(roles, "GET", path, &json!({}));
    get(4, "queries/j").fails(400, "invalidQuery", "secret");

    let children = get(3, "jobs?parentJobId=j").ok();
    let child = text(&children["jobs"][1]["jobReference"]["jobId"]);
    assert_eq!(first_row(&get(4, &format!("queries/{child}")).ok()), json!(["secret"]));
    get(3, &format!("queries/{child}")).fails(403, "accessDenied", ROLES[3]);
    send(3, "POST", "jobs/j/cancel", &json!({})).fails(403, "accessDenied", ROLES[3]);
    let history = json!({"query": "SELECT error_result FROM `region-us`.INFORMATION_SCHEMA.JOBS"});
    for seen in [children, get(3, "jobs/j").ok(), send(3, "POST", "queries", &history).ok()] {
        assert!(
            seen.to_string().contains("withheld") && !seen.to_string().contains("secret"),
            "{seen}"
        );
    }
}

#[test]
fn what_a_stored_function_returns_is_for_data_viewers() {
    let send = guarded_project();
    send(3, "POST", "queries", &json!({"query": "CREATE FUNCTION d.f() AS ('secret')"})).ok();
    let job = send(2, "POST", "queries", &json!({"query": "SELECT d.f()"})).ok();
    let path = format!("queries/{}", text(&job["jobReference"]["jobId"]));
    assert_eq!(first_row(&send(2, "GET", &path, &json!({})).ok()), json!(["secret"]));
    send(1, "GET", &path, &json!({})).fails(403, "accessDenied", ROLES[1]);
}

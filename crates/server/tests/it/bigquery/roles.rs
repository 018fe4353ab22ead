use std::fs;

use super::*;

const ROLES: [&str; 4] =
    ["bigquery.jobUser", "bigquery.dataViewer", "bigquery.dataEditor", "storage.objectViewer"];

#[test]
fn a_job_needs_a_role_for_each_thing_that_it_touches() {
    // Caller `n` has the first `n` roles.
    let token = |count: usize| format!("a-token-with-{count}-roles");
    let callers = (0..=4).map(|n| json!({"name": "n", "roles": ROLES[..n], "token": token(n)}));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, Value::from_iter(callers).to_string()).unwrap();
    let config = Config { credentials: Some(file.path().into()), ..Config::default() };
    let server = TestServer::start_with(Settings::default(), &config);
    let send = |roles, method, path: &str, body: &Value| {
        let headers = [("authorization", &*format!("Bearer {}", token(roles)))];
        server.send(method, &url(path), &headers, body.to_string())
    };
    send(4, "POST", "datasets", &json!({"datasetReference": {"datasetId": "d"}})).ok();
    let schema = json!({"fields": [{"name": "n", "type": "INTEGER"}]});
    send(4, "POST", "datasets/d/tables", &json!({"tableReference": table("t"), "schema": schema}))
        .ok();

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

//! Views and routines as resources, and what the jobs of DDL say of themselves.

use super::*;

fn change(project: &Project, method: &str, path: &str, body: Value) -> Reply {
    project.server.send_json(method, &url(path), body)
}

fn with_view() -> Project {
    let project = Project::new();
    project.load("1\n2\n", json!({}));
    let view = json!({"tableReference": table("v"), "view": {"query": "SELECT n FROM d.t"}});
    project.post("datasets/d/tables", view).ok();
    project
}

#[test]
fn a_view_takes_its_schema_from_its_query() {
    let (project, path) = (with_view(), "datasets/d/tables/v");
    let view = project.get(path).ok();
    assert_eq!(view["view"], json!({"query": "SELECT n FROM d.t", "useLegacySql": false}));
    assert_eq!(
        each(&project.get("datasets/d/tables").ok()["tables"], "/type"),
        json!(["TABLE", "VIEW"])
    );

    let column =
        |ty| json!({"schema": {"fields": [{"name": "n", "type": ty, "description": "N"}]}});
    change(&project, "PATCH", path, column("INTEGER")).ok();
    change(&project, "PATCH", path, column("DATE")).fails(
        400,
        "invalid",
        "no column n of type DATE",
    );
    let query = |sql| json!({"view": {"query": sql}});
    let view = change(&project, "PATCH", path, query("SELECT 'a' AS s, n FROM d.t")).ok();
    assert_eq!(each(&view["schema"]["fields"], "/type"), json!(["STRING", "INTEGER"]));
    assert_eq!(each(&view["schema"]["fields"], "/description"), json!([null, "N"]));

    change(&project, "PATCH", path, query("SELECT m FROM d.t")).fails(
        400,
        "invalidQuery",
        "Unrecognized name: m",
    );
    change(&project, "PATCH", path, query("DROP TABLE d.t")).fails(
        400,
        "invalidQuery",
        "Syntax error",
    );
    change(&project, "PATCH", path, json!({"view": null})).fails(
        400,
        "invalid",
        "nor a view a table",
    );
    change(&project, "PATCH", "datasets/d/tables/t", query("SELECT 1 AS n")).fails(
        400,
        "invalid",
        "cannot become a view",
    );
    assert_eq!(
        first_row(&project.query("SELECT MAX(s), SUM(n) FROM d.v", json!({})).ok()),
        json!(["a", "3"])
    );
}

#[test]
fn only_a_query_can_use_a_view() {
    let (project, words) = (with_view(), "currently has type VIEW");
    project.get("datasets/d/tables/v/data").fails(400, "invalid", words);
    project
        .post("datasets/d/tables/v/insertAll", json!({"rows": [{"json": {"n": 1}}]}))
        .fails(400, "invalid", words);
    for configuration in [
        json!({"load": {"sourceUris": ["gs://box/f"], "destinationTable": table("v")}}),
        json!({"extract": {"sourceTable": table("v"), "destinationUri": "gs://box/f"}}),
        json!({"query": {"query": "SELECT 1 AS n", "destinationTable": table("v")}}),
    ] {
        project.post("jobs", json!({"configuration": configuration})).fails(400, "invalid", words);
    }
    let copy = json!({"copy": {"sourceTable": table("v"), "destinationTable": table("u")}});
    assert_failed(&project.run(copy), "invalid", words);
}

#[test]
fn a_routine_is_checked_kept_and_called() {
    let (project, path) = (Project::new(), "datasets/d/routines/f");
    let function = |body| {
        json!({
            "routineReference": {"datasetId": "d", "routineId": "f"},
            "routineType": "SCALAR_FUNCTION",
            "arguments": [{"name": "x", "dataType": {"typeKind": "INT64"}}],
            "definitionBody": body,
        })
    };
    let insert = |routine| project.post("datasets/d/routines", routine);
    insert(function("y")).fails(400, "invalidQuery", "Unrecognized name: y");
    insert(with(function("x"), json!({"language": "JAVASCRIPT"}))).fails(
        400,
        "invalid",
        "JAVASCRIPT is not supported",
    );
    assert_eq!(insert(function("x + 1")).ok()["language"], "SQL");
    insert(function("x")).fails(409, "duplicate", "Already Exists: Routine p:d.f");
    change(&project, "PUT", path, function("x * 10")).ok();

    let reference = json!({"datasetId": "d", "routineId": "show"});
    insert(json!({"routineReference": reference, "routineType": "PROCEDURE", "definitionBody": "SELECT d.f(4)"})).ok();
    assert_eq!(first_row(&project.query("CALL d.show()", json!({})).ok()), json!(["40"]));
    let listed = project.get("datasets/d/routines?filter=routineType:PROCEDURE").ok();
    assert_eq!(each(&listed["routines"], "/routineReference/routineId"), json!(["show"]));

    project.server.delete(&url("datasets/d")).fails(400, "resourceInUse", "still in use");
    project.server.delete(&url(path)).has_status(204);
    project.get(path).fails(404, "notFound", "Not found: Routine p:d.f");
}

#[test]
fn a_statement_tells_what_it_did() {
    let project = Project::new();
    let run = |sql| project.run(json!({"query": {"query": sql}}));
    for (sql, kind, operation) in [
        ("CREATE TABLE d.t (n INT64)", "CREATE_TABLE", "CREATE"),
        ("CREATE TABLE IF NOT EXISTS d.t (n INT64)", "CREATE_TABLE", "SKIP"),
        ("CREATE OR REPLACE TABLE d.t AS SELECT 1 AS n", "CREATE_TABLE_AS_SELECT", "REPLACE"),
        ("ALTER TABLE d.t SET OPTIONS ()", "ALTER_TABLE", "ALTER"),
        ("DROP TABLE d.t", "DROP_TABLE", "DROP"),
        ("DROP VIEW IF EXISTS d.t", "DROP_VIEW", "SKIP"),
    ] {
        let query = &run(sql)["statistics"]["query"];
        let told =
            ["statementType", "ddlOperationPerformed", "ddlTargetTable"].map(|it| &query[it]);
        assert_eq!(told, [&json!(kind), &json!(operation), &table("t")], "{sql}");
    }

    project.server.post("/storage/v1/b?project=p", json!({"name": "box"})).ok();
    let export = run(
        "EXPORT DATA OPTIONS (uri = 'gs://box/*', format = 'CSV') AS SELECT * FROM UNNEST(['1', 'x'])",
    );
    assert_eq!(
        export["statistics"]["query"]["exportDataStatistics"],
        json!({"fileCount": "1", "rowCount": "2"})
    );
    let load = "LOAD DATA INTO d.t (n INT64) FROM FILES (format = 'CSV', uris = ['gs://box/*'], max_bad_records = 1)";
    for sql in [load, "CREATE TABLE d.t AS SELECT 1 AS n"] {
        project.query(sql, json!({"dryRun": true})).ok();
        project.get("datasets/d/tables/t").has_status(404);
    }
    let by_statement = run(load);
    let by_job = project.run(json!({"load": {"sourceUris": ["gs://box/*"], "destinationTable": table("t"), "maxBadRecords": 1}}));
    assert_eq!(
        by_statement["statistics"]["query"]["loadQueryStatistics"],
        by_job["statistics"]["load"]
    );
    assert_eq!(by_statement["status"], by_job["status"]);
    assert_eq!(by_job["statistics"]["load"]["badRecords"], "1");
}

#[test]
fn exact_mode_takes_only_bigquerys_spellings() {
    let project = Project::empty(Settings { exact: true, ..Settings::default() });
    project.add_dataset("d", json!({})).ok();
    let load = |name, option| {
        let sql = format!(
            "LOAD DATA INTO `{name}` FROM FILES (format = 'CSV', uris = ['gs://box/f'], {option} = 1)"
        );
        project.query(&sql, json!({}))
    };
    load("p.d.t", "skipLeadingRows").fails(400, "invalidQuery", "skipLeadingRows is not supported");
    load("p.d.t.csv", "skip_leading_rows").fails(400, "invalidQuery", "Invalid project ID");
}

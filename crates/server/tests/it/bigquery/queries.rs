use std::fs;

use super::*;

fn parameter(name: Option<&str>, ty: &str, value: Value) -> Value {
    json!({"name": name, "parameterType": {"type": ty}, "parameterValue": {"value": value}})
}

fn table_files(project: &Project) -> usize {
    fs::read_dir(project.server.data_folder().join("tables")).unwrap().count()
}

#[test]
fn a_small_result_is_a_table_for_a_day_and_takes_no_file() {
    let project = Project::new();
    let job = project.run(json!({"query": {"query": "SELECT 7 AS n", "useLegacySql": false}}));
    assert_eq!(job["statistics"]["query"]["statementType"], "SELECT");
    let result = &job["configuration"]["query"]["destinationTable"];
    let (dataset, name) = (text(&result["datasetId"]), text(&result["tableId"]));
    let path = format!("datasets/{dataset}/tables/{name}");
    let check = || {
        assert_eq!(project.get(&path).ok()["numRows"], "1");
        assert_eq!(first_row(&project.get(&format!("{path}/data")).ok()), json!(["7"]));
    };
    check();
    assert_eq!(table_files(&project), 0);

    project.advance(DAY - 1);
    let again = project.query(&format!("SELECT n + 1 FROM {dataset}.{name}"), json!({})).ok();
    assert_eq!(first_row(&again), json!(["8"]));
    check();
    assert_eq!(each(&project.get("datasets").ok()["datasets"], "/id"), json!(["p:d"]));
    project.advance(1);
    project.get(&path).fails(404, "notFound", "Not found: Table");
    project.query("SELECT 1", json!({})).ok();
    assert_eq!(table_files(&project), 0);
}

#[test]
fn results_of_any_size_are_paged_in_order() {
    let project = Project::new();
    project.load(&String::from_iter((0..50_000).map(|n| format!("{n}\n"))), json!({}));
    for count in [0, 9000, 50_000] {
        let sql = format!("SELECT n FROM d.t WHERE n < {count} ORDER BY n DESC");
        let mut page = project.query(&sql, json!({"maxResults": 0})).ok();
        assert_eq!((page.get("rows"), text(&page["totalRows"])), (None, &*count.to_string()));
        assert_eq!(page["schema"]["fields"][0]["name"], "n");
        let results = format!("queries/{}", text(&page["jobReference"]["jobId"]));
        let mut found = Vec::new();
        while let Some(token) = page.get("pageToken") {
            page =
                project.get(&format!("{results}?maxResults=7000&pageToken={}", text(token))).ok();
            found.append(first_column(&page).as_array_mut().unwrap());
        }
        assert!(found.into_iter().eq((0..count).rev().map(|n| n.to_string())));
        let beyond = project.get(&format!("{results}?startIndex={}", u64::MAX)).ok();
        assert_eq!((beyond.get("rows"), beyond.get("pageToken")), (None, None));
    }
    assert_eq!(table_files(&project), 2);
}

#[test]
fn a_failed_query_is_an_error_to_its_reader_but_a_job_to_jobs_get() {
    let project = Project::new();
    project.query("SELECT x", json!({})).fails(400, "invalidQuery", "Unrecognized name: x");
    let missing = "Not found: Table p:d.t was not found in location US";
    project.query("SELECT * FROM d.t", json!({})).fails(404, "notFound", missing);
    project.query("SELECT 1", json!({"useLegacySql": true})).fails(400, "invalid", "Legacy SQL");
    project.query("SELECT 1", json!({"createSession": true})).fails(
        400,
        "invalid",
        "createSession",
    );

    let job = project.run(json!({"query": {"query": "SELECT 1 / 0"}}));
    assert_failed(&job, "invalidQuery", "division by zero");
    let results = format!("queries/{}", text(&job["jobReference"]["jobId"]));
    project.get(&results).fails(400, "invalidQuery", "division by zero");
}

#[test]
fn parameters_are_values_and_never_text_of_the_query() {
    let project = Project::new();
    project.load("0\n", json!({}));
    let named = json!({"queryParameters": [
        parameter(Some("s"), "STRING", json!("' OR '")),
        parameter(Some("n"), "INT64", json!(5)),
        parameter(Some("b"), "BYTES", json!("/w==")),
        parameter(Some("day"), "STRING", json!("2020-01-02")),
        parameter(Some("t"), "TIMESTAMP", json!("1970-01-01 01:00:01+01:00")),
        parameter(Some("none"), "DATE", Value::Null),
    ]});
    let sql =
        "SELECT @S, @n + 1, @b, DATE '2020-01-01' < @day, @t, @none FROM d.t ORDER BY @n LIMIT @n";
    let page = project.query(sql, named.clone()).ok();
    assert_eq!(first_row(&page), json!(["' OR '", "6", "/w==", "true", "1.000000", null]));
    assert_eq!(page["schema"]["fields"][5]["type"], "DATE");
    project.query("SELECT @x", named).fails(400, "invalidQuery", "Query parameter 'x' not found");

    let positional = |values: &[&str]| json!({"queryParameters": Vec::from_iter(values.iter().map(|it| parameter(None, "INT64", json!(it))))});
    let page = project.query("SELECT ? - ?, '?' LIMIT ?", positional(&["9", "2", "1"])).ok();
    assert_eq!(first_row(&page), json!(["7", "?"]));
    project.query("SELECT ?, ?", positional(&["1"])).fails(400, "invalidQuery", "number 2");
    project.query("SELECT ?", positional(&["x"])).fails(400, "invalid", "Bad int64 value: x");
}

#[test]
fn a_destination_table_obeys_dispositions() {
    let project = Project::new();
    let save = |sql: &str, options| {
        project.run(
            json!({"query": with(json!({"query": sql, "destinationTable": table("u")}), options)}),
        )
    };
    let append = json!({"writeDisposition": "WRITE_APPEND"});
    assert_failed(
        &save("SELECT 0 AS n", json!({"createDisposition": "CREATE_NEVER"})),
        "notFound",
        "d.u",
    );
    save("SELECT 1 AS n", json!({}));
    assert_failed(&save("SELECT 2 AS n", json!({})), "duplicate", "Already Exists: Table p:d.u");
    save("SELECT 3 AS n", append.clone());
    assert_failed(
        &save("SELECT 'x' AS n", append),
        "invalid",
        "changed type from INTEGER to STRING",
    );
    assert_eq!(project.column("u"), json!(["1", "3"]));

    let replace = json!({"writeDisposition": "WRITE_TRUNCATE"});
    assert_failed(&save("SELECT 1 / (n - 3) FROM d.u", replace.clone()), "invalidQuery", "zero");
    save("SELECT SUM(n) / 8 AS half FROM d.u", replace);
    assert_eq!(project.column("u"), json!(["0.5"]));
}

#[test]
fn a_dry_run_tells_the_bytes_that_a_limit_refuses() {
    let project = Project::new();
    project.load("1\n2\n0\n", json!({}));
    let job =
        project.run(json!({"dryRun": true, "query": {"query": "SELECT 1 / n AS x FROM d.t"}}));
    let statistics = &job["statistics"]["query"];
    assert_eq!(statistics["totalBytesProcessed"], "24");
    assert_eq!(statistics["referencedTables"], json!([table("t")]));
    assert_eq!(statistics["schema"]["fields"][0]["type"], "FLOAT");
    project.query("SELECT y FROM d.t", json!({"dryRun": true})).has_status(400);
    assert_eq!(each(&project.get("jobs").ok()["jobs"], "/configuration/jobType"), json!(["LOAD"]));

    let limited = project.query("SELECT n FROM d.t", json!({"maximumBytesBilled": "1000"}));
    limited.fails(400, "resourcesExceeded", "1000. 10485760 or higher required");
}

#[test]
fn a_repeated_request_finds_its_job() {
    let project = Project::new();
    let job = |sql, id: &str| project.query(sql, json!({"requestId": id})).ok();
    let first = job("SELECT 1", "a");
    assert_eq!(job("SELECT 1", "a"), first);
    assert_ne!(job("SELECT 1", "b")["jobReference"], first["jobReference"]);
    assert_eq!(first_row(&job("SELECT 2", "a")), json!(["2"]));
}

use std::fs;

use loadbay_server::Config;
use loadbay_warehouse::Settings;
use serde_json::{Value, json};

use crate::harness::TestServer;

const CALLS: &str = "/loadbay/v1/projects/p";
const PEOPLE: &str = "id;name;born\n1;Ada;1815-12-10\n2;\"\"\n=3;Alan;1912-06-23\n4;;1906-12-09\n";

fn people_schema() -> Value {
    json!({"fields": [{"name": "id", "type": "INTEGER"}, {"name": "name", "type": "STRING"},
        {"name": "born", "type": "DATE"}]})
}

fn each(list: &Value, pointer: &str) -> Value {
    let found = list.as_array().unwrap().iter().map(|it| it.pointer(pointer).cloned());
    found.map(Option::unwrap_or_default).collect()
}

fn load(server: &TestServer, table: &str, content: &str) {
    let table = json!({"datasetId": "d", "tableId": table});
    let load =
        json!({"destinationTable": table, "loadbay": {"detect": true, "createDataset": true}});
    let target = "/upload/bigquery/v2/projects/p/jobs?uploadType=multipart";
    let job = server.upload(target, json!({"configuration": {"load": load}}), content).ok();
    let job = format!("/projects/p/jobs/{}", job["jobReference"]["jobId"].as_str().unwrap());
    while server.get(&job).ok()["status"]["state"] != "DONE" {
        std::thread::yield_now();
    }
}

#[test]
fn the_page_may_run_only_its_own_script_and_no_other_site_gets_it() {
    let server = TestServer::start();
    let page = server.get("/").has_status(200);
    let policy = page.header("content-security-policy");
    assert!(
        policy.contains("default-src 'none'; script-src 'self';") && !policy.contains("unsafe")
    );
    assert!(page.text().contains("/console.js"));
    assert!(server.get("/licenses.txt").text().contains("preact"));
    for path in ["/", "/loadbay/v1/outline"] {
        let foreign = server.send("GET", path, &[("origin", "http://other.example")], "");
        foreign.fails(403, "accessDenied", "another origin");
    }
}

#[test]
fn a_preview_shows_good_and_bad_rows_in_the_files_order() {
    let server = TestServer::start();
    let config = json!({"schema": people_schema(), "loadbay": {"detect": true}});
    let preview =
        server.upload(&format!("{CALLS}/preview?uploadType=multipart"), config, PEOPLE).ok();
    assert_eq!(
        each(&preview["rows"], "/cells"),
        json!([
            ["1", "Ada", "1815-12-10"],
            ["2", "", null],
            ["=3", "Alan", "1912-06-23"],
            ["4", null, "1906-12-09"]
        ])
    );
    assert_eq!(each(&preview["rows"], "/error/column/name"), json!([null, "born", "id", null]));
    assert_eq!(preview["dialect"]["fieldDelimiter"], ";");
    assert_eq!(preview["dialect"]["skipLeadingRows"], 1);
    assert_eq!(server.get("/projects/p/jobs").ok().get("jobs"), None);
}

#[test]
fn a_preview_stops_at_a_hundred_rows_and_detects_from_the_top_alone() {
    let server = TestServer::start();
    let csv = format!("n\n{}text\n", "123456789\n".repeat(400_000));
    let json = format!("{}{{\"n\": \"text\"}}\n", "{\"n\": 123456789}\n".repeat(100_000));
    for (format, content) in [("CSV", csv), ("NEWLINE_DELIMITED_JSON", json)] {
        server.put_object("box", "f", content);
        let config =
            json!({"sourceUris": ["gs://box/f"], "sourceFormat": format, "autodetect": true});
        let preview = server.post(&format!("{CALLS}/preview"), config).ok();
        assert_eq!(each(&preview["schema"]["fields"], "/type"), json!(["INTEGER"]), "{format}");
        assert_eq!(each(&preview["rows"], "/cells/0"), json!(vec!["123456789"; 100]));
    }
    server.post(&format!("{CALLS}/preview"), json!({"autodetect": true})).fails(
        400,
        "invalid",
        "sourceUris",
    );
}

#[test]
fn a_check_and_the_rejects_cover_every_bad_row() {
    let server = TestServer::start();
    server.put_object("box", "f", format!("{PEOPLE}{}", "5\n".repeat(1500)));
    let config = json!({"sourceUris": ["gs://box/f"], "schema": people_schema(),
        "fieldDelimiter": ";", "skipLeadingRows": 1});
    let report = server.post(&format!("{CALLS}/check"), config.clone()).ok();
    assert_eq!([&report["verdict"], &report["badRows"]], [&json!("fails"), &json!(1502)]);
    assert_eq!(report["groups"][0]["examples"][0]["place"]["line"], 3);
    assert!(report.to_string().contains("1,501 rows with too few fields"), "{report}");

    let rejects = server.post(&format!("{CALLS}/rejects"), config).has_status(200).text();
    assert_eq!(rejects.lines().count(), 1 + 1502);
    assert!(rejects.contains("\"'=3;Alan;1912-06-23\""));
}

#[test]
fn no_field_of_a_rejected_record_starts_a_formula() {
    let server = TestServer::start();
    server.put_object("box", "f", "x;=1+1;-5;@SUM(A1)\n");
    let config =
        json!({"sourceUris": ["gs://box/f"], "schema": people_schema(), "fieldDelimiter": ";"});
    let rejects = server.post(&format!("{CALLS}/rejects"), config).has_status(200).text();
    assert!(rejects.contains(",\"x;'=1+1;-5;'@SUM(A1)\","), "{rejects}");
}

#[test]
fn a_profile_covers_all_of_a_tables_files() {
    let server = TestServer::start();
    load(&server, "t", "n,word\n1,b\n4,a\n,b\n");
    load(&server, "t", "n,word\n4,\n2,\n");
    assert_eq!(
        server.get(&format!("{CALLS}/datasets/d/tables/t/profile")).ok(),
        json!({"rows": 5, "sampledRows": 5, "columns": [
            {"name": "n", "nulls": 1, "range": ["1", "4"], "histogram": [1, 1, 0, 2], "common": []},
            {"name": "word", "nulls": 2, "range": ["a", "b"], "histogram": [],
                "common": [["b", 2], ["a", 1]]},
        ]})
    );
}

#[test]
fn a_profile_gives_no_range_by_the_order_of_a_values_spelling() {
    let server = TestServer::start();
    let query = "CREATE SCHEMA d; CREATE TABLE d.t AS
        SELECT INTERVAL n YEAR AS age, TO_JSON(n) AS json FROM UNNEST([9, 10]) AS n";
    server.post("/projects/p/queries", json!({"query": query, "timeoutMs": 60_000})).ok();
    let profile = server.get(&format!("{CALLS}/datasets/d/tables/t/profile")).ok();
    assert_eq!(each(&profile["columns"], "/range"), json!([null, null]));
    assert_eq!(profile["columns"][1]["common"], json!([["10", 1], ["9", 1]]));
}

#[test]
fn the_outline_is_sent_again_only_after_a_change() {
    let server = TestServer::start();
    load(&server, "t", "n\n1\n");
    let first = server.get("/loadbay/v1/outline").ok();
    let tables = json!([["t", "TABLE"]]);
    assert_eq!(first["datasets"], json!([{"projectId": "p", "datasetId": "d", "tables": tables}]));
    let since = format!("/loadbay/v1/outline?version={}", first["version"].as_str().unwrap());
    assert_eq!(server.get(&since).ok().get("datasets"), None);
    load(&server, "u", "n\n1\n");
    assert_eq!(each(&server.get(&since).ok()["datasets"][0]["tables"], "/0"), json!(["t", "u"]));
}

#[test]
fn each_call_needs_the_roles_for_what_it_reads() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let callers = json!([{"name": "nobody", "roles": [], "token": "the-token-of-nobody"},
        {"name": "runner", "roles": ["bigquery.jobUser"], "token": "the-token-of-runner"}]);
    fs::write(&file, callers.to_string()).unwrap();
    let config = Config { credentials: Some(file.path().into()), ..Config::default() };
    let server = TestServer::start_with(Settings::default(), &config);
    let send = |caller: &str, method: &str, path: &str, body: Value| {
        let headers = [("authorization", &*format!("Bearer the-token-of-{caller}"))];
        server.send(method, &format!("/loadbay/v1/{path}"), &headers, body.to_string())
    };

    server.get("/").has_status(200);
    for path in ["session", "functions", "outline"] {
        server.get(&format!("/loadbay/v1/{path}")).has_status(401);
    }
    assert_eq!(send("runner", "GET", "session", json!({})).ok()["caller"], "runner");
    for path in ["outline", "projects/p/datasets/d/tables/t/profile"] {
        send("runner", "GET", path, json!({})).fails(403, "accessDenied", "dataViewer");
    }
    for call in ["preview", "check", "rejects"] {
        let table = json!({"destinationTable": {"datasetId": "d", "tableId": "t"}});
        for (caller, query, body, role) in [
            ("nobody", "", json!({}), "jobUser"),
            ("runner", "", json!({"sourceUris": ["gs://box/f"]}), "objectViewer"),
            ("runner", "", table, "dataViewer"),
            ("runner", "?uploadType=media", json!({}), "dataEditor"),
        ] {
            let refusal = send(caller, "POST", &format!("projects/p/{call}{query}"), body);
            refusal.fails(403, "accessDenied", role);
        }
    }
}

fn download(server: &TestServer, query: &str, format: &str) -> String {
    let job = server.post("/projects/p/queries", json!({"query": query, "maxResults": 0})).ok();
    let job = job["jobReference"]["jobId"].as_str().unwrap();
    server.get(&format!("{CALLS}/queries/{job}/download?format={format}")).has_status(200).text()
}

#[test]
fn a_download_spells_each_type_as_the_grid_does() {
    let server = TestServer::start();
    let query = r#"SELECT -1 AS i, -0.5 AS f, CAST('-inf' AS FLOAT64) AS inf, NUMERIC '-1.25' AS n,
        '' AS empty, CAST(NULL AS STRING) AS nothing, b'\xfb' AS b,
        TIMESTAMP '2024-03-01 09:30:00.5' AS t,
        [STRUCT('a"b' AS s, TIMESTAMP '2024-03-01' AS t)] AS list"#;
    assert_eq!(
        download(&server, query, "csv").split_inclusive('\n').collect::<Vec<_>>(),
        [
            "\u{FEFF}\"i\",\"f\",\"inf\",\"n\",\"empty\",\"nothing\",\"b\",\"t\",\"list\"\n",
            concat!(
                r#"-1,-0.5,"'-Infinity",-1.25,"",,"'+w==","2024-03-01 09:30:00.500000 UTC","#,
                r#""[{""s"":""a\""b"",""t"":""2024-03-01 00:00:00 UTC""}]""#,
                "\n"
            )
        ]
    );
    assert_eq!(
        download(&server, query, "jsonl").parse::<Value>().unwrap(),
        json!({"i": "-1", "f": "-0.5", "inf": "-Infinity", "n": "-1.25", "empty": "",
            "nothing": null, "b": "+w==", "t": "2024-03-01 09:30:00.500000 UTC",
            "list": [{"s": "a\"b", "t": "2024-03-01 00:00:00 UTC"}]})
    );
}

#[test]
fn a_csv_download_runs_no_formula() {
    let server = TestServer::start();
    for (text, field) in [
        ("=1+1", "'=1+1"),
        ("\u{A0}\u{1}＠x", "'\u{A0}\u{1}＠x"),
        ("\n=1", "'\n'=1"),
        ("a; \"=1", "a;' \"\"=1"),
        ("a\t-b!c\r+d;(", "a\t'-b!c\r+d;("),
        ("a=b;", "a=b;"),
    ] {
        let csv = download(&server, &format!("SELECT {} AS s", json!(text)), "csv");
        assert_eq!(csv, format!("\u{FEFF}\"s\"\n\"{field}\"\n"));
    }
}

#[test]
fn a_long_download_has_every_row_in_order() {
    let server = TestServer::start();
    let query = "SELECT n FROM UNNEST(GENERATE_ARRAY(1, 300000)) AS n ORDER BY n DESC";
    let csv = download(&server, query, "csv");
    assert_eq!(download(&server, "SELECT 1 AS n LIMIT 0", "jsonl"), "");
    assert!(csv.lines().skip(1).eq((1..=300_000).rev().map(|n| n.to_string())));
}

#[test]
fn a_download_needs_a_format_and_a_result() {
    let server = TestServer::start();
    let job = server.post("/projects/p/queries", json!({"query": "CREATE SCHEMA d"})).ok();
    let path =
        format!("{CALLS}/queries/{}/download", job["jobReference"]["jobId"].as_str().unwrap());
    server.get(&path).fails(400, "invalid", "csv or jsonl");
    server.get(&format!("{path}?format=csv")).fails(400, "invalid", "has no result");
}

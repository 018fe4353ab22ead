//! Newline-delimited JSON, and the types that come with it.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::harness::Sandbox;

/// The columns as `name TYPE MODE`, with members under their paths.
pub(crate) fn columns(sandbox: &Sandbox, table: &str) -> Vec<String> {
    let listing = sandbox.ok(&format!("show --schema --format=csv {table}")).stdout;
    let describe = |line: &str| {
        Vec::from_iter(line.split(',').take(3).filter(|it| *it != "NULLABLE")).join(" ")
    };
    listing.lines().skip(1).map(describe).collect()
}

/// The rows, which `head` and a query must agree on.
#[track_caller]
pub(crate) fn rows(sandbox: &Sandbox, table: &str) -> Value {
    let listed = sandbox.json(&format!("head {table}"));
    assert_eq!(sandbox.json(&format!("query 'SELECT * FROM {table} ORDER BY 1'")), listed);
    listed
}

#[test]
fn detection_considers_every_row_and_loses_nothing() {
    let sandbox = Sandbox::new();
    let usual = r#"{"n":1,"zip":"12345","day":"2024-01-02","at":{"x":1},"tags":[],"any":1}"#;
    let last = r#"{"n":0.5,"zip":"00420","big":12345678901234567890,"at":{"y":true},"tags":["a"],"any":[1],"a.b":"7"}"#;
    sandbox.write("rows.jsonl", format!("{}\r\n{last}", format!("{usual}\n").repeat(600)));
    sandbox.ok("load d.t rows.jsonl").says("Column any is JSON").says("a_b is named \"a.b\"");
    let expected = [
        "n FLOAT64",
        "zip STRING",
        "day DATE",
        "at STRUCT",
        "at.x INT64",
        "at.y BOOL",
        "tags STRING REPEATED",
        "any JSON",
        "big NUMERIC",
        "a_b INT64",
    ];
    assert_eq!(columns(&sandbox, "d.t"), expected);
    let row = json!({
        "n": "0.5", "zip": "00420", "day": null, "at": {"x": null, "y": "true"}, "tags": ["a"],
        "any": "[1]", "big": "12345678901234567890", "a_b": "7",
    });
    assert_eq!(sandbox.json("query 'SELECT * FROM d.t WHERE n < 1'"), json!([row]));
    sandbox.ok("load d.t rows.jsonl").says("601 rows");

    sandbox.fails("load --exact d.exact rows.jsonl").says("Rows: 601; errors: 1.");
    sandbox.write("few.json", r#"{"zip":"00420","yes":"y","n":1e3}"#);
    sandbox.ok("load --exact d.few few.json");
    assert_eq!(rows(&sandbox, "d.few"), json!([{"zip": "420", "yes": "true", "n": "1000.0"}]));
}

#[test]
fn bad_rows_are_told_as_bigquery_tells_them() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.json", b"{\"a\":1}\n\n{\"a\":2,\"b\":3}\n{\"a\":3,\"a\":4}\n{\"a\":\"\xff\"}\n");
    let failed = sandbox.fails("load --format=json d.t a.json a:INTEGER");
    let failed = failed.says("a.json:3 (byte 9)").says("--ignore_unknown_values");
    let messages = [
        "JSON table encountered too many errors, giving up. Rows: 2; errors: 1. Please look into the errors[] collection for more details. File: a.json",
        "JSON processing encountered too many errors, giving up. Rows: 2; errors: 1; max bad: 0; error percent: 0",
        "JSON parsing error in row starting at position 9: No such field: b. File: a.json",
    ];
    let errors = failed.json()["status"]["errors"].take();
    let found = Vec::from_iter(errors.as_array().unwrap().iter().map(|it| it["message"].clone()));
    assert_eq!(found, messages.map(|it| format!("Error while reading data, error message: {it}")));

    let run = sandbox.ok("load --ignore_unknown_values --max_bad_records=2 d.t a.json a:INTEGER");
    run.says("Multiple definitions").says("not valid UTF-8");
    assert_eq!(sandbox.rows("d.t"), "1\n2\n");
    sandbox.ok("load --exact --ignore_unknown_values --max_bad_records=1 d.u a.json a:INTEGER");
    assert_eq!(sandbox.rows("d.u"), "1\n2\n3\n");

    sandbox.write("array.json", "[{\"a\":1}]");
    sandbox
        .fails("load d.v array.json")
        .says("Start of array encountered without start of object.");
}

#[test]
fn gzip_encodings_formats_and_pipes() {
    let sandbox = Sandbox::new();
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(b"{\"s\":\"Zo\xeb\",\"d\":\"31.01.2024\"}").unwrap();
    sandbox.write("a.ndjson.gz", gzip.finish().unwrap());
    sandbox.ok("load -E ISO-8859-1 --date_format=DD.MM.YYYY d.t a.ndjson.gz");
    assert_eq!(sandbox.rows("d.t"), "Zoë,2024-01-31\n");
    sandbox.piped("\u{FEFF}{\"n\":1}\n", "load --source_format=newline_delimited_json d.u -");
    assert_eq!(sandbox.rows("d.u"), "1\n");
}

#[test]
fn a_large_file_is_read_by_many_threads() {
    let sandbox = Sandbox::new();
    let row = |n| format!("{{\"n\":{n},\"pad\":\"{}\"}}\n", "x".repeat(200));
    sandbox.write("a.json", (1..=25_000).map(row).collect::<String>());
    sandbox.ok("load d.t a.json");
    sandbox.ok("query --format=csv 'SELECT COUNT(*), SUM(n) FROM d.t'").prints("25000,312512500");
}

#[test]
fn members_are_added_and_matched_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"{"id":1,"r":[{"b":"x"}],"s":{"b":1}}"#);
    sandbox.write("b.json", r#"{"id":2,"r":[{"a":5,"B":"y"}],"s":{"l":[1]},"more":[true]}"#);
    sandbox.ok("load d.t a.json");
    sandbox.fails("load d.t b.json").says("No such field: r.a.");
    sandbox.ok("load --schema_update_option=ALLOW_FIELD_ADDITION d.t b.json");
    let members = json!([{"name": "A", "type": "INTEGER"}, {"name": "b", "type": "STRING"}]);
    let schema = json!([{"name": "id", "type": "INTEGER"}, {"name": "r", "type": "RECORD", "mode": "REPEATED", "fields": members}]);
    sandbox.write("schema.json", schema.to_string());
    sandbox.write("c.json", r#"{"id":3,"r":[{"a":6,"b":"z"}]}"#);
    sandbox.ok("load d.t c.json schema.json");
    let expected = json!([
        {"id": "1", "r": [{"b": "x", "a": null}], "s": {"b": "1", "l": []}, "more": []},
        {"id": "2", "r": [{"b": "y", "a": "5"}], "s": {"b": null, "l": ["1"]}, "more": ["true"]},
        {"id": "3", "r": [{"b": "z", "a": "6"}], "s": null, "more": []},
    ]);
    assert_eq!(rows(&sandbox, "d.t"), expected);

    sandbox.write("schema.json", schema.to_string().replace("STRING", "JSON"));
    sandbox
        .fails("load d.t c.json schema.json")
        .says("Field r.b has changed type from STRING to JSON");
    sandbox
        .fails("load d.t employees.csv")
        .says("Cannot load CSV data with a nested schema. Field: r");
    sandbox
        .fails("load d.u employees.csv a:STRING:REPEATED")
        .says("with a repeated field. Field: a");
}

#[test]
fn sql_refuses_what_it_cannot_do_with_these_types() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "1,P1DT2H,\"[2020-01-01, NULL)\",point (1 2)\n");
    sandbox.ok("load d.t a.csv n:INTEGER,i:INTERVAL,r:RANGE<DATE>,g:GEOGRAPHY");
    let row =
        json!({"n": "1", "i": "0-0 1 2:0:0", "r": "[2020-01-01, UNBOUNDED)", "g": "POINT(1 2)"});
    assert_eq!(rows(&sandbox, "d.t"), json!([row]));
    sandbox.write("a.json", r#"{"l":[1],"s":{"a":1}}"#);
    sandbox.ok("load d.u a.json");
    let allowed = "query 'SELECT i < i AS less, r = r AS same, s.a FROM d.t, d.u ORDER BY i'";
    assert_eq!(sandbox.json(allowed), json!([{"less": "false", "same": "true", "a": "1"}]));
    for (query, why) in [
        ("SELECT DISTINCT g FROM d.t", "GEOGRAPHY"),
        ("SELECT LENGTH(g) FROM d.t", "GEOGRAPHY"),
        ("SELECT CAST(g AS STRING) FROM d.t", "GEOGRAPHY"),
        ("SELECT l + 1 FROM d.u", "ARRAY<INT64>"),
        ("SELECT l FROM d.u ORDER BY l", "ARRAY"),
    ] {
        sandbox.fails(&format!("query '{query}'")).says(why);
    }
}

#[test]
fn options_of_other_formats_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"{"a":1}"#);
    for flag in [
        "skip_leading_rows=1",
        "allow_jagged_rows",
        "null_marker=NA",
        "repair",
        "use_avro_logical_types",
    ] {
        let name = flag.split('=').next().unwrap();
        sandbox
            .fails(&format!("load --{flag} d.t a.json"))
            .says(&format!("JSON, {name} is not supported"));
    }
    sandbox.fails("load --rejects=bad.csv d.t a.json").says("a rejects file is not supported");
    sandbox.fails("load --parquet_enum_as_string d.t employees.csv").says("CSV, parquet_enum");
    sandbox.fails("load --source_format=XML d.t a.json").says("XML is not supported");
    sandbox.misused("load d.t a.json,employees.csv").says("--source_format");
}

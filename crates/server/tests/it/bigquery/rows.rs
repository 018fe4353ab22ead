//! How rows are written, and rows that are streamed in.

use super::*;

const INSERT: &str = "datasets/d/tables/t/insertAll";

#[test]
fn each_scalar_is_a_string_or_null() {
    let project = Project::new();
    let sql = r#"SELECT -1, 1.5, CAST('-inf' AS FLOAT64), CAST('nan' AS FLOAT64), NUMERIC '0.10', TRUE,
        'é"\n', b'ab', DATE '0001-02-03', TIME '04:05:06.7', DATETIME '2020-01-15 10:00:00',
        JSON '{"a": 1}', NULL"#;
    let expected = json!([
        "-1",
        "1.5",
        "-Infinity",
        "NaN",
        "0.1",
        "true",
        "é\"\n",
        "YWI=",
        "0001-02-03",
        "04:05:06.700000",
        "2020-01-15T10:00:00",
        "{\"a\":1}",
        null,
    ]);
    assert_eq!(first_row(&project.query(sql, json!({})).ok()), expected);
}

#[test]
fn a_timestamp_takes_the_form_that_each_request_asks_for() {
    let project = Project::new();
    let sql = "SELECT TIMESTAMP '2020-01-01 00:00:00.123456', TIMESTAMP '1969-12-31 23:59:59.5'";
    let page = project.query(sql, json!({"formatOptions": {"useInt64Timestamp": true}})).ok();
    assert_eq!(first_row(&page), json!(["1577836800123456", "-500000"]));
    let job = text(&page["jobReference"]["jobId"]);
    let again = |query| first_row(&project.get(&format!("queries/{job}?{query}")).ok());
    assert_eq!(again(""), json!(["1577836800.123456", "-0.500000"]));
    assert_eq!(
        again("formatOptions.timestampOutputFormat=ISO8601_STRING")[0],
        "2020-01-01T00:00:00.123456Z"
    );
}

#[test]
fn records_arrays_and_ranges_come_back_as_they_were_streamed() {
    let project = Project::new();
    let members = json!([{"name": "x", "type": "INTEGER"}, {"name": "tags", "type": "STRING", "mode": "REPEATED"}]);
    let fields = json!([
        {"name": "r", "type": "RECORD", "fields": members},
        {"name": "all", "type": "RECORD", "mode": "REPEATED", "fields": members},
        {"name": "span", "type": "RANGE", "rangeElementType": {"type": "TIMESTAMP"}},
    ]);
    project.add_table("t", fields);
    let full = json!({"r": {"tags": ["a", "b"]}, "all": [{"x": 1}], "span": {"start": "1970-01-01 00:00:01"}});
    let answer = project.post(INSERT, json!({"rows": [{"json": full}, {"json": {}}]})).ok();
    assert_eq!(answer.get("insertErrors"), None);
    let page = project.get("datasets/d/tables/t/data?formatOptions.useInt64Timestamp=True").ok();
    let expected = json!([
        {"f": [
            {"v": {"f": [{"v": null}, {"v": [{"v": "a"}, {"v": "b"}]}]}},
            {"v": [{"v": {"f": [{"v": "1"}, {"v": []}]}}]},
            {"v": "[1000000, UNBOUNDED)"},
        ]},
        {"f": [{"v": null}, {"v": []}, {"v": null}]},
    ]);
    assert_eq!(page["rows"], expected);
    let selected = project.get("datasets/d/tables/t/data?selectedFields=SPAN&maxResults=1").ok();
    assert_eq!(first_row(&selected), json!(["[1.000000, UNBOUNDED)"]));
}

#[test]
fn a_bad_row_stops_the_others_unless_it_may_be_skipped() {
    let project = Project::new();
    project.add_table("t", json!([{"name": "n", "type": "INTEGER"}]));
    let rows =
        json!({"rows": [{"json": {"n": 1}}, {"json": {"n": "x"}}, {"json": {"n": 3, "m": 0}}]});
    let insert = |options| project.post(INSERT, with(rows.clone(), options));
    let stopped = insert(json!({})).ok();
    assert_eq!(
        each(&stopped["insertErrors"], "/errors/0/reason"),
        json!(["stopped", "invalid", "invalid"])
    );
    assert_eq!(project.column("t"), json!([]));
    let skipped = insert(json!({"skipInvalidRows": true, "ignoreUnknownValues": true})).ok();
    assert_eq!(each(&skipped["insertErrors"], "/index"), json!([1]));
    assert_eq!(project.column("t"), json!(["1", "3"]));
    insert(json!({"templateSuffix": "_x"})).fails(
        400,
        "invalid",
        "templateSuffix is not supported",
    );
}

#[test]
fn a_streamed_number_keeps_its_digits_and_its_id_counts_for_a_minute() {
    let project = Project::new();
    project.add_table("t", json!([{"name": "n", "type": "NUMERIC"}]));
    let digits = "12345678901234567890.123456789";
    let row = format!(r#"{{"insertId": "a", "json": {{"n": {digits}}}}}"#);
    for (pause, count) in [(0, 1), (60_000, 1), (60_000, 2)] {
        project.advance(pause);
        project
            .server
            .send("POST", &url(INSERT), &[], format!(r#"{{"rows": [{row}, {row}]}}"#))
            .ok();
        assert_eq!(project.column("t"), json!(vec![digits; count]));
    }
}

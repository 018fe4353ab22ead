use std::fmt::Write;

use crate::harness::{EMPLOYEES, SCHEMA, Sandbox};

/// A dataset `d`, and a bucket `gs://box` that holds `files`.
pub(crate) fn with_objects(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("mk d");
    sandbox.ok("storage mb gs://box");
    files.iter().for_each(|(name, content)| put(&sandbox, name, content));
    sandbox
}

fn put(sandbox: &Sandbox, name: &str, content: &str) {
    sandbox.piped(content, &format!("storage cp - 'gs://box/{name}'"));
}

/// A query's rows as CSV, without the header.
#[track_caller]
pub(crate) fn answer(sandbox: &Sandbox, sql: &str) -> String {
    let run = sandbox.ok(&format!("query --format=csv '{sql}'"));
    run.stdout.split_once('\n').map_or("", |(_, rows)| rows).into()
}

#[test]
fn each_query_reads_the_objects_as_they_are() {
    let sandbox = with_objects(&[("a.csv", "id,name\n1,Ada\n")]);
    sandbox.ok("mk --external_table_definition=id:INTEGER,name:STRING@CSV=gs://box/*.csv d.t");
    assert_eq!(sandbox.rows("d.t"), "1,Ada\n");
    put(&sandbox, "b.csv", "id,name\n2,Grace\n3,\n");
    assert_eq!(sandbox.rows("d.t"), "1,Ada\n2,Grace\n3,\n");
    assert_eq!(answer(&sandbox, "SELECT COUNT(*) FROM d.t"), "3\n");
    assert_eq!(
        answer(&sandbox, "SELECT _file_name AS f, COUNT(name) FROM d.t GROUP BY f ORDER BY f"),
        "gs://box/a.csv,1\ngs://box/b.csv,1\n"
    );
    sandbox.ok("show d.t").prints("gs://box/*.csv");
    sandbox.ok("storage rm gs://box/a.csv gs://box/b.csv");
    sandbox.fails("query 'SELECT * FROM d.t'").says("Not found: Uris gs://box/*.csv");
}

#[test]
fn a_bad_row_fails_only_the_queries_that_read_it() {
    let sandbox = with_objects(&[("a.csv", "1,2\n"), ("b.csv", "3,x\n"), ("c.csv", "5\n")]);
    sandbox
        .write("t.json", r#"{"sourceUris": ["gs://box/*"], "csvOptions": {"skipLeadingRows": 0}}"#);
    sandbox.ok("mk --external_table_definition=t.json d.t m:INTEGER,n:INTEGER");
    let not_c = r#"FROM d.t WHERE _FILE_NAME < "gs://box/c""#;
    assert_eq!(answer(&sandbox, &format!("SELECT SUM(m) {not_c}")), "4\n");
    assert_eq!(answer(&sandbox, r#"SELECT n FROM d.t WHERE _FILE_NAME LIKE "%a.csv""#), "2\n");
    assert_eq!(answer(&sandbox, r#"SELECT COUNT(*) FROM d.t WHERE _FILE_NAME = "x""#), "0\n");
    sandbox.fails(&format!("query 'SELECT SUM(n) {not_c}'")).says(
        r#"Error while reading table: local.d.t, error message: Unable to parse; line_number: 1 byte_offset_to_start_of_line: 0 column_index: 1 column_name: "n" column_type: INT64 value: "x" File: gs://box/b.csv"#,
    );
    sandbox.fails("query 'SELECT COUNT(*) FROM d.t'").says(
        r#"contains only 1 columns.; line_number: 1 byte_offset_to_start_of_line: 0 column_index: 1 column_name: "n""#,
    );
}

#[test]
fn skipped_rows_are_the_same_for_every_query() {
    let sandbox = with_objects(&[("a.csv", "1,2\n3,x\n")]);
    sandbox.write("t.json", r#"{"sourceUris": ["gs://box/*"], "maxBadRecords": 1}"#);
    sandbox.ok("mk --external_table_definition=t.json d.t m:INTEGER,n:INTEGER");
    assert_eq!(answer(&sandbox, "SELECT COUNT(*), SUM(m) FROM d.t"), "1,1\n");
    put(&sandbox, "b.csv", "y,4\n");
    sandbox.fails("query 'SELECT SUM(n) FROM d.t'").says(r#"value: "y" File: gs://box/b.csv"#);
}

#[test]
fn detected_spellings_hold_for_a_file_that_is_read_alone() {
    let sandbox = with_objects(&[
        ("a.csv", "zip code;day;price\n007;03/04/2020;1,250\n"),
        ("b.csv", "price;zip code;day\n2,5;120;25/04/2020\n"),
    ]);
    sandbox.ok("mk --external_table_definition=gs://box/*.csv d.t");
    assert_eq!(sandbox.rows("d.t"), "007,2020-04-03,1.25\n120,2020-04-25,2.5\n");
    let only_a = r#"SELECT price, day FROM d.t WHERE _FILE_NAME = "gs://box/a.csv""#;
    assert_eq!(answer(&sandbox, only_a), "1.25,2020-04-03\n");
    put(&sandbox, "0.csv", "zip code;day;price;more\n1;25/04/2020;1,5;x\n");
    sandbox.fails("query 'SELECT * FROM d.t'").says("no longer have just the table's columns");
}

#[test]
fn json_keys_find_the_columns_that_detection_made_of_them() {
    let sandbox = with_objects(&[("a.json", r#"{"net kg":1,"net.kg":2,"box":{"tare kg":3}}"#)]);
    for (table, ignores) in [("d.strict", false), ("d.lenient", true)] {
        let definition = format!(
            r#"{{"sourceUris": ["gs://box/*"], "sourceFormat": "NEWLINE_DELIMITED_JSON",
                "autodetect": true, "ignoreUnknownValues": {ignores}}}"#
        );
        sandbox.write("t.json", &definition);
        sandbox.ok(&format!("mk --external_table_definition=t.json {table}"));
        let rows = answer(&sandbox, &format!("SELECT * FROM {table}"));
        assert_eq!(rows.trim_end(), r#"1,2,"{""tare_kg"":""3""}""#);
    }
}

#[test]
fn a_file_with_a_delimiter_that_detection_did_not_see_is_refused() {
    let sandbox = with_objects(&[("b.csv", "a,b\n1.5,1\n"), ("c.csv", "a|b\n2.5|2\n")]);
    sandbox.ok("mk --external_table_definition=CSV=gs://box/* d.t");
    assert_eq!(sandbox.rows("d.t"), "1.5,1\n2.5,2\n");
    for name in ["a.csv", "d.csv"] {
        put(&sandbox, name, "a;b\n1,234;5\n");
        sandbox
            .fails("query 'SELECT a FROM d.t'")
            .says("has the delimiter ';', but the table was detected with ',' or '|'")
            .says(&format!("File: gs://box/{name}"));
        sandbox.ok(&format!("storage rm gs://box/{name}"));
    }
}

#[test]
fn an_empty_file_has_no_delimiter() {
    let sandbox = with_objects(&[("a.csv", "a;b\n1,5;1\n"), ("b.csv", "")]);
    sandbox.ok("mk --external_table_definition=CSV=gs://box/* d.t");
    assert_eq!(sandbox.rows("d.t"), "1.5,1\n");
    put(&sandbox, "c.csv", "a,b\n1.234,5\n");
    sandbox.fails("query 'SELECT a FROM d.t'").says("has the delimiter ','");
}

#[test]
fn many_blocks_give_every_row_once() {
    const ROWS: u64 = 400_000;
    let mut text = String::new();
    (1..=ROWS).for_each(|n| writeln!(text, "{n},some text").unwrap());
    let sandbox = with_objects(&[("a.csv", &text)]);
    sandbox.ok("mk --external_table_definition=n:INTEGER,s@CSV=gs://box/a.csv d.t");
    let expected = format!("{ROWS},{}\n", ROWS * (ROWS + 1) / 2);
    assert_eq!(answer(&sandbox, "SELECT COUNT(s), SUM(n) FROM d.t"), expected);
    assert_eq!(answer(&sandbox, "SELECT s FROM d.t LIMIT 1"), "some text\n");
}

#[test]
fn the_other_formats_are_read_too() {
    let sandbox = with_objects(&[]);
    sandbox.ok("load d.staff employees.csv employee_id:INTEGER,name,department,start_date");
    for name in ["json", "avro", "parquet"] {
        sandbox.ok(&format!("extract d.staff gs://box/staff.{name}"));
        sandbox.ok(&format!("mk --external_table_definition=gs://box/staff.{name} d.{name}"));
        assert_eq!(sandbox.rows(&format!("d.{name}")), EMPLOYEES.split_once('\n').unwrap().1);
    }
}

#[test]
fn only_a_query_can_use_it() {
    let sandbox = with_objects(&[]);
    sandbox.ok(&format!("mk --external_table_definition={SCHEMA}@CSV=gs://box/later.csv d.t"));
    for line in [
        "load d.t employees.csv",
        "load --replace d.t employees.csv",
        "head d.t",
        "extract d.t -",
        "extract d.t gs://box/x",
    ] {
        sandbox.fails(line).says("currently has type EXTERNAL");
    }
    sandbox.write("local.json", r#"{"sourceUris": ["employees.csv"], "autodetect": true}"#);
    sandbox.fails("mk --external_table_definition=local.json d.u").says("must start with gs://");
    sandbox
        .fails("mk --external_table_definition=BIGTABLE=gs://box/a d.u")
        .says("BIGTABLE is not supported");
}

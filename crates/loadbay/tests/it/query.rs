//! `query` and `head`, and the formats of their rows.

use serde_json::json;

use crate::harness::Sandbox;

const BY_DEPARTMENT: &str =
    "SELECT department, COUNT(*) AS n FROM hr.staff GROUP BY department ORDER BY n DESC";

#[test]
fn three_formats() {
    let sandbox = Sandbox::with_staff();
    let query = format!("query --nouse_legacy_sql '{BY_DEPARTMENT}'");
    assert_eq!(
        sandbox.ok(&query).stdout,
        "\
┌─────────────┬───┐
│ department  │ n │
├─────────────┼───┤
│ Engineering │ 2 │
│ Research    │ 1 │
└─────────────┴───┘
"
    );
    assert_eq!(
        sandbox.json(&query),
        json!([{"department": "Engineering", "n": "2"}, {"department": "Research", "n": "1"}])
    );
    let csv = sandbox.piped(BY_DEPARTMENT, "query --format=csv").stdout;
    assert_eq!(csv, "department,n\nEngineering,2\nResearch,1\n");
}

#[test]
fn an_empty_result_keeps_its_shape() {
    let sandbox = Sandbox::with_staff();
    let query = "query --dataset_id=hr '-- nobody\nSELECT name FROM staff WHERE employee_id > 3'";
    assert_eq!(sandbox.json(query), json!([]));
    assert_eq!(sandbox.ok(&format!("{query} --format=csv")).stdout, "name\n");
    sandbox.ok(query).prints("│ name │");
}

#[test]
fn csv_and_json_are_exact() {
    let sandbox = Sandbox::new();
    let rows = "1,\n2,\"\"\n3,\"a,\"\"b\"\"\"\n4,\"two\r\nlines\"\n5, NULL\\\n";
    sandbox.piped(rows, "load --allow_quoted_newlines d.t - n:INT64,s");
    assert_eq!(sandbox.rows("d.t"), rows);
    assert_eq!(
        sandbox.json("head -c s d.t"),
        json!([{"s": null}, {"s": ""}, {"s": "a,\"b\""}, {"s": "two\r\nlines"}, {"s": " NULL\\"}])
    );
}

#[test]
fn only_pretty_tables_are_cut_unasked_and_they_say_so() {
    let sandbox = Sandbox::new();
    sandbox
        .piped(&(1..=20_000).map(|n| format!("{n}\n")).collect::<String>(), "load d.t - n:INT64");
    for command in ["query 'SELECT n FROM d.t'", "head d.t"] {
        assert_eq!(sandbox.ok(command).says("100 rows").stdout.lines().count(), 100 + 4);
        assert_eq!(sandbox.json(command).as_array().unwrap().len(), 20_000);
        assert_eq!(sandbox.ok(&format!("{command} -n 2")).stdout.lines().count(), 2 + 4);
    }
    assert_eq!(sandbox.ok("query 'SELECT n FROM d.t LIMIT 100'").stderr, "");

    let long = "é".repeat(70_000);
    sandbox.piped(&long, "load d.long - s");
    sandbox.ok("head d.long").prints("é…").says("cut at 1000 characters");
    assert_eq!(sandbox.json("head d.long"), json!([{"s": long}]));
}

#[test]
fn head_picks_rows_and_columns() {
    let sandbox = Sandbox::with_staff();
    let run = sandbox.ok("head --format=csv -s 1 -n=1 -c NAME,employee_id hr.staff");
    assert_eq!(run.stdout, "name,employee_id\nGrace,2\n");
    assert_eq!(sandbox.json("head -s 3 hr.staff"), json!([]));
    sandbox.fails("head -c salary hr.staff").says("no column `salary`");
    sandbox.fails("head hr.none").says("Not found: Table local:hr.none");
}

#[test]
fn a_bad_query_is_pointed_at_and_prints_nothing() {
    let sandbox = Sandbox::with_staff();
    let run = sandbox.fails("query --format=json 'SELECT name,\n  salary FROM hr.staff'");
    assert_eq!(run.says("2 |   salary FROM hr.staff\n  |   ^^^^^^").stdout, "");
    let run = sandbox.fails("query --format=csv 'SELECT CAST(name AS INT64) FROM hr.staff'");
    assert_eq!(run.stdout, "");
    sandbox.misused("query").says("No query was given");
    sandbox.misused("query --use_legacy_sql=true 'SELECT 1'").says("Legacy SQL is not supported");
}

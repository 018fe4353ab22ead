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

#[test]
fn each_statement_says_what_it_did_and_programs_get_the_last_rows() {
    let sandbox = Sandbox::with_staff();
    sandbox.ok("query 'CREATE TABLE hr.t (n INT64)'").says("Created table hr.t");
    sandbox.ok("query 'CREATE TABLE IF NOT EXISTS hr.t (n INT64)'").says("hr.t exists already");
    let script =
        "'INSERT hr.t VALUES (1), (2); SELECT 71 AS a; DELETE hr.t WHERE n = 1; SELECT 72 AS b'";
    let run = sandbox.ok(&format!("query {script}")).prints("71").prints("72");
    assert_eq!(run.stderr, "Inserted 2 rows\nDeleted 1 row\n");
    assert_eq!(sandbox.json(&format!("query {script}")), json!([{"b": "72"}]));
    let run = sandbox.fails("query 'DROP TABLE hr.t;\nSELECT absent'").says("Dropped table hr.t");
    run.says("2 | SELECT absent");
}

#[test]
fn load_data_shows_its_bad_rows() {
    let sandbox = Sandbox::with_staff();
    sandbox.write("n.csv", "1\nx\n");
    sandbox.ok("storage mb gs://box");
    sandbox.ok("storage cp n.csv gs://box/n.csv");
    let load = |bad: u8| {
        let files = format!(r#"format="CSV", uris=["gs://box/n.csv"], max_bad_records={bad}"#);
        format!("query 'LOAD DATA INTO hr.n (n INT64) FROM FILES ({files})'")
    };
    sandbox.fails(&load(0)).says("gs://box/n.csv:2");
    sandbox.ok(&load(1)).says("skipped 1 bad row").says("Loaded 1 row into hr.n");
}

#[test]
fn parameters_are_written_as_for_bq() {
    let sandbox = Sandbox::new();
    let named = r#"--parameter=s::a:b --parameter=n:INTEGER:NULL
        --parameter='a:ARRAY<NUMERIC>:[12345678901234567890.123456789]'
        --parameter='p:STRUCT<x INT64, y STRING>:{"y": "z"}'"#;
    let sql = "'SELECT @s s, @n n, @a a, @p p'";
    assert_eq!(
        sandbox.json(&format!("query {} {sql}", named.replace('\n', ""))),
        json!([{
            "s": "a:b", "n": null, "a": ["12345678901234567890.123456789"], "p": {"x": null, "y": "z"},
        }])
    );
    sandbox.write(
        "p.json",
        r#"[{"parameterType": {"type": "BOOL"}, "parameterValue": {"value": "true"}}]"#,
    );
    let positional = "--parameter=p.json --parameter=':RANGE<DATE>:[2024-01-01, UNBOUNDED)'";
    assert_eq!(
        sandbox.json(&format!("query {positional} 'SELECT ? a, ? b'")),
        json!([{"a": "true", "b": "[2024-01-01, UNBOUNDED)"}])
    );
    sandbox.misused("query --parameter=n:7 'SELECT @n'").says("NAME:TYPE:VALUE");
    sandbox.fails("query --parameter=n:INT64:x 'SELECT @n'").says("Bad int64 value: x");
}

#[test]
fn a_script_that_ends_in_a_transaction_says_that_its_changes_are_undone() {
    let sandbox = Sandbox::with_staff();
    let script = "BEGIN TRANSACTION; DELETE hr.staff WHERE TRUE";
    sandbox.ok(&format!("query '{script}'")).says("Deleted 3 rows").says("are undone");
    let committed = sandbox.ok(&format!("query '{script}; COMMIT'")).says("Deleted 3 rows");
    assert!(!committed.stderr.contains("undone"));
}

/// Two row groups with the same range, whose NUMERIC values the engine converts itself.
#[test]
fn numerics_of_every_stored_length_are_read_back() {
    let largest = "99999999999999999999999999999.999999999";
    // The last of 12 bytes and the first of 13 are 2^95 - 1 and 2^95 billionths.
    let positive = ["0.000000001", "0.000000128", "7.25", "39614081257132168796.771975167"];
    let positive = [&positive[..], &["39614081257132168796.771975168", largest]].concat();
    let negative = positive.iter().rev().map(|value| format!("-{value}"));
    let values = Vec::from_iter(negative.chain(positive.iter().map(|&value| value.to_owned())));
    let run = values.iter().map(|value| format!("1,{value}\n")).collect::<String>();
    let sandbox = Sandbox::new();
    sandbox.write("n.csv", (run + &"1,0\n1,\n".repeat(5_000)).repeat(30));
    sandbox.ok("load d.t n.csv k:INT64,n:NUMERIC");

    let counts = |filter: &str| {
        let query = format!("SELECT n, COUNT(*) AS c FROM d.t {filter} GROUP BY n ORDER BY n");
        sandbox.piped(&query, "query --format=csv").stdout
    };
    let lines = |values: &[String]| String::from_iter(values.iter().map(|it| format!("{it},30\n")));
    let (below, above) = (lines(&values[..6]), lines(&values[6..]));
    assert_eq!(counts(""), format!("n,c\n,150000\n{below}0,150000\n{above}"));
    assert_eq!(counts("WHERE n > 0"), format!("n,c\n{above}"));
}

#[test]
fn a_dry_run_counts_bytes_and_changes_nothing() {
    let sandbox = Sandbox::with_staff();
    let jobs = sandbox.json("ls -j");
    // BigQuery counts 8 bytes for each of the three INT64 values.
    let query = "query --dry_run 'SELECT employee_id FROM hr.staff'";
    assert_eq!(sandbox.ok(query).stdout, "Valid; it would process 24 B\n");
    let statistics = &sandbox.json(query)["statistics"]["query"];
    assert_eq!(statistics["totalBytesProcessed"], "24");
    assert_eq!(statistics["schema"]["fields"][0]["name"], "employee_id");

    sandbox.ok("query --dry_run 'DELETE hr.staff WHERE TRUE'");
    sandbox.ok("query --dry_run 'DROP TABLE hr.staff; SELECT 1'").says("start of a script");
    sandbox.ok(&format!("{query} --destination_table=hr.ids"));
    sandbox.fails("query --dry_run 'SELECT nme FROM hr.staff'").says("query:1:8");
    sandbox.misused(&format!("{query} --job_id=dry")).says("does not apply to a dry run");
    assert_eq!(sandbox.json("ls -j"), jobs);
    assert_eq!(sandbox.json("show hr.staff")["numRows"], "3");
    sandbox.fails("show hr.ids");
}

#[test]
fn a_destination_table_is_created_appended_to_and_replaced() {
    let sandbox = Sandbox::with_staff();
    let query = "query --destination_table=hr.ids 'SELECT employee_id FROM hr.staff'";
    assert_eq!(sandbox.ok(query).says("Wrote 3 rows to hr.ids").stdout, "");
    sandbox.fails(query).says("Already Exists").says("`--append_table`");
    sandbox.ok(&format!("{query} --append_table"));
    assert_eq!(sandbox.rows("hr.ids"), "1\n1\n2\n2\n3\n3\n");

    let replace = "query --destination_table=hr.ids --replace";
    sandbox.fails(&format!("{replace} 'SELECT 1 / (employee_id - 3) AS n FROM hr.staff'"));
    sandbox.fails(&format!("{replace} 'DELETE hr.ids WHERE TRUE'")).says("cannot be set");
    assert_eq!(sandbox.json("show hr.ids")["numRows"], "6");
    assert_eq!(sandbox.json(&format!("{replace} -n 5 'SELECT 7 AS n'")), json!([{"n": "7"}]));

    sandbox.misused("query --replace 'SELECT 1'");
    sandbox.misused(&format!("{query} --replace --append_table"));
}

#[test]
fn a_destination_may_be_a_partition() {
    let sandbox = Sandbox::new();
    sandbox.piped(
        "2024-01-01,1\n2024-01-02,2\n",
        "load --time_partitioning_field=day d.t - day:DATE,n:INT64",
    );
    sandbox.ok(
        "query --destination_table=d.t$20240102 --replace 'SELECT DATE(2024, 1, 2) AS day, 5 AS n'",
    );
    assert_eq!(sandbox.rows("d.t"), "2024-01-01,1\n2024-01-02,5\n");
}

#[test]
fn a_job_id_stands_for_one_destination() {
    let sandbox = Sandbox::with_staff();
    let query = "query --job_id=once 'SELECT 1 AS n'";
    let append = format!("{query} --destination_table=hr.a --append_table");
    sandbox.ok(&append);
    sandbox.ok(&append).says("is not run again");
    assert_eq!(sandbox.rows("hr.a"), "1\n");
    for other in
        ["--destination_table=hr.b --append_table", "--destination_table=hr.a --replace", ""]
    {
        sandbox.fails(&format!("{query} {other}")).says("does other work");
    }
}

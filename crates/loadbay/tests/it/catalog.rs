//! `mk`, `ls`, `show`, `update` and `rm`.

use serde_json::{Value, json};

use crate::harness::{SCHEMA, Sandbox, number};

/// The first column of a listing.
#[track_caller]
fn names(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let listing = sandbox.ok(line).stdout;
    listing.lines().skip(2).map(|line| line.split(' ').next().unwrap().into()).collect()
}

#[test]
fn mk_creates_and_ls_lists() {
    let sandbox = Sandbox::new();
    sandbox.ok("ls").says("no datasets");
    sandbox.ok("mk b").says("Created dataset b");
    for line in ["mk -d a", "mk _hidden", "mk acme:c", "mk -t a.t id:INT64", "mk a.bare"] {
        sandbox.ok(line);
    }
    assert_eq!(names(&sandbox, "ls"), ["a", "b"]);
    assert_eq!(names(&sandbox, "ls -a"), ["_hidden", "a", "b"]);
    assert_eq!(names(&sandbox, "ls acme:"), ["c"]);
    assert_eq!(names(&sandbox, "ls --project_id acme"), ["c"]);
    assert_eq!(names(&sandbox, "ls a"), ["bare", "t"]);
    assert_eq!(sandbox.ok("ls -n 1 a").says("only the first 1").stdout.lines().count(), 3);
    sandbox.ok("ls --format=csv b").prints("table,dataset,").says("no tables");
    sandbox.fails("ls none").says("Not found: Dataset local:none");
    sandbox.misused("ls a.t").says("names a table");
}

#[test]
fn mk_refuses_mistakes() {
    let sandbox = Sandbox::with_staff();
    sandbox.fails("mk hr").says("Already Exists: Dataset local:hr");
    sandbox.ok("mk -f hr.staff other:DATE").says("unchanged");
    assert_eq!(sandbox.json("show hr.staff")["numRows"], "3");
    sandbox.fails("mk none.t").says("`loadbay mk none`");
    sandbox.fails("mk hr.t a,A");
    sandbox.fails("mk --default_table_expiration=60 d");
    sandbox.misused("mk no-dashes").says("Invalid dataset ID");
    sandbox.misused("mk --expiration=3600 d").says("does not apply to a dataset");
    sandbox.misused("mk --location=EU hr.t").says("does not apply to a table");
}

#[test]
fn show_describes_a_table() {
    let sandbox = Sandbox::with_staff();
    sandbox.ok("mk --description 'Price list' hr.prices price:NUMERIC(10,2):REQUIRED,sku");
    sandbox.ok("show hr.prices").prints("Price list").prints("price   NUMERIC(10, 2)  REQUIRED");
    assert_eq!(
        sandbox.json("show --schema hr.staff")[0],
        json!({"name": "employee_id", "type": "INTEGER", "mode": "NULLABLE"})
    );
    sandbox.ok("show --format=csv hr.staff").prints("\nstaff,local:hr,,3,");
    sandbox.fails("show hr.none").says("Not found: Table local:hr.none");
    sandbox.misused("show --schema hr").says("does not apply");
}

#[test]
fn jobs_are_listed_newest_first() {
    let sandbox = Sandbox::with_staff();
    sandbox.fails("load --skip_leading_rows=0 hr.staff employees.csv");
    sandbox.ok("query 'SELECT 1'");
    let listing = sandbox.ok("ls -j").stdout;
    let rows = listing.lines().skip(2).map(|line| line.split_whitespace().collect::<Vec<_>>());
    let kinds: Vec<_> = rows.map(|cells| cells[1..3].join(" ")).collect();
    assert_eq!(kinds, ["query SUCCESS", "load FAILURE", "load SUCCESS"]);

    let ids = names(&sandbox, "ls -j");
    sandbox.ok(&format!("show -j {}", ids[0])).prints("SELECT 1");
    let job = sandbox.json(&format!("show -j local:US.{}", ids[2]));
    assert_eq!(job["statistics"]["load"]["outputRows"], "3");
    assert_eq!(names(&sandbox, "ls -j -n 2"), ids[..2]);
    sandbox.fails("show -j none").says("Not found: Job");
}

#[test]
fn update_changes_only_what_is_given() {
    let sandbox = Sandbox::with_staff();
    sandbox.ok("update --default_table_expiration=7200 --description=People hr");
    assert_eq!(sandbox.json("show hr")["defaultTableExpirationMs"], "7200000");
    let dataset = sandbox.json("update --default_table_expiration=0 hr");
    assert_eq!(dataset["defaultTableExpirationMs"], Value::Null);
    assert_eq!(dataset["description"], "People");

    let table = sandbox.json("update --expiration=3600 hr.staff");
    assert!(number(&table["expirationTime"]) >= number(&table["creationTime"]) + 3_600_000);
    assert_eq!(sandbox.json("update --expiration=0 hr.staff")["expirationTime"], Value::Null);

    sandbox.ok(&format!("update hr.staff {SCHEMA},left:DATE"));
    assert!(sandbox.rows("hr.staff").starts_with("1,Ada,Engineering,2020-01-15,\n"));
    sandbox.fails("update hr.staff employee_id:DATE");
    sandbox.misused("update hr.staff").says("nothing to change");
}

#[test]
fn rm_needs_consent() {
    let sandbox = Sandbox::with_staff();
    sandbox.misused("rm hr.staff").says("`-f`");
    sandbox.misused("rm -r hr").says("`-f`");
    sandbox.fails("rm hr").says("`-r`");
    sandbox.fails("rm -f hr").says("`-r`");
    sandbox.misused("rm -r -f -d hr.staff").says("names a table");
    assert_eq!(names(&sandbox, "ls hr"), ["staff"]);

    sandbox.ok("rm -f -t hr.staff").says("Removed table hr.staff");
    sandbox.fails("rm hr.staff").says("Not found");
    sandbox.ok("rm -f hr.staff").says("there is no table hr.staff");
    sandbox.ok("mk hr.other");
    sandbox.ok("rm -rf hr").says("Removed dataset hr");
    assert_eq!(sandbox.json("ls"), json!([]));
}

#[test]
fn a_table_with_a_dot_is_named_with_its_project() {
    let sandbox = Sandbox::with_staff();
    sandbox.write("f.csv", "n\n7\n");
    sandbox.ok("storage mb gs://box");
    sandbox.ok("storage cp f.csv gs://box");
    let load = "LOAD DATA INTO `local.hr.f.csv` FROM FILES (format='CSV', uris=['gs://box/f.csv'])";
    sandbox.piped(load, "query");
    sandbox.ok("head local:hr.f.csv").prints("7");
    sandbox.ok("rm -f local.hr.f.csv").says("Removed table hr.f.csv");
}

#[test]
fn views_and_routines_are_made_shown_and_removed() {
    let sandbox = Sandbox::with_staff();
    sandbox
        .ok("mk --nouse_legacy_sql --view 'SELECT name FROM hr.staff' hr.v")
        .says("Created view hr.v");
    sandbox.ok("update --view 'SELECT COUNT(*) AS n FROM hr.staff' hr.v");
    sandbox.ok("show hr.v").prints("SELECT COUNT(*) AS n").prints("INT64");
    sandbox.ok("ls hr").prints("VIEW");
    sandbox.fails("head hr.v").says("has type VIEW");
    sandbox.fails("mk --view 'SELECT absent FROM hr.staff' hr.bad").says("Unrecognized name");
    sandbox.ok("rm -f hr.v");

    sandbox.ok("query 'CREATE FUNCTION hr.twice(x INT64) AS (x * 2)'");
    sandbox.ok("ls --routines hr").prints("twice");
    sandbox.ok("show --routine hr.twice").prints("x * 2");
    sandbox.ok("rm -f --routine hr.twice").says("Removed routine hr.twice");
    sandbox.ok("ls --routines hr").says("no routines");
}

#[test]
fn show_prints_the_defaults_of_columns() {
    let sandbox = Sandbox::with_staff();
    sandbox.ok("query 'CREATE TABLE hr.t (id INT64, since DATE DEFAULT CURRENT_DATE())'");
    sandbox.ok("show hr.t").prints("Default").prints("CURRENT_DATE()");
    sandbox.ok("show --schema --format=csv hr.t").prints("since,DATE,NULLABLE,,CURRENT_DATE()\n");
    assert!(!sandbox.ok("show hr.staff").stdout.contains("Default"));
}

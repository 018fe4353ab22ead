use std::io::Write;
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::harness::{EMPLOYEES, Run, SCHEMA, Sandbox};

/// Runs the command that ends a report in a shell, where an exact load stands in for `bq`.
#[cfg(unix)]
#[track_caller]
fn follow(sandbox: &Sandbox, report: &Run) -> Run {
    let model = sandbox.command("");
    let functions = r#"loadbay() { "$0" "$@"; }; bq() { "$0" "$@" --exact; }"#;
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("{functions}; {}", report.stdout.lines().last().unwrap())])
        .arg(model.get_program())
        .envs(model.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .current_dir(sandbox.path(""));
    Run::of(&mut shell, 0)
}

#[track_caller]
fn loaded(sandbox: &Sandbox) -> String {
    sandbox.ok("head --format=csv DATASET.TABLE").stdout
}

#[test]
fn a_sound_file_passes_and_nothing_is_stored() {
    let sandbox = Sandbox::new();
    let command = format!("bq load --skip_leading_rows=1 DATASET.TABLE employees.csv '{SCHEMA}'\n");
    let rows = EMPLOYEES.lines().count() - 1;
    sandbox.ok("check employees.csv").prints(&format!("would load {rows} rows.")).prints(&command);
    sandbox.ok(&format!("check --skip_leading_rows=1 employees.csv {SCHEMA}")).prints(&command);
    assert!(!sandbox.path("../data").exists());
}

#[test]
fn findings_are_grouped_and_json_and_rejects_hold_them_all() {
    let sandbox = Sandbox::new();
    sandbox.write("f.csv", "1,a\nx1,b\nx2,c\n4\nx3,d\nx4,e\nx5,f\n");
    let run = sandbox.fails("check --rejects=bad.csv f.csv n:INTEGER,s");
    let run = run.prints("5 rows with a bad value in `n` (INT64)").prints("--> f.csv:2");
    run.prints("also: line 5: x3\nalso: 2 others").prints("6 bad rows in 7 rows, with 0 allowed");
    assert_eq!(sandbox.read("bad.csv").lines().count(), 1 + 6);

    let report = sandbox.fails("check --format=json f.csv n:INTEGER,s").json();
    let lines = Vec::from_iter(report["findings"].as_array().unwrap().iter().map(|it| &it["line"]));
    assert_eq!(lines, [2, 3, 4, 5, 6, 7]);
    assert_eq!((&report["verdict"], &report["badRows"]), (&json!("fails"), &json!(6)));
    sandbox.ok("check --max_bad_records=6 f.csv n:INTEGER,s").prints("load 1 row and skip 6");
}

#[cfg(unix)]
#[test]
fn the_advised_load_keeps_what_detection_would_damage() {
    let sandbox = Sandbox::new();
    sandbox.write("it's.csv", "Stock\n\nzip;größe, kg;note\n01067;1.5;\"a\nb\"\n10115;2;c\u{1}\n");
    let report = sandbox.fails("check it*.csv");
    follow(&sandbox, &report);
    assert_eq!(loaded(&sandbox), "zip,größe__kg,note\n01067,1.5,\"a\nb\"\n10115,2.0,c\u{1}\n");
}

#[cfg(unix)]
#[test]
fn a_schema_that_bq_cannot_read_inline_goes_through_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a1.csv", "id,price\n1,2.50\n");
    sandbox.write("a2.csv", "id,price\nK2,3.25\n");
    let report = sandbox.fails("check a?.csv id:INTEGER,price:NUMERIC(9,2):REQUIRED");
    follow(&sandbox, &report.prints("STRING  (not INT64)"));
    assert_eq!(loaded(&sandbox), "id,price\n1,2.5\nK2,3.25\n");
}

#[cfg(unix)]
#[test]
fn what_no_flag_mends_is_cleaned_first() {
    let sandbox = Sandbox::new();
    sandbox.write("f.csv", b"id,name\n1,Andr\xE9\n2,O\0la\n");
    let report = sandbox.fails("check f.csv").prints("NUL byte").prints("undecodable bytes");
    let cleaning = follow(&sandbox, &report.prints("loadbay clean --encoding=windows-1252 f.csv"));
    follow(&sandbox, &cleaning);
    assert_eq!(loaded(&sandbox), "id,name\n1,André\n2,Ola\n");
}

#[test]
fn reads_standard_input_gzip_and_objects() {
    let sandbox = Sandbox::new();
    sandbox.piped(EMPLOYEES, "check -").prints("DATASET.TABLE FILE 'employee_id:INTEGER");
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(b"bay;qty\n4;70\n").unwrap();
    sandbox.write("f.csv.gz", gzip.finish().unwrap());
    sandbox.ok("storage mb gs://box");
    sandbox.ok("storage cp f.csv.gz gs://box/");
    let report = sandbox.fails("check gs://box/*.gz").prints("--> gs://box/f.csv.gz:1");
    report.prints("--field_delimiter=';' DATASET.TABLE 'gs://box/*.gz' 'bay:INTEGER,qty:INTEGER'");
    // A load reads a run of slashes as one.
    sandbox.fails("check gs://box//f.csv.gz").prints("--> gs://box/f.csv.gz:1");
}

#[test]
fn a_files_text_cannot_act_on_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("f.csv", "a\u{1b}[2J.,n\n\u{1b}[2J,1\n\u{1b}[3J,2\n");
    assert!(!sandbox.fails("check f.csv").prints(r"\u{1b}[3J").stdout.contains('\u{1b}'));
}

#[test]
fn what_bigquery_lacks_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.fails("check --on_fraction=floor employees.csv").says("only BigQuery's own options");
    sandbox.fails("check --encoding=Shift_JIS employees.csv").says("does not read Shift_JIS");
    sandbox.fails("check --rejects=employees.csv employees.csv");
    assert_eq!(sandbox.read("employees.csv"), EMPLOYEES);
}

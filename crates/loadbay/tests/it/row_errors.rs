//! Bad rows as people see them.

use crate::harness::{SCHEMA, Sandbox};

/// Loads `content`, expects the failure to suggest `flag`, and checks that the flag works.
#[track_caller]
fn check_hint(content: &[u8], arguments: &str, flag: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", content);
    sandbox.fails(&format!("load d.t a.csv {arguments}")).says(&format!("`{flag}`"));
    sandbox.ok(&format!("load d.t a.csv {} {flag}", arguments.replace("--null_marker=NA", "")));
}

#[test]
fn the_line_is_shown_with_a_caret_and_each_hint_once() {
    let sandbox = Sandbox::new();
    let run =
        sandbox.fails(&format!("load --skip_leading_rows=1 d.t employees.csv {SCHEMA},end:DATE"));
    let run = run.says(
        "\
error: line 2 has 4 fields, but the schema has 5
 --> employees.csv:2 (byte 39)
  |
2 | 1,Ada,Engineering,2020-01-15
  |                             ^ no value for `end` (DATE)
hint: `--allow_jagged_rows` loads missing trailing fields as NULL
",
    );
    assert_eq!(run.stderr.matches("--allow_jagged_rows").count(), 1);
}

#[test]
fn only_the_first_few_are_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "1\n".to_owned() + &"x\n".repeat(20));
    let run =
        sandbox.fails("load d.t a.csv n:INT64").says("errors: 20;").says("lists all 20 errors");
    assert_eq!(run.stderr.matches("-->").count(), 3);
}

#[test]
fn skipped_rows_are_warnings() {
    let sandbox = Sandbox::new();
    sandbox
        .piped("1\nx\n3\n", "load --max_bad_records=1 d.t - n:INT64")
        .says("warning: line 2 has a value that is not a valid INT64")
        .says("<stdin>:2 (byte 2)")
        .says("skipped 1 bad row;")
        .says("Loaded 2 rows");
}

#[test]
fn hints_about_the_layout_work() {
    check_hint(b"report\nn\n1\n", "n:INT64 --skip_leading_rows=1", "--skip_leading_rows=2");
    check_hint(b"1;2\n", "a:INT64,b:INT64 -F ,", "--field_delimiter=';'");
    check_hint(b"\"a\"|\"b\"\n", "a,b -F ,", "--field_delimiter='|'");
    check_hint(b"1\t2\n", "a:INT64,b:INT64 -F , --allow_jagged_rows", "--field_delimiter=tab");
    check_hint(b"1,2\n", "n:INT64 -F ,", "--ignore_unknown_values");
    check_hint(b"\"a\nb\"\n", "s --noallow_quoted_newlines", "--allow_quoted_newlines");
    check_hint(b"\"5\" disk\n", "s --quote=\"", "--quote=''");
}

#[test]
fn hints_about_characters_work() {
    check_hint(b"Zo\xeb\n", "s -E UTF-8", "--encoding=ISO-8859-1");
    check_hint(b"a\0,\0b\0\n\0", "s,t", "--encoding=UTF-16LE");
    check_hint(b"ab\0cd\n", "s", "--preserve_ascii_control_characters");
}

#[test]
fn hints_about_values_work() {
    check_hint(b"1\nNA\n", "n:INT64", "--null_marker=NA");
    check_hint(b"1\n\\N\n", "n:INT64", r"--null_marker='\N'");
    check_hint(b"NA,\n", "a:INT64,b:INT64 --null_marker=NA", "--null_markers='NA,'");
    check_hint(b"01/15/2020\n", "d:DATE", "--date_format=MM/DD/YYYY");
    check_hint(b"15/01/2020\n", "d:DATE --date_format=MM/DD/YYYY", "--date_format=DD/MM/YYYY");
    check_hint(b"15.01.20 3:04 PM\n", "t:TIMESTAMP", "--timestamp_format='DD.MM.RR HH12:MI AM'");
    check_hint(
        b"15-Jan-2020 10:00:00.25\n",
        "t:DATETIME",
        "--datetime_format='DD-MON-YYYY HH24:MI:SS.FF2'",
    );
}

//! `clean`, `load --repair` and `load --rejects`.

use std::fs;

use crate::harness::Sandbox;

const DIRTY: &str = "\u{FEFF}Orders of 2020\n\nOrder no;Placed;Net;Note\n\
    1;31.01.2020;1.234,50;\"say \\\"hi\\\"\"\n\
    2;01.02.2020;NA;\"\"\n\
    broken\n\
    3;02.02.2020;7;\"two\nli\0nes\"\n\
    4;03.02.2020;0,5;\n";
const CLEAN: &str = "Order no,Placed,Net,Note\n\
    1,2020-01-31,1234.5,\"say \"\"hi\"\"\"\n\
    2,2020-02-01,,\"\"\n\
    3,2020-02-02,7,\"two\nlines\"\n\
    4,2020-02-03,0.5,\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", DIRTY);
    sandbox
}

#[test]
fn the_printed_command_loads_what_a_repairing_load_does() {
    let sandbox = sandbox();
    let run = sandbox
        .fails("clean in.csv -o 'my out.csv'")
        .says("Removed 1 NUL character.")
        .says("Mended 1 value with backslash-escaped quotes.")
        .says("Rewrote 6 values as BigQuery spells them: Placed (4), Net (2).")
        .says("5 rows: 4 written to my out.csv, 1 rejected to my out.rejects.csv");
    assert_eq!(sandbox.read("my out.csv"), CLEAN);
    assert!(sandbox.read("my out.rejects.csv").contains("\"in.csv\",6,"));

    let load = run.stdout.trim().replace("bq load", "load --exact").replace("DATASET.TABLE", "d.a");
    sandbox.ok(&load);
    sandbox.ok("load --repair --max_bad_records=1 --rejects r.csv d.b in.csv");
    assert_eq!(sandbox.rows("d.a"), CLEAN.split_once('\n').unwrap().1.replace(",7,", ",7.0,"));
    assert_eq!(sandbox.rows("d.a"), sandbox.rows("d.b"));
    assert_eq!(sandbox.read("r.csv"), sandbox.read("my out.rejects.csv"));
}

#[test]
fn streams_and_objects_are_cleaned() {
    let sandbox = sandbox();
    assert_eq!(sandbox.piped(DIRTY, "clean - -o - --max_bad_records=1").stdout, CLEAN);
    sandbox.ok("storage mb gs://box");
    sandbox.ok("storage cp in.csv gs://box/in.csv");
    assert_eq!(sandbox.ok("clean gs://box/* -o - --max_bad_records=1").stdout, CLEAN);
}

#[test]
fn all_strings_leaves_the_text_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "a,b\n31.01.2020,NA\n 7 ,x\u{FFFD};y\n");
    let flags = "--all_strings --out_delimiter=; --replace_fffd=? --schema_out s.json";
    sandbox
        .ok(&format!("clean in.csv -o out.csv {flags}"))
        .prints("';' DATASET.TABLE out.csv s.json");
    assert_eq!(sandbox.read("out.csv"), "a;b\n31.01.2020;NA\n 7 ;\"x?;y\"\n");
    assert_eq!(sandbox.read("s.json").matches("STRING").count(), 2);
    assert!(!sandbox.path("out.rejects.csv").exists());
}

#[test]
fn a_schema_sets_the_types() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "id,day\n1,31 Jan 2020\nx,2020-02-01\n3,NULL\n");
    let run = sandbox.fails("clean in.csv id:STRING(1),day:TIME -o -").says("2 rejected");
    assert_eq!(run.stdout, "id,day\n3,\n");
    let run = sandbox.fails("clean in.csv id:INTEGER,day:DATE -o -").says("line 3");
    assert_eq!(run.stdout, "id,day\n1,2020-01-31\n3,\n");
}

#[test]
fn output_is_split_at_record_ends() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "a,b\n1,x\n2,\"y\nz\"\n3,w\n");
    sandbox.ok("clean in.csv -o out.csv --max_size=16").prints("in out-00001.csv out-00002.csv;");
    assert_eq!(sandbox.read("out-00001.csv"), "a,b\n1,x\n2,\"y\nz\"\n");
    assert_eq!(sandbox.read("out-00002.csv"), "a,b\n3,w\n");
    sandbox.fails("clean in.csv -o tiny.csv --max_size=9").says("A row needs a file of 12 bytes");
    assert!(!sandbox.path("tiny-00001.csv").exists());
}

#[test]
fn the_input_is_never_overwritten() {
    let sandbox = sandbox();
    fs::hard_link(sandbox.path("in.csv"), sandbox.path("link.csv")).unwrap();
    for line in [
        "clean in.csv -o ./in.csv",
        "clean in.csv -o link.csv",
        "clean in.csv -o out.csv --rejects link.csv",
        "clean in.csv -o out.csv --schema_out in.csv",
        "load d.t in.csv --rejects in.csv",
    ] {
        sandbox.fails(line).says("never overwritten");
    }
    sandbox.fails("clean in.csv -o out.csv --rejects ./out.csv").says("named twice");
    assert_eq!(sandbox.read("in.csv"), DIRTY);
    assert!(!sandbox.path("out.csv").exists());
}

#[test]
fn a_failed_load_keeps_every_reject() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "x\n".repeat(250));
    sandbox.fails("load d.t in.csv n:INTEGER --rejects r.csv");
    assert_eq!(sandbox.read("r.csv").lines().count(), 251);
}

//! `load`: its sources, schemas and ways of writing.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::harness::{EMPLOYEES, SCHEMA, Sandbox};

#[test]
fn a_load_ends_with_one_line_and_appends() {
    let sandbox = Sandbox::with_staff();
    let run = sandbox.ok("load --skip_leading_rows=1 hr.staff employees.csv");
    let summary = format!("Loaded 3 rows ({} B) into hr.staff in ", EMPLOYEES.len());
    assert!(run.stderr.lines().last().unwrap().starts_with(&summary), "{}", run.stderr);
    assert_eq!(run.stdout, "");
    assert_eq!(sandbox.json("show hr.staff")["numRows"], "6");
}

#[test]
fn sources_are_paths_globs_gzip_and_standard_input() {
    let sandbox = Sandbox::new();
    sandbox.write("in/b.csv", "2\n");
    sandbox.write("in/a.csv", "1\n");
    sandbox.write("in/.hidden.csv", "8\n");
    sandbox.write("in/folder.csv/c.csv", "9\n");
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(b"3\n").unwrap();
    sandbox.write("c.csv.gz", gzip.finish().unwrap());
    sandbox.piped("4\n", "load d.t in/*.csv,c.csv.gz,- n:INT64").says("in 4 files");
    assert_eq!(sandbox.rows("d.t"), "1\n2\n3\n4\n");

    let errors = sandbox.fails("load d.days in/*.csv day:DATE").says("in/a.csv:1").stderr;
    assert!(!errors.split("in/a.csv:1").next().unwrap().contains("in/b.csv"), "{errors}");
}

#[test]
fn an_existing_file_is_never_a_glob_or_a_list() {
    let sandbox = Sandbox::new();
    sandbox.write("a,b.csv", "1\n");
    sandbox.write("[x].csv", "2\n");
    sandbox.write("x.csv", "9\n");
    sandbox.ok("load d.t a,b.csv n:INT64");
    sandbox.ok("load d.t [x].csv");
    assert_eq!(sandbox.rows("d.t"), "1\n2\n");
}

#[test]
fn objects_load_by_list_and_wildcard() {
    let sandbox = Sandbox::new();
    sandbox.ok("storage mb gs://files");
    for (content, name) in
        [("1", "a,b.csv"), ("2", "in/a.csv"), ("3", "in/deep/b.csv"), ("9", "in/c")]
    {
        sandbox.piped(content, &format!("storage cp - gs://files/{name}"));
    }
    sandbox.ok("load d.t gs://files/a,b.csv,gs://files/in/*.csv n:INT64");
    assert_eq!(sandbox.rows("d.t"), "1\n2\n3\n");
    sandbox.fails("load d.t gs://files/none.csv").says("Not found: URI gs://files/none.csv");
}

#[test]
fn a_source_that_cannot_be_read_creates_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.csv", "1\n");
    sandbox.fails("load d.t employees.csv,none.csv a").says("Cannot read none.csv");
    sandbox.fails("load d.t *.tsv a").says("No file matches *.tsv");
    sandbox.fails("load d.t in a").says("in is a folder").says("'in/*.csv'");
    sandbox.misused("load d.t employees.csv in/a.csv").says("join them with commas");
    sandbox.misused("load d.t a.csv b.csv c.csv").says("join them with commas");
    sandbox.misused("load d.t employees.csv, a").says("empty entry");
    sandbox.misused("load d.t -,- a").says("only once");
    sandbox.misused("load d.t employees.csv,gs://files/a.csv a").says("Mixing");
    sandbox.misused("load d.t ftp://files/a.csv a").says("ftp:// is not supported");
    sandbox.fails("load --source_format=ORC d.t employees.csv a").says("ORC");
    assert_eq!(sandbox.json("ls"), json!([]));
}

#[test]
fn a_shown_schema_is_a_schema_file() {
    let sandbox = Sandbox::with_staff();
    sandbox.write("schema.json", sandbox.ok("show --schema --format=prettyjson hr.staff").stdout);
    sandbox.ok("load --skip_leading_rows=1 hr.copy employees.csv schema.json");
    assert_eq!(sandbox.json("show --schema hr.copy"), sandbox.json("show --schema hr.staff"));

    sandbox.fails("load hr.copy employees.csv none.json").says("schema file none.json");
    sandbox.write("broken.json", "[{");
    sandbox.fails("load hr.copy employees.csv broken.json").says("broken.json");
}

#[test]
fn without_detection_a_new_table_needs_a_schema() {
    let refusal = "No schema specified on job or table.";
    Sandbox::new().fails("load --noautodetect hr.other employees.csv").says(refusal);
}

#[test]
fn dispositions() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "1\n");
    sandbox.write("b.csv", "2\n");
    sandbox.ok("mk d");
    sandbox.fails("load --create_disposition=create_never d.t a.csv n:INT64").says("Not found");
    sandbox.ok("load --write_disposition=WRITE_EMPTY d.t a.csv n:INT64");
    sandbox.fails("load --write_disposition=WRITE_EMPTY d.t b.csv").says("Already Exists");
    sandbox.fails("load --replace d.t employees.csv m:INT64");
    assert_eq!(sandbox.json("head d.t"), json!([{"n": "1"}]));
    sandbox.ok("load --replace_data d.t b.csv").says("Replaced d.t with 1 row");
    assert_eq!(sandbox.json("head d.t"), json!([{"n": "2"}]));
    sandbox.ok("load --replace d.t a.csv m:STRING");
    assert_eq!(sandbox.json("head d.t"), json!([{"m": "1"}]));
}

#[test]
fn a_new_column_needs_its_option() {
    let sandbox = Sandbox::with_staff();
    sandbox.write("more.csv", "4,Edsger,Research,2022-02-02,NL\n");
    let line = format!("load hr.staff more.csv {SCHEMA},country");
    let option = "--schema_update_option=ALLOW_FIELD_ADDITION";
    sandbox.fails(&line).says("Cannot add fields (field: country)").says(option);
    sandbox.ok(&format!("{line} {option}"));
    assert!(sandbox.rows("hr.staff").ends_with("2021-03-22,\n4,Edsger,Research,2022-02-02,NL\n"));
}

#[test]
fn options_reach_the_reader() {
    let sandbox = Sandbox::new();
    sandbox.write("a.tsv", b"at\tname\tn\tday\n2020-01-15 09:00\t|Zo\xeb\t1|\tNA\t\n");
    sandbox.ok(
        "load d.t a.tsv name,n:INT64,day:DATE,at:TIMESTAMP -F tab -E ISO-8859-1 --quote=| \
         --null_markers=NA, --skip_leading_rows=1 --source_column_match=name --time_zone=Asia/Tokyo",
    );
    assert_eq!(
        sandbox.json("query 'SELECT name, n, day, CAST(`at` AS STRING) AS utc FROM d.t'"),
        json!([{"name": "Zoë\t1", "n": null, "day": null, "utc": "2020-01-15 00:00:00+00"}])
    );
}

#[test]
fn a_location_places_a_new_dataset_and_checks_an_old_one() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "1\n");
    sandbox.fails("--location=US load d.t a.csv n:DATE");
    sandbox.ok("--location=EU load d.t a.csv n:INT64");
    assert_eq!(sandbox.json("show d")["location"], "EU");
    sandbox.ok("--location=eu load d.t a.csv");
    sandbox.fails("--location=US load d.t a.csv").says("not found in location US");
}

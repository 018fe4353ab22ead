//! Parquet, Avro and ORC. The files, and the values expected of them, come from
//! `crates/load/samples/write.py`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::json::{columns, rows};

fn with_samples() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("../load/samples").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() {
            fs::copy(&path, sandbox.path("").join(path.file_name().unwrap())).unwrap();
        }
    }
    sandbox
}

fn people() -> Value {
    json!([
        {
            "id": "1", "full_name": "Zoë", "score": "1.5", "price": "-12.3", "day": "2024-02-29",
            "seen": "2024-02-29 01:02:03.456000", "blob": "/wA=", "home": {"city": "Oslo", "zip": "150"},
            "tags": ["a", "b"], "counts": [{"key": "x", "value": "1"}],
        },
        {
            "id": "2", "full_name": null, "score": null, "price": null, "day": null,
            "seen": "0001-01-02 00:00:00", "blob": null, "home": null, "tags": [], "counts": [],
        },
    ])
}

#[test]
fn parquet() {
    let sandbox = with_samples();
    let flags = "--parquet_enable_list_inference --parquet_map_target_type=ARRAY_OF_STRUCT";
    sandbox.ok(&format!("load {flags} d.t people.parquet"));
    assert_eq!(rows(&sandbox, "d.t"), people());

    sandbox.ok("load d.plain people.parquet").says("parquet_enable_list_inference");
    let first = rows(&sandbox, "d.plain")[0].take();
    assert_eq!(first["tags"], json!({"list": [{"element": "a"}, {"element": "b"}]}));
    assert_eq!(first["counts"], json!({"key_value": [{"key": "x", "value": "1"}]}));

    sandbox.ok("load d.old int96.parquet");
    assert_eq!(sandbox.rows("d.old"), "0001-01-02 00:00:00\n2024-02-29 01:02:03.456000\n");
}

#[test]
fn an_append_takes_the_tables_types() {
    let sandbox = with_samples();
    sandbox.ok("mk d");
    sandbox.ok("mk d.t id:FLOAT,seen:DATETIME,other");
    sandbox.fails("load d.t people.parquet").says("Cannot add fields (field: full_name)");
    sandbox.ok("load --ignore_unknown_values d.t people.parquet");
    assert_eq!(sandbox.rows("d.t"), "1.0,2024-02-29T01:02:03.456000,\n2.0,0001-01-02T00:00:00,\n");
    sandbox.fails("load d.u people.parquet id:INTEGER").says("No such field: full name.");
    sandbox
        .fails("load --ignore_unknown_values d.u people.parquet id:DATE")
        .says("Field id has type INTEGER in the file, which cannot be loaded as DATE.");
}

#[test]
fn no_value_changes_silently() {
    let sandbox = with_samples();
    let load =
        "load --replace --ignore_unknown_values --parquet_enable_list_inference d.t edges.parquet";
    for (column, why) in [
        ("unsigned:INTEGER", "9223372036854775808 is out of range of INT64"),
        ("nanos:TIMESTAMP", "digits beyond microseconds"),
        ("fine:NUMERIC", "Invalid NUMERIC value: -0.000000000001"),
        ("day:DATE", "out of range of DATE"),
        ("raw:STRING", "not valid UTF-8"),
        ("text:STRING(2)", "maximum length 2"),
        ("long:FLOAT", "9007199254740993 has more digits"),
        ("holes:INTEGER:REPEATED", "cannot hold a NULL"),
        ("maybe:BOOL:REQUIRED", "Required field maybe cannot be null"),
    ] {
        sandbox
            .fails(&format!("{load} {column}"))
            .says(why)
            .says("row_number: 2 File: edges.parquet");
    }
    sandbox.ok(&format!("{load} nanos:INTEGER,fine:BIGNUMERIC"));
    assert_eq!(sandbox.rows("d.t"), "1000,0.5\n1001,-0.000000000001\n");
    sandbox.ok(&format!("{load} --exact nanos:TIMESTAMP"));
    assert_eq!(sandbox.rows("d.t"), "1970-01-01 00:00:00.000001\n".repeat(2));
}

#[test]
fn avro() {
    let sandbox = with_samples();
    sandbox.ok("load --use_avro_logical_types d.t people.avro");
    let expected = json!([
        {
            "id": "1", "key": "00000000-0000-0000-0000-0000000000ab",
            "suit": "BLACK", "price": "-12.3", "clock": "01:02:03",
            "seen": "2024-02-29 01:02:03.456000", "home": {"city": "Oslo"}, "tags": ["a", "b"],
            "counts": [{"key": "x", "value": "1"}], "either": {"long_value": null, "string_value": "one"},
        },
        {
            "id": "2", "key": "00000000-0000-0000-0000-000000000000",
            "suit": "RED", "price": null, "clock": null,
            "seen": "1970-01-01 00:00:00", "home": null, "tags": [], "counts": [], "either": null,
        },
    ]);
    assert_eq!(rows(&sandbox, "d.t"), expected);

    sandbox.ok("load --decimal_target_types=STRING d.u people.avro").says("use_avro_logical_types");
    let types = [
        "id INT64 REQUIRED",
        "key STRING REQUIRED",
        "suit STRING REQUIRED",
        "price STRING",
        "clock INT64",
    ];
    assert_eq!(columns(&sandbox, "d.u")[..5], types);
    sandbox.ok("query --format=csv 'SELECT price, clock FROM d.u'").prints("-12.30,3723000");
}

#[test]
fn orc() {
    let sandbox = with_samples();
    sandbox.ok("load d.t people.orc");
    assert_eq!(rows(&sandbox, "d.t"), people());
    sandbox.fails("load d.u nanos.orc").says("digits beyond microseconds");
    for name in ["1969.orc", "1969-2049.orc", "1969-half.orc"] {
        let refusal = "error message: Column seen has a timestamp before 1970 with a fraction";
        sandbox.fails(&format!("load d.u {name}")).says(refusal);
    }
    sandbox.ok("load d.old 1874.orc");
    assert_eq!(sandbox.rows("d.old"), "1874-12-07 18:40:00\n1970-01-01 00:00:01.500000\n");
    sandbox.ok("load --exact d.u nanos.orc");
    assert_eq!(sandbox.rows("d.u"), "1970-01-01 00:00:00.000001\n".repeat(2));
    sandbox.fails("load --max_bad_records=1 d.t people.orc").says("ORC, max_bad_records is not");
}

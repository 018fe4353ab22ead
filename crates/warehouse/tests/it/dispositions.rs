use loadbay_api::{Backend, Table, TablePatch};
use serde_json::{Value, json};

use crate::fixture::*;

const COLUMNS: &str = "id:INTEGER:REQUIRED,name:STRING";

fn with_one_row() -> Fixture {
    let fixture = Fixture::new();
    fixture.load_ok("1,oak\n", COLUMNS, json!({}));
    fixture
}

fn write(disposition: &str) -> Value {
    json!({"writeDisposition": disposition})
}

fn allow(option: &str) -> Value {
    json!({"schemaUpdateOptions": [option]})
}

#[test]
fn an_append_matches_columns_by_name() {
    let fixture = with_one_row();
    fixture.load_ok("2,elm\n", "", json!({}));
    fixture.load_ok("ash,3\n", "NAME:STRING,id:INTEGER:REQUIRED", json!({}));
    fixture.load_ok("4\n", "id:INTEGER:REQUIRED", write("WRITE_APPEND"));
    assert_eq!(fixture.rows(), ["1,oak", "2,elm", "3,ash", "4,NULL"]);
    assert_eq!(fixture.table().schema, Some(schema(COLUMNS)));
}

#[test]
fn a_schema_that_differs_fails_in_bigquerys_words() {
    let fixture = with_one_row();
    for (columns, detail) in [
        ("id:STRING:REQUIRED", "Field id has changed type from INTEGER to STRING"),
        ("id:INTEGER:REQUIRED,age:INTEGER", "Cannot add fields (field: age)"),
        ("id:INTEGER", "Field id has changed mode from REQUIRED to NULLABLE"),
        (
            "id:INTEGER:REQUIRED,name:STRING:REQUIRED",
            "Field name has changed mode from NULLABLE to REQUIRED",
        ),
        ("name:STRING", "Field id is missing in new schema"),
    ] {
        for disposition in ["WRITE_APPEND", "WRITE_TRUNCATE_DATA"] {
            // The rows are bad too, which shows that the schema is compared before they are read.
            let message = fixture.load_err("a,b,c\n", columns, write(disposition));
            assert_eq!(message, format!("Provided Schema does not match Table p:d.t. {detail}"));
        }
    }
}

#[test]
fn fields_are_added_last_and_only_if_nullable() {
    let fixture = with_one_row();
    let add = || allow("ALLOW_FIELD_ADDITION");
    let message = fixture.load_err("9,2\n", "age:INTEGER:REQUIRED,id:INTEGER:REQUIRED", add());
    assert!(message.ends_with("Cannot add required fields to an existing schema. (field: age)"));

    fixture.load_ok("9,2\n", "age:INTEGER,id:INTEGER:REQUIRED", add());
    assert_eq!(fixture.table().schema, Some(schema(&format!("{COLUMNS},age:INTEGER"))));
    assert_eq!(fixture.rows(), ["1,oak,NULL", "2,NULL,9"]);
}

#[test]
fn a_required_field_is_relaxed_if_nullable_or_absent() {
    for (csv, columns) in [(",elm\n", "id:INTEGER,name"), ("elm\n", "name")] {
        let fixture = with_one_row();
        fixture.load_ok(csv, columns, allow("ALLOW_FIELD_RELAXATION"));
        assert_eq!(fixture.table().schema, Some(schema("id:INTEGER,name")));
        assert_eq!(fixture.rows(), ["1,oak", "NULL,elm"]);
    }
}

#[test]
fn schema_updates_are_refused_where_they_mean_nothing() {
    let fixture = with_one_row();
    for disposition in ["WRITE_TRUNCATE", "WRITE_EMPTY"] {
        let mut options = allow("ALLOW_FIELD_ADDITION");
        options["writeDisposition"] = disposition.into();
        let refusal = fixture.submit(&config(COLUMNS, options)).unwrap_err();
        assert!(refusal.message.starts_with("Schema update options should only be specified"));
    }
}

#[test]
fn a_tables_parameters_bind_the_rows_appended_to_it() {
    let fixture = Fixture::new();
    fixture.load_ok("oak,1.25\n", "name:STRING(3),cost:NUMERIC(4,2)", json!({}));
    fixture.load_ok("elm,2.5\n", "name:STRING,cost:NUMERIC(3,1)", json!({}));
    for csv in ["birch,1\n", "ash,100\n"] {
        let message = fixture.load_err(csv, "name:STRING,cost:NUMERIC", json!({}));
        assert!(message.contains("too many errors"), "{message}");
    }
    let message = fixture.load_err("birch\n", "name:STRING(9)", json!({}));
    assert!(message.ends_with("Field name has changed type from STRING(3) to STRING(9)"));
    assert_eq!(fixture.rows(), ["oak,1.25", "elm,2.5"]);
}

#[test]
fn truncate_replaces_rows_and_schema_and_keeps_the_rest() {
    let fixture = with_one_row();
    let (description, expiration_time) = (Some("Trees".to_owned()), Some(START + HOUR));
    let patch = TablePatch {
        description: description.clone(),
        expiration_time: Some(expiration_time),
        ..TablePatch::default()
    };
    fixture.warehouse.patch_table(&table(), &patch).unwrap();
    fixture.advance(1);

    fixture.load_ok("x,true\n", "id:STRING,ok:BOOLEAN", write("WRITE_TRUNCATE"));
    assert_eq!(fixture.rows(), ["x,true"]);
    let table = fixture.table();
    assert_eq!(table.schema, Some(schema("id:STRING,ok:BOOLEAN")));
    assert_eq!((table.description, table.expiration_time), (description, expiration_time));
    assert_eq!((table.creation_time, table.last_modified_time), (Some(START), Some(START + 1)));
}

#[test]
fn truncate_data_replaces_only_the_rows() {
    let fixture = with_one_row();
    fixture.load_ok("2\n", "id:INTEGER:REQUIRED", write("WRITE_TRUNCATE_DATA"));
    assert_eq!(fixture.rows(), ["2,NULL"]);
    assert_eq!(fixture.table().schema, Some(schema(COLUMNS)));
}

#[test]
fn write_empty_needs_a_table_without_rows() {
    let fixture = with_one_row();
    assert_eq!(
        fixture.load_err("2,elm\n", "", write("WRITE_EMPTY")),
        "Already Exists: Table p:d.t"
    );
    fixture.load_ok("", "", write("WRITE_TRUNCATE"));
    fixture.load_ok("2,elm\n", "", write("WRITE_EMPTY"));
    assert_eq!(fixture.rows(), ["2,elm"]);
}

#[test]
fn create_never_needs_a_table_though_not_its_columns() {
    let fixture = Fixture::new();
    let never = || json!({"createDisposition": "CREATE_NEVER"});
    assert_eq!(fixture.load_err("1,oak\n", COLUMNS, never()), "Not found: Table p:d.t");

    fixture
        .warehouse
        .insert_table(&Table { table_reference: table(), ..Table::default() })
        .unwrap();
    let refusal = fixture.submit(&config("", never())).unwrap_err();
    assert_eq!(refusal.message, "No schema specified on job or table.");
    fixture.load_ok("1,oak\n", COLUMNS, never());
    assert_eq!(fixture.table().schema, Some(schema(COLUMNS)));
}

//! Datasets, tables, rows and buckets, apart from jobs.

use std::io;

use loadbay_api::{Backend, Bucket, Dataset, DatasetPatch, StorageUri, Table, TablePatch};
use loadbay_schema::{DatasetRef, Reason};
use serde_json::json;

use crate::fixture::*;

#[test]
fn a_dataset_is_checked_and_keeps_its_location() {
    let Fixture { warehouse, .. } = &Fixture::new();
    let good = Dataset {
        dataset_reference: DatasetRef::new("p", "a"),
        location: Some("US-Central1".into()),
        ..Dataset::default()
    };
    for bad in [
        Dataset { dataset_reference: DatasetRef::new("p", "a-b"), ..good.clone() },
        Dataset { location: Some("the moon".into()), ..good.clone() },
        Dataset { default_table_expiration_ms: Some(HOUR - 1), ..good.clone() },
        Dataset { default_table_expiration_ms: Some(i64::MAX), ..good.clone() },
        Dataset { description: Some("x".repeat(16_385)), ..good.clone() },
    ] {
        assert_eq!(warehouse.insert_dataset(&bad).unwrap_err().reason, Reason::Invalid);
    }
    warehouse.insert_dataset(&good).unwrap();
    assert_eq!(warehouse.insert_dataset(&good).unwrap_err().message, "Already Exists: Dataset p:a");
    let datasets = warehouse.list_datasets("p").unwrap();
    let locations: Vec<_> = datasets.into_iter().flat_map(|dataset| dataset.location).collect();
    assert_eq!(locations, ["us-central1", "US"]);
}

#[test]
fn a_loaded_table_takes_the_default_expiration_of_its_time() {
    let fixture = Fixture::new();
    let set_default = |span| {
        let patch =
            DatasetPatch { default_table_expiration_ms: Some(span), ..DatasetPatch::default() };
        fixture.warehouse.patch_dataset(&dataset(), &patch).unwrap().default_table_expiration_ms
    };
    assert_eq!(set_default(HOUR), Some(HOUR));
    fixture.load_ok("old\n", "name", json!({}));
    assert_eq!(set_default(0), None);
    assert_eq!(fixture.table().expiration_time, Some(START + HOUR));

    fixture.advance(HOUR);
    assert_eq!(fixture.warehouse.get_table(&table()).unwrap_err().reason, Reason::NotFound);
    fixture.load_ok("1\n", "n:INTEGER", json!({}));
    assert_eq!((fixture.rows(), fixture.table().expiration_time), (vec!["1".into()], None));
}

#[test]
fn an_expiration_in_the_past_is_refused() {
    let fixture = Fixture::new();
    let in_seconds = Some((START + HOUR) / 1000);
    let new = Table { table_reference: table(), expiration_time: in_seconds, ..Table::default() };
    assert_eq!(fixture.warehouse.insert_table(&new).unwrap_err().reason, Reason::Invalid);

    fixture.load_ok("kept\n", "name", json!({}));
    let patch = TablePatch { expiration_time: Some(in_seconds), ..TablePatch::default() };
    assert_eq!(
        fixture.warehouse.patch_table(&table(), &patch).unwrap_err().reason,
        Reason::Invalid
    );
    assert_eq!(fixture.rows(), ["kept"]);
}

#[test]
fn a_patch_may_only_widen_a_schema() {
    let fixture = Fixture::new();
    fixture.load_ok("1,oak\n", "id:INTEGER:REQUIRED,name:STRING(3)", json!({}));
    let patch = |columns| {
        let patch = TablePatch { schema: Some(schema(columns)), ..TablePatch::default() };
        fixture.warehouse.patch_table(&table(), &patch)
    };
    for (columns, ending) in [
        ("id:INTEGER", "Field name is missing in new schema"),
        ("id:FLOAT,name", "Field id has changed type from INTEGER to FLOAT"),
        ("id:INTEGER,name:STRING(2)", "Field name has changed type from STRING(3) to STRING(2)"),
        ("id:INTEGER,name:STRING:REQUIRED", "changed mode from NULLABLE to REQUIRED"),
        ("id:INTEGER,name,age:INTEGER:REQUIRED", "existing schema. (field: age)"),
    ] {
        let message = patch(columns).unwrap_err().message;
        assert!(message.ends_with(ending), "{message}");
    }
    patch("name,age:INTEGER,id:INTEGER").unwrap();
    assert_eq!(fixture.rows(), ["oak,NULL,1"]);
}

#[test]
fn rows_are_listed_from_any_offset_across_files() {
    let fixture = Fixture::new();
    for part in [0..3, 3..3000, 3000..3002] {
        fixture.load_ok(&String::from_iter(part.map(|n| format!("{n}\n"))), "n:INTEGER", json!({}));
    }
    for (start, count) in [(0, 0), (0, 2), (2, 2), (1500, 1501), (3001, u64::MAX), (u64::MAX, 1)] {
        let expected = (start..3002).take(count as usize).map(|n| n.to_string());
        let found = lines(fixture.warehouse.list_rows(&table(), start, count).unwrap());
        assert_eq!(found, Vec::from_iter(expected));
    }
}

#[test]
fn every_type_is_listed_as_it_was_loaded() {
    let fixture = Fixture::new();
    let columns = "a:STRING,b:BYTES,c:INTEGER,d:FLOAT,e:NUMERIC,f:BIGNUMERIC,g:BOOLEAN,h:DATE,\
                   i:TIME,j:DATETIME,k:TIMESTAMP,l:JSON";
    let row = "é,/wA=,-9223372036854775808,0.1,-1.000000001,\
               578960446186580977117854925043439539266.34992332820282019728792003956564819967,\
               true,0001-01-01,23:59:59.999999,9999-12-31T23:59:59,2020-01-15 08:00:00,[1]";
    fixture.load_ok(&format!("{row}\n,,,,,,,,,,,\n"), columns, json!({}));
    assert_eq!(fixture.rows(), [row, &["NULL"; 12].join(",")]);
}

#[test]
fn objects_are_stored_listed_and_removed() {
    let fixture = Fixture::new();
    let warehouse = &fixture.warehouse;
    ["a/1", "a/2", "b"].iter().for_each(|name| fixture.put(name, name));
    let listing = warehouse.list_objects(&StorageUri::new("box", ""), Some("/")).unwrap();
    let (object, content) = warehouse.read_object(&StorageUri::new("box", "b")).unwrap();
    assert_eq!((object.size, object.updated.as_millisecond()), (1, START));
    assert_eq!((listing.items, listing.prefixes), (vec![object], vec!["a/".into()]));
    assert_eq!(io::read_to_string(content).unwrap(), "b");

    assert_eq!(warehouse.delete_bucket("box").unwrap_err().reason, Reason::ResourceInUse);
    for name in ["a/1", "a/2", "b"] {
        warehouse.delete_object(&StorageUri::new("box", name)).unwrap();
    }
    warehouse.delete_bucket("box").unwrap();
    let gone = warehouse.list_objects(&StorageUri::new("box", ""), None);
    assert_eq!(gone.unwrap_err().reason, Reason::NotFound);
}

#[test]
fn bucket_and_object_names_are_checked() {
    let Fixture { warehouse, .. } = &Fixture::new();
    let bucket = warehouse.insert_bucket("p", &Bucket { name: "Box".into(), ..Bucket::default() });
    assert_eq!(bucket.unwrap_err().reason, Reason::Invalid);
    let object = warehouse.insert_object(&StorageUri::new("box", ""), &mut io::empty());
    assert_eq!(object.unwrap_err().reason, Reason::Invalid);
}

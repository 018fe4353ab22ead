use std::fs;

use loadbay_schema::Reason;
use loadbay_store::{JobFilter, JobState};

use crate::fixture::{Fixture, append, contents, dataset, read, schema, table};

/// What format 1 held after a load of one object into a table.
const FORMAT_1_ROWS: &str = r#"
    PRAGMA user_version = 1;
    INSERT INTO snapshot VALUES (1, 1700000000000);
    INSERT INTO dataset (id, project, name, location, options, created, modified, begin_snapshot)
    VALUES (1, 'p', 'd', 'EU', '{"description":"sales"}', 1, 1, 1);
    INSERT INTO user_table (id, dataset_id, name, options, last_column_id, created, modified,
                            begin_snapshot)
    VALUES (1, 1, 't', '{"description":"orders","external":null}', 1, 1, 1, 1);
    INSERT INTO table_schema (table_id, schema, column_ids, begin_snapshot)
    VALUES (1, '{"fields":[{"name":"a","type":"STRING","mode":"NULLABLE"}]}', '[1]', 1);
    INSERT INTO data_file (table_id, path, row_count, logical_bytes, file_bytes, begin_snapshot,
                           columns)
    VALUES (1, 'tables/old.parquet', 1, 8, 3, 1,
            '[{"id":1,"nulls":0,"logical_bytes":8,"range":null}]');
    INSERT INTO bucket VALUES ('box', 'p', 'EU', '{}', 1, 1, 1);
    INSERT INTO object (bucket, name, path, size, crc32c, md5, attributes, created, updated,
                        begin_snapshot)
    VALUES ('box', 'f.csv', 'objects/old', 3, 0, zeroblob(16), '{}', 1, 1, 1);
    INSERT INTO job (project, name, state, created, ended, record)
    VALUES ('p', 'j', 'done', 1, 2, 'loaded');
"#;

#[test]
fn a_folder_of_format_1_opens_whole_and_takes_routines() {
    let fixture = Fixture::new();
    for directory in ["tables", "objects", "locks"] {
        fs::create_dir_all(fixture.path().join(directory)).unwrap();
    }
    fs::write(fixture.path().join("tables/old.parquet"), "one").unwrap();
    fs::write(fixture.path().join("objects/old"), "csv").unwrap();
    let catalog = [include_str!("../../src/migrations/1.sql"), FORMAT_1_ROWS].concat();
    fixture.sqlite().execute_batch(&catalog).unwrap();

    let store = fixture.open();
    append(&store, "t", "two");
    let found = store.read(|catalog| catalog.dataset(&dataset())).unwrap();
    assert_eq!((&*found.location, found.options.description.as_deref()), ("EU", Some("sales")));
    let old = store.read(|catalog| catalog.table(&table("t"))).unwrap();
    assert_eq!(old.options.description.as_deref(), Some("orders"));
    assert_eq!((old.schema, old.options.view), (schema("a"), None));
    assert_eq!(store.read(|catalog| contents(catalog, "t")).unwrap(), ["one", "two"]);
    let object = store.read(|catalog| catalog.find_object("box", "f.csv")).unwrap().unwrap();
    assert_eq!(read(&object.path), "csv");
    let jobs = store.jobs("p", JobFilter::default(), 9).unwrap();
    assert_eq!((jobs.len(), jobs[0].state, &*jobs[0].record), (1, JobState::Done, "loaded"));

    store.write(|commit| commit.put_routine(&found, "f", "x + 1")).unwrap();
    store.write(|commit| commit.drop_table(commit.table(&table("t"))?)).unwrap();
    let refusal = store.write(|commit| commit.drop_dataset(&found, false)).unwrap_err();
    assert_eq!(refusal.reason, Reason::ResourceInUse);
    let routines = store.read(|catalog| catalog.routines(&found)).unwrap();
    assert_eq!(routines[0].definition, "x + 1");
}

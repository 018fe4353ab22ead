use loadbay_schema::{Bound, ColumnStatistics, Reason, StoredFile};
use loadbay_store::{DatasetOptions, Store, TableOptions, TableSize};

use crate::fixture::*;

fn create_expiring_dataset(store: &Store) {
    let options = DatasetOptions { default_table_expiration: Some(HOUR), ..Default::default() };
    store.write(|commit| commit.create_dataset(&dataset(), "EU", &options)).unwrap();
}

fn names(store: &Store) -> Vec<String> {
    let tables = store.read(|catalog| catalog.tables(&catalog.dataset(&dataset())?)).unwrap();
    tables.into_iter().map(|table| table.reference.table_id).collect()
}

#[test]
fn one_handle_sees_what_another_commits() {
    let fixture = Fixture::new();
    let (first, second) = (fixture.open(), fixture.open());
    append(&first, "t", "one");
    append(&second, "t", "three");
    assert_eq!(first.read(|catalog| contents(catalog, "t")).unwrap(), ["one", "three"]);
    let size = second.read(|catalog| catalog.table_size(&catalog.table(&table("t"))?));
    assert_eq!(size, Ok(TableSize { rows: 2, logical_bytes: 16, file_bytes: 8 }));
}

#[test]
fn a_table_is_gone_at_its_expiration() {
    let fixture = Fixture::new();
    let store = fixture.open();
    create_expiring_dataset(&store);
    append(&store, "t", "old");
    fixture.advance(HOUR - 1);
    assert_eq!(names(&store), ["t"]);

    fixture.advance(1);
    assert_eq!(names(&store), [""; 0]);
    let error = store.read(|catalog| catalog.table(&table("t"))).unwrap_err();
    assert_eq!(error.message, "Not found: Table p:d.t");

    append(&store, "t", "new");
    assert_eq!(store.read(|catalog| contents(catalog, "t")).unwrap(), ["new"]);
    let recreated = store.read(|catalog| catalog.table(&table("t"))).unwrap();
    assert_eq!(recreated.options.expires, Some(START + 2 * HOUR));
}

#[test]
fn a_stated_expiration_beats_the_default_and_can_be_lifted() {
    let fixture = Fixture::new();
    let store = fixture.open();
    create_expiring_dataset(&store);
    append(&store, "default", "");
    append(&store, "lifted", "");
    store
        .write(|commit| {
            let later = TableOptions { expires: Some(START + WEEK), ..Default::default() };
            commit.create_table(&commit.dataset(&dataset())?, "stated", &schema("a"), &later)?;
            commit.set_table_options(&mut commit.table(&table("lifted"))?, TableOptions::default())
        })
        .unwrap();
    fixture.advance(HOUR);
    assert_eq!(names(&store), ["lifted", "stated"]);
}

#[test]
fn only_unexpired_tables_keep_a_dataset_in_use() {
    let fixture = Fixture::new();
    let store = fixture.open();
    create_expiring_dataset(&store);
    append(&store, "t", "");
    let drop = || store.write(|commit| commit.drop_dataset(&commit.dataset(&dataset())?, false));
    assert_eq!(drop().unwrap_err().reason, Reason::ResourceInUse);
    fixture.advance(HOUR);
    drop().unwrap();
    assert_eq!(store.read(|catalog| catalog.datasets("p")).unwrap(), []);
}

#[test]
fn replaced_files_are_kept_for_a_week() {
    let fixture = Fixture::new();
    append(&fixture.open(), "t", "old");
    fixture.advance(HOUR);
    replace(&fixture.open(), "t", "new");
    fixture.advance(WEEK - 1);
    fixture.open();
    assert_eq!(fixture.count("tables"), 2);

    fixture.advance(1);
    let store = fixture.open();
    assert_eq!(fixture.count("tables"), 1);
    append(&store, "t", "newer");
    assert_eq!(store.read(|catalog| contents(catalog, "t")).unwrap(), ["new", "newer"]);
}

#[test]
fn the_week_counts_from_an_expiration_that_nobody_saw() {
    let fixture = Fixture::new();
    create_expiring_dataset(&fixture.open());
    append(&fixture.open(), "t", "");
    fixture.advance(HOUR + WEEK);
    fixture.open();
    assert_eq!(fixture.count("tables"), 0);
}

#[test]
fn a_dropped_dataset_leaves_nothing_after_a_week() {
    let fixture = Fixture::new();
    let store = fixture.open();
    append(&store, "t", "");
    store.write(|commit| commit.drop_dataset(&commit.dataset(&dataset())?, true)).unwrap();
    fixture.advance(WEEK);
    fixture.open();
    assert_eq!(fixture.count("tables"), 0);
    for relation in ["snapshot", "dataset", "user_table", "table_schema", "data_file", "work"] {
        let sql = format!("SELECT count(*) FROM {relation}");
        assert_eq!(fixture.sqlite().query_row(&sql, [], |row| row.get(0)), Ok(0), "{relation}");
    }
}

#[test]
fn files_follow_their_columns_through_schema_changes() {
    let fixture = Fixture::new();
    let store = fixture.open();
    append(&store, "t", "");
    let positions_under = |text| {
        let files = store.write(|commit| {
            let mut table = commit.table(&table("t"))?;
            commit.set_schema(&mut table, schema(text))?;
            commit.table_files(&commit.table(&table.reference)?)
        });
        files.unwrap().remove(0).positions
    };
    assert_eq!(positions_under("b,A"), [None, Some(0)]);
    assert_eq!(positions_under("b"), [None]);
    assert_eq!(positions_under("a,b"), [None, None], "a dropped column's values must not return");
}

#[test]
fn statistics_are_kept_exactly() {
    let fixture = Fixture::new();
    let store = fixture.open();
    append(&store, "t", "");
    let work = store.start_writing(None).unwrap();
    let ranges = [
        Some((Bound::Integer(i128::MIN), Bound::Integer(i128::MAX))),
        Some((Bound::Float(f64::NEG_INFINITY), Bound::Float(0.1 + 0.2))),
        Some((Bound::Bytes(vec![]), Bound::Bytes(vec![0xFF, 0]))),
        None,
    ];
    let columns = ranges.map(|range| ColumnStatistics { nulls: 1, logical_bytes: 2, range });
    let file = StoredFile { columns: columns.into(), ..write_file(&work, "") };
    let stored = work.commit(|commit| {
        let mut table = commit.table(&table("t"))?;
        commit.set_schema(&mut table, schema("a,n:NUMERIC,f:FLOAT,b:BYTES"))?;
        commit.append(
            &mut table,
            &schema("n:NUMERIC,f:FLOAT,b:BYTES,a"),
            std::slice::from_ref(&file),
        )?;
        commit.table_files(&table)
    });
    let stored = stored.unwrap().remove(1);
    assert_eq!(stored.file, file);
    assert_eq!(stored.positions, [Some(3), Some(0), Some(1), Some(2)]);
}

use std::collections::BTreeSet;
use std::thread;

use loadbay_warehouse::{StreamOptions, StreamedRow};

use super::tick;
use crate::fixture::{Fixture, HOUR, lines, table};

impl Fixture {
    /// Each number is a commit of its own.
    fn stream(&self, numbers: impl IntoIterator<Item = i64>) {
        for n in numbers {
            let row = StreamedRow { insert_id: None, json: &format!(r#"{{"n": {n}}}"#) };
            let refused = self.warehouse.insert_rows(&table(), &[row], StreamOptions::default());
            assert_eq!(refused, Ok(Vec::new()));
        }
    }

    fn file_count(&self) -> usize {
        let (_, layout) = self.warehouse.page_of_rows(&table(), 0, 0, None).unwrap();
        BTreeSet::from_iter(layout.files_before(u64::MAX)).len()
    }
}

#[test]
fn merging_changes_neither_the_table_nor_its_past() {
    let fixture = Fixture::at("2024-01-01T00:00Z");
    fixture.execute("CREATE TABLE t (n INT64)");
    fixture.stream([5, 3, 4]);
    fixture.advance(HOUR);
    fixture.execute("ALTER TABLE t ADD COLUMN note STRING");
    fixture.stream([1, 2]);
    let partitions = "SELECT last_modified_time FROM d.INFORMATION_SCHEMA.PARTITIONS";
    let state = || (fixture.rows(), fixture.table().last_modified_time, fixture.select(partitions));
    let before = state();

    fixture.tick_at("2024-01-01T02:00Z");
    assert_eq!(fixture.file_count(), 1);
    assert_eq!(state(), before);
    let past = "SELECT * FROM t FOR SYSTEM_TIME AS OF TIMESTAMP '2024-01-01 00:30:00Z' ORDER BY n";
    assert_eq!(fixture.select(past), ["3", "4", "5"]);
}

#[test]
fn partitions_stay_apart_and_clustered() {
    let fixture = Fixture::new();
    fixture.execute(
        "CREATE TABLE t (n INT64) PARTITION BY RANGE_BUCKET(n, GENERATE_ARRAY(0, 20, 10)) CLUSTER BY n",
    );
    fixture.stream([4, 14, 2, 12, 3, 13, 1, 11]);
    tick(&fixture.warehouse);
    assert_eq!(fixture.file_count(), 2);
    assert_eq!(fixture.rows(), ["1", "2", "3", "4", "11", "12", "13", "14"]);
}

#[test]
fn every_type_survives_and_so_do_renamed_dropped_and_added_columns() {
    let fixture = Fixture::new();
    let values = r#"1 AS n, 'old' AS gone, b'\xff' AS bytes, BIGNUMERIC '-1e-38' AS big,
        NUMERIC '1.5' AS small, CAST('nan' AS FLOAT64) AS float, DATETIME '9999-12-31' AS moment,
        TIME '01:02:03' AS time, JSON '{"a":null}' AS json, INTERVAL 3 MONTH AS span,
        [STRUCT(1 AS a, ['x'] AS b), STRUCT(NULL, [])] AS list"#;
    fixture.execute(&format!("CREATE TABLE t AS SELECT {values}"));
    (0..3).for_each(|_| fixture.execute(&format!("INSERT t SELECT {values}")));
    fixture.execute("ALTER TABLE t DROP COLUMN gone");
    fixture.execute("ALTER TABLE t RENAME COLUMN n TO m");
    fixture.execute("ALTER TABLE t ADD COLUMN gone STRING, ADD COLUMN more ARRAY<INT64>");
    let rows = || fixture.select("SELECT TO_JSON_STRING(t) FROM t");
    let before = rows();
    tick(&fixture.warehouse);
    assert_eq!((fixture.file_count(), rows()), (1, before));
}

#[test]
fn a_listing_goes_on_in_the_merged_files_until_a_row_is_lost() {
    let fixture = Fixture::new();
    fixture.execute("CREATE TABLE t (n INT64) CLUSTER BY n");
    fixture.stream([5, 4, 3, 2, 1]);
    let page =
        |start, earlier| fixture.warehouse.page_of_rows(&table(), start, 2, earlier).unwrap();
    let earlier = Some(page(0, None).1.snapshot);
    tick(&fixture.warehouse);
    assert_eq!(lines(page(2, None).0), ["3", "4"]);
    assert_eq!(lines(page(2, earlier).0), ["3", "2"]);
    fixture.execute("DELETE t WHERE n = 2");
    assert_eq!(lines(page(2, earlier).0), ["4", "5"]);
}

#[test]
fn no_append_update_transaction_or_new_type_is_lost_or_fails() {
    let fixture = Fixture::new();
    fixture.execute("CREATE TABLE t (n INT64)");
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for round in 0..6 {
                fixture.stream(round * 5..round * 5 + 5);
                let update = format!("UPDATE t SET n = n + 100 WHERE n = {}", round * 5);
                let in_transaction = format!("BEGIN TRANSACTION; {update}; COMMIT TRANSACTION");
                fixture.execute(if round % 2 == 0 { &update } else { &in_transaction });
            }
            for ty in ["NUMERIC", "BIGNUMERIC"] {
                fixture.stream([0; 4]);
                fixture.execute(&format!("ALTER TABLE t ALTER COLUMN n SET DATA TYPE {ty}"));
            }
        });
        while !writer.is_finished() {
            tick(&fixture.warehouse);
        }
    });
    // The numbers below 30 add up to 435.
    assert_eq!(fixture.select("SELECT COUNT(*), CAST(SUM(n) AS INT64) FROM t"), ["38,1035"]);
}

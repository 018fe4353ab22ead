use std::collections::BTreeSet;
use std::thread;

use loadbay_warehouse::{StreamOptions, StreamedRow};

use super::tick;
use crate::fixture::{Fixture, HOUR, table};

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
        let (_, layout) = self.warehouse.page_of_rows(&table(), 0, 0).unwrap();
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
    let before = (fixture.rows(), fixture.table().last_modified_time);

    fixture.tick_at("2024-01-01T02:00Z");
    assert_eq!(fixture.file_count(), 1);
    assert_eq!((fixture.rows(), fixture.table().last_modified_time), before);
    let past = "SELECT * FROM t FOR SYSTEM_TIME AS OF TIMESTAMP '2024-01-01 00:30:00' ORDER BY n";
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
fn a_listing_in_progress_is_waited_for() {
    let fixture = Fixture::new();
    fixture.execute("CREATE TABLE t (n INT64)");
    fixture.stream(0..5);
    fixture.warehouse.expect_next_page(&table());
    tick(&fixture.warehouse);
    assert_eq!(fixture.file_count(), 5);
    fixture.advance(HOUR);
    tick(&fixture.warehouse);
    assert_eq!(fixture.file_count(), 1);
}

#[test]
fn no_append_update_or_transaction_is_lost_or_fails() {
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
        });
        while !writer.is_finished() {
            tick(&fixture.warehouse);
        }
    });
    // The numbers below 30 add up to 435.
    assert_eq!(fixture.select("SELECT COUNT(*), SUM(n) FROM t"), ["30,1035"]);
}

use serde_json::json;

use super::{DAYS, daily, to};
use crate::fixture::{Fixture, HOUR};

#[test]
fn a_filter_skips_partitions_and_changes_no_answer() {
    let f = Fixture::new();
    let csv = "2024-01-01 01:00:00,1\n2024-01-01 23:00:00,2\n2024-01-02 12:00:00,3\n\
               2024-01-03 00:00:00,4\n,5\n";
    f.load_ok(csv, "ts:TIMESTAMP,n:INTEGER", json!({"timePartitioning": {"field": "ts"}}));
    f.load_ok(csv, "ts:TIMESTAMP,n:INTEGER", to("plain", json!({})));
    // A row takes 16 bytes, or 8 with a NULL.
    for (filter, bytes) in [
        ("ts >= '2024-01-02'", 32),
        ("ts < '2024-01-01 12:00:00'", 32),
        ("'2024-01-03' <= ts AND n > 0", 16),
        ("ts = '2024-01-01 23:00:00'", 32),
        ("DATE(ts) = '2024-01-02'", 16),
        ("DATE(ts) != '2024-01-01'", 32),
        ("DATE(ts) BETWEEN '2024-01-02' AND '2024-01-09'", 32),
        ("CAST(ts AS DATE) IN ('2024-01-01', '2024-01-03', '2024-01-04', '2024-01-05')", 48),
        ("TIMESTAMP_TRUNC(ts, DAY) = '2024-01-02'", 16),
        ("DATE_TRUNC(DATE(ts), WEEK(TUESDAY)) = '2024-01-02'", 32),
        ("DATE(ts, 'Asia/Tokyo') = '2024-01-02'", 48),
        // Clocks there went back from 00:01 to 23:01.
        ("DATE(ts, 'America/St_Johns') = '2024-01-02'", 72),
        ("SAFE.TIMESTAMP_TRUNC(ts, WEEK) > '2030-01-01'", 72),
        ("ts IS NULL OR (ts > '2024-01-02 13:00:00' AND n < 9)", 24),
        ("NOT ts < '2024-01-03'", 16),
        ("ts > '2030-01-01'", 0),
        ("ts > '2030-01-01' OR n = 1", 72),
        ("EXTRACT(HOUR FROM ts) = 23", 72),
    ] {
        let ask = |table| f.ask(&format!("SELECT n FROM d.{table} WHERE {filter} ORDER BY n"));
        assert_eq!(ask("t"), Ok((ask("plain").unwrap().0, bytes)), "{filter}");
    }
}

#[test]
fn ingestion_time_is_a_pseudo_column() {
    let f = Fixture::new();
    f.load_ok("1\n", "n:INTEGER", json!({"timePartitioning": {"type": "DAY"}}));
    f.advance(2 * HOUR);
    f.load_ok("2\n", "", json!({}));
    f.load_ok("3\n", "", to("t$20200229", json!({})));
    let rows = |sql| f.ask(sql).unwrap().0;
    assert_eq!(
        rows("SELECT *, _PARTITIONDATE AS day FROM d.t ORDER BY n"),
        ["1,2023-11-14", "2,2023-11-15", "3,2020-02-29"]
    );
    assert_eq!(rows("SELECT COUNT(DISTINCT t._partitiontime) FROM d.t"), ["3"]);
    assert_eq!(
        rows("SELECT n FROM d.t WHERE n = 1 OR _PARTITIONDATE < '2021-01-01' ORDER BY n"),
        ["1", "3"]
    );
    for filter in ["_PARTITIONTIME = '2023-11-15'", "EXTRACT(DAY FROM _PARTITIONDATE) = 15"] {
        assert_eq!(f.ask(&format!("SELECT n FROM d.t WHERE {filter}")), Ok((vec!["2".into()], 8)));
    }
    assert!(f.ask("SELECT n FROM `d.t$20200229`").unwrap_err().contains("partition decorator"));

    f.load_ok("4\n", "n:INTEGER", to("hours", json!({"timePartitioning": {"type": "HOUR"}})));
    assert_eq!(rows("SELECT n FROM d.hours WHERE _PARTITIONTIME = '2023-11-15 00:00:00'"), ["4"]);
    assert!(f.ask("SELECT _PARTITIONDATE FROM d.hours").unwrap_err().contains("Unrecognized name"));
}

#[test]
fn a_table_can_require_a_partition_filter() {
    let f = Fixture::new();
    let mut options = daily();
    options["requirePartitionFilter"] = true.into();
    f.make("t", DAYS, options).unwrap();
    f.load_ok("2024-01-01,1\n", "", json!({}));
    for filter in ["", "WHERE n = 1", "WHERE day = '2024-01-01' OR n = 1"] {
        assert_eq!(
            f.ask(&format!("SELECT COUNT(*) FROM d.t {filter}")).unwrap_err(),
            "Cannot query over table 'p.d.t' without a filter over column(s) 'day' that can be \
             used for partition elimination"
        );
    }
    assert_eq!(f.ask("SELECT n FROM d.t WHERE day = '2024-01-01' AND n = 1").unwrap().0, ["1"]);
}

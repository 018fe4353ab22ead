use loadbay_api::Backend;
use serde_json::json;

use super::{DAYS, daily, to};
use crate::fixture::{Fixture, dataset};

#[test]
fn each_period_has_its_partitions() {
    let csv = "2024-02-29 23:59:59.999999,1\n2024-03-01 00:30:00+01,2\n2024-03-01 00:00:00,3\n\
               1969-12-31 23:59:59,4\n1959-12-31 23:59:59,5\n2160-01-01 00:00:00,6\n,7\n";
    for (period, leap_day, sixties, count) in [
        ("HOUR", "2024022923", "1969123123", 5),
        ("DAY", "20240229", "19691231", 5),
        ("MONTH", "202402", "196912", 5),
        ("YEAR", "2024", "1969", 4),
    ] {
        let f = Fixture::new();
        let options = json!({"timePartitioning": {"type": period, "field": "AT"}});
        f.load_ok(csv, "at:TIMESTAMP,n:INTEGER", options);
        let numbers = |id: &str| {
            String::from_iter(
                f.listed(&format!("t${id}")).iter().flat_map(|row| row.chars().last()),
            )
        };
        assert_eq!(numbers(leap_day), if period == "YEAR" { "123" } else { "12" });
        assert_eq!([sixties, "__UNPARTITIONED__", "__NULL__"].map(numbers), ["4", "56", "7"]);
        assert_eq!(f.table().num_partitions, Some(count));
    }
}

#[test]
fn integers_fall_in_ranges() {
    let f = Fixture::new();
    let range = json!({"field": "n", "range": {"start": "-10", "end": "15", "interval": "10"}});
    f.load_ok("-11\n-10\n-1\n0\n14\n15\n", "n:INTEGER", json!({"rangePartitioning": range}));
    assert_eq!(f.listed("t$-10"), ["-10", "-1"]);
    assert_eq!(f.listed("t$10"), ["14"]);
    assert_eq!(f.listed("t$__UNPARTITIONED__"), ["-11", "15"]);
    for id in ["5", "20", "+0", "", "é"] {
        let error = f.warehouse.get_table(&dataset().table(format!("t${id}"))).unwrap_err();
        assert!(error.message.starts_with("Invalid range partitioned partition key"), "{error}");
    }
}

#[test]
fn a_decorator_confines_a_change_to_its_partition() {
    let f = Fixture::new();
    f.load_ok("2024-01-01,1\n2024-01-02,2\n", DAYS, daily());
    let replacing = |name| to(name, json!({"writeDisposition": "WRITE_TRUNCATE"}));
    f.load_ok("2024-01-01,3\n", "", replacing("t$20240101"));
    f.load_ok("2024-01-03,4\n", "", to("t$20240103", json!({"writeDisposition": "WRITE_EMPTY"})));
    assert_eq!(f.rows(), ["2024-01-02,2", "2024-01-01,3", "2024-01-03,4"]);

    assert_eq!(
        f.load_err("2024-01-01,5\n2024-01-02,6\n", "", replacing("t$20240101")),
        "Some rows belong to different partitions rather than destination partition 20240101"
    );
    let retyped = f.load_err("2024-01-01,x\n", "day:DATE,n:STRING", replacing("t$20240101"));
    assert!(retyped.contains("Field n has changed type"), "{retyped}");
    let missing = f.load_err("2024-01-01,1\n", DAYS, replacing("new$20240101"));
    assert!(missing.starts_with("Partitioning specification must be provided"), "{missing}");

    f.warehouse.delete_table(&dataset().table("t$20240102")).unwrap();
    assert_eq!(f.rows(), ["2024-01-01,3", "2024-01-03,4"]);
    for id in ["202401", "20240230", "19591231", "2024é1"] {
        f.warehouse.delete_table(&dataset().table(format!("t${id}"))).unwrap_err();
    }
    f.make("plain", DAYS, json!({})).unwrap();
    f.warehouse.delete_table(&dataset().table("plain$20240101")).unwrap_err();
    assert_eq!(f.warehouse.list_tables(&dataset()).unwrap().len(), 2);
}

#[test]
fn a_job_inherits_the_partitioning_or_states_the_same() {
    let f = Fixture::new();
    f.load_ok("2024-01-01,1\n", DAYS, daily());
    f.load_ok("2\n", "n:INTEGER", json!({}));
    assert_eq!(f.listed("t$__NULL__"), ["NULL,2"]);
    let other =
        json!({"timePartitioning": {"type": "DAY"}, "clustering": {"fields": ["n", "day"]}});
    assert_eq!(
        f.load_err("2024-01-01,1\n", DAYS, other),
        "Incompatible table partitioning specification. Expects partitioning specification \
         interval(type:day,field:day), but input partitioning specification is \
         interval(type:day) clustering(n,day)"
    );
    assert_eq!(
        f.load_err("a\n", "day:STRING", json!({"writeDisposition": "WRITE_TRUNCATE"})),
        "The field specified for time partitioning can only be of type TIMESTAMP, DATE or \
         DATETIME. The type found is: STRING."
    );
}

#[test]
fn what_cannot_be_partitioned_or_clustered_is_refused() {
    let f = Fixture::new();
    let range = |field, end: i64, interval: i64| {
        let range = json!({"start": "0", "end": end.to_string(), "interval": interval.to_string()});
        json!({"rangePartitioning": {"field": field, "range": range}})
    };
    for (options, message) in [
        (json!({"timePartitioning": {"field": "nope"}}), "cannot be found in the schema"),
        (json!({"timePartitioning": {"type": "HOUR", "field": "day"}}), "hourly partitioning"),
        (json!({"timePartitioning": {"expirationMs": "0"}}), "Invalid partition expiration"),
        (range("day", 10, 1), "can only be of type INTEGER"),
        (range("n", 10, 0), "an interval above 0"),
        (range("n", 10_001, 1), "at most 10000 ranges"),
        (json!({"clustering": {"fields": ["x"]}}), "not supported for clustering"),
        (json!({"clustering": {"fields": ["n", "N"]}}), "Duplicate clustering field"),
        (json!({"clustering": {"fields": ["a", "b", "c", "d", "e"]}}), "limit of 4"),
        (json!({"requirePartitionFilter": true}), "not partitioned"),
    ] {
        let error = f.make("t", "day:DATE,n:INTEGER,x:FLOAT", options).unwrap_err();
        assert!(error.message.contains(message), "{error}");
    }
}

#[test]
fn a_job_writes_at_most_4000_partitions() {
    let f = Fixture::new();
    let range = json!({"field": "n", "range": {"start": "0", "end": "9000", "interval": "1"}});
    let csv = String::from_iter((0..4001).map(|n| format!("{n}\n")));
    assert_eq!(
        f.load_err(&csv, "n:INTEGER", json!({"rangePartitioning": range})),
        "Too many partitions produced by query, allowed 4000, query produces at least 4001 \
         partitions"
    );
}

#[test]
fn clustering_orders_each_partition_and_changes_no_value() {
    let columns = "day:DATE,s:STRING,n:NUMERIC,b:BIGNUMERIC,f:FLOAT,y:BYTES,t:TIME,j:JSON,o:BOOL";
    let csv = "2024-01-02,a,1,,,,,,\n\
               2024-01-01,b,2.5,1e-38,-0.0,AAE=,01:02:03,[1],true\n\
               2024-01-01,b,-3,-7,nan,,,{},false\n\
               2024-01-01,,9,,inf,,,,\n";
    let f = Fixture::new();
    f.load_ok(csv, columns, to("plain", json!({})));
    let mut options = daily();
    options["clustering"] = json!({"fields": ["s", "n"]});
    f.load_ok(csv, columns, options);
    assert_eq!(f.rows(), Vec::from_iter(f.listed("plain").into_iter().rev()));
    assert_eq!(f.table_files().len(), 3);
}

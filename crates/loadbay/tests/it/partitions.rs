use serde_json::json;

use crate::harness::Sandbox;

#[test]
fn a_table_is_partitioned_by_flags_and_addressed_by_decorators() {
    let sandbox = Sandbox::new();
    sandbox.write("sales.csv", "day,shop\n2024-01-02,c\n2024-01-01,b\n2024-01-01,a\n");
    sandbox.ok("load --time_partitioning_field=day --clustering_fields=shop d.t sales.csv");
    sandbox.ok("show d.t").prints("day, by DAY");
    let first = sandbox.ok("head --format=csv d.t$20240101").stdout;
    assert_eq!(first, "day,shop\n2024-01-01,a\n2024-01-01,b\n");

    sandbox.write("again.csv", "day,shop\n2024-01-02,z\n");
    sandbox.ok("load --replace d.t$20240102 again.csv");
    sandbox.fails("load d.t$20240103 again.csv").says("different partitions");
    sandbox.ok("rm -f d.t$20240101");
    assert_eq!(sandbox.rows("d.t"), "2024-01-02,z\n");

    sandbox.ok("update --require_partition_filter d.t");
    sandbox.fails("query 'SELECT * FROM d.t'").says("partition elimination");
    sandbox.ok("update --norequire_partition_filter d.t");
    sandbox.ok("query 'SELECT * FROM d.t'");
}

#[test]
fn a_filter_finds_dates_outside_the_partitioned_range() {
    let sandbox = Sandbox::new();
    sandbox.write("people.csv", "born,n\n1950-01-01,1\n1955-06-01,2\n1990-01-01,3\n");
    sandbox.ok("load --time_partitioning_field=born d.t people.csv");
    for (filter, rows) in
        [("EXTRACT(YEAR FROM born) > 1952", "2\n3"), ("EXTRACT(MONTH FROM born) = 6", "2")]
    {
        let query = format!("query --format=csv 'SELECT n FROM d.t WHERE {filter} ORDER BY n'");
        assert_eq!(sandbox.ok(&query).stdout, format!("n\n{rows}\n"));
    }
}

#[test]
fn update_changes_the_expiration_and_clustering_but_not_the_partitioning() {
    let sandbox = Sandbox::new();
    sandbox.ok("mk --default_partition_expiration=60 d");
    sandbox.ok("mk --time_partitioning_type=month --time_partitioning_field=day d.t day:DATE,n");
    let partitioning = || sandbox.json("show d.t")["timePartitioning"].clone();
    assert_eq!(partitioning(), json!({"type": "MONTH", "field": "day", "expirationMs": "60000"}));
    sandbox.ok("update --time_partitioning_expiration -1 --clustering_fields=n d.t");
    assert_eq!(partitioning(), json!({"type": "MONTH", "field": "day"}));
    assert_eq!(sandbox.json("show d.t")["clustering"], json!({"fields": ["n"]}));
    sandbox.fails("update --time_partitioning_type=DAY d.t").says("Cannot change partitioning");
    sandbox.fails("update --description=x d.t$202401").says("a single partition");

    sandbox.ok("mk --range_partitioning=n,0,100,10 d.ranges n:INTEGER");
    sandbox.ok("show d.ranges").prints("n, from 0 to 100 by 10");
    sandbox.misused("mk --range_partitioning=n,0,100 d.short n:INTEGER");
    sandbox.misused("mk --clustering_fields=n other").says("does not apply to a dataset");
}

fn stored(sandbox: &Sandbox, table: &str) -> String {
    sandbox.ok(&format!("extract --noprint_header {table} -")).stdout
}

#[test]
fn a_clustered_load_is_sorted_by_the_type_that_its_last_row_settles() {
    let sandbox = Sandbox::new();
    // More than the sample that the guess comes from.
    let mut keys = Vec::from_iter((0..30_000).map(|row| (row * 7919 % 30_011).to_string()));
    keys.push("x".into());
    let rows =
        |keys: &[String]| String::from_iter(keys.iter().map(|it| format!("{it},a{it:>80}\n")));
    sandbox.write("rows.csv", format!("key,text\n{}", rows(&keys)));
    sandbox.ok("load --clustering_fields=key d.t rows.csv");
    keys.sort();
    assert!(stored(&sandbox, "d.t") == rows(&keys));
}

#[test]
fn a_clustered_load_skips_bad_rows_and_takes_defaults() {
    let sandbox = Sandbox::new();
    sandbox.ok("mk d");
    sandbox.ok(
        "query 'CREATE TABLE d.t (day DATE, n INT64, k INT64 DEFAULT 5) PARTITION BY day CLUSTER BY n'",
    );
    sandbox.write("all.csv", "day,n,k\n2024-01-02,2,1\n2024-01-01,9,1\nbad,0,1\n2024-01-02,,1\n");
    sandbox.fails("load d.t all.csv").says("too many errors");
    sandbox.ok("load --max_bad_records=1 d.t all.csv");
    assert!(stored(&sandbox, "d.t$20240102") == "2024-01-02,,1\n2024-01-02,2,1\n");
    sandbox.write("some.csv", "day,n\n2024-01-03,4\n2024-01-04,1\n2024-01-03,3\n");
    sandbox.ok("load d.t some.csv day:DATE,n:INTEGER");
    assert!(stored(&sandbox, "d.t$20240103") == "2024-01-03,3,5\n2024-01-03,4,5\n");
}

#[test]
fn rows_in_the_order_of_their_days_each_reach_their_own() {
    let sandbox = Sandbox::new();
    // Each day is longer than a block.
    let day = |day: usize| format!("2024-01-0{day},{}\n", "a".repeat(90)).repeat(3000 + day);
    sandbox.write("rows.csv", [day(1), day(2), day(1), day(3)].concat());
    sandbox.ok("load --time_partitioning_field=day d.t rows.csv day:DATE,text:STRING");
    for (number, rows) in [(1, day(1).repeat(2)), (2, day(2)), (3, day(3))] {
        assert!(stored(&sandbox, &format!("d.t$2024010{number}")) == rows);
    }
}

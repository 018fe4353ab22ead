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

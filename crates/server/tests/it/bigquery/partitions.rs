use serde_json::json;

use super::{Project, assert_failed, first_column, table, text, url};

#[test]
fn a_partitioned_table_is_loaded_read_patched_and_cut() {
    let project = Project::new();
    // Clients send the bounds as numbers or as strings.
    let ranges = json!({"field": "n", "range": {"start": 0, "end": "100", "interval": 10}});
    project
        .load("25\n3\n21\n", json!({"rangePartitioning": ranges, "clustering": {"fields": ["n"]}}));
    assert_eq!(project.column("t$20"), json!(["21", "25"]));
    let stray = project.load("3\n", json!({"destinationTable": table("t$20")}));
    assert_failed(&stray, "invalid", "destination partition 20");

    let path = url("datasets/d/tables/t");
    let change = json!({"requirePartitionFilter": true, "clustering": null});
    let patched = project.server.send_json("PATCH", &path, change).ok();
    let bounds = json!({"start": "0", "end": "100", "interval": "10"});
    assert_eq!(patched["rangePartitioning"]["range"], bounds);
    assert_eq!((&patched["numPartitions"], patched.get("clustering")), (&json!("2"), None));
    let pruned = project.query("SELECT n FROM d.t WHERE n < 10", json!({"dryRun": true})).ok();
    assert_eq!(pruned["totalBytesProcessed"], "8");

    project.server.delete(&format!("{path}%2420"));
    assert_eq!(project.column("t"), json!(["3"]));
}

#[test]
fn a_page_token_outlives_a_compaction_that_reorders_the_rows() {
    let project = Project::new();
    for csv in ["4\n", "3\n", "2\n", "1\n"] {
        project.load(csv, json!({"clustering": {"fields": ["n"]}}));
    }
    let page = |query: &str| project.get(&format!("datasets/d/tables/t/data?{query}")).ok();
    let next = format!("pageToken={}", text(&page("maxResults=2")["pageToken"]));

    let clock = std::sync::Arc::new(|| super::START);
    let settings = loadbay_warehouse::Settings { clock, ..Default::default() };
    let other = loadbay_warehouse::Warehouse::open_with(project.server.data_folder(), settings);
    other.unwrap().tick(&|_| {}).unwrap();
    assert_eq!(project.column("t"), json!(["1", "2", "3", "4"]));
    assert_eq!(first_column(&page(&next)), json!(["2", "1"]));
}

#[test]
fn a_page_token_outlives_an_append_but_not_the_rows_before_it() {
    let project = Project::new();
    let ranges = json!({"field": "n", "range": {"start": 0, "end": 100, "interval": 10}});
    for csv in ["11\n12\n", "21\n22\n23\n"] {
        project.load(csv, json!({"rangePartitioning": ranges}));
    }
    let page = |query: &str| project.get(&format!("datasets/d/tables/t/data?{query}"));
    let first = page("maxResults=3").ok();
    assert_eq!(first_column(&first), json!(["11", "12", "21"]));
    let next = format!("pageToken={}", text(&first["pageToken"]));

    project.load("1\n", json!({}));
    assert_eq!(first_column(&page(&next).ok()), json!(["22", "23", "1"]));
    project.server.delete(&url("datasets/d/tables/t%2410")).has_status(204);
    page(&next).fails(400, "invalid", "pageToken is out of date");
    page("pageToken=3").fails(400, "invalid", "Invalid value for pageToken");
}

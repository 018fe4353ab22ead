//! Tables and jobs whose rows are in a bucket.

use super::*;

fn with_bucket() -> Project {
    let project = Project::new();
    project.server.post("/storage/v1/b?project=p", json!({"name": "box"})).ok();
    project
}

#[test]
fn an_external_table_can_be_queried_and_redefined_but_not_written() {
    let project = with_bucket();
    project.server.put_object("box", "a.csv", "n\n1\n");
    project.server.put_object("box", "b.csv", "n\n22\n");
    let config = json!({"sourceUris": ["gs://box/a.csv"], "csvOptions": {"skipLeadingRows": "1"}});
    let schema = json!({"fields": [{"name": "n", "type": "INTEGER", "mode": "NULLABLE"}]});
    let definition = with(config.clone(), json!({"schema": schema}));
    let body = json!({"tableReference": table("t"), "externalDataConfiguration": definition});
    let made = project.post("datasets/d/tables", body).ok();
    assert_eq!(made["type"], "EXTERNAL");
    assert_eq!((&made["externalDataConfiguration"], &made["schema"]), (&config, &schema));

    let patch = |config| {
        let body = json!({"externalDataConfiguration": config});
        project.server.send_json("PATCH", &url("datasets/d/tables/t"), body)
    };
    patch(json!({"sourceUris": ["gs://box/*"]})).ok();
    patch(json!({"sourceUris": ["b.csv"]})).fails(400, "invalid", "must start with gs://");
    patch(json!({"connectionId": "c"})).fails(400, "invalid", "connectionId is not supported");
    patch(Value::Null).fails(400, "invalid", "Adding or removing");
    let answer = project.query("SELECT n FROM d.t WHERE _FILE_NAME > 'gs://box/b'", json!({})).ok();
    assert_eq!((first_column(&answer), text(&answer["totalBytesProcessed"])), (json!(["22"]), "5"));

    let rows = json!({"rows": [{"json": {"n": 3}}]});
    project.post("datasets/d/tables/t/insertAll", rows).fails(400, "invalid", "type EXTERNAL");
    let copy = json!({"copy": {"sourceTable": table("t"), "destinationTable": table("u")}});
    assert_failed(&project.run(copy), "invalid", "type EXTERNAL");
}

#[test]
fn an_extract_job_writes_only_to_a_bucket() {
    let project = with_bucket();
    project.load("1\n2\n", json!({}));
    let extract = |uri| json!({"extract": {"sourceTable": table("t"), "destinationUris": [uri]}});
    let job = project.run(extract("gs://box/t.csv"));
    let statistics = json!({"destinationUriFileCounts": ["1"], "inputBytes": "16"});
    assert_eq!(job["statistics"]["extract"], statistics);
    assert_eq!(project.server.get("/storage/v1/b/box/o/t.csv?alt=media").text(), "n\n1\n2\n");
    let local = json!({"configuration": extract("t.csv")});
    project.post("jobs", local).fails(400, "invalid", "must start with gs://");
}

#[test]
fn more_than_a_gigabyte_needs_a_wildcard() {
    let project = with_bucket();
    // Four mebibytes of logical size, which copies multiply without writing a row.
    project.load(&"1\n".repeat(1 << 19), json!({}));
    let sources = vec![table("t"); 257];
    project.run(json!({"copy": {"sourceTables": sources, "destinationTable": table("big")}}));
    let extract = json!({"sourceTable": table("big"), "destinationUri": "gs://box/big.csv"});
    let job = project.run(json!({"extract": extract}));
    assert_failed(&job, "invalid", "too large to be exported to a single file");
}

//! Datasets and tables.

use super::*;

#[test]
fn a_patch_merges_and_an_update_replaces() {
    let project = Project::new();
    let members =
        json!({"description": "x", "labels": {"a": "1", "b": ""}, "defaultTableExpirationMs": DAY});
    let made = project.add_dataset("e", members).ok();
    assert_eq!((text(&made["id"]), text(&made["defaultTableExpirationMs"])), ("p:e", "86400000"));
    let send = |method, body| project.server.send_json(method, text(&made["selfLink"]), body);

    let patch = json!({"labels": {"a": null, "c": "3"}, "defaultTableExpirationMs": null, "friendlyName": "E"});
    let patched = send("PATCH", patch).ok();
    assert_eq!(patched["labels"], json!({"b": "", "c": "3"}));
    assert_eq!((text(&patched["description"]), text(&patched["friendlyName"])), ("x", "E"));
    assert_eq!(patched.get("defaultTableExpirationMs"), None);
    assert_eq!(send("PUT", patched.clone()).ok(), patched);

    let replaced = send("PUT", json!({"friendlyName": "F"})).ok();
    assert_eq!((replaced.get("labels"), replaced.get("description")), (None, None));
    assert_eq!(project.get("datasets/e").ok(), replaced);
    send("PATCH", json!({"location": "EU"})).fails(400, "invalid", "cannot be changed");
    send("PATCH", json!({"labels": {"Team": "x"}})).fails(400, "invalid", "Invalid label");
    send("PATCH", json!({"datasetReference": {"datasetId": "f"}})).fails(400, "invalid", "p:f");
}

#[test]
fn a_stale_etag_changes_nothing() {
    let project = Project::new();
    let made = project.add_table("a b", json!([{"name": "n", "type": "int64"}]));
    assert_eq!(made["type"], "TABLE");
    assert_eq!(
        made["schema"]["fields"],
        json!([{"name": "n", "type": "INTEGER", "mode": "NULLABLE"}])
    );
    let (link, headers) = (text(&made["selfLink"]), [("if-match", text(&made["etag"]))]);
    let patch = |body: Value| project.server.send("PATCH", link, &headers, body.to_string());
    let fields = json!([{"name": "n", "type": "INTEGER"}, {"name": "s", "type": "STRING"}]);
    let patched = patch(json!({"schema": {"fields": fields}, "expirationTime": START + 1})).ok();
    assert_eq!(each(&patched["schema"]["fields"], "/name"), json!(["n", "s"]));
    patch(json!({"description": "late"})).fails(412, "conditionNotMet", "Precondition");
    assert_eq!(project.server.get(link).ok(), patched);

    project.advance(1);
    project.server.get(link).fails(404, "notFound", "Not found: Table p:d.a b");
}

#[test]
fn an_option_that_is_not_honoured_is_refused_by_name_unless_it_is_off() {
    let project = Project::new();
    for (name, on, off) in [
        ("isCaseInsensitive", json!(true), json!(false)),
        ("defaultCollation", json!("und:ci"), json!("")),
        ("defaultRoundingMode", json!("ROUND_HALF_EVEN"), json!("ROUND_HALF_AWAY_FROM_ZERO")),
        ("access", json!([{"role": "READER"}]), json!([])),
        ("defaultEncryptionConfiguration", json!({"kmsKeyName": "k"}), json!({"kmsKeyName": null})),
    ] {
        let refusal = format!("{name} is not supported");
        project.add_dataset(name, json!({name: on})).fails(400, "invalid", &refusal);
        project.add_dataset(name, json!({name: off})).ok();
    }
    let view = json!({"tableReference": table("v"), "materializedView": {"query": "SELECT 1"}});
    project.post("datasets/d/tables", view).fails(
        400,
        "invalid",
        "materializedView is not supported",
    );
    let words = json!({"defaultTableExpirationMs": "soon"});
    project.add_dataset("e", words).fails(400, "invalid", "at 'defaultTableExpirationMs'");
}

#[test]
fn lists_are_paged_and_filtered() {
    let project = Project::new();
    for (name, team) in [("_hidden", "x"), ("a", "x"), ("b", "y")] {
        project.add_dataset(name, json!({"labels": {"team": team}})).ok();
    }
    let list = |query: &str| {
        let page = project.get(&format!("datasets?{query}")).ok();
        (each(&page["datasets"], "/datasetReference/datasetId"), page.get("nextPageToken").cloned())
    };
    let (first, token) = list("maxResults=2");
    assert_eq!(first, json!(["a", "b"]));
    assert_eq!(
        list(&format!("maxResults=1&pageToken={}", text(&token.unwrap()))),
        (json!(["d"]), None)
    );
    assert_eq!(list("filter=labels.team").0, json!(["a", "b"]));
    assert_eq!(list("filter=labels.team:x&all=True").0, json!(["_hidden", "a"]));
    assert_eq!(each(&project.server.get("/projects").ok()["projects"], "/id"), json!(["p"]));
}

#[test]
fn a_dataset_with_tables_is_deleted_only_on_request() {
    let project = Project::new();
    project.add_table("t", json!([]));
    assert_eq!(each(&project.get("datasets/d/tables").ok()["tables"], "/id"), json!(["p:d.t"]));
    project.add_dataset("d", json!({})).fails(409, "duplicate", "Already Exists: Dataset p:d");
    project.server.delete(&url("datasets/d")).fails(400, "resourceInUse", "still in use");
    project.server.delete(&url("datasets/d?deleteContents=true")).has_status(204);
    project.get("datasets/d/routines").fails(404, "notFound", "Not found: Dataset p:d");
}

#[test]
fn every_method_in_the_discovery_document_is_served() {
    let project = Project::new();
    let document = project.server.get("/$discovery/rest?version=v2").ok();
    let resources = document["resources"].as_object().unwrap().values();
    let methods =
        Vec::from_iter(resources.flat_map(|it| it["methods"].as_object().unwrap().values()));
    assert!(methods.iter().any(|method| method["id"] == "bigquery.jobs.getQueryResults"));
    for method in methods {
        let path = text(&method["path"]).replace(['{', '+', '}'], "");
        let target = format!("{}{path}", text(&document["baseUrl"]));
        let reply = project.server.send(text(&method["httpMethod"]), &target, &[], "");
        assert!(reply.status < 500, "{}", reply.text());
    }
}

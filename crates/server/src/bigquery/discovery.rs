//! The description of the API from which `bq` builds its client on every run.

use axum::Json;
use serde_json::{Map, Value, json};

use crate::extract::Origin;

const DATASETS: &str = "projects/{+projectId}/datasets";
const DATASET: &str = "projects/{+projectId}/datasets/{+datasetId}";
const TABLES: &str = "projects/{+projectId}/datasets/{+datasetId}/tables";
const TABLE: &str = "projects/{+projectId}/datasets/{+datasetId}/tables/{+tableId}";
const ROUTINE: &str = "projects/{+projectId}/datasets/{+datasetId}/routines/{+routineId}";
const JOBS: &str = "projects/{+projectId}/jobs";
const JOB: &str = "projects/{+projectId}/jobs/{+jobId}";

const PAGE: &str = "maxResults pageToken";
const ROWS: &str = "maxResults pageToken startIndex formatOptions.useInt64Timestamp \
                    formatOptions.timestampOutputFormat";
const DATASET_CHANGE: &str = "accessPolicyVersion updateMode";

/// Each method's name and verb, its path in pieces, and its query parameters in pieces.
const METHODS: [(&str, &str, &[&str], &[&str]); 28] = [
    ("projects.list", "GET", &["projects"], &[PAGE]),
    ("datasets.list", "GET", &[DATASETS], &[PAGE, "all filter"]),
    ("datasets.insert", "POST", &[DATASETS], &["accessPolicyVersion"]),
    ("datasets.get", "GET", &[DATASET], &["accessPolicyVersion datasetView"]),
    ("datasets.patch", "PATCH", &[DATASET], &[DATASET_CHANGE]),
    ("datasets.update", "PUT", &[DATASET], &[DATASET_CHANGE]),
    ("datasets.delete", "DELETE", &[DATASET], &["deleteContents"]),
    ("models.list", "GET", &[DATASET, "/models"], &[PAGE]),
    ("routines.list", "GET", &[DATASET, "/routines"], &[PAGE, "filter readMask"]),
    ("routines.insert", "POST", &[DATASET, "/routines"], &[]),
    ("routines.get", "GET", &[ROUTINE], &["readMask"]),
    ("routines.update", "PUT", &[ROUTINE], &[]),
    ("routines.delete", "DELETE", &[ROUTINE], &[]),
    ("tables.list", "GET", &[TABLES], &[PAGE]),
    ("tables.insert", "POST", &[TABLES], &[]),
    ("tables.get", "GET", &[TABLE], &["selectedFields view"]),
    ("tables.patch", "PATCH", &[TABLE], &["autodetect_schema"]),
    ("tables.update", "PUT", &[TABLE], &["autodetect_schema"]),
    ("tables.delete", "DELETE", &[TABLE], &[]),
    ("tabledata.list", "GET", &[TABLE, "/data"], &[ROWS, "selectedFields"]),
    ("tabledata.insertAll", "POST", &[TABLE, "/insertAll"], &[]),
    (
        "jobs.list",
        "GET",
        &[JOBS],
        &[PAGE, "allUsers minCreationTime maxCreationTime parentJobId projection stateFilter"],
    ),
    ("jobs.insert", "POST", &[JOBS], &[]),
    ("jobs.get", "GET", &[JOB], &["location"]),
    ("jobs.cancel", "POST", &[JOB, "/cancel"], &["location"]),
    ("jobs.delete", "DELETE", &[JOB, "/delete"], &["location"]),
    ("jobs.query", "POST", &["projects/{+projectId}/queries"], &[]),
    (
        "jobs.getQueryResults",
        "GET",
        &["projects/{+projectId}/queries/{+jobId}"],
        &[ROWS, "location timeoutMs"],
    ),
];

pub(super) async fn document(origin: Origin) -> Json<Value> {
    let mut resources = json!({});
    for (name, verb, path, query) in METHODS {
        let (resource, action) = name.split_once('.').unwrap_or_default();
        resources[resource]["methods"][action] = method(name, verb, &path.concat(), query);
    }
    let protocol =
        |prefix| json!({"multipart": true, "path": format!("{prefix}/bigquery/v2/{JOBS}")});
    let insert = &mut resources["jobs"]["methods"]["insert"];
    insert["supportsMediaUpload"] = true.into();
    insert["mediaUpload"] = json!({
        "accept": ["*/*"],
        "protocols": {"simple": protocol("/upload"), "resumable": protocol("/resumable/upload")},
    });
    Json(json!({
        "kind": "discovery#restDescription",
        "name": "bigquery",
        "version": "v2",
        "rootUrl": format!("{origin}/"),
        "servicePath": "bigquery/v2/",
        "basePath": "/bigquery/v2/",
        "baseUrl": format!("{origin}/bigquery/v2/"),
        "parameters": query_parameters(&["alt fields prettyPrint"]),
        "schemas": {"Resource": {"id": "Resource", "type": "object"}},
        "resources": resources,
    }))
}

fn method(name: &str, verb: &str, path: &str, query: &[&str]) -> Value {
    let in_path =
        Vec::from_iter(path.split('/').filter_map(|it| it.strip_prefix("{+")?.strip_suffix('}')));
    let mut parameters = query_parameters(query);
    for name in &in_path {
        parameters.insert(
            (*name).into(),
            json!({"type": "string", "location": "path", "required": true}),
        );
    }
    let mut method = json!({
        "id": format!("bigquery.{name}"),
        "path": path,
        "httpMethod": verb,
        "parameters": parameters,
        "parameterOrder": in_path,
    });
    let resource = json!({"$ref": "Resource"});
    if !matches!(verb, "GET" | "DELETE") && name != "jobs.cancel" {
        method["request"] = resource.clone();
    }
    if verb != "DELETE" {
        method["response"] = resource;
    }
    method
}

fn query_parameters(pieces: &[&str]) -> Map<String, Value> {
    let names = pieces.iter().flat_map(|piece| piece.split_whitespace());
    let describe =
        |name| json!({"type": "string", "location": "query", "repeated": name == "stateFilter"});
    names.map(|name| (name.into(), describe(name))).collect()
}

//! Tokens and roles. Service accounts are tested with Google's own library, in `tests/clients`.

use std::fs;

use loadbay_server::{Config, Server};
use loadbay_warehouse::{Settings, Warehouse};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Reply, TestServer};

const READER: &str = "token-of-the-reader";
const NOBODY: &str = "token-without-roles";
const REFRESH: &str = "grant_type=refresh_token&client_id=app&client_secret=s%26s&refresh_token=";

fn config(folder: &TempDir, callers: &Value) -> Config {
    let path = folder.path().join("callers.json");
    fs::write(&path, callers.to_string()).unwrap();
    Config { credentials: Some(path), ..Config::default() }
}

fn protected() -> TestServer {
    let callers = json!([
        {"name": "reader", "roles": ["storage.objectViewer"], "token": READER},
        {"name": "nobody", "roles": [], "token": NOBODY},
        {"name": "loader", "roles": ["roles/storage.objectAdmin"],
         "client_id": "app", "client_secret": "s&s", "refresh_token": "a-long-refresh-token"},
    ]);
    TestServer::start_with(Settings::default(), &config(&TempDir::new().unwrap(), &callers))
}

fn send_as(server: &TestServer, token: &str, method: &str, target: &str, body: &str) -> Reply {
    server.send(method, target, &[("authorization", &format!("Bearer {token}"))], body)
}

#[test]
fn every_call_needs_a_token_and_a_role() {
    let server = protected();
    let calls = "GET /b?project=p, POST /b?project=p, GET /b/box, PATCH /b/box, DELETE /b/box, \
        GET /b/box/o, GET /b/box/o/o, PUT /b/box/o/o, DELETE /b/box/o/o, GET /box/o, \
        POST /b/box/o/o/compose, POST /b/box/o/o/copyTo/b/box/o/x, \
        GET /download/storage/v1/b/box/o/o, POST /upload/storage/v1/b/box/o, \
        GET /projects/p/datasets, POST /projects/p/datasets, GET /projects/p/datasets/d, \
        DELETE /projects/p/datasets/d, GET /projects/p/datasets/d/tables, \
        PATCH /projects/p/datasets/d/tables/t, GET /projects/p/datasets/d/tables/t/data, \
        POST /projects/p/datasets/d/tables/t/insertAll, GET /projects/p/jobs, \
        POST /projects/p/jobs, GET /projects/p/jobs/j, POST /projects/p/jobs/j/cancel, \
        POST /projects/p/queries, GET /projects/p/queries/j, \
        GET /loadbay/v1/projects/p/queries/j/download?format=csv, \
        POST /upload/bigquery/v2/projects/p/jobs?uploadType=resumable";
    for (method, target) in calls.split(", ").map(|call| call.split_once(' ').unwrap()) {
        let body = match (method, target) {
            ("POST", "/projects/p/queries") => r#"{"query": "SELECT 1"}"#,
            ("POST", _) if target.contains("/jobs") => {
                r#"{"configuration": {"query": {"query": "SELECT 1"}}}"#
            }
            _ => "",
        };
        server.send(method, target, &[], body).fails(401, "required", "bearer token");
        send_as(&server, NOBODY, method, target, body).fails(403, "accessDenied", "roles/");
    }
    let unknown = send_as(&server, "a-mistyped-secret", "GET", "/b/box", "");
    assert!(!unknown.text().contains("mistyped"));
    unknown.fails(401, "authError", "Invalid Credentials");
}

#[test]
fn a_refresh_token_buys_an_access_token_with_its_roles() {
    let server = protected();
    let exchange = |token: &str| server.send("POST", "/token", &[], format!("{REFRESH}{token}"));
    assert!(exchange("wrong").has_status(400).text().contains(r#""error":"invalid_grant""#));
    let grant = exchange("a-long-refresh-token").ok();
    let create = |token| send_as(&server, token, "POST", "/b?project=p", r#"{"name": "box"}"#);
    create("a-long-refresh-token").has_status(401);
    create(READER).fails(403, "accessDenied", "reader does not have roles/storage.objectAdmin");
    create(grant["access_token"].as_str().unwrap()).ok();
    send_as(&server, READER, "GET", "/b/box", "").ok();
}

#[test]
fn a_batch_grants_nothing_that_its_caller_lacks() {
    let server = protected();
    let bearer = format!("Bearer {READER}");
    let headers = [("content-type", "multipart/mixed; boundary=b"), ("authorization", &bearer)];
    let body = "--b\n\nDELETE /b/box HTTP/1.1\n\n\n--b--";
    server.send("POST", "/batch/storage/v1", &headers[..1], body).has_status(401);
    let text = server.send("POST", "/batch/storage/v1", &headers, body).text();
    assert!(text.contains("403 Forbidden") && text.contains("storage.objectAdmin"), "{text}");
}

#[test]
fn without_credentials_any_token_will_do() {
    let server = TestServer::start();
    assert_eq!(server.send("POST", "/token", &[], REFRESH).ok()["token_type"], "Bearer");
    send_as(&server, "anything", "GET", "/b?project=p", "").ok();
}

#[test]
fn a_faulty_file_is_refused_without_quoting_it() {
    let (folder, secret) = (TempDir::new().unwrap(), "hunter2-hunter2-hunter2");
    let valid = json!({"name": "n", "roles": [], "token": secret});
    for (callers, why) in [
        (json!([{"name": "n", "roles": secret}]), "expected JSON with an array of callers"),
        (json!([{"name": "n", "roles": [secret]}]), "a role must be one of"),
        (json!([{"name": "n", "roles": [], "token": "hunter2"}]), "at least 16 characters"),
        (json!([{"name": "n", "roles": [], "client_secret": secret}]), "give one of"),
        (json!([valid, valid]), "the same secret"),
    ] {
        let warehouse = Warehouse::open(folder.path().join("data")).unwrap();
        let message = Server::bind(warehouse, &config(&folder, &callers)).err().unwrap().message;
        assert!(message.contains(why) && !message.contains("hunter2"), "{message}");
    }
}

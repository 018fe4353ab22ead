//! What keeps a server safe by default. All traffic here goes to the test's own loopback port.

use loadbay_server::Config;
use loadbay_warehouse::Settings;
use serde_json::json;

use crate::harness::TestServer;

const BUCKETS: &str = "/storage/v1/b?project=p";

#[test]
fn foreign_hosts_and_origins_are_refused() {
    let config = Config { allowed_hosts: vec!["warehouse".into()], ..Config::default() };
    let server = TestServer::start_with(Settings::default(), &config);
    let get = |name, value| server.send("GET", BUCKETS, &[(name, value)], "");
    for host in ["localhost:1", "[::1]:9050", "127.0.0.1", "Warehouse:9050"] {
        get("host", host).ok();
    }
    for host in ["rebound.example", "localhost.example", "127.0.0.1.example", "a@localhost"] {
        get("host", host).fails(403, "accessDenied", "--allowed_hosts");
    }
    get("origin", &server.origin).ok();
    for origin in ["https://page.example", "null", "http://127.0.0.1:1"] {
        get("origin", origin).fails(403, "accessDenied", "another origin");
    }
    get("sec-fetch-site", "cross-site").has_status(403);
    get("sec-fetch-site", "same-site").has_status(403);

    let bucket = server.send("POST", BUCKETS, &[("host", "warehouse:80")], r#"{"name": "box"}"#);
    assert_eq!(bucket.ok()["selfLink"], "http://warehouse:80/storage/v1/b/box");
}

#[test]
fn unsafe_settings_are_refused_before_anything_listens() {
    let open = Config { host: [0, 0, 0, 0].into(), ..Config::default() };
    assert!(open.check().unwrap_err().message.contains("--allow_unauthenticated"));
    Config { allow_unauthenticated: true, ..open }.check().unwrap();
    for name in ["*", "*.example", "http://warehouse", "warehouse:9050", ""] {
        let config = Config { allowed_hosts: vec![name.into()], ..Config::default() };
        assert!(config.check().is_err(), "{name}");
    }
}

#[test]
fn a_stored_page_is_served_as_a_download() {
    let server = TestServer::start();
    server.post(BUCKETS, json!({"name": "box"})).ok();
    let page = json!({"name": "o", "contentType": "text/html", "contentDisposition": "inline"});
    server.upload("/upload/storage/v1/b/box/o?uploadType=multipart", page, "<script>").ok();
    for target in ["/box/o", "/b/box/o/o?alt=media", "/download/storage/v1/b/box/o/o"] {
        let reply = server.get(target);
        assert_eq!(reply.header("content-disposition"), "attachment");
        assert_eq!(reply.header("content-security-policy"), "sandbox; default-src 'none'");
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
    }
}

#[test]
fn bodies_have_limits_and_bad_requests_get_googles_shape() {
    let server = TestServer::start();
    let post = |body: String| server.send("POST", BUCKETS, &[], body);
    post(" ".repeat((10 << 20) + 1)).fails(413, "badRequest", "10485760 bytes");
    post("{\"a\":".repeat(100_000)).fails(400, "invalid", "recursion limit");
    post("[]".into()).fails(400, "invalid", "Invalid JSON");
    server.get("/b/box/o/%FF").fails(400, "invalid", "UTF-8");
    server.get("/b/box/o?prefix=%FF").fails(400, "invalid", "UTF-8");
    server.get("/b/box/o?maxResults=many").fails(400, "invalid", "maxResults");
    server.get("/bigquery/v2/nothing").fails(501, "notImplemented", "GET /bigquery/v2/nothing");
}

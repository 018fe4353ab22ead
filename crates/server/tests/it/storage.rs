//! Buckets, and objects' metadata, copies and downloads.

use std::io::Write;

use flate2::write::GzEncoder;
use loadbay_server::Config;
use loadbay_warehouse::Settings;
use serde_json::{Value, json};

use crate::harness::TestServer;

const BUCKETS: &str = "/storage/v1/b?project=p";
const OBJECTS: &str = "/storage/v1/b/box/o";
const UPLOAD: &str = "/upload/storage/v1/b/box/o?uploadType=multipart";

fn names(page: &Value) -> Vec<&str> {
    let items = page["items"].as_array().into_iter().flatten().map(|item| &item["name"]);
    let prefixes = page["prefixes"].as_array().into_iter().flatten();
    items.chain(prefixes).map(|name| name.as_str().unwrap()).collect()
}

#[test]
fn a_bucket_is_made_changed_listed_and_removed() {
    let server = TestServer::start();
    let body = json!({"name": "box", "location": "us-central1", "labels": {"a": "1", "b": "2"}});
    let bucket = server.post(BUCKETS, body.clone()).ok();
    assert_eq!(
        (&bucket["location"], &bucket["metageneration"]),
        (&json!("US-CENTRAL1"), &json!("1"))
    );
    assert_eq!(server.get(bucket["selfLink"].as_str().unwrap()).ok(), bucket);
    assert_eq!(server.get("/b/box").ok(), bucket);
    server.post(BUCKETS, body).fails(409, "conflict", "gs://box");

    let patch = |query, body| server.send_json("PATCH", &format!("/b/box?{query}"), body);
    let changed = patch("ifMetagenerationMatch=1", json!({"labels": {"a": null, "c": "3"}})).ok();
    assert_eq!(changed["labels"], json!({"b": "2", "c": "3"}));
    patch("ifMetagenerationMatch=1", json!({})).fails(412, "conditionNotMet", "pre-conditions");
    patch("", json!({"location": "EU"})).fails(400, "invalid", "location cannot be changed");
    assert_eq!(
        server.send_json("PUT", "/b/box", changed.clone()).ok()["labels"],
        changed["labels"]
    );

    server.put_object("crate", "o", "");
    let first = server.get(&format!("{BUCKETS}&maxResults=1")).ok();
    let token = first["nextPageToken"].as_str().unwrap();
    let second = server.get(&format!("{BUCKETS}&pageToken={token}")).ok();
    assert_eq!((names(&first), names(&second)), (vec!["box"], vec!["crate"]));
    server.delete("/b/crate").fails(409, "conflict", "not empty");
    server.delete("/b/box").has_status(204);
    server.get("/b/box").fails(404, "notFound", "gs://box");
}

#[test]
fn what_is_not_there_is_refused_by_name_unless_it_is_switched_off() {
    let server = TestServer::start();
    let with = |name: &str, value| server.post(BUCKETS, json!({"name": "box", name: value}));
    with("versioning", json!({"enabled": true})).fails(400, "invalid", "versioning is not");
    with("lifecycle", json!({"rule": [{}]})).fails(400, "invalid", "lifecycle is not");
    with("versioning", json!({"enabled": false})).ok();
    let held = json!({"name": "o", "temporaryHold": true});
    server.upload(UPLOAD, held, "").fails(400, "invalid", "temporaryHold is not");
    let public = format!("{UPLOAD}&name=o&predefinedAcl=publicRead");
    server.upload(&public, json!({}), "").fails(400, "invalid", "predefinedAcl is not");
    server.get(&format!("{OBJECTS}?matchGlob=*")).fails(400, "invalid", "matchGlob is not");
    server.get("/storage/v1/b/box/iam").fails(501, "notImplemented", "/b/box/iam is not");
}

#[test]
fn buckets_stay_in_the_allowed_locations() {
    let settings =
        Settings { allowed_locations: vec!["europe-west1".into()], ..Settings::default() };
    let server = TestServer::start_with(settings, &Config::default());
    let refusal = "US violates constraint constraints/gcp.resourceLocations";
    server.post(BUCKETS, json!({"name": "box"})).fails(412, "conditionNotMet", refusal);
    server.post(BUCKETS, json!({"name": "box", "location": "EUROPE-WEST1"})).ok();
}

#[test]
fn an_object_has_both_hashes_and_links_that_lead_back_to_it() {
    let server = TestServer::start();
    let content = "id,name\n1,Ada\n2,Grace\n";
    let object = server.put_object("box", "../d/a b+é%?.csv", content);
    // From Google's client, and from `openssl md5`.
    assert_eq!(
        (&object["crc32c"], &object["md5Hash"]),
        (&json!("LnzYVA=="), &json!("4UaZHhwHWFdFxaZfBqUX6Q=="))
    );
    assert_eq!(server.get(object["selfLink"].as_str().unwrap()).ok(), object);
    let download = server.get(object["mediaLink"].as_str().unwrap());
    assert_eq!(download.header("x-goog-hash"), "crc32c=LnzYVA==,md5=4UaZHhwHWFdFxaZfBqUX6Q==");
    assert_eq!(download.text(), content);

    server.put_object("box", "d/e.csv", content);
    assert_eq!(server.get("/box/d/e.csv").text(), content);
    assert_eq!(server.send("HEAD", "/box/d/e.csv", &[], "").header("content-length"), "22");
}

#[test]
fn generations_and_preconditions_guard_every_call() {
    let server = TestServer::start();
    let old = server.put_object("box", "o", "old");
    let generation = old["generation"].as_str().unwrap();
    let put = |name, wanted| {
        server.upload(&format!("{UPLOAD}&name={name}&ifGenerationMatch={wanted}"), json!({}), "new")
    };
    put("o", "0").fails(412, "conditionNotMet", "pre-conditions");
    put("absent", generation).has_status(412);
    put("fresh", "0").ok();
    server.get(&format!("{OBJECTS}/o?ifGenerationNotMatch={generation}")).has_status(304);
    let etag = [("if-none-match", old["etag"].as_str().unwrap())];
    server.send("GET", "/box/o", &etag, "").has_status(304);

    put("o", generation).ok();
    assert_eq!(server.send("GET", "/box/o", &etag, "").text(), "new");
    server.get(old["mediaLink"].as_str().unwrap()).has_status(404);
    server.delete(&format!("{OBJECTS}/o?generation={generation}")).has_status(404);
    server.delete(&format!("{OBJECTS}/o?ifGenerationMatch={generation}")).has_status(412);
    server.delete(&format!("{OBJECTS}/o")).has_status(204);
}

#[test]
fn a_patch_merges_and_a_put_replaces() {
    let server = TestServer::start();
    server.post(BUCKETS, json!({"name": "box"})).ok();
    let metadata = json!({"name": "o", "contentLanguage": "nb", "metadata": {"a": "1", "b": "2"}});
    let old = server.upload(UPLOAD, metadata, "x").ok();
    let patch = json!({"metadata": {"a": null}}).to_string();
    let new = server.send("POST", "/b/box/o/o", &[("x-http-method-override", "PATCH")], patch).ok();
    assert_eq!((&new["metadata"], &new["contentLanguage"]), (&json!({"b": "2"}), &json!("nb")));
    assert_eq!((&new["generation"], &new["metageneration"]), (&old["generation"], &json!("2")));

    let put = |body| server.send_json("PUT", "/b/box/o/o", body);
    assert_eq!(put(json!({"contentType": "text/csv"})).ok().get("metadata"), None);
    put(json!({"contentType": "a\r\nSet-Cookie: b"})).fails(400, "invalid", "contentType");
    put(json!({"metadata": {"a": "x".repeat(8192)}})).fails(400, "invalid", "limit is 8192");
}

#[test]
fn listings_page_through_objects_and_folders() {
    let server = TestServer::start();
    for name in ["a", "b/", "b/1", "b/2", "c/1", "d"] {
        server.put_object("box", name, "");
    }
    let list = |query: &str| {
        let (mut pages, mut token) = (Vec::new(), Some(String::new()));
        while let Some(text) = token {
            let page = server.get(&format!("{OBJECTS}?{query}&pageToken={text}")).ok();
            pages.push(names(&page).join(" "));
            token = page["nextPageToken"].as_str().map(str::to_owned);
        }
        pages.join(" | ")
    };
    assert_eq!(list("maxResults=3"), "a b/ b/1 | b/2 c/1 d");
    assert_eq!(list("maxResults=2&delimiter=/"), "a b/ | d c/");
    assert_eq!(list("delimiter=/&includeTrailingDelimiter=True"), "a b/ d b/ c/");
    assert_eq!(list("prefix=b/&delimiter=/"), "b/ b/1 b/2");
    assert_eq!(list("startOffset=b/2&endOffset=d"), "b/2 c/1");
    server.get(&format!("{OBJECTS}?pageToken=!")).fails(400, "invalid", "pageToken");
}

#[test]
fn ranges_are_clamped_to_the_object() {
    let server = TestServer::start();
    server.put_object("box", "o", "0123456789");
    let get = |range| server.send("GET", "/b/box/o/o?alt=media", &[("range", range)], "");
    for (range, span, text) in [
        ("bytes=2-4", "2-4", "234"),
        ("bytes=8-18446744073709551615", "8-9", "89"),
        ("bytes=7-", "7-9", "789"),
        ("bytes=-2", "8-9", "89"),
    ] {
        let reply = get(range).has_status(206);
        assert_eq!(reply.header("content-range"), format!("bytes {span}/10"));
        assert_eq!(reply.text(), text);
    }
    get("bytes=10-").has_status(416);
    assert_eq!(get("lines=1-2").has_status(200).text(), "0123456789");
}

#[test]
fn stored_gzip_is_inflated_only_for_clients_that_cannot() {
    let server = TestServer::start();
    server.post(BUCKETS, json!({"name": "box"})).ok();
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(b"plain").unwrap();
    let zipped = encoder.finish().unwrap();
    server.upload(UPLOAD, json!({"name": "o", "contentEncoding": "gzip"}), &zipped).ok();
    assert_eq!(server.get("/box/o").text(), "plain");
    let raw = server.send("GET", "/box/o", &[("accept-encoding", "gzip")], "");
    assert_eq!((raw.header("content-encoding"), &raw.body), ("gzip", &zipped));

    // On a request, the header describes the transfer and not the object.
    let target = "/upload/storage/v1/b/box/o?uploadType=media&name=sent";
    assert_eq!(
        server.send("POST", target, &[("content-encoding", "gzip")], zipped).ok()["size"],
        "5"
    );
}

#[test]
fn objects_are_copied_rewritten_and_composed() {
    let server = TestServer::start();
    server.put_object("box", "b", "def");
    let source = server.upload(UPLOAD, json!({"name": "a", "metadata": {"k": "v"}}), "abc").ok();
    let copy = server.post("/b/box/o/a/copyTo/b/box/o/x%2Fy", json!({"contentType": "a/b"})).ok();
    assert_eq!((&copy["name"], &copy["contentType"]), (&json!("x/y"), &json!("a/b")));
    assert_eq!((&copy["md5Hash"], &copy["metadata"]), (&source["md5Hash"], &source["metadata"]));
    let rewrite = "/b/box/o/a/rewriteTo/b/box/o/a";
    let done = server.post(rewrite, json!({"storageClass": "ARCHIVE"})).ok();
    assert_eq!(
        (&done["done"], &done["resource"]["storageClass"]),
        (&json!(true), &json!("ARCHIVE"))
    );
    server.post(&format!("{rewrite}?ifSourceGenerationMatch=1"), json!({})).has_status(412);

    let compose = |parts| server.post("/b/box/o/a/compose", json!({"sourceObjects": parts}));
    compose(json!([{"name": "a"}, {"name": "missing"}])).has_status(404);
    compose(json!(vec![json!({"name": "a"}); 33])).fails(400, "invalid", "between 1 and 32");
    compose(json!([{"name": "a", "generation": null}, {"name": "b"}, {"name": "a"}])).ok();
    assert_eq!(server.get("/box/a").text(), "abcdefabc");
}

#[test]
fn sources_go_only_with_the_commit_that_consumes_them() {
    let server = TestServer::start();
    for name in ["a", "b", "taken"] {
        server.put_object("box", name, name);
    }
    server.post("/b/box/o/a/moveTo/o/taken?ifGenerationMatch=0", json!({})).has_status(412);
    server.post("/b/box/o/a/moveTo/o/c", json!({})).ok();
    assert_eq!(names(&server.get(OBJECTS).ok()), ["b", "c", "taken"]);
    let parts = ["b", "c", "b"].map(|name| json!({"name": name}));
    server
        .post("/b/box/o/c/compose", json!({"sourceObjects": parts, "deleteSourceObjects": true}))
        .ok();
    assert_eq!(names(&server.get(OBJECTS).ok()), ["c", "taken"]);
    assert_eq!(server.get("/box/c").text(), "bab");
}

#[test]
fn a_batch_answers_each_call_in_order() {
    let server = TestServer::start();
    server.put_object("box", "o", "x");
    let calls = [
        format!(
            "PATCH {}{OBJECTS}/o HTTP/1.1\nAccept: */*\n\n{{\"cacheControl\": \"a\"}}",
            server.origin
        ),
        format!("GET {OBJECTS}/o?alt=media HTTP/1.1\n\n"),
        format!("DELETE {OBJECTS}/o HTTP/1.1\n\n"),
        format!("GET {OBJECTS}/o HTTP/1.1\n\n"),
        "POST /batch/storage/v1 HTTP/1.1\n\n".into(),
    ];
    let body = calls.map(|call| format!("--b\nContent-ID: <7>\n\n{call}\n")).concat() + "--b--\n";
    let headers = [("content-type", "multipart/mixed; boundary=b")];
    let text = server.send("POST", "/batch/storage/v1", &headers, body).has_status(200).text();
    let statuses = Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("HTTP/1.1 ")));
    assert_eq!(
        statuses,
        ["200 OK", "400 Bad Request", "204 No Content", "404 Not Found", "501 Not Implemented"]
    );
    assert!(text.contains("Content-ID: <response-7>") && text.contains(r#""cacheControl":"a""#));
}

#[test]
fn precondition_headers_are_honoured_or_refused() {
    let server = TestServer::start();
    let object = server.put_object("box", "f", "old");
    let (path, upload) =
        (format!("{OBJECTS}/f"), "/upload/storage/v1/b/box/o?uploadType=media&name=f");
    let generation = "x-goog-if-generation-match";
    let metageneration = "x-goog-if-metageneration-match";
    let date = ("If-Unmodified-Since", "Sat, 01 Jan 2000 00:00:00 GMT");
    for (method, target, body) in
        [("POST", upload, "new"), ("DELETE", &path, ""), ("GET", "/box/f", "")]
    {
        let send = |header| server.send(method, target, &[header], body);
        for header in [(generation, "0"), (generation, "7"), (metageneration, "7")] {
            send(header).fails(412, "conditionNotMet", "pre-conditions");
        }
        send((generation, "x")).fails(400, "invalid", generation);
        assert!(send(date).text().contains("If-Unmodified-Since is not supported"));
    }
    let current = [(generation, object["generation"].as_str().unwrap()), (metageneration, "1")];
    assert_eq!(server.send("GET", "/box/f", &current, "").text(), "old");
    let both = server.send("DELETE", &format!("{path}?ifGenerationMatch=7"), &current, "");
    both.fails(400, "invalid", "contradicts");
    server.send("DELETE", &path, &current, "").has_status(204);
    server.send("POST", upload, &[(generation, "0")], "new").ok();
}

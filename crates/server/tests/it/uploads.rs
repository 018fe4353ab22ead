//! The upload protocol, through Cloud Storage.

use std::fs;

use serde_json::json;

use crate::harness::{Reply, TestServer};

const UPLOAD: &str = "/upload/storage/v1/b/box/o?name=o&uploadType";

fn with_bucket() -> TestServer {
    let server = TestServer::start();
    server.post("/b?project=p", json!({"name": "box"})).ok();
    server
}

fn start(server: &TestServer, query: &str) -> String {
    let reply = server.post(&format!("{UPLOAD}=resumable&{query}"), json!({}));
    reply.has_status(200).header("location").into()
}

fn put(server: &TestServer, session: &str, range: &str, content: &str) -> Reply {
    server.send("PUT", session, &[("content-range", &format!("bytes {range}"))], content)
}

fn multipart(server: &TestServer, boundary: &str, body: impl AsRef<[u8]>) -> Reply {
    let content_type = format!("multipart/related; boundary={boundary}");
    server.send("POST", &format!("{UPLOAD}=multipart"), &[("content-type", &content_type)], body)
}

fn stored_files(server: &TestServer) -> usize {
    fs::read_dir(server.data_folder().join("objects")).unwrap().count()
}

#[test]
fn multipart_content_is_kept_to_the_byte_in_every_framing() {
    let server = with_bucket();
    let mut random = fastrand::Rng::with_seed(4);
    // The longer ones put the closing boundary across the end of the reader's buffer.
    for length in (0..4).chain(262_090..262_120) {
        let content = Vec::from_iter((0..length).map(|_| *random.choice(b"\r\n-=b").unwrap()));
        for (end, boundary) in [("\r\n", "\"==b1==\""), ("\n", "'==b1=='")] {
            let head =
                format!("--==b1=={end}{end}{{}}{end}--==b1=={end}Content-TYPE: a/b{end}{end}");
            let tail = format!("{end}--==b1==--{}", end.repeat(length % 2));
            let body = [head.as_bytes(), &content, tail.as_bytes()].concat();
            assert_eq!(multipart(&server, boundary, body).ok()["contentType"], "a/b");
            assert!(server.get("/box/o").body == content, "{length} bytes, {end:?}");
        }
    }
}

#[test]
fn a_malformed_or_corrupt_upload_stores_nothing() {
    let server = with_bucket();
    for (body, why) in [
        ("--b\n\n{}\n--b\n\ncut short", "closing boundary"),
        ("--b\n\n{}\n--b--", "two parts"),
        ("--b\n\n{}\n--b\n\none\n--b\n\ntwo\n--b--", "two parts"),
        ("--b\n\n{}\n--b\n\none\n--bee\n--b--", "holds the boundary"),
        ("--b\n\n{}\n--b\nContent-Transfer-Encoding: base64\n\nAA==\n--b--", "base64"),
        ("--b\n\n{\"crc32c\": \"AAAAAA==\"}\n--b\n\nx\n--b--", "calculated CRC32C"),
        ("--b\n\n{\"md5Hash\": \"AAAAAA==\"}\n--b\n\nx\n--b--", "calculated MD5"),
    ] {
        multipart(&server, "b", body).fails(400, "invalid", why);
    }
    let session = start(&server, "");
    let hash = [("x-goog-hash", "crc32c=AAAAAA==")];
    server.send("PUT", &session, &hash, "x").fails(400, "invalid", "calculated CRC32C");
    assert_eq!(stored_files(&server), 0);
}

#[test]
fn a_refusal_reaches_a_client_that_is_still_sending() {
    let server = TestServer::start();
    let reply = server.send("POST", &format!("{UPLOAD}=media"), &[], vec![0; 20 << 20]);
    reply.fails(404, "notFound", "gs://box");
}

#[test]
fn a_resumable_upload_takes_pieces_repeats_and_questions() {
    let server = with_bucket();
    let session = start(&server, "");
    let put = |range, content| put(&server, &session, range, content);
    assert!(!put("*/*", "").has_status(308).headers.contains_key("range"));
    assert_eq!(put("0-3/*", "0123").has_status(308).header("range"), "bytes=0-3");
    put("6-7/*", "67").fails(400, "invalid", "exceeds already uploaded size of 4");
    assert_eq!(put("2-5/*", "2345").header("range"), "bytes=0-5");
    put("*/3", "").fails(400, "invalid", "contradicts");
    put("6-9/10", "67").fails(400, "invalid", "length does not match");
    server.get("/box/o").has_status(404);

    let go = [("content-range", "bytes */10"), ("x-guploader-no-308", "yes")];
    let reply = server.send("POST", &session, &go, "").has_status(200);
    assert_eq!(reply.header("x-http-status-code-override"), "308");
    assert_eq!(reply.header("range"), "bytes=0-7");
    let object = put("8-9/10", "89").ok();
    assert_eq!(put("8-9/10", "89").ok(), object);
    assert_eq!(server.get("/box/o").text(), "0123456789");
}

#[test]
fn a_resumable_upload_ends_in_each_way_that_clients_end_it() {
    let server = with_bucket();
    assert_eq!(put(&server, &start(&server, ""), "0-*/*", "abc").ok()["size"], "3");
    assert_eq!(put(&server, &start(&server, ""), "*/0", "").ok()["size"], "0");
    let session = start(&server, "");
    put(&server, &session, "0-1/*", "ab").has_status(308);
    assert_eq!(put(&server, &session, "*/2", "").ok()["size"], "2");
}

#[test]
fn preconditions_are_checked_again_when_the_content_has_come() {
    let server = with_bucket();
    let session = start(&server, "ifGenerationMatch=0");
    server.put_object("box", "o", "first");
    put(&server, &session, "0-*/*", "second").has_status(412);
    assert_eq!((server.get("/box/o").text(), stored_files(&server)), ("first".into(), 1));
}

#[test]
fn sessions_end_when_cancelled_or_crowded_out() {
    let server = with_bucket();
    let cancelled = start(&server, "");
    put(&server, &cancelled, "0-0/*", "x").has_status(308);
    server.delete(&cancelled).has_status(499);
    assert_eq!(stored_files(&server), 0);
    put(&server, &cancelled, "*/*", "").fails(404, "notFound", "start it again");

    let sessions = Vec::from_iter((0..200).map(|_| start(&server, "")));
    put(&server, &sessions[0], "*/*", "").has_status(308);
    start(&server, "");
    put(&server, &sessions[0], "*/*", "").has_status(308);
    put(&server, &sessions[1], "*/*", "").has_status(404);
}

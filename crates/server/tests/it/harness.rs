//! A server on a free loopback port and a fresh data folder, and a client for it.

use std::path::Path;
use std::thread::{self, JoinHandle};

use loadbay_server::{Config, Server};
use loadbay_warehouse::{Settings, Warehouse};
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

pub(crate) struct TestServer {
    /// Such as `http://127.0.0.1:40123`.
    pub(crate) origin: String,
    agent: Agent,
    stop: Box<dyn Fn() + Send + Sync>,
    thread: Option<JoinHandle<()>>,
    folder: TempDir,
}

impl TestServer {
    pub(crate) fn start() -> Self {
        Self::start_with(Settings::default(), &Config::default())
    }

    pub(crate) fn start_with(settings: Settings, config: &Config) -> Self {
        let folder = TempDir::new().unwrap();
        let warehouse = Warehouse::open_with(folder.path(), settings).unwrap();
        let server = Server::bind(warehouse, config).unwrap();
        let agent =
            Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        Self {
            origin: server.origin(),
            agent: agent.build().into(),
            stop: Box::new(server.stopper()),
            thread: Some(thread::spawn(|| server.run().unwrap())),
            folder,
        }
    }

    pub(crate) fn data_folder(&self) -> &Path {
        self.folder.path()
    }

    /// `target` is a path, or a link that the server gave.
    pub(crate) fn send(
        &self,
        method: &str,
        target: &str,
        headers: &[(&str, &str)],
        body: impl AsRef<[u8]>,
    ) -> Reply {
        let path = target.strip_prefix(&self.origin).unwrap_or(target);
        assert!(path.starts_with('/'), "{target} is not on this server");
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.origin));
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let response = match body.as_ref() {
            [] => self.agent.run(request.body(()).unwrap()),
            bytes => self.agent.run(request.body(bytes).unwrap()),
        };
        let (head, mut body) = response.unwrap().into_parts();
        let body = body.with_config().limit(u64::MAX).read_to_vec().unwrap();
        Reply { status: head.status.as_u16(), headers: head.headers, body }
    }

    pub(crate) fn get(&self, target: &str) -> Reply {
        self.send("GET", target, &[], "")
    }

    pub(crate) fn delete(&self, target: &str) -> Reply {
        self.send("DELETE", target, &[], "")
    }

    pub(crate) fn post(&self, target: &str, body: Value) -> Reply {
        self.send_json("POST", target, body)
    }

    pub(crate) fn send_json(&self, method: &str, target: &str, body: Value) -> Reply {
        self.send(method, target, &[("content-type", "application/json")], body.to_string())
    }

    /// A multipart upload. `target` has `uploadType=multipart`.
    pub(crate) fn upload(&self, target: &str, metadata: Value, content: impl AsRef<[u8]>) -> Reply {
        let head =
            format!("--=b=\r\ncontent-type: application/json\r\n\r\n{metadata}\r\n--=b=\r\n\r\n");
        let body = [head.as_bytes(), content.as_ref(), b"\r\n--=b=--"].concat();
        self.send("POST", target, &[("content-type", "multipart/related; boundary=\"=b=\"")], body)
    }

    /// Stores an object, in a bucket that is made if need be.
    #[track_caller]
    pub(crate) fn put_object(&self, bucket: &str, name: &str, content: impl AsRef<[u8]>) -> Value {
        self.post("/storage/v1/b?project=p", json!({"name": bucket}));
        let target = format!("/upload/storage/v1/b/{bucket}/o?uploadType=multipart");
        self.upload(&target, json!({"name": name}), content).ok()
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        (self.stop)();
        let stopped = self.thread.take().unwrap().join();
        assert!(stopped.is_ok() || thread::panicking());
    }
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
}

impl Reply {
    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("no {name} header")).to_str().unwrap()
    }

    #[track_caller]
    pub(crate) fn has_status(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }

    /// The JSON of a 200.
    #[track_caller]
    pub(crate) fn ok(self) -> Value {
        serde_json::from_slice(&self.has_status(200).body).unwrap()
    }

    /// Checks that this is an error in Google's shape, whose message holds `words`.
    #[track_caller]
    pub(crate) fn fails(self, status: u16, reason: &str, words: &str) {
        let body: Value = serde_json::from_slice(&self.has_status(status).body).unwrap();
        let error = &body["error"];
        assert_eq!(
            (&error["code"], &error["errors"][0]["reason"]),
            (&json!(status), &json!(reason))
        );
        assert!(error["message"].as_str().unwrap().contains(words), "no {words:?} in {error}");
    }
}

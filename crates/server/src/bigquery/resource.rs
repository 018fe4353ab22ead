//! What datasets, tables and jobs have in common on the wire: identity, etags, changes and lists.

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{Method, header};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use loadbay_api::{Dataset, Job, Routine, Table};
use loadbay_schema::{Error, Reason, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ring::digest::{SHA256, digest};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::request::{self, Members};
use crate::error::{ApiError, ApiResult};
use crate::extract::{Origin, Params, header_text};

/// What the server adds to a resource, and clients send back with it.
const DECORATION: [&str; 5] = ["kind", "id", "etag", "selfLink", "type"];
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

pub(super) trait Resource: Serialize {
    const KIND: &str;

    fn id(&self) -> String;

    /// The segments of its path, from the project's id on.
    fn path(&self) -> Vec<&str>;

    fn etag(&self) -> String {
        let hash = digest(&SHA256, json!(self).to_string().as_bytes());
        BASE64_STANDARD.encode(&hash.as_ref()[..16])
    }

    /// Adds what only this kind has.
    fn complete(&self, _json: &mut Value) {}

    fn to_json(&self, origin: &Origin) -> Value {
        let path =
            self.path().into_iter().map(|it| format!("/{}", utf8_percent_encode(it, ESCAPED)));
        let mut json = json!(self);
        json["kind"] = Self::KIND.into();
        json["id"] = self.id().into();
        json["etag"] = self.etag().into();
        json["selfLink"] =
            format!("{origin}/bigquery/v2/projects{}", String::from_iter(path)).into();
        self.complete(&mut json);
        json
    }
}

impl Resource for Dataset {
    const KIND: &str = "bigquery#dataset";

    fn id(&self) -> String {
        self.dataset_reference.to_string()
    }

    fn path(&self) -> Vec<&str> {
        vec![&self.dataset_reference.project_id, "datasets", &self.dataset_reference.dataset_id]
    }
}

impl Resource for Table {
    const KIND: &str = "bigquery#table";

    fn id(&self) -> String {
        self.table_reference.to_string()
    }

    fn path(&self) -> Vec<&str> {
        let table = &self.table_reference;
        vec![&table.project_id, "datasets", &table.dataset_id, "tables", &table.table_id]
    }

    fn complete(&self, json: &mut Value) {
        json["type"] = self.kind().into();
    }
}

impl Resource for Routine {
    const KIND: &str = "bigquery#routine";

    fn id(&self) -> String {
        self.routine_reference.to_string()
    }

    fn path(&self) -> Vec<&str> {
        let name = &self.routine_reference;
        vec![&name.project_id, "datasets", &name.dataset_id, "routines", &name.routine_id]
    }
}

impl Resource for Job {
    const KIND: &str = "bigquery#job";

    fn id(&self) -> String {
        self.job_reference.to_string()
    }

    fn path(&self) -> Vec<&str> {
        vec![&self.job_reference.project_id, "jobs", &self.job_reference.job_id]
    }
}

/// Reads a resource that a client sent.
pub(super) fn read<T: DeserializeOwned>(mut members: Members, project: &str) -> Result<T> {
    request::split_off(&mut members, &DECORATION);
    request::read(members, project)
}

/// Refuses a body that names something other than the URL does.
pub(super) fn check_same<T: PartialEq + std::fmt::Display>(body: &T, url: &T) -> Result<()> {
    if body != url {
        return Err(Error::invalid(format!("The request's body names {body}, but its URL {url}")));
    }
    Ok(())
}

/// The head of a PATCH or a PUT.
pub(super) struct Change {
    replaces: bool,
    if_match: Option<String>,
}

impl<S: Sync> FromRequestParts<S> for Change {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let if_match = header_text(&parts.headers, header::IF_MATCH).filter(|etag| *etag != "*");
        let if_match = if_match.map(|etag| etag.trim_matches('"').to_owned());
        Ok(Self { replaces: parts.method == Method::PUT, if_match })
    }
}

impl Change {
    pub(super) fn check_etag(&self, old: &impl Resource) -> Result<()> {
        if self.if_match.as_ref().is_some_and(|etag| *etag != old.etag()) {
            return Err(Error::new(Reason::ConditionNotMet, "Precondition check failed."));
        }
        Ok(())
    }

    /// What `body` makes of `old`. A PUT keeps nothing of it but its `reference`.
    pub(super) fn apply<T: Resource + DeserializeOwned>(
        &self,
        old: &T,
        reference: &str,
        body: Members,
    ) -> Result<T> {
        self.check_etag(old)?;
        let mut members: Members = serde_json::from_value(json!(old)).map_err(Error::internal)?;
        members.retain(|name, _| !self.replaces || name == reference);
        merge(&mut members, body);
        read(members, old.path()[0])
    }
}

/// Objects are merged and anything else is replaced. A `null` stays, and is later read as unset.
fn merge(target: &mut Members, patch: Members) {
    for (name, value) in patch {
        match (target.get_mut(&name), value) {
            (Some(Value::Object(inner)), Value::Object(patch)) => merge(inner, patch),
            (_, value) => drop(target.insert(name, value)),
        }
    }
}

/// The most entries that a request asks for. To lists, 0 is as good as no limit.
pub(super) fn page_size(params: &Params) -> ApiResult<Option<usize>> {
    Ok(params.parse("maxResults")?.filter(|&count| count > 0))
}

/// A list's answer. `entries` are those from the page's start on, each with the token that
/// continues after it.
pub(super) fn page(
    kind: &str,
    key: &str,
    size: Option<usize>,
    entries: impl Iterator<Item = (String, Value)>,
) -> Json<Value> {
    let mut entries = entries.peekable();
    let (tokens, shown): (Vec<_>, Vec<_>) =
        entries.by_ref().take(size.unwrap_or(usize::MAX)).unzip();
    let mut answer = json!({"kind": kind});
    if !shown.is_empty() {
        answer[key] = shown.into();
    }
    if entries.peek().is_some() {
        answer["nextPageToken"] = json!(tokens.last());
    }
    Json(answer)
}

/// One page of `entries`, which are all that there are, sorted by name.
pub(super) fn page_by_name(
    kind: &str,
    key: &str,
    params: &Params,
    entries: impl Iterator<Item = (String, Value)>,
) -> ApiResult<Json<Value>> {
    let after = params.get("pageToken").unwrap_or_default();
    Ok(page(kind, key, page_size(params)?, entries.filter(|(name, _)| name.as_str() > after)))
}

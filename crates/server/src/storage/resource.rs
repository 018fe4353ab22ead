//! Buckets and objects as JSON, on the way in and on the way out.

use axum::http::Method;
use loadbay_api::{Bucket, Object};
use loadbay_schema::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::request::page_token;
use crate::extract::Origin;

pub(super) type Fields = Map<String, Value>;

const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The fields that a request may state: those that are kept, then those that only answers have and
/// that clients send back.
const BUCKET_FIELDS: &str = "name location storageClass labels \
    kind id selfLink etag metageneration generation timeCreated updated projectNumber locationType \
    iamConfiguration";
const OBJECT_FIELDS: &str = "name contentType contentEncoding contentDisposition contentLanguage \
    cacheControl customTime storageClass metadata crc32c md5Hash \
    kind id selfLink mediaLink etag bucket size generation metageneration timeCreated updated";

pub(super) fn check_bucket(fields: &Fields) -> Result<()> {
    refuse_others("bucket", BUCKET_FIELDS, fields)
}

pub(super) fn check_object(fields: &Fields) -> Result<()> {
    refuse_others("object", OBJECT_FIELDS, fields)
}

/// A feature that is not there may still be switched off, as in `versioning: {enabled: false}`.
pub(super) fn refuse_others(kind: &str, known: &str, fields: &Fields) -> Result<()> {
    let is_known = |name: &str| known.split(' ').any(|known| known == name);
    match fields.iter().find(|(name, value)| !is_known(name) && !asks_nothing(value)) {
        Some((name, _)) => Err(Error::unsupported(format_args!("The {kind} field {name}"))),
        None => Ok(()),
    }
}

fn asks_nothing(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(on) => !on,
        Value::Number(number) => number.as_u64() == Some(0),
        Value::String(text) => matches!(text.as_str(), "" | "0" | "DEFAULT"),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(asks_nothing),
    }
}

/// Reads a resource, in which a null is as good as nothing.
pub(super) fn read<T: DeserializeOwned>(fields: &Fields) -> Result<T> {
    patched(&Fields::new(), fields)
}

/// What a PATCH or a PUT makes of `old`.
pub(super) fn updated<T: Serialize + DeserializeOwned>(
    method: &Method,
    old: &T,
    fields: &Fields,
) -> Result<T> {
    if method == Method::PATCH { patched(old, fields) } else { read(fields) }
}

pub(super) fn patched<T: DeserializeOwned>(old: &impl Serialize, patch: &Fields) -> Result<T> {
    let mut value = json!(old);
    merge(&mut value, patch);
    serde_json::from_value(value)
        .map_err(|cause| Error::invalid(format!("Invalid argument: {cause}")))
}

/// A JSON merge patch, as in RFC 7386.
fn merge(target: &mut Value, patch: &Fields) {
    let mut fields = match target.take() {
        Value::Object(fields) => fields,
        _ => Fields::new(),
    };
    for (name, value) in patch {
        match value {
            Value::Null => drop(fields.remove(name)),
            Value::Object(inner) => merge(fields.entry(name).or_insert(Value::Null), inner),
            other => drop(fields.insert(name.clone(), other.clone())),
        }
    }
    *target = fields.into();
}

pub(super) fn bucket(origin: &Origin, bucket: &Bucket) -> Value {
    let location_type = match bucket.location.as_deref().unwrap_or_default() {
        "US" | "EU" | "ASIA" => "multi-region",
        region if region.contains('-') => "region",
        _ => "dual-region",
    };
    let mut value = json!(bucket);
    value["kind"] = json!("storage#bucket");
    value["id"] = json!(bucket.name);
    value["selfLink"] = json!(format!("{origin}/storage/v1/b/{}", bucket.name));
    value["etag"] = json!(bucket.version().etag());
    value["locationType"] = json!(location_type);
    // Projects have no numbers here, but clients expect the field.
    value["projectNumber"] = json!("0");
    // Access never differs from one object to the next, and is never public.
    value["iamConfiguration"] = json!({"uniformBucketLevelAccess": {"enabled": true}, "publicAccessPrevention": "enforced"});
    value
}

pub(super) fn object(origin: &Origin, object: &Object) -> Value {
    json!(ObjectResource::new(origin, object))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ObjectResource<'a> {
    #[serde(flatten)]
    object: &'a Object,
    kind: &'static str,
    id: String,
    self_link: String,
    media_link: String,
    etag: String,
}

impl<'a> ObjectResource<'a> {
    pub(super) fn new(origin: &Origin, object: &'a Object) -> Self {
        let Object { bucket, name, generation, .. } = object;
        let path = format!("storage/v1/b/{bucket}/o/{}", utf8_percent_encode(name, SEGMENT));
        Self {
            object,
            kind: "storage#object",
            id: format!("{bucket}/{name}/{generation}"),
            self_link: format!("{origin}/{path}"),
            media_link: format!("{origin}/download/{path}?generation={generation}&alt=media"),
            etag: object.version().etag(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Page<T> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_page_token: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) prefixes: Vec<String>,
}

/// `next` is the least name on the next page.
pub(super) fn page<T>(kind: &'static str, items: Vec<T>, next: Option<&str>) -> Page<T> {
    Page { kind, items, next_page_token: next.map(page_token), prefixes: Vec::new() }
}

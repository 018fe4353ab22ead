//! Objects that are made from others: copy, rewrite, move and compose.

use std::io::{self, Read};

use axum::Json;
use loadbay_api::{ObjectAttributes, Preconditions, StorageUri};
use loadbay_warehouse::ExistingObject;
use serde::Deserialize;
use serde_json::{Value, json};
use serde_with::{DisplayFromStr, PickFirst, serde_as};

use super::call;
use super::request::Call;
use super::resource::{self, Fields};
use crate::body::JsonBody;
use crate::error::{ApiError, ApiResult};
use crate::extract::Path;

const MAX_COMPONENTS: usize = 32;

/// The copy has the source's attributes, apart from those that the request states.
pub(super) async fn copy(
    request: Call,
    Path((bucket, name, to_bucket, to_name)): Path<(String, String, String, String)>,
    JsonBody(fields): JsonBody<Fields>,
) -> ApiResult<Json<Value>> {
    resource::check_object(&fields)?;
    let source = request.source(StorageUri::new(bucket, name))?;
    let mut new = request.new_object(StorageUri::new(to_bucket, to_name), Default::default())?;
    let object = call(&request.app, move |warehouse| {
        let (source, mut content) = warehouse.open_object(&source)?;
        let mut inherited = ObjectAttributes { storage_class: None, ..source.attributes };
        if fields.contains_key("metadata") {
            inherited.metadata.clear();
        }
        new.attributes = resource::patched(&inherited, &fields)?;
        warehouse.write_object(&new, &mut content)
    });
    Ok(Json(resource::object(&request.origin, &object.await?)))
}

/// Always done in one call.
pub(super) async fn rewrite(
    request: Call,
    path: Path<(String, String, String, String)>,
    body: JsonBody<Fields>,
) -> ApiResult<Json<Value>> {
    let Json(object) = copy(request, path, body).await?;
    Ok(Json(json!({
        "kind": "storage#rewriteResponse",
        "done": true,
        "totalBytesRewritten": object["size"],
        "objectSize": object["size"],
        "resource": object,
    })))
}

pub(super) async fn move_to(
    request: Call,
    Path((bucket, name, to_name)): Path<(String, String, String)>,
) -> ApiResult<Json<Value>> {
    let source = request.source(StorageUri::new(&bucket, name))?;
    let mut new = request.new_object(StorageUri::new(bucket, to_name), Default::default())?;
    let object = call(&request.app, move |warehouse| {
        let (source, mut content) = warehouse.open_object(&source)?;
        new.consumes.insert(source.uri(), source.generation);
        new.attributes = source.attributes;
        warehouse.write_object(&new, &mut content)
    });
    Ok(Json(resource::object(&request.origin, &object.await?)))
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Composition {
    source_objects: Vec<Component>,
    destination: Fields,
    delete_source_objects: bool,
}

#[serde_as]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Component {
    name: String,
    #[serde_as(as = "Option<PickFirst<(_, DisplayFromStr)>>")]
    generation: Option<i64>,
    object_preconditions: Option<ComponentPreconditions>,
}

#[serde_as]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ComponentPreconditions {
    #[serde_as(as = "Option<PickFirst<(_, DisplayFromStr)>>")]
    if_generation_match: Option<i64>,
}

pub(super) async fn compose(
    request: Call,
    Path((bucket, name)): Path<(String, String)>,
    JsonBody(fields): JsonBody<Fields>,
) -> ApiResult<Json<Value>> {
    resource::refuse_others(
        "compose",
        "kind sourceObjects destination deleteSourceObjects",
        &fields,
    )?;
    let Composition { source_objects, destination, delete_source_objects } =
        resource::read(&fields)?;
    if !(1..=MAX_COMPONENTS).contains(&source_objects.len()) {
        return Err(ApiError::invalid(format!(
            "The number of source components provided ({}) must be between 1 and {MAX_COMPONENTS}.",
            source_objects.len()
        )));
    }
    resource::check_object(&destination)?;
    let mut new =
        request.new_object(StorageUri::new(&bucket, name), resource::read(&destination)?)?;
    let object = call(&request.app, move |warehouse| {
        let mut content: Box<dyn Read> = Box::new(io::empty());
        for component in source_objects {
            let (source, part) = warehouse.open_object(&component.in_bucket(&bucket))?;
            if delete_source_objects {
                new.consumes.insert(source.uri(), source.generation);
            }
            content = Box::new(content.chain(part));
        }
        warehouse.write_object(&new, &mut content)
    });
    Ok(Json(resource::object(&request.origin, &object.await?)))
}

impl Component {
    fn in_bucket(self, bucket: &str) -> ExistingObject {
        let generation_match =
            self.object_preconditions.and_then(|given| given.if_generation_match);
        ExistingObject {
            uri: StorageUri::new(bucket, self.name),
            generation: self.generation,
            preconditions: Preconditions { generation_match, ..Preconditions::default() },
        }
    }
}

//! Objects that are made from others: copy, rewrite and compose.

use std::io::{self, Read};

use axum::Json;
use loadbay_api::{ObjectAttributes, Preconditions, StorageUri};
use loadbay_schema::Result;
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

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Composition {
    source_objects: Vec<Component>,
    destination: Fields,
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
    resource::refuse_others("compose", "kind sourceObjects destination", &fields)?;
    let Composition { source_objects, destination } = resource::read(&fields)?;
    if !(1..=MAX_COMPONENTS).contains(&source_objects.len()) {
        return Err(ApiError::invalid(format!(
            "The number of source components provided ({}) must be between 1 and {MAX_COMPONENTS}.",
            source_objects.len()
        )));
    }
    resource::check_object(&destination)?;
    let new = request.new_object(StorageUri::new(&bucket, name), resource::read(&destination)?)?;
    let object = call(&request.app, move |warehouse| {
        let join = |whole: Box<dyn Read>, part: Component| -> Result<Box<dyn Read>> {
            Ok(Box::new(whole.chain(warehouse.open_object(&part.in_bucket(&bucket))?.1)))
        };
        let mut content = source_objects.into_iter().try_fold(Box::new(io::empty()) as _, join)?;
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

use axum::Json;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use loadbay_api::{ObjectAttributes, StorageUri};
use loadbay_warehouse::ObjectQuery;
use serde_json::Value;

use super::request::Call;
use super::resource::{self, Fields, ObjectResource};
use super::{call, download};
use crate::app::blocking;
use crate::body::JsonBody;
use crate::error::{ApiError, ApiResult};
use crate::extract::Path;
use crate::upload::{Checksums, UploadRequest};

pub(super) async fn insert(
    request: Call,
    Path(bucket): Path<String>,
    upload: UploadRequest,
) -> ApiResult<Response> {
    let fields: Fields = upload.metadata()?;
    resource::check_object(&fields)?;
    let expected: Checksums = resource::read(&fields)?;
    let mut attributes: ObjectAttributes = resource::read(&fields)?;
    attributes.content_type = attributes.content_type.or_else(|| upload.content_type.clone());
    if let Some(encoding) = request.params.get("contentEncoding") {
        attributes.content_encoding = Some(encoding.into());
    }
    let name =
        request.params.get("name").or_else(|| fields.get("name")?.as_str()).ok_or_else(|| {
            ApiError::new(StatusCode::BAD_REQUEST, "required", "Required: the object's name")
        })?;
    let new = request.new_object(StorageUri::new(bucket, name), attributes)?;

    let Call { app, origin, .. } = request;
    let new = call(&app, move |warehouse| warehouse.check_object(&new).map(|()| new)).await?;
    let finish = async move |mut upload| {
        let upload = blocking(move || expected.verify(&mut upload).map(|()| upload)).await?;
        let object = call(&app, move |warehouse| warehouse.finish_object(&new, upload)).await?;
        Ok(resource::object(&origin, &object))
    };
    upload.receive(finish).await
}

pub(super) async fn get(request: Call, Path(path): Path<(String, String)>) -> ApiResult<Response> {
    if request.params.get("alt") == Some("media") {
        return download::media(request, Path(path)).await;
    }
    let wanted = request.existing(path)?;
    let object = call(&request.app, move |warehouse| warehouse.get_object(&wanted)).await?;
    Ok(Json(resource::object(&request.origin, &object)).into_response())
}

pub(super) async fn list(request: Call, Path(bucket): Path<String>) -> ApiResult<Response> {
    let text = |name| request.params.get(name).map(str::to_owned);
    let (start, limit) = request.page()?;
    let query = ObjectQuery {
        prefix: text("prefix").unwrap_or_default(),
        delimiter: text("delimiter"),
        include_trailing_delimiter: request.params.flag("includeTrailingDelimiter")?,
        start: start.max(text("startOffset").unwrap_or_default()),
        end: text("endOffset"),
        limit: Some(limit),
    };
    let (listing, next) =
        call(&request.app, move |warehouse| warehouse.page_of_objects(&bucket, &query)).await?;
    let items = listing.items.iter().map(|object| ObjectResource::new(&request.origin, object));
    let mut page = resource::page("storage#objects", items.collect(), next.as_deref());
    page.prefixes = listing.prefixes;
    Ok(Json(page).into_response())
}

pub(super) async fn update(
    request: Call,
    method: Method,
    Path(path): Path<(String, String)>,
    JsonBody(fields): JsonBody<Fields>,
) -> ApiResult<Json<Value>> {
    resource::check_object(&fields)?;
    let wanted = request.existing(path)?;
    let object = call(&request.app, move |warehouse| {
        warehouse.update_object(&wanted, |old| resource::updated(&method, old, &fields))
    });
    Ok(Json(resource::object(&request.origin, &object.await?)))
}

pub(super) async fn delete(
    request: Call,
    Path(path): Path<(String, String)>,
) -> ApiResult<StatusCode> {
    let wanted = request.existing(path)?;
    call(&request.app, move |warehouse| warehouse.delete_object_if(&wanted)).await?;
    Ok(StatusCode::NO_CONTENT)
}

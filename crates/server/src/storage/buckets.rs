use axum::Json;
use axum::http::{Method, StatusCode};
use loadbay_api::{Backend, Bucket};
use loadbay_schema::Error;
use serde_json::{Value, json};

use super::call;
use super::request::Call;
use super::resource::{self, Fields, Page};
use crate::body::JsonBody;
use crate::error::{ApiError, ApiResult};
use crate::extract::Path;

pub(super) async fn insert(
    request: Call,
    JsonBody(fields): JsonBody<Fields>,
) -> ApiResult<Json<Value>> {
    resource::check_bucket(&fields)?;
    let (project, bucket) = (project(&request)?, resource::read(&fields)?);
    let bucket = call(&request.app, move |warehouse| warehouse.insert_bucket(&project, &bucket));
    Ok(Json(resource::bucket(&request.origin, &bucket.await?)))
}

pub(super) async fn list(request: Call) -> ApiResult<Json<Page<Value>>> {
    let (project, (start, limit)) = (project(&request)?, request.page()?);
    let prefix = request.params.get("prefix").unwrap_or_default();
    let buckets = call(&request.app, move |warehouse| warehouse.list_buckets(&project)).await?;
    let mut buckets =
        buckets.iter().filter(|bucket| bucket.name >= start && bucket.name.starts_with(prefix));
    let items = buckets.by_ref().take(limit).map(|found| resource::bucket(&request.origin, found));
    let items = items.collect();
    Ok(Json(resource::page("storage#buckets", items, buckets.next().map(|next| &*next.name))))
}

pub(super) async fn get(request: Call, Path(name): Path<String>) -> ApiResult<Json<Value>> {
    Ok(Json(resource::bucket(&request.origin, &find(&request, name).await?)))
}

pub(super) async fn update(
    request: Call,
    method: Method,
    Path(name): Path<String>,
    JsonBody(fields): JsonBody<Fields>,
) -> ApiResult<Json<Value>> {
    resource::check_bucket(&fields)?;
    let preconditions = request.preconditions()?;
    let bucket = call(&request.app, move |warehouse| {
        warehouse.update_bucket(&name, &preconditions, |old| {
            let new = resource::updated(&method, &old, &fields)?;
            if new.location.zip(old.location).is_some_and(|(a, b)| !a.eq_ignore_ascii_case(&b)) {
                return Err(Error::invalid("A bucket's location cannot be changed"));
            }
            Ok(new.attributes)
        })
    });
    Ok(Json(resource::bucket(&request.origin, &bucket.await?)))
}

pub(super) async fn delete(request: Call, Path(name): Path<String>) -> ApiResult<StatusCode> {
    let preconditions = request.preconditions()?;
    call(&request.app, move |warehouse| warehouse.delete_bucket_if(&name, &preconditions)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// gcloud asks before every copy.
pub(super) async fn storage_layout(
    request: Call,
    Path(name): Path<String>,
) -> ApiResult<Json<Value>> {
    let bucket = resource::bucket(&request.origin, &find(&request, name).await?);
    Ok(Json(json!({
        "kind": "storage#storageLayout",
        "bucket": bucket["name"],
        "location": bucket["location"],
        "locationType": bucket["locationType"],
        "hierarchicalNamespace": {"enabled": false},
    })))
}

/// None can be made, but gcloud lists them before it removes a bucket.
pub(super) async fn managed_folders(
    request: Call,
    Path(name): Path<String>,
) -> ApiResult<Json<Page<Value>>> {
    find(&request, name).await?;
    Ok(Json(resource::page("storage#managedFolders", Vec::new(), None)))
}

async fn find(request: &Call, name: String) -> ApiResult<Bucket> {
    let preconditions = request.preconditions()?;
    call(&request.app, move |warehouse| {
        let bucket = warehouse.get_bucket(&name)?;
        preconditions.check(Some(bucket.version())).map(|()| bucket)
    })
    .await
}

fn project(request: &Call) -> ApiResult<String> {
    let missing =
        || ApiError::new(StatusCode::BAD_REQUEST, "required", "Required parameter: project");
    request.params.get("project").map(str::to_owned).ok_or_else(missing)
}

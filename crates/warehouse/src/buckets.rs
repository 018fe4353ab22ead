//! Buckets and their objects.

use std::io::Read;

use jiff::Timestamp;
use loadbay_api::{Bucket, Object, ObjectListing, StorageUri};
use loadbay_schema::{Error, Result, names};
use loadbay_store::Store;

use crate::checks;

pub(crate) fn insert(store: &Store, project_id: &str, bucket: &Bucket) -> Result<Bucket> {
    names::check_project(project_id)?;
    names::check_bucket(&bucket.name)?;
    // Cloud Storage writes every location in capitals.
    let location = checks::location(bucket.location.as_deref())?.to_ascii_uppercase();
    describe(store.write(|commit| commit.create_bucket(project_id, &bucket.name, &location))?)
}

pub(crate) fn insert_object(
    store: &Store,
    uri: &StorageUri,
    content: &mut dyn Read,
) -> Result<Object> {
    names::check_object(&uri.object)?;
    describe_object(&uri.bucket, store.write_object(&uri.bucket, &uri.object, None, content)?)
}

pub(crate) fn list_objects(
    store: &Store,
    prefix: &StorageUri,
    delimiter: Option<&str>,
) -> Result<ObjectListing> {
    let listing = store.read(|catalog| {
        catalog.bucket(&prefix.bucket)?;
        catalog.objects(&prefix.bucket, &prefix.object, delimiter)
    })?;
    let items = listing.objects.into_iter().map(|object| describe_object(&prefix.bucket, object));
    Ok(ObjectListing { items: items.collect::<Result<_>>()?, prefixes: listing.prefixes })
}

pub(crate) fn describe(bucket: loadbay_store::Bucket) -> Result<Bucket> {
    let time_created = Some(timestamp(bucket.created)?);
    Ok(Bucket { name: bucket.name, location: Some(bucket.location), time_created })
}

pub(crate) fn describe_object(bucket: &str, object: loadbay_store::Object) -> Result<Object> {
    let updated = timestamp(object.updated)?;
    Ok(Object { bucket: bucket.into(), name: object.name, size: object.size, updated })
}

fn timestamp(milliseconds: i64) -> Result<Timestamp> {
    Timestamp::from_millisecond(milliseconds).map_err(Error::internal)
}

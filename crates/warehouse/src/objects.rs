//! The objects in buckets.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use loadbay_api::{Object, ObjectAttributes, ObjectListing, Preconditions, StorageUri, Version};
use loadbay_schema::{Error, Result, names};
use loadbay_store::{Catalog, Commit, ObjectQuery, Upload};

use crate::records::{self, timestamp};
use crate::{Warehouse, buckets};

/// Google's limit on an object's custom metadata, and ours on each of its other attributes.
const MAX_METADATA_BYTES: usize = 8 << 10;

/// An object that is to exist already.
#[derive(Debug, Clone)]
pub struct ExistingObject {
    pub uri: StorageUri,
    /// Only the newest generation is kept, so any other is not found.
    pub generation: Option<i64>,
    pub preconditions: Preconditions,
}

/// An object to create or replace.
#[derive(Debug, Clone)]
pub struct NewObject {
    pub uri: StorageUri,
    pub attributes: ObjectAttributes,
    pub preconditions: Preconditions,
    /// Objects to delete in the same commit, with the generation that each must still have.
    pub consumes: BTreeMap<StorageUri, i64>,
}

impl From<&StorageUri> for ExistingObject {
    fn from(uri: &StorageUri) -> Self {
        Self { uri: uri.clone(), generation: None, preconditions: Preconditions::default() }
    }
}

impl From<&StorageUri> for NewObject {
    fn from(uri: &StorageUri) -> Self {
        let (attributes, preconditions, consumes) = Default::default();
        Self { uri: uri.clone(), attributes, preconditions, consumes }
    }
}

impl Warehouse {
    /// Starts a file in the data folder, to become an object or to be loaded.
    pub fn start_upload(&self) -> Result<Upload> {
        self.store.start_upload()
    }

    /// Refuses now what [`Self::finish_object`] would refuse after all the content has come.
    pub fn check_object(&self, new: &NewObject) -> Result<()> {
        self.store.read(|catalog| new.admit(catalog)).map(drop)
    }

    pub fn finish_object(&self, new: &NewObject, upload: Upload) -> Result<Object> {
        let StorageUri { bucket, object } = &new.uri;
        let stored = upload.into_object(bucket, object, |commit| {
            let attributes = new.admit(commit)?;
            for (uri, &generation) in &new.consumes {
                ExistingObject { generation: Some(generation), ..uri.into() }.delete(commit)?;
            }
            Ok(attributes)
        });
        describe(bucket, stored?)
    }

    /// Creates or replaces an object, whole or not at all.
    pub fn write_object(&self, new: &NewObject, content: &mut dyn Read) -> Result<Object> {
        self.check_object(new)?;
        let mut upload = self.start_upload()?;
        upload
            .append(content)
            .map_err(|cause| Error::io(format_args!("store {}", new.uri), &cause))?;
        self.finish_object(new, upload)
    }

    pub fn get_object(&self, wanted: &ExistingObject) -> Result<Object> {
        self.store.read(|catalog| wanted.find(catalog))
    }

    /// The content stays readable even if the object is then replaced.
    pub fn open_object(&self, wanted: &ExistingObject) -> Result<(Object, File)> {
        let (found, content) = self.store.open_object(&wanted.uri.bucket, &wanted.uri.object)?;
        Ok((wanted.admit(found)?, content))
    }

    /// Returns a page, and the `start` of the next if there is one.
    pub fn page_of_objects(
        &self,
        bucket: &str,
        query: &ObjectQuery,
    ) -> Result<(ObjectListing, Option<String>)> {
        let listing = self.store.read(|catalog| {
            catalog.bucket(bucket)?;
            catalog.objects(bucket, query)
        })?;
        let items = listing.objects.into_iter().map(|object| describe(bucket, object));
        let items = items.collect::<Result<_>>()?;
        Ok((ObjectListing { items, prefixes: listing.prefixes }, listing.next))
    }

    /// Replaces an object's attributes with what `change` makes of them. Its storage class stays.
    pub fn update_object(
        &self,
        wanted: &ExistingObject,
        change: impl FnOnce(&ObjectAttributes) -> Result<ObjectAttributes>,
    ) -> Result<Object> {
        let StorageUri { bucket, object } = &wanted.uri;
        self.store.write(|commit| {
            let old = wanted.find(commit)?.attributes;
            let mut new = change(&old)?;
            new.storage_class = new.storage_class.or(old.storage_class);
            if new.storage_class != old.storage_class {
                return Err(Error::invalid("Only a rewrite can change an object's storageClass"));
            }
            describe(bucket, commit.set_object_attributes(bucket, object, &record(&new)?)?)
        })
    }

    pub fn delete_object_if(&self, wanted: &ExistingObject) -> Result<()> {
        self.store.write(|commit| wanted.delete(commit))
    }
}

impl ExistingObject {
    fn find(&self, catalog: &Catalog) -> Result<Object> {
        self.admit(catalog.object(&self.uri.bucket, &self.uri.object)?)
    }

    fn delete(&self, commit: &Commit) -> Result<()> {
        self.find(commit)?;
        commit.delete_object(&self.uri.bucket, &self.uri.object)
    }

    fn admit(&self, found: loadbay_store::Object) -> Result<Object> {
        if let Some(generation) = self.generation.filter(|&wanted| wanted != found.generation) {
            return Err(Error::not_found(format!("Object {}#{generation}", self.uri)));
        }
        self.preconditions.check(Some(version(&found)))?;
        describe(&self.uri.bucket, found)
    }
}

impl NewObject {
    /// Returns the text that the store keeps.
    fn admit(&self, catalog: &Catalog) -> Result<String> {
        names::check_object(&self.uri.object)?;
        let bucket = buckets::describe(catalog.bucket(&self.uri.bucket)?)?;
        let replaced = catalog.find_object(&bucket.name, &self.uri.object)?;
        self.preconditions.check(replaced.as_ref().map(version))?;
        let mut attributes = self.attributes.clone();
        attributes.storage_class = attributes.storage_class.or(bucket.attributes.storage_class);
        attributes.content_type.get_or_insert_with(|| "application/octet-stream".into());
        record(&attributes)
    }
}

/// Checks attributes, and turns them into the text that the store keeps.
fn record(attributes: &ObjectAttributes) -> Result<String> {
    let bytes: usize = attributes.metadata.iter().map(|(key, value)| key.len() + value.len()).sum();
    if bytes > MAX_METADATA_BYTES {
        return Err(Error::invalid(format!(
            "The object's metadata has {bytes} bytes. The limit is {MAX_METADATA_BYTES}."
        )));
    }
    // These become the headers of a download.
    for (name, text) in [
        ("contentType", &attributes.content_type),
        ("contentEncoding", &attributes.content_encoding),
        ("contentDisposition", &attributes.content_disposition),
        ("contentLanguage", &attributes.content_language),
        ("cacheControl", &attributes.cache_control),
    ] {
        let text = text.as_deref().unwrap_or_default();
        if text.len() > MAX_METADATA_BYTES || text.contains(char::is_control) {
            return Err(Error::invalid(format!(
                "Invalid {name}. It must be one line of up to {MAX_METADATA_BYTES} bytes."
            )));
        }
    }
    records::write(attributes)
}

fn version(object: &loadbay_store::Object) -> Version {
    Version { generation: object.generation, metageneration: object.metageneration }
}

fn describe(bucket: &str, object: loadbay_store::Object) -> Result<Object> {
    Ok(Object {
        bucket: bucket.into(),
        name: object.name,
        size: object.size,
        generation: object.generation,
        metageneration: object.metageneration,
        crc32c: BASE64_STANDARD.encode(object.crc32c.to_be_bytes()),
        md5_hash: BASE64_STANDARD.encode(object.md5),
        time_created: timestamp(object.created)?,
        updated: timestamp(object.updated)?,
        attributes: records::read(&object.attributes)?,
    })
}

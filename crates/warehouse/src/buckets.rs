use loadbay_api::{Bucket, BucketAttributes, Preconditions};
use loadbay_schema::{Result, names};

use crate::records::{self, timestamp};
use crate::{Warehouse, checks};

impl Warehouse {
    pub fn get_bucket(&self, name: &str) -> Result<Bucket> {
        describe(self.store.read(|catalog| catalog.bucket(name))?)
    }

    /// Replaces a bucket's attributes with what `change` makes of them.
    pub fn update_bucket(
        &self,
        name: &str,
        preconditions: &Preconditions,
        change: impl FnOnce(Bucket) -> Result<BucketAttributes>,
    ) -> Result<Bucket> {
        self.store.write(|commit| {
            let bucket = describe(commit.bucket(name)?)?;
            preconditions.check(Some(bucket.version()))?;
            describe(commit.set_bucket_attributes(name, &record(change(bucket)?)?)?)
        })
    }

    pub fn delete_bucket_if(&self, name: &str, preconditions: &Preconditions) -> Result<()> {
        self.store.write(|commit| {
            preconditions.check(Some(describe(commit.bucket(name)?)?.version()))?;
            commit.drop_bucket(name)
        })
    }
}

pub(crate) fn insert(warehouse: &Warehouse, project_id: &str, bucket: &Bucket) -> Result<Bucket> {
    names::check_project(project_id)?;
    names::check_bucket(&bucket.name)?;
    // Cloud Storage writes every location in capitals.
    let location = warehouse.allowed_location(bucket.location.as_deref())?.to_ascii_uppercase();
    let attributes = record(bucket.attributes.clone())?;
    warehouse.store.write(|commit| {
        describe(commit.create_bucket(project_id, &bucket.name, &location, &attributes)?)
    })
}

/// Checks attributes, and turns them into the text that the store keeps.
fn record(mut attributes: BucketAttributes) -> Result<String> {
    checks::labels(&attributes.labels)?;
    attributes.storage_class.get_or_insert_default();
    records::write(&attributes)
}

pub(crate) fn describe(bucket: loadbay_store::Bucket) -> Result<Bucket> {
    Ok(Bucket {
        name: bucket.name,
        location: Some(bucket.location),
        time_created: Some(timestamp(bucket.created)?),
        updated: Some(timestamp(bucket.updated)?),
        metageneration: Some(bucket.metageneration),
        attributes: records::read(&bucket.attributes)?,
    })
}

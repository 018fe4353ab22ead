use jiff::Timestamp;
use loadbay_api::{Bucket, BucketAttributes, Preconditions};
use loadbay_schema::{Error, Result, names};

use crate::Warehouse;

const MAX_LABELS: usize = 64;
const MAX_LABEL_CHARS: usize = 63;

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
    let is_valid = |text: &str| {
        let is_allowed = |c: char| (c.is_alphanumeric() && !c.is_uppercase()) || "_-".contains(c);
        text.chars().count() <= MAX_LABEL_CHARS && text.chars().all(is_allowed)
    };
    let mut labels = attributes.labels.iter();
    if labels.len() > MAX_LABELS
        || !labels.all(|(k, v)| k.starts_with(char::is_alphabetic) && is_valid(k) && is_valid(v))
    {
        return Err(Error::invalid(format!(
            "Invalid labels. A bucket has up to {MAX_LABELS}. Keys and values are up to \
             {MAX_LABEL_CHARS} small letters, digits, _ and -, and keys start with a letter."
        )));
    }
    attributes.storage_class.get_or_insert_default();
    serde_json::to_string(&attributes).map_err(Error::internal)
}

pub(crate) fn describe(bucket: loadbay_store::Bucket) -> Result<Bucket> {
    Ok(Bucket {
        name: bucket.name,
        location: Some(bucket.location),
        time_created: Some(timestamp(bucket.created)?),
        updated: Some(timestamp(bucket.updated)?),
        metageneration: Some(bucket.metageneration),
        attributes: serde_json::from_str(&bucket.attributes).map_err(Error::internal)?,
    })
}

pub(crate) fn timestamp(milliseconds: i64) -> Result<Timestamp> {
    Timestamp::from_millisecond(milliseconds).map_err(Error::internal)
}

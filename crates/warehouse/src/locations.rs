//! Where buckets, datasets and jobs may be.

use loadbay_api::is_temporary;
use loadbay_schema::{DatasetRef, Error, Reason, Result};

use crate::{Warehouse, checks};

/// A bucket's location, and the locations of the other datasets that read it free of charge.
const COLOCATED: [(&str, &[&str]); 8] = [
    ("us-central1", &["US"]),
    ("europe-west4", &["EU"]),
    ("ASIA1", &["asia-northeast1", "asia-northeast2"]),
    ("EUR4", &["europe-north1", "europe-west4"]),
    ("EUR5", &["europe-west1", "europe-west2"]),
    ("EUR7", &["europe-west2", "europe-west3"]),
    ("EUR8", &["europe-west3", "europe-west6"]),
    ("NAM4", &["us-central1", "us-east1"]),
];

impl Warehouse {
    /// Empty if any location is.
    pub fn allowed_locations(&self) -> &[String] {
        &self.allowed_locations
    }

    /// Where a job runs that names no location and touches no dataset.
    pub(crate) fn any_location(&self) -> String {
        let fallback = self.allowed_locations.first().map(String::as_str);
        let allowed = self.allowed_location(None).or_else(|_| self.allowed_location(fallback));
        allowed.unwrap_or_else(|_| checks::DEFAULT_LOCATION.into())
    }

    /// The location that was given, or the default, in BigQuery's spelling. One that the settings
    /// leave out is refused in the words of Google's organisation policy.
    pub(crate) fn allowed_location(&self, given: Option<&str>) -> Result<String> {
        let location = checks::location(given)?;
        let allowed = &self.allowed_locations;
        if allowed.is_empty() || allowed.iter().any(|name| name.eq_ignore_ascii_case(&location)) {
            return Ok(location);
        }
        let message = format!(
            "{location} violates constraint constraints/gcp.resourceLocations. The allowed \
             locations are: {}.",
            allowed.join(", ")
        );
        Err(Error::new(Reason::ConditionNotMet, message))
    }
}

/// A job sees only the datasets of the location in which it runs, and its temporary tables.
pub(crate) fn check_visible(dataset: &DatasetRef, actual: &str, job: Option<&str>) -> Result<()> {
    match job.filter(|job| !job.eq_ignore_ascii_case(actual) && !is_temporary(dataset)) {
        Some(job) => Err(Error::not_found(format!(
            "Dataset {dataset} was not found in location {job}. It is in {actual}."
        ))),
        None => Ok(()),
    }
}

/// What to tell of data that moves between a bucket and a dataset, if Google would bill it.
pub(crate) fn transfer_notice(bucket: &str, its_location: &str, dataset: &str) -> Option<String> {
    let is_here = |name: &str| name.eq_ignore_ascii_case(its_location);
    let is_free = is_here(dataset)
        || COLOCATED.iter().any(|(name, datasets)| is_here(name) && datasets.contains(&dataset));
    (!is_free).then(|| {
        format!(
            "The bucket gs://{bucket} is in {its_location} and the dataset is in {dataset}, so \
             Google would charge for the transfer."
        )
    })
}

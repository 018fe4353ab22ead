use loadbay_api::{Dataset, DatasetPatch};
use loadbay_schema::{Arrangement, DatasetRef, Error, Result, names};
use loadbay_store::{Commit, DatasetOptions};

use crate::{Warehouse, checks, results};

pub(crate) fn check_reference(reference: &DatasetRef) -> Result<()> {
    names::check_project(&reference.project_id)?;
    names::check_dataset(&reference.dataset_id)
}

/// Returns the location of a dataset that is to be created.
pub(crate) fn check_new(warehouse: &Warehouse, dataset: &Dataset) -> Result<String> {
    let reference = &dataset.dataset_reference;
    check_reference(reference)?;
    results::refuse_change(reference)?;
    if loadbay_api::is_temporary(reference) {
        return Err(Error::invalid(format!("The name {reference} is kept for temporary tables")));
    }
    warehouse.allowed_location(dataset.location.as_deref())
}

pub(crate) fn insert(warehouse: &Warehouse, dataset: &Dataset) -> Result<Dataset> {
    let (reference, location) = (&dataset.dataset_reference, check_new(warehouse, dataset)?);
    warehouse.store.write(|commit| {
        commit.create_dataset(reference, &location, &options(dataset, commit.now())?).map(describe)
    })
}

impl Warehouse {
    /// The projects that have a dataset or a bucket, by name.
    pub fn list_projects(&self) -> Result<Vec<String>> {
        self.store.read(|catalog| catalog.projects())
    }

    /// Gives a dataset the options of what `change` makes of it. Nothing can come in between.
    pub fn update_dataset(
        &self,
        reference: &DatasetRef,
        change: impl FnOnce(Dataset) -> Result<Dataset>,
    ) -> Result<Dataset> {
        results::refuse_change(reference)?;
        self.store.write(|commit| update(commit, reference, change))
    }
}

pub(crate) fn update(
    commit: &Commit,
    reference: &DatasetRef,
    change: impl FnOnce(Dataset) -> Result<Dataset>,
) -> Result<Dataset> {
    let dataset = commit.dataset(reference)?;
    let changed = change(describe(dataset.clone()))?;
    if changed.location.as_ref().is_some_and(|it| !it.eq_ignore_ascii_case(&dataset.location)) {
        return Err(Error::invalid("The location of a dataset cannot be changed"));
    }
    commit.set_dataset_options(&dataset, &options(&changed, commit.now())?)?;
    commit.dataset(reference).map(describe)
}

pub(crate) fn patched(dataset: Dataset, patch: DatasetPatch) -> Dataset {
    Dataset {
        description: patch.description.or(dataset.description),
        default_table_expiration_ms: patch
            .default_table_expiration_ms
            .or(dataset.default_table_expiration_ms),
        default_partition_expiration_ms: patch
            .default_partition_expiration_ms
            .or(dataset.default_partition_expiration_ms),
        ..dataset
    }
}

pub(crate) fn options(dataset: &Dataset, now: i64) -> Result<DatasetOptions> {
    let lifetime = dataset.default_table_expiration_ms;
    let default_partition_expiration =
        dataset.default_partition_expiration_ms.filter(|&it| it != 0);
    default_partition_expiration.map(Arrangement::check_expiration).transpose()?;
    Ok(DatasetOptions {
        description: checks::description(dataset.description.as_deref())?,
        friendly_name: checks::friendly_name(dataset.friendly_name.as_deref())?,
        labels: checks::labels(&dataset.labels)?,
        default_table_expiration: checks::default_expiration(lifetime, now)?,
        default_partition_expiration,
    })
}

pub(crate) fn describe(dataset: loadbay_store::Dataset) -> Dataset {
    Dataset {
        dataset_reference: dataset.reference,
        description: dataset.options.description,
        friendly_name: dataset.options.friendly_name,
        labels: dataset.options.labels,
        location: Some(dataset.location),
        default_table_expiration_ms: dataset.options.default_table_expiration,
        default_partition_expiration_ms: dataset.options.default_partition_expiration,
        creation_time: Some(dataset.created),
        last_modified_time: Some(dataset.modified),
    }
}

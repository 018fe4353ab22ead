use loadbay_api::{Dataset, DatasetPatch};
use loadbay_schema::{DatasetRef, Result, names};
use loadbay_store::{DatasetOptions, Store};

use crate::checks;

pub(crate) fn check_reference(reference: &DatasetRef) -> Result<()> {
    names::check_project(&reference.project_id)?;
    names::check_dataset(&reference.dataset_id)
}

pub(crate) fn insert(store: &Store, dataset: &Dataset) -> Result<Dataset> {
    let reference = &dataset.dataset_reference;
    check_reference(reference)?;
    let location = checks::location(dataset.location.as_deref())?;
    let lifetime = dataset.default_table_expiration_ms;
    let options = DatasetOptions {
        description: checks::description(dataset.description.as_deref())?,
        default_table_expiration: checks::default_expiration(lifetime, store.now())?,
    };
    store.write(|commit| commit.create_dataset(reference, &location, &options)).map(describe)
}

pub(crate) fn patch(
    store: &Store,
    reference: &DatasetRef,
    patch: &DatasetPatch,
) -> Result<Dataset> {
    store.write(|commit| {
        let dataset = commit.dataset(reference)?;
        let mut options = dataset.options.clone();
        if let given @ Some(_) = patch.description.as_deref() {
            options.description = checks::description(given)?;
        }
        if let given @ Some(_) = patch.default_table_expiration_ms {
            options.default_table_expiration = checks::default_expiration(given, commit.now())?;
        }
        commit.set_dataset_options(&dataset, &options)?;
        commit.dataset(reference).map(describe)
    })
}

pub(crate) fn describe(dataset: loadbay_store::Dataset) -> Dataset {
    Dataset {
        dataset_reference: dataset.reference,
        description: dataset.options.description,
        location: Some(dataset.location),
        default_table_expiration_ms: dataset.options.default_table_expiration,
        creation_time: Some(dataset.created),
        last_modified_time: Some(dataset.modified),
    }
}

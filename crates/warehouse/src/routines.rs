//! SQL functions and procedures, which the store keeps as JSON.

use loadbay_api::{Routine, RoutineRef};
use loadbay_schema::{Error, Result};
use loadbay_store::{Catalog, Commit, Dataset};

/// A routine of a dataset that does not exist is not found either.
pub(crate) fn find(catalog: &Catalog, name: &RoutineRef) -> Result<Option<Routine>> {
    let Some(dataset) = catalog.find_dataset(&name.dataset())? else { return Ok(None) };
    catalog.find_routine(&dataset, &name.routine_id)?.map(describe).transpose()
}

pub(crate) fn get(catalog: &Catalog, name: &RoutineRef) -> Result<Routine> {
    find(catalog, name)?.ok_or_else(|| Error::not_found(format_args!("Routine {name}")))
}

pub(crate) fn list(catalog: &Catalog, dataset: &Dataset) -> Result<Vec<Routine>> {
    catalog.routines(dataset)?.into_iter().map(describe).collect()
}

pub(crate) fn delete(commit: &Commit, name: &RoutineRef) -> Result<()> {
    get(commit, name)?;
    commit.drop_routine(&commit.dataset(&name.dataset())?, &name.routine_id)
}

fn describe(stored: loadbay_store::Routine) -> Result<Routine> {
    Ok(Routine {
        creation_time: Some(stored.created),
        last_modified_time: Some(stored.modified),
        ..serde_json::from_str(&stored.definition).map_err(Error::internal)?
    })
}

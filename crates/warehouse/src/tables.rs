use loadbay_api::{Table, TablePatch};
use loadbay_schema::{Result, TableRef, names};
use loadbay_store::{Catalog, Store, TableOptions};

use crate::{checks, datasets, schema_change};

pub(crate) fn check_reference(reference: &TableRef) -> Result<()> {
    datasets::check_reference(&reference.dataset())?;
    names::check_table(&reference.table_id)
}

pub(crate) fn insert(store: &Store, table: &Table) -> Result<Table> {
    let reference = &table.table_reference;
    check_reference(reference)?;
    let schema = table.schema.clone().unwrap_or_default();
    if !schema.fields.is_empty() {
        schema.validate()?;
    }
    store.write(|commit| {
        let options = TableOptions {
            description: checks::description(table.description.as_deref())?,
            expires: checks::expiration(table.expiration_time, commit.now())?,
        };
        let dataset = commit.dataset(&reference.dataset())?;
        describe(commit, commit.create_table(&dataset, &reference.table_id, &schema, &options)?)
    })
}

pub(crate) fn patch(store: &Store, reference: &TableRef, patch: &TablePatch) -> Result<Table> {
    store.write(|commit| {
        let mut table = commit.table(reference)?;
        if let Some(schema) = &patch.schema {
            schema.validate()?;
            schema_change::check_patch(&table, schema)?;
            commit.set_schema(&mut table, schema.clone())?;
        }
        let mut options = table.options.clone();
        if let given @ Some(_) = patch.description.as_deref() {
            options.description = checks::description(given)?;
        }
        if let Some(given) = patch.expiration_time {
            options.expires = checks::expiration(given, commit.now())?;
        }
        commit.set_table_options(&mut table, options)?;
        describe(commit, table)
    })
}

pub(crate) fn describe(catalog: &Catalog, table: loadbay_store::Table) -> Result<Table> {
    let size = catalog.table_size(&table)?;
    Ok(Table {
        table_reference: table.reference,
        description: table.options.description,
        schema: Some(table.schema).filter(|schema| !schema.fields.is_empty()),
        num_rows: Some(size.rows),
        num_bytes: Some(size.logical_bytes),
        num_total_physical_bytes: Some(size.file_bytes),
        creation_time: Some(table.created),
        last_modified_time: Some(table.modified),
        expiration_time: table.options.expires,
        location: Some(table.location),
    })
}

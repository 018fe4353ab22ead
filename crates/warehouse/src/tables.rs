use loadbay_api::{Table, TablePatch};
use loadbay_schema::{Result, TableRef, names};
use loadbay_store::{Catalog, Commit, Store, TableOptions};

use crate::{Warehouse, checks, datasets, external, partitions, results, schema_change};

pub(crate) fn check_reference(reference: &TableRef) -> Result<()> {
    datasets::check_reference(&reference.dataset())?;
    names::check_table(&reference.table_id)
}

pub(crate) fn insert(store: &Store, table: &Table) -> Result<Table> {
    let reference = &table.table_reference;
    check_reference(reference)?;
    results::refuse_change(&reference.dataset())?;
    let schema = table.schema.clone().unwrap_or_default();
    if !schema.fields.is_empty() {
        schema.validate()?;
    }
    store.write(|commit| {
        let options = options(table, commit.now())?;
        let dataset = commit.dataset(&reference.dataset())?;
        describe(commit, commit.create_table(&dataset, &reference.table_id, &schema, &options)?)
    })
}

pub(crate) fn get(catalog: &Catalog, reference: &TableRef) -> Result<Table> {
    match results::find_small(catalog, reference)? {
        Some(result) => Ok(results::describe_small(reference, result)),
        None => describe(catalog, catalog.table(reference)?),
    }
}

pub(crate) fn delete(commit: &Commit, reference: &TableRef) -> Result<()> {
    if commit.drop_small_result(reference)? {
        return Ok(());
    }
    commit.drop_table(commit.table(reference)?)
}

impl Warehouse {
    /// Gives a table the options of what `change` makes of it, and its schema if it has one.
    /// Nothing can come in between.
    pub fn update_table(
        &self,
        reference: &TableRef,
        change: impl FnOnce(Table) -> Result<Table>,
    ) -> Result<Table> {
        results::refuse_change(&reference.dataset())?;
        self.store.write(|commit| {
            let mut table = commit.table(reference)?;
            let mut changed = change(describe(commit, table.clone())?)?;
            external::check_change(self, &table, &mut changed)?;
            let options = options(&changed, commit.now())?;
            partitions::check_change(&table, &options.arrangement)?;
            if let Some(schema) = changed.schema.filter(|schema| *schema != table.schema) {
                schema.validate()?;
                schema_change::check_patch(&table, &schema)?;
                commit.set_schema(&mut table, schema)?;
            }
            commit.set_table_options(&mut table, options)?;
            describe(commit, table)
        })
    }
}

pub(crate) fn patched(table: Table, patch: TablePatch) -> Table {
    Table {
        description: patch.description.or(table.description),
        schema: patch.schema,
        expiration_time: patch.expiration_time.unwrap_or(table.expiration_time),
        time_partitioning: patch.time_partitioning.or(table.time_partitioning),
        clustering: patch.clustering.or(table.clustering),
        require_partition_filter: patch.require_partition_filter.or(table.require_partition_filter),
        ..table
    }
}

fn options(table: &Table, now: i64) -> Result<TableOptions> {
    Ok(TableOptions {
        description: checks::description(table.description.as_deref())?,
        friendly_name: checks::friendly_name(table.friendly_name.as_deref())?,
        labels: checks::labels(&table.labels)?,
        arrangement: table.arrangement()?,
        external: external::record(table)?,
        expires: checks::expiration(table.expiration_time, now)?,
    })
}

pub(crate) fn describe(catalog: &Catalog, table: loadbay_store::Table) -> Result<Table> {
    let size = catalog.table_size(&table)?;
    // Only a query can tell how much an external table holds.
    let is_stored = table.options.external.is_none();
    let partitions = table.partitioning().map(|_| catalog.partition_count(&table)).transpose()?;
    Ok(Table {
        external_data_configuration: external::config(&table)?,
        table_reference: table.reference,
        description: table.options.description,
        friendly_name: table.options.friendly_name,
        labels: table.options.labels,
        schema: Some(table.schema).filter(|schema| !schema.fields.is_empty()),
        num_rows: is_stored.then_some(size.rows),
        num_bytes: is_stored.then_some(size.logical_bytes),
        num_total_physical_bytes: is_stored.then_some(size.file_bytes),
        creation_time: Some(table.created),
        last_modified_time: Some(table.modified),
        expiration_time: table.options.expires,
        location: Some(table.location),
        num_partitions: partitions,
        ..Table::arranged(table.options.arrangement)
    })
}

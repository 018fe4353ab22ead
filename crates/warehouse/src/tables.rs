use loadbay_api::{Backend, Table, TablePatch};
use loadbay_load::schema_change;
use loadbay_schema::{Error, Reason, Result, Schema, TableRef, names};
use loadbay_store::{Catalog, Commit, Dataset, TableOptions};

use crate::{Warehouse, checks, datasets, defaults, external, keys, partitions, results, views};

const KEEPS_KIND: &str = "A table cannot become a view, nor a view a table";

pub(crate) fn check_reference(reference: &TableRef) -> Result<()> {
    datasets::check_reference(&reference.dataset())?;
    names::check_table(&reference.table_id)
}

pub(crate) fn insert(warehouse: &Warehouse, mut table: Table) -> Result<Table> {
    let given = table.view.as_ref().and(table.schema.clone());
    define(warehouse, &mut table)?;
    if let Some((given, found)) = given.zip(table.schema.as_ref()) {
        views::check_given(&given.fields, &found.fields)?;
    }
    warehouse.store.write(|commit| describe(commit, create(commit, &table)?))
}

/// Checks a new table of any kind, and finds the schema that it leaves open.
pub(crate) fn define(warehouse: &Warehouse, table: &mut Table) -> Result<()> {
    check_reference(&table.table_reference)?;
    results::refuse_change(&table.table_reference.dataset())?;
    options(table, warehouse.store.now())?;
    external::define(warehouse, table)?;
    views::define(warehouse, table)?;
    let mut schema = table.schema.iter().filter(|schema| !schema.fields.is_empty());
    schema.try_for_each(|schema| check_schema(warehouse, table, schema))
}

/// Checks `schema` as that of `table`.
pub(crate) fn check_schema(warehouse: &Warehouse, table: &Table, schema: &Schema) -> Result<()> {
    schema.validate()?;
    if table.external_data_configuration.is_some() {
        defaults::refuse(&schema.fields, "an external table")?;
    }
    defaults::check(warehouse, &schema.fields)
}

/// Creates a table that has been through [`define`].
pub(crate) fn create(commit: &Commit, table: &Table) -> Result<loadbay_store::Table> {
    let (name, options) = (&table.table_reference, options(table, commit.now())?);
    let schema = table.schema.clone().unwrap_or_default();
    let dataset = commit.dataset(&name.dataset())?;
    let created = commit.create_table(&dataset, &name.table_id, &schema, &options)?;
    keys::check(commit, &created, &Default::default()).map(|()| created)
}

pub(crate) fn set_options(
    commit: &Commit,
    table: &mut loadbay_store::Table,
    options: TableOptions,
) -> Result<()> {
    let before = keys::of(table)?;
    commit.set_table_options(table, options)?;
    keys::check(commit, table, &before)
}

/// BigQuery's `type`.
pub(crate) fn kind(table: &loadbay_store::Table) -> &'static str {
    match &table.options {
        TableOptions { view: Some(_), .. } => "VIEW",
        TableOptions { external: Some(_), .. } => "EXTERNAL",
        _ => "TABLE",
    }
}

/// Only a query can read an external table or a view, and nothing can write to one.
pub(crate) fn require_stored(table: &loadbay_store::Table) -> Result<()> {
    match kind(table) {
        "TABLE" => Ok(()),
        kind => Err(Error::wrong_kind(&table.reference, kind)),
    }
}

/// A table of a dataset that does not exist is not found either.
pub(crate) fn find(catalog: &Catalog, name: &TableRef) -> Result<Option<loadbay_store::Table>> {
    let Some(dataset) = catalog.find_dataset(&name.dataset())? else { return Ok(None) };
    catalog.find_table(&dataset, &name.table_id)
}

pub(crate) fn get(catalog: &Catalog, reference: &TableRef) -> Result<Table> {
    match results::find_small(catalog, reference)? {
        Some(result) => Ok(results::describe_small(reference, result)),
        None => describe(catalog, catalog.table(reference)?),
    }
}

pub(crate) fn list(catalog: &Catalog, dataset: &Dataset) -> Result<Vec<Table>> {
    catalog.tables(dataset)?.into_iter().map(|table| describe(catalog, table)).collect()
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
        change: impl Fn(Table) -> Result<Table>,
    ) -> Result<Table> {
        results::refuse_change(&reference.dataset())?;
        let old = self.get_table(reference)?;
        if old.view.is_some() {
            return self.update_view(&old, &change(old.clone())?);
        }
        self.store.write(|commit| {
            let mut table = commit.table(reference)?;
            let mut changed = change(describe(commit, table.clone())?)?;
            external::check_change(self, &table, &mut changed)?;
            let options = options(&changed, commit.now())?;
            if options.view.is_some() || table.options.view.is_some() {
                return Err(Error::invalid(KEEPS_KIND));
            }
            partitions::check_change(&table, &options.arrangement)?;
            if let Some(schema) = changed.schema.take().filter(|schema| *schema != table.schema) {
                check_schema(self, &changed, &schema)?;
                schema_change::check_patch(&table.reference, &table.schema, &schema)?;
                commit.set_schema(&mut table, schema)?;
            }
            set_options(commit, &mut table, options)?;
            describe(commit, table)
        })
    }

    /// A query cannot be checked inside a commit, which therefore looks for changes meanwhile.
    fn update_view(&self, old: &Table, new: &Table) -> Result<Table> {
        if new.view.is_none() {
            return Err(Error::invalid(KEEPS_KIND));
        }
        let schema = views::changed_schema(self, old, new.clone())?;
        self.store.write(|commit| {
            let mut view = commit.table(&old.table_reference)?;
            if describe(commit, view.clone())? != *old {
                let message = format!("View {} was changed by another request", view.reference);
                return Err(Error::new(Reason::ConditionNotMet, message));
            }
            commit.set_schema(&mut view, schema)?;
            set_options(commit, &mut view, options(new, commit.now())?)?;
            describe(commit, view)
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
        view: patch.view.or(table.view),
        ..table
    }
}

pub(crate) fn options(table: &Table, now: i64) -> Result<TableOptions> {
    Ok(TableOptions {
        description: checks::description(table.description.as_deref())?,
        friendly_name: checks::friendly_name(table.friendly_name.as_deref())?,
        labels: checks::labels(&table.labels)?,
        arrangement: table.arrangement()?,
        external: external::record(table)?,
        view: views::record(table)?,
        keys: keys::record(&table.table_constraints)?,
        expires: checks::expiration(table.expiration_time, now)?,
    })
}

pub(crate) fn describe(catalog: &Catalog, table: loadbay_store::Table) -> Result<Table> {
    let size = catalog.table_size(&table)?;
    // Only a query can tell how much an external table or a view holds.
    let is_stored = require_stored(&table).is_ok();
    let partitions = table.partitioning().map(|_| catalog.partition_count(&table)).transpose()?;
    Ok(Table {
        external_data_configuration: external::config(&table)?,
        table_constraints: keys::of(&table)?,
        view: table.options.view.map(views::describe),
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

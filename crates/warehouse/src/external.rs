//! External tables, whose rows are read from objects by each query.

use std::sync::Arc;

use arrow_array::ArrayRef;
use loadbay_api::{ExternalConfig, StorageUri};
use loadbay_load::{ExternalFiles, Source};
use loadbay_schema::{Arrangement, Error, Field, Result, TableRef};
use loadbay_sql::{BatchSource, Emit};
use loadbay_store::{Table, Work};

use crate::{Warehouse, records, sources};

/// Checks the definition of an external table, if `table` is one, and detects what it leaves open.
pub(crate) fn define(warehouse: &Warehouse, table: &mut loadbay_api::Table) -> Result<()> {
    refuse_arrangement(table)?;
    let Some(config) = &mut table.external_data_configuration else { return Ok(()) };
    let uris = uris(config)?;
    let given = [table.schema.take(), config.schema.take()];
    let given = match given.map(|schema| schema.filter(|it| !it.fields.is_empty())) {
        [Some(outer), Some(inner)] if outer != inner => {
            return Err(Error::invalid(
                "The table and its externalDataConfiguration have different schemas",
            ));
        }
        [outer, inner] => outer.or(inner),
    };
    let work = warehouse.store.start_reading(None)?;
    let sources = || work.read(|catalog| sources::expand(catalog, &uris));
    let reference = &table.table_reference;
    table.schema = Some(ExternalFiles::define(reference, config, given, warehouse.exact, sources)?);
    Ok(())
}

/// A change may give an external table other files or options, but no table changes its kind.
pub(crate) fn check_change(
    warehouse: &Warehouse,
    old: &Table,
    new: &mut loadbay_api::Table,
) -> Result<()> {
    refuse_arrangement(new)?;
    let old_config = config(old)?;
    let config = match (&old_config, &mut new.external_data_configuration) {
        (old, new) if old == new => return Ok(()),
        (Some(_), Some(config)) => config,
        _ => {
            return Err(Error::unsupported(
                "Adding or removing a table's externalDataConfiguration",
            ));
        }
    };
    let hive = |config: &ExternalConfig| config.hive_partitioning_options.clone();
    if hive(config) != old_config.as_ref().and_then(hive) {
        return Err(Error::unsupported("Changing a table's hivePartitioningOptions"));
    }
    // A client that sends the whole definition anew does not know of this part.
    config.loadbay = config.loadbay.take().or(old_config.and_then(|old| old.loadbay));
    uris(config)?;
    new.schema = config.schema.take().or(new.schema.take());
    let schema = new.schema.as_ref().unwrap_or(&old.schema);
    let plain = ExternalConfig { hive_partitioning_options: None, ..config.clone() };
    ExternalFiles::open(&old.reference, &plain, schema, warehouse.exact, &[]).map(drop)
}

fn refuse_arrangement(table: &loadbay_api::Table) -> Result<()> {
    if table.external_data_configuration.is_some() && table.arrangement()? != Arrangement::default()
    {
        return Err(Error::unsupported("Partitioning or clustering an external table"));
    }
    Ok(())
}

fn uris(config: &ExternalConfig) -> Result<Vec<StorageUri>> {
    if config.source_uris.is_empty() {
        return Err(Error::invalid("An external table must have at least one source URI"));
    }
    sources::parse(&config.source_uris)
}

pub(crate) fn config(table: &Table) -> Result<Option<ExternalConfig>> {
    table.options.external.as_deref().map(records::read).transpose()
}

pub(crate) fn record(table: &loadbay_api::Table) -> Result<Option<String>> {
    table.external_data_configuration.as_ref().map(records::write).transpose()
}

/// The objects that `work` sees for `table`, if that is external.
pub(crate) fn source(
    warehouse: &Warehouse,
    work: &Work,
    table: &Table,
) -> Result<Option<Arc<dyn BatchSource>>> {
    let Some(config) = config(table)? else { return Ok(None) };
    let Table { reference, schema, .. } = table;
    let sources = work.read(|catalog| sources::expand(catalog, &uris(&config)?))?;
    let files = ExternalFiles::open(reference, &config, schema, warehouse.exact, &sources)?;
    let hive =
        config.hive_partitioning_options.filter(|it| it.require_partition_filter == Some(true));
    let must_filter = hive.map(|options| options.fields).unwrap_or_default();
    Ok(Some(Arc::new(Objects { table: reference.clone(), files, sources, must_filter })))
}

struct Objects {
    table: TableRef,
    files: ExternalFiles,
    sources: Vec<Source>,
    /// A query must filter on one of these, if there are any.
    must_filter: Vec<String>,
}

impl std::fmt::Debug for Objects {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the objects of {}", self.table)
    }
}

impl BatchSource for Objects {
    fn constants(&self) -> Vec<(Field, ArrayRef)> {
        self.files.constants().map(|(field, values)| (field.clone(), Arc::clone(values))).collect()
    }

    fn admit(&self, parts: &[usize], filtered: &[&str]) -> Result<u64> {
        let keys = &self.must_filter;
        if !keys.is_empty() && !keys.iter().any(|key| filtered.contains(&key.as_str())) {
            let TableRef { project_id, dataset_id, table_id } = &self.table;
            return Err(Error::invalid_query(format!(
                "Cannot query over table '{project_id}.{dataset_id}.{table_id}' without a filter over column(s) '{}' that can be used for partition elimination",
                keys.join("', '")
            )));
        }
        Ok(parts.iter().filter_map(|&part| self.sources[part].size()).sum())
    }

    fn read(&self, parts: &[usize], columns: &[Field], emit: Emit<'_>) -> Result<()> {
        let sources = parts.iter().map(|&part| self.sources[part].try_clone());
        let sources = sources.collect::<Option<Vec<_>>>();
        self.files.read(
            &sources.ok_or_else(|| Error::internal("an object is no file"))?,
            columns,
            emit,
        )
    }
}

//! A table's primary and foreign keys, which are checked against columns but never against rows.

use std::collections::HashSet;

use loadbay_api::TableConstraints;
use loadbay_schema::{Error, Result, names};
use loadbay_store::{Catalog, Table};

use crate::{records, tables};

const MAX_COLUMNS: usize = 16;

pub(crate) fn of(table: &Table) -> Result<TableConstraints> {
    table.options.keys.as_deref().map_or_else(|| Ok(TableConstraints::default()), records::read)
}

pub(crate) fn record(keys: &TableConstraints) -> Result<Option<String>> {
    (!keys.is_empty()).then(|| records::write(keys)).transpose()
}

/// Checks the keys of `table`. What a foreign key among `before` refers to may be gone by now.
pub(crate) fn check(catalog: &Catalog, table: &Table, before: &TableConstraints) -> Result<()> {
    let keys = of(table)?;
    for columns in keys.column_lists() {
        tables::require_stored(table)?;
        let positions = columns.iter().map(|name| {
            let position = table.schema.position(name);
            position.filter(|&at| !table.schema.fields[at].is_nested()).ok_or_else(|| {
                Error::invalid(format!("A key needs {name} to be a column of a scalar type"))
            })
        });
        let distinct = positions.collect::<Result<HashSet<_>>>()?.len();
        if distinct != columns.len() || !(1..=MAX_COLUMNS).contains(&distinct) {
            return Err(Error::invalid(format!(
                "A key has from 1 to {MAX_COLUMNS} different columns"
            )));
        }
    }
    let mut taken = HashSet::new();
    for key in &keys.foreign_keys {
        if let Some(name) = key.name.as_ref().filter(|name| !taken.insert(names::fold(name))) {
            return Err(Error::duplicate(format_args!("Constraint {name}")));
        }
        if before.foreign_keys.contains(key) {
            continue;
        }
        let primary = of(&catalog.table(&key.referenced_table)?)?.primary_key;
        let wanted = primary.iter().flat_map(|key| &key.columns).map(|name| names::fold(name));
        let referenced = key.column_references.iter().map(|it| names::fold(&it.referenced_column));
        if referenced.collect::<HashSet<_>>() != wanted.collect() {
            let name = &key.referenced_table;
            return Err(Error::invalid(format!(
                "A foreign key must refer to the primary key of {name}"
            )));
        }
    }
    Ok(())
}

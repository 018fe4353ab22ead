//! Wildcard tables, such as `` `logs.day_*` ``: BigQuery's rules for the tables that match.

use loadbay_schema::{Error, Field, Mode, Result, Schema, TableRef, Type, names};
use loadbay_store::{Catalog, Table};

/// The tables whose names start with that of `prefix`, and the columns that a query sees of them:
/// those of the one that was created last.
pub(super) fn matches(catalog: &Catalog, prefix: &TableRef) -> Result<(Schema, Vec<Table>)> {
    let mut tables = catalog.tables(&catalog.dataset(&prefix.dataset())?)?;
    tables.retain(|table| table.reference.table_id.starts_with(&prefix.table_id));
    let Some(newest) = tables.iter().max_by_key(|table| table.created) else {
        return Err(Error::invalid_query(format!("{prefix}* does not match any table")));
    };
    let mut schema = newest.schema.clone();
    for table in &tables {
        check(table, newest)?;
    }
    // An older table may lack a column, or have NULLs in it.
    for field in schema.fields.iter_mut().filter(|field| field.mode == Mode::Required) {
        field.mode = Mode::Nullable;
    }
    Ok((schema, tables))
}

fn check(table: &Table, newest: &Table) -> Result<()> {
    let (name, ours, theirs) =
        (&table.reference, &table.options.arrangement, &newest.options.arrangement);
    let refusal = if table.options.view.is_some() {
        format!("Views cannot be queried through prefix. First view {name}")
    } else if table.options.external.is_some() {
        format!("External tables cannot be queried through prefix. First external table {name}")
    } else if ours.partitioning != theirs.partitioning {
        format!(
            "A wildcard matches {name} and {}, which differ in their partitioning",
            newest.reference
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid_query(refusal))
}

/// Gives each record of a matching table the members that the wildcard's has, as a change of
/// schema would. A column of another type stays as it is, and fails a query that reads it.
pub(super) fn align(schema: &mut Schema, wildcard: &Schema) {
    for field in schema.fields.iter_mut().filter(|field| field.ty == Type::Struct) {
        if let Some(wanted) = namesake(field, &wildcard.fields).filter(|it| fits(field, it)) {
            field.fields.clone_from(&wanted.fields);
        }
    }
}

fn namesake<'a>(field: &Field, others: &'a [Field]) -> Option<&'a Field> {
    let name = names::fold(&field.name);
    others.iter().find(|other| names::fold(&other.name) == name)
}

fn fits(field: &Field, wanted: &Field) -> bool {
    let kind = |it: &Field| (it.ty, it.range_element_type, it.mode == Mode::Repeated);
    kind(field) == kind(wanted)
        && wanted.fields.iter().all(|wanted| match namesake(wanted, &field.fields) {
            Some(member) => {
                fits(member, wanted)
                    && (wanted.mode != Mode::Required || member.mode == Mode::Required)
            }
            None => wanted.mode != Mode::Required,
        })
}

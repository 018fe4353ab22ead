//! How the schema of a table that keeps its rows may change. Columns are compared by name.

use std::collections::HashMap;

use loadbay_api::SchemaUpdateOption;
use loadbay_schema::{Error, Field, Mode, Result, Schema, names};
use loadbay_store::Table;

pub(crate) const MISMATCH: &str = "Provided Schema does not match Table";

/// The table's schema once it has taken rows of the schema `rows`. New columns go last.
pub(crate) fn merge(
    table: &Table,
    rows: &Schema,
    options: &[SchemaUpdateOption],
) -> Result<Schema> {
    if table.schema.fields.is_empty() {
        return Ok(rows.clone());
    }
    let may_add = options.contains(&SchemaUpdateOption::AllowFieldAddition);
    let may_relax = options.contains(&SchemaUpdateOption::AllowFieldRelaxation);
    let mut merged = table.schema.clone();
    let incoming = by_name(rows);
    for column in &mut merged.fields {
        let field = incoming.get(&names::fold(&column.name));
        if let Some(field) = field.filter(|field| !holds(column, field)) {
            return Err(changed_type(table, column, field));
        }
        match (column.mode, field.map(|field| field.mode)) {
            (Mode::Required, None | Some(Mode::Nullable)) if may_relax => {
                column.mode = Mode::Nullable;
            }
            (Mode::Required, None) => return Err(missing(table, column)),
            (old, Some(new)) if old != new => return Err(changed_mode(table, column)),
            _ => {}
        }
    }
    for field in additions(table, rows) {
        if !may_add {
            return Err(mismatch(table, &format!("Cannot add fields (field: {})", field.name)));
        }
        check_addition(table, field)?;
        merged.fields.push(field.clone());
    }
    merged.validate()?;
    Ok(merged)
}

/// Checks that the rows already in the table fit `schema`, and that no column is lost.
pub(crate) fn check_patch(table: &Table, schema: &Schema) -> Result<()> {
    if table.schema.fields.is_empty() {
        return Ok(());
    }
    let incoming = by_name(schema);
    for column in &table.schema.fields {
        let Some(field) = incoming.get(&names::fold(&column.name)) else {
            return Err(missing(table, column));
        };
        if !holds(field, column) {
            return Err(changed_type(table, column, field));
        }
        if (column.mode, field.mode) == (Mode::Nullable, Mode::Required) {
            return Err(changed_mode(table, column));
        }
    }
    additions(table, schema).try_for_each(|field| check_addition(table, field))
}

/// Gives each field that states no parameters those of its column, so that a load of a plain
/// STRING into a STRING(5) checks each value's length.
pub(crate) fn inherit_parameters(schema: &mut Schema, table: &Schema) {
    let columns = by_name(table);
    for field in &mut schema.fields {
        let column = columns.get(&names::fold(&field.name));
        let Some(column) = column.filter(|column| column.ty == field.ty) else { continue };
        field.max_length = field.max_length.or(column.max_length);
        field.rounding_mode = field.rounding_mode.or(column.rounding_mode);
        if (field.precision, field.scale) == (None, None) {
            (field.precision, field.scale) = (column.precision, column.scale);
        }
    }
}

fn by_name(schema: &Schema) -> HashMap<String, &Field> {
    schema.fields.iter().map(|field| (names::fold(&field.name), field)).collect()
}

fn additions<'a>(table: &'a Table, schema: &'a Schema) -> impl Iterator<Item = &'a Field> {
    let columns = by_name(&table.schema);
    schema.fields.iter().filter(move |field| !columns.contains_key(&names::fold(&field.name)))
}

/// Whether every value of `inner`'s type is one of `outer`'s.
fn holds(outer: &Field, inner: &Field) -> bool {
    let limits = |field: &Field| {
        let scale = field.precision.map(|_| u64::from(field.scale.unwrap_or(0)));
        let whole = field.precision.map(u64::from).zip(scale).map(|(all, scale)| all - scale);
        [field.max_length, whole, scale].map(|limit| limit.unwrap_or(u64::MAX))
    };
    outer.ty == inner.ty
        && limits(outer).iter().zip(limits(inner)).all(|(&wide, narrow)| wide >= narrow)
}

fn check_addition(table: &Table, field: &Field) -> Result<()> {
    if field.mode == Mode::Nullable {
        return Ok(());
    }
    let name = &field.name;
    Err(mismatch(
        table,
        &format!("Cannot add required fields to an existing schema. (field: {name})"),
    ))
}

fn changed_type(table: &Table, column: &Field, field: &Field) -> Error {
    let [old, new] = [column, field].map(|either| {
        if column.ty == field.ty { either.type_text() } else { either.ty.api_name().into() }
    });
    mismatch(table, &format!("Field {} has changed type from {old} to {new}", column.name))
}

fn changed_mode(table: &Table, column: &Field) -> Error {
    let change = match column.mode {
        Mode::Nullable => "from NULLABLE to REQUIRED",
        Mode::Required => "from REQUIRED to NULLABLE",
    };
    mismatch(table, &format!("Field {} has changed mode {change}", column.name))
}

fn missing(table: &Table, column: &Field) -> Error {
    mismatch(table, &format!("Field {} is missing in new schema", column.name))
}

fn mismatch(table: &Table, detail: &str) -> Error {
    Error::invalid(format!("{MISMATCH} {}. {detail}", table.reference))
}

//! How the schema of a table that keeps its rows may change. Columns are compared by name.

use std::collections::HashMap;

use loadbay_api::SchemaUpdateOption;
use loadbay_schema::{Error, Field, Mode, Result, Schema, TableRef, names};

pub const MISMATCH: &str = "Provided Schema does not match Table";

/// The table's `columns` once it has taken rows of the schema `rows`. New columns go last.
pub fn merge(
    table: &TableRef,
    columns: &Schema,
    rows: &Schema,
    options: &[SchemaUpdateOption],
) -> Result<Schema> {
    if columns.fields.is_empty() {
        return Ok(rows.clone());
    }
    let mut merged = columns.clone();
    Level { table, prefix: String::new() }.merge(&mut merged.fields, &rows.fields, options)?;
    merged.validate()?;
    Ok(merged)
}

/// Checks that the rows already in the table fit `schema`, and that no column is lost.
pub fn check_patch(table: &TableRef, columns: &Schema, schema: &Schema) -> Result<()> {
    if columns.fields.is_empty() {
        return Ok(());
    }
    Level { table, prefix: String::new() }.check_patch(&columns.fields, &schema.fields)
}

/// The table's own columns, or the members of one of its records.
struct Level<'a> {
    table: &'a TableRef,
    /// The path to them.
    prefix: String,
}

impl Level<'_> {
    fn merge(
        &self,
        columns: &mut Vec<Field>,
        fields: &[Field],
        options: &[SchemaUpdateOption],
    ) -> Result<()> {
        let may_add = options.contains(&SchemaUpdateOption::AllowFieldAddition);
        let may_relax = options.contains(&SchemaUpdateOption::AllowFieldRelaxation);
        let incoming = by_name(fields);
        for column in &mut *columns {
            let field = incoming.get(&names::fold(&column.name));
            if let Some(field) = field.filter(|field| !holds(column, field)) {
                return Err(self.changed_type(column, field));
            }
            match (column.mode, field) {
                (_, None) if column.default.is_some() => {}
                (Mode::Required, None | Some(Field { mode: Mode::Nullable, .. })) if may_relax => {
                    column.mode = Mode::Nullable;
                }
                (Mode::Required, None) => return Err(self.missing(column)),
                (old, Some(new)) if old != new.mode => return Err(self.changed_mode(column, new)),
                _ => {}
            }
            if let Some(field) = field {
                self.inside(column, field)?.merge(&mut column.fields, &field.fields, options)?;
            }
        }
        for field in additions(columns, fields) {
            if !may_add {
                let name = self.path(field);
                return Err(self.mismatch(&format!("Cannot add fields (field: {name})")));
            }
            self.check_addition(field)?;
            columns.push(field.clone());
        }
        Ok(())
    }

    fn check_patch(&self, columns: &[Field], fields: &[Field]) -> Result<()> {
        let incoming = by_name(fields);
        for column in columns {
            let Some(field) = incoming.get(&names::fold(&column.name)) else {
                return Err(self.missing(column));
            };
            if !holds(field, column) {
                return Err(self.changed_type(column, field));
            }
            let relaxes = (column.mode, field.mode) == (Mode::Required, Mode::Nullable);
            if column.mode != field.mode && !relaxes {
                return Err(self.changed_mode(column, field));
            }
            self.inside(column, field)?.check_patch(&column.fields, &field.fields)?;
        }
        additions(columns, fields).into_iter().try_for_each(|field| self.check_addition(field))
    }

    /// The level of a record's members. Files know those by their exact names.
    fn inside(&self, column: &Field, field: &Field) -> Result<Self> {
        if !self.prefix.is_empty() && column.name != field.name {
            let (old, new) = (self.path(column), self.path(field));
            return Err(Error::unsupported(format_args!("Changing the case of {old} to {new}")));
        }
        Ok(Self { table: self.table, prefix: self.path(column) + "." })
    }

    fn check_addition(&self, field: &Field) -> Result<()> {
        if field.default.is_some() {
            return Err(Error::invalid(format!(
                "Add field with default value to an existing table schema is not supported. \
                 Add {} first, and then set its default.",
                self.path(field)
            )));
        }
        if field.mode != Mode::Required {
            return Ok(());
        }
        let name = self.path(field);
        Err(self.mismatch(&format!(
            "Cannot add required fields to an existing schema. (field: {name})"
        )))
    }

    fn changed_type(&self, column: &Field, field: &Field) -> Error {
        let [old, new] = [column, field].map(|either| {
            if column.ty == field.ty { either.type_text() } else { either.ty.api_name().into() }
        });
        self.mismatch(&format!("Field {} has changed type from {old} to {new}", self.path(column)))
    }

    fn changed_mode(&self, column: &Field, field: &Field) -> Error {
        let (old, new) = (column.mode.name(), field.mode.name());
        self.mismatch(&format!("Field {} has changed mode from {old} to {new}", self.path(column)))
    }

    fn missing(&self, column: &Field) -> Error {
        self.mismatch(&format!("Field {} is missing in new schema", self.path(column)))
    }

    fn mismatch(&self, detail: &str) -> Error {
        Error::invalid(format!("{MISMATCH} {}. {detail}", self.table))
    }

    fn path(&self, field: &Field) -> String {
        format!("{}{}", self.prefix, field.name)
    }
}

pub fn by_name(fields: &[Field]) -> HashMap<String, &Field> {
    fields.iter().map(|field| (names::fold(&field.name), field)).collect()
}

fn additions<'a>(columns: &[Field], fields: &'a [Field]) -> Vec<&'a Field> {
    let columns = by_name(columns);
    fields.iter().filter(|field| !columns.contains_key(&names::fold(&field.name))).collect()
}

/// Whether every value of `inner`'s type is one of `outer`'s.
fn holds(outer: &Field, inner: &Field) -> bool {
    let limits = |field: &Field| {
        let scale = field.precision.map(|_| u64::from(field.scale.unwrap_or(0)));
        let whole = field.precision.map(u64::from).zip(scale).map(|(all, scale)| all - scale);
        [field.max_length, whole, scale].map(|limit| limit.unwrap_or(u64::MAX))
    };
    (outer.ty, outer.range_element_type) == (inner.ty, inner.range_element_type)
        && limits(outer).iter().zip(limits(inner)).all(|(&wide, narrow)| wide >= narrow)
}

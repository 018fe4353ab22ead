//! Views: queries under a table's name.

use std::iter::zip;

use loadbay_api::{Table, ViewDefinition};
use loadbay_load::schema_change::by_name;
use loadbay_schema::{Arrangement, DatasetRef, Error, Field, Result, Schema, TableRef, names};
use loadbay_sql::{Catalog, QueryContext, Relation, SqlFunction};
use loadbay_store::View;
use loadbay_syntax::ast::Query;

use crate::Warehouse;
use crate::query::rehearse;
use crate::statements::Step;

const MAX_QUERY_CHARS: usize = 256 << 10;

/// Checks the query of `table`, if that is a view, and gives it its schema. Of the schema that it
/// comes with, the descriptions stay.
pub(crate) fn define(warehouse: &Warehouse, table: &mut Table) -> Result<()> {
    let Some(view) = &table.view else { return Ok(()) };
    if view.query.chars().count() > MAX_QUERY_CHARS {
        return Err(Error::invalid(format!(
            "The view's query is too long. The maximum length is {MAX_QUERY_CHARS} characters."
        )));
    }
    let (name, query) = (&table.table_reference, loadbay_syntax::parse_query(&view.query)?);
    let (mut schema, _) = rehearse(warehouse, &name.dataset(), |step| columns(step, name, &query))?;
    let given = table.schema.take().unwrap_or_default();
    if view.use_explicit_column_names == Some(true) {
        let (named, found) = (given.fields.len(), schema.fields.len());
        if named != found {
            return Err(Error::invalid_query(format!(
                "The view names {named} columns, but its query has {found}"
            )));
        }
        zip(&mut schema.fields, &given.fields).for_each(|(it, to)| it.name.clone_from(&to.name));
    }
    copy_descriptions(&given.fields, &mut schema.fields);
    table.schema = Some(schema);
    Ok(())
}

/// Checks the query of the view `name` as any reader will see it: without a default dataset, a
/// parameter, a variable or anything temporary. Returns its schema and the names that it writes.
pub(crate) fn columns(
    step: &mut Step,
    name: &TableRef,
    query: &Query,
) -> Result<(Schema, Vec<Option<String>>)> {
    let columns = step.bind(|engine, context, catalog| {
        let context =
            QueryContext { parameters: Vec::new(), variables: Vec::new(), ..context.clone() };
        engine.columns(query, &context, &Within { dataset: name.dataset(), catalog })
    })?;
    if step.statistics().referenced_tables.contains(name) {
        return Err(Error::invalid_query(format!("View {name} would refer to itself")));
    }
    Ok(columns)
}

/// A catalog as a view of `dataset` sees it.
struct Within<'a> {
    dataset: DatasetRef,
    catalog: &'a dyn Catalog,
}

impl Catalog for Within<'_> {
    fn relation(
        &self,
        path: &[&str],
        within: Option<&DatasetRef>,
        as_of: Option<i64>,
    ) -> Result<Relation> {
        self.catalog.relation(path, within.or(Some(&self.dataset)), as_of)
    }

    fn function(&self, path: &[&str], within: Option<&DatasetRef>) -> Result<Option<SqlFunction>> {
        self.catalog.function(path, within.or(Some(&self.dataset)))
    }
}

fn copy_descriptions(from: &[Field], to: &mut [Field]) {
    let from = by_name(from);
    for field in to {
        if let Some(source) = from.get(&names::fold(&field.name)) {
            field.description.clone_from(&source.description);
            copy_descriptions(&source.fields, &mut field.fields);
        }
    }
}

/// The schema that the view `old` has after a change to `new`. Only a new query is checked, so
/// that a view whose tables are gone can still be described.
pub(crate) fn changed_schema(warehouse: &Warehouse, old: &Table, mut new: Table) -> Result<Schema> {
    let given = new.schema.clone().filter(|schema| Some(schema) != old.schema.as_ref());
    if record(&new)? == record(old)? {
        new.schema.clone_from(&old.schema);
    } else {
        new.schema = new.schema.or_else(|| old.schema.clone());
        define(warehouse, &mut new)?;
    }
    let mut schema = new.schema.unwrap_or_default();
    if let Some(given) = given {
        check_given(&given.fields, &schema.fields)?;
        copy_descriptions(&given.fields, &mut schema.fields);
    }
    schema.validate().map(|()| schema)
}

/// A schema that is sent with a view can describe its columns, but not change them.
pub(crate) fn check_given(given: &[Field], columns: &[Field]) -> Result<()> {
    crate::defaults::refuse(given, "a view")?;
    let columns = by_name(columns);
    given.iter().try_for_each(|field| {
        match columns.get(&names::fold(&field.name)).filter(|column| column.ty == field.ty) {
            Some(column) => check_given(&field.fields, &column.fields),
            None => Err(Error::invalid(format!(
                "The view's query has no column {} of type {}",
                field.name,
                field.ty.api_name()
            ))),
        }
    })
}

pub(crate) fn record(table: &Table) -> Result<Option<View>> {
    let Some(view) = &table.view else { return Ok(None) };
    if view.use_legacy_sql == Some(true) {
        return Err(Error::unsupported("Legacy SQL (useLegacySql)"));
    }
    if table.external_data_configuration.is_some() {
        return Err(Error::invalid("A view cannot have an externalDataConfiguration"));
    }
    if table.arrangement()? != Arrangement::default() {
        return Err(Error::invalid("A view cannot be partitioned or clustered"));
    }
    let names_columns = view.use_explicit_column_names == Some(true);
    Ok(Some(View { query: view.query.clone(), names_columns }))
}

pub(crate) fn describe(view: View) -> ViewDefinition {
    let use_explicit_column_names = view.names_columns.then_some(true);
    ViewDefinition { use_explicit_column_names, ..ViewDefinition::new(view.query) }
}

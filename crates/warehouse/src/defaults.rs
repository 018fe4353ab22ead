//! Columns' default values, for rows that do not come from DML, whose binder has its own.

use std::ops::Range;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::concat_batches;
use loadbay_schema::{DatasetRef, Error, Field, Result, Schema, StoredFile, TableFile};
use loadbay_sql::{Catalog, QueryContext, Relation};
use loadbay_syntax::{parse_expression, parse_query, split_location};

use crate::run::Run;
use crate::{Warehouse, column_rules, rows};

/// One query gives the values for this many rows.
const CHUNK_ROWS: u64 = 1 << 16;

/// Evaluates defaults for one user at one time.
pub(crate) struct Defaults<'a> {
    warehouse: &'a Warehouse,
    context: QueryContext,
}

impl<'a> Defaults<'a> {
    pub(crate) fn new(warehouse: &'a Warehouse, user: &str) -> Self {
        let (now, user) = (warehouse.store.now() * 1000, user.into());
        Self { warehouse, context: QueryContext { now, user, ..QueryContext::default() } }
    }

    /// The default of `column` for each of `count` rows.
    pub(crate) fn values(&self, column: &Field, count: usize) -> Result<ArrayRef> {
        let text = column.default.as_deref().unwrap_or("NULL");
        let query =
            parse_query(&format!("SELECT {text}\nFROM UNNEST(GENERATE_ARRAY(1, {count}))"))?;
        let (engine, schema) = (self.warehouse.engine()?, Schema { fields: vec![column.clone()] });
        let answer = engine.query_as(&query, &schema.fields, &self.context, &Nothing)?;
        let parts = answer.map(|batch| column_rules::enforce(&schema, batch?.columns()));
        let whole = concat_batches(&schema.arrow(), &parts.collect::<Result<Vec<_>>>()?);
        Ok(whole.map_err(Error::internal)?.remove_column(0))
    }

    /// Writes `files` again with the defaults of `columns`, which their `schema` lacks.
    pub(crate) fn fill(
        &self,
        run: &Run,
        columns: Vec<Field>,
        schema: &mut Schema,
        files: Vec<StoredFile>,
    ) -> Result<Vec<StoredFile>> {
        if columns.is_empty() {
            return Ok(files);
        }
        let narrow = schema.arrow();
        schema.fields.extend(columns.iter().cloned());
        let wide = schema.arrow();
        let chunks = files.into_iter().flat_map(|file| {
            let (all, file) = (file.rows, TableFile::as_written(file, None));
            let starts = (0..all).step_by(CHUNK_ROWS as usize);
            starts.map(move |start| (file.clone(), start..all.min(start + CHUNK_ROWS)))
        });
        let widen = |(file, range): (TableFile, Range<u64>)| {
            run.check()?;
            let count = (range.end - range.start) as usize;
            let added = columns.iter().map(|column| self.values(column, count));
            let (added, mut done) = (added.collect::<Result<Vec<_>>>()?, 0);
            let batches = rows::read_file(file, range, narrow.clone()).map(|batch| {
                let (_, mut arrays, count) = batch?.into_parts();
                arrays.extend(added.iter().map(|values| values.slice(done, count)));
                done += count;
                RecordBatch::try_new(wide.clone(), arrays).map_err(Error::internal)
            });
            Ok(Vec::from_iter(batches))
        };
        let batches =
            chunks.flat_map(|chunk| widen(chunk).unwrap_or_else(|error| vec![Err(error)]));
        rows::write(&run.work, schema, batches)
    }
}

/// The columns of `table` that have a default, and that rows of the schema `rows` lack.
pub(crate) fn left_out(table: &Schema, rows: &Schema) -> Vec<Field> {
    let is_left_out = |it: &&Field| it.default.is_some() && rows.position(&it.name).is_none();
    table.fields.iter().filter(is_left_out).cloned().collect()
}

/// Refuses a default that its column cannot hold, or that depends on anything but the time, the
/// user and chance.
pub(crate) fn check(warehouse: &Warehouse, columns: &[Field]) -> Result<()> {
    let defaults = Defaults::new(warehouse, "");
    for column in columns {
        let Some(text) = &column.default else { continue };
        let tried = parse_expression(text).and_then(|expr| {
            warehouse.engine()?.evaluate(&expr, None, &defaults.context, &Nothing, &|| Ok(()))?;
            defaults.values(column, 1)
        });
        tried.map_err(|Error { message, .. }| {
            let why = split_location(&message).map_or(&*message, |(why, _)| why);
            Error::invalid(format!("Invalid default value for column {}: {why}", column.name))
        })?;
    }
    Ok(())
}

/// For a view or an external table, to which no row is ever written.
pub(crate) fn refuse(columns: &[Field], kind: &str) -> Result<()> {
    match columns.iter().any(|column| column.default.is_some()) {
        true => Err(Error::unsupported(format_args!("A default value in {kind}"))),
        false => Ok(()),
    }
}

struct Nothing;

impl Catalog for Nothing {
    fn relation(&self, _: &[&str], _: Option<&DatasetRef>, _: Option<i64>) -> Result<Relation> {
        Err(Error::invalid_query("It cannot read a table"))
    }
}

//! A child job's rows as values.

use std::iter::zip;

use arrow_array::RecordBatch;
use loadbay_api::{Job, Rows};
use loadbay_schema::{Error, Field, Result};
use loadbay_sql::Constant;

use super::Script;
use crate::rows;

impl Script<'_, '_> {
    /// The number of columns in the result of `query`, and each row as a STRUCT.
    pub(super) fn rows_of(
        &self,
        query: &Job,
    ) -> Result<(usize, impl Iterator<Item = Result<Constant>> + use<>)> {
        let table =
            query.result_table().ok_or_else(|| Error::internal("a query kept no result"))?;
        let (Rows { schema, batches }, _) =
            rows::list(&self.session.warehouse.store, table, 0, u64::MAX)?;
        let columns = schema.fields.len();
        let rows = batches.flat_map(move |batch| match batch {
            Ok(batch) => Vec::from_iter(
                (0..batch.num_rows()).map(|row| Ok(record(&batch, row, &schema.fields))),
            ),
            Err(error) => vec![Err(error)],
        });
        Ok((columns, rows))
    }
}

fn record(batch: &RecordBatch, row: usize, fields: &[Field]) -> Constant {
    let members = zip(batch.columns(), fields).map(|(column, field)| {
        (Some(field.name.clone()), Constant::from_stored(column, row, field))
    });
    Constant::record(members.collect())
}

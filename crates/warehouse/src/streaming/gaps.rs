//! The columns that each streamed row leaves to their defaults.

use std::collections::HashMap;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::kernels::zip::zip;
use loadbay_load::{BadRow, JsonDecoder};
use loadbay_schema::{Error, Mode, Result, Schema, names};
use serde::de::IgnoredAny;

use crate::defaults::Defaults;

pub(super) struct Gaps<'a> {
    schema: &'a Schema,
    /// The position of each column with a default, and for each row whether it lacks that.
    columns: Vec<(usize, Vec<bool>)>,
}

impl<'a> Gaps<'a> {
    pub(super) fn new(schema: &'a Schema) -> Self {
        let positions = (0..schema.fields.len()).filter(|&at| schema.fields[at].default.is_some());
        Self { schema, columns: positions.map(|at| (at, Vec::new())).collect() }
    }

    /// The schema to decode with, in which no column with a default is REQUIRED.
    pub(super) fn relaxed(&self) -> Schema {
        let mut schema = self.schema.clone();
        let fields = schema.fields.iter_mut().filter(|it| it.default.is_some());
        fields.filter(|it| it.mode == Mode::Required).for_each(|it| it.mode = Mode::Nullable);
        schema
    }

    pub(super) fn push(&mut self, decoder: &mut JsonDecoder, json: &str) -> Result<(), BadRow> {
        if self.columns.is_empty() {
            return decoder.push(json);
        }
        let bad = |message, field| BadRow { message, field, offset: 0 };
        let given: HashMap<String, Option<IgnoredAny>> =
            serde_json::from_str(json).map_err(|cause| bad(cause.to_string(), None))?;
        let is_null = given.into_iter().map(|(key, value)| (names::fold(&key), value.is_none()));
        let is_null = HashMap::<_, _>::from_iter(is_null);
        let state = |at: usize| is_null.get(&names::fold(&self.schema.fields[at].name)).copied();
        for &(at, _) in &self.columns {
            let field = &self.schema.fields[at];
            if field.mode == Mode::Required && state(at) == Some(true) {
                let message = format!("Missing required field: {}.", field.name);
                return Err(bad(message, Some(field.name.clone())));
            }
        }
        decoder.push(json)?;
        self.columns.iter_mut().for_each(|(at, lacking)| lacking.push(state(*at).is_none()));
        Ok(())
    }

    /// `rows` are those that were pushed.
    pub(super) fn fill(self, rows: RecordBatch, defaults: &Defaults) -> Result<RecordBatch> {
        let (_, mut arrays, count) = rows.into_parts();
        for (at, lacking) in self.columns.into_iter().filter(|(_, it)| it.contains(&true)) {
            let values = defaults.values(&self.schema.fields[at], count)?;
            arrays[at] =
                zip(&BooleanArray::from(lacking), &values, &arrays[at]).map_err(Error::internal)?;
        }
        RecordBatch::try_new(self.schema.arrow(), arrays).map_err(Error::internal)
    }
}

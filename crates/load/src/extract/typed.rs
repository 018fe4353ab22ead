//! Rows in the Arrow types from which the Avro and Parquet writers derive a file's schema.

use std::iter::zip;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ListArray, RecordBatch, StringViewArray, StructArray,
};
use arrow::datatypes::{Field as ArrowField, Fields, Schema as ArrowSchema, SchemaRef};
use arrow::error::ArrowError;
use loadbay_schema::text::{value_at, write_value};
use loadbay_schema::{Error, Field, Mode, Result, Schema, Type};

/// Only what is NULLABLE is nullable here, at any depth.
pub(super) struct Typed {
    pub(super) schema: Schema,
    /// The types that are written as their text.
    as_text: &'static [Type],
    pub(super) arrow: SchemaRef,
}

impl Typed {
    pub(super) fn new(schema: &Schema, as_text: &'static [Type]) -> Result<Self> {
        let typed = Self { schema: schema.clone(), as_text, arrow: schema.arrow() };
        let empty = typed.convert(&RecordBatch::new_empty(schema.arrow()))?;
        Ok(Self { arrow: empty.schema(), ..typed })
    }

    pub(super) fn convert(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let convert = || {
            let (fields, columns) = self.members(&self.schema.fields, batch.columns())?;
            RecordBatch::try_new(Arc::new(ArrowSchema::new(fields)), columns)
        };
        convert().map_err(Error::internal)
    }

    fn members(
        &self,
        fields: &[Field],
        arrays: &[ArrayRef],
    ) -> Result<(Fields, Vec<ArrayRef>), ArrowError> {
        let arrays = zip(fields, arrays).map(|(field, array)| self.column(field, array));
        let arrays = arrays.collect::<Result<Vec<_>, _>>()?;
        let fields = zip(fields, &arrays).map(|(field, array)| {
            ArrowField::new(&field.name, array.data_type().clone(), field.mode == Mode::Nullable)
        });
        Ok((fields.collect(), arrays))
    }

    fn column(&self, field: &Field, array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
        if field.mode != Mode::Repeated {
            return self.values(field, array);
        }
        // A stored NULL covers no elements, and so becomes the empty array that it stands for.
        let lists = array.as_list::<i32>();
        let elements = self.values(field, lists.values())?;
        let element = ArrowField::new("element", elements.data_type().clone(), false);
        Ok(Arc::new(ListArray::try_new(element.into(), lists.offsets().clone(), elements, None)?))
    }

    fn values(&self, field: &Field, array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
        if let Some(records) = array.as_struct_opt() {
            let (members, arrays) = self.members(&field.fields, records.columns())?;
            return Ok(Arc::new(StructArray::try_new(members, arrays, records.nulls().cloned())?));
        }
        if !self.as_text.contains(&field.ty) {
            return Ok(Arc::clone(array));
        }
        let texts = (0..array.len()).map(|row| {
            let mut text = String::new();
            write_value(&value_at(array, row)?, field.ty, &mut text);
            Some(text)
        });
        Ok(Arc::new(StringViewArray::from_iter(texts)))
    }
}

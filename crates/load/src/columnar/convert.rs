//! Arranges a file's records and lists as a table's columns. Errors are details of BigQuery's
//! "Error while reading data".

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, ListArray, StructArray, new_null_array,
};
use arrow::buffer::OffsetBuffer;
use arrow::compute::nullif;
use arrow::datatypes::{DataType, Fields};
use loadbay_schema::{Field, Mode, Type};

use super::values::{Fallible, Leaf};
use super::{ColumnarLoad, element_type};
use crate::arrays;
use crate::members::{Matching, MemberIndex};

/// How the members of a file's records become some columns.
pub(super) struct Members(Vec<Column>);

struct Column {
    path: String,
    is_required: bool,
    ty: DataType,
    /// Which of the file's members holds the values, and how they are converted.
    source: Option<(usize, Content)>,
}

enum Content {
    Leaf(Box<Leaf>),
    Record(Members),
}

impl Members {
    pub(super) fn new(
        fields: &Fields,
        columns: &[Field],
        prefix: &str,
        load: &ColumnarLoad,
    ) -> Fallible<Self> {
        let column = |field: &Field| Column {
            path: format!("{prefix}{}", field.name),
            is_required: field.mode == Mode::Required,
            ty: field.arrow().data_type().clone(),
            source: None,
        };
        let mut members = Vec::from_iter(columns.iter().map(column));
        let index = MemberIndex::new(columns, Matching::Loose(load.map));
        for (position, field) in
            fields.iter().enumerate().filter(|(_, it)| !it.data_type().is_null())
        {
            let Some(at) = index.find(field.name()) else {
                if load.ignore_unknown_values {
                    continue;
                }
                return Err(format!("No such field: {prefix}{}.", field.name()));
            };
            let Column { path, source, .. } = &mut members[at];
            if source
                .replace((position, Content::new(field.data_type(), &columns[at], path, load)?))
                .is_some()
            {
                return Err(format!("Multiple definitions of field. Field: {path}"));
            }
        }
        Ok(Self(members))
    }

    pub(super) fn convert(&self, records: &StructArray) -> Fallible<Vec<ArrayRef>> {
        // What lies under a NULL record is no value, and must not be checked as one.
        let hidden = records.nulls().map(|nulls| BooleanArray::new(!nulls.inner(), None));
        let convert = |column: &Column| -> Fallible<ArrayRef> {
            let array = match (&column.source, &hidden) {
                (None, _) => new_null_array(&column.ty, records.len()),
                (Some((position, content)), None) => {
                    column.convert(records.column(*position), content)?
                }
                (Some((position, content)), Some(hidden)) => {
                    let array = nullif(records.column(*position), hidden);
                    column.convert(&array.map_err(|cause| cause.to_string())?, content)?
                }
            };
            if column.is_required && array.null_count() > records.null_count() {
                return Err(format!("Required field {} cannot be null", column.path));
            }
            Ok(array)
        };
        self.0.iter().map(convert).collect()
    }
}

impl Content {
    fn new(ty: &DataType, column: &Field, path: &str, load: &ColumnarLoad) -> Fallible<Self> {
        let is_list = matches!(ty, DataType::List(_));
        let content = match (element_type(ty), column.ty) {
            _ if is_list != (column.mode == Mode::Repeated) => None,
            (DataType::Struct(fields), Type::Struct) => {
                Some(Self::Record(Members::new(fields, &column.fields, &format!("{path}."), load)?))
            }
            (ty, _) => Leaf::new(ty, column, load).map(|leaf| Self::Leaf(leaf.into())),
        };
        content.ok_or_else(|| {
            let repeated = |is_repeated| if is_repeated { "REPEATED " } else { "" };
            let found = match element_type(ty) {
                DataType::List(_) => "ARRAY",
                other => load.natural_type(other).unwrap_or(Type::Struct).api_name(),
            };
            let (found, wanted) = (
                [repeated(is_list), found].concat(),
                [repeated(column.mode == Mode::Repeated), column.ty.api_name()].concat(),
            );
            format!(
                "Field {path} has type {found} in the file, which cannot be loaded as {wanted}."
            )
        })
    }
}

impl Column {
    fn convert(&self, array: &ArrayRef, content: &Content) -> Fallible<ArrayRef> {
        let DataType::List(element) = &self.ty else { return self.convert_values(array, content) };
        let elements = arrays::elements(array);
        if elements.logical_null_count() > 0 {
            return Err(format!("Repeated field {} cannot hold a NULL", self.path));
        }
        let offsets = OffsetBuffer::from_lengths(array.as_list::<i32>().offsets().lengths());
        let values = self.convert_values(&elements, content)?;
        let lists =
            ListArray::try_new(Arc::clone(element), offsets, values, array.nulls().cloned());
        Ok(Arc::new(lists.map_err(|cause| cause.to_string())?))
    }

    fn convert_values(&self, array: &ArrayRef, content: &Content) -> Fallible<ArrayRef> {
        match (content, element_type(&self.ty)) {
            (Content::Record(members), DataType::Struct(fields)) => {
                let columns = members.convert(array.as_struct())?;
                let records = StructArray::try_new(fields.clone(), columns, array.nulls().cloned());
                Ok(Arc::new(records.map_err(|cause| cause.to_string())?))
            }
            (Content::Record(_), _) => unreachable!("a record's column is a struct"),
            (Content::Leaf(leaf), _) => leaf.convert(array).map_err(|detail| {
                format!("{}. Field: {}", detail.to_string().trim_end_matches('.'), self.path)
            }),
        }
    }
}

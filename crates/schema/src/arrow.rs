//! How columns are held in Arrow arrays.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ListArray, StructArray, new_null_array};
use arrow_schema::{ArrowError, DataType, Fields, SchemaRef, TimeUnit};

use crate::{Field, Mode, Schema, Type};

impl Type {
    /// The type alone tells nothing of a record's members or of arrays: see [`Field::arrow`].
    pub fn arrow(self) -> DataType {
        match self {
            Self::String | Self::Json | Self::Interval | Self::Range | Self::Geography => {
                DataType::Utf8View
            }
            Self::Struct => DataType::Struct(Fields::empty()),
            Self::Bytes => DataType::BinaryView,
            Self::Int64 => DataType::Int64,
            Self::Float64 => DataType::Float64,
            Self::Numeric => DataType::Decimal128(38, 9),
            Self::BigNumeric => DataType::Decimal256(76, 38),
            Self::Bool => DataType::Boolean,
            Self::Date => DataType::Date32,
            Self::Time => DataType::Time64(TimeUnit::Microsecond),
            Self::DateTime => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        }
    }
}

impl Field {
    /// A REQUIRED column is not nullable. Whatever lies inside a column is, so that relaxing a
    /// member changes no type. A REPEATED column is a list, and a NULL there means an empty one.
    pub fn arrow(&self) -> arrow_schema::Field {
        let mut data_type = match self.ty {
            Type::Struct => DataType::Struct(
                self.fields.iter().map(|member| member.arrow().with_nullable(true)).collect(),
            ),
            ty => ty.arrow(),
        };
        if self.mode == Mode::Repeated {
            data_type = DataType::List(arrow_schema::Field::new("element", data_type, true).into());
        }
        arrow_schema::Field::new(&self.name, data_type, self.mode != Mode::Required)
    }
}

/// Arranges the members of the records in `array` as `wanted` has them, by name. Those that were
/// added after the array was stored are NULL.
pub fn arrange_members(array: &ArrayRef, wanted: &DataType) -> Result<ArrayRef, ArrowError> {
    match (wanted, array.as_struct_opt(), array.as_list_opt::<i32>()) {
        (DataType::Struct(members), Some(records), _) => {
            let columns =
                members.iter().map(|member| match records.column_by_name(member.name()) {
                    Some(column) => arrange_members(column, member.data_type()),
                    None => Ok(new_null_array(member.data_type(), records.len())),
                });
            let (columns, nulls) = (columns.collect::<Result<_, _>>()?, records.nulls().cloned());
            Ok(Arc::new(StructArray::try_new(members.clone(), columns, nulls)?))
        }
        (DataType::List(element), _, Some(lists)) => {
            let (_, offsets, values, nulls) = lists.clone().into_parts();
            let values = arrange_members(&values, element.data_type())?;
            Ok(Arc::new(ListArray::try_new(Arc::clone(element), offsets, values, nulls)?))
        }
        _ => Ok(Arc::clone(array)),
    }
}

impl Schema {
    pub fn arrow(&self) -> SchemaRef {
        Arc::new(arrow_schema::Schema::new(
            self.fields.iter().map(Field::arrow).collect::<Fields>(),
        ))
    }
}

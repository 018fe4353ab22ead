//! How columns are held in Arrow arrays.

use std::sync::Arc;

use arrow_schema::{DataType, SchemaRef, TimeUnit};

use crate::{Mode, Schema, Type};

impl Type {
    pub fn arrow(self) -> DataType {
        match self {
            Self::String | Self::Json => DataType::Utf8View,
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

impl Schema {
    /// A REQUIRED column is not nullable.
    pub fn arrow(&self) -> SchemaRef {
        let fields = self.fields.iter().map(|field| {
            arrow_schema::Field::new(&field.name, field.ty.arrow(), field.mode == Mode::Nullable)
        });
        Arc::new(arrow_schema::Schema::new(fields.collect::<Vec<_>>()))
    }
}

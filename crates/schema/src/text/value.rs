use std::borrow::Cow;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Decimal256Type, Float64Type, Int64Type, Time64MicrosecondType,
    TimestampMicrosecondType,
};
use arrow_buffer::i256;
use arrow_schema::{DataType, TimeUnit};

/// A value that is not NULL, as it is stored. Its [`Type`](crate::Type) gives it meaning.
#[derive(Debug, Clone, PartialEq)]
pub enum Value<'a> {
    Bool(bool),
    /// INT64; days for DATE; microseconds for TIME, DATETIME and TIMESTAMP.
    Int(i64),
    Float(f64),
    /// Scaled by 10^9.
    Numeric(i128),
    /// Scaled by 10^38.
    BigNumeric(i256),
    /// STRING, BYTES and the types that are stored as canonical text.
    Bytes(Cow<'a, [u8]>),
}

impl Value<'_> {
    /// Frees the value from the text that it was read from.
    #[inline]
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Bool(value) => Value::Bool(value),
            Self::Int(value) => Value::Int(value),
            Self::Float(value) => Value::Float(value),
            Self::Numeric(value) => Value::Numeric(value),
            Self::BigNumeric(value) => Value::BigNumeric(value),
            Self::Bytes(value) => Value::Bytes(Cow::Owned(value.into_owned())),
        }
    }
}

/// The value in one row of `array`, or `None` for NULL.
///
/// # Panics
///
/// If `row` is out of bounds, or the array holds neither text, bytes nor the
/// [Arrow form](crate::Type::arrow) of a type. Answering NULL there would hide a bug.
pub fn value_at(array: &dyn Array, row: usize) -> Option<Value<'_>> {
    fn bytes(value: &(impl AsRef<[u8]> + ?Sized)) -> Value<'_> {
        Value::Bytes(value.as_ref().into())
    }
    if array.is_null(row) {
        return None;
    }
    Some(match array.data_type() {
        DataType::Null => return None,
        DataType::Boolean => Value::Bool(array.as_boolean().value(row)),
        DataType::Int64 => Value::Int(array.as_primitive::<Int64Type>().value(row)),
        DataType::Float64 => Value::Float(array.as_primitive::<Float64Type>().value(row)),
        DataType::Decimal128(_, 9) => {
            Value::Numeric(array.as_primitive::<Decimal128Type>().value(row))
        }
        DataType::Decimal256(_, 38) => {
            Value::BigNumeric(array.as_primitive::<Decimal256Type>().value(row))
        }
        DataType::Date32 => Value::Int(array.as_primitive::<Date32Type>().value(row).into()),
        DataType::Time64(TimeUnit::Microsecond) => {
            Value::Int(array.as_primitive::<Time64MicrosecondType>().value(row))
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            Value::Int(array.as_primitive::<TimestampMicrosecondType>().value(row))
        }
        DataType::Utf8View => bytes(array.as_string_view().value(row)),
        DataType::Utf8 => bytes(array.as_string::<i32>().value(row)),
        DataType::LargeUtf8 => bytes(array.as_string::<i64>().value(row)),
        DataType::BinaryView => bytes(array.as_binary_view().value(row)),
        DataType::Binary => bytes(array.as_binary::<i32>().value(row)),
        DataType::LargeBinary => bytes(array.as_binary::<i64>().value(row)),
        other => panic!("no column type is held as Arrow's {other}"),
    })
}

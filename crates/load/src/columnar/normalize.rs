//! Reduces a reader's arrays to plain values, records and lists.

use std::iter::zip;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, Decimal128Array, ListArray, RecordBatch, StructArray, UnionArray,
};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::cast;
use arrow::compute::kernels::union_extract::union_extract;
use arrow::datatypes::{DataType, Decimal128Type, Field, Fields, Schema, UnionFields};
use arrow::error::ArrowError;
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;

/// The field id by which a reader marks timestamps that no Arrow timestamp holds. They are the
/// bytes of a Parquet INT96, or a decimal's units of a nanosecond.
pub(super) const WIDE_TIMESTAMP_ID: i32 = -96;
/// What those become: nanoseconds since 1970. No file has a decimal with a negative scale.
pub(super) const WIDE_TIMESTAMP: DataType = DataType::Decimal128(38, -9);

const JULIAN_DAY_OF_1970: i128 = 2_440_588;
const NANOS_PER_DAY: i128 = 86_400_000_000_000;

type Result<T> = std::result::Result<T, ArrowError>;

pub(super) fn normalize_rows(batch: &RecordBatch, schema: &Schema) -> Result<StructArray> {
    let members = zip(schema.fields(), batch.columns())
        .map(|(field, array)| member(field.name(), field, array));
    record(members, None, batch.num_rows())
}

fn member(name: &str, field: &Field, array: &ArrayRef) -> Result<(Field, ArrayRef)> {
    let array = normalize(array, field.data_type(), is_marked(field))?;
    let is_nullable =
        field.is_nullable() || matches!(field.data_type(), DataType::Null | DataType::Union(..));
    Ok((Field::new(name, array.data_type().clone(), is_nullable), array))
}

fn is_marked(field: &Field) -> bool {
    field
        .metadata()
        .get(PARQUET_FIELD_ID_META_KEY)
        .is_some_and(|id| id.parse() == Ok(WIDE_TIMESTAMP_ID))
}

fn record(
    members: impl Iterator<Item = Result<(Field, ArrayRef)>>,
    nulls: Option<NullBuffer>,
    rows: usize,
) -> Result<StructArray> {
    let (fields, arrays): (Vec<_>, _) = members.collect::<Result<_>>()?;
    StructArray::try_new_with_length(Fields::from(fields), arrays, nulls, rows)
}

fn normalize(array: &ArrayRef, ty: &DataType, marked: bool) -> Result<ArrayRef> {
    let list = |offsets, values: ArrayRef| -> Result<ArrayRef> {
        let element = Arc::new(Field::new_list_field(values.data_type().clone(), true));
        Ok(Arc::new(ListArray::try_new(element, offsets, values, array.nulls().cloned())?))
    };
    Ok(match ty {
        DataType::Struct(fields) => {
            let members = zip(fields, array.as_struct().columns());
            let members = members.map(|(field, array)| member(field.name(), field, array));
            Arc::new(record(members, array.nulls().cloned(), array.len())?)
        }
        DataType::List(element) => {
            let (lists, marked) = (array.as_list::<i32>(), marked || is_marked(element));
            list(lists.offsets().clone(), normalize(lists.values(), element.data_type(), marked)?)?
        }
        DataType::Map(entry, _) if let DataType::Struct(fields) = entry.data_type() => {
            let entries = array.as_map().entries();
            let members = zip(["key", "value"], zip(fields, entries.columns()));
            let members = members.map(|(name, (field, array))| member(name, field, array));
            list(array.as_map().offsets().clone(), Arc::new(record(members, None, entries.len())?))?
        }
        DataType::Union(variants, _) => union(array.as_union(), variants)?,
        DataType::Dictionary(_, values) => cast(array, values)?,
        DataType::FixedSizeBinary(12) if marked => {
            let nanos: Decimal128Array =
                array.as_fixed_size_binary().iter().map(|it| int96(it?)).collect();
            Arc::new(nanos.with_data_type(WIDE_TIMESTAMP))
        }
        DataType::Decimal128(..) if marked => {
            Arc::new(array.as_primitive::<Decimal128Type>().clone().with_data_type(WIDE_TIMESTAMP))
        }
        _ => Arc::clone(array),
    })
}

fn int96(bytes: &[u8]) -> Option<i128> {
    let (nanos, day) =
        (i64::from_le_bytes(*bytes.first_chunk()?), i32::from_le_bytes(*bytes.last_chunk()?));
    Some((i128::from(day) - JULIAN_DAY_OF_1970) * NANOS_PER_DAY + i128::from(nanos))
}

/// A record with a member for each variant, unless there is only one.
fn union(array: &UnionArray, variants: &UnionFields) -> Result<ArrayRef> {
    let variants = variants.iter().map(|(_, field)| field).filter(|it| !it.data_type().is_null());
    let members = variants.map(|variant| {
        let name = match variant.name().strip_prefix("_union_") {
            Some(number) => format!("field_{number}"),
            None => format!("{}_value", variant.name().replace('.', "_")),
        };
        let nullable = variant.as_ref().clone().with_nullable(true);
        member(&name, &nullable, &union_extract(array, variant.name())?)
    });
    let mut members = members.collect::<Result<Vec<_>>>()?;
    if members.len() == 1 {
        return Ok(members.remove(0).1);
    }
    let has_value = |row| members.iter().any(|(_, values)| values.is_valid(row));
    let nulls = NullBuffer::new(BooleanBuffer::collect_bool(array.len(), has_value));
    Ok(Arc::new(record(members.into_iter().map(Ok), Some(nulls), array.len())?))
}

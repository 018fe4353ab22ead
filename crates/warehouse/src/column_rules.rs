//! What a table asks of the values that a query writes to it: REQUIRED, `STRING(L)` and
//! `NUMERIC(P, S)`.

use std::cmp::Ordering;
use std::iter::zip;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, RecordBatch, StructArray};
use arrow::datatypes::{Decimal128Type, Decimal256Type, i256};
use loadbay_schema::{Error, Field, Mode, Result, RoundingMode, Schema};

/// Rounds decimals to their columns' scale, and fails at a value that does not fit. The columns
/// have the types of `schema`, and nothing lies under a NULL record or beside a list's elements.
pub(crate) fn enforce(schema: &Schema, columns: &[ArrayRef]) -> Result<RecordBatch> {
    let fitted =
        zip(columns, &schema.fields).map(|(array, field)| fit(array, field, &field.name, 0));
    RecordBatch::try_new(schema.arrow(), fitted.collect::<Result<_>>()?).map_err(Error::internal)
}

/// `absent` of the values are NULL only because their record is.
fn fit(array: &ArrayRef, field: &Field, path: &str, absent: usize) -> Result<ArrayRef> {
    if field.mode == Mode::Required && array.null_count() > absent {
        return Err(Error::invalid_query(format!("Required field {path} cannot be null")));
    }
    if let Some(lists) = array.as_list_opt::<i32>() {
        let (element, offsets, values, nulls) = lists.clone().into_parts();
        return Ok(Arc::new(ListArray::new(
            element,
            offsets,
            fit(&values, field, path, 0)?,
            nulls,
        )));
    }
    if let Some(records) = array.as_struct_opt() {
        let members = zip(records.columns(), &field.fields).map(|(array, member)| {
            fit(array, member, &format!("{path}.{}", member.name), records.null_count())
        });
        let (members, nulls) = (members.collect::<Result<_>>()?, records.nulls().cloned());
        return Ok(Arc::new(StructArray::new(records.fields().clone(), members, nulls)));
    }
    if let Some(limit) = field.max_length {
        check_length(array, field, path, limit)?;
    }
    match field.precision {
        Some(precision) => round(array, field, path, precision),
        None => Ok(Arc::clone(array)),
    }
}

fn check_length(array: &ArrayRef, field: &Field, path: &str, limit: u64) -> Result<()> {
    let longest = match array.as_string_view_opt() {
        Some(texts) => texts.iter().flatten().map(|text| text.chars().count()).max(),
        None => array.as_binary_view().iter().flatten().map(<[u8]>::len).max(),
    };
    match longest {
        Some(length) if length as u64 > limit => Err(Error::invalid_query(format!(
            "Field {path}: {} has maximum length {limit} but got a value with length {length}",
            field.type_text()
        ))),
        _ => Ok(()),
    }
}

fn round(array: &ArrayRef, field: &Field, path: &str, precision: u8) -> Result<ArrayRef> {
    let narrow = array.as_primitive_opt::<Decimal128Type>();
    let stored_scale = if narrow.is_some() { 9 } else { 38 };
    let power = |exponent: u8| i256::from_i128(10).wrapping_pow(exponent.into());
    let (unit, limit) = (power(stored_scale - field.scale.unwrap_or(0)), power(precision));
    let halves_to_even = field.rounding_mode == Some(RoundingMode::RoundHalfEven);
    let round_one = |value: i256| {
        let (whole, lost) = (value / unit, (value % unit).wrapping_abs());
        let is_even = whole.as_i128() % 2 == 0;
        let rounded = match (lost + lost).cmp(&unit) {
            Ordering::Less => whole,
            Ordering::Equal if halves_to_even && is_even => whole,
            _ => whole + value.signum(),
        };
        if -limit < rounded && rounded < limit {
            return Ok(rounded * unit);
        }
        let ty = field.type_text();
        Err(Error::invalid_query(format!("Field {path}: a value is out of the range of {ty}")))
    };
    let ty = array.data_type().clone();
    Ok(match narrow {
        Some(values) => {
            let round_one = |value| round_one(i256::from_i128(value)).map(i256::as_i128);
            Arc::new(values.try_unary::<_, Decimal128Type, _>(round_one)?.with_data_type(ty))
        }
        None => {
            let values = array.as_primitive::<Decimal256Type>();
            Arc::new(values.try_unary::<_, Decimal256Type, _>(round_one)?.with_data_type(ty))
        }
    })
}

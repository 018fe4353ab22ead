//! A reader's columns as Arrow arrays, and back.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, AsArray, BinaryViewArray, BooleanArray, Int64Array,
    PrimitiveArray, RecordBatch, make_array,
};
use arrow::datatypes::{DataType, Date32Type, Decimal128Type, Decimal256Type, Float64Type};
use arrow::error::ArrowError;
use loadbay_csv::{Batch, Column, Heap, Values};
use loadbay_schema::{Schema, Type};

pub(crate) fn to_array(column: &Column, ty: Type, heap: &Heap) -> Result<ArrayRef, ArrowError> {
    fn spread<'a, T: Copy>(values: &'a [T], rows: &'a [bool]) -> impl Iterator<Item = Option<T>> {
        let (count, mut values) = (rows.len().max(values.len()), values.iter().copied());
        (0..count).map(move |row| if rows.get(row) == Some(&false) { None } else { values.next() })
    }
    fn typed<T: ArrowPrimitiveType>(values: &[T::Native], rows: &[bool]) -> PrimitiveArray<T> {
        if values.len() >= rows.len() {
            return PrimitiveArray::new(values.to_vec().into(), None);
        }
        spread(values, rows).collect()
    }
    let (rows, wanted) = (&column.present, ty.arrow());
    Ok(match &column.values {
        Values::Bool(values) => Arc::new(BooleanArray::from_iter(spread(values, rows))),
        Values::Int(values) => reinterpret(typed(values, rows), ty)?,
        Values::Float(values) => Arc::new(typed::<Float64Type>(values, rows)),
        Values::Numeric(it) => Arc::new(typed::<Decimal128Type>(it, rows).with_data_type(wanted)),
        Values::BigNumeric(it) => {
            Arc::new(typed::<Decimal256Type>(it, rows).with_data_type(wanted))
        }
        Values::Bytes(spans) => {
            let bytes: BinaryViewArray =
                spread(spans, rows).map(|span| Some(heap.get(span?))).collect();
            if ty == Type::Bytes { Arc::new(bytes) } else { Arc::new(bytes.to_string_view()?) }
        }
    })
}

/// Gives stored integers the Arrow form of their type.
pub(crate) fn reinterpret(values: Int64Array, ty: Type) -> Result<ArrayRef, ArrowError> {
    Ok(match ty {
        Type::Date => Arc::new(values.unary::<_, Date32Type>(|days| days as i32)),
        _ => make_array(values.into_data().into_builder().data_type(ty.arrow()).build()?),
    })
}

pub(crate) fn empty_batch(schema: &Schema) -> Batch {
    let columns = schema.fields.iter().map(|field| Column::new(field.ty)).collect();
    Batch { columns, ..Batch::default() }
}

/// Replaces the rows of `batch`, and the text in `heap`.
pub(crate) fn fill_batch(batch: &mut Batch, rows: &RecordBatch, heap: &mut Heap) {
    heap.clear();
    batch.rows = rows.num_rows();
    for (column, array) in std::iter::zip(&mut batch.columns, rows.columns()) {
        fill(column, array, heap);
    }
}

/// Replaces the column's rows with those of an array in its type's Arrow form.
pub(crate) fn fill(column: &mut Column, array: &dyn Array, heap: &mut Heap) {
    fn gather<T: Copy, U>(
        all: &[T],
        array: &dyn Array,
        out: &mut Vec<U>,
        mut map: impl FnMut(T) -> U,
    ) {
        out.clear();
        match array.nulls().filter(|nulls| nulls.null_count() > 0) {
            Some(nulls) => out.extend(nulls.valid_indices().map(|row| map(all[row]))),
            None => out.extend(all.iter().map(|&value| map(value))),
        }
    }
    fn copy<T: ArrowPrimitiveType>(array: &dyn Array, out: &mut Vec<T::Native>) {
        gather(array.as_primitive::<T>().values(), array, out, |value| value);
    }
    column.present.clear();
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        column.present.extend(nulls.iter());
    }
    match &mut column.values {
        Values::Bool(out) => *out = array.as_boolean().iter().flatten().collect(),
        Values::Int(out) if *array.data_type() == DataType::Date32 => {
            gather(array.as_primitive::<Date32Type>().values(), array, out, i64::from);
        }
        Values::Int(out) => {
            let data = array.to_data();
            gather(&data.buffer::<i64>(0)[..array.len()], array, out, |value| value);
        }
        Values::Float(out) => copy::<Float64Type>(array, out),
        Values::Numeric(out) => copy::<Decimal128Type>(array, out),
        Values::BigNumeric(out) => copy::<Decimal256Type>(array, out),
        Values::Bytes(out) => {
            out.clear();
            out.extend(as_bytes(array).iter().flatten().map(|value| heap.push(value)));
        }
    }
}

/// Takes the Arrow form of BYTES or of any text.
pub(crate) fn as_bytes(array: &dyn Array) -> BinaryViewArray {
    match array.as_string_view_opt() {
        Some(texts) => texts.clone().to_binary_view(),
        None => array.as_binary_view().clone(),
    }
}

/// The elements of the lists in `array`, without those of lists that were sliced away.
pub(crate) fn elements(array: &dyn Array) -> ArrayRef {
    let lists = array.as_list::<i32>();
    let offsets = lists.value_offsets();
    lists.values().slice(offsets[0] as usize, (offsets[lists.len()] - offsets[0]) as usize)
}

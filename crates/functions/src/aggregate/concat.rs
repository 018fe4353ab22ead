//! The aggregates that put their values one after another.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use loadbay_schema::Type;
use loadbay_schema::text::Value;

use super::frames::check_size;
use super::{Aggregate, Frames, constant};
use crate::signature::Invocation;
use crate::{Fallible, Nulls, Typed};

pub(super) fn array(call: Invocation<'_>) -> Fallible<Typed> {
    if call.args[0].ty.element().is_some() {
        return Err(format!(
            "The argument to ARRAY_AGG must not be an array type but was {}",
            call.args[0].ty
        ));
    }
    let reduce = |frames: Frames<'_>| {
        frames.lists(&frames.columns[0], |rows| (!rows.is_empty()).then_some(rows))
    };
    Aggregate::new(reduce).by_default(Nulls::Respect).ordered_by_call().call(call)
}

pub(super) fn arrays() -> Aggregate {
    let reduce = |frames: Frames<'_>| {
        let arrays = frames.columns[0].as_list::<i32>();
        let offset = |row: usize| arrays.value_offsets()[row] as usize;
        frames.lists(arrays.values(), |rows| {
            (!rows.is_empty()).then(|| offset(rows.start)..offset(rows.end))
        })
    };
    Aggregate::new(reduce).ordered_by_call()
}

pub(super) fn strings(call: Invocation<'_>) -> Fallible<Typed> {
    let given = call.args.get(1).map(|it| constant(it, "Argument 2 to STRING_AGG")).transpose()?;
    let delimiter = match given.as_ref().and_then(|it| it.as_value()) {
        Some(Value::Bytes(delimiter)) => delimiter.into_owned(),
        _ => b",".to_vec(),
    };
    Aggregate::new(move |frames| join(frames, &delimiter)).ordered_by_call().call(call)
}

/// Joins all the rows once. Each frame's result is a part of that.
fn join(frames: Frames<'_>, delimiter: &[u8]) -> Fallible<ArrayRef> {
    let values = match frames.columns[0].as_string_view_opt() {
        Some(strings) => strings.clone().to_binary_view(),
        None => frames.columns[0].as_binary_view().clone(),
    };
    let size = values.lengths().map(|length| length as usize + delimiter.len()).sum();
    check_size(size, size)?;
    let (mut joined, mut starts) = (Vec::with_capacity(size), Vec::with_capacity(values.len() + 1));
    for value in values.bytes_iter() {
        starts.push(joined.len());
        joined.extend_from_slice(value);
        joined.extend_from_slice(delimiter);
    }
    starts.push(size);
    check_size(frames.ranges.iter().map(|rows| starts[rows.end] - starts[rows.start]).sum(), size)?;
    let bytes = Frames { returns: &Type::Bytes.into(), ..frames }.map(|rows| {
        Ok((!rows.is_empty())
            .then(|| &joined[starts[rows.start]..starts[rows.end] - delimiter.len()]))
    })?;
    if *frames.returns == Type::Bytes {
        return Ok(bytes);
    }
    let strings = bytes.as_binary_view().clone().to_string_view();
    Ok(Arc::new(strings.map_err(|error| error.to_string())?))
}

//! Arrays of evenly spaced values.

use std::cmp::Ordering;
use std::iter::successors;

use arrow::array::ArrayRef;
use loadbay_schema::i256;

use crate::Fallible;
use crate::kernel::{BATCH_TOO_LARGE, Call};
use crate::math::exact::Exact;
use crate::values::{Input, List, Output};

/// BigQuery's limit for one generated array.
const MAX_ELEMENTS: usize = (1 << 20) - 1;
/// The limit for all rows of a batch together, which are in memory at once.
const MAX_ELEMENTS_AT_ONCE: usize = 1 << 24;

/// Makes an array of the values that `sequence` gives for each row.
pub(crate) fn arrays<'a, A: Input<'a>, I: Iterator<Item: Output>>(
    call: Call<'a>,
    sequence: impl Fn(A) -> Fallible<I>,
) -> Fallible<ArrayRef> {
    let mut room = Some(MAX_ELEMENTS_AT_ONCE);
    let arrays = call.map(|args| {
        let wanted = room.map_or(0, |_| MAX_ELEMENTS + 1);
        let elements = Vec::from_iter(sequence(args)?.take(wanted));
        if elements.len() > MAX_ELEMENTS {
            return Err(format!("Cannot generate arrays with more than {MAX_ELEMENTS} elements"));
        }
        room = room.and_then(|room| room.checked_sub(elements.len()));
        Ok(List(elements))
    })?;
    // This is no fault of one row, so `SAFE.` does not hide it.
    room.map(|_| arrays).ok_or_else(|| BATCH_TOO_LARGE.to_owned())
}

/// Those of `values` that are not past `end`. `direction` is how their step compares with 0.
pub(crate) fn up_to<T: PartialOrd, I: Iterator<Item = T>>(
    values: I,
    end: T,
    direction: Ordering,
) -> Fallible<impl Iterator<Item = T> + use<T, I>> {
    if direction.is_eq() {
        return Err("Sequence step cannot be 0.".into());
    }
    Ok(values.take_while(move |value| value.partial_cmp(&end) != Some(direction)))
}

pub(super) fn exact<T: Exact>(call: Call<'_>) -> Fallible<ArrayRef> {
    let one = T::narrow(i256::from_i128(T::UNITS)).expect("every type of number holds 1");
    arrays(call, |(start, end, step): (T, T, Option<T>)| {
        let step = step.unwrap_or(one);
        let values = successors(Some(start), move |value| value.add_checked(step).ok());
        up_to(values, end, step.cmp(&T::ZERO))
    })
}

/// Multiplying the step keeps rounding errors from adding up.
pub(super) fn floats(call: Call<'_>) -> Fallible<ArrayRef> {
    arrays(call, |(start, end, step): (f64, f64, Option<f64>)| {
        let step = step.unwrap_or(1.0);
        let direction = step.partial_cmp(&0.0).filter(|_| !start.is_nan() && !end.is_nan());
        let direction = direction.ok_or("Sequence start, end, and step cannot be NaN.")?;
        if step.is_infinite() {
            return Err("Sequence step cannot be +/-inf.".into());
        }
        let values = (0..).map(move |steps| start + f64::from(steps) * step);
        let length = if start == end { 1 } else { usize::MAX };
        up_to(values.take(length), end, direction)
    })
}

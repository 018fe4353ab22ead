//! Functions that pick among elements of any type, by working out their positions.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, ListArray};
use arrow::compute::{self, take};
use loadbay_schema::Type;

use crate::kernel::Call;
use crate::values::{Input, List};
use crate::{Fallible, Ty};

fn elements_of(lists: &ArrayRef) -> &ArrayRef {
    lists.as_list::<i32>().values()
}

fn positions(elements: impl Iterator<Item = usize>) -> Fallible<List<i64>> {
    Ok(List(elements.map(|at| at as i64).collect()))
}

/// The arrays of those `elements` whose [`positions`] `choose` lists.
fn gather(
    call: Call<'_>,
    elements: &ArrayRef,
    choose: impl FnOnce(Call<'_>) -> Fallible<ArrayRef>,
) -> Fallible<ArrayRef> {
    let chosen = choose(Call { returns: &Ty::from(Type::Int64).array(), ..call })?;
    let (_, offsets, positions, nulls) = chosen.as_list::<i32>().clone().into_parts();
    let values = take(elements, &positions, None).map_err(|it| it.to_string())?;
    let element = call.returns.element().expect("these functions return arrays");
    Ok(Arc::new(ListArray::new(element.arrow_element(), offsets, values, nulls)))
}

pub(super) fn concat(call: Call<'_>) -> Fallible<ArrayRef> {
    let parts = Vec::from_iter(call.args.iter().map(|arg| elements_of(arg).as_ref()));
    let elements = compute::concat(&parts).map_err(|it| it.to_string())?;
    let (mut readers, mut before) = (Vec::new(), 0);
    for arg in call.args {
        readers.push((Range::reader(slice::from_ref(arg)), before));
        before += elements_of(arg).len();
    }
    gather(call, &elements, |call| {
        call.map_rows(|row| {
            positions(
                readers.iter().flat_map(|(read, before)| read(row).map(move |at| before + at)),
            )
        })
    })
}

pub(super) fn reverse(call: Call<'_>) -> Fallible<ArrayRef> {
    gather(call, elements_of(&call.args[0]), |call| {
        call.map(|elements: Range<usize>| positions(elements.rev()))
    })
}

pub(super) fn slice(call: Call<'_>) -> Fallible<ArrayRef> {
    gather(call, elements_of(&call.args[0]), |call| {
        call.map(|(elements, first, last): (Range<usize>, i64, i64)| {
            let length = elements.len() as i64;
            let from_start = |offset: i64| if offset < 0 { offset + length } else { offset };
            let kept = from_start(first).max(0)..=from_start(last).min(length - 1);
            positions(kept.map(|offset| elements.start + offset as usize))
        })
    })
}

/// The element that `pick` takes from one end, which errors call `which`.
pub(super) fn end(
    call: Call<'_>,
    which: &str,
    pick: fn(&mut Range<usize>) -> Option<usize>,
) -> Fallible<ArrayRef> {
    let empty = || {
        format!("ARRAY_{} cannot get the {which} element of an empty array", which.to_uppercase())
    };
    let positions =
        Call { returns: &Type::Int64.into(), ..call }.map(|mut elements: Range<usize>| {
            pick(&mut elements).map(|at| at as i64).ok_or_else(empty)
        })?;
    take(elements_of(&call.args[0]), &positions, None).map_err(|it| it.to_string())
}

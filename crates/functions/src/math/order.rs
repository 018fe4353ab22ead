//! GREATEST, LEAST and RANGE_BUCKET, which take any type that has an order.

use std::cmp::Ordering;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, make_comparator};
use arrow::compute::{SortOptions, interleave};
use arrow::datatypes::Float64Type;
use loadbay_schema::Type;

use crate::kernel::Call;
use crate::keys::{LOWEST_NAN, nan_highest, nan_lowest, with_one_nan};
use crate::signature::Param::{ArrayOfAny, Orderable};
use crate::signature::{Function, INT64, Invocation, build};
use crate::values::{Input, rows_of};
use crate::{Fallible, Ty, Typed};

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "GREATEST",
        summary: "The greatest argument. It is NULL if one is, or else NaN if one is.",
        overloads: &[build(&[Orderable], Orderable, |it| extreme(it, Ordering::Greater))
            .repeating(1)
            .copying()],
    },
    Function {
        name: "LEAST",
        summary: "The least argument. It is NULL if one is, or else NaN if one is.",
        overloads: &[build(&[Orderable], Orderable, |it| extreme(it, Ordering::Less))
            .repeating(1)
            .copying()],
    },
    Function {
        name: "RANGE_BUCKET",
        summary: "How many of a sorted array's elements are at most the first argument.",
        overloads: &[build(&[Orderable, ArrayOfAny], INT64, check_bucket)],
    },
];

/// Whether values of `ty` are stored in a form that does not sort as they do.
fn needs_key(ty: &Ty) -> bool {
    matches!(ty, Ty::Range(_) | Ty::Scalar(Type::Interval))
}

/// The kernel is given keys, in which a NaN wins. The values come first, if they are not the same.
fn extreme(mut invocation: Invocation<'_>, winning: Ordering) -> Fallible<Typed> {
    let key = if winning.is_gt() { nan_highest } else { nan_lowest };
    let keys = Vec::from_iter(invocation.args.iter().map(|arg| arg.read_from(key(arg.clone()))));
    let count = keys.len();
    if !needs_key(&invocation.returns) {
        invocation.args.clear();
    }
    invocation.args.extend(keys);
    Ok(invocation.kernel(move |call| {
        let (values, keys) = (&call.args[..count], &call.args[call.args.len() - count..]);
        pick(values, keys, call.rows, winning).map_err(|error| error.to_string())
    }))
}

fn pick(
    values: &[ArrayRef],
    keys: &[ArrayRef],
    rows: usize,
    winning: Ordering,
) -> arrow::error::Result<ArrayRef> {
    // A NULL wins over everything.
    let order = SortOptions { descending: false, nulls_first: winning.is_lt() };
    let mut winners = Vec::from_iter((0..rows).map(|row| (0, rows_of(&keys[0])(row))));
    let mut best = keys[0].clone();
    for (position, key) in keys.iter().enumerate().skip(1) {
        let compare = make_comparator(key, &best, order)?;
        let (in_key, in_best) = (rows_of(key), rows_of(&best));
        for (row, winner) in winners.iter_mut().enumerate() {
            if compare(in_key(row), in_best(row)) == winning {
                *winner = (position, in_key(row));
            }
        }
        best = interleave(&Vec::from_iter(keys.iter().map(AsRef::as_ref)), &winners)?;
    }
    interleave(&Vec::from_iter(values.iter().map(AsRef::as_ref)), &winners)
}

fn check_bucket(invocation: Invocation<'_>) -> Fallible<Typed> {
    match &invocation.args[0].ty {
        ty if needs_key(ty) => Err(format!("RANGE_BUCKET of {ty} is not supported")),
        _ => Ok(invocation.kernel(bucket)),
    }
}

fn bucket(call: Call<'_>) -> Fallible<ArrayRef> {
    let [points, bounds] = [&call.args[0], call.args[1].as_list::<i32>().values()]
        .map(|values| with_one_nan(values, LOWEST_NAN));
    let comparing = |left| make_comparator(left, &bounds, SortOptions::default());
    let to_point = comparing(&points).map_err(|error| error.to_string())?;
    let to_bound = comparing(&bounds).map_err(|error| error.to_string())?;
    let is_nan = |values: &ArrayRef, at| {
        values.as_primitive_opt::<Float64Type>().is_some_and(|floats| floats.value(at).is_nan())
    };
    let (positions, mut checked) = (Range::reader(&call.args[1..]), 0..0);
    call.map_rows(|row| {
        let (point, Range { start, end }) = (rows_of(&points)(row), positions(row));
        if is_nan(&points, point) {
            return Ok(None);
        }
        if checked != (start..end) {
            if (start..end).any(|at| bounds.is_null(at) || is_nan(&bounds, at)) {
                return Err("Elements in input array to RANGE_BUCKET cannot be NULL or NaN".into());
            }
            if (start + 1..end).any(|at| to_bound(at - 1, at).is_gt()) {
                return Err(
                    "Elements in input array to RANGE_BUCKET must be in ascending order".into()
                );
            }
            checked = start..end;
        }
        Ok(Some((start..end).take_while(|at| to_point(point, *at).is_ge()).count() as i64))
    })
}

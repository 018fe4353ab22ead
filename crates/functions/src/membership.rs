//! `value IN UNNEST(array)`, which also answers `IN` with a subquery.

use std::collections::HashSet;
use std::iter::zip;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, make_comparator};
use arrow::buffer::BooleanBuffer;
use arrow::compute::SortOptions;
use arrow::datatypes::Int64Type;
use arrow::error::ArrowError;
use arrow::row::{RowConverter, SortField};
use datafusion::common::hash_utils::RandomState;
use datafusion::logical_expr::lit;
use loadbay_schema::Type;

use crate::coerce::{coerce, cost, element_outlines, supertype, type_names};
use crate::kernel::{Call, kernel};
use crate::keys::{HIGHEST_NAN, LOWEST_NAN, with_one_nan};
use crate::nested::member_column;
use crate::values::{Input, Nullable};
use crate::{Fallible, Ty, Typed, compare};

/// A constant array of up to this many elements becomes a list, by which scans can prune.
const MAX_LISTED: usize = 100;

pub fn in_array(value: Typed, array: Typed) -> Fallible<Typed> {
    let elements = element_outlines(&array);
    let ty = supertype([&value].into_iter().chain(&elements)).filter(Ty::is_equatable);
    let Some(ty) = ty.filter(|ty| cost(&array, &ty.clone().array()).is_some()) else {
        let types = type_names(&[value, array]);
        return Err(format!(
            "No matching signature for operator IN UNNEST for argument types: {types}"
        ));
    };
    if ty.contains(&|ty| *ty == Type::Interval) {
        return Err(format!("IN over an array or a subquery of type {ty} is not supported"));
    }
    let (value, array) = (coerce(value, &ty)?, coerce(array, &ty.array())?);
    let expr = match array.as_constant().map(|array| array.elements().unwrap_or_default()) {
        Some(elements) if elements.is_empty() => lit(false),
        Some(elements) if elements.len() <= MAX_LISTED && value.ty.members().is_none() => {
            compare::is_in([value].into_iter().chain(elements.iter().map(Typed::from)).collect())
        }
        _ => {
            let last = Mutex::default();
            let body = move |call: Call<'_>| contains(call, &last).map_err(|it| it.to_string());
            kernel("IN UNNEST", vec![value, array], Type::Bool, body).expr
        }
    };
    Ok(Typed::new(expr, Type::Bool))
}

/// The columns that `=` compares: those of all members, for a struct.
fn leaves(array: &ArrayRef, nan: f64) -> Vec<ArrayRef> {
    match array.as_struct_opt() {
        Some(records) => (0..records.num_columns())
            .flat_map(|position| leaves(&member_column(records, position), nan))
            .collect(),
        None => vec![with_one_nan(array, nan)],
    }
}

fn has_null(leaves: &[ArrayRef], row: usize) -> bool {
    leaves.iter().any(|leaf| leaf.is_null(row))
}

fn plain_integers(leaves: &[ArrayRef]) -> Option<&[i64]> {
    let [leaf] = leaves else { return None };
    Some(leaf.as_primitive_opt::<Int64Type>().filter(|it| it.null_count() == 0)?.values())
}

/// The elements of an array that is the same in every row.
struct Index {
    array: ArrayRef,
    leaves: Vec<ArrayRef>,
    converter: RowConverter,
    whole: HashSet<Box<[u8]>, RandomState>,
    /// The same, if they are INT64s without a NULL, as most keys are.
    integers: Option<HashSet<i64, RandomState>>,
    /// The positions of those that hold a NULL.
    partial: Vec<usize>,
}

impl Index {
    fn new(array: &ArrayRef) -> Result<Self, ArrowError> {
        let leaves = leaves(&array.as_list::<i32>().value(0), LOWEST_NAN);
        let fields = leaves.iter().map(|leaf| SortField::new(leaf.data_type().clone()));
        let converter = RowConverter::new(fields.collect())?;
        let integers = plain_integers(&leaves).map(|it| it.iter().copied().collect());
        let rows = converter.convert_columns(&leaves)?;
        let (partial, whole): (Vec<_>, Vec<_>) =
            (0..rows.num_rows()).partition(|&row| has_null(&leaves, row));
        let whole = whole.into_iter().map(|row| rows.row(row).data().into()).collect();
        Ok(Self { array: Arc::clone(array), leaves, converter, whole, integers, partial })
    }
}

fn contains(call: Call<'_>, last: &Mutex<Option<Arc<Index>>>) -> Result<ArrayRef, ArrowError> {
    let (probes, array) = (leaves(&call.column(0), HIGHEST_NAN), &call.args[1]);
    let answers: BooleanArray = if array.len() == 1 && array.is_valid(0) {
        let index = {
            let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
            match last.as_ref().filter(|index| index.array.to_data().ptr_eq(&array.to_data())) {
                Some(index) => Arc::clone(index),
                None => Arc::clone(last.insert(Arc::new(Index::new(array)?))),
            }
        };
        if let (Some(integers), Some(probes)) = (&index.integers, plain_integers(&probes)) {
            let found = |row: usize| integers.contains(&probes[row]);
            return Ok(Arc::new(BooleanArray::from(BooleanBuffer::collect_bool(call.rows, found))));
        }
        let (search, keys) =
            (searcher(&probes, &index.leaves)?, index.converter.convert_columns(&probes)?);
        let answer = |row| match has_null(&probes, row) {
            true => search(row, &mut (0..index.leaves[0].len())),
            false if index.whole.contains(keys.row(row).data()) => Some(true),
            false => search(row, &mut index.partial.iter().copied()),
        };
        (0..call.rows).map(answer).collect()
    } else {
        let elements = leaves(array.as_list::<i32>().values(), LOWEST_NAN);
        let search = searcher(&probes, &elements)?;
        let positions = Nullable::<Range<usize>>::reader(&call.args[1..]);
        (0..call.rows).map(|row| search(row, &mut positions(row).0.unwrap_or_default())).collect()
    };
    Ok(Arc::new(answers))
}

/// Whether a row of `probes` equals any of some positions of `elements`, in three-valued logic.
fn searcher(
    probes: &[ArrayRef],
    elements: &[ArrayRef],
) -> Result<impl Fn(usize, &mut dyn Iterator<Item = usize>) -> Option<bool>, ArrowError> {
    let comparators = zip(probes, elements).map(|(probe, element)| {
        Ok((probe, element, make_comparator(probe, element, SortOptions::default())?))
    });
    let comparators = comparators.collect::<Result<Vec<_>, ArrowError>>()?;
    Ok(move |row, positions: &mut dyn Iterator<Item = usize>| {
        let may_equal = |&at: &usize| {
            comparators.iter().all(|(probe, element, compare)| {
                probe.is_null(row) || element.is_null(at) || compare(row, at).is_eq()
            })
        };
        let mut answer = Some(false);
        for at in positions.filter(may_equal) {
            if has_null(probes, row) {
                return None;
            } else if !has_null(elements, at) {
                return Some(true);
            }
            answer = None;
        }
        answer
    })
}

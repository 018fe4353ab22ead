//! The numbering and navigation functions.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array, new_null_array};
use arrow::compute::concat;
use datafusion::functions_window::cume_dist::cume_dist_udwf;
use datafusion::functions_window::rank::{dense_rank_udwf, percent_rank_udwf, rank_udwf};
use datafusion::functions_window::row_number::row_number_udwf;
use datafusion::logical_expr::{WindowFrame, WindowUDF, cast};
use loadbay_schema::i256;

use super::{over, percentile};
use crate::aggregate::{Aggregate, integer_from, refuse, unique_name};
use crate::signature::Param::{Any, Orderable};
use crate::signature::{
    BIGNUMERIC, FLOAT64, Function, INT64, Invocation, NUMERIC, Overload, Param, build,
};
use crate::{Fallible, Nulls, Role, Typed, Window};

const fn analytic(
    params: &'static [Param],
    returns: Param,
    lower: fn(Invocation<'_>) -> Fallible<Typed>,
) -> Overload {
    build(params, returns, lower).in_role(Role::Analytic)
}

#[derive(Clone, Copy)]
pub(super) enum Clause {
    Required,
    Optional,
    Forbidden,
}

/// Checks that the call's window has ORDER BY and a frame as the function wants them.
pub(super) fn check(call: &Invocation<'_>, order: Clause, frame: Clause) -> Fallible<()> {
    let Invocation { name, modifiers, .. } = call;
    refuse(name, "DISTINCT", modifiers.distinct)?;
    let has = |test: fn(&Window) -> bool| modifiers.over.as_ref().is_some_and(test);
    let order = ("ORDER BY", order, has(|window| !window.order_by.is_empty()));
    for (clause, rule, is_present) in
        [order, ("framing clause", frame, has(|it| it.frame.is_some()))]
    {
        let problem = match (rule, is_present) {
            (Clause::Required, false) => "required",
            (Clause::Forbidden, true) => "not allowed",
            _ => continue,
        };
        return Err(format!("Window {clause} is {problem} for analytic function {name}"));
    }
    Ok(())
}

/// The window of a function that takes no frame, and no clause but OVER.
fn frameless(call: &mut Invocation<'_>, order: Clause) -> Fallible<Window> {
    check(call, order, Clause::Forbidden)?;
    let window = call.modifiers.over.take().unwrap_or_default();
    let other = call.modifiers.first_clause();
    refuse(call.name, other.unwrap_or_default(), other.is_some())?;
    Ok(window)
}

/// One of DataFusion's, whose counts are unsigned.
fn numbering(mut call: Invocation<'_>, function: Arc<WindowUDF>, order: Clause) -> Fallible<Typed> {
    let window = frameless(&mut call, order)?;
    let number = over(function, Vec::new(), window, WindowFrame::new(Some(true)));
    Ok(Typed::new(cast(number, call.returns.arrow()), call.returns))
}

fn tile(mut call: Invocation<'_>) -> Fallible<Typed> {
    let window = frameless(&mut call, Clause::Required)?;
    let tiles = integer_from(1, &call.args[0], "Argument 1 to NTILE")?;
    let (name, args) = (unique_name(call.name, tiles), vec![call.args.remove(0).expr]);
    Ok(super::call(name, args, window, call.returns, move |columns| {
        let rows = columns[0].len();
        let (size, larger) = (rows / tiles, rows % tiles);
        let tile = |row: usize| match row < larger * (size + 1) {
            true => row / (size + 1),
            false => (row - larger) / size,
        };
        Ok(Arc::new(Int64Array::from_iter_values((0..rows).map(|row| tile(row) as i64 + 1))))
    }))
}

/// LEAD if the value `follows`, and otherwise LAG.
fn neighbour(mut call: Invocation<'_>, follows: bool) -> Fallible<Typed> {
    let window = frameless(&mut call, Clause::Required)?;
    let Invocation { name, mut args, returns, .. } = call;
    let offset = (args.len() > 1).then(|| args.remove(1));
    let offset =
        offset.map_or(Ok(1), |it| integer_from(0, &it, &format!("Argument 2 to {name}")))?;
    let args = args.into_iter().map(|arg| arg.expr).collect();
    Ok(super::call(unique_name(name, (offset, &returns)), args, window, returns, move |columns| {
        let (values, rows) = (&columns[0], columns[0].len());
        let (missing, found) = (offset.min(rows), rows.saturating_sub(offset));
        let defaults = |start| -> ArrayRef {
            match columns.get(1) {
                Some(defaults) => defaults.slice(start, missing),
                None => new_null_array(values.data_type(), missing),
            }
        };
        let shifted = match follows {
            true => concat(&[&values.slice(missing, found), &defaults(found)]),
            false => concat(&[&defaults(0), &values.slice(0, found)]),
        };
        shifted.map_err(|error| error.to_string())
    }))
}

/// The value in the row that `choose` gives of each frame.
fn value_in_frame(
    call: Invocation<'_>,
    choose: impl Fn(Range<usize>) -> Option<usize> + Send + Sync + 'static,
) -> Fallible<Typed> {
    check(&call, Clause::Required, Clause::Optional)?;
    Aggregate::new(move |frames| frames.pick(&choose)).by_default(Nulls::Respect).call(call)
}

fn nth_value(call: Invocation<'_>) -> Fallible<Typed> {
    let nth = integer_from(1, &call.args[1], "Argument 2 to NTH_VALUE")?;
    value_in_frame(call, move |mut rows| rows.nth(nth - 1))
}

pub(crate) static FUNCTIONS: &[Function] = &[
    Function {
        name: "CUME_DIST",
        summary: "The share of the rows that come before this one or tie with it.",
        overloads: &[analytic(&[], FLOAT64, |call| {
            numbering(call, cume_dist_udwf(), Clause::Required)
        })],
    },
    Function {
        name: "DENSE_RANK",
        summary: "The row's rank from 1, without gaps after ties.",
        overloads: &[analytic(&[], INT64, |call| {
            numbering(call, dense_rank_udwf(), Clause::Required)
        })],
    },
    Function {
        name: "FIRST_VALUE",
        summary: "The value in the first row of the frame.",
        overloads: &[analytic(&[Any], Any, |call| value_in_frame(call, |mut rows| rows.next()))],
    },
    Function {
        name: "LAG",
        summary: "The value one row or so many rows earlier, or else a default.",
        overloads: &[analytic(&[Any, INT64, Any], Any, |call| neighbour(call, false)).optional(2)],
    },
    Function {
        name: "LAST_VALUE",
        summary: "The value in the last row of the frame.",
        overloads: &[analytic(&[Any], Any, |call| {
            value_in_frame(call, |mut rows| rows.next_back())
        })],
    },
    Function {
        name: "LEAD",
        summary: "The value one row or so many rows later, or else a default.",
        overloads: &[analytic(&[Any, INT64, Any], Any, |call| neighbour(call, true)).optional(2)],
    },
    Function {
        name: "NTH_VALUE",
        summary: "The value in a row of the frame, counted from 1.",
        overloads: &[analytic(&[Any, INT64], Any, nth_value)],
    },
    Function {
        name: "NTILE",
        summary: "Which of so many nearly equal parts the row is in, from 1.",
        overloads: &[analytic(&[INT64], INT64, tile)],
    },
    Function {
        name: "PERCENTILE_CONT",
        summary: "The percentile at a fraction from 0 to 1, interpolated between two values.",
        overloads: &[
            analytic(&[FLOAT64, FLOAT64], FLOAT64, percentile::continuous::<f64>),
            analytic(&[NUMERIC, NUMERIC], NUMERIC, percentile::continuous::<i128>),
            analytic(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, percentile::continuous::<i256>),
        ],
    },
    Function {
        name: "PERCENTILE_DISC",
        summary: "The least value that a given fraction of the values do not exceed.",
        overloads: &[
            analytic(&[Orderable, FLOAT64], Orderable, percentile::discrete),
            analytic(&[Orderable, NUMERIC], Orderable, percentile::discrete),
            analytic(&[Orderable, BIGNUMERIC], Orderable, percentile::discrete),
        ],
    },
    Function {
        name: "PERCENT_RANK",
        summary: "The row's rank, scaled to run from 0 to 1.",
        overloads: &[analytic(&[], FLOAT64, |call| {
            numbering(call, percent_rank_udwf(), Clause::Required)
        })],
    },
    Function {
        name: "RANK",
        summary: "The row's rank from 1, with gaps after ties.",
        overloads: &[analytic(&[], INT64, |call| numbering(call, rank_udwf(), Clause::Required))],
    },
    Function {
        name: "ROW_NUMBER",
        summary: "The row's position in its partition, from 1.",
        overloads: &[analytic(&[], INT64, |call| {
            numbering(call, row_number_udwf(), Clause::Optional)
        })],
    },
];

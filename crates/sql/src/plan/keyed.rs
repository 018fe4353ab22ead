//! Operators made to work on each value of some keys apart, as if they ran once for each.

use std::iter::zip;

use arrow::datatypes::DataType;
use datafusion::functions_window::row_number::row_number_udwf;
use datafusion::logical_expr::expr::WindowFunction;
use datafusion::logical_expr::{Expr, JoinType, lit, when};
use loadbay_schema::Result;

use super::ids::{Id, Ids};
use super::rel::{Computed, Op, Rel};
use crate::error::from_datafusion;

/// Applies `op`, which has one input, to each group of `input` with equal `keys`. Those are then
/// the ids that hold them in the result.
pub(super) fn per_key(ids: &Ids, mut op: Op, input: Rel, keys: &mut [Id]) -> Rel {
    let exprs = Vec::from_iter(keys.iter().map(|key| key.expr()));
    match &mut op {
        Op::Aggregate { keys: grouped, .. } => {
            for (key, expr) in zip(keys, exprs) {
                *key = ids.like(*key);
                grouped.push((*key, expr));
            }
        }
        Op::Window(functions) => {
            for (_, function) in functions {
                if let Expr::WindowFunction(function) = function {
                    function.params.partition_by.splice(..0, exprs.iter().cloned());
                }
            }
        }
        &mut Op::Limit { skip, fetch } => {
            let mut number = WindowFunction::new(row_number_udwf(), Vec::new());
            number.params.partition_by = exprs;
            let input = match &input.op {
                Op::Sort(order) => {
                    number.params.order_by.clone_from(order);
                    input.into_input()
                }
                _ => input,
            };
            let nth = ids.fresh(DataType::UInt64);
            let last = skip.saturating_add(fetch);
            let wanted = vec![nth.expr().gt(lit(skip)), nth.expr().lt_eq(lit(last))];
            return input.then(Op::Window(vec![(nth, number.into())])).filter(wanted);
        }
        _ => {}
    }
    input.then(op)
}

/// Joins the aggregation `groups` to `rows`. A row without a group gets each aggregate's value for
/// no rows.
pub(crate) fn join_groups(
    ids: &Ids,
    rows: Rel,
    kind: JoinType,
    mut groups: Rel,
    on: Vec<Expr>,
) -> Result<Rel> {
    let mut filled = Computed::new();
    if let Op::Aggregate { aggregates, .. } = &mut groups.op {
        for (id, aggregate) in aggregates {
            let Expr::AggregateFunction(call) = aggregate else { continue };
            let of_none = call.func.default_value(&ids.ty(*id)).map_err(from_datafusion)?;
            if !of_none.is_null() {
                let visible = std::mem::replace(id, ids.like(*id));
                filled.push((visible, either(id.expr(), lit(of_none))?));
            }
        }
    }
    Ok(rows.join(kind, groups, on).extend(filled))
}

/// `first`, or `second` where that is NULL.
pub(crate) fn either(first: Expr, second: Expr) -> Result<Expr> {
    when(first.clone().is_not_null(), first).otherwise(second).map_err(from_datafusion)
}

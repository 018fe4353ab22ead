//! Comparisons, as DataFusion's own operators so that scans can prune by them.

use datafusion::logical_expr::{Expr, Operator, binary_expr};

use super::floats::{nan_highest, nan_lowest};
use super::signature::take;
use crate::typed::Typed;

/// Moves a NaN on either side to the end of the order where `op` is false of it.
pub(super) fn comparison(op: Operator, operands: Vec<Typed>) -> Expr {
    let [left, right] = take(operands);
    let (left, right) = match op {
        Operator::Gt | Operator::GtEq => (nan_lowest(left), nan_highest(right)),
        _ => (nan_highest(left), nan_lowest(right)),
    };
    binary_expr(left, op, right)
}

/// Here a NaN is the same as any other.
pub(super) fn is_distinct(operands: Vec<Typed>) -> Expr {
    let [left, right] = take(operands).map(nan_lowest);
    binary_expr(left, Operator::IsDistinctFrom, right)
}

pub(super) fn is_in(mut operands: Vec<Typed>) -> Expr {
    let list = operands.drain(1..).map(nan_lowest).collect();
    nan_highest(operands.remove(0)).in_list(list, false)
}

pub(super) fn between(operands: Vec<Typed>) -> Expr {
    let [value, low, high] = take(operands);
    let above = comparison(Operator::GtEq, vec![value.clone(), low]);
    above.and(comparison(Operator::LtEq, vec![value, high]))
}

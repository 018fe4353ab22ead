//! Comparisons, as DataFusion's own operators so that scans can prune by them.

use datafusion::logical_expr::{Expr, Operator, binary_expr, lit};

use crate::Typed;
use crate::conditional::choose;
use crate::keys::{self, nan_highest, nan_lowest};
use crate::nested;
use crate::signature::take;

/// Moves a NaN on either side to the end of the order where `op` is false of it.
pub(crate) fn comparison(op: Operator, operands: Vec<Typed>) -> Expr {
    let [left, right] = take(operands);
    if let Some(members) = left.ty.members() {
        let pair = |at| vec![nested::member(left.clone(), at), nested::member(right.clone(), at)];
        let members = (0..members.len()).map(|at| comparison(Operator::Eq, pair(at)));
        let equal = balanced(members.collect(), Operator::And).unwrap_or_else(|| {
            let both = left.expr.is_not_null().and(right.expr.is_not_null());
            choose(vec![(both, lit(true))], None)
        });
        return if op == Operator::Eq { equal } else { Expr::Not(Box::new(equal)) };
    }
    let (left, right) = match op {
        Operator::Gt | Operator::GtEq => (nan_lowest(left), nan_highest(right)),
        _ => (nan_highest(left), nan_lowest(right)),
    };
    binary_expr(left, op, right)
}

/// Here a NaN is the same as any other.
pub(crate) fn is_distinct(operands: Vec<Typed>) -> Expr {
    let [left, right] = take(operands).map(keys::group);
    binary_expr(left, Operator::IsDistinctFrom, right)
}

pub(crate) fn is_in(mut operands: Vec<Typed>) -> Expr {
    if operands[0].ty.members().is_some() {
        let probe = operands.remove(0);
        let equals = |other| comparison(Operator::Eq, vec![probe.clone(), other]);
        return balanced(operands.into_iter().map(equals).collect(), Operator::Or)
            .unwrap_or_default();
    }
    let list = operands.drain(1..).map(nan_lowest).collect();
    nan_highest(operands.remove(0)).in_list(list, false)
}

pub(crate) fn between(operands: Vec<Typed>) -> Expr {
    let [value, low, high] = take(operands);
    let above = comparison(Operator::GtEq, vec![value.clone(), low]);
    above.and(comparison(Operator::LtEq, vec![value, high]))
}

/// Joins conditions, in order, in a tree of the least depth.
pub fn balanced(mut conditions: Vec<Expr>, op: Operator) -> Option<Expr> {
    if conditions.len() < 2 {
        return conditions.pop();
    }
    let right = conditions.split_off(conditions.len().div_ceil(2));
    Some(binary_expr(balanced(conditions, op)?, op, balanced(right, op)?))
}

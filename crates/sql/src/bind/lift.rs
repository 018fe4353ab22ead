//! Expressions are bound with aggregates and window functions in place, and aliases copied. This
//! moves such calls into operators of their own, where each is computed once.

use std::collections::HashMap;

use datafusion::logical_expr::{Expr, Volatility};
use loadbay_schema::Result;

use super::Binder;
use crate::plan::ids::{has, replace};
use crate::plan::rel::{Computed, Op, Rel};

pub(super) fn has_aggregate(expr: &Expr) -> bool {
    has(expr, |node| matches!(node, Expr::AggregateFunction(_)))
}

pub(super) fn has_window(expr: &Expr) -> bool {
    has(expr, |node| matches!(node, Expr::WindowFunction(_)))
}

impl Binder<'_> {
    /// Replaces the nodes that `is_lifted` with columns, and returns what those hold.
    pub(super) fn lift<'e>(
        &self,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
        is_lifted: impl Fn(&Expr) -> bool,
    ) -> Result<Computed> {
        let (mut computed, mut known) = (Computed::new(), HashMap::new());
        for expr in exprs.into_iter().filter(|expr| has(expr, &is_lifted)) {
            replace(expr, |node| {
                if is_lifted(node) && !known.contains_key(node) {
                    let id = self.ids.holding(node)?;
                    known.insert(node.clone(), id);
                    computed.push((id, node.clone()));
                }
                Ok(is_lifted(node).then(|| known[node].expr()))
            })?;
        }
        Ok(computed)
    }

    /// Copies of one call of RAND must agree. No two calls as written are equal.
    pub(super) fn lift_volatile<'e>(
        &self,
        rel: Rel,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
    ) -> Result<Rel> {
        let is_volatile = |node: &Expr| matches!(node, Expr::ScalarFunction(it) if it.func.signature().volatility == Volatility::Volatile);
        Ok(rel.extend(self.lift(exprs, is_volatile)?))
    }

    pub(super) fn filter(&self, rel: Rel, mut conditions: Vec<Expr>) -> Result<Rel> {
        Ok(self.lift_volatile(rel, &mut conditions)?.filter(conditions))
    }

    pub(super) fn lift_windows<'e>(
        &self,
        mut rel: Rel,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
    ) -> Result<Rel> {
        let mut functions = self.lift(exprs, |node| matches!(node, Expr::WindowFunction(_)))?;
        let window = |function: &Expr| match function {
            Expr::WindowFunction(it) => {
                Some((it.params.partition_by.clone(), it.params.order_by.clone()))
            }
            _ => None,
        };
        while let Some(first) = functions.first().map(|(_, function)| window(function)) {
            let alike = functions.extract_if(.., |(_, function)| window(function) == first);
            rel = rel.then(Op::Window(alike.collect()));
        }
        Ok(rel)
    }
}

//! Turns correlated subqueries into joins, where only filters read their parameters.

use std::collections::{BTreeSet, HashMap};
use std::mem;

use datafusion::logical_expr::{BinaryExpr, Expr, JoinType, Operator};
use loadbay_schema::Result;

use super::ids::{Id, Ids, reads, replace};
use super::keyed::{join_groups, per_key};
use super::rel::{Computed, Op, Rel};
use super::subquery::Subquery;

/// Rewrites the subqueries of the topmost operator of `rel` alone. Tells whether any became a join.
pub(super) fn decorrelate(ids: &Ids, rel: &mut Rel) -> Result<bool> {
    let Rel { op, inputs } = rel;
    let [input] = &mut inputs[..] else { return Ok(false) };
    let mut is_changed = false;
    if let Op::Filter(conditions) = op
        && conditions.iter().any(Subquery::is_in)
    {
        let (nested, plain): (Vec<_>, _) =
            mem::take(conditions).into_iter().partition(Subquery::is_in);
        *input = mem::take(input).filter(plain);
        for condition in nested {
            match join_exists(ids, input, &condition)? {
                true => is_changed = true,
                false => conditions.push(condition),
            }
        }
    }
    let mut results = HashMap::new();
    for expr in op.exprs_mut().into_iter().filter(|expr| Subquery::is_in(expr)) {
        replace(expr, |node| {
            if Subquery::of(node).is_some() && !results.contains_key(node) {
                results.insert(node.clone(), join_value(ids, input, node)?);
            }
            Ok(Subquery::of(node).and_then(|_| results[node].clone()))
        })?;
    }
    Ok(is_changed || results.values().any(Option::is_some))
}

/// A copy of the subquery that `call` calls, whose parameters are columns once `input` is extended
/// by what is returned with it.
fn instantiate(ids: &Ids, call: &Expr) -> Result<Option<(Subquery, Computed)>> {
    let Some((subquery, args @ [_, ..])) = Subquery::of(call) else { return Ok(None) };
    let mut computed = Vec::new();
    let parameters = subquery.parameters.iter().zip(args).map(|(parameter, arg)| {
        Id::of(arg).unwrap_or_else(|| {
            let id = ids.like(*parameter);
            computed.push((id, arg.clone()));
            id
        })
    });
    let subquery = subquery.refreshed(ids, parameters.collect())?;
    Ok(Some((subquery, computed)))
}

/// Applies `condition` to `input` by a join, if it is `[NOT] EXISTS` and that is possible.
fn join_exists(ids: &Ids, input: &mut Rel, condition: &Expr) -> Result<bool> {
    let (kind, call) = match condition {
        Expr::Not(call) => (JoinType::LeftAnti, call.as_ref()),
        call => (JoinType::LeftSemi, call),
    };
    let Some((subquery, computed)) = instantiate(ids, call)?.filter(|it| it.0.is_exists) else {
        return Ok(false);
    };
    let mut rows = subquery.rel.into_input();
    while matches!(rows.op, Op::Limit { skip: 0, fetch: 1.. } | Op::Sort(_) | Op::Extend(_)) {
        rows = rows.into_input();
    }
    let mut pull = Pull::new(ids, &subquery.parameters);
    let Some(rows) = pull.up(rows) else { return Ok(false) };
    *input = mem::take(input).extend(computed).join(kind, rows, pull.into_conditions());
    Ok(true)
}

/// Joins what `call` aggregates to `input`, if that is possible, and gives its value.
fn join_value(ids: &Ids, input: &mut Rel, call: &Expr) -> Result<Option<Expr>> {
    let Some((Subquery { parameters, rel, result, .. }, computed)) = instantiate(ids, call)? else {
        return Ok(None);
    };
    let mut pull = Pull::new(ids, &parameters);
    let Rel { op, mut inputs } = rel;
    let rows = pull.up(inputs.remove(0)).filter(|_| !pull.is_correlated(&op));
    let Some(groups) = rows.and_then(|rows| pull.apply_per_key(op, rows)) else { return Ok(None) };
    let rows = mem::take(input).extend(computed);
    *input = join_groups(ids, rows, JoinType::Left, groups, pull.into_conditions())?;
    Ok(Some(result))
}

/// Moves the conditions that read parameters up and out of a subquery.
struct Pull<'a> {
    ids: &'a Ids,
    parameters: BTreeSet<Id>,
    conditions: Vec<Expr>,
    /// Columns that must equal `values`, which read only parameters.
    keys: Vec<Id>,
    values: Vec<Expr>,
}

impl<'a> Pull<'a> {
    fn new(ids: &'a Ids, parameters: &[Id]) -> Self {
        let parameters = parameters.iter().copied().collect();
        Self { ids, parameters, conditions: Vec::new(), keys: Vec::new(), values: Vec::new() }
    }

    fn reads_parameter(&self, expr: &Expr) -> bool {
        !reads(expr).is_disjoint(&self.parameters)
    }

    fn is_correlated(&self, op: &Op) -> bool {
        op.exprs().into_iter().any(|expr| self.reads_parameter(expr))
    }

    fn up(&mut self, rel: Rel) -> Option<Rel> {
        if rel.parameters().is_empty() {
            return Some(rel);
        }
        let Rel { op, mut inputs } = rel;
        match op {
            Op::Filter(conditions) => {
                let input = self.up(inputs.remove(0))?;
                let (pulled, kept): (Vec<_>, _) =
                    conditions.into_iter().partition(|it| self.reads_parameter(it));
                self.conditions.extend(pulled);
                Some(input.filter(kept))
            }
            _ if self.is_correlated(&op) || op.is_total() => None,
            Op::Extend(_) | Op::Unnest { .. } | Op::Sort(_) => {
                Some(self.up(inputs.remove(0))?.then(op))
            }
            Op::Aggregate { .. } | Op::Window(_) | Op::Limit { .. } => {
                let input = self.up(inputs.remove(0))?;
                self.apply_per_key(op, input)
            }
            Op::Join(JoinType::Inner | JoinType::Left, _) if inputs[1].parameters().is_empty() => {
                inputs[0] = self.up(mem::take(&mut inputs[0]))?;
                Some(Rel { op, inputs })
            }
            _ => None,
        }
    }

    /// Only equalities can pass an operator that looks at several rows, as keys to work by.
    fn apply_per_key(&mut self, op: Op, mut input: Rel) -> Option<Rel> {
        let mut computed = Vec::new();
        for condition in mem::take(&mut self.conditions) {
            let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) = condition else {
                return None;
            };
            let (key, value) =
                if self.reads_parameter(&left) { (right, left) } else { (left, right) };
            if self.reads_parameter(&key) || !reads(&value).is_subset(&self.parameters) {
                return None;
            }
            self.values.push(*value);
            self.keys.push(match Id::of(&key) {
                Some(id) => id,
                None => computed.push_mut((self.ids.holding(&key).ok()?, *key)).0,
            });
        }
        // A LIMIT must still find its sort right below it.
        let sorted =
            if matches!(input.op, Op::Sort(_)) { &mut input.inputs[0] } else { &mut input };
        *sorted = mem::take(sorted).extend(computed);
        Some(per_key(self.ids, op, input, &mut self.keys))
    }

    fn into_conditions(self) -> Vec<Expr> {
        let equalities =
            self.values.into_iter().zip(self.keys).map(|(value, key)| value.eq(key.expr()));
        equalities.chain(self.conditions).collect()
    }
}

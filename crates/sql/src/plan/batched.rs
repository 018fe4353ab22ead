//! Makes a correlated subquery answer a whole batch of calls in one run.
//!
//! The calls become a table of numbered rows, which takes the place of the subquery's leaves or is
//! joined to them. Each operator above then works on each number apart. This is the dependent join
//! of Neumann and Kemper's "Unnesting Arbitrary Queries".

use std::collections::HashMap;
use std::iter::zip;
use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::logical_expr::JoinType;
use loadbay_schema::{Error, Result};

use super::ids::{Id, Ids, reads};
use super::keyed::{either, join_groups, per_key};
use super::rel::{Definition, Op, Rel, Source, rename};
use super::subquery::Subquery;

/// A plan that is given a row number and the parameters, and the two columns in which it gives
/// back each number and its result.
pub(super) fn batched(ids: &Ids, subquery: Subquery) -> Result<(Rel, [Id; 2])> {
    let Subquery { id, parameters, rel, mut result, .. } = subquery;
    let given = [ids.fresh(DataType::UInt32)].into_iter().chain(parameters).collect();
    let batch = Batch { ids, given };
    let (rel, calls) = batch.push(rel)?;
    rename(&mut result, &batch.renaming(&calls))?;
    let value = ids.like(id);
    Ok((rel.extend(vec![(value, result)]), [calls[0], value]))
}

struct Batch<'a> {
    ids: &'a Ids,
    /// The row number, and then the parameters.
    given: Arc<[Id]>,
}

/// The columns that hold [`Batch::given`] in one part of the plan.
type Calls = Vec<Id>;

impl Batch<'_> {
    fn fresh_calls(&self) -> Calls {
        self.given.iter().map(|id| self.ids.like(*id)).collect()
    }

    fn leaf(&self) -> (Rel, Calls) {
        let calls = self.fresh_calls();
        (Rel::scan(Source::Given(Arc::clone(&self.given)), calls.clone()), calls)
    }

    fn renaming(&self, calls: &[Id]) -> HashMap<Id, Id> {
        zip(self.given.iter().copied(), calls.iter().copied()).collect()
    }

    fn push(&self, rel: Rel) -> Result<(Rel, Calls)> {
        if is_constant_row(&rel) {
            return match rel {
                Rel { op: Op::One, .. } => Ok(self.leaf()),
                Rel { op, mut inputs } => self.push_unary(op, inputs.remove(0)),
            };
        }
        if rel.parameters().is_empty() {
            let (leaf, calls) = self.leaf();
            return Ok((leaf.join(JoinType::Inner, self.kept(rel)?, Vec::new()), calls));
        }
        let Rel { op, mut inputs } = rel;
        match op {
            Op::Filter(conditions) if inputs[0].parameters().is_empty() => {
                let is_own = |id| !self.given.contains(&id);
                let (own, correlated) =
                    conditions.into_iter().partition(|it| reads(it).into_iter().all(is_own));
                self.push_unary(Op::Filter(correlated), inputs.remove(0).filter(own))
            }
            Op::Join(kind, _) => self.push_join(op, kind, inputs),
            Op::Union(mut columns) => {
                let pushed = inputs.into_iter().map(|input| self.push(input));
                let (inputs, each): (_, Vec<_>) = pushed.collect::<Result<_>>()?;
                let calls = self.fresh_calls();
                let sources = |at: usize| each.iter().map(|calls: &Calls| calls[at]).collect();
                columns.extend(calls.iter().enumerate().map(|(at, id)| (*id, sources(at))));
                Ok((Rel { op: Op::Union(columns), inputs }, calls))
            }
            Op::Recursion { .. } => {
                Err(Error::invalid_query("A correlated recursive query is not supported"))
            }
            op => self.push_unary(op, inputs.remove(0)),
        }
    }

    fn push_unary(&self, mut op: Op, input: Rel) -> Result<(Rel, Calls)> {
        // A LIMIT must find its sort, even over rows that are the same for all calls.
        let (input, calls) = match input {
            Rel { op: sort @ Op::Sort(_), mut inputs } => {
                self.push_unary(sort, inputs.remove(0))?
            }
            input => self.push(input)?,
        };
        op.rename_reads(&self.renaming(&calls))?;
        let (is_aggregate, is_total) = (matches!(op, Op::Aggregate { .. }), op.is_total());
        let mut row = [calls[0]];
        let rel = per_key(self.ids, op, input, &mut row);
        if !is_aggregate {
            return Ok((rel, calls));
        }
        let (leaf, calls) = self.leaf();
        let kind = if is_total { JoinType::Left } else { JoinType::Inner };
        let same_call = vec![calls[0].expr().eq(row[0].expr())];
        Ok((join_groups(self.ids, leaf, kind, rel, same_call)?, calls))
    }

    fn push_join(&self, mut op: Op, kind: JoinType, mut inputs: Vec<Rel>) -> Result<(Rel, Calls)> {
        let keeps_right = matches!(kind, JoinType::Right | JoinType::Full);
        let (right, (left, calls)) = (inputs.remove(1), self.push(inputs.remove(0))?);
        op.rename_reads(&self.renaming(&calls))?;
        if !keeps_right && right.parameters().is_empty() {
            return Ok((Rel { op, inputs: vec![left, self.kept(right)?] }, calls));
        }
        let (right, others) = self.push(right)?;
        if let Op::Join(_, conditions) = &mut op {
            conditions.push(calls[0].expr().eq(others[0].expr()));
        }
        let joined = Rel { op, inputs: vec![left, right] };
        if !keeps_right {
            return Ok((joined, calls));
        }
        let merged = self.fresh_calls();
        let columns = zip(&merged, zip(calls, others))
            .map(|(id, (left, right))| Ok((*id, either(left.expr(), right.expr())?)));
        Ok((joined.extend(columns.collect::<Result<_>>()?), merged))
    }

    /// The rows of `rel`, computed once for all batches.
    fn kept(&self, mut rel: Rel) -> Result<Rel> {
        let (outputs, mut renamed) = (rel.outputs(), HashMap::new());
        rel.refresh(self.ids, &mut renamed)?;
        let columns = outputs.iter().map(|id| renamed[id]).collect();
        let definition = Definition { is_kept: true, ..Definition::new(rel, columns) };
        Ok(Rel::scan(Source::Defined(Arc::new(definition)), outputs))
    }
}

/// Whether `rel` is one row of computed values, which is done anew for each call.
fn is_constant_row(rel: &Rel) -> bool {
    match rel.op {
        Op::One => true,
        Op::Extend(_) => is_constant_row(&rel.inputs[0]),
        _ => false,
    }
}

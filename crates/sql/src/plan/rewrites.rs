//! Small rewrites that keep DataFusion from a bad plan.

use std::collections::HashMap;
use std::mem;

use datafusion::logical_expr::{ColumnarValue, Expr, SortExpr};

use super::ids::{Id, Ids, walk};
use super::rel::{Computed, Op, Rel};
use crate::run;

/// The most nodes that a column may come to once the columns that it reads are written out.
const MAX_INLINED_NODES: usize = 100;

/// DataFusion moves a filter down by writing out the columns that it reads. Over a chain of
/// queries that each read a column twice, that doubles it at each link. It stops at a volatile one.
/// Returns whether there is such a chain.
pub(super) fn bound_inlining(ids: &Ids, rel: &mut Rel, sizes: &mut HashMap<Id, usize>) -> bool {
    let mut has_chain = false;
    rel.inputs.iter_mut().for_each(|input| has_chain |= bound_inlining(ids, input, sizes));
    match &mut rel.op {
        Op::Extend(columns) | Op::Aggregate { keys: columns, .. } => {
            for (id, expr) in columns {
                let mut size = 0;
                walk(expr, |node| size += Id::of(node).and_then(|it| sizes.get(&it)).unwrap_or(&1));
                if size > MAX_INLINED_NODES {
                    let same = |mut args: Vec<_>, _| Ok(ColumnarValue::Array(args.remove(0)));
                    *expr = run::function("computed".into(), ids.ty(*id), true, same)
                        .call(vec![mem::take(expr)]);
                    has_chain = true;
                } else {
                    sizes.insert(*id, size);
                }
            }
        }
        Op::Union(columns) => {
            for (id, sources) in columns {
                let size = sources.iter().filter_map(|source| sizes.get(source)).max();
                sizes.insert(*id, size.copied().unwrap_or(1));
            }
        }
        _ => {}
    }
    has_chain
}

/// DataFusion may spread the work above a sort over several cores, which loses its order.
pub(super) fn keep_order(rel: Rel) -> Rel {
    fn order(rel: &Rel) -> Option<&Vec<SortExpr>> {
        match &rel.op {
            Op::Sort(keys) => Some(keys),
            Op::Extend(_) | Op::Filter(_) | Op::Limit { .. } => order(&rel.inputs[0]),
            _ => None,
        }
    }
    match (&rel.op, order(&rel).cloned()) {
        (Op::Extend(_) | Op::Filter(_), Some(keys)) => rel.then(Op::Sort(keys)),
        _ => rel,
    }
}

/// `COUNT(DISTINCT x)` as a count of groups, which can spill and are made on all cores.
pub(super) fn group_distinct_values(ids: &Ids, rel: &mut Rel) -> loadbay_schema::Result<()> {
    rel.inputs.iter_mut().try_for_each(|input| group_distinct_values(ids, input))?;
    let Op::Aggregate { keys, aggregates } = &mut rel.op else { return Ok(()) };
    let [(_, Expr::AggregateFunction(call))] = &mut aggregates[..] else { return Ok(()) };
    let params = &mut call.params;
    if params.distinct && params.filter.is_none() {
        params.distinct = false;
        let mut inner = Computed::new();
        for expr in keys.iter_mut().map(|(_, key)| key).chain(&mut params.args) {
            let id = ids.holding(expr)?;
            inner.push((id, mem::replace(expr, id.expr())));
        }
        let input = &mut rel.inputs[0];
        *input = mem::take(input).then(Op::Aggregate { keys: inner, aggregates: Vec::new() });
    }
    Ok(())
}

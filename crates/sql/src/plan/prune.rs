//! Drops the columns that nothing reads.

use std::collections::HashSet;
use std::mem;

use super::ids::Id;
use super::rel::{Op, Rel};

/// Adds what `rel` reads to `needed`.
pub(super) fn prune(rel: &mut Rel, needed: &mut HashSet<Id>) {
    prune_top(rel, needed);
    needed.extend(rel.op.reads());
    rel.inputs.iter_mut().for_each(|input| prune(input, needed));
}

/// Prunes the topmost operator, and drops it if that leaves it nothing to do.
pub(super) fn prune_top(rel: &mut Rel, needed: &HashSet<Id>) {
    match &mut rel.op {
        Op::Scan(_, columns) => columns.retain(|(id, _)| needed.contains(id)),
        Op::Extend(columns) | Op::Window(columns) => {
            columns.retain(|(id, _)| needed.contains(id));
            if columns.is_empty() {
                *rel = mem::take(rel).into_input();
                prune_top(rel, needed);
            }
        }
        Op::Aggregate { keys, aggregates } => {
            aggregates.retain(|(id, _)| needed.contains(id));
            if keys.is_empty() && aggregates.is_empty() {
                *rel = Rel::default();
            }
        }
        Op::Union(columns) => columns.retain(|(id, _)| needed.contains(id)),
        _ => {}
    }
}

//! Aggregate functions.
//!
//! Each is a function of [`Frames`]: runs of rows, which are the frames of a window or the groups
//! of a query once DISTINCT, ORDER BY and the other clauses have been applied. Where a call has no
//! clause, most have a [`Shortcut`] that does not keep the rows.

mod bits;
mod call;
mod collector;
mod concat;
mod count;
mod fold;
mod frames;
mod function;
mod interval;
mod ranked;
mod selection;
mod spread;
mod state;
mod sum;
mod table;

use std::sync::Arc;

use arrow::array::ArrayRef;
use datafusion::logical_expr::AggregateUDF;

use crate::{Fallible, Nulls};
pub(crate) use call::{constant, integer_from, refuse};
pub(crate) use frames::Frames;
pub(crate) use function::{identified_by_name, unique_name};
pub(crate) use ranked::is_negative;
pub(crate) use table::FUNCTIONS;

type Reduce = dyn Fn(Frames<'_>) -> Fallible<ArrayRef> + Send + Sync;

/// What an aggregate computes, and which clauses it takes.
#[derive(Clone)]
pub(crate) struct Aggregate {
    reduce: Arc<Reduce>,
    shortcut: Option<Shortcut>,
    /// How many arguments come from the rows. Any others are constants, which `reduce` has captured.
    columns: usize,
    /// What becomes of a row with a NULL among them, unless the call says otherwise.
    nulls: Nulls,
    takes_nulls_clause: bool,
    order: Order,
}

#[derive(Clone)]
enum Shortcut {
    /// One of DataFusion's, which also heeds DISTINCT.
    Builtin(Arc<AggregateUDF>),
    Fold(fold::Folding),
    /// The first row decides.
    FirstRow,
}

/// How the order of the rows matters.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Irrelevant,
    /// The call may have ORDER BY and LIMIT.
    Chosen,
    /// `reduce` compares the values of the first argument, by [`Frames::key`].
    Compared,
    /// As `Compared`, and they arrive in ascending order.
    Sorted,
}

impl Aggregate {
    /// Of one argument, whose NULLs are left out.
    pub(crate) fn new(
        reduce: impl Fn(Frames<'_>) -> Fallible<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        Self {
            reduce: Arc::new(reduce),
            shortcut: None,
            columns: 1,
            nulls: Nulls::Ignore,
            takes_nulls_clause: false,
            order: Order::Irrelevant,
        }
    }

    /// Lets a call choose between IGNORE NULLS and RESPECT NULLS.
    pub(crate) fn by_default(self, nulls: Nulls) -> Self {
        Self { nulls, takes_nulls_clause: true, ..self }
    }

    pub(crate) fn sorted(self) -> Self {
        Self { order: Order::Sorted, ..self }
    }

    fn ordered_by_call(self) -> Self {
        Self { order: Order::Chosen, ..self }
    }

    fn of_pairs(self) -> Self {
        Self { columns: 2, ..self }
    }
}

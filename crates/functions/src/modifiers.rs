//! What a call has besides its arguments.

use datafusion::logical_expr::SortExpr;

use crate::{Typed, keys};

/// What stays the same throughout a statement.
#[derive(Debug, Clone, Default)]
pub struct Environment {
    /// In microseconds.
    pub now: i64,
    pub user: String,
}

#[derive(Debug, Clone, Default)]
pub struct Modifiers {
    /// The `SAFE.` prefix.
    pub safe: bool,
    pub distinct: bool,
    pub nulls: Option<Nulls>,
    /// `HAVING MAX value` or `HAVING MIN value`.
    pub having: Option<(Extreme, Typed)>,
    pub order_by: Vec<SortKey>,
    pub limit: Option<u64>,
    pub over: Option<Window>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Nulls {
    Ignore,
    Respect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Extreme {
    Min,
    Max,
}

/// Its value is orderable.
#[derive(Debug, Clone)]
pub struct SortKey {
    pub value: Typed,
    pub ascending: bool,
    pub nulls_first: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Window {
    /// Each is groupable.
    pub partition_by: Vec<Typed>,
    pub order_by: Vec<SortKey>,
    pub frame: Option<Frame>,
}

#[derive(Debug, Clone)]
pub struct Frame {
    pub unit: Unit,
    pub start: Bound,
    pub end: Bound,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Rows,
    Range,
}

/// An offset is as it was written, and not yet checked.
#[derive(Debug, Clone)]
pub enum Bound {
    UnboundedPreceding,
    Preceding(Typed),
    CurrentRow,
    Following(Typed),
    UnboundedFollowing,
}

impl SortKey {
    /// Under this, values that GoogleSQL takes for equal tie.
    pub fn sort_expr(self) -> SortExpr {
        SortExpr::new(keys::exact(self.value), self.ascending, self.nulls_first)
    }
}

impl Modifiers {
    /// The name of the first clause that is present and that only some aggregates take.
    pub(crate) fn first_clause(&self) -> Option<&'static str> {
        let clauses = [
            (self.nulls.is_some(), "IGNORE NULLS or RESPECT NULLS"),
            (self.having.is_some(), "HAVING MAX or HAVING MIN"),
            (!self.order_by.is_empty(), "ORDER BY"),
            (self.limit.is_some(), "LIMIT"),
            (self.over.is_some(), "OVER"),
        ];
        clauses.into_iter().find_map(|(present, name)| present.then_some(name))
    }
}

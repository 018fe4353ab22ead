//! A query: its WITH clause, its body, and ORDER BY and LIMIT around that.

use datafusion::logical_expr::SortExpr;
use datafusion::scalar::ScalarValue;
use loadbay_functions::{Literal, SortKey, Typed, keys};
use loadbay_schema::Result;
use loadbay_syntax::ast::{self, Location, QueryBody};

use super::call::sort_key;
use super::expr::Clause;
use super::scope::{Named, Scope};
use super::with::{Recursive, WithTables};
use super::{Binder, Place, Relation};
use crate::plan::rel::{Computed, Op};
use crate::stack::OPERATOR_BYTES;

impl Binder<'_> {
    pub(super) fn query(&self, query: &ast::Query) -> Result<Relation> {
        self.query_defining(query, None)
    }

    /// `recursive` is the table that `query` defines, if it may refer to that.
    pub(super) fn query_defining(
        &self,
        query: &ast::Query,
        recursive: Option<&Recursive>,
    ) -> Result<Relation> {
        self.take_stack(OPERATOR_BYTES)?;
        let ast::Query { with, body, order_by, limit, offset, at: _ } = query;
        let tables = with.as_ref().map(|with| WithTables::new(*self, with)).transpose()?;
        let binder = Binder { with: tables.as_ref().or(self.with), ..*self };
        let recursive = recursive.filter(|_| order_by.is_empty() && limit.is_none());
        let mut relation = match body {
            QueryBody::Select(select) => binder.select(select, order_by)?,
            _ => binder.order_output(binder.query_body(body, recursive)?, order_by)?,
        };
        if let Some(limit) = limit {
            let fetch = binder.row_count(limit, "LIMIT")?;
            let skip =
                offset.as_ref().map_or(Ok(0), |offset| binder.row_count(offset, "OFFSET"))?;
            relation.rel = relation.rel.then(Op::Limit { skip, fetch });
        }
        Ok(relation)
    }

    pub(super) fn query_body(
        &self,
        body: &QueryBody,
        recursive: Option<&Recursive>,
    ) -> Result<Relation> {
        match body {
            QueryBody::Select(select) => self.select(select, &[]),
            QueryBody::Nested(query) => self.query_defining(query, recursive),
            QueryBody::Set(operation) => self.set_operation(operation, recursive),
        }
    }

    /// ORDER BY after a set operation or a query in parentheses, where it sees only the result.
    fn order_output(&self, relation: Relation, order_by: &[ast::OrderItem]) -> Result<Relation> {
        if order_by.is_empty() {
            return Ok(relation);
        }
        let scope = relation.scope(None);
        let clause = Clause { windows: Some(&[]), ..self.clause("ORDER BY", &scope) };
        let mut order = clause.order_by(order_by, &relation.columns)?;
        let rel =
            self.lift_windows(relation.rel, order.iter_mut().map(|key| &mut key.value.expr))?;
        Ok(self.sort(Relation { rel, ..relation }, order, Computed::new()))
    }

    /// Adds `computed` to the rows and sorts them.
    pub(super) fn sort(
        &self,
        relation: Relation,
        mut order: Vec<SortKey>,
        mut computed: Computed,
    ) -> Relation {
        let mut keys = Vec::new();
        let count = order.len();
        for (key, nth) in order.iter_mut().zip(1..) {
            // DataFusion sorts -0.0 before 0.0. That is a fine order for a tie, unless a later key
            // is meant to break it; and a scan can only prune by a key that is a plain column.
            let bits = if nth == count { keys::nan_lowest } else { keys::exact };
            let bits = match bits(key.value.clone()) {
                same if same == key.value.expr => None,
                bits => {
                    self.ids.holding(&bits).ok().map(|id| computed.push_mut((id, bits)).0.expr())
                }
            };
            key.value = match computed.iter().find(|(_, expr)| *expr == key.value.expr) {
                Some((id, _)) => key.value.read_from(id.expr()),
                None => self.as_column(&key.value, &mut computed),
            };
            let column = bits.unwrap_or_else(|| key.value.expr.clone());
            keys.push(SortExpr::new(column, key.ascending, key.nulls_first));
        }
        let rel = relation.rel.extend(computed);
        Relation {
            rel: if keys.is_empty() { rel } else { rel.then(Op::Sort(keys)) },
            order,
            ..relation
        }
    }

    pub(super) fn row_count(&self, count: &ast::Expr, keyword: &'static str) -> Result<u64> {
        let value = self.clause(keyword, &Scope::default()).expr(count)?;
        match value.expr.as_literal() {
            Some(&ScalarValue::Int64(Some(rows @ 0..))) => Ok(rows.unsigned_abs()),
            _ => Err(format!("{keyword} expects a non-negative integer literal or parameter"))
                .at(count.at),
        }
    }
}

impl Clause<'_> {
    /// An integer picks one of `items` by its position.
    pub(super) fn order_by(
        &self,
        written: &[ast::OrderItem],
        items: &[Named],
    ) -> Result<Vec<SortKey>> {
        let keys = written.iter().map(|key| {
            let (value, at) = (self.expr(&key.expr)?, key.expr.at);
            let Some(position) = by_ordinal(items, &value, "ORDER BY", at)? else {
                return sort_key(key, value);
            };
            self.binder.allow_copy(&items[position].value.expr, at)?;
            sort_key(key, items[position].used_at(at))
        });
        keys.collect()
    }
}

/// The position of the item that `key` picks, if `key` is an integer literal.
pub(super) fn by_ordinal(
    items: &[Named],
    key: &Typed,
    clause: &str,
    at: Location,
) -> Result<Option<usize>> {
    let Some(Literal::Integer(ordinal)) = key.literal else { return Ok(None) };
    let count = items.len();
    match usize::try_from(ordinal) {
        Ok(nth @ 1..) if nth <= count => Ok(Some(nth - 1)),
        _ => Err(format!(
            "{clause} column number {ordinal} is out of SELECT column number range. Expected 1 to {count}"
        ))
        .at(at),
    }
}

impl Relation {
    /// Its names, as an item of a FROM clause.
    pub(super) fn scope(&self, alias: Option<&ast::Ident>) -> Scope {
        let scope = match self.is_value_table {
            true => Scope::of_values(alias, &self.columns[0].value),
            false => Scope::of_table(alias, self.columns.clone(), Vec::new()),
        };
        Scope { order: self.order.clone(), ..scope }
    }
}

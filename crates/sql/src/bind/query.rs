//! A whole query: its body, and the LIMIT that applies to it.

use std::sync::Arc;

use datafusion::logical_expr::{Expr, Limit, LogicalPlan, lit};
use datafusion::scalar::ScalarValue;
use loadbay_schema::Result;
use sqlparser::ast::{self, LimitClause, OffsetRows, SetExpr, Spanned};

use super::expr::Clause;
use super::scope::Scope;
use super::{Binder, Relation};
use crate::error::{error_at, syntax_error, unsupported};

impl Binder<'_> {
    pub(super) fn query(&self, query: &ast::Query) -> Result<Relation> {
        let ast::Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        self.source.refuse(
            || query.span().start,
            &[
                (with.is_some(), "WITH"),
                (fetch.is_some(), "FETCH"),
                (!locks.is_empty() || for_clause.is_some(), "FOR after a query"),
                (settings.is_some(), "SETTINGS"),
                (format_clause.is_some(), "FORMAT"),
                (!pipe_operators.is_empty(), "|> (pipe syntax)"),
            ],
        )?;
        let before = |text: &str, part: &SetExpr| self.source.find_before(text, part.span().start);
        let Relation { plan, columns } = match body.as_ref() {
            SetExpr::Select(select) => self.select(select, order_by.as_ref())?,
            SetExpr::Query(_) => return Err(unsupported(before("(", body), "A subquery")),
            SetExpr::SetOperation { left: _, op, set_quantifier: _, right } => {
                return Err(unsupported(before(&op.to_string(), right), op));
            }
            SetExpr::Values(_) => return Err(unsupported(before("VALUES", body), "VALUES")),
            SetExpr::Table(_) => return Err(unsupported(before("TABLE", body), "TABLE")),
            SetExpr::Insert(_) | SetExpr::Update(_) | SetExpr::Delete(_) | SetExpr::Merge(_) => {
                return Err(unsupported(body.span().start, "DML"));
            }
        };
        let plan = match limit_clause {
            Some(clause) => self.limit(plan, clause)?,
            None => plan,
        };
        Ok(Relation { plan, columns })
    }

    fn limit(&self, input: LogicalPlan, clause: &LimitClause) -> Result<LogicalPlan> {
        let malformed = || syntax_error(clause.span().start, "Expected LIMIT count [OFFSET count]");
        let LimitClause::LimitOffset { limit: Some(limit), offset, limit_by } = clause else {
            return Err(malformed());
        };
        let skip = match (offset, limit_by.as_slice()) {
            (None, []) => None,
            (Some(ast::Offset { value, rows: OffsetRows::None }), []) => {
                Some(self.row_count(value, "OFFSET")?)
            }
            _ => return Err(malformed()),
        };
        let fetch = Some(self.row_count(limit, "LIMIT")?);
        Ok(LogicalPlan::Limit(Limit { skip, fetch, input: Arc::new(input) }))
    }

    fn row_count(&self, count: &ast::Expr, keyword: &'static str) -> Result<Box<Expr>> {
        let value = Clause::scalar(self, keyword, &Scope::default()).expr(count)?;
        let is_constant = value.literal.is_some() || matches!(count, ast::Expr::Value(_));
        match value.expr.as_literal() {
            Some(ScalarValue::Int64(Some(rows @ 0..))) if is_constant => Ok(Box::new(lit(*rows))),
            _ => Err(error_at(
                self.source.start(count),
                format_args!("{keyword} expects a non-negative integer literal or parameter"),
            )),
        }
    }
}

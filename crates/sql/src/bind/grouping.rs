//! GROUP BY, aggregates and SELECT DISTINCT.
//!
//! Expressions are first bound to the rows before grouping, with aggregates in place. A
//! [`Grouping`] then rewrites them to read the keys and aggregates that it computes.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::DataFusionError;
use datafusion::functions_aggregate::count::count;
use datafusion::logical_expr::{Aggregate, Expr, LogicalPlan, lit};
use loadbay_schema::{Error, Result};
use sqlparser::ast::{self, GroupByExpr};
use sqlparser::tokenizer::Location;

use super::Binder;
use super::expr::Clause;
use super::scope::{self, Named, Scope};
use crate::error::{error_at, from_datafusion};
use crate::functions::floats;
use crate::typed::{Typed, is_comparable};

pub(super) fn has_aggregate(expr: &Expr) -> bool {
    matches!(expr.exists(|node| Ok(matches!(node, Expr::AggregateFunction(_)))), Ok(true))
}

pub(super) struct Grouping<'a> {
    binder: &'a Binder<'a>,
    scope: &'a Scope,
    /// Where the SELECT starts.
    select: Location,
    keys: Vec<Expr>,
    aggregates: Vec<Expr>,
    /// Each key and aggregate as it was bound, with the column that holds it after grouping.
    columns: Vec<(Expr, Expr)>,
}

impl<'a> Grouping<'a> {
    pub(super) fn new(binder: &'a Binder<'a>, scope: &'a Scope, select: Location) -> Self {
        Self {
            binder,
            scope,
            select,
            keys: Vec::new(),
            aggregates: Vec::new(),
            columns: Vec::new(),
        }
    }

    fn column(&self, expr: &Expr) -> Option<&Expr> {
        self.columns.iter().find(|(bound, _)| bound == expr).map(|(_, column)| column)
    }

    pub(super) fn add_key(
        &mut self,
        key: Typed,
        clause: &str,
        at: impl FnOnce() -> Location,
    ) -> Result<()> {
        if !is_comparable(key.ty) {
            let ty = key.ty.sql_name();
            return Err(error_at(at(), format_args!("Type {ty} cannot be used in {clause}")));
        }
        if self.column(&key.expr).is_none() {
            let column = self.binder.compute(floats::nan_lowest(key.clone()), &mut self.keys);
            self.columns.push((key.expr, column));
        }
        Ok(())
    }

    /// Rewrites `exprs` to read grouped rows. A column that is left over `is` at fault.
    pub(super) fn regroup<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
        clause: &str,
        is: &str,
    ) -> Result<()> {
        for expr in exprs {
            let rewritten = std::mem::take(expr).transform_down(|node| {
                let column = match (self.column(&node), &node) {
                    (_, Expr::Literal(..)) => return Ok(Transformed::no(node)),
                    (Some(column), _) => column.clone(),
                    (None, Expr::AggregateFunction(_)) => {
                        let column = self.binder.compute(node.clone(), &mut self.aggregates);
                        self.columns.push((node, column.clone()));
                        column
                    }
                    (None, Expr::Column(column)) => {
                        return Err(DataFusionError::External(Box::new(
                            self.stray(column, clause, is),
                        )));
                    }
                    (None, _) => return Ok(Transformed::no(node)),
                };
                Ok(Transformed::new(column, true, TreeNodeRecursion::Jump))
            });
            *expr = rewritten.map_err(from_datafusion)?.data;
        }
        Ok(())
    }

    /// After an earlier grouping, `column` is one that it computed, and has no name or place.
    fn stray(&self, column: &Column, clause: &str, is: &str) -> Error {
        let named = self.scope.nameable().find(|it| it.value.expr.try_as_col() == Some(column));
        let what = match named.and_then(Named::name) {
            Some(name) => format!("column {name}"),
            None => "a value".to_owned(),
        };
        let at = scope::last_use(column).unwrap_or(self.select);
        error_at(at, format_args!("{clause} expression references {what} which is {is}"))
    }

    pub(super) fn plan(mut self, input: LogicalPlan) -> Result<LogicalPlan> {
        // DataFusion has no aggregation of nothing at all.
        if self.columns.is_empty() {
            self.binder.compute(count(lit(1_i64)), &mut self.aggregates);
        }
        let aggregate = Aggregate::try_new(Arc::new(input), self.keys, self.aggregates);
        Ok(LogicalPlan::Aggregate(aggregate.map_err(from_datafusion)?))
    }
}

impl Binder<'_> {
    /// The grouping that a GROUP BY clause asks for, if there is one.
    pub(super) fn group_by<'g>(
        &'g self,
        group_by: &GroupByExpr,
        items: &[Named],
        scope: &'g Scope,
        select: Location,
    ) -> Result<Option<Grouping<'g>>> {
        let (GroupByExpr::All(modifiers) | GroupByExpr::Expressions(_, modifiers)) = group_by;
        let start = || self.source.find("GROUP", select);
        self.source.refuse(start, &[(!modifiers.is_empty(), "A modifier after GROUP BY")])?;

        let mut grouping = Grouping::new(self, scope, select);
        match group_by {
            GroupByExpr::All(_) => {
                let values = items.iter().map(|item| &item.value);
                for key in values.filter(|it| it.expr.any_column_refs() && !has_aggregate(&it.expr))
                {
                    grouping.add_key(key.clone(), "GROUP BY", start)?;
                }
            }
            GroupByExpr::Expressions(keys, _) if keys.is_empty() => return Ok(None),
            GroupByExpr::Expressions(keys, _) => {
                for key in keys.iter().filter(|key| **key != ast::Expr::Tuple(Vec::new())) {
                    let value = self.group_key(key, items, scope)?;
                    grouping.add_key(value, "GROUP BY", || self.source.start(key))?;
                }
            }
        }
        Ok(Some(grouping))
    }

    /// An alias counts only as a whole key, and then it comes before a column of the same name.
    fn group_key(&self, key: &ast::Expr, items: &[Named], scope: &Scope) -> Result<Typed> {
        let at = || self.source.start(key);
        let alias = match key {
            ast::Expr::Nested(inner) => return self.group_key(inner, items, scope),
            ast::Expr::Identifier(name) => scope::find(items, self.identifier(name)?, at())?,
            _ => None,
        };
        let item = match alias {
            Some(item) => item,
            None => {
                let value = Clause::scalar(self, "GROUP BY", scope).expr(key)?;
                match scope::by_ordinal(items, &value, "GROUP BY", at)? {
                    Some(item) => item,
                    None if value.literal.is_some() => {
                        return Err(error_at(at(), "Cannot GROUP BY literal values"));
                    }
                    None => return Ok(value),
                }
            }
        };
        if has_aggregate(&item.value.expr) {
            let problem = "contains an aggregation function, which is not allowed in GROUP BY";
            return Err(error_at(at(), format_args!("Column {key} {problem}")));
        }
        self.allow_copy(&item.value.expr, at)?;
        Ok(item.value.clone())
    }
}

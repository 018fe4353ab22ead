//! One SELECT, clause by clause in the order in which they take effect.

use std::sync::Arc;

use datafusion::logical_expr::{Expr, Filter, LogicalPlan};
use loadbay_schema::Result;
use sqlparser::ast;

use super::expr::Clause;
use super::grouping::{Grouping, has_aggregate};
use super::{Binder, Relation};
use crate::error::{error_at, from_datafusion};

impl Binder<'_> {
    pub(super) fn select(
        &self,
        select: &ast::Select,
        order_by: Option<&ast::OrderBy>,
    ) -> Result<Relation> {
        let ast::Select {
            select_token,
            optimizer_hints,
            distinct,
            select_modifiers,
            top,
            top_before_distinct: _,
            projection,
            exclude,
            into,
            from,
            lateral_views,
            prewhere,
            selection,
            connect_by,
            group_by,
            cluster_by,
            distribute_by,
            sort_by,
            having,
            named_window,
            qualify,
            window_before_qualify: _,
            value_table_mode,
            flavor,
        } = select;
        let start = select_token.0.span.start;
        self.source.refuse(
            || start,
            &[
                (*flavor != ast::SelectFlavor::Standard, "FROM before SELECT"),
                (value_table_mode.is_some(), "SELECT AS STRUCT or AS VALUE"),
                (!optimizer_hints.is_empty() || select_modifiers.is_some(), "A hint"),
                (matches!(distinct, Some(ast::Distinct::On(_))), "DISTINCT ON"),
                (top.is_some(), "TOP"),
                (exclude.is_some(), "EXCLUDE"),
                (into.is_some(), "INTO"),
                (!lateral_views.is_empty(), "LATERAL VIEW"),
                (prewhere.is_some(), "PREWHERE"),
                (!connect_by.is_empty(), "CONNECT BY"),
                (!cluster_by.is_empty(), "CLUSTER BY"),
                (!distribute_by.is_empty(), "DISTRIBUTE BY"),
                (!sort_by.is_empty(), "SORT BY"),
                (qualify.is_some(), "QUALIFY"),
                (!named_window.is_empty(), "WINDOW"),
            ],
        )?;

        let (mut plan, scope) = self.from(from)?;
        if let Some(condition) = selection {
            plan = filter(plan, Clause::scalar(self, "WHERE", &scope).condition(condition)?)?;
        }
        let mut items = self.select_list(projection, &scope)?;
        let after_select = |name| Clause::aggregating(self, name, &scope, &items);
        let mut having =
            having.as_ref().map(|it| after_select("HAVING").condition(it)).transpose()?;
        let mut order = self.order_by(order_by, &after_select("ORDER BY"))?;

        let mut grouping = self.group_by(group_by, &items, &scope, start)?;
        if grouping.is_none() && items.iter().any(|item| has_aggregate(&item.value.expr)) {
            grouping = Some(Grouping::new(self, &scope, start));
        }
        if from.is_empty() {
            let clauses = [
                (selection.is_some(), "have a WHERE clause"),
                (grouping.is_some(), "use aggregation"),
                (order_by.is_some(), "have an ORDER BY clause"),
            ];
            if let Some((_, what)) = clauses.iter().find(|(present, _)| *present) {
                return Err(error_at(
                    start,
                    format_args!("Query without FROM clause cannot {what}"),
                ));
            }
        }

        if let Some(mut grouping) = grouping {
            const UNGROUPED: &str = "neither grouped nor aggregated";
            let items = items.iter_mut().map(|item| &mut item.value.expr);
            grouping.regroup(items, "SELECT list", UNGROUPED)?;
            grouping.regroup(&mut having, "HAVING clause", UNGROUPED)?;
            grouping.regroup(
                order.iter_mut().map(|key| &mut key.expr),
                "ORDER BY clause",
                UNGROUPED,
            )?;
            plan = grouping.plan(plan)?;
        } else if having.is_some() {
            let message = "The HAVING clause requires GROUP BY or aggregation to be present";
            return Err(error_at(self.source.find("HAVING", start), message));
        } else if order.iter().any(|key| has_aggregate(&key.expr)) {
            let message = "The ORDER BY clause only allows aggregation if GROUP BY or SELECT \
                           list aggregation is present";
            return Err(error_at(self.source.find("ORDER", start), message));
        }
        if let Some(condition) = having {
            plan = filter(plan, condition)?;
        }

        if *distinct == Some(ast::Distinct::Distinct) {
            const HIDDEN: &str = "not visible after SELECT DISTINCT";
            let mut grouping = Grouping::new(self, &scope, start);
            for item in &items {
                grouping.add_key(item.value.clone(), "SELECT DISTINCT", || start)?;
            }
            grouping.regroup(
                items.iter_mut().map(|it| &mut it.value.expr),
                "SELECT list",
                HIDDEN,
            )?;
            grouping.regroup(
                order.iter_mut().map(|key| &mut key.expr),
                "ORDER BY clause",
                HIDDEN,
            )?;
            plan = grouping.plan(plan)?;
        }
        self.project_in_order(plan, items, order)
    }
}

fn filter(input: LogicalPlan, condition: Expr) -> Result<LogicalPlan> {
    Ok(LogicalPlan::Filter(Filter::try_new(condition, Arc::new(input)).map_err(from_datafusion)?))
}

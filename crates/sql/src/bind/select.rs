//! One SELECT, clause by clause in the order in which they take effect.

use datafusion::logical_expr::Expr;
use loadbay_functions::SortKey;
use loadbay_schema::Result;
use loadbay_syntax::ast::{self, Location, SelectAs};
use loadbay_syntax::error_at;

use super::expr::Clause;
use super::grouping::Grouping;
use super::lift::{has_aggregate, has_window};
use super::scope::{self, Named, Scope};
use super::{Binder, Place, Relation};
use crate::plan::rel::{Computed, Rel};
use crate::stack::RELATION_BYTES;

/// What a SELECT computes after WHERE. It is bound to the rows of the FROM clause, and each stage
/// rewrites it to read the rows that it makes.
struct Pending {
    items: Vec<Named>,
    having: Vec<Expr>,
    qualify: Vec<Expr>,
    order: Vec<SortKey>,
}

impl Pending {
    /// Each expression, with the name of its clause.
    fn clauses(&mut self) -> impl Iterator<Item = (&'static str, &mut Expr)> {
        let items = self.items.iter_mut().map(|item| ("SELECT list", &mut item.value.expr));
        items
            .chain(self.having.iter_mut().map(|expr| ("HAVING clause", expr)))
            .chain(self.qualify.iter_mut().map(|expr| ("QUALIFY clause", expr)))
            .chain(self.order.iter_mut().map(|key| ("ORDER BY clause", &mut key.value.expr)))
    }

    fn exprs(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.clauses().map(|(_, expr)| expr)
    }

    fn regroup(&mut self, mut grouping: Grouping<'_>, rel: Rel, stray: &str) -> Result<Rel> {
        let picked = grouping.picked();
        for (clause, expr) in self.clauses() {
            grouping.regroup(expr, clause, stray)?;
        }
        for (position, value) in picked {
            self.items[position].value = value;
        }
        grouping.plan(rel)
    }
}

impl Binder<'_> {
    pub(super) fn select(
        &self,
        select: &ast::Select,
        order_by: &[ast::OrderItem],
    ) -> Result<Relation> {
        self.take_stack(RELATION_BYTES)?;
        let ast::Select {
            distinct,
            select_as,
            items,
            from,
            filter,
            group_by,
            having,
            qualify,
            windows,
            at,
        } = select;
        let (mut rel, scope) =
            from.as_ref().map(|from| self.from(from)).transpose()?.unwrap_or_default();
        if let Some(filter) = filter {
            rel = self.filter(rel, self.clause("WHERE", &scope).conditions(filter)?)?;
        }
        let listing = Clause {
            allows_aggregates: true,
            windows: Some(windows),
            ..self.clause("SELECT", &scope)
        };
        let items = listing.select_list(items)?;
        let after = |name| Clause { name, aliases: &items, ..listing };
        let conditions = |clause: Clause<'_>, written: &Option<ast::Expr>| {
            written.as_ref().map_or(Ok(Vec::new()), |written| clause.conditions(written))
        };
        let having = conditions(Clause { windows: None, ..after("HAVING") }, having)?;
        let qualify = conditions(after("QUALIFY"), qualify)?;
        let order = after("ORDER BY").order_by(order_by, &items)?;
        let grouping = match group_by {
            Some(group_by) => Some(self.group_by(group_by, &items, &scope, *at)?),
            None if items.iter().map(|it| &it.value.expr).chain(&qualify).any(has_aggregate) => {
                Some(Grouping::new(*self, &scope, *at))
            }
            None => None,
        };
        let mut pending = Pending { items, having, qualify, order };
        check_clauses(select, order_by, &mut pending, grouping.is_some())?;

        if let Some(grouping) = grouping {
            rel = pending.regroup(grouping, rel, "neither grouped nor aggregated")?;
        }
        rel = self.lift_volatile(rel, pending.exprs())?.filter(std::mem::take(&mut pending.having));
        rel = self.lift_windows(rel, pending.exprs())?.filter(std::mem::take(&mut pending.qualify));
        if *distinct {
            let mut grouping = Grouping::new(*self, &scope, *at);
            for item in &pending.items {
                grouping.add_key(&item.value, "SELECT DISTINCT").at(*at)?;
            }
            rel = pending.regroup(grouping, rel, "not visible after SELECT DISTINCT")?;
        }
        self.project(rel, pending, *select_as, *at)
    }

    fn project(
        &self,
        rel: Rel,
        pending: Pending,
        select_as: Option<SelectAs>,
        at: Location,
    ) -> Result<Relation> {
        let Pending { mut items, order, .. } = pending;
        match select_as {
            Some(SelectAs::Struct) => items = vec![Named::new(None, scope::record(&items))],
            Some(SelectAs::Value) if items.len() > 1 => {
                return Err(error_at(at, "SELECT AS VALUE query must have exactly one column"));
            }
            Some(SelectAs::Value) => items = vec![Named::new(None, items.remove(0).value)],
            None => {}
        }
        let mut computed = Computed::new();
        for item in &mut items {
            let column = self.as_column(&item.value, &mut computed);
            item.value = scope::moved(&item.value, super::id_of(&column));
        }
        let relation =
            Relation { is_value_table: select_as.is_some(), ..Relation::new(rel, items) };
        Ok(self.sort(relation, order, computed))
    }

    /// The rows of `relation` without repeats.
    pub(super) fn distinct(
        &self,
        relation: Relation,
        clause: &str,
        at: Location,
    ) -> Result<Relation> {
        let Relation { rel, mut columns, .. } = relation;
        let scope = Scope::default();
        let mut grouping = Grouping::new(*self, &scope, at);
        for column in &mut columns {
            let key = grouping.add_key(&column.value, clause).at(at)?;
            column.value = grouping.key(key);
        }
        Ok(Relation { rel: grouping.plan(rel)?, columns, order: Vec::new(), ..relation })
    }
}

fn check_clauses(
    select: &ast::Select,
    order_by: &[ast::OrderItem],
    pending: &mut Pending,
    is_grouped: bool,
) -> Result<()> {
    let has_windows = pending.exprs().any(|expr| has_window(expr));
    let without_from = [
        (select.filter.is_some(), "have a WHERE clause"),
        (is_grouped, "use aggregation"),
        (has_windows, "use analytic functions"),
        (!order_by.is_empty(), "have an ORDER BY clause"),
    ];
    if let Some((_, what)) =
        without_from.iter().find(|(present, _)| *present && select.from.is_none())
    {
        return Err(format!("Query without FROM clause cannot {what}")).at(select.at);
    }
    let aggregated = pending.order.iter().position(|key| has_aggregate(&key.value.expr));
    let (at, message) = match (&select.having, &select.qualify, aggregated) {
        (Some(having), ..) if !is_grouped => {
            (having.at, "The HAVING clause requires GROUP BY or aggregation to be present")
        }
        (Some(having), ..) if pending.having.iter().any(has_window) => {
            (having.at, "Analytic function not allowed in HAVING clause")
        }
        (_, Some(qualify), _) if !has_windows => {
            (qualify.at, "QUALIFY clause requires analytic function to be present")
        }
        (.., Some(key)) if !is_grouped => (
            order_by[key].expr.at,
            "The ORDER BY clause only allows aggregation if GROUP BY or SELECT list aggregation is present",
        ),
        _ => return Ok(()),
    };
    Err(error_at(at, message))
}

//! ORDER BY.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::logical_expr::{LogicalPlan, Sort, SortExpr};
use loadbay_schema::Result;
use sqlparser::ast::{self, OrderByKind, OrderBySort, Spanned};

use super::expr::Clause;
use super::scope::{self, Named};
use super::{Binder, Relation, project};
use crate::error::{error_at, unsupported};
use crate::functions::floats;
use crate::typed::is_comparable;

impl Binder<'_> {
    pub(super) fn order_by(
        &self,
        order_by: Option<&ast::OrderBy>,
        clause: &Clause<'_>,
    ) -> Result<Vec<SortExpr>> {
        let Some(whole @ ast::OrderBy { kind, interpolate }) = order_by else {
            return Ok(Vec::new());
        };
        let start = || self.source.find_before("ORDER", whole.span().start);
        self.source.refuse(start, &[(interpolate.is_some(), "INTERPOLATE")])?;
        let OrderByKind::Expressions(keys) = kind else {
            return Err(unsupported(start(), "ORDER BY ALL"));
        };
        let numbered = keys.iter().zip(1..);
        numbered.map(|(key, nth)| self.sort_key(key, nth == keys.len(), clause)).collect()
    }

    fn sort_key(
        &self,
        key: &ast::OrderByExpr,
        is_last: bool,
        clause: &Clause<'_>,
    ) -> Result<SortExpr> {
        let ast::OrderByExpr { expr, options, with_fill } = key;
        let ast::OrderByOptions { sort, nulls_first } = options;
        let at = || self.source.start(expr);
        let using = matches!(sort, Some(OrderBySort::Using(_)));
        self.source.refuse(at, &[(using, "USING"), (with_fill.is_some(), "WITH FILL")])?;

        let mut value = clause.expr(expr)?;
        if let Some(item) = scope::by_ordinal(clause.aliases, &value, "ORDER BY", at)? {
            self.allow_copy(&item.value.expr, at)?;
            value = item.value.clone();
        }
        if !is_comparable(value.ty) {
            let ty = value.ty.sql_name();
            return Err(error_at(
                at(),
                format_args!("ORDER BY does not allow expressions of type {ty}"),
            ));
        }
        // DataFusion sorts -0.0 before 0.0. That is a fine order for a tie, unless a later key is
        // meant to break it; and a scan can only prune by a key that is a plain column.
        if !is_last {
            value = floats::unsigned_zero(value);
        }
        let ascending = *sort != Some(OrderBySort::Desc);
        Ok(SortExpr::new(floats::nan_lowest(value), ascending, nulls_first.unwrap_or(ascending)))
    }

    /// Computes a SELECT's items, in the order of `keys`.
    ///
    /// Everything is computed below the sort. DataFusion may spread a projection that does any
    /// work over several cores, which above the sort would lose the order.
    pub(super) fn project_in_order(
        &self,
        input: LogicalPlan,
        mut columns: Vec<Named>,
        mut keys: Vec<SortExpr>,
    ) -> Result<Relation> {
        let mut computed = Vec::new();
        let mut holders = HashMap::new();
        for Named { value, .. } in &mut columns {
            let column = self.compute(value.expr.clone(), &mut computed);
            holders.insert(std::mem::replace(&mut value.expr, column.clone()), column);
        }
        for key in &mut keys {
            let holder = holders.entry(std::mem::take(&mut key.expr));
            key.expr =
                holder.or_insert_with_key(|it| self.compute(it.clone(), &mut computed)).clone();
        }
        let mut plan = project(input, computed)?;
        if !keys.is_empty() {
            let sorted = LogicalPlan::Sort(Sort { expr: keys, input: Arc::new(plan), fetch: None });
            plan = project(sorted, columns.iter().map(|it| it.value.expr.clone()).collect())?;
        }
        Ok(Relation { plan, columns })
    }
}

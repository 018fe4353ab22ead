//! GROUP BY, aggregates and DISTINCT.
//!
//! Expressions are first bound to the rows before grouping, with aggregates in place. A
//! [`Grouping`] then rewrites them to read the keys and aggregates that it computes.

use std::collections::HashMap;

use datafusion::common::Column;
use datafusion::logical_expr::Expr;
use loadbay_functions::{Fallible, Modifiers, Typed, keys};
use loadbay_schema::{Error, Result};
use loadbay_syntax::ast::{self, ExprKind, GroupBy, Location};
use loadbay_syntax::error_at;

use super::grouping_sets::{Sets, expand};
use super::lift::{has_aggregate, has_window};
use super::query::by_ordinal;
use super::scope::{self, Named, Scope};
use super::{Binder, Place, builtin};
use crate::plan::ids::{Id, reads, replace};
use crate::plan::rel::{Computed, Op, Rel};

pub(super) struct Grouping<'a> {
    binder: Binder<'a>,
    scope: &'a Scope,
    /// Where the SELECT starts.
    select: Location,
    /// Each as it was bound, with the column that holds it after grouping.
    keys: Vec<(Typed, Id)>,
    key_positions: HashMap<Expr, usize>,
    aggregates: Computed,
    aggregate_ids: HashMap<Expr, Id>,
    sets: Option<Sets>,
    /// The items of the SELECT list that GROUP BY names, and their keys, by position.
    picked: Vec<(usize, usize)>,
}

impl<'a> Grouping<'a> {
    pub(super) fn new(binder: Binder<'a>, scope: &'a Scope, select: Location) -> Self {
        let (keys, key_positions, aggregates, aggregate_ids, picked) = Default::default();
        Self {
            binder,
            scope,
            select,
            keys,
            key_positions,
            aggregates,
            aggregate_ids,
            sets: None,
            picked,
        }
    }

    /// Returns the key's position.
    pub(super) fn add_key(&mut self, key: &Typed, clause: &str) -> Fallible<usize> {
        if !key.ty.is_groupable() {
            return Err(format!("Type {} cannot be used in {clause}", key.ty));
        }
        Ok(*self.key_positions.entry(key.expr.clone()).or_insert_with(|| {
            self.keys.push((key.clone(), self.binder.ids.fresh(key.ty.arrow())));
            self.keys.len() - 1
        }))
    }

    /// The key at `position`, after grouping.
    pub(super) fn key(&self, position: usize) -> Typed {
        let (key, id) = &self.keys[position];
        key.read_from(id.expr())
    }

    /// The constants of the SELECT list that a grouping set makes NULL, by their positions.
    pub(super) fn picked(&self) -> Vec<(usize, Typed)> {
        let picked = self.picked.iter().filter(|_| self.sets.is_some());
        picked.map(|&(item, key)| (item, self.key(key))).collect()
    }

    /// Rewrites `expr` to read grouped rows. A column that is left over `is` at fault.
    pub(super) fn regroup(&mut self, expr: &mut Expr, clause: &str, is: &str) -> Result<()> {
        replace(expr, |node| match (node, self.key_positions.get(node)) {
            (Expr::Literal(..), _) => Ok(None),
            (_, Some(&key)) if !self.follows_from_columns(key) => Ok(Some(self.keys[key].1.expr())),
            (Expr::AggregateFunction(call), _) if call.func.name() == "grouping" => {
                let key = self.key_positions.get(&call.params.args[0]);
                let key = key.ok_or("GROUPING must have an argument that exists within the group-by expression list");
                let key = *key.map_err(str::to_owned).at(self.select)?;
                Ok(Some(Sets::is_rolled_up(self.sets.as_ref(), key)))
            }
            (Expr::AggregateFunction(_), _) => self.aggregate(node).map(|id| Some(id.expr())),
            (Expr::Column(column), _)
                if !Id::of(node).is_some_and(|id| self.binder.is_parameter(id)) =>
            {
                Err(self.stray(column, clause, is))
            }
            _ => Ok(None),
        })
    }

    /// Under `ROLLUP (a, a + 1)`, GoogleSQL computes the `a + 1` of the SELECT list from `a`, unless
    /// GROUP BY names that item.
    fn follows_from_columns(&self, key: usize) -> bool {
        let expr = &self.keys[key].0.expr;
        self.sets.is_some()
            && Id::of(expr).is_none()
            && self.picked.iter().all(|(_, picked)| *picked != key)
            && reads(expr).iter().all(|id| self.key_positions.contains_key(&id.expr()))
    }

    fn aggregate(&mut self, call: &Expr) -> Result<Id> {
        if let Some(id) = self.aggregate_ids.get(call) {
            return Ok(*id);
        }
        let id = self.binder.ids.holding(call)?;
        self.aggregate_ids.insert(call.clone(), id);
        self.aggregates.push((id, call.clone()));
        Ok(id)
    }

    /// After an earlier grouping, `column` is one that it computed, and has no name or place.
    fn stray(&self, column: &Column, clause: &str, is: &str) -> Error {
        let tables = self.scope.tables.iter().flat_map(|table| &table.columns);
        let mut named = self.scope.nameable().chain(tables);
        let named = named.find(|it| it.value.expr.try_as_col() == Some(column));
        let what = match named.and_then(Named::name) {
            Some(name) => format!("column {name}"),
            None => "a value".to_owned(),
        };
        let at = scope::last_use(column).unwrap_or(self.select);
        error_at(at, format_args!("{clause} expression references {what} which is {is}"))
    }

    pub(super) fn plan(mut self, input: Rel) -> Result<Rel> {
        let (binder, mut aggregates) = (self.binder, self.aggregates);
        let exprs = self.keys.iter_mut().map(|(key, _)| &mut key.expr);
        let input =
            binder.lift_volatile(input, exprs.chain(aggregates.iter_mut().map(|it| &mut it.1)))?;
        let mut grouped = Computed::new();
        for (position, (mut key, id)) in self.keys.into_iter().enumerate() {
            if let Some(sets) = &self.sets {
                key = sets.masked(key, position);
            }
            if keys::is_own_key(&key.ty) {
                grouped.push((id, keys::group(key)));
            } else {
                let bits = keys::group(key.clone());
                grouped.push((binder.ids.holding(&bits)?, bits));
                aggregates.push((
                    id,
                    builtin("ANY_VALUE", vec![key], Modifiers::default()).at(self.select)?.expr,
                ));
            }
        }
        match self.sets {
            Some(sets) => sets.plan(binder.ids, input, grouped, aggregates),
            None => Ok(input.then(Op::Aggregate { keys: grouped, aggregates })),
        }
    }

    /// An alias counts only as a whole key, and then it comes before a column of the same name.
    fn add_written_key(&mut self, key: &ast::Expr, items: &[Named]) -> Result<usize> {
        let alias = match &key.kind {
            ExprKind::Name(name) if scope::find(items, name)?.is_some() => {
                items.iter().position(|item| item.is(&name.value))
            }
            _ => None,
        };
        let position = match alias {
            Some(position) => position,
            None => {
                let value = self.binder.clause("GROUP BY", self.scope).expr(key)?;
                match by_ordinal(items, &value, "GROUP BY", key.at)? {
                    Some(position) => position,
                    None if matches!(key.kind, ExprKind::Literal(_)) => {
                        return Err(error_at(key.at, "Cannot GROUP BY literal values"));
                    }
                    None => return self.add_key(&value, "GROUP BY").at(key.at),
                }
            }
        };
        let value = &items[position].value;
        if has_aggregate(&value.expr) || has_window(&value.expr) {
            let name =
                items[position].name().map_or_else(|| (position + 1).to_string(), str::to_owned);
            let kind = if has_window(&value.expr) { "an analytic" } else { "an aggregation" };
            return Err(format!(
                "Column {name} contains {kind} function, which is not allowed in GROUP BY"
            ))
            .at(key.at);
        }
        self.binder.allow_copy(&value.expr, key.at)?;
        let added = self.add_key(value, "GROUP BY").at(key.at)?;
        self.picked.push((position, added));
        Ok(added)
    }
}

impl<'a> Binder<'a> {
    pub(super) fn group_by(
        self,
        group_by: &GroupBy,
        items: &[Named],
        scope: &'a Scope,
        select: Location,
    ) -> Result<Grouping<'a>> {
        let mut grouping = Grouping::new(self, scope, select);
        match group_by {
            GroupBy::All(at) => {
                for Named { value, .. } in items {
                    let varies = reads(&value.expr).into_iter().any(|id| !self.is_parameter(id));
                    if varies && !has_aggregate(&value.expr) && !has_window(&value.expr) {
                        grouping.add_key(value, "GROUP BY").at(*at)?;
                    }
                }
            }
            GroupBy::Items(written) => {
                let sets = expand(written, &mut |key| grouping.add_written_key(key, items))?;
                grouping.sets = (sets.len() > 1).then(|| Sets::new(self.ids, sets));
            }
        }
        Ok(grouping)
    }
}

//! Joins.

use datafusion::logical_expr::{Expr, JoinType};
use loadbay_functions::{Modifiers, SortKey, Typed, nested};
use loadbay_schema::Result;
use loadbay_syntax::ast::{self, Ident, JoinCondition, JoinKind};
use loadbay_syntax::error_at;

use super::from::Unnested;
use super::scope::{self, Named, Scope};
use super::subquery::collect;
use super::{Binder, Place, Relation, builtin};
use crate::plan::ids::reads;
use crate::plan::rel::Rel;

impl Binder<'_> {
    pub(super) fn join(&self, join: &ast::Join) -> Result<(Rel, Scope)> {
        let (left, before) = self.from(&join.left)?;
        let array = self.array_in(&join.right, &before)?;
        let is_lateral =
            |it: &Unnested<'_>| reads(&it.array.expr).into_iter().any(|id| !self.is_parameter(id));
        let is_conditional = !matches!(join.kind, JoinKind::Comma | JoinKind::Cross);
        let kind = match join.kind {
            JoinKind::Comma | JoinKind::Cross | JoinKind::Inner => JoinType::Inner,
            JoinKind::Left => JoinType::Left,
            JoinKind::Right => JoinType::Right,
            JoinKind::Full => JoinType::Full,
        };
        let keeps_right = matches!(kind, JoinType::Right | JoinType::Full);
        if is_conditional && join.condition.is_none() && (array.is_none() || keeps_right) {
            return Err(error_at(
                join.at,
                "A JOIN must have an immediately following ON or USING clause",
            ));
        }
        let (right, after) = match array {
            Some(array) if is_lateral(&array) && keeps_right => {
                return Err(error_at(
                    array.at,
                    "Array scan is not allowed with RIGHT JOIN or FULL JOIN",
                ));
            }
            Some(array) if is_lateral(&array) => {
                return self.join_own_array(left, before, array, join);
            }
            Some(array) => self.unnest_item(Rel::default(), &array, false)?,
            None => self.from(&join.right)?,
        };
        let (conditions, scope) = self.match_rows(join, before, after)?;
        Ok(match kind {
            JoinType::Inner => {
                (self.filter(left.join(kind, right, Vec::new()), conditions)?, scope)
            }
            _ => (left.join(kind, right, conditions), scope),
        })
    }

    /// Joins each row to the elements of an array that it holds.
    fn join_own_array(
        &self,
        left: Rel,
        before: Scope,
        item: Unnested<'_>,
        join: &ast::Join,
    ) -> Result<(Rel, Scope)> {
        let is_outer = join.kind == JoinKind::Left;
        if !is_outer || join.condition.is_none() {
            let (rel, after) = self.unnest_item(left, &item, is_outer)?;
            let (conditions, scope) = self.match_rows(join, before, after)?;
            return Ok((self.filter(rel, conditions)?, scope));
        }
        // A row stays if none of its elements match, so those are filtered while still an array.
        let (at, wants_offset) = (item.at, item.with_offset.is_some());
        let matching = self.clause("ON", &before).subquery(false, |binder, _| {
            let (rel, element, offset) =
                binder.unnest(Rel::default(), item.array.clone(), true, false, at)?;
            let offset = offset.unwrap_or_else(Typed::null_literal);
            let after = item.scope(&element, wants_offset.then(|| offset.clone()));
            let (conditions, _) = self.match_rows(join, before.clone(), after)?;
            let order = vec![SortKey { value: offset.clone(), ascending: true, nulls_first: true }];
            let relation =
                Relation { order, ..Relation::new(self.filter(rel, conditions)?, Vec::new()) };
            collect(relation, nested::record(vec![(None, element), (None, offset)]), at)
        })?;
        let (rel, pair, _) = self.unnest(left, matching, false, true, at)?;
        let after = item
            .scope(&nested::member(pair.clone(), 0), wants_offset.then(|| nested::member(pair, 1)));
        Ok((rel, self.match_rows(join, before, after)?.1))
    }

    /// The conditions of `join`, and the names after it.
    fn match_rows(
        &self,
        join: &ast::Join,
        mut left: Scope,
        mut right: Scope,
    ) -> Result<(Vec<Expr>, Scope)> {
        let (mut conditions, mut shared) = (Vec::new(), Vec::new());
        if let Some(JoinCondition::Using(names)) = &join.condition {
            for name in names {
                let pair = [
                    take_column(&mut left, name, "left")?,
                    take_column(&mut right, name, "right")?,
                ];
                conditions.push(self.operator("=", pair.to_vec(), name.at)?.expr);
                let [of_left, of_right] = pair;
                let value = match join.kind {
                    JoinKind::Right => of_right,
                    JoinKind::Full => {
                        builtin("COALESCE", vec![of_left, of_right], Modifiers::default())
                            .at(name.at)?
                    }
                    _ => of_left,
                };
                shared.push(Named::new(Some(&name.value), value));
            }
        }
        left.columns.splice(..0, shared);
        left.add(right)?;
        if let Some(JoinCondition::On(condition)) = &join.condition {
            conditions = self.clause("JOIN ON", &left).conditions(condition)?;
        }
        Ok((conditions, left))
    }
}

/// Takes a column of a USING clause out of what `*` stands for.
fn take_column(scope: &mut Scope, name: &Ident, side: &str) -> Result<Typed> {
    let found = scope::find(scope.nameable(), name)?.map(|column| column.used_at(name.at));
    let missing =
        || format!("Column {} in USING clause not found on {side} side of join", name.value);
    scope.columns.retain(|column| !column.is(&name.value));
    scope.pseudo_columns.retain(|column| !column.is(&name.value));
    found.ok_or_else(missing).at(name.at)
}

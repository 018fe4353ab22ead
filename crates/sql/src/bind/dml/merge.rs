//! MERGE. One join pairs the rows, so that the source is read once, and each pair is given the
//! number of the first clause that holds for it.

use std::iter::zip;

use datafusion::logical_expr::{Expr, JoinType, Operator, lit};
use loadbay_functions::{Typed, balanced, case};
use loadbay_schema::{Result, Type};
use loadbay_syntax::ast::{self, FromItem, Location, MergeAction, MergeClause, MergeWhen};

use super::target::Target;
use super::{ChangeLayout, Changes};
use crate::bind::scope::Scope;
use crate::bind::{Binder, Place};
use crate::plan::rel::{Computed, Op, Rel};

/// A WHEN clause, bound.
struct Action {
    when: MergeWhen,
    conditions: Vec<Expr>,
    /// The row that it writes. DELETE has none.
    values: Option<Vec<Typed>>,
}

pub(super) fn updates_matches(clause: &MergeClause) -> bool {
    clause.when == MergeWhen::Matched && matches!(clause.action, MergeAction::Update(_))
}

impl Binder<'_> {
    pub(super) fn merge(
        &self,
        rows: Rel,
        target: &Target,
        source: &FromItem,
        on: &ast::Expr,
        clauses: &[MergeClause],
    ) -> Result<Changes> {
        let (source, of_source) = self.from(source)?;
        let mut of_both = target.scope.clone();
        of_both.add(of_source.clone())?;
        let conditions = self.clause("ON", &of_both).conditions(on)?;
        let actions = clauses.iter().map(|clause| {
            let scope = match clause.when {
                MergeWhen::Matched => &of_both,
                MergeWhen::NotMatchedByTarget => &of_source,
                MergeWhen::NotMatchedBySource => &target.scope,
            };
            self.action(target, clause, scope)
        });
        let mut actions = actions.collect::<Result<Vec<_>>>()?;

        let has = |when| clauses.iter().any(|clause| clause.when == when);
        let kind = match (has(MergeWhen::NotMatchedBySource), has(MergeWhen::NotMatchedByTarget)) {
            (false, false) => JoinType::Inner,
            (true, false) => JoinType::Left,
            (false, true) => JoinType::Right,
            (true, true) => JoinType::Full,
        };
        if kind != JoinType::Inner && conditions.contains(&lit(false)) {
            return self.merge_unmatched(rows, target, source, actions, on.at);
        }

        let mut marked = Computed::new();
        let in_source = self.compute(&Typed::new(lit(true), Type::Bool), &mut marked).expr;
        let in_target = &target.place[1].expr;
        for action in &mut actions {
            let is_its_kind = match action.when {
                MergeWhen::Matched => {
                    in_target.clone().is_not_null().and(in_source.clone().is_not_null())
                }
                MergeWhen::NotMatchedByTarget => in_target.clone().is_null(),
                MergeWhen::NotMatchedBySource => in_source.clone().is_null(),
            };
            action.conditions.insert(0, is_its_kind);
        }
        let pairs = match (kind, source.extend(marked)) {
            (JoinType::Inner, source) => {
                self.filter(rows.join(kind, source, vec![]), conditions)?
            }
            (_, source) => rows.join(kind, source, conditions),
        };
        self.decide(pairs, target, Some(&target.place), actions, on.at)
    }

    fn action(&self, target: &Target, clause: &MergeClause, scope: &Scope) -> Result<Action> {
        let condition = clause.condition.as_ref();
        let conditions =
            condition.map(|it| self.clause("WHEN", scope).conditions(it)).transpose()?;
        let values = match &clause.action {
            MergeAction::Delete => None,
            MergeAction::Update(assignments) => Some(target.updated_row(assignments, scope)?),
            MergeAction::Insert { columns, row } => {
                let positions = target.positions(columns, clause.at)?;
                let values = match row {
                    Some(row) => target.listed_values(&positions, row, scope)?,
                    None => {
                        let values = scope.columns.iter().map(|it| it.value.clone()).collect();
                        target.fit_columns(&positions, values, clause.at)?
                    }
                };
                Some(target.new_row(&positions, values)?)
            }
        };
        Ok(Action { when: clause.when, conditions: conditions.unwrap_or_default(), values })
    }

    /// ON FALSE. Without a join, a condition on the target's rows can rule out its partitions.
    fn merge_unmatched(
        &self,
        rows: Rel,
        target: &Target,
        source: Rel,
        mut actions: Vec<Action>,
        at: Location,
    ) -> Result<Changes> {
        let mut sides = Vec::new();
        for (when, rel, place) in [
            (MergeWhen::NotMatchedByTarget, source, None),
            (MergeWhen::NotMatchedBySource, rows, Some(&target.place)),
        ] {
            let own = Vec::from_iter(actions.extract_if(.., |action| action.when == when));
            if !own.is_empty() {
                sides.push(self.decide(rel, target, place, own, at)?);
            }
        }
        let [inserts, mut others] = match <[Changes; 2]>::try_from(sides) {
            Ok(both) => both,
            Err(mut only) => return Ok(only.remove(0)),
        };
        if others.outputs.len() == ChangeLayout::VALUES {
            others.outputs.extend(target.null_row());
        }
        let types = Vec::from_iter(inserts.outputs.iter().map(|value| value.ty.clone()));
        let ((first, of_first), (second, of_second)) =
            (self.output(inserts)?, self.output(others)?);
        let merged = zip(of_first, of_second).map(|(a, b)| (self.ids.like(a), vec![a, b]));
        let merged = Vec::from_iter(merged);
        let outputs = zip(&merged, types).map(|((id, _), ty)| Typed::new(id.expr(), ty)).collect();
        Ok(Changes { rel: Rel { op: Op::Union(merged), inputs: vec![first, second] }, outputs })
    }

    /// Gives each row the change of the first of `actions` whose conditions it meets.
    fn decide(
        &self,
        rel: Rel,
        target: &Target,
        place: Option<&[Typed; 2]>,
        mut actions: Vec<Action>,
        at: Location,
    ) -> Result<Changes> {
        if actions.len() == 1 {
            let Action { conditions, values, .. } = actions.remove(0);
            return Ok(Changes::new(self.filter(rel, conditions)?, place, values));
        }
        let condition = |expr| Typed::new(expr, Type::Bool);
        let tests = actions.iter().map(|action| {
            condition(balanced(action.conditions.clone(), Operator::And).unwrap_or(lit(true)))
        });
        let numbers = (0..).map(Typed::integer_literal).take(actions.len());
        let mut number = case(None, tests.collect(), numbers.collect()).at(at)?;
        let (rel, mut computed) = (self.lift_volatile(rel, [&mut number.expr])?, Computed::new());
        let number = self.compute(&number, &mut computed).expr;
        let rel = rel.extend(computed).filter(vec![number.clone().is_not_null()]);

        let writers = zip(0_i64.., actions).filter_map(|(nth, it)| Some((lit(nth), it.values?)));
        let (numbers, rows): (Vec<_>, Vec<_>) = writers.unzip();
        if rows.is_empty() {
            return Ok(Changes::new(rel, place, None));
        }
        let tests =
            Vec::from_iter(numbers.iter().map(|it| condition(number.clone().eq(it.clone()))));
        let values = (0..target.fields.len()).map(|column| {
            case(None, tests.clone(), rows.iter().map(|row| row[column].clone()).collect()).at(at)
        });
        let mut changes = Changes::new(rel, place, Some(values.collect::<Result<_>>()?));
        changes.outputs[ChangeLayout::WRITES] = condition(number.in_list(numbers, false));
        Ok(changes)
    }
}

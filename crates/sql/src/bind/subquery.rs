//! Subqueries in expressions. Each becomes an aggregation of its rows into one.

use std::collections::HashMap;

use datafusion::logical_expr::{Expr, lit, when};
use loadbay_functions::coerce::{coerce, supertype};
use loadbay_functions::{Fallible, Modifiers, Ty, Typed, case, in_array, nested};
use loadbay_schema::{Result, Type};
use loadbay_syntax::ast::{self, Candidates, Location};

use super::expr::{Clause, negate};
use super::names::Outer;
use super::{Binder, Place, Relation, builtin};
use crate::error::from_datafusion;
use crate::plan::ids::substitute;
use crate::plan::rel::{Op, Rel};
use crate::plan::subquery::Subquery;

fn aggregate(name: &str, value: Typed) -> Fallible<Typed> {
    builtin(name, vec![value], Modifiers::default())
}

fn row_count() -> Fallible<Typed> {
    aggregate("COUNT", Typed::integer_literal(1))
}

impl Clause<'_> {
    /// Binds a subquery with `bind`, which gives its rows and an expression that aggregates them.
    pub(super) fn subquery(
        &self,
        is_exists: bool,
        bind: impl FnOnce(Binder<'_>, &Outer<'_>) -> Result<(Rel, Typed)>,
    ) -> Result<Typed> {
        let outer = Outer { clause: self, captured: Default::default() };
        let binder = Binder { outer: Some(&outer), ..self.binder };
        let (mut rel, mut value) = bind(binder, &outer)?;
        let aggregates =
            binder.lift([&mut value.expr], |it| matches!(it, Expr::AggregateFunction(_)))?;
        if !aggregates.is_empty() {
            rel = rel.then(Op::Aggregate { keys: Vec::new(), aggregates });
        }
        let captured = HashMap::from_iter(outer.captured.take());
        if matches!(rel.op, Op::One) {
            substitute(&mut value.expr, &captured)?;
            return Ok(Typed::new(value.expr, value.ty));
        }
        let call = Subquery::call(self.binder.ids, (rel, value.expr), is_exists, &captured)?;
        Ok(Typed::new(call, value.ty))
    }

    pub(super) fn scalar_subquery(&self, query: &ast::Query) -> Result<Typed> {
        self.subquery(false, |binder, _| {
            let (Relation { mut rel, .. }, mut value) = binder.single_column(query, "Scalar")?;
            if has_one_row(&rel) {
                while let Op::Extend(columns) = &rel.op {
                    substitute(&mut value.expr, &columns.iter().cloned().collect())?;
                    binder.allow_copy(&value.expr, query.at)?;
                    rel = rel.into_input();
                }
                return Ok((rel, value));
            }
            let only = || {
                let message =
                    Typed::string_literal("Scalar subquery produced more than one element");
                let several = Typed::new(row_count()?.expr.gt(lit(1_i64)), Type::Bool);
                let error = builtin("ERROR", vec![message], Modifiers::default())?;
                case(None, vec![several], vec![error, aggregate("ANY_VALUE", value)?])
            };
            Ok((rel, only().at(query.at)?))
        })
    }

    pub(super) fn array_subquery(&self, query: &ast::Query) -> Result<Typed> {
        self.subquery(false, |binder, _| {
            let (relation, value) = binder.single_column(query, "ARRAY")?;
            if value.ty.element().is_some() {
                let problem = format!("Cannot use array subquery with column of type {}", value.ty);
                return Err(problem + " because nested arrays are not supported").at(query.at);
            }
            collect(relation, value, query.at)
        })
    }

    pub(super) fn exists(&self, query: &ast::Query) -> Result<Typed> {
        self.subquery(true, |binder, _| Ok((binder.query(query)?.rel, any_row().at(query.at)?)))
    }

    /// `value IN (query)`, but FALSE where that is NULL.
    pub(super) fn exists_equal(&self, value: Typed, query: &ast::Query) -> Result<Typed> {
        self.subquery(true, |binder, outer| {
            let (Relation { rel, .. }, candidate) = binder.single_column(query, "IN")?;
            let ty = common_type(&value, &candidate).at(query.at)?;
            let operands = [outer.capture(coerce(value, &ty).at(query.at)?), candidate];
            let equal = binder.operator("=", operands.into(), query.at)?;
            Ok((rel.filter(vec![equal.expr]), any_row().at(query.at)?))
        })
    }

    pub(super) fn in_subquery(&self, value: Typed, query: &ast::Query) -> Result<Typed> {
        let candidates = self.subquery(false, |binder, _| {
            let (relation, candidate) = binder.single_column(query, "IN")?;
            let ty = common_type(&value, &candidate).at(query.at)?;
            collect(relation, coerce(candidate, &ty).at(query.at)?, query.at)
        })?;
        in_array(value, candidates).at(query.at)
    }

    /// Whether `test` holds of `value` and any, or `all`, of the rows or elements of `candidates`.
    pub(super) fn quantified(
        &self,
        value: Typed,
        all: bool,
        candidates: &Candidates,
        test: impl Fn(&Typed, Typed) -> Result<Typed>,
        at: Location,
    ) -> Result<Typed> {
        let any = self.subquery(false, |binder, outer| {
            let (rel, candidate) = match candidates {
                Candidates::Query(query) => {
                    binder.single_column(query, "LIKE").map(|it| (it.0.rel, it.1))?
                }
                Candidates::Unnest(array) => {
                    let array = coerce_null(self.expr(array)?, &value.ty.clone().array()).at(at)?;
                    let (rel, element, _) =
                        binder.unnest(Rel::default(), outer.capture(array), false, false, at)?;
                    (rel, element)
                }
                Candidates::List(_) => unreachable!("a list needs no subquery"),
            };
            let passes = negate(test(&outer.capture(value), candidate)?, all);
            let count =
                |test: Expr| Ok(aggregate("COUNTIF", Typed::new(test, Type::Bool)).at(at)?.expr);
            let any = |test| count(test).map(|count: Expr| count.gt(lit(0_i64)));
            let unknown = Typed::constant(None, Type::Bool).expr;
            let outcome = when(any(passes.expr.clone())?, lit(true))
                .when(any(passes.expr.is_null())?, unknown)
                .otherwise(lit(false));
            Ok((rel, Typed::new(outcome.map_err(from_datafusion)?, Type::Bool)))
        });
        Ok(negate(any?, all))
    }
}

impl Binder<'_> {
    fn single_column(&self, query: &ast::Query, kind: &str) -> Result<(Relation, Typed)> {
        let relation = self.query(query)?;
        let [column] = &relation.columns[..] else {
            let unless = "unless using SELECT AS STRUCT to build STRUCT values";
            return Err(format!("{kind} subquery cannot have more than one column {unless}"))
                .at(query.at);
        };
        let value = Typed {
            literal: column.value.literal.clone().filter(|_| kind == "IN"),
            ..column.value.clone()
        };
        Ok((relation, value))
    }
}

fn coerce_null(value: Typed, ty: &Ty) -> Fallible<Typed> {
    if value.is_null_literal() { coerce(value, ty) } else { Ok(value) }
}

fn common_type(value: &Typed, candidate: &Typed) -> Fallible<Ty> {
    supertype([value, candidate]).filter(Ty::is_equatable).ok_or_else(|| {
        format!(
            "Cannot execute IN subquery with uncomparable types {} and {}",
            value.ty, candidate.ty
        )
    })
}

fn any_row() -> Fallible<Typed> {
    Ok(Typed::new(row_count()?.expr.gt(lit(0_i64)), Type::Bool))
}

/// Whether `rel` computes one row, in a way that an expression can take over.
fn has_one_row(rel: &Rel) -> bool {
    match &rel.op {
        Op::One => true,
        Op::Extend(columns) => {
            columns.iter().all(|(_, expr)| !expr.is_volatile()) && has_one_row(&rel.inputs[0])
        }
        op => op.is_total(),
    }
}

/// The values of all rows, in order, as an array that is not NULL.
pub(super) fn collect(relation: Relation, value: Typed, at: Location) -> Result<(Rel, Typed)> {
    let Relation { rel, order, .. } = relation;
    let rel = if matches!(rel.op, Op::Sort(_)) { rel.into_input() } else { rel };
    let none = nested::array(Some(value.ty.clone()), Vec::new()).at(at)?;
    let all =
        builtin("ARRAY_AGG", vec![value], Modifiers { order_by: order, ..Modifiers::default() });
    let all = builtin("IFNULL", vec![all.at(at)?, none], Modifiers::default());
    Ok((rel, all.at(at)?))
}

//! PIVOT and UNPIVOT.

use std::iter::zip;

use datafusion::logical_expr::{Expr, Operator};
use loadbay_functions::{Constant, Fallible, Typed, balanced, nested};
use loadbay_schema::text::cast_to_string;
use loadbay_schema::{Result, Type};
use loadbay_syntax::ast::{self, Ident};
use loadbay_syntax::error_at;

use super::expr::{Clause, negate};
use super::grouping::Grouping;
use super::lift::has_aggregate;
use super::scope::{self, Named, Scope};
use super::{Binder, Place};
use crate::plan::ids::{has, replace};
use crate::plan::rel::Rel;

impl Binder<'_> {
    pub(super) fn pivot(&self, pivot: &ast::Pivot, alias: Option<&Ident>) -> Result<(Rel, Scope)> {
        let ast::Pivot { input, aggregates: written, column, values, at } = pivot;
        let (rel, scope) = self.from(input)?;
        let clause = self.clause("PIVOT", &scope);
        let tested = clause.expr(column)?;
        let aggregates = Clause { allows_aggregates: true, ..clause }
            .exprs(written.iter().map(|it| &it.expr))?;
        for (aggregate, ast::Aliased { expr, alias }) in zip(&aggregates, written) {
            if !has_aggregate(&aggregate.expr) {
                return Err(error_at(
                    expr.at,
                    "PIVOT expression must be an aggregate function call",
                ));
            } else if alias.is_none() && written.len() > 1 {
                return Err(error_at(
                    expr.at,
                    "A pivot expression needs an alias if there are several",
                ));
            }
        }

        let used = Vec::from_iter(aggregates.iter().chain([&tested]).map(|it| &it.expr));
        let mut grouping = Grouping::new(*self, &scope, *at);
        let mut columns = Vec::new();
        for column in scope
            .columns
            .iter()
            .filter(|it| !used.iter().any(|expr| has(expr, |node| *node == it.value.expr)))
        {
            let key = grouping.add_key(&column.value, "the input of PIVOT").at(*at)?;
            columns.push(column.with_value(grouping.key(key)));
        }
        for ast::Aliased { expr, alias } in values {
            let value = self.clause("PIVOT", &Scope::default()).expr(expr)?;
            let suffix = alias
                .as_ref()
                .map_or_else(|| column_name(&value), |it| Ok(it.value.clone()))
                .at(expr.at)?;
            let is_it = negate(
                self.operator("IS DISTINCT FROM", vec![tested.clone(), value], expr.at)?,
                true,
            );
            for (aggregate, written) in zip(&aggregates, written) {
                let name = match &written.alias {
                    Some(prefix) => format!("{}_{suffix}", prefix.value),
                    None if suffix.starts_with(|c: char| c.is_ascii_digit()) => {
                        format!("_{suffix}")
                    }
                    None => suffix.clone(),
                };
                self.allow_copy(&aggregate.expr, expr.at)?;
                let mut cell = restricted(aggregate.expr.clone(), &is_it.expr)?;
                grouping.regroup(&mut cell, "PIVOT", "not aggregated")?;
                columns.push(Named::new(Some(&name), aggregate.read_from(cell)));
            }
        }
        let (rel, mut computed) = (grouping.plan(rel)?, Vec::new());
        columns.iter_mut().for_each(|it| it.value = self.as_column(&it.value, &mut computed));
        Ok((rel.extend(computed), Scope::of_table(alias, columns, Vec::new())))
    }

    pub(super) fn unpivot(
        &self,
        unpivot: &ast::Unpivot,
        alias: Option<&Ident>,
    ) -> Result<(Rel, Scope)> {
        let ast::Unpivot { input, include_nulls, value_columns, name_column, groups, at } = unpivot;
        let (rel, scope) = self.from(input)?;
        let names =
            || value_columns.iter().chain([name_column]).map(|name| Some(name.value.clone()));
        let mut rows = Vec::<Typed>::new();
        for ast::UnpivotGroup { columns, label } in groups {
            let found = columns.iter().map(|name| {
                let missing =
                    || error_at(name.at, format_args!("Unrecognized name: {}", name.value));
                scope::find(&scope.columns, name)?.map(|it| it.used_at(name.at)).ok_or_else(missing)
            });
            let mut values = found.collect::<Result<Vec<_>>>()?;
            values.push(match label {
                Some(label) => self.clause("UNPIVOT", &Scope::default()).expr(label)?,
                None => Typed::string_literal(
                    &Vec::from_iter(columns.iter().map(|it| &*it.value)).join("_"),
                ),
            });
            let row = nested::record(zip(names(), values).collect());
            if columns.len() != value_columns.len()
                || rows.first().is_some_and(|it| !it.ty.is_like(&row.ty))
            {
                let rule = "must have one column for each value, and the same types and kind of label as the first";
                return Err(format!("Each entry in the IN clause of UNPIVOT {rule}"))
                    .at(columns[0].at);
            }
            rows.push(row);
        }
        let (rel, row, _) =
            self.unnest(rel, nested::array(None, rows).at(*at)?, false, false, *at)?;
        let made = scope::members(&row).unwrap_or_default();
        let present =
            made[..value_columns.len()].iter().map(|it| it.value.expr.clone().is_not_null());
        let any_present = balanced(present.collect(), Operator::Or).filter(|_| !include_nulls);
        let is_moved = |column: &Named| {
            groups.iter().flat_map(|it| &it.columns).any(|it| column.is(&it.value))
        };
        let columns = scope.columns.into_iter().filter(|column| !is_moved(column)).chain(made);
        Ok((
            rel.filter(Vec::from_iter(any_present)),
            Scope::of_table(alias, columns.collect(), Vec::new()),
        ))
    }
}

/// `aggregate` over only the rows that pass `condition`.
fn restricted(mut aggregate: Expr, condition: &Expr) -> Result<Expr> {
    replace(&mut aggregate, |node| {
        let Expr::AggregateFunction(call) = node else { return Ok(None) };
        let mut call = call.clone();
        let own = call.params.filter.take();
        call.params.filter =
            Some(own.into_iter().fold(condition.clone(), |all, own| all.and(*own)).into());
        Ok(Some(Expr::AggregateFunction(call)))
    })?;
    Ok(aggregate)
}

/// What a value of PIVOT calls its column, if it has no alias.
fn column_name(value: &Typed) -> Fallible<String> {
    let spell = |constant: &Constant| {
        let (Some(value), Some(ty)) = (constant.as_value(), constant.ty.scalar()) else {
            return constant.is_null().then(|| "NULL".to_owned());
        };
        let mut text = String::new();
        cast_to_string(&value, ty, &mut text);
        match ty {
            Type::Int64 | Type::Numeric | Type::BigNumeric => {
                Some(text.replace('-', "minus_").replace('.', "_point_"))
            }
            Type::Bool => Some(text.to_ascii_uppercase()),
            Type::Date => Some(text.replace('-', "_")),
            Type::String => Some(text).filter(|text| !text.is_empty()),
            _ => None,
        }
    };
    let name = value.as_constant().as_ref().and_then(spell);
    name.ok_or_else(|| "This PIVOT value has no implicit column name; give it an alias".to_owned())
}

//! GoogleSQL's implicit conversions.

use std::iter::Sum;

use datafusion::logical_expr::Expr;
use loadbay_schema::Type;
use loadbay_schema::text::cast_from_string;

use crate::error::Fallible;
use crate::functions::cast;
use crate::typed::{Literal, Typed};

/// Each of these coerces to the ones after it.
const WIDENING: [Type; 4] = [Type::Int64, Type::Numeric, Type::BigNumeric, Type::Float64];

/// How far a coercion strays. Any number of literals give way before one other expression does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost {
    expression_steps: usize,
    literal_steps: usize,
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |total, cost| Self {
            expression_steps: total.expression_steps + cost.expression_steps,
            literal_steps: total.literal_steps + cost.literal_steps,
        })
    }
}

/// What it costs to use `value` as a `to`, if GoogleSQL allows that.
pub(crate) fn cost(value: &Typed, to: Type) -> Option<Cost> {
    let width = |ty| WIDENING.iter().position(|other| *other == ty);
    let steps = match (&value.literal, value.ty, to) {
        (Some(Literal::Null), ..) => 0,
        (_, from, to) if from == to => 0,
        (Some(Literal::Float(_)), _, Type::Numeric | Type::BigNumeric) => 1,
        (Some(Literal::String(_)), _, Type::Date | Type::Time) => 1,
        (Some(Literal::String(_)), _, Type::DateTime | Type::Timestamp) => 1,
        (_, Type::Date, Type::DateTime) => 1,
        (_, from, to) => width(to)?.checked_sub(width(from)?)?,
    };
    Some(match value.literal {
        Some(_) => Cost { expression_steps: 0, literal_steps: steps },
        None => Cost { expression_steps: steps, literal_steps: 0 },
    })
}

/// The narrowest type to which all of `values` coerce. NULLs alone are INT64.
pub(crate) fn supertype<'a>(values: impl Iterator<Item = &'a Typed> + Clone) -> Option<Type> {
    let mut candidates = Vec::new();
    for value in values.clone().filter(|value| !value.is_null_literal()) {
        if !candidates.contains(&value.ty) {
            candidates.push(value.ty);
        }
    }
    if candidates.is_empty() {
        return Some(Type::Int64);
    }
    let total = |ty| values.clone().map(|value| cost(value, ty)).sum::<Option<Cost>>();
    let priced = candidates.into_iter().filter_map(|ty| Some((total(ty)?, ty)));
    priced.min_by_key(|(cost, _)| *cost).map(|(_, ty)| ty)
}

/// Converts `value` to a type that [`cost`] allows. A literal that does not fit fails here, before
/// the query runs.
pub(crate) fn coerce(value: Typed, to: Type) -> Fallible<Typed> {
    match &value.literal {
        Some(Literal::String(text) | Literal::Float(text)) if value.ty != to => {
            let converted = cast_from_string(text, to).map_err(|_| {
                format!("Could not cast literal {text:?} to type {}", to.sql_name())
            })?;
            Ok(Typed::constant(Some(converted), to))
        }
        _ => cast(value, to, false),
    }
}

/// `value` as a BOOL, if it is one or is NULL.
pub(crate) fn as_condition(value: Typed) -> Option<Expr> {
    cost(&value, Type::Bool)?;
    coerce(value, Type::Bool).ok().map(|value| value.expr)
}

/// Lists the types of `values` for an error message.
pub(crate) fn type_names(values: &[Typed]) -> String {
    let name = |value: &Typed| if value.is_null_literal() { "NULL" } else { value.ty.sql_name() };
    values.iter().map(name).collect::<Vec<_>>().join(", ")
}

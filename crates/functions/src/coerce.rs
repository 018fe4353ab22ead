//! GoogleSQL's implicit conversions.

use std::iter::{Sum, zip};

use datafusion::logical_expr::Expr;
use loadbay_schema::Type;
use loadbay_schema::text::cast_from_string;

use crate::{Fallible, Literal, Member, Ty, Typed, cast, nested};

/// Each of these coerces to the ones after it.
const WIDENING: [Type; 4] = [Type::Int64, Type::Numeric, Type::BigNumeric, Type::Float64];

/// How far a coercion strays. Any number of literals give way before one other expression does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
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
pub fn cost(value: &Typed, to: &Ty) -> Option<Cost> {
    match (&value.literal, &value.ty, to) {
        (Some(Literal::Keyword(_)), ..) => None,
        // `NULL / 2` is a number, although an interval could be divided without widening the 2.
        (Some(Literal::Null), _, Ty::Scalar(Type::Interval)) => {
            Some(Cost { expression_steps: 0, literal_steps: WIDENING.len() })
        }
        _ if value.is_untyped() || value.ty.is_like(to) => Some(Cost::default()),
        (Some(Literal::Array(elements)), _, Ty::Array(to)) => {
            elements.iter().map(|element| cost(element, to)).sum()
        }
        (_, Ty::Struct(from), Ty::Struct(to)) if from.len() == to.len() => {
            zip(member_outlines(value), to.iter()).map(|(it, to)| cost(&it, &to.ty)).sum()
        }
        (literal, Ty::Scalar(from), Ty::Scalar(to)) => scalar_cost(literal.as_ref(), *from, *to),
        _ => None,
    }
}

fn scalar_cost(literal: Option<&Literal>, from: Type, to: Type) -> Option<Cost> {
    let width = |ty| WIDENING.iter().position(|other| *other == ty);
    let steps = match (literal, from, to) {
        (Some(Literal::Float(_)), _, Type::Numeric | Type::BigNumeric) => 1,
        (Some(Literal::String(_)), _, to) if to.is_temporal() => 1,
        (_, Type::Date, Type::DateTime) => 1,
        (_, from, to) => width(to)?.checked_sub(width(from)?)?,
    };
    Some(match literal {
        Some(_) => Cost { expression_steps: 0, literal_steps: steps },
        None => Cost { expression_steps: steps, literal_steps: 0 },
    })
}

/// Stands for an expression where only its type and its form as a literal matter.
pub(crate) fn outline(ty: &Ty, literal: Option<&Literal>) -> Typed {
    Typed { literal: literal.cloned(), ..Typed::new(Expr::default(), ty.clone()) }
}

fn member_outlines(value: &Typed) -> Vec<Typed> {
    match (&value.literal, value.ty.members()) {
        (Some(Literal::Struct(members)), _) => outlines(members),
        (_, members) => members.into_iter().flatten().map(|it| outline(&it.ty, None)).collect(),
    }
}

/// What an array asks of the type of its elements.
pub(crate) fn element_outlines(value: &Typed) -> Vec<Typed> {
    match (&value.literal, value.ty.element()) {
        (Some(Literal::Array(elements)), _) => outlines(elements),
        (_, element) => element.into_iter().map(|ty| outline(ty, None)).collect(),
    }
}

fn outlines(values: &[Typed]) -> Vec<Typed> {
    values.iter().map(|value| outline(&value.ty, value.literal.as_ref())).collect()
}

/// The narrowest type to which all of `values` coerce. NULLs alone are INT64, and a struct takes
/// the names of the first.
pub fn supertype<'a>(values: impl IntoIterator<Item = &'a Typed>) -> Option<Ty> {
    let values = Vec::from_iter(values.into_iter().filter(|value| !value.is_untyped()));
    let Some(first) = values.first() else { return Some(Type::Int64.into()) };
    let mut candidates = Vec::new();
    if let Some(members) = first.ty.members() {
        let rows = Vec::from_iter(values.iter().map(|value| member_outlines(value)));
        let members = members.iter().enumerate().map(|(at, member)| {
            let column = rows.iter().map(|row| row.get(at)).collect::<Option<Vec<_>>>()?;
            Some(Member { name: member.name.clone(), ty: supertype(column)? })
        });
        candidates.push(Ty::Struct(members.collect::<Option<_>>()?));
    }
    for value in &values {
        if !candidates.iter().any(|ty| ty.is_like(&value.ty)) {
            candidates.push(value.ty.clone());
        }
    }
    let total = |ty: &Ty| values.iter().map(|value| cost(value, ty)).sum::<Option<Cost>>();
    let priced = candidates.into_iter().filter_map(|ty| Some((total(&ty)?, ty)));
    priced.min_by_key(|(cost, _)| *cost).map(|(_, ty)| ty)
}

/// Converts `value` to a type that [`cost`] allows. A literal that does not fit fails here, before
/// the query runs.
pub fn coerce(value: Typed, to: &Ty) -> Fallible<Typed> {
    match (&value.literal, to) {
        (Some(Literal::String(text) | Literal::Float(text)), &Ty::Scalar(ty)) if value.ty != ty => {
            let converted = cast_from_string(text, ty)
                .map_err(|_| format!("Could not cast literal {text:?} to type {to}"))?;
            Ok(Typed::constant(Some(converted), ty))
        }
        (Some(Literal::Array(elements)), Ty::Array(element)) if !value.ty.is_like(to) => {
            nested::array(Some(element.as_ref().clone()), elements.to_vec())
        }
        (Some(Literal::Struct(values)), Ty::Struct(members)) => {
            let coerced = zip(values.iter(), members.iter())
                .map(|(value, to)| Ok((to.name.clone(), coerce(value.clone(), &to.ty)?)));
            Ok(nested::record(coerced.collect::<Fallible<_>>()?))
        }
        _ => cast(value, to, false),
    }
}

/// Like [`coerce`], but `None` where [`cost`] does not allow it.
pub fn try_coerce(value: Typed, to: &Ty) -> Option<Fallible<Typed>> {
    cost(&value, to).map(|_| coerce(value, to))
}

/// `value` as a BOOL, if it is one or is NULL.
pub fn as_condition(value: Typed) -> Option<Expr> {
    try_coerce(value, &Type::Bool.into())?.ok().map(|value| value.expr)
}

/// Lists the types of `values` for an error message.
pub fn type_names(values: &[Typed]) -> String {
    let name = |value: &Typed| match &value.literal {
        Some(Literal::Null) => "NULL".to_owned(),
        Some(Literal::Keyword(_)) => "DATE_TIME_PART".to_owned(),
        _ => value.ty.to_string(),
    };
    values.iter().map(name).collect::<Vec<_>>().join(", ")
}

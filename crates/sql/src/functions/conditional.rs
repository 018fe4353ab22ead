//! CASE, and the functions that are spelt with it so that a branch not taken cannot fail.

use datafusion::logical_expr::{Case, Expr, Operator};
use loadbay_schema::Type;

use super::compare::comparison;
use super::floats::{nan_highest, nan_lowest, unsigned_zero};
use super::signature::take;
use crate::coerce::{as_condition, coerce, supertype, type_names};
use crate::error::Fallible;
use crate::typed::{Typed, is_comparable};

/// `results` holds one value for each of `tests`, and then the ELSE value if there is one.
pub(crate) fn case(
    operand: Option<Typed>,
    tests: Vec<Typed>,
    results: Vec<Typed>,
) -> Fallible<Typed> {
    let (operand, tests): (_, Vec<_>) = match operand {
        Some(operand) => {
            let compared = [operand].into_iter().chain(tests).collect();
            let compared = unify(compared, "CASE and WHEN", is_comparable)?;
            let mut compared = compared.into_iter().map(unsigned_zero);
            (compared.next().map(nan_highest), compared.map(nan_lowest).collect())
        }
        None => {
            let types = type_names(&tests);
            let tests = tests.into_iter().map(as_condition).collect::<Option<_>>();
            (None, tests.ok_or_else(|| mismatch("WHEN", &types))?)
        }
    };
    let results = unify(results, "THEN and ELSE", |_| true)?;
    let ty = results[0].ty;
    let mut results = results.into_iter().map(|result| Box::new(result.expr));
    let arms = tests.into_iter().map(Box::new).zip(&mut results).collect();
    Ok(Typed::new(Expr::Case(Case::new(operand.map(Box::new), arms, results.next())), ty))
}

fn unify(values: Vec<Typed>, role: &str, allowed: fn(Type) -> bool) -> Fallible<Vec<Typed>> {
    let ty = supertype(values.iter()).filter(|ty| allowed(*ty));
    let ty = ty.ok_or_else(|| mismatch(role, &type_names(&values)))?;
    values.into_iter().map(|value| coerce(value, ty)).collect()
}

fn mismatch(role: &str, types: &str) -> String {
    format!("No matching signature for operator CASE for {role} types: {types}")
}

pub(super) fn choose(arms: Vec<(Expr, Expr)>, otherwise: Option<Expr>) -> Expr {
    let arms = arms.into_iter().map(|(test, result)| (Box::new(test), Box::new(result)));
    Expr::Case(Case::new(None, arms.collect(), otherwise.map(Box::new)))
}

pub(super) fn if_else(args: Vec<Typed>) -> Expr {
    let [test, then, otherwise] = take(args).map(|arg| arg.expr);
    choose(vec![(test, then)], Some(otherwise))
}

pub(super) fn null_if(args: Vec<Typed>) -> Expr {
    let (value, null) = (args[0].expr.clone(), Typed::constant(None, args[0].ty).expr);
    choose(vec![(comparison(Operator::Eq, args), null)], Some(value))
}

pub(super) fn coalesce(args: Vec<Typed>) -> Expr {
    let mut choices: Vec<_> = args.into_iter().flat_map(|arg| choices(arg.expr)).collect();
    let last = choices.pop().unwrap_or_default();
    let arms: Vec<_> = choices.into_iter().map(|it| (it.clone().is_not_null(), it)).collect();
    if arms.is_empty() { last } else { choose(arms, Some(last)) }
}

/// The arguments of `expr` if it is itself a COALESCE. Left nested, it would double in size with
/// each level.
fn choices(expr: Expr) -> Vec<Expr> {
    let tests_itself = |(test, result): &(Box<Expr>, Box<Expr>)| match test.as_ref() {
        Expr::IsNotNull(tested) => tested == result,
        _ => false,
    };
    match expr {
        Expr::Case(Case { expr: None, when_then_expr: arms, else_expr: Some(last) })
            if arms.iter().all(tests_itself) =>
        {
            arms.into_iter().map(|(_, result)| *result).chain([*last]).collect()
        }
        other => vec![other],
    }
}

//! CASE, and the functions that are spelt with it so that a branch not taken cannot fail.

use datafusion::logical_expr::{Case, Expr, Operator};

use crate::Fallible;
use crate::coerce::{as_condition, coerce, supertype, type_names};
use crate::compare::comparison;
use crate::kernel::Kernel;
use crate::keys::{nan_highest, nan_lowest, unsigned_zero};
use crate::signature::Param::{Any, Equatable};
use crate::signature::{BOOL, Function, Invocation, STRING, build, rewrite, take};
use crate::values::Nullable;
use crate::{Literal, Ty, Typed};

pub(crate) static FUNCTIONS: &[Function] = &[
    Function {
        name: "COALESCE",
        summary: "The first argument that is not NULL. Later ones are not evaluated.",
        overloads: &[rewrite(&[Any], Any, coalesce).repeating(1).copying()],
    },
    Function {
        name: "ERROR",
        summary: "Fails the query with a message.",
        overloads: &[build(&[STRING], Any, error)],
    },
    Function {
        name: "IF",
        summary: "The second argument if the first is TRUE, else the third. Only that one is \
                  evaluated.",
        overloads: &[rewrite(&[BOOL, Any, Any], Any, if_else)],
    },
    Function {
        name: "IFNULL",
        summary: "The first argument, or the second if that is NULL.",
        overloads: &[rewrite(&[Any, Any], Any, coalesce).copying()],
    },
    Function {
        name: "NULLIF",
        summary: "NULL if the arguments are equal, else the first.",
        overloads: &[rewrite(&[Equatable; 2], Equatable, null_if).copying()],
    },
];

fn error(Invocation { name, args, returns, modifiers, .. }: Invocation<'_>) -> Fallible<Typed> {
    let raise = Kernel::new(name, returns, |call| {
        call.map(|Nullable(message): Nullable<&str>| {
            Err::<i64, _>(message.unwrap_or("ERROR function called with NULL value").to_owned())
        })
    });
    Ok(raise.safe(modifiers.safe).call(args).written_as(Literal::Error))
}

/// `results` holds one value for each of `tests`, and then the ELSE value if there is one.
pub fn case(operand: Option<Typed>, tests: Vec<Typed>, results: Vec<Typed>) -> Fallible<Typed> {
    let (operand, tests): (_, Vec<_>) = match operand {
        Some(operand) => {
            let compared = [operand].into_iter().chain(tests).collect();
            let mut tests = unify(compared, "CASE and WHEN", Ty::is_equatable)?;
            let operand = tests.remove(0);
            if operand.ty.members().is_some() {
                let equals = |test| comparison(Operator::Eq, vec![operand.clone(), test]);
                (None, tests.into_iter().map(equals).collect())
            } else {
                let tests = tests.into_iter().map(unsigned_zero).map(nan_lowest);
                (Some(nan_highest(unsigned_zero(operand))), tests.collect())
            }
        }
        None => {
            let types = type_names(&tests);
            let tests = tests.into_iter().map(as_condition).collect::<Option<_>>();
            (None, tests.ok_or_else(|| mismatch("WHEN", &types))?)
        }
    };
    let results = unify(results, "THEN and ELSE", |_| true)?;
    let ty = results[0].ty.clone();
    let mut results = results.into_iter().map(|result| Box::new(result.expr));
    let arms = tests.into_iter().map(Box::new).zip(&mut results).collect();
    Ok(Typed::new(Expr::Case(Case::new(operand.map(Box::new), arms, results.next())), ty))
}

fn unify(values: Vec<Typed>, role: &str, allowed: fn(&Ty) -> bool) -> Fallible<Vec<Typed>> {
    let ty = supertype(&values).filter(allowed);
    let ty = ty.ok_or_else(|| mismatch(role, &type_names(&values)))?;
    values.into_iter().map(|value| coerce(value, &ty)).collect()
}

fn mismatch(role: &str, types: &str) -> String {
    format!("No matching signature for operator CASE for {role} types: {types}")
}

pub(crate) fn choose(arms: Vec<(Expr, Expr)>, otherwise: Option<Expr>) -> Expr {
    let arms = arms.into_iter().map(|(test, result)| (Box::new(test), Box::new(result)));
    Expr::Case(Case::new(None, arms.collect(), otherwise.map(Box::new)))
}

pub(crate) fn if_else(args: Vec<Typed>) -> Expr {
    let [test, then, otherwise] = take(args).map(|arg| arg.expr);
    choose(vec![(test, then)], Some(otherwise))
}

pub(crate) fn null_if(args: Vec<Typed>) -> Expr {
    let (value, null) = (args[0].expr.clone(), Typed::constant(None, args[0].ty.clone()).expr);
    choose(vec![(comparison(Operator::Eq, args), null)], Some(value))
}

pub(crate) fn coalesce(args: Vec<Typed>) -> Expr {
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

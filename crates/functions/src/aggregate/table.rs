//! The aggregate functions.

use std::sync::Arc;

use datafusion::functions_aggregate::any_value::any_value_udaf;
use datafusion::functions_aggregate::bool_and_or::{bool_and_udaf, bool_or_udaf};
use datafusion::functions_aggregate::count::count_udaf;
use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{AggregateUDF, Expr, lit};
use loadbay_schema::i256;

use super::spread::{self, Statistic};
use super::sum;
use crate::signature::Param::{Any, Orderable};
use crate::signature::{BIGNUMERIC, BOOL, FLOAT64, Function, INT64, Invocation, NUMERIC, build};
use crate::{Fallible, Role, Typed, conditional, keys};

macro_rules! aggregate {
    ($params:expr, $returns:expr, $function:expr) => {
        aggregate!($params, $returns, $function, |arg| arg.expr)
    };
    ($params:expr, $returns:expr, $function:expr, $prepare:expr) => {
        build($params, $returns, |call| lower(call, $function, $prepare)).in_role(Role::Aggregate)
    };
}

/// Calls `function` on what `prepare` makes of each argument.
fn lower(
    Invocation { name, args, returns, modifiers, .. }: Invocation<'_>,
    function: fn() -> Arc<AggregateUDF>,
    prepare: fn(Typed) -> Expr,
) -> Fallible<Typed> {
    if let Some(clause) = modifiers.first_clause().or(modifiers.safe.then_some("SAFE.")) {
        return Err(format!("{name} with {clause} is not supported"));
    }
    let distinct = modifiers.distinct;
    let args = args.into_iter().map(|arg| match distinct {
        true if !arg.ty.is_groupable() => Err(format!(
            "Aggregate functions with DISTINCT cannot be used with arguments of type {}",
            arg.ty
        )),
        true => Ok(prepare(arg.read_from(keys::exact(arg.clone())))),
        false => Ok(prepare(arg)),
    });
    let args = args.collect::<Fallible<_>>()?;
    let call = AggregateFunction::new_udf(function(), args, distinct, None, vec![], None);
    Ok(Typed::new(Expr::AggregateFunction(call), returns))
}

/// The overloads of a `Statistic`.
macro_rules! spread {
    ($statistic:ident) => {
        &[
            aggregate!(&[FLOAT64], FLOAT64, || spread::of_floats(Statistic::$statistic)),
            aggregate!(&[NUMERIC], FLOAT64, || spread::of_decimals::<i128>(Statistic::$statistic)),
            aggregate!(&[BIGNUMERIC], FLOAT64, || {
                spread::of_decimals::<i256>(Statistic::$statistic)
            }),
        ]
    };
}

pub(crate) static FUNCTIONS: &[Function] = &[
    Function {
        name: "ANY_VALUE",
        summary: "Some value of the group that is not NULL, if there is one.",
        overloads: &[aggregate!(&[Any], Any, any_value_udaf)],
    },
    Function {
        name: "AVG",
        summary: "The mean of the values that are not NULL.",
        overloads: &[
            aggregate!(&[INT64], FLOAT64, sum::mean_of_integers),
            aggregate!(&[FLOAT64], FLOAT64, sum::mean_of_floats),
            aggregate!(&[NUMERIC], NUMERIC, sum::mean::<i128>),
            aggregate!(&[BIGNUMERIC], BIGNUMERIC, sum::mean::<i256>),
        ],
    },
    Function {
        name: "COUNT",
        summary: "How many values are not NULL. `COUNT(*)` counts rows.",
        overloads: &[aggregate!(&[Any], INT64, count_udaf)],
    },
    Function {
        name: "COUNTIF",
        summary: "How many values are TRUE.",
        overloads: &[aggregate!(&[BOOL], INT64, count_udaf, |test| {
            conditional::choose(vec![(test.expr, lit(true))], None)
        })],
    },
    Function {
        name: "LOGICAL_AND",
        summary: "Whether all values that are not NULL are TRUE.",
        overloads: &[aggregate!(&[BOOL], BOOL, bool_and_udaf)],
    },
    Function {
        name: "LOGICAL_OR",
        summary: "Whether any value that is not NULL is TRUE.",
        overloads: &[aggregate!(&[BOOL], BOOL, bool_or_udaf)],
    },
    Function {
        name: "MAX",
        summary: "The largest value, or NaN if there is one.",
        overloads: &[aggregate!(&[Orderable], Orderable, max_udaf, keys::nan_highest)],
    },
    Function {
        name: "MIN",
        summary: "The smallest value, or NaN if there is one.",
        overloads: &[aggregate!(&[Orderable], Orderable, min_udaf, keys::nan_lowest)],
    },
    Function {
        name: "STDDEV",
        summary: "The same as STDDEV_SAMP.",
        overloads: spread!(SampleDeviation),
    },
    Function {
        name: "STDDEV_POP",
        summary: "The standard deviation of a population.",
        overloads: spread!(Deviation),
    },
    Function {
        name: "STDDEV_SAMP",
        summary: "The standard deviation of a sample, or NULL for fewer than two values.",
        overloads: spread!(SampleDeviation),
    },
    Function {
        name: "SUM",
        summary: "The sum of the values that are not NULL. It fails only if the total overflows.",
        overloads: &[
            aggregate!(&[INT64], INT64, sum::total::<i64>),
            aggregate!(&[FLOAT64], FLOAT64, sum::total_of_floats),
            aggregate!(&[NUMERIC], NUMERIC, sum::total::<i128>),
            aggregate!(&[BIGNUMERIC], BIGNUMERIC, sum::total::<i256>),
        ],
    },
    Function {
        name: "VARIANCE",
        summary: "The same as VAR_SAMP.",
        overloads: spread!(SampleVariance),
    },
    Function {
        name: "VAR_POP",
        summary: "The variance of a population.",
        overloads: spread!(Variance),
    },
    Function {
        name: "VAR_SAMP",
        summary: "The variance of a sample, or NULL for fewer than two values.",
        overloads: spread!(SampleVariance),
    },
];

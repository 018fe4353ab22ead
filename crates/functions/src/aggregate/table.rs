//! The aggregate functions.

use loadbay_schema::{Type, i256};

use super::spread::Basis::{Population, Sample};
use super::spread::Measure;
use super::{Aggregate, Shortcut, bits, concat, count, interval, ranked, refuse, sum};
use crate::signature::Param::{Any, ArrayOfAny, Described, Free, Groupable, Orderable};
use crate::signature::{
    BIGNUMERIC, BOOL, BYTES, FLOAT64, Function, INT64, Invocation, NUMERIC, Overload, Param,
    STRING, build,
};
use crate::{Extreme, Fallible, Role, Typed};

const fn aggregate(
    params: &'static [Param],
    returns: Param,
    lower: fn(Invocation<'_>) -> Fallible<Typed>,
) -> Overload {
    build(params, returns, lower).in_role(Role::Aggregate)
}

/// The overloads of a statistic of one variable or two.
macro_rules! statistic {
    ($name:ident($($basis:ident)?) of $count:literal) => {
        &[
            aggregate(&[FLOAT64; $count], FLOAT64, |call| f64::$name($($basis)?).call(call)),
            aggregate(&[NUMERIC; $count], FLOAT64, |call| i128::$name($($basis)?).call(call)),
            aggregate(&[BIGNUMERIC; $count], FLOAT64, |call| i256::$name($($basis)?).call(call)),
        ]
    };
}

fn any_value(call: Invocation<'_>) -> Fallible<Typed> {
    let first = Aggregate::new(|frames| frames.pick(|mut rows| rows.next()));
    Aggregate { shortcut: Some(Shortcut::FirstRow), ..first }.call(call)
}

fn value_at_extreme(mut call: Invocation<'_>, extreme: Extreme) -> Fallible<Typed> {
    refuse(call.name, "HAVING MAX or HAVING MIN", call.modifiers.having.is_some())?;
    refuse(call.name, "OVER", call.modifiers.over.is_some())?;
    call.modifiers.having = call.args.pop().map(|key| (extreme, key));
    any_value(call)
}

const INTERVAL: Param = Param::Of(Type::Interval);
const TOP_COUNTS: Param = Described("ARRAY<STRUCT<value T, count INT64>>");
const TOP_SUMS: Param = Described("ARRAY<STRUCT<value T, sum WEIGHT>>");

pub(crate) static FUNCTIONS: &[Function] = &[
    Function {
        name: "ANY_VALUE",
        summary: "Some value of the group that is not NULL, if there is one.",
        overloads: &[aggregate(&[Any], Any, any_value)],
    },
    Function {
        name: "APPROX_COUNT_DISTINCT",
        summary: "How many distinct values there are, other than NULL. It is exact.",
        overloads: &[aggregate(&[Groupable], INT64, count::distinct)],
    },
    Function {
        name: "APPROX_QUANTILES",
        summary: "The least value, and the greatest of each of so many equal parts. They are exact.",
        overloads: &[aggregate(&[Orderable, INT64], ArrayOfAny, ranked::quantiles)],
    },
    Function {
        name: "APPROX_TOP_COUNT",
        summary: "So many of the most frequent values, with their counts. They are exact.",
        overloads: &[aggregate(&[Groupable, INT64], TOP_COUNTS, ranked::top_count)],
    },
    Function {
        name: "APPROX_TOP_SUM",
        summary: "So many of the values with the most weight, with its sums. They are exact.",
        overloads: &[
            aggregate(&[Groupable, INT64, INT64], TOP_SUMS, |call| {
                ranked::top_sum(call, sum::total::<i64>())
            }),
            aggregate(&[Groupable, FLOAT64, INT64], TOP_SUMS, |call| {
                ranked::top_sum(call, sum::total_of_floats())
            }),
            aggregate(&[Groupable, NUMERIC, INT64], TOP_SUMS, |call| {
                ranked::top_sum(call, sum::total::<i128>())
            }),
            aggregate(&[Groupable, BIGNUMERIC, INT64], TOP_SUMS, |call| {
                ranked::top_sum(call, sum::total::<i256>())
            }),
        ],
    },
    Function {
        name: "ARRAY_AGG",
        summary: "The values as an array, NULLs included.",
        overloads: &[aggregate(&[Any], ArrayOfAny, concat::array)],
    },
    Function {
        name: "ARRAY_CONCAT_AGG",
        summary: "The elements of the arrays that are not NULL, as one array.",
        overloads: &[aggregate(&[ArrayOfAny], ArrayOfAny, |call| concat::arrays().call(call))],
    },
    Function {
        name: "AVG",
        summary: "The mean of the values that are not NULL.",
        overloads: &[
            aggregate(&[INT64], FLOAT64, |call| sum::mean_of_integers().call(call)),
            aggregate(&[FLOAT64], FLOAT64, |call| sum::mean_of_floats().call(call)),
            aggregate(&[NUMERIC], NUMERIC, |call| sum::mean::<i128>().call(call)),
            aggregate(&[BIGNUMERIC], BIGNUMERIC, |call| sum::mean::<i256>().call(call)),
            aggregate(&[INTERVAL], INTERVAL, |call| interval::mean().call(call)),
        ],
    },
    Function {
        name: "BIT_AND",
        summary: "The bits that are set in all values.",
        overloads: &[aggregate(&[INT64], INT64, |call| bits::and().call(call))],
    },
    Function {
        name: "BIT_OR",
        summary: "The bits that are set in any value.",
        overloads: &[aggregate(&[INT64], INT64, |call| bits::or().call(call))],
    },
    Function {
        name: "BIT_XOR",
        summary: "The bits that are set in an odd number of values.",
        overloads: &[aggregate(&[INT64], INT64, |call| bits::xor().call(call))],
    },
    Function {
        name: "CORR",
        summary: "Pearson's correlation of the pairs without a NULL.",
        overloads: statistic!(correlation() of 2),
    },
    Function {
        name: "COUNT",
        summary: "How many values are not NULL. `COUNT(*)` counts rows.",
        overloads: &[aggregate(&[Any], INT64, count::values)],
    },
    Function {
        name: "COUNTIF",
        summary: "How many values are TRUE.",
        overloads: &[aggregate(&[BOOL], INT64, count::trues)],
    },
    Function {
        name: "COVAR_POP",
        summary: "The covariance of a population.",
        overloads: statistic!(covariance(Population) of 2),
    },
    Function {
        name: "COVAR_SAMP",
        summary: "The covariance of a sample, or NULL for fewer than two pairs.",
        overloads: statistic!(covariance(Sample) of 2),
    },
    Function {
        name: "LOGICAL_AND",
        summary: "Whether all values that are not NULL are TRUE.",
        overloads: &[aggregate(&[BOOL], BOOL, |call| bits::all().call(call))],
    },
    Function {
        name: "LOGICAL_OR",
        summary: "Whether any value that is not NULL is TRUE.",
        overloads: &[aggregate(&[BOOL], BOOL, |call| bits::any().call(call))],
    },
    Function {
        name: "MAX",
        summary: "The largest value, or NaN if there is one.",
        overloads: &[aggregate(&[Orderable], Orderable, |call| {
            ranked::extreme(call, Extreme::Max)
        })],
    },
    Function {
        name: "MAX_BY",
        summary: "The same as `ANY_VALUE(x HAVING MAX y)`.",
        overloads: &[aggregate(&[Any, Free], Any, |call| value_at_extreme(call, Extreme::Max))],
    },
    Function {
        name: "MIN",
        summary: "The smallest value, or NaN if there is one.",
        overloads: &[aggregate(&[Orderable], Orderable, |call| {
            ranked::extreme(call, Extreme::Min)
        })],
    },
    Function {
        name: "MIN_BY",
        summary: "The same as `ANY_VALUE(x HAVING MIN y)`.",
        overloads: &[aggregate(&[Any, Free], Any, |call| value_at_extreme(call, Extreme::Min))],
    },
    Function {
        name: "STDDEV",
        summary: "The same as STDDEV_SAMP.",
        overloads: statistic!(deviation(Sample) of 1),
    },
    Function {
        name: "STDDEV_POP",
        summary: "The standard deviation of a population.",
        overloads: statistic!(deviation(Population) of 1),
    },
    Function {
        name: "STDDEV_SAMP",
        summary: "The standard deviation of a sample, or NULL for fewer than two values.",
        overloads: statistic!(deviation(Sample) of 1),
    },
    Function {
        name: "STRING_AGG",
        summary: "The values that are not NULL, with a delimiter or a comma between them.",
        overloads: &[
            aggregate(&[STRING, STRING], STRING, concat::strings).optional(1),
            aggregate(&[BYTES, BYTES], BYTES, concat::strings).optional(1),
        ],
    },
    Function {
        name: "SUM",
        summary: "The sum of the values that are not NULL. It fails only if the total overflows.",
        overloads: &[
            aggregate(&[INT64], INT64, |call| sum::total::<i64>().call(call)),
            aggregate(&[FLOAT64], FLOAT64, |call| sum::total_of_floats().call(call)),
            aggregate(&[NUMERIC], NUMERIC, |call| sum::total::<i128>().call(call)),
            aggregate(&[BIGNUMERIC], BIGNUMERIC, |call| sum::total::<i256>().call(call)),
            aggregate(&[INTERVAL], INTERVAL, |call| interval::total().call(call)),
        ],
    },
    Function {
        name: "VARIANCE",
        summary: "The same as VAR_SAMP.",
        overloads: statistic!(variance(Sample) of 1),
    },
    Function {
        name: "VAR_POP",
        summary: "The variance of a population.",
        overloads: statistic!(variance(Population) of 1),
    },
    Function {
        name: "VAR_SAMP",
        summary: "The variance of a sample, or NULL for fewer than two values.",
        overloads: statistic!(variance(Sample) of 1),
    },
];

//! Every function that a query can call.

use datafusion::functions_aggregate::any_value::any_value_udaf;
use datafusion::functions_aggregate::bool_and_or::{bool_and_udaf, bool_or_udaf};
use datafusion::functions_aggregate::count::count_udaf;
use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};
use datafusion::logical_expr::lit;
use loadbay_schema::{Type, i256};

use super::aggregate::spread::{self, Statistic};
use super::aggregate::sum;
use super::signature::Param::{Any, Comparable, Exactly, Of, Printable};
use super::signature::{
    BIGNUMERIC, BOOL, BYTES, DATE, FLOAT64, Function, INT64, NUMERIC, Overload, STRING, aggregate,
    aggregate_of, kernel, only, rewrite,
};
use super::{arithmetic, conditional, floats, round, string, time};

/// The overloads of a `Statistic`.
macro_rules! spread {
    ($statistic:ident) => {
        &[
            aggregate(&[FLOAT64], FLOAT64, || spread::of_floats(Statistic::$statistic)),
            aggregate(&[NUMERIC], FLOAT64, || spread::of_decimals::<i128>(Statistic::$statistic)),
            aggregate(&[BIGNUMERIC], FLOAT64, || {
                spread::of_decimals::<i256>(Statistic::$statistic)
            }),
        ]
    };
}

/// In alphabetical order.
pub static FUNCTIONS: &[Function] = &[
    Function {
        name: "ABS",
        summary: "The absolute value.",
        overloads: &[
            kernel(&[INT64], INT64, arithmetic::abs::<i64>),
            kernel(&[FLOAT64], FLOAT64, |call| call.map(|x: f64| Ok(x.abs()))),
            kernel(&[NUMERIC], NUMERIC, arithmetic::abs::<i128>),
            kernel(&[BIGNUMERIC], BIGNUMERIC, arithmetic::abs::<i256>),
        ],
    },
    Function {
        name: "ANY_VALUE",
        summary: "Some value of the group that is not NULL, if there is one.",
        overloads: &[aggregate(&[Any], Any, any_value_udaf)],
    },
    Function {
        name: "AVG",
        summary: "The mean of the values that are not NULL.",
        overloads: &[
            aggregate(&[INT64], FLOAT64, sum::mean_of_integers),
            aggregate(&[FLOAT64], FLOAT64, sum::mean_of_floats),
            aggregate(&[NUMERIC], NUMERIC, sum::mean::<i128>),
            aggregate(&[BIGNUMERIC], BIGNUMERIC, sum::mean::<i256>),
        ],
    },
    Function {
        name: "COALESCE",
        summary: "The first argument that is not NULL. Later ones are not evaluated.",
        overloads: &[rewrite(&[Any], Any, conditional::coalesce).repeating().copying()],
    },
    Function {
        name: "CONCAT",
        summary: "The arguments joined, or NULL if one is. Other types are cast to STRING.",
        overloads: CONCAT,
    },
    Function {
        name: "COUNT",
        summary: "How many values are not NULL. `COUNT(*)` counts rows.",
        overloads: &[aggregate(&[Any], INT64, count_udaf)],
    },
    Function {
        name: "COUNTIF",
        summary: "How many values are TRUE.",
        overloads: &[aggregate_of(&[BOOL], INT64, count_udaf, |test| {
            conditional::choose(vec![(test.expr, lit(true))], None)
        })],
    },
    Function {
        name: "DATE",
        summary: "The date of a moment, in a time zone or UTC; or of a year, month and day.",
        overloads: &[
            kernel(&[Of(Type::Timestamp), STRING], DATE, time::date_in_zone).optional(1),
            kernel(&[Of(Type::DateTime)], DATE, time::date_in_zone),
            rewrite(&[DATE], DATE, only),
            kernel(&[Exactly(Type::String)], DATE, time::date_of_text),
            kernel(&[INT64, INT64, INT64], DATE, time::date_from_parts),
        ],
    },
    Function {
        name: "IF",
        summary: "The second argument if the first is TRUE, else the third. Only that one is \
                  evaluated.",
        overloads: &[rewrite(&[BOOL, Any, Any], Any, conditional::if_else)],
    },
    Function {
        name: "IFNULL",
        summary: "The first argument, or the second if that is NULL.",
        overloads: &[rewrite(&[Any, Any], Any, conditional::coalesce).copying()],
    },
    Function {
        name: "LENGTH",
        summary: "The number of characters or bytes.",
        overloads: &[
            kernel(&[STRING], INT64, |call| call.map(|text: &str| Ok(text.chars().count() as i64))),
            kernel(&[BYTES], INT64, |call| call.map(|bytes: &[u8]| Ok(bytes.len() as i64))),
        ],
    },
    Function {
        name: "LOGICAL_AND",
        summary: "Whether all values that are not NULL are TRUE.",
        overloads: &[aggregate(&[BOOL], BOOL, bool_and_udaf)],
    },
    Function {
        name: "LOGICAL_OR",
        summary: "Whether any value that is not NULL is TRUE.",
        overloads: &[aggregate(&[BOOL], BOOL, bool_or_udaf)],
    },
    Function {
        name: "LOWER",
        summary: "In lower case: by Unicode for STRING, by ASCII for BYTES.",
        overloads: &[
            kernel(&[STRING], STRING, |call| call.map(|text: &str| Ok(text.to_lowercase()))),
            kernel(&[BYTES], BYTES, |call| call.map(|bytes: &[u8]| Ok(bytes.to_ascii_lowercase()))),
        ],
    },
    Function {
        name: "MAX",
        summary: "The largest value, or NaN if there is one.",
        overloads: &[aggregate_of(&[Comparable], Comparable, max_udaf, floats::nan_highest)],
    },
    Function {
        name: "MIN",
        summary: "The smallest value, or NaN if there is one.",
        overloads: &[aggregate_of(&[Comparable], Comparable, min_udaf, floats::nan_lowest)],
    },
    Function {
        name: "NULLIF",
        summary: "NULL if the arguments are equal, else the first.",
        overloads: &[rewrite(&[Comparable; 2], Comparable, conditional::null_if).copying()],
    },
    Function {
        name: "ROUND",
        summary: "Rounded to a number of decimal places, halves away from zero unless the mode is \
                  `'ROUND_HALF_EVEN'`.",
        overloads: &[
            kernel(&[FLOAT64, INT64], FLOAT64, round::float).optional(1),
            kernel(&[NUMERIC, INT64, STRING], NUMERIC, round::decimal::<i128>).optional(2),
            kernel(&[BIGNUMERIC, INT64, STRING], BIGNUMERIC, round::decimal::<i256>).optional(2),
        ],
    },
    Function {
        name: "SAFE_DIVIDE",
        summary: "The quotient, or NULL where `/` would fail.",
        overloads: &[
            kernel(&[FLOAT64, FLOAT64], FLOAT64, |call| arithmetic::divide_floats(call.safe())),
            kernel(&[NUMERIC, NUMERIC], NUMERIC, |call| arithmetic::divide::<i128>(call.safe())),
            kernel(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, |call| {
                arithmetic::divide::<i256>(call.safe())
            }),
        ],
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
        name: "SUBSTR",
        summary: "The part from a position, of at most a length. 1 is the first position and -1 \
                  the last.",
        overloads: SUBSTR,
    },
    Function { name: "SUBSTRING", summary: "The same as SUBSTR.", overloads: SUBSTR },
    Function {
        name: "SUM",
        summary: "The sum of the values that are not NULL. It fails only if the total overflows.",
        overloads: &[
            aggregate(&[INT64], INT64, sum::total::<i64>),
            aggregate(&[FLOAT64], FLOAT64, sum::total_of_floats),
            aggregate(&[NUMERIC], NUMERIC, sum::total::<i128>),
            aggregate(&[BIGNUMERIC], BIGNUMERIC, sum::total::<i256>),
        ],
    },
    Function {
        name: "TRIM",
        summary: "Without whitespace, or the given characters, at either end.",
        overloads: &[
            kernel(&[STRING, STRING], STRING, string::trim).optional(1),
            kernel(&[BYTES, BYTES], BYTES, string::trim_bytes),
        ],
    },
    Function {
        name: "UPPER",
        summary: "In upper case: by Unicode for STRING, by ASCII for BYTES.",
        overloads: &[
            kernel(&[STRING], STRING, |call| call.map(|text: &str| Ok(text.to_uppercase()))),
            kernel(&[BYTES], BYTES, |call| call.map(|bytes: &[u8]| Ok(bytes.to_ascii_uppercase()))),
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

pub(super) const CONCAT: &[Overload] = &[
    kernel(&[Printable], STRING, string::concat).repeating(),
    kernel(&[BYTES], BYTES, string::concat_bytes).repeating(),
];

const SUBSTR: &[Overload] = &[
    kernel(&[STRING, INT64, INT64], STRING, string::substr).optional(1),
    kernel(&[BYTES, INT64, INT64], BYTES, string::substr_bytes).optional(1),
];

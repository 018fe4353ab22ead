//! Functions of numbers.

pub(crate) mod arithmetic;
pub(crate) mod exact;
mod round;

use loadbay_schema::i256;

use crate::signature::{BIGNUMERIC, FLOAT64, Function, INT64, NUMERIC, STRING, kernel};

pub(crate) static FUNCTIONS: &[Function] = &[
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
];

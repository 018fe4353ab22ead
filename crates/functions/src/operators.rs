//! Every operator, other than AND, OR and CASE, whose operands come in any number.

use datafusion::logical_expr::{Expr, Operator};
use loadbay_schema::{Type, i256};

use crate::compare::{self, comparison};
use crate::math::arithmetic::{self, add, divide, multiply, negate, subtract};
use crate::math::bits;
use crate::signature::Param::{Any, ArrayOfAny, Equatable, Exactly, Groupable, Orderable};
use crate::signature::{
    BIGNUMERIC, BOOL, BYTES, DATE, DATETIME, FLOAT64, Function, INT64, INTERVAL, JSON, NUMERIC,
    Overload, Param, STRING, TIME, TIMESTAMP, kernel, only, rewrite,
};
use crate::text::{self, like};
use crate::time::operators as moments;
use crate::{array, json, nested};

/// Looks up an operator by its symbol or its words.
pub fn find(name: &str) -> Option<&'static Function> {
    OPERATORS.iter().find(|operator| operator.name == name)
}

const fn operator(name: &'static str, overloads: &'static [Overload]) -> Function {
    Function { name, summary: "", overloads }
}

const CONCAT: &[Overload] = &[text::CONCAT[0], text::CONCAT[1], array::CONCAT];
const EQUATED: &[Param] = &[Equatable, Equatable];
const ORDERED: &[Param] = &[Orderable, Orderable];
/// `'2024-01-31' + 1` is an error, although the literal would coerce.
const DAY: Param = Exactly(Type::Date);

static OPERATORS: &[Function] = &[
    operator(
        "+",
        &[
            kernel(&[INT64, INT64], INT64, add::<i64>),
            kernel(&[FLOAT64, FLOAT64], FLOAT64, arithmetic::add_floats),
            kernel(&[NUMERIC, NUMERIC], NUMERIC, add::<i128>),
            kernel(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, add::<i256>),
            kernel(&[DAY, INT64], DATE, moments::add_days),
            kernel(&[INT64, DAY], DATE, moments::add_to_days),
            rewrite(&[INT64], INT64, only),
            rewrite(&[FLOAT64], FLOAT64, only),
            rewrite(&[NUMERIC], NUMERIC, only),
            rewrite(&[BIGNUMERIC], BIGNUMERIC, only),
            kernel(&[INTERVAL, INTERVAL], INTERVAL, moments::add_intervals),
            kernel(&[TIMESTAMP, INTERVAL], TIMESTAMP, moments::add_interval),
            kernel(&[DATETIME, INTERVAL], DATETIME, moments::add_interval),
            kernel(&[INTERVAL, TIMESTAMP], TIMESTAMP, moments::add_to_interval),
            kernel(&[INTERVAL, DATETIME], DATETIME, moments::add_to_interval),
        ],
    ),
    operator(
        "-",
        &[
            kernel(&[INT64, INT64], INT64, subtract::<i64>),
            kernel(&[FLOAT64, FLOAT64], FLOAT64, arithmetic::subtract_floats),
            kernel(&[NUMERIC, NUMERIC], NUMERIC, subtract::<i128>),
            kernel(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, subtract::<i256>),
            kernel(&[DAY, INT64], DATE, moments::subtract_days),
            kernel(&[INT64], INT64, negate::<i64>),
            kernel(&[FLOAT64], FLOAT64, |call| call.map(|x: f64| Ok(-x))),
            kernel(&[NUMERIC], NUMERIC, negate::<i128>),
            kernel(&[BIGNUMERIC], BIGNUMERIC, negate::<i256>),
            kernel(&[DATE, DATE], INTERVAL, moments::difference),
            kernel(&[TIMESTAMP, TIMESTAMP], INTERVAL, moments::difference),
            kernel(&[DATETIME, DATETIME], INTERVAL, moments::difference),
            kernel(&[TIME, TIME], INTERVAL, moments::difference),
            kernel(&[INTERVAL, INTERVAL], INTERVAL, moments::subtract_intervals),
            kernel(&[TIMESTAMP, INTERVAL], TIMESTAMP, moments::subtract_interval),
            kernel(&[DATETIME, INTERVAL], DATETIME, moments::subtract_interval),
            kernel(&[INTERVAL], INTERVAL, moments::negate),
        ],
    ),
    operator(
        "*",
        &[
            kernel(&[INT64, INT64], INT64, multiply::<i64>),
            kernel(&[FLOAT64, FLOAT64], FLOAT64, arithmetic::multiply_floats),
            kernel(&[NUMERIC, NUMERIC], NUMERIC, multiply::<i128>),
            kernel(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, multiply::<i256>),
            kernel(&[INTERVAL, INT64], INTERVAL, moments::multiply),
            kernel(&[INT64, INTERVAL], INTERVAL, moments::multiply_count),
        ],
    ),
    operator(
        "/",
        &[
            kernel(&[FLOAT64, FLOAT64], FLOAT64, arithmetic::divide_floats),
            kernel(&[NUMERIC, NUMERIC], NUMERIC, divide::<i128>),
            kernel(&[BIGNUMERIC, BIGNUMERIC], BIGNUMERIC, divide::<i256>),
            kernel(&[INTERVAL, INT64], INTERVAL, moments::divide),
        ],
    ),
    operator("||", CONCAT),
    operator("~", bits::NOT),
    operator("&", bits::AND),
    operator("|", bits::OR),
    operator("^", bits::XOR),
    operator("<<", bits::LEFT),
    operator(">>", bits::RIGHT),
    operator("=", &[rewrite(EQUATED, BOOL, |args| comparison(Operator::Eq, args))]),
    operator("!=", &[rewrite(EQUATED, BOOL, |args| comparison(Operator::NotEq, args))]),
    operator("<", &[rewrite(ORDERED, BOOL, |args| comparison(Operator::Lt, args))]),
    operator("<=", &[rewrite(ORDERED, BOOL, |args| comparison(Operator::LtEq, args))]),
    operator(">", &[rewrite(ORDERED, BOOL, |args| comparison(Operator::Gt, args))]),
    operator(">=", &[rewrite(ORDERED, BOOL, |args| comparison(Operator::GtEq, args))]),
    operator("IS DISTINCT FROM", &[rewrite(&[Groupable; 2], BOOL, compare::is_distinct)]),
    operator("IN", &[rewrite(EQUATED, BOOL, compare::is_in).repeating(1)]),
    operator("BETWEEN", &[rewrite(&[Orderable; 3], BOOL, compare::between).copying()]),
    operator(
        "LIKE",
        &[rewrite(&[STRING, STRING], BOOL, like::text), kernel(&[BYTES, BYTES], BOOL, like::bytes)],
    ),
    operator(
        "[]",
        &[
            kernel(&[ArrayOfAny, INT64], Any, |call| nested::element(call, 0)),
            kernel(&[JSON, STRING], JSON, json::member),
            kernel(&[JSON, INT64], JSON, json::element),
        ],
    ),
    operator("OFFSET", &[kernel(&[ArrayOfAny, INT64], Any, |call| nested::element(call, 0))]),
    operator("ORDINAL", &[kernel(&[ArrayOfAny, INT64], Any, |call| nested::element(call, 1))]),
    operator("NOT", &[rewrite(&[BOOL], BOOL, |args| Expr::Not(Box::new(only(args))))]),
    operator("IS NULL", &[rewrite(&[Any], BOOL, |args| only(args).is_null())]),
    operator("IS UNKNOWN", &[rewrite(&[BOOL], BOOL, |args| only(args).is_null())]),
    operator("IS TRUE", &[rewrite(&[BOOL], BOOL, |args| only(args).is_true())]),
    operator("IS FALSE", &[rewrite(&[BOOL], BOOL, |args| only(args).is_false())]),
];

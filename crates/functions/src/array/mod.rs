//! Functions of arrays.

pub(crate) mod generate;
mod rearrange;

use std::ops::Range;

use arrow::array::ArrayRef;
use loadbay_schema::{Type, i256};

use crate::Fallible;
use crate::kernel::Call;
use crate::signature::Param::{Any, ArrayOf, ArrayOfAny};
use crate::signature::{
    BIGNUMERIC, BYTES, FLOAT64, Function, INT64, NUMERIC, Overload, STRING, kernel,
};
use crate::values::List;

pub(crate) const CONCAT: Overload =
    kernel(&[ArrayOfAny], ArrayOfAny, rearrange::concat).repeating(1);

pub(crate) static FUNCTIONS: &[Function] = &[
    Function {
        name: "ARRAY_CONCAT",
        summary: "The elements of all the arrays, or NULL if one is.",
        overloads: &[CONCAT],
    },
    Function {
        name: "ARRAY_FIRST",
        summary: "The first element. An empty array is an error.",
        overloads: &[kernel(&[ArrayOfAny], Any, |call| rearrange::end(call, "first", Range::next))],
    },
    Function {
        name: "ARRAY_LAST",
        summary: "The last element. An empty array is an error.",
        overloads: &[kernel(&[ArrayOfAny], Any, |call| {
            rearrange::end(call, "last", Range::next_back)
        })],
    },
    Function {
        name: "ARRAY_LENGTH",
        summary: "The number of elements.",
        overloads: &[kernel(&[ArrayOfAny], INT64, |call| {
            call.map(|elements: Range<usize>| Ok(elements.len() as i64))
        })],
    },
    Function {
        name: "ARRAY_REVERSE",
        summary: "The elements from last to first.",
        overloads: &[kernel(&[ArrayOfAny], ArrayOfAny, rearrange::reverse)],
    },
    Function {
        name: "ARRAY_SLICE",
        summary: "The elements from one offset to another, both included. 0 is the first and -1 \
                  the last.",
        overloads: &[kernel(&[ArrayOfAny, INT64, INT64], ArrayOfAny, rearrange::slice)],
    },
    Function {
        name: "ARRAY_TO_STRING",
        summary: "The elements joined by a delimiter. NULLs are left out, or written as the third \
                  argument.",
        overloads: &[
            kernel(&[ArrayOf(Type::String), STRING, STRING], STRING, join_text).optional(1),
            kernel(&[ArrayOf(Type::Bytes), BYTES, BYTES], BYTES, join_bytes).optional(1),
        ],
    },
    Function {
        name: "GENERATE_ARRAY",
        summary: "The numbers from a start to an end, in steps of 1 or of the third argument.",
        overloads: &[
            kernel(&[INT64; 3], ArrayOf(Type::Int64), generate::exact::<i64>).optional(1),
            kernel(&[FLOAT64; 3], ArrayOf(Type::Float64), generate::floats).optional(1),
            kernel(&[NUMERIC; 3], ArrayOf(Type::Numeric), generate::exact::<i128>).optional(1),
            kernel(&[BIGNUMERIC; 3], ArrayOf(Type::BigNumeric), generate::exact::<i256>)
                .optional(1),
        ],
    },
];

fn join_text(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(texts, delimiter, null): (List<Option<&str>>, &str, Option<&str>)| {
        Ok(texts.without_nulls(null).join(delimiter))
    })
}

fn join_bytes(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(parts, delimiter, null): (List<Option<&[u8]>>, &[u8], _)| {
        Ok(parts.without_nulls(null).join(delimiter))
    })
}

impl<T: Copy> List<Option<T>> {
    fn without_nulls(self, replacement: Option<T>) -> Vec<T> {
        self.0.into_iter().filter_map(|element| element.or(replacement)).collect()
    }
}

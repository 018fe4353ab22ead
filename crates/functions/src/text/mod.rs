//! Functions of STRING and BYTES.

pub(crate) mod like;
mod string;

use crate::signature::Param::Printable;
use crate::signature::{BYTES, Function, INT64, Overload, STRING, kernel};

pub(crate) static FUNCTIONS: &[Function] = &[
    Function {
        name: "CONCAT",
        summary: "The arguments joined, or NULL if one is. Other types are cast to STRING.",
        overloads: CONCAT,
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
        name: "LOWER",
        summary: "In lower case: by Unicode for STRING, by ASCII for BYTES.",
        overloads: &[
            kernel(&[STRING], STRING, |call| call.map(|text: &str| Ok(text.to_lowercase()))),
            kernel(&[BYTES], BYTES, |call| call.map(|bytes: &[u8]| Ok(bytes.to_ascii_lowercase()))),
        ],
    },
    Function {
        name: "SUBSTR",
        summary: "The part from a position, of at most a length. 1 is the first position and -1 \
                  the last.",
        overloads: SUBSTR,
    },
    Function { name: "SUBSTRING", summary: "The same as SUBSTR.", overloads: SUBSTR },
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
];

pub(crate) const CONCAT: &[Overload] = &[
    kernel(&[Printable], STRING, string::concat).repeating(1),
    kernel(&[BYTES], BYTES, string::concat_bytes).repeating(1),
];

const SUBSTR: &[Overload] = &[
    kernel(&[STRING, INT64, INT64], STRING, string::substr).optional(1),
    kernel(&[BYTES, INT64, INT64], BYTES, string::substr_bytes).optional(1),
];

//! Functions of JSON.

mod convert;
mod edit;
mod encode;
mod extract;
mod path;
mod reader;
mod tree;

use loadbay_schema::Type;

use crate::signature::Param::{ArrayOf, ArrayOfAny, Free};
use crate::signature::{BOOL, FLOAT64, Function, INT64, JSON, Named, Param, STRING, kernel};
pub(crate) use convert::string;
pub(crate) use extract::{element, member};
use path::Dialect::{Legacy, Standard};
pub(crate) use reader::read_whole;
pub(crate) use tree::Json;

const STRINGS: Param = ArrayOf(Type::String);
const JSONS: Param = ArrayOf(Type::Json);
const PAIRS: &[Param] = &[JSON, STRING, Free];

const fn flag(name: &'static str, default: &'static str) -> Named {
    Named { name, ty: Type::Bool, default }
}

const fn option(name: &'static str, default: &'static str) -> Named {
    Named { name, ty: Type::String, default }
}

const NO_MAX_DEPTH: Named =
    Named { name: "max_depth", ty: Type::Int64, default: "0x7fffffffffffffff" };

pub(crate) static FUNCTIONS: &[Function] = &[
    Function {
        name: "BOOL",
        summary: "The value of a JSON boolean. Anything else is an error.",
        overloads: &[kernel(&[JSON], BOOL, convert::bool)],
    },
    Function {
        name: "FLOAT64",
        summary: "The value of a JSON number, rounded unless the mode is `'exact'`.",
        overloads: &[kernel(&[JSON], FLOAT64, convert::float64)
            .named(&[option("wide_number_mode", "round")])],
    },
    Function {
        name: "INT64",
        summary: "The value of a JSON number that is whole. Anything else is an error.",
        overloads: &[kernel(&[JSON], INT64, convert::int64)],
    },
    Function {
        name: "JSON_ARRAY",
        summary: "A JSON array of the arguments.",
        overloads: &[kernel(&[Free], JSON, encode::array).optional(1).repeating(1)],
    },
    Function {
        name: "JSON_ARRAY_APPEND",
        summary: "With a value added to the end of the array at each path.",
        overloads: &[kernel(PAIRS, JSON, edit::append)
            .repeating(2)
            .named(&[flag("append_each_element", "true")])],
    },
    Function {
        name: "JSON_ARRAY_INSERT",
        summary: "With a value inserted into an array at each path.",
        overloads: &[kernel(PAIRS, JSON, edit::insert)
            .repeating(2)
            .named(&[flag("insert_each_element", "true")])],
    },
    Function {
        name: "JSON_EXTRACT",
        summary: "Like JSON_QUERY, but a path quotes a key as `['b.c']`.",
        overloads: &[
            kernel(&[STRING, STRING], STRING, |call| extract::part(call, Legacy)),
            kernel(&[JSON, STRING], JSON, |call| extract::part(call, Legacy)),
        ],
    },
    Function {
        name: "JSON_EXTRACT_ARRAY",
        summary: "Like JSON_QUERY_ARRAY, but a path quotes a key as `['b.c']`.",
        overloads: &[
            kernel(&[STRING, STRING], STRINGS, |call| extract::parts(call, Legacy)).optional(1),
            kernel(&[JSON, STRING], JSONS, |call| extract::parts(call, Legacy)).optional(1),
        ],
    },
    Function {
        name: "JSON_EXTRACT_SCALAR",
        summary: "Like JSON_VALUE, but a path quotes a key as `['b.c']`.",
        overloads: &[
            kernel(&[STRING, STRING], STRING, |call| extract::scalar(call, Legacy)).optional(1),
            kernel(&[JSON, STRING], STRING, |call| extract::scalar(call, Legacy)).optional(1),
        ],
    },
    Function {
        name: "JSON_EXTRACT_STRING_ARRAY",
        summary: "Like JSON_VALUE_ARRAY, but a path quotes a key as `['b.c']`.",
        overloads: &[
            kernel(&[STRING, STRING], STRINGS, |call| extract::scalars(call, Legacy)).optional(1),
            kernel(&[JSON, STRING], STRINGS, |call| extract::scalars(call, Legacy)).optional(1),
        ],
    },
    Function {
        name: "JSON_FLATTEN",
        summary: "The values that are not arrays, from within arrays of any depth.",
        overloads: &[kernel(&[JSON], JSONS, extract::flatten)],
    },
    Function {
        name: "JSON_KEYS",
        summary: "The distinct paths of its members, in order.",
        overloads: &[kernel(&[JSON], STRINGS, extract::keys)
            .named(&[NO_MAX_DEPTH, option("mode", "strict")])],
    },
    Function {
        name: "JSON_OBJECT",
        summary: "A JSON object of keys and values, in pairs or as two arrays.",
        overloads: &[
            kernel(&[STRING, Free], JSON, encode::object_of_pairs).optional(2).repeating(2),
            kernel(&[STRINGS, ArrayOfAny], JSON, encode::object_of_arrays),
        ],
    },
    Function {
        name: "JSON_QUERY",
        summary: "The JSON at a path such as `$.a[0].\"b.c\"`.",
        overloads: &[
            kernel(&[STRING, STRING], STRING, |call| extract::part(call, Standard)),
            kernel(&[JSON, STRING], JSON, extract::query),
        ],
    },
    Function {
        name: "JSON_QUERY_ARRAY",
        summary: "The elements of the array at a path.",
        overloads: &[
            kernel(&[STRING, STRING], STRINGS, |call| extract::parts(call, Standard)).optional(1),
            kernel(&[JSON, STRING], JSONS, |call| extract::parts(call, Standard)).optional(1),
        ],
    },
    Function {
        name: "JSON_REMOVE",
        summary: "Without what lies at the paths.",
        overloads: &[kernel(&[JSON, STRING], JSON, edit::remove).repeating(1)],
    },
    Function {
        name: "JSON_SET",
        summary: "With a value put at each path.",
        overloads: &[kernel(PAIRS, JSON, edit::set)
            .repeating(2)
            .named(&[flag("create_if_missing", "true")])],
    },
    Function {
        name: "JSON_STRIP_NULLS",
        summary: "Without the members and elements that are null.",
        overloads: &[kernel(&[JSON], JSON, edit::strip_nulls).named(&[
            option("json_path", "$"),
            flag("include_arrays", "true"),
            flag("remove_empty", "false"),
        ])],
    },
    Function {
        name: "JSON_TYPE",
        summary: "`object`, `array`, `string`, `number`, `boolean` or `null`.",
        overloads: &[kernel(&[JSON], STRING, convert::type_name)],
    },
    Function {
        name: "JSON_VALUE",
        summary: "The string, number or boolean at a path, as text.",
        overloads: &[
            kernel(&[STRING, STRING], STRING, |call| extract::scalar(call, Standard)).optional(1),
            kernel(&[JSON, STRING], STRING, |call| extract::scalar(call, Standard)).optional(1),
        ],
    },
    Function {
        name: "JSON_VALUE_ARRAY",
        summary: "The elements of the array at a path as text, if none is an array or an object.",
        overloads: &[
            kernel(&[STRING, STRING], STRINGS, |call| extract::scalars(call, Standard)).optional(1),
            kernel(&[JSON, STRING], STRINGS, |call| extract::scalars(call, Standard)).optional(1),
        ],
    },
    Function {
        name: "LAX_BOOL",
        summary: "A JSON boolean, number or string converted, or NULL if it cannot be.",
        overloads: &[kernel(&[JSON], BOOL, convert::lax_bool)],
    },
    Function {
        name: "LAX_FLOAT64",
        summary: "A JSON number or string converted, or NULL if it cannot be.",
        overloads: &[kernel(&[JSON], FLOAT64, convert::lax_float64)],
    },
    Function {
        name: "LAX_INT64",
        summary: "A JSON boolean, number or string converted, or NULL if it cannot be.",
        overloads: &[kernel(&[JSON], INT64, convert::lax_int64)],
    },
    Function {
        name: "LAX_STRING",
        summary: "A JSON boolean, number or string converted, or NULL if it cannot be.",
        overloads: &[kernel(&[JSON], STRING, convert::lax_string)],
    },
    Function {
        name: "PARSE_JSON",
        summary: "Text as JSON. A number that JSON cannot hold is an error unless the mode is `'round'`.",
        overloads: &[
            kernel(&[STRING], JSON, convert::parse).named(&[option("wide_number_mode", "exact")])
        ],
    },
    Function {
        name: "TO_JSON",
        summary: "Any value as JSON.",
        overloads: &[kernel(&[Free], JSON, encode::to_json)
            .named(&[flag("stringify_wide_numbers", "false")])],
    },
    Function {
        name: "TO_JSON_STRING",
        summary: "Any value as JSON text, indented if the second argument is TRUE.",
        overloads: &[kernel(&[Free, BOOL], STRING, encode::to_json_string).optional(1)],
    },
];

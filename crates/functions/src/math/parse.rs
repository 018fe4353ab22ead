//! PARSE_NUMERIC and PARSE_BIGNUMERIC.

use arrow::array::ArrayRef;
use loadbay_schema::Type;
use loadbay_schema::text::{cast_from_string, shown};

use crate::Fallible;
use crate::kernel::Call;
use crate::signature::{BIGNUMERIC, Function, NUMERIC, STRING, kernel};

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "PARSE_NUMERIC",
        summary: "Like a cast, but there may be commas before the point, and the sign may come \
                  last or stand apart.",
        overloads: &[kernel(&[STRING], NUMERIC, |call| parse(call, Type::Numeric))],
    },
    Function {
        name: "PARSE_BIGNUMERIC",
        summary: "Like PARSE_NUMERIC, for a BIGNUMERIC.",
        overloads: &[kernel(&[STRING], BIGNUMERIC, |call| parse(call, Type::BigNumeric))],
    },
];

fn parse(call: Call<'_>, ty: Type) -> Fallible<ArrayRef> {
    call.map(|text: &str| {
        let number = plain(text).and_then(|plain| cast_from_string(&plain, ty).ok());
        number
            .ok_or_else(|| format!("Invalid input to PARSE_{}: \"{}\"", ty.sql_name(), shown(text)))
    })
}

/// The number as a cast reads it. That refuses a second sign, and any other stray character.
fn plain(text: &str) -> Option<String> {
    const SIGNS: [char; 2] = ['+', '-'];
    let text = text.trim_ascii();
    let (sign, rest) = match (text.strip_prefix(SIGNS), text.strip_suffix(SIGNS)) {
        (Some(rest), _) => (&text[..1], rest),
        (None, Some(rest)) => (&text[rest.len()..], rest),
        (None, None) => ("", text),
    };
    let rest = rest.trim_ascii();
    let (whole, rest) = rest.split_at(rest.find(['.', 'e', 'E']).unwrap_or(rest.len()));
    let digits = whole.replace(',', "");
    let is_valid =
        digits.bytes().all(|it| it.is_ascii_digit()) && digits.is_empty() == whole.is_empty();
    is_valid.then(|| [sign, &digits, rest].concat())
}

//! Functions that measure text or take parts of it.

use arrow::array::ArrayRef;
use loadbay_schema::Type;

use super::column::{as_latin1, twins};
use crate::Fallible;
use crate::kernel::Call;
use crate::signature::Param::ArrayOf;
use crate::signature::{BYTES, Function, INT64, Overload, STRING, kernel};
use crate::values::List;

pub(super) static FUNCTIONS: &[Function] = &[
    Function { name: "BYTE_LENGTH", summary: "The number of bytes.", overloads: BYTE_LENGTH },
    Function { name: "OCTET_LENGTH", summary: "The same as BYTE_LENGTH.", overloads: BYTE_LENGTH },
    Function {
        name: "CHAR_LENGTH",
        summary: "The number of characters.",
        overloads: &[CHARACTERS],
    },
    Function {
        name: "CHARACTER_LENGTH",
        summary: "The same as CHAR_LENGTH.",
        overloads: &[CHARACTERS],
    },
    Function {
        name: "LENGTH",
        summary: "The number of characters or bytes.",
        overloads: &[CHARACTERS, BYTE_LENGTH[1]],
    },
    Function {
        name: "LEFT",
        summary: "At most a number of characters or bytes from the start.",
        overloads: twins!([TEXT, INT64] -> TEXT, left),
    },
    Function {
        name: "RIGHT",
        summary: "At most a number of characters or bytes from the end.",
        overloads: twins!([TEXT, INT64] -> TEXT, right),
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
        overloads: &trimming::<true, true>(),
    },
    Function {
        name: "LTRIM",
        summary: "Without whitespace, or the given characters, at the start.",
        overloads: &trimming::<true, false>(),
    },
    Function {
        name: "RTRIM",
        summary: "Without whitespace, or the given characters, at the end.",
        overloads: &trimming::<false, true>(),
    },
    Function {
        name: "SPLIT",
        summary: "The parts between delimiters, which are commas unless given. An empty delimiter \
                  gives each character or byte.",
        overloads: &[
            kernel(&[STRING, STRING], ArrayOf(Type::String), split).optional(1),
            kernel(&[BYTES, BYTES], ArrayOf(Type::Bytes), |call| as_latin1(call, split)),
        ],
    },
];

const CHARACTERS: Overload =
    kernel(&[STRING], INT64, |call| call.map(|text: &str| Ok(text.chars().count() as i64)));

const BYTE_LENGTH: &[Overload] = &[
    kernel(&[STRING], INT64, |call| call.map(|text: &str| Ok(text.len() as i64))),
    kernel(&[BYTES], INT64, |call| call.map(|bytes: &[u8]| Ok(bytes.len() as i64))),
];

const SUBSTR: &[Overload] = twins!([TEXT, INT64, INT64] -> TEXT, substr, optional = 1);

const fn trimming<const START: bool, const END: bool>() -> [Overload; 2] {
    [
        kernel(&[STRING, STRING], STRING, trim::<START, END>).optional(1),
        kernel(&[BYTES, BYTES], BYTES, |call| as_latin1(call, trim::<START, END>)),
    ]
}

/// The offset after the first `count` characters, if there are as many.
pub(super) fn after_first(text: &str, count: u64) -> Option<usize> {
    let count = usize::try_from(count).ok()?;
    if text.as_bytes().get(..count)?.is_ascii() {
        return Some(count);
    }
    text.char_indices().map(|(offset, _)| offset).chain([text.len()]).nth(count)
}

/// The offset before the last `count` characters, if there are as many.
pub(super) fn before_last(text: &str, count: u64) -> Option<usize> {
    let starts = text.char_indices().rev().map(|(offset, _)| offset);
    [text.len()].into_iter().chain(starts).nth(count.try_into().ok()?)
}

pub(super) fn first(text: &str, count: u64) -> &str {
    after_first(text, count).map_or(text, |end| &text[..end])
}

fn last(text: &str, count: u64) -> &str {
    before_last(text, count).map_or(text, |start| &text[start..])
}

pub(super) fn not_negative(number: i64, what: &str) -> Fallible<u64> {
    number.try_into().map_err(|_| format!("{what} cannot be negative"))
}

fn left(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, count)| Ok(first(text, not_negative(count, "Second argument in LEFT()")?)))
}

fn right(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, count)| Ok(last(text, not_negative(count, "Second argument in RIGHT()")?)))
}

fn substr(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, position, length): (&str, i64, Option<i64>)| {
        let length = not_negative(length.unwrap_or(i64::MAX), "Third argument in SUBSTR()")?;
        let rest = match u64::try_from(position) {
            Ok(position) => &text[first(text, position.saturating_sub(1)).len()..],
            Err(_) => last(text, position.unsigned_abs()),
        };
        Ok(first(rest, length))
    })
}

fn trim<const START: bool, const END: bool>(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, set): (&str, Option<&str>)| {
        let is_unwanted = |c: char| set.map_or(c.is_whitespace(), |set| set.contains(c));
        let text = if START { text.trim_start_matches(is_unwanted) } else { text };
        Ok(if END { text.trim_end_matches(is_unwanted) } else { text })
    })
}

fn split(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, delimiter): (&str, Option<&str>)| {
        Ok(List(match delimiter.unwrap_or(",") {
            _ if text.is_empty() => vec![text],
            "" => text.split_inclusive(|_| true).collect(),
            delimiter => text.split(delimiter).collect(),
        }))
    })
}

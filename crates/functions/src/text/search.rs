//! Functions that look for one text in another, or compare two.

use std::iter::successors;

use arrow::array::ArrayRef;

use super::column::twins;
use super::like;
use super::slice::{after_first, before_last, not_negative};
use crate::Fallible;
use crate::kernel::Call;
use crate::signature::{BOOL, BYTES, Function, INT64, Named, Overload, STRING, kernel, rewrite};

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "STARTS_WITH",
        summary: "Whether the first argument begins with the second.",
        overloads: &[
            rewrite(&[STRING, STRING], BOOL, like::starts_with),
            kernel(&[BYTES, BYTES], BOOL, |call| {
                call.map(|(bytes, prefix): (&[u8], &[u8])| Ok(bytes.starts_with(prefix)))
            }),
        ],
    },
    Function {
        name: "ENDS_WITH",
        summary: "Whether the first argument ends with the second.",
        overloads: twins!([TEXT, TEXT] -> BOOL, ends_with),
    },
    Function {
        name: "STRPOS",
        summary: "The position of the second argument in the first, from 1, or 0 if it is absent.",
        overloads: twins!([TEXT, TEXT] -> INT64, instr),
    },
    Function {
        name: "INSTR",
        summary: "Like STRPOS, from a position and for the nth occurrence. A negative position \
                  searches backwards.",
        overloads: twins!([TEXT, TEXT, INT64, INT64] -> INT64, instr, optional = 2),
    },
    Function {
        name: "EDIT_DISTANCE",
        summary: "The Levenshtein distance, or `max_distance` if that is less.",
        overloads: &[EDIT_DISTANCE[0].named(MAX_DISTANCE), EDIT_DISTANCE[1].named(MAX_DISTANCE)],
    },
];

const EDIT_DISTANCE: &[Overload] = twins!([TEXT, TEXT] -> INT64, edit_distance);
const MAX_DISTANCE: &[Named] = &[Named {
    name: "max_distance",
    ty: loadbay_schema::Type::Int64,
    default: "9223372036854775807",
}];

/// A kernel cannot be cancelled, so one distance may take a few seconds and no more.
const MAX_COMPARISONS: usize = 1 << 30;

fn ends_with(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, suffix): (&str, &str)| Ok(text.ends_with(suffix)))
}

/// The position, from 1, of the character at `offset`.
pub(super) fn position_at(text: &str, offset: usize) -> i64 {
    text[..offset].chars().count() as i64 + 1
}

/// How many of something come before the one at `ordinal`, which counts from 1.
pub(super) fn preceding(ordinal: Option<i64>, what: &str) -> Fallible<usize> {
    let before = usize::try_from(ordinal.unwrap_or(1).saturating_sub(1));
    before.map_err(|_| format!("{what} must be positive"))
}

fn instr(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, sought, position, occurrence): (&str, &str, Option<i64>, Option<i64>)| {
        let skipped = preceding(occurrence, "Occurrence")?;
        let found = match position.unwrap_or(1) {
            0 => return Err("Position must be non-zero".to_owned()),
            position @ 1.. => forwards(text, sought, position.unsigned_abs()).nth(skipped),
            position => backwards(text, sought, position.unsigned_abs()).nth(skipped),
        };
        Ok(found.map_or(0, |offset| position_at(text, offset)))
    })
}

/// The offsets of occurrences, overlapping ones too, that start at `position` or later.
fn forwards(text: &str, sought: &str, position: u64) -> impl Iterator<Item = usize> {
    let find = move |from: usize| Some(from + text[from..].find(sought)?);
    let first = after_first(text, position - 1).and_then(find);
    successors(first, move |&at| find(at + after_first(&text[at..], 1)?))
}

/// The same from the end. An empty text is also found after the last character.
fn backwards(text: &str, sought: &str, position: u64) -> impl Iterator<Item = usize> {
    let find = move |from| text[..text.floor_char_boundary(from + sought.len())].rfind(sought);
    let first = before_last(text, position - u64::from(sought.is_empty())).and_then(find);
    successors(first, move |&at| find(before_last(&text[..at], 1)?))
}

fn edit_distance(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(a, b, limit): (&str, &str, i64)| {
        let limit = not_negative(limit, "The max_distance of EDIT_DISTANCE")? as usize;
        let [a, b] = [a, b].map(|text| Vec::from_iter(text.chars()));
        let limit = limit.min(a.len().max(b.len()));
        if a.len().abs_diff(b.len()) >= limit {
            return Ok(limit as i64);
        }
        if a.len().saturating_mul(b.len().min(2 * limit)) > MAX_COMPARISONS {
            return Err("The arguments of EDIT_DISTANCE are too long: give a max_distance".into());
        }
        Ok(levenshtein(&a, &b, limit) as i64)
    })
}

/// Fills only the cells within `limit` of the diagonal, since the others cannot be less than it.
fn levenshtein(a: &[char], b: &[char], limit: usize) -> usize {
    let mut row = Vec::from_iter(0..=b.len());
    for (i, from) in a.iter().enumerate() {
        let start = i.saturating_sub(limit);
        let mut diagonal = std::mem::replace(&mut row[start], i + 1);
        for j in start..b.len().min(i + limit) {
            let least = (diagonal + usize::from(*from != b[j])).min(row[j].min(row[j + 1]) + 1);
            diagonal = std::mem::replace(&mut row[j + 1], least);
        }
    }
    row[b.len()].min(limit)
}

//! Functions of regular expressions.

mod dialect;
mod pattern;

use std::ops::Range;

use arrow::array::ArrayRef;
use loadbay_schema::Type;

use super::assemble::check_value;
use super::column::{as_latin1, write};
use super::search::{position_at, preceding};
use super::slice::after_first;
use crate::kernel::Call;
use crate::memo::Memo;
use crate::signature::Param::ArrayOf;
use crate::signature::{BOOL, BYTES, Function, INT64, Invocation, Overload, STRING, build};
use crate::values::List;
use crate::{Fallible, Typed};
use pattern::{Pattern, Patterns};

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "REGEXP_CONTAINS",
        summary: "Whether a regular expression, in RE2's syntax, matches anywhere.",
        overloads: &[
            build(&[STRING, STRING], BOOL, |it| compiling(it, contains)),
            build(&[BYTES, BYTES], BOOL, |it| compiling(it, contains)),
        ],
    },
    Function {
        name: "REGEXP_EXTRACT",
        summary: "The first match, or its one capturing group, or NULL. A position to start from \
                  and an occurrence may follow.",
        overloads: EXTRACT,
    },
    Function { name: "REGEXP_SUBSTR", summary: "The same as REGEXP_EXTRACT.", overloads: EXTRACT },
    Function {
        name: "REGEXP_EXTRACT_ALL",
        summary: "Every match, or its one capturing group.",
        overloads: &[
            build(&[STRING, STRING], ArrayOf(Type::String), |it| compiling(it, extract_all)),
            build(&[BYTES, BYTES], ArrayOf(Type::Bytes), |it| compiling(it, extract_all)),
        ],
    },
    Function {
        name: "REGEXP_INSTR",
        summary: "The position of what REGEXP_EXTRACT finds, or 0. With 1 as the fifth argument, \
                  the position after it.",
        overloads: &[
            build(&[STRING, STRING, INT64, INT64, INT64], INT64, |it| compiling(it, instr))
                .optional(3),
            build(&[BYTES, BYTES, INT64, INT64, INT64], INT64, |it| compiling(it, instr))
                .optional(3),
        ],
    },
    Function {
        name: "REGEXP_REPLACE",
        summary: "With each match replaced. In the replacement, `\\0` is the match and `\\1` to \
                  `\\9` are its groups.",
        overloads: &[
            build(&[STRING, STRING, STRING], STRING, |it| compiling(it, replace)),
            build(&[BYTES, BYTES, BYTES], BYTES, |it| compiling(it, replace)),
        ],
    },
];

const EXTRACT: &[Overload] = &[
    build(&[STRING, STRING, INT64, INT64], STRING, |it| compiling(it, extract)).optional(2),
    build(&[BYTES, BYTES, INT64, INT64], BYTES, |it| compiling(it, extract)).optional(2),
];

/// Calls `body` with patterns that stay compiled for as long as the query runs.
fn compiling(
    invocation: Invocation<'_>,
    body: fn(Call<'_>, &Patterns) -> Fallible<ArrayRef>,
) -> Fallible<Typed> {
    let of_bytes = invocation.args[0].ty == Type::Bytes;
    let patterns = Patterns::new(of_bytes);
    Ok(invocation.kernel(move |call| match of_bytes {
        true => as_latin1(call, |call| body(call, &patterns)),
        false => body(call, &patterns),
    }))
}

fn contains(call: Call<'_>, patterns: &Patterns) -> Fallible<ArrayRef> {
    let mut memo = Memo::new();
    call.map(|(text, source)| Ok(memo.get(source, |it| patterns.get(it))?.is_in(text)))
}

fn extract(call: Call<'_>, patterns: &Patterns) -> Fallible<ArrayRef> {
    let mut memo = Memo::new();
    call.map(|(text, source, position, occurrence)| {
        let pattern = memo.get(source, |it| patterns.get(it))?;
        nth(pattern, text, position, occurrence)?.map(|found| part(text, found)).transpose()
    })
}

fn extract_all(call: Call<'_>, patterns: &Patterns) -> Fallible<ArrayRef> {
    let mut memo = Memo::new();
    call.map(|(text, source)| {
        let found = memo.get(source, |it| patterns.get(it))?.extractions(text, 0)?;
        found.map(|it| part(text, it.unwrap_or_default())).collect::<Fallible<_>>().map(List)
    })
}

fn instr(call: Call<'_>, patterns: &Patterns) -> Fallible<ArrayRef> {
    let mut memo = Memo::new();
    call.map(|(text, source, position, occurrence, side): (&str, &str, _, _, Option<i64>)| {
        let pattern = memo.get(source, |it| patterns.get(it))?;
        let found = nth(pattern, text, position, occurrence)?;
        let offset = match side.unwrap_or(0) {
            0 => found.map(|found| found.start),
            1 => found.map(|found| found.end),
            _ => return Err("Invalid return_position_after_match; it must be 0 or 1".to_owned()),
        };
        let offset = offset.filter(|_| !text.is_empty() && !source.is_empty());
        Ok(offset.map_or(0, |offset| position_at(text, text.floor_char_boundary(offset))))
    })
}

/// What the nth match at or after `position` extracts.
fn nth(
    pattern: &Pattern,
    text: &str,
    position: Option<i64>,
    occurrence: Option<i64>,
) -> Fallible<Option<Range<usize>>> {
    let start = after_first(text, preceding(position, "Position")? as u64);
    let skipped = preceding(occurrence, "Occurrence")?;
    match start.filter(|start| *start == 0 || *start < text.len()) {
        Some(start) => Ok(pattern.extractions(text, start)?.nth(skipped).flatten()),
        None => Ok(None),
    }
}

/// Only `\C` can match a part of a character.
fn part(text: &str, range: Range<usize>) -> Fallible<&str> {
    text.get(range).ok_or_else(|| "A regular expression matched part of a character".to_owned())
}

enum Piece<'a> {
    Text(&'a str),
    Group(usize),
}

fn replace(call: Call<'_>, patterns: &Patterns) -> Fallible<ArrayRef> {
    let mut memo = Memo::new();
    write(call, |(text, source, replacement): (&str, &str, &str), out| {
        let (pattern, pieces) = memo.get((source, replacement), |_| {
            let pattern = patterns.get(source)?;
            pieces(replacement, pattern.groups()).map(|pieces| (pattern, pieces))
        })?;
        let has_groups = pieces.iter().any(|piece| matches!(piece, Piece::Group(1..)));
        let mut replaced_to = None;
        for found in pattern.matches(text, 0) {
            // An empty match right after another is not a match of its own.
            if found.is_empty() && replaced_to == Some(found.start) {
                continue;
            }
            out.push_str(part(text, replaced_to.unwrap_or(0)..found.start)?);
            let groups = has_groups.then(|| pattern.groups_at(text, found.start));
            for piece in pieces {
                out.push_str(match (piece, &groups) {
                    (Piece::Text(literal), _) => literal,
                    (Piece::Group(_), None) => part(text, found.clone())?,
                    (Piece::Group(nth), Some(group)) => {
                        part(text, group(*nth).unwrap_or_default())?
                    }
                });
                check_value("REGEXP_REPLACE", out.len())?;
            }
            replaced_to = Some(found.end);
        }
        out.push_str(part(text, replaced_to.unwrap_or(0)..text.len())?);
        Ok(())
    })
}

fn pieces(mut replacement: &str, groups: usize) -> Fallible<Vec<Piece<'_>>> {
    let invalid = |problem: &str| Err(format!("Invalid REGEXP_REPLACE pattern: {problem}"));
    let mut pieces = Vec::new();
    while let Some((text, escaped)) = replacement.split_once('\\') {
        let piece = match escaped.bytes().next() {
            Some(b'\\') => Piece::Text("\\"),
            Some(digit @ b'0'..=b'9') => match usize::from(digit - b'0') {
                nth if nth <= groups => Piece::Group(nth),
                nth => return invalid(&format!("the regular expression has no group {nth}")),
            },
            _ => return invalid("a backslash must be followed by a digit or a backslash"),
        };
        pieces.extend([Piece::Text(text), piece]);
        replacement = &escaped[1..];
    }
    pieces.push(Piece::Text(replacement));
    Ok(pieces)
}

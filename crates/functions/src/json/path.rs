//! JSONPath.

use std::borrow::Cow;

use loadbay_schema::text::{Cursor, shown};

use super::reader::MAX_DEPTH;
use crate::Fallible;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// Of JSON_EXTRACT: `$['a.b']`.
    Legacy,
    /// Of JSON_QUERY: `$."a.b"`.
    Standard,
    /// Like `Standard`, but `.0` is only a key and `[0]` only an index.
    Strict,
}

/// Whether a key is looked for inside the arrays that are met on the way.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Strict,
    /// Inside an array, but not inside one directly within that.
    Lax,
    LaxRecursive,
}

/// What to take from an object, and what from an array.
pub(super) struct Step {
    pub(super) key: Option<String>,
    pub(super) index: Option<usize>,
}

pub(super) struct Path {
    pub(super) mode: Mode,
    pub(super) steps: Vec<Step>,
}

impl Path {
    /// Reads a standard path, which may start with `lax` or `lax recursive`.
    pub(super) fn with_mode(text: &str) -> Fallible<Self> {
        let (words, path) = text.split_at(text.find('$').unwrap_or(0));
        let mut sorted = Vec::from_iter(words.split_whitespace().map(str::to_ascii_lowercase));
        sorted.sort();
        let mode = match sorted.join(" ").as_str() {
            "lax" if words.ends_with(char::is_whitespace) => Mode::Lax,
            "lax recursive" if words.ends_with(char::is_whitespace) => Mode::LaxRecursive,
            _ => return Self::parse(text, Dialect::Standard),
        };
        Ok(Self { mode, ..Self::parse(path, Dialect::Strict)? })
    }

    pub(super) fn parse(text: &str, dialect: Dialect) -> Fallible<Self> {
        let mut cursor = Cursor::new(text.strip_prefix('$').ok_or("JSONPath must start with '$'")?);
        let mut steps = Vec::new();
        while !(cursor.rest.is_empty() || dialect == Dialect::Legacy && cursor.rest == ".") {
            if steps.len() == MAX_DEPTH {
                return Err(format!("A JSONPath can have at most {MAX_DEPTH} steps"));
            }
            let rest = cursor.rest;
            steps.push(step(&mut cursor, dialect).ok_or_else(|| invalid(rest))?);
        }
        Ok(Self { mode: Mode::Strict, steps })
    }
}

fn invalid(rest: &str) -> String {
    match ["*", "..", "@"].into_iter().find(|operator| rest.contains(operator)) {
        Some(operator) => format!("Unsupported operator in JSONPath: {operator}"),
        None => format!("Invalid token in JSONPath at: {}", shown(rest)),
    }
}

fn step(cursor: &mut Cursor<'_>, dialect: Dialect) -> Option<Step> {
    let is_bracketed = cursor.one_of(b".[")? == b'[';
    let name = if is_bracketed {
        cursor.rest = cursor.rest.trim_ascii_start();
        let name = match dialect {
            Dialect::Legacy if cursor.eat(b'\'') => quoted(cursor, '\'')?,
            Dialect::Legacy => run(cursor, |it| it.is_alphanumeric() || "_-".contains(it))?,
            Dialect::Standard => run(cursor, |it| it.is_numeric() || "_-".contains(it))?,
            Dialect::Strict => run(cursor, |it| it.is_ascii_digit())?,
        };
        cursor.rest = cursor.rest.trim_ascii_start().strip_prefix(']')?;
        name
    } else if dialect != Dialect::Legacy && cursor.eat(b'"') {
        quoted(cursor, '"')?
    } else {
        run(cursor, needs_no_quotes)?
    };
    let index = name.parse().ok();
    Some(match (dialect, is_bracketed) {
        (Dialect::Strict, true) => Step { key: None, index: Some(index?) },
        (Dialect::Strict, false) => Step { key: Some(name), index: None },
        _ => Step { key: Some(name), index },
    })
}

fn needs_no_quotes(character: char) -> bool {
    character.is_alphanumeric() || character.is_ascii_whitespace() || "_-:".contains(character)
}

/// `key` as a standard path spells it.
pub(super) fn spelt(key: &str) -> Cow<'_, str> {
    match key.chars().all(needs_no_quotes) {
        true => key.into(),
        false => format!("\"{}\"", key.replace('"', "\\\"")).into(),
    }
}

fn run(cursor: &mut Cursor<'_>, belongs: fn(char) -> bool) -> Option<String> {
    let (all, rest) = (cursor.rest, cursor.rest.trim_start_matches(belongs));
    cursor.rest = rest;
    (rest.len() < all.len()).then(|| all[..all.len() - rest.len()].to_owned())
}

/// Reads up to and including `quote`. A backslash is dropped only before one of those.
fn quoted(cursor: &mut Cursor<'_>, quote: char) -> Option<String> {
    let (mut name, mut characters) = (String::new(), cursor.rest.chars());
    loop {
        match characters.next()? {
            '\\' => {
                let escaped = characters.next()?;
                name.extend((escaped != quote).then_some('\\').into_iter().chain([escaped]));
            }
            end if end == quote => break,
            plain => name.push(plain),
        }
    }
    cursor.rest = characters.as_str();
    Some(name)
}

//! Where a scheduled query's text depends on its run time.

use std::str::FromStr;

use loadbay_schema::{Error, Result};

use crate::Template;

/// SQL whose names and `gs://` URIs may hold placeholders. Comments and other strings stay as they
/// are written.
#[derive(Debug, Clone, Default)]
pub struct SqlTemplate {
    pub text: Template,
    /// Whether it reads `@run_time` or `@run_date`.
    pub has_parameter: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Code,
    Comment { end: &'static str },
    Quoted { end: &'static str, expands: bool },
}

impl FromStr for SqlTemplate {
    type Err = Error;

    fn from_str(mut rest: &str) -> Result<Self> {
        let (mut sql, mut place) = (Self::default(), Place::Code);
        while !rest.is_empty() {
            let expands = matches!(place, Place::Code | Place::Quoted { expands: true, .. });
            if expands && rest.starts_with("{run_") {
                rest = sql.text.push_placeholder(rest)?;
                continue;
            }
            sql.has_parameter |= place == Place::Code && starts_with_parameter(rest);
            let (characters, next) = step(place, rest);
            let length = rest.chars().take(characters).map(char::len_utf8).sum();
            sql.text.push_text(&rest[..length]);
            (rest, place) = (&rest[length..], next);
        }
        Ok(sql)
    }
}

/// How many characters of `rest` go together, and where they lead.
fn step(place: Place, rest: &str) -> (usize, Place) {
    match place {
        Place::Code => {
            let comments = [("--", "\n"), ("#", "\n"), ("/*", "*/")];
            if let Some((start, end)) = comments.into_iter().find(|it| rest.starts_with(it.0)) {
                return (start.len(), Place::Comment { end });
            }
            match ["'''", "\"\"\"", "'", "\"", "`"].into_iter().find(|it| rest.starts_with(it)) {
                Some(end) => (end.len(), Place::Quoted { end, expands: end == "`" }),
                None => (1, place),
            }
        }
        Place::Comment { end } | Place::Quoted { end, .. } if rest.starts_with(end) => {
            (end.len(), Place::Code)
        }
        Place::Quoted { .. } if rest.starts_with('\\') => (2, place),
        Place::Quoted { end, .. } if rest.starts_with("gs://") => {
            (1, Place::Quoted { end, expands: true })
        }
        _ => (1, place),
    }
}

fn starts_with_parameter(text: &str) -> bool {
    let name = text.strip_prefix('@').and_then(|rest| {
        rest.trim_start_matches('`').split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
    });
    name.is_some_and(|name| ["run_time", "run_date"].iter().any(|it| name.eq_ignore_ascii_case(it)))
}

//! Names that hold `{run_date}` or `{run_time-1h|"%Y%m%d"}`.

use std::str::FromStr;

use jiff::fmt::strtime;
use jiff::{SignedDuration, ZonedDateTime};
use loadbay_schema::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Template(Vec<Piece>);

#[derive(Debug, Clone)]
enum Piece {
    Text(String),
    Time { offset: SignedDuration, format: String },
}

impl Template {
    pub fn uses_run_time(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Time { .. }))
    }

    pub fn expand(&self, run_time: &ZonedDateTime) -> Result<String> {
        let expand = |piece: &Piece| match piece {
            Piece::Text(text) => Ok(text.clone()),
            Piece::Time { offset, format } => {
                let time = run_time.checked_add(*offset);
                time.and_then(|time| strtime::format(format, &time)).map_err(|cause| {
                    Error::invalid(format!("Cannot write the run time as \"{format}\": {cause}"))
                })
            }
        };
        self.0.iter().map(expand).collect()
    }

    pub(crate) fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ => self.0.push(Piece::Text(text.into())),
        }
    }

    /// Takes the placeholder with which `text` starts, and returns what follows it.
    pub(crate) fn push_placeholder<'a>(&mut self, text: &'a str) -> Result<&'a str> {
        let (piece, rest) = placeholder(text).ok_or_else(|| {
            let shown =
                String::from_iter(text.split_inclusive('}').take(1).flat_map(str::chars).take(60));
            Error::invalid(format!(
                "Invalid template {shown}: expected {{run_date}} or a form such as \
                 {{run_time-1h|\"%Y%m%d\"}}"
            ))
        })?;
        self.0.push(piece);
        Ok(rest)
    }
}

impl FromStr for Template {
    type Err = Error;

    fn from_str(mut text: &str) -> Result<Self> {
        let mut template = Self::default();
        while let Some((character, rest)) = next_character(text) {
            if text.starts_with('{') {
                text = template.push_placeholder(text)?;
            } else {
                template.push_text(character.encode_utf8(&mut [0; 4]));
                text = rest;
            }
        }
        Ok(template)
    }
}

/// A backslash makes plain text of a character that templates use.
fn next_character(text: &str) -> Option<(char, &str)> {
    let escaped =
        text.strip_prefix('\\').filter(|rest| rest.starts_with(['{', '}', '"', '|', '\\']));
    let mut characters = escaped.unwrap_or(text).chars();
    Some((characters.next()?, characters.as_str()))
}

fn placeholder(text: &str) -> Option<(Piece, &str)> {
    if let Some(rest) = text.strip_prefix("{run_date}") {
        return Some((Piece::Time { offset: SignedDuration::ZERO, format: "%Y%m%d".into() }, rest));
    }
    let (written, mut rest) = text.strip_prefix("{run_time")?.split_once("|\"")?;
    let mut format = String::new();
    while !rest.starts_with('"') {
        let (character, after) = next_character(rest)?;
        format.push(character);
        rest = after;
    }
    Some((Piece::Time { offset: offset(written)?, format }, rest.strip_prefix("\"}")?))
}

/// Reads nothing, or a sign and then hours, minutes and seconds, as in `-1.5h30s`.
fn offset(text: &str) -> Option<SignedDuration> {
    let Some(mut rest) = text.strip_prefix(['+', '-']) else {
        return text.is_empty().then_some(SignedDuration::ZERO);
    };
    let mut seconds = None;
    for (unit, length) in [('h', 3600.0), ('m', 60.0), ('s', 1.0)] {
        if let Some((number, after)) = rest.split_once(unit) {
            let is_plain = number.bytes().all(|c| c.is_ascii_digit() || c == b'.');
            *seconds.get_or_insert(0.0) +=
                number.parse::<f64>().ok().filter(|_| is_plain)? * length;
            rest = after;
        }
    }
    let length = SignedDuration::try_from_secs_f64(seconds.filter(|_| rest.is_empty())?).ok()?;
    Some(if text.starts_with('-') { -length } else { length })
}

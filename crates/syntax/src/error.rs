//! Errors that point into the text.

use std::fmt::Display;

use loadbay_schema::Error;

use crate::ast::Location;

pub fn error_at(at: Location, message: impl Display) -> Error {
    Error::invalid_query(format!("{message} at {at}"))
}

/// Refuses a feature by name.
pub fn unsupported(at: Location, what: impl Display) -> Error {
    error_at(at, format_args!("{what} is not supported"))
}

/// Takes a message of [`error_at`] apart again.
pub fn split_location(message: &str) -> Option<(&str, Location)> {
    let (text, place) = message.strip_suffix(']')?.rsplit_once(" at [")?;
    let (line, column) = place.split_once(':')?;
    Some((text, Location { line: line.parse().ok()?, column: column.parse().ok()? }))
}

pub(crate) fn syntax_error(at: Location, message: impl Display) -> Error {
    error_at(at, format_args!("Syntax error: {message}"))
}

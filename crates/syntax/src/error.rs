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

pub fn syntax_error(at: Location, message: impl Display) -> Error {
    error_at(at, format_args!("Syntax error: {message}"))
}

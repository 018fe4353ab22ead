//! Query parameters: `@name` and `?`.

use loadbay_schema::text::Value;
use loadbay_schema::{Result, Type};
use sqlparser::tokenizer::Location;

use super::Binder;
use crate::error::{error_at, unsupported};
use crate::typed::{Literal, Typed};

impl Binder<'_> {
    pub(super) fn parameter(&self, written: &str, at: Location) -> Result<Typed> {
        let parameters = &self.context.parameters;
        let found = if written == "?" {
            let position = self.source.question_marks_before(at);
            parameters.get(position).filter(|it| it.name.is_none()).ok_or_else(|| {
                error_at(at, format_args!("Query parameter number {} is not defined", position + 1))
            })?
        } else if let Some(name) = written.strip_prefix('@').filter(|it| !it.starts_with('@')) {
            let is_named = |other: &str| other.eq_ignore_ascii_case(name);
            let found = parameters.iter().find(|it| it.name.as_deref().is_some_and(is_named));
            found.ok_or_else(|| error_at(at, format_args!("Query parameter '{name}' not found")))?
        } else {
            return Err(unsupported(at, written));
        };
        let constant = Typed::constant(found.value.clone(), found.ty);
        // A STRING coerces to dates and times as a literal does. An INT64 is no literal, since
        // `ORDER BY` would take it for a position.
        Ok(match (&found.value, found.ty) {
            (Some(Value::Bytes(text)), Type::String) => {
                constant.written_as(Literal::String(String::from_utf8_lossy(text).into()))
            }
            _ => constant,
        })
    }
}

//! The rules that a table's schema must meet.

use std::collections::HashSet;

use crate::{Error, Field, Result, Schema, Type, names};

const MAX_COLUMNS: usize = 10_000;
const MAX_DESCRIPTION_CHARS: usize = 1024;

impl Schema {
    /// Checks that BigQuery would create a table with these columns.
    pub fn validate(&self) -> Result<()> {
        let count = self.fields.len();
        if count == 0 {
            return Err(Error::invalid("Schema has no fields"));
        }
        if count > MAX_COLUMNS {
            return Err(Error::invalid(format!(
                "Too many total leaf fields: {count}, max allowed field count: {MAX_COLUMNS}"
            )));
        }
        let mut seen = HashSet::with_capacity(count);
        for field in &self.fields {
            let name = &field.name;
            names::check_column(name)?;
            if !seen.insert(names::fold(name)) {
                return Err(Error::invalid(format!("Field {name} already exists in schema")));
            }
            if let Some(fault) = parameter_fault(field) {
                return Err(Error::invalid(format!("Field {name}: {fault}")));
            }
            let length = field.description.as_ref().map_or(0, |text| text.chars().count());
            if length > MAX_DESCRIPTION_CHARS {
                return Err(Error::invalid(format!(
                    "The description for field {name} is too long. The maximum length is {MAX_DESCRIPTION_CHARS} characters."
                )));
            }
        }
        Ok(())
    }
}

fn parameter_fault(field: &Field) -> Option<String> {
    let ty = field.ty.sql_name();
    let has_length = matches!(field.ty, Type::String | Type::Bytes);
    let is_decimal = matches!(field.ty, Type::Numeric | Type::BigNumeric);
    let misplaced = [
        ("maxLength", field.max_length.is_some() && !has_length),
        ("precision", field.precision.is_some() && !is_decimal),
        ("scale", field.scale.is_some() && !is_decimal),
        ("roundingMode", field.rounding_mode.is_some() && !is_decimal),
    ];
    if let Some((key, _)) = misplaced.iter().find(|(_, is_misplaced)| *is_misplaced) {
        return Some(format!("{key} cannot be set for type {ty}"));
    }
    if field.max_length.is_some_and(|length| length == 0 || i64::try_from(length).is_err()) {
        return Some(format!("In {ty}(L), L must be a positive INT64"));
    }
    let Some(precision) = field.precision else {
        return field.scale.map(|_| "scale cannot be set without precision".to_owned());
    };
    let (integer_digits, max_scale) = if field.ty == Type::Numeric { (29, 9) } else { (38, 38) };
    let scale = field.scale.unwrap_or(0);
    if scale > max_scale {
        return Some(format!("In {ty}(P, S), S must be between 0 and {max_scale}"));
    }
    let (least, most) = (scale.max(1), scale + integer_digits);
    (precision < least || precision > most)
        .then(|| format!("In {ty}(P, {scale}), P must be between {least} and {most}"))
}

//! The rules that a table's schema must meet.

use std::collections::HashSet;

use crate::{Error, Field, Result, Schema, Type, names};

const MAX_DESCRIPTION_CHARS: usize = 1024;

impl Schema {
    /// The most columns that a table can have. The members of records count.
    pub const MAX_COLUMNS: usize = 10_000;
    /// The most records that can lie around a column.
    pub const MAX_DEPTH: usize = 15;

    /// Checks that BigQuery would create a table with these columns.
    pub fn validate(&self) -> Result<()> {
        match count(&self.fields) {
            0 => Err(Error::invalid("Schema has no fields")),
            1..=Self::MAX_COLUMNS => check_fields(&self.fields, "", 0),
            count => Err(Error::invalid(format!(
                "Too many total leaf fields: {count}, max allowed field count: {}",
                Self::MAX_COLUMNS
            ))),
        }
    }
}

fn count(fields: &[Field]) -> usize {
    fields.iter().map(|field| 1 + count(&field.fields)).sum()
}

/// `prefix` is the path to the fields, through `depth` records.
fn check_fields(fields: &[Field], prefix: &str, depth: usize) -> Result<()> {
    let mut seen = HashSet::with_capacity(fields.len());
    for field in fields {
        names::check_column(&field.name)?;
        let name = format_args!("{prefix}{}", field.name);
        if !seen.insert(names::fold(&field.name)) {
            return Err(Error::invalid(format!("Field {name} already exists in schema")));
        }
        if let Some(fault) = parameter_fault(field) {
            return Err(Error::invalid(format!("Field {name}: {fault}")));
        }
        if depth > 0 && field.default.is_some() {
            return Err(Error::invalid(format!(
                "Field {name}: only a whole column can have a default value"
            )));
        }
        let length = field.description.as_ref().map_or(0, |text| text.chars().count());
        if length > MAX_DESCRIPTION_CHARS {
            return Err(Error::invalid(format!(
                "The description for field {name} is too long. The maximum length is {MAX_DESCRIPTION_CHARS} characters."
            )));
        }
        if field.ty != Type::Struct {
            continue;
        }
        if field.fields.is_empty() {
            return Err(Error::invalid(format!("Field {name} is type RECORD but has no schema")));
        }
        if depth == Schema::MAX_DEPTH {
            return Err(Error::invalid(format!(
                "Field {name} is nested too deeply. A schema can have at most {depth} levels of RECORD."
            )));
        }
        check_fields(&field.fields, &format!("{name}."), depth + 1)?;
    }
    Ok(())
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
        ("fields", !field.fields.is_empty() && field.ty != Type::Struct),
        ("rangeElementType", field.range_element_type.is_some() && field.ty != Type::Range),
    ];
    if let Some((key, _)) = misplaced.iter().find(|(_, is_misplaced)| *is_misplaced) {
        return Some(format!("{key} cannot be set for type {ty}"));
    }
    if field.ty == Type::Range
        && !matches!(field.range_element_type, Some(Type::Date | Type::DateTime | Type::Timestamp))
    {
        return Some("In RANGE<T>, T must be DATE, DATETIME or TIMESTAMP".into());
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

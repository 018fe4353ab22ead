//! Schemas as written on a command line.

use std::str::FromStr;

use crate::{Error, Field, Mode, Result, Schema, Type};

impl Schema {
    /// Reads `name[:TYPE[(parameters)][:MODE]],...`; a column without a type is a STRING.
    /// Names and bounds are left to [`Schema::validate`].
    pub fn parse_inline(text: &str) -> Result<Self> {
        let mut in_parentheses = false;
        let entries = text.split(|c| {
            in_parentheses = c == '(' || (in_parentheses && c != ')');
            c == ',' && !in_parentheses
        });
        Ok(Self { fields: entries.map(parse_entry).collect::<Result<_>>()? })
    }
}

fn parse_entry(entry: &str) -> Result<Field> {
    let malformed = || {
        Error::invalid(format!(
            "Invalid schema entry \"{entry}\". Write each column as name:TYPE, as in id:INTEGER, price:NUMERIC(10,2) or code:STRING(5):REQUIRED."
        ))
    };
    let mut parts = entry.splitn(3, ':').map(str::trim);
    let name = parts.next().filter(|name| !name.is_empty()).ok_or_else(malformed)?;
    let type_text = parts.next().unwrap_or("STRING");
    let (type_name, parameters) = match type_text.split_once('(') {
        Some((type_name, rest)) => (type_name.trim_end(), Some(rest)),
        None => (type_text, None),
    };
    let mut field = match type_name.strip_suffix('>').and_then(|name| name.split_once('<')) {
        Some((outer, element)) if outer.eq_ignore_ascii_case("RANGE") => {
            let range_element_type = Some(Type::from_name(element.trim())?);
            Field { range_element_type, ..Field::new(name, Type::Range) }
        }
        _ => Field::new(name, Type::from_name(type_name)?),
    };
    if let Some(parameters) = parameters {
        set_parameters(&mut field, parameters).ok_or_else(malformed)?;
    }
    if let Some(mode) = parts.next() {
        field.mode = Mode::from_name(mode)?;
    }
    Ok(field)
}

/// `text` is what follows the opening parenthesis.
fn set_parameters(field: &mut Field, text: &str) -> Option<()> {
    fn number<T: FromStr>(text: &str) -> Option<T> {
        text.trim().parse().ok()
    }
    let text = text.strip_suffix(')')?;
    match (field.ty, text.split_once(',')) {
        (Type::String | Type::Bytes, None) => field.max_length = Some(number(text)?),
        (Type::Numeric | Type::BigNumeric, None) => field.precision = Some(number(text)?),
        (Type::Numeric | Type::BigNumeric, Some((precision, scale))) => {
            field.precision = Some(number(precision)?);
            field.scale = Some(number(scale)?);
        }
        _ => return None,
    }
    Some(())
}

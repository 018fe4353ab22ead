//! Schemas as written in `bq` schema files and REST requests.

use std::str::FromStr;

use serde_json::Value;

use crate::{Error, Field, Mode, Result, RoundingMode, Schema, Type};

/// Members of BigQuery's `TableFieldSchema` that Loadbay takes only when they are empty.
const UNSUPPORTED: [&str; 6] = [
    "categories",
    "collation",
    "dataPolicies",
    "foreignTypeDefinition",
    "policyTags",
    "timestampPrecision",
];

impl Schema {
    /// Reads an array of fields, or an object that holds one as `fields`.
    /// Names and bounds are left to [`Schema::validate`].
    pub fn parse_json(text: &str) -> Result<Self> {
        serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| Error::invalid(format!("The schema is not valid JSON: {cause}")))?
            .try_into()
    }
}

impl TryFrom<Value> for Schema {
    type Error = Error;

    fn try_from(json: Value) -> Result<Self> {
        let fields = match json {
            Value::Object(mut members) => {
                if let Some(key) = members.keys().find(|key| *key != "fields") {
                    return Err(Error::invalid(format!("Unknown key \"{key}\" in the schema")));
                }
                let fields = members.remove("fields").filter(|fields| !fields.is_null());
                fields.unwrap_or(Value::Array(Vec::new()))
            }
            other => other,
        };
        let Value::Array(fields) = fields else {
            return Err(Error::invalid("A JSON schema must be an array of fields"));
        };
        Ok(Self { fields: fields.into_iter().map(Field::try_from).collect::<Result<_>>()? })
    }
}

impl TryFrom<Value> for Field {
    type Error = Error;

    fn try_from(json: Value) -> Result<Self> {
        let (Some(members), Some(name)) = (json.as_object(), json["name"].as_str()) else {
            return Err(Error::invalid("Each field of a schema must be an object with a \"name\""));
        };
        let in_field = |error: Error| Error::invalid(format!("Field {name}: {error}"));
        let ty = string("type", &json["type"]).and_then(Type::from_name).map_err(in_field)?;
        let mut field = Self::new(name, ty);
        for (key, value) in members {
            set_member(&mut field, key, value).map_err(in_field)?;
        }
        Ok(field)
    }
}

fn set_member(field: &mut Field, key: &str, value: &Value) -> Result<()> {
    let given = Some(value).filter(|value| !is_empty(value));
    let text = || given.map(|value| string(key, value)).transpose();
    match key {
        "name" | "type" => {}
        "mode" => field.mode = text()?.map(Mode::from_name).transpose()?.unwrap_or_default(),
        "description" => field.description = text()?.map(str::to_owned),
        "defaultValueExpression" => {
            field.default = text()?.filter(|it| !it.eq_ignore_ascii_case("NULL")).map(Into::into);
        }
        "maxLength" => field.max_length = given.map(|value| number(key, value)).transpose()?,
        "precision" => field.precision = given.map(|value| number(key, value)).transpose()?,
        "scale" => field.scale = given.map(|value| number(key, value)).transpose()?,
        "roundingMode" => field.rounding_mode = text()?.map_or(Ok(None), rounding_mode)?,
        "fields" if given.is_some() => field.fields = Schema::try_from(value.clone())?.fields,
        "rangeElementType" if given.is_some() => {
            field.range_element_type = Some(Type::from_name(string("type", &value["type"])?)?);
        }
        "fields" | "rangeElementType" => {}
        _ if !UNSUPPORTED.contains(&key) => {
            return Err(Error::invalid(format!("Unknown key \"{key}\"")));
        }
        _ if given.is_some() => return Err(Error::unsupported(key)),
        _ => {}
    }
    Ok(())
}

/// Clients write an unset member as `null`, `""`, `[]` or `{"names": []}`.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.values().all(is_empty),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn string<'a>(key: &str, value: &'a Value) -> Result<&'a str> {
    value.as_str().ok_or_else(|| Error::invalid(format!("\"{key}\" must be given as a string")))
}

fn number<T: FromStr>(key: &str, value: &Value) -> Result<T> {
    let parsed = value.as_str().map_or_else(|| value.to_string().parse(), str::parse);
    parsed.map_err(|_| Error::invalid(format!("Invalid value for {key}: {value}")))
}

fn rounding_mode(name: &str) -> Result<Option<RoundingMode>> {
    match name.to_ascii_uppercase().as_str() {
        "ROUNDING_MODE_UNSPECIFIED" => Ok(None),
        "ROUND_HALF_AWAY_FROM_ZERO" => Ok(Some(RoundingMode::RoundHalfAwayFromZero)),
        "ROUND_HALF_EVEN" => Ok(Some(RoundingMode::RoundHalfEven)),
        _ => Err(Error::invalid(format!(
            "Invalid value for roundingMode: {name} is not a valid value"
        ))),
    }
}

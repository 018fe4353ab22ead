//! What Google's columns have and Loadbay's lack, such as policy tags.
//!
//! No schema that a user gives can state these, so none takes them away.

use loadbay_schema::Type;
use serde::Deserialize;
use serde_json::Value;

const OWN_MEMBERS: [&str; 11] = [
    "name",
    "type",
    "mode",
    "fields",
    "description",
    "maxLength",
    "precision",
    "scale",
    "roundingMode",
    "rangeElementType",
    "defaultValueExpression",
];
/// These say who may read a column, whatever its type.
const ACCESS_MEMBERS: [&str; 5] =
    ["policyTags", "categories", "dataPolicies", "dataPolicyList", "dataGovernanceTagsInfo"];

/// Schemas read themselves, and strictly. Picoseconds stay to be refused, since they would be cut.
pub(crate) fn trim(schema: &mut Value) {
    if let Value::Object(members) = schema {
        members.remove("foreignTypeInfo");
    }
    for column in columns_mut(schema) {
        trim(column);
        if let Value::Object(members) = column {
            members.retain(|name, value| {
                OWN_MEMBERS.contains(&name.as_str())
                    || name == "timestampPrecision" && (*value == "12" || *value == 12)
            });
        }
    }
}

/// Gives each column of `schema` what [`trim`] takes from the one of its name in `old`.
pub(crate) fn restore(schema: &mut Value, old: &Value) {
    let name = |column: &Value| column["name"].as_str().map(str::to_lowercase);
    let ty = |column: &Value| Type::deserialize(&column["type"]).ok();
    for column in columns_mut(schema) {
        let wanted = name(column);
        let Some(old) = columns(old).find(|it| name(it) == wanted) else { continue };
        restore(column, old);
        let keeps_type = ty(column) == ty(old);
        for (member, value) in old.as_object().into_iter().flatten() {
            let member = member.as_str();
            if ACCESS_MEMBERS.contains(&member) || keeps_type && !OWN_MEMBERS.contains(&member) {
                column[member] = value.clone();
            }
        }
    }
}

/// Whether some column is closed to some of the table's readers.
pub(crate) fn restricts_access(schema: &Value) -> bool {
    columns(schema).any(|column| {
        ACCESS_MEMBERS.iter().any(|member| has_text(&column[member])) || restricts_access(column)
    })
}

/// A setting that was cleared stays as an empty list.
fn has_text(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_text),
        Value::Object(members) => members.values().any(has_text),
        plain => plain.is_string(),
    }
}

fn columns(schema: &Value) -> impl Iterator<Item = &Value> {
    schema["fields"].as_array().into_iter().flatten()
}

fn columns_mut(schema: &mut Value) -> impl Iterator<Item = &mut Value> {
    schema.get_mut("fields").and_then(Value::as_array_mut).into_iter().flatten()
}

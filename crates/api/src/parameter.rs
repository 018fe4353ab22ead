//! The parameters of a query.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ParameterMode {
    Named,
    Positional,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct QueryParameter {
    /// Absent from a positional parameter.
    pub name: Option<String>,
    pub parameter_type: ParameterType,
    pub parameter_value: ParameterValue,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ParameterType {
    #[serde(rename = "type")]
    pub name: String,
    pub array_type: Option<Box<ParameterType>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub struct_types: Vec<MemberType>,
    pub range_element_type: Option<Box<ParameterType>>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct MemberType {
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub ty: ParameterType,
    pub description: Option<String>,
}

/// With nothing in it, it is NULL, or an empty array.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ParameterValue {
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub array_values: Vec<ParameterValue>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub struct_values: BTreeMap<String, ParameterValue>,
    pub range_value: Option<Box<RangeValue>>,
}

/// A bound that is NULL is unbounded.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RangeValue {
    pub start: ParameterValue,
    pub end: ParameterValue,
}

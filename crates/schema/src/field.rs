use serde::{Deserialize, Serialize};

use crate::Type;

/// A table's columns. It serializes as BigQuery's `TableSchema`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    pub fields: Vec<Field>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(default)]
    pub mode: Mode,
    pub description: Option<String>,
    /// The `L` of `STRING(L)`, in characters, or of `BYTES(L)`, in bytes.
    pub max_length: Option<u64>,
    /// The `P` of `NUMERIC(P, S)` or `BIGNUMERIC(P, S)`.
    pub precision: Option<u8>,
    /// The `S`; with a precision, no scale means 0.
    pub scale: Option<u8>,
    pub rounding_mode: Option<RoundingMode>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Mode {
    #[default]
    Nullable,
    Required,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RoundingMode {
    #[default]
    RoundHalfAwayFromZero,
    RoundHalfEven,
}

impl Field {
    /// A nullable column without parameters.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            mode: Mode::Nullable,
            description: None,
            max_length: None,
            precision: None,
            scale: None,
            rounding_mode: None,
        }
    }
}

use serde::{Deserialize, Serialize};
use serde_with::DisplayFromStr;

use crate::{Error, Result, Type, names};

/// A table's columns. It serializes as BigQuery's `TableSchema`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct Schema {
    pub fields: Vec<Field>,
}

#[serde_with::serde_as]
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", try_from = "serde_json::Value")]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    pub mode: Mode,
    pub description: Option<String>,
    /// The `L` of `STRING(L)`, in characters, or of `BYTES(L)`, in bytes.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub max_length: Option<u64>,
    /// The `P` of `NUMERIC(P, S)` or `BIGNUMERIC(P, S)`.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub precision: Option<u8>,
    /// The `S`; with a precision, no scale means 0.
    #[serde_as(as = "Option<DisplayFromStr>")]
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

impl Schema {
    /// Finds a column, ignoring case. To look up many, build a map keyed by [`names::fold`].
    pub fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| names::folded(&field.name).eq(names::folded(name)))
    }
}

impl Mode {
    pub(crate) fn from_name(name: &str) -> Result<Self> {
        match name.to_ascii_uppercase().as_str() {
            "NULLABLE" => Ok(Self::Nullable),
            "REQUIRED" => Ok(Self::Required),
            "REPEATED" => Err(Error::unsupported("Mode REPEATED")),
            _ => {
                Err(Error::invalid(format!("Invalid value for mode: {name} is not a valid value")))
            }
        }
    }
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

    /// The type as GoogleSQL writes it, with its parameters: `NUMERIC(10, 2)`.
    pub fn type_text(&self) -> String {
        let name = self.ty.sql_name();
        match (self.max_length, self.precision, self.scale) {
            (Some(length), ..) => format!("{name}({length})"),
            (_, Some(precision), Some(scale)) => format!("{name}({precision}, {scale})"),
            (_, Some(precision), None) => format!("{name}({precision})"),
            (None, None, _) => name.to_owned(),
        }
    }
}

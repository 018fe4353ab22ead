use serde::{Deserialize, Serialize};

/// A column's type. Parameters such as a length or a scale belong to the [`Field`](crate::Field).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Type {
    String,
    Bytes,
    #[serde(rename = "INTEGER")]
    Int64,
    #[serde(rename = "FLOAT")]
    Float64,
    /// An `i128` scaled by 10^9.
    Numeric,
    /// An `i256` scaled by 10^38.
    BigNumeric,
    #[serde(rename = "BOOLEAN")]
    Bool,
    /// Days since 1970-01-01.
    Date,
    /// Microseconds since midnight.
    Time,
    /// Microseconds since 1970-01-01 00:00:00, in no time zone.
    DateTime,
    /// Microseconds since the Unix epoch.
    Timestamp,
    /// Minified text with sorted keys.
    Json,
}

impl Type {
    /// The name in GoogleSQL.
    pub fn sql_name(self) -> &'static str {
        match self {
            Self::String => "STRING",
            Self::Bytes => "BYTES",
            Self::Int64 => "INT64",
            Self::Float64 => "FLOAT64",
            Self::Numeric => "NUMERIC",
            Self::BigNumeric => "BIGNUMERIC",
            Self::Bool => "BOOL",
            Self::Date => "DATE",
            Self::Time => "TIME",
            Self::DateTime => "DATETIME",
            Self::Timestamp => "TIMESTAMP",
            Self::Json => "JSON",
        }
    }

    /// The name in REST answers and schema files.
    pub fn api_name(self) -> &'static str {
        match self {
            Self::Int64 => "INTEGER",
            Self::Float64 => "FLOAT",
            Self::Bool => "BOOLEAN",
            other => other.sql_name(),
        }
    }
}

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{Error, Result};

/// A column's type. Parameters such as a length or a scale belong to the [`Field`](crate::Field).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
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
    /// Text: `Y-M D H:M:S[.F]`.
    Interval,
    /// Text: `[start, end)`, each bound as it is printed, or `UNBOUNDED`.
    Range,
    /// Text: WKT.
    Geography,
    /// Its members are the [`Field`](crate::Field)'s.
    #[serde(rename = "RECORD")]
    Struct,
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_name(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl Type {
    /// Reads a legacy or GoogleSQL name or alias, in any case.
    pub fn from_name(name: &str) -> Result<Self> {
        let upper = name.to_ascii_uppercase();
        if let Some((outer @ ("ARRAY" | "STRUCT"), _)) = upper.split_once('<') {
            return Err(Error::invalid(format!(
                "Type {outer}<...> is not supported here. A JSON schema has the type RECORD and the mode REPEATED."
            )));
        }
        Ok(match upper.as_str() {
            "STRING" => Self::String,
            "BYTES" => Self::Bytes,
            "INT64" | "INTEGER" | "INT" | "SMALLINT" | "BIGINT" | "TINYINT" | "BYTEINT" => {
                Self::Int64
            }
            "FLOAT64" | "FLOAT" => Self::Float64,
            "NUMERIC" | "DECIMAL" => Self::Numeric,
            "BIGNUMERIC" | "BIGDECIMAL" => Self::BigNumeric,
            "BOOL" | "BOOLEAN" => Self::Bool,
            "DATE" => Self::Date,
            "TIME" => Self::Time,
            "DATETIME" => Self::DateTime,
            "TIMESTAMP" => Self::Timestamp,
            "JSON" => Self::Json,
            "INTERVAL" => Self::Interval,
            "RANGE" => Self::Range,
            "GEOGRAPHY" => Self::Geography,
            "STRUCT" | "RECORD" => Self::Struct,
            _ => {
                return Err(Error::invalid(format!(
                    "Invalid value for type: {name} is not a valid value"
                )));
            }
        })
    }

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
            Self::Interval => "INTERVAL",
            Self::Range => "RANGE",
            Self::Geography => "GEOGRAPHY",
            Self::Struct => "STRUCT",
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int64 | Self::Float64 | Self::Numeric | Self::BigNumeric)
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Time | Self::DateTime | Self::Timestamp)
    }

    /// Whether values are stored as canonical text, which neither sorts nor compares as they do.
    pub fn is_canonical_text(self) -> bool {
        matches!(self, Self::Json | Self::Interval | Self::Range | Self::Geography)
    }

    /// The name in REST answers and schema files.
    pub fn api_name(self) -> &'static str {
        match self {
            Self::Int64 => "INTEGER",
            Self::Float64 => "FLOAT",
            Self::Bool => "BOOLEAN",
            Self::Struct => "RECORD",
            other => other.sql_name(),
        }
    }
}

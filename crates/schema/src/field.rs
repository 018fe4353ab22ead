use std::collections::HashMap;

use serde::{Deserialize, Serialize, Serializer};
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
    /// The members of a RECORD.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    /// The `T` of `RANGE<T>`.
    #[serde(serialize_with = "as_element_type")]
    pub range_element_type: Option<Type>,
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
    /// The SQL expression for a row that is written without this column.
    #[serde(rename = "defaultValueExpression")]
    pub default: Option<String>,
}

fn as_element_type<S: Serializer>(ty: &Option<Type>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map([("type", ty)])
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Mode {
    #[default]
    Nullable,
    Required,
    /// An array, which is never NULL and holds no NULL.
    Repeated,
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

    /// Gives each field that states no parameters those of its column, so that a load of a plain
    /// STRING into a STRING(5) checks each value's length. Members take the table's spelling.
    pub fn inherit_parameters(&mut self, table: &Self) {
        inherit(&mut self.fields, &table.fields, false);
    }
}

fn inherit(fields: &mut [Field], columns: &[Field], are_members: bool) {
    let columns: HashMap<_, _> = columns.iter().map(|it| (names::fold(&it.name), it)).collect();
    for field in fields {
        let column = columns.get(&names::fold(&field.name));
        let Some(column) = column.filter(|column| column.ty == field.ty) else { continue };
        field.max_length = field.max_length.or(column.max_length);
        field.rounding_mode = field.rounding_mode.or(column.rounding_mode);
        if (field.precision, field.scale) == (None, None) {
            (field.precision, field.scale) = (column.precision, column.scale);
        }
        if are_members {
            field.name.clone_from(&column.name);
        }
        inherit(&mut field.fields, &column.fields, true);
    }
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nullable => "NULLABLE",
            Self::Required => "REQUIRED",
            Self::Repeated => "REPEATED",
        }
    }

    pub(crate) fn from_name(name: &str) -> Result<Self> {
        match name.to_ascii_uppercase().as_str() {
            "NULLABLE" => Ok(Self::Nullable),
            "REQUIRED" => Ok(Self::Required),
            "REPEATED" => Ok(Self::Repeated),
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
            fields: Vec::new(),
            range_element_type: None,
            description: None,
            max_length: None,
            precision: None,
            scale: None,
            rounding_mode: None,
            default: None,
        }
    }

    /// Whether the column is a record or an array.
    pub fn is_nested(&self) -> bool {
        self.ty == Type::Struct || self.mode == Mode::Repeated
    }

    /// The type as GoogleSQL writes it, with its parameters: `NUMERIC(10, 2)`. It shows neither
    /// the mode nor a record's members.
    pub fn type_text(&self) -> String {
        let name = self.ty.sql_name();
        if let Some(element) = self.range_element_type {
            return format!("{name}<{}>", element.sql_name());
        }
        match (self.max_length, self.precision, self.scale) {
            (Some(length), ..) => format!("{name}({length})"),
            (_, Some(precision), Some(scale)) => format!("{name}({precision}, {scale})"),
            (_, Some(precision), None) => format!("{name}({precision})"),
            (None, None, _) => name.to_owned(),
        }
    }
}

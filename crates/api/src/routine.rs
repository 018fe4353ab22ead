//! SQL functions and procedures.

use std::fmt;

use loadbay_schema::DatasetRef;
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RoutineRef {
    pub project_id: String,
    pub dataset_id: String,
    pub routine_id: String,
}

impl RoutineRef {
    pub fn new(dataset: DatasetRef, routine_id: impl Into<String>) -> Self {
        let DatasetRef { project_id, dataset_id } = dataset;
        Self { project_id, dataset_id, routine_id: routine_id.into() }
    }

    pub fn dataset(&self) -> DatasetRef {
        DatasetRef::new(&self.project_id, &self.dataset_id)
    }
}

impl fmt::Display for RoutineRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.dataset(), self.routine_id)
    }
}

/// BigQuery's `Routine`.
#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Routine {
    pub routine_reference: RoutineRef,
    /// `SCALAR_FUNCTION` or `PROCEDURE`, or on Google's servers another kind.
    pub routine_type: String,
    /// Only `SQL` is supported.
    pub language: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Argument>,
    /// Absent if it is left to a function's body.
    pub return_type: Option<SqlType>,
    /// A function's expression, or a procedure's statements.
    pub definition_body: String,
    pub description: Option<String>,
    /// Whether a procedure's body is checked when it is defined. True unless given.
    pub strict_mode: Option<bool>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub creation_time: Option<i64>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub last_modified_time: Option<i64>,
}

impl Routine {
    pub const FUNCTION: &str = "SCALAR_FUNCTION";
    pub const PROCEDURE: &str = "PROCEDURE";

    pub fn is_procedure(&self) -> bool {
        self.routine_type == Self::PROCEDURE
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Argument {
    pub name: String,
    /// `FIXED_TYPE` unless it is `ANY_TYPE`.
    pub argument_kind: Option<String>,
    /// Only a procedure's arguments have one. `IN` unless given.
    pub mode: Option<ArgumentMode>,
    /// Absent for `ANY_TYPE`.
    pub data_type: Option<SqlType>,
}

impl Argument {
    pub const ANY_TYPE: &str = "ANY_TYPE";
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ArgumentMode {
    #[default]
    In,
    Out,
    InOut,
}

/// BigQuery's `StandardSqlDataType`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SqlType {
    /// A scalar type's name in GoogleSQL, or `ARRAY`, `RANGE` or `STRUCT`.
    pub type_kind: String,
    pub array_element_type: Option<Box<SqlType>>,
    pub range_element_type: Option<Box<SqlType>>,
    pub struct_type: Option<SqlStruct>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SqlStruct {
    pub fields: Vec<SqlField>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SqlField {
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub ty: SqlType,
}

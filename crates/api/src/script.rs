//! Where in a script a child job comes from.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// BigQuery's `statistics.scriptStatistics`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ScriptStatistics {
    pub evaluation_kind: EvaluationKind,
    /// The statement itself, then the calls that led to it.
    pub stack_frames: Vec<StackFrame>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum EvaluationKind {
    #[default]
    Statement,
    Expression,
}

/// Lines and columns count from 1, and within a procedure from the start of its body.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct StackFrame {
    pub start_line: u32,
    pub start_column: u32,
    pub end_line: u32,
    pub end_column: u32,
    pub procedure_id: Option<String>,
    pub text: String,
}

//! What a script leaves to be seen: its child jobs, and the dataset of its temporary tables.

use loadbay_schema::DatasetRef;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// Hexadecimal digits follow it in the name of a script's dataset.
pub const TEMPORARY_PREFIX: &str = "_script";

/// Whether `dataset` holds the temporary tables of a script.
pub fn is_temporary(dataset: &DatasetRef) -> bool {
    let id = dataset.dataset_id.strip_prefix(TEMPORARY_PREFIX);
    id.is_some_and(|id| id.len() >= 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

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

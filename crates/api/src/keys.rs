//! Primary and foreign keys. They describe a table, and nothing enforces them.

use loadbay_schema::TableRef;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TableConstraints {
    pub primary_key: Option<PrimaryKey>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub foreign_keys: Vec<ForeignKey>,
}

impl TableConstraints {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The table's own columns, of each key in turn.
    pub fn column_lists(&self) -> impl Iterator<Item = Vec<&str>> {
        let primary =
            self.primary_key.iter().map(|key| key.columns.iter().map(|it| &**it).collect());
        primary.chain(
            self.foreign_keys.iter().map(|key| {
                key.column_references.iter().map(|it| &*it.referencing_column).collect()
            }),
        )
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PrimaryKey {
    pub columns: Vec<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ForeignKey {
    pub name: Option<String>,
    pub referenced_table: TableRef,
    pub column_references: Vec<ColumnReference>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ColumnReference {
    pub referencing_column: String,
    pub referenced_column: String,
}

//! What the engine needs to know from the warehouse.

use loadbay_schema::text::Value;
use loadbay_schema::{DatasetRef, Result, Schema, TableFile, TableRef, Type};

pub trait Catalog {
    /// The files must stay in place until the query's [`Answer`](crate::Answer) is dropped.
    fn table(&self, table: &TableRef) -> Result<TableData>;
}

#[derive(Debug, Clone)]
pub struct TableData {
    pub schema: Schema,
    pub files: Vec<TableFile>,
}

/// What a query leaves open: the rest of partial table names, and its parameters.
#[derive(Debug, Clone)]
pub struct QueryContext {
    pub project_id: String,
    pub default_dataset: Option<DatasetRef>,
    pub parameters: Vec<Parameter>,
}

/// The value of `@name` or, without a name, of the `?` at the same position.
#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: Option<String>,
    pub ty: Type,
    pub value: Option<Value<'static>>,
}

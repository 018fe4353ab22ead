//! What the engine needs to know from the warehouse.

use std::fmt::Debug;
use std::sync::Arc;

use arrow::array::ArrayRef;
use loadbay_schema::text::Value;
use loadbay_schema::{Arrangement, DatasetRef, Field, Result, Schema, TableFile, TableRef, Type};

pub trait Catalog {
    /// The files must stay in place until the query's [`Answer`](crate::Answer) is dropped.
    fn table(&self, table: &TableRef) -> Result<TableData>;
}

#[derive(Debug, Clone)]
pub struct TableData {
    pub schema: Schema,
    pub files: Vec<TableFile>,
    /// If there is one, the rows come from it, and there are no files.
    pub source: Option<Arc<dyn BatchSource>>,
    pub arrangement: Arrangement,
}

/// Takes some columns and the number of their rows, from any thread.
pub type Emit<'a> = &'a (dyn Fn(Vec<ArrayRef>, usize) -> Result<()> + Sync);

/// Rows that are produced when a query asks for them, in parts that it may skip.
pub trait BatchSource: Debug + Send + Sync {
    /// At least one column that is constant within a part, with a value for each part. One that
    /// the table's schema lacks is a pseudo-column, which `*` leaves out.
    fn constants(&self) -> Vec<(Field, ArrayRef)>;

    /// Refuses a scan or returns its size. `filtered` names the constants that chose its parts.
    fn admit(&self, parts: &[usize], filtered: &[&str]) -> Result<u64>;

    /// Blocks until all rows are emitted, or `emit` fails.
    fn read(&self, parts: &[usize], columns: &[Field], emit: Emit<'_>) -> Result<()>;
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

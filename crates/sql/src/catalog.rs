//! What the engine needs to know from the warehouse.

use std::fmt::Debug;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use loadbay_functions::{Constant, Ty};
use loadbay_schema::{Arrangement, DatasetRef, Field, Result, Schema, TableFile, TableRef};

/// `path` is a name as it was written, split at its dots. `within` is the dataset of the view or
/// function whose text has it.
pub trait Catalog {
    /// `as_of` is the time of FOR SYSTEM_TIME AS OF, in microseconds. A table's files must stay in
    /// place until the query's [`Answer`](crate::Answer) is dropped.
    fn relation(
        &self,
        path: &[&str],
        within: Option<&DatasetRef>,
        as_of: Option<i64>,
    ) -> Result<Relation>;

    fn function(
        &self,
        _path: &[&str],
        _within: Option<&DatasetRef>,
    ) -> Result<Option<SqlFunction>> {
        Ok(None)
    }
}

pub enum Relation {
    Table(TableRef, TableData),
    /// `columns` renames those of the query.
    View {
        name: TableRef,
        query: String,
        columns: Option<Vec<String>>,
    },
    Rows(Schema, Vec<RecordBatch>),
    /// One table or more, each with its `_TABLE_SUFFIX`. Their columns are matched by name.
    Wildcard(Schema, Vec<(String, TableRef, TableData)>),
}

#[derive(Debug, Clone)]
pub struct SqlFunction {
    pub name: String,
    /// A temporary function has none.
    pub dataset: Option<DatasetRef>,
    /// ANY TYPE is `None`.
    pub parameters: Vec<(String, Option<Ty>)>,
    pub returns: Option<Ty>,
    pub body: String,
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

/// The values that a statement leaves open.
#[derive(Debug, Clone, Default)]
pub struct QueryContext {
    pub parameters: Vec<Parameter>,
    /// A script's variables, innermost last. A column hides one.
    pub variables: Vec<(String, Constant)>,
    /// Without their `@@`.
    pub system_variables: Vec<(String, Constant)>,
    /// In microseconds.
    pub now: i64,
    pub user: String,
}

/// The value of `@name` or, without a name, of the `?` at the same position.
#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: Option<String>,
    pub value: Constant,
}

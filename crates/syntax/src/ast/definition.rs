//! Statements that define objects, or move data in and out. A list that was not written is empty.

use super::{Expr, Ident, Location, Path, Query, Setting, Source, Statement, TypeName};

/// What CREATE does when the name is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfExists {
    Fail,
    /// OR REPLACE.
    Replace,
    /// IF NOT EXISTS.
    Skip,
}

#[derive(Debug, Clone)]
pub struct CreateSchema {
    pub name: Path,
    pub if_exists: IfExists,
    pub options: Vec<Setting>,
}

#[derive(Debug, Clone)]
pub struct CreateTable {
    pub name: Path,
    pub if_exists: IfExists,
    pub temporary: bool,
    pub external: bool,
    pub origin: Option<TableOrigin>,
    pub layout: TableLayout,
    pub query: Option<Box<Query>>,
}

#[derive(Debug, Clone)]
pub enum TableOrigin {
    Like(Path),
    /// COPY, or with `clone`, CLONE.
    Copy {
        source: Path,
        clone: bool,
        as_of: Option<Box<Expr>>,
    },
}

/// What CREATE TABLE and LOAD DATA say about their table.
#[derive(Debug, Clone, Default)]
pub struct TableLayout {
    pub columns: Vec<ColumnDefinition>,
    /// Those written beside a column too.
    pub keys: Vec<Key>,
    pub partition_by: Option<Box<Expr>>,
    pub cluster_by: Vec<Ident>,
    /// WITH PARTITION COLUMNS, for the keys of Hive's folders.
    pub partition_columns: Option<Vec<ColumnDefinition>>,
    pub options: Vec<Setting>,
}

#[derive(Debug, Clone)]
pub struct ColumnDefinition {
    pub name: Ident,
    pub ty: TypeName,
    pub not_null: bool,
    pub default: Option<Written>,
    pub options: Vec<Setting>,
}

/// An expression that is kept as text.
#[derive(Debug, Clone)]
pub struct Written {
    pub expr: Expr,
    pub text: Source,
}

/// A primary key, or with `references`, a foreign key. Neither is enforced.
#[derive(Debug, Clone)]
pub struct Key {
    pub name: Option<Ident>,
    pub columns: Vec<Ident>,
    pub references: Option<(Path, Vec<Ident>)>,
    pub at: Location,
}

#[derive(Debug, Clone)]
pub struct CreateView {
    pub name: Path,
    pub if_exists: IfExists,
    pub columns: Vec<(Ident, Vec<Setting>)>,
    pub options: Vec<Setting>,
    pub query: Box<Query>,
    /// Of the query.
    pub text: Source,
}

#[derive(Debug, Clone)]
pub struct CreateFunction {
    pub name: Path,
    pub if_exists: IfExists,
    pub temporary: bool,
    pub parameters: Vec<RoutineParameter>,
    pub returns: Option<TypeName>,
    pub options: Vec<Setting>,
    /// Without the parentheses around it.
    pub body: Written,
}

#[derive(Debug, Clone)]
pub struct CreateProcedure {
    pub name: Path,
    pub if_exists: IfExists,
    pub parameters: Vec<RoutineParameter>,
    pub options: Vec<Setting>,
    /// One block, whose text runs from BEGIN to END.
    pub body: Statement,
}

#[derive(Debug, Clone)]
pub struct RoutineParameter {
    pub name: Ident,
    /// None for ANY TYPE.
    pub ty: Option<TypeName>,
    /// Only a procedure's may be other than `In`.
    pub mode: ParameterMode,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParameterMode {
    In,
    Out,
    InOut,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ObjectKind {
    Schema,
    Table,
    ExternalTable,
    View,
    Function,
    Procedure,
}

#[derive(Debug, Clone)]
pub struct DropObject {
    pub kind: ObjectKind,
    pub name: Path,
    pub if_exists: bool,
    /// Only for a schema.
    pub cascade: bool,
}

/// Of a schema, which has only `SetOptions`; of a view, which also has `AlterColumn` with
/// `SetOptions`; or of a table.
#[derive(Debug, Clone)]
pub struct Alter {
    pub kind: ObjectKind,
    pub name: Path,
    pub if_exists: bool,
    pub actions: Vec<(AlterAction, Location)>,
}

#[derive(Debug, Clone)]
pub enum AlterAction {
    SetOptions(Vec<Setting>),
    RenameTo(Path),
    AddColumn { column: Box<ColumnDefinition>, if_not_exists: bool },
    DropColumn { name: Ident, if_exists: bool },
    RenameColumn { name: Ident, to: Ident, if_exists: bool },
    AlterColumn { name: Ident, if_exists: bool, change: ColumnChange },
    AddKey { key: Key, if_not_exists: bool },
    DropPrimaryKey { if_exists: bool },
    DropConstraint { name: Ident, if_exists: bool },
}

#[derive(Debug, Clone)]
pub enum ColumnChange {
    SetOptions(Vec<Setting>),
    SetDataType(TypeName),
    SetDefault(Written),
    DropDefault,
    DropNotNull,
}

#[derive(Debug, Clone)]
pub struct LoadData {
    pub table: Path,
    pub overwrite: bool,
    pub temporary: bool,
    pub layout: TableLayout,
    pub partitions: Option<LoadPartitions>,
    /// FROM FILES.
    pub files: Vec<Setting>,
}

/// `[OVERWRITE] PARTITIONS (column = value)`.
#[derive(Debug, Clone)]
pub struct LoadPartitions {
    pub overwrite: bool,
    pub column: Ident,
    pub value: Expr,
}

#[derive(Debug, Clone)]
pub struct ExportData {
    pub options: Vec<Setting>,
    pub query: Query,
}

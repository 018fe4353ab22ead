use super::{
    Aliased, Alter, CreateFunction, CreateProcedure, CreateSchema, CreateTable, CreateView,
    DropObject, ExportData, Expr, FromItem, Ident, LoadData, Location, Path, Query, Source,
    TypeName,
};

#[derive(Debug, Clone)]
pub struct Statement {
    pub kind: StatementKind,
    /// Without the closing semicolon.
    pub text: Source,
    pub at: Location,
    /// Just past its last character.
    pub end: Location,
}

#[derive(Debug, Clone)]
pub enum StatementKind {
    Query(Box<Query>),
    Dml(Box<Dml>),
    Definition(Box<Definition>),
    LoadData(Box<LoadData>),
    ExportData(Box<ExportData>),
    Transaction(TransactionControl),
    Script(Box<Scripting>),
}

#[derive(Debug, Clone)]
pub enum Definition {
    CreateSchema(CreateSchema),
    CreateTable(CreateTable),
    CreateView(CreateView),
    CreateFunction(CreateFunction),
    CreateProcedure(CreateProcedure),
    Alter(Alter),
    Drop(DropObject),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TransactionControl {
    Begin,
    Commit,
    Rollback,
}

/// A statement that changes the rows of `table`.
#[derive(Debug, Clone)]
pub struct Dml {
    pub table: Path,
    pub alias: Option<Ident>,
    pub kind: DmlKind,
    pub at: Location,
}

#[derive(Debug, Clone)]
pub enum DmlKind {
    /// Without a list, `columns` is empty.
    Insert {
        columns: Vec<Ident>,
        rows: InsertRows,
    },
    Update {
        assignments: Vec<Assignment>,
        from: Option<Box<FromItem>>,
        filter: Expr,
    },
    Delete {
        filter: Expr,
    },
    Merge {
        source: Box<FromItem>,
        on: Expr,
        clauses: Vec<MergeClause>,
    },
    Truncate,
}

#[derive(Debug, Clone)]
pub enum InsertRows {
    Values(Vec<ValuesRow>),
    Query(Box<Query>),
}

#[derive(Debug, Clone)]
pub struct ValuesRow {
    pub values: Vec<Expr>,
    pub at: Location,
}

#[derive(Debug, Clone)]
pub struct Assignment {
    /// A column, perhaps after the table's alias and before members of a STRUCT.
    pub target: Vec<Ident>,
    pub value: Expr,
}

#[derive(Debug, Clone)]
pub struct MergeClause {
    pub when: MergeWhen,
    pub condition: Option<Expr>,
    pub action: MergeAction,
    pub at: Location,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MergeWhen {
    Matched,
    NotMatchedByTarget,
    NotMatchedBySource,
}

#[derive(Debug, Clone)]
pub enum MergeAction {
    /// `INSERT ROW` has no `row`.
    Insert {
        columns: Vec<Ident>,
        row: Option<ValuesRow>,
    },
    Update(Vec<Assignment>),
    Delete,
}

/// The procedural language. The parser checks that DECLARE opens its block, that BREAK and
/// CONTINUE have something to leave, and that a bare RAISE stands in a handler.
#[derive(Debug, Clone)]
pub enum Scripting {
    /// Has a type, a default or both.
    Declare {
        names: Vec<Ident>,
        ty: Option<TypeName>,
        default: Option<Expr>,
    },
    Set {
        target: SetTarget,
        value: Expr,
    },
    /// `handler` follows EXCEPTION WHEN ERROR THEN.
    Block {
        label: Option<Ident>,
        body: Vec<Statement>,
        handler: Option<Vec<Statement>>,
    },
    /// IF, and CASE, which alone may have an operand.
    Branch {
        operand: Option<Expr>,
        branches: Vec<(Expr, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    Loop {
        label: Option<Ident>,
        kind: LoopKind,
        body: Vec<Statement>,
    },
    /// BREAK or LEAVE.
    Break(Option<Ident>),
    /// CONTINUE or ITERATE.
    Continue(Option<Ident>),
    /// With what follows USING MESSAGE =.
    Raise(Option<Expr>),
    Return,
    Call {
        procedure: Path,
        args: Vec<Expr>,
    },
    /// `text` is the condition as written.
    Assert {
        condition: Expr,
        text: Source,
        description: Option<String>,
    },
    ExecuteImmediate {
        sql: Expr,
        into: Vec<Ident>,
        using: Vec<Aliased>,
    },
}

#[derive(Debug, Clone)]
pub enum SetTarget {
    Variable(Ident),
    /// `SET (a, b) = ...`.
    Variables(Vec<Ident>),
    /// Without the `@@`.
    SystemVariable(Ident),
}

#[derive(Debug, Clone)]
pub enum LoopKind {
    Forever,
    While(Expr),
    /// REPEAT, which tests after each pass.
    Until(Expr),
    For {
        variable: Ident,
        rows: Box<Query>,
    },
}

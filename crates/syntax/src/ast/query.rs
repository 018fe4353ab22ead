use super::{Aliased, Expr, Ident, Location, Path, Window};

#[derive(Debug, Clone)]
pub struct Query {
    pub with: Option<With>,
    pub body: QueryBody,
    pub order_by: Vec<OrderItem>,
    pub limit: Option<Expr>,
    pub offset: Option<Expr>,
    pub at: Location,
}

impl Query {
    /// A query with no clause around its body.
    pub fn of(body: QueryBody, at: Location) -> Self {
        Self { with: None, body, order_by: Vec::new(), limit: None, offset: None, at }
    }
}

#[derive(Debug, Clone)]
pub struct With {
    pub recursive: bool,
    pub tables: Vec<(Ident, Query)>,
}

#[derive(Debug, Clone)]
pub enum QueryBody {
    Select(Box<Select>),
    /// A query in parentheses.
    Nested(Box<Query>),
    Set(SetOperation),
}

/// One operator between two or more inputs, applied from the left.
#[derive(Debug, Clone)]
pub struct SetOperation {
    pub op: SetOperator,
    pub distinct: bool,
    pub by_name: Option<ByName>,
    pub inputs: Vec<QueryBody>,
    /// Of the first operator.
    pub at: Location,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

impl SetOperator {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Union => "UNION",
            Self::Intersect => "INTERSECT",
            Self::Except => "EXCEPT",
        }
    }
}

/// BY NAME or CORRESPONDING.
#[derive(Debug, Clone)]
pub struct ByName {
    pub mode: ByNameMode,
    /// After ON or BY. Empty if there is no list.
    pub columns: Vec<Ident>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ByNameMode {
    /// Plain BY NAME, or STRICT CORRESPONDING.
    Strict,
    /// INNER, or plain CORRESPONDING.
    Inner,
    Left,
    Full,
}

#[derive(Debug, Clone, Default)]
pub struct Select {
    pub distinct: bool,
    pub select_as: Option<SelectAs>,
    pub items: Vec<SelectItem>,
    pub from: Option<FromItem>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    pub qualify: Option<Expr>,
    pub windows: Vec<(Ident, Window)>,
    pub at: Location,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SelectAs {
    Struct,
    Value,
}

#[derive(Debug, Clone)]
pub enum SelectItem {
    Expr(Aliased),
    Star(Star),
}

/// `*`, or `of.*`.
#[derive(Debug, Clone, Default)]
pub struct Star {
    pub of: Option<Expr>,
    pub except: Vec<Ident>,
    pub replace: Vec<(Expr, Ident)>,
    pub at: Location,
}

#[derive(Debug, Clone)]
pub enum GroupBy {
    All(Location),
    /// `GROUP BY ()` is one empty `GroupItem::Set`.
    Items(Vec<GroupItem>),
}

#[derive(Debug, Clone)]
pub enum GroupItem {
    Expr(Expr),
    /// `()`, or `(a, b)` inside GROUPING SETS.
    Set(Vec<Expr>, Location),
    /// Each element is one expression or a list in parentheses.
    Rollup(Vec<Vec<Expr>>, Location),
    Cube(Vec<Vec<Expr>>, Location),
    /// Of any items but itself.
    GroupingSets(Vec<GroupItem>, Location),
}

#[derive(Debug, Clone)]
pub struct OrderItem {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: Option<bool>,
}

#[derive(Debug, Clone)]
pub struct FromItem {
    pub kind: FromKind,
    /// Never on a join or a sample.
    pub alias: Option<Ident>,
    pub at: Location,
}

#[derive(Debug, Clone)]
pub enum FromKind {
    /// A table, a WITH name, or an array reached from an earlier item.
    Path {
        path: Path,
        as_of: Option<Box<Expr>>,
        with_offset: Option<WithOffset>,
    },
    Subquery(Box<Query>),
    Unnest {
        array: Box<Expr>,
        with_offset: Option<WithOffset>,
    },
    Join(Box<Join>),
    Pivot(Box<Pivot>),
    Unpivot(Box<Unpivot>),
    /// `TABLESAMPLE SYSTEM (percent PERCENT)`.
    Sample {
        input: Box<FromItem>,
        percent: Box<Expr>,
    },
}

#[derive(Debug, Clone)]
pub struct WithOffset {
    pub alias: Option<Ident>,
    pub at: Location,
}

#[derive(Debug, Clone)]
pub struct Join {
    pub kind: JoinKind,
    pub left: FromItem,
    pub right: FromItem,
    /// Never with a comma or CROSS. The others may lack one, which suits only an array.
    pub condition: Option<JoinCondition>,
    /// Of the comma or the first keyword.
    pub at: Location,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    Comma,
    Cross,
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Debug, Clone)]
pub enum JoinCondition {
    On(Expr),
    Using(Vec<Ident>),
}

/// `input PIVOT(aggregates FOR column IN (values))`.
#[derive(Debug, Clone)]
pub struct Pivot {
    pub input: FromItem,
    pub aggregates: Vec<Aliased>,
    pub column: Expr,
    pub values: Vec<Aliased>,
    pub at: Location,
}

/// `input UNPIVOT(value_columns FOR name_column IN (groups))`.
#[derive(Debug, Clone)]
pub struct Unpivot {
    pub input: FromItem,
    pub include_nulls: bool,
    pub value_columns: Vec<Ident>,
    pub name_column: Ident,
    pub groups: Vec<UnpivotGroup>,
    pub at: Location,
}

#[derive(Debug, Clone)]
pub struct UnpivotGroup {
    pub columns: Vec<Ident>,
    /// A string or integer literal.
    pub label: Option<Expr>,
}

use super::{Ident, Location, OrderItem, Path, Query, TypeName};

#[derive(Debug, Clone)]
pub struct Expr {
    pub kind: ExprKind,
    /// Where it starts.
    pub at: Location,
}

#[derive(Debug, Clone)]
pub enum ExprKind {
    Literal(Literal),
    /// `DATE '2024-01-31'`, `JSON '{}'`, `RANGE<DATE> '[..., ...)'`.
    TypedLiteral {
        ty: Box<TypeName>,
        text: String,
    },
    /// `INTERVAL value part [TO to]`.
    Interval {
        value: Box<Expr>,
        part: Ident,
        to: Option<Ident>,
    },
    Name(Ident),
    Field(Box<Expr>, Ident),
    NamedParameter(String),
    /// Counted from 0 over the whole script.
    PositionalParameter(usize),
    /// Without the `@@`. It takes every part that follows: `error.message`.
    SystemVariable(String),
    /// `DEFAULT`, only as a whole value in INSERT or UPDATE.
    Default,
    Unary(UnaryOp, Box<Expr>),
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// Two or more.
    And(Vec<Expr>),
    /// Two or more.
    Or(Vec<Expr>),
    Is {
        value: Box<Expr>,
        negated: bool,
        test: IsTest,
    },
    Between {
        value: Box<Expr>,
        negated: bool,
        low: Box<Expr>,
        high: Box<Expr>,
    },
    In {
        value: Box<Expr>,
        negated: bool,
        candidates: Candidates,
    },
    Like {
        value: Box<Expr>,
        negated: bool,
        pattern: Box<Expr>,
    },
    /// `LIKE ANY`, `LIKE SOME`, or with `all`, `LIKE ALL`.
    QuantifiedLike {
        value: Box<Expr>,
        negated: bool,
        all: bool,
        patterns: Candidates,
    },
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    Cast(Box<Cast>),
    /// `part` is a name, or a call such as `WEEK(MONDAY)`.
    Extract {
        part: Box<Expr>,
        from: Box<Expr>,
        time_zone: Option<Box<Expr>>,
    },
    /// `element` is the `T` of `ARRAY<T>[...]`.
    Array {
        element: Option<Box<TypeName>>,
        items: Vec<Expr>,
    },
    /// `STRUCT<...>(a, b)`, whose whole type is `ty`, or `STRUCT(a AS x, b)`.
    Struct {
        ty: Option<Box<TypeName>>,
        members: Vec<Aliased>,
    },
    /// `(a, b)`: a STRUCT of two or more members, which take no names.
    Tuple(Vec<Expr>),
    Subscript {
        value: Box<Expr>,
        kind: SubscriptKind,
        index: Box<Expr>,
    },
    Subquery(Box<Query>),
    ArraySubquery(Box<Query>),
    Exists(Box<Query>),
    /// `WITH(a AS x, body)`.
    With {
        variables: Vec<(Ident, Expr)>,
        body: Box<Expr>,
    },
    Call(Box<Call>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    /// As written and not checked for range: `12`, `-12`, `0x1F`, `-0x1F`.
    Integer(String),
    /// As written: `1.`, `.5`, `-1e3`.
    Float(String),
    String(String),
    Bytes(Vec<u8>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    BitNot,
    Not,
}

impl UnaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Plus => "+",
            Self::Minus => "-",
            Self::BitNot => "~",
            Self::Not => "NOT",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    Multiply,
    Divide,
    Concat,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitXor,
    BitOr,
    Eq,
    NotEq,
    Lt,
    LtEq,
    Gt,
    GtEq,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Concat => "||",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::BitAnd => "&",
            Self::BitXor => "^",
            Self::BitOr => "|",
            Self::Eq => "=",
            Self::NotEq => "!=",
            Self::Lt => "<",
            Self::LtEq => "<=",
            Self::Gt => ">",
            Self::GtEq => ">=",
        }
    }
}

#[derive(Debug, Clone)]
pub enum IsTest {
    Null,
    True,
    False,
    Unknown,
    DistinctFrom(Box<Expr>),
}

/// What stands right of IN or of a quantified LIKE.
#[derive(Debug, Clone)]
pub enum Candidates {
    List(Vec<Expr>),
    Query(Box<Query>),
    Unnest(Box<Expr>),
}

#[derive(Debug, Clone)]
pub struct Cast {
    pub value: Expr,
    pub to: TypeName,
    pub safe: bool,
    pub format: Option<Expr>,
    pub time_zone: Option<Expr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SubscriptKind {
    Plain,
    Offset,
    Ordinal,
    SafeOffset,
    SafeOrdinal,
}

#[derive(Debug, Clone)]
pub struct Aliased {
    pub expr: Expr,
    pub alias: Option<Ident>,
}

#[derive(Debug, Clone)]
pub struct Call {
    /// Without a leading `SAFE.`.
    pub name: Path,
    pub safe: bool,
    /// `COUNT(*)`, which has no arguments.
    pub star: bool,
    pub distinct: bool,
    pub args: Vec<Expr>,
    /// `name => value`. These follow the others.
    pub named_args: Vec<(Ident, Expr)>,
    pub nulls: Option<NullHandling>,
    pub having: Option<HavingExtreme>,
    pub order_by: Vec<OrderItem>,
    pub limit: Option<Expr>,
    pub over: Option<Window>,
}

impl Call {
    /// A call with nothing but positional arguments.
    pub fn plain(name: Path, args: Vec<Expr>) -> Self {
        Self {
            name,
            safe: false,
            star: false,
            distinct: false,
            args,
            named_args: Vec::new(),
            nulls: None,
            having: None,
            order_by: Vec::new(),
            limit: None,
            over: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NullHandling {
    Ignore,
    Respect,
}

/// `HAVING MAX expr` or `HAVING MIN expr`.
#[derive(Debug, Clone)]
pub struct HavingExtreme {
    pub max: bool,
    pub expr: Expr,
}

/// `OVER name` has only a `base`.
#[derive(Debug, Clone)]
pub struct Window {
    pub base: Option<Ident>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderItem>,
    pub frame: Option<Frame>,
    pub at: Location,
}

/// Without BETWEEN, `end` is the current row.
#[derive(Debug, Clone)]
pub struct Frame {
    pub unit: FrameUnit,
    pub start: FrameBound,
    pub end: FrameBound,
    pub at: Location,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FrameUnit {
    Rows,
    Range,
}

#[derive(Debug, Clone)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
    UnboundedFollowing,
}

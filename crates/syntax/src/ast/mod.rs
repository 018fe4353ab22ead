//! The syntax tree. Parentheses and words that change nothing leave no node.

mod definition;
mod expr;
mod query;
mod statement;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use definition::*;
pub use expr::*;
pub use query::*;
pub use statement::*;

/// A place in the text. Both count from 1, and columns count characters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}:{}]", self.line, self.column)
    }
}

/// A stretch of the text as it was written. Stretches of one script share its memory.
#[derive(Clone, Default)]
pub struct Source {
    pub(crate) script: Arc<str>,
    pub(crate) range: Range<usize>,
}

impl Source {
    pub fn as_str(&self) -> &str {
        &self.script[self.range.clone()]
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

#[derive(Debug, Clone)]
pub struct Ident {
    /// Without backticks and with escapes decoded.
    pub value: String,
    pub quoted: bool,
    pub at: Location,
}

impl Ident {
    pub fn new(value: impl Into<String>, at: Location) -> Self {
        Self { value: value.into(), quoted: false, at }
    }

    /// Whether this spells `name`, ignoring ASCII case.
    pub fn is(&self, name: &str) -> bool {
        self.value.eq_ignore_ascii_case(name)
    }
}

/// The name of a dataset, table or routine. It has at least one part.
///
/// It is split at every dot, so `` `p.d`.t `` has three parts, of which the first two are
/// `quoted`. Dashes and a closing `*` or `$partition` belong to their part.
#[derive(Debug, Clone)]
pub struct Path {
    pub parts: Vec<Ident>,
    /// Whether a dot stood inside backticks. Such a path cannot mean `alias.array_column`.
    pub has_quoted_dot: bool,
    pub at: Location,
}

impl Path {
    pub fn names(&self) -> Vec<&str> {
        self.parts.iter().map(|part| part.value.as_str()).collect()
    }

    pub fn last(&self) -> &Ident {
        &self.parts[self.parts.len() - 1]
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.names().join("."))
    }
}

#[derive(Debug, Clone)]
pub struct TypeName {
    pub kind: TypeKind,
    /// The numbers in `STRING(10)` or `NUMERIC(5, 2)`.
    pub parameters: Vec<u64>,
    /// What follows COLLATE.
    pub collation: Option<String>,
    pub at: Location,
}

#[derive(Debug, Clone)]
pub enum TypeKind {
    /// In upper case, and not checked: `INT64`, `DECIMAL`, `INTERVAL`.
    Named(String),
    Array(Box<TypeMember>),
    Range(Box<TypeName>),
    Struct(Vec<TypeMember>),
}

/// A member of a STRUCT, or the element of an ARRAY, which has no name.
#[derive(Debug, Clone)]
pub struct TypeMember {
    pub name: Option<Ident>,
    pub ty: TypeName,
    /// Only in a column's definition.
    pub not_null: bool,
    /// Only in a column's definition.
    pub options: Vec<Setting>,
}

/// `name = value`, in OPTIONS or FROM FILES.
#[derive(Debug, Clone)]
pub struct Setting {
    pub name: Ident,
    pub value: Expr,
}

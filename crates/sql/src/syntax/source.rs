//! Places in the query, for error messages. sqlparser's tree records where names and literals
//! stand, but not keywords or punctuation, so those are looked up among the tokens.

use loadbay_schema::Result;
use sqlparser::ast::{CastKind, Expr, Spanned};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan};

use crate::error::unsupported;

pub(crate) struct Source {
    /// Without whitespace, and ending with `EOF`.
    pub(super) tokens: Vec<TokenWithSpan>,
    question_marks: Vec<Location>,
}

impl Source {
    pub(super) fn new(tokens: &[TokenWithSpan]) -> Self {
        let tokens = tokens.iter().filter(|token| !matches!(token.token, Token::Whitespace(_)));
        let marks = tokens
            .clone()
            .filter(|it| matches!(&it.token, Token::Placeholder(text) if text == "?"));
        Self {
            question_marks: marks.map(|it| it.span.start).collect(),
            tokens: tokens.cloned().collect(),
        }
    }

    pub(crate) fn question_marks_before(&self, at: Location) -> usize {
        self.question_marks.partition_point(|&mark| mark < at)
    }

    fn split(&self, at: Location) -> (&[TokenWithSpan], &[TokenWithSpan]) {
        self.tokens.split_at(self.tokens.partition_point(|token| token.span.start < at))
    }

    pub(super) fn token_at(&self, at: Location) -> &Token {
        self.split(at).1.first().map_or(&Token::EOF, |token| &token.token)
    }

    /// The first `text` from `at` on, or else the first token there.
    pub(crate) fn find(&self, text: &str, at: Location) -> Location {
        let following = self.split(at).1;
        let found = following.iter().find(|token| reads(token, text)).or(following.first());
        found.map_or(at, |token| token.span.start)
    }

    /// The last `text` before `at`. For a node that has no place of its own, the first of all.
    pub(crate) fn find_before(&self, text: &str, at: Location) -> Location {
        let found = self.split(at).0.iter().rfind(|token| reads(token, text));
        found.map_or_else(|| self.find(text, at), |token| token.span.start)
    }

    /// Refuses the first of `clauses` that is present, at its first word after `start`.
    pub(crate) fn refuse(
        &self,
        start: impl FnOnce() -> Location,
        clauses: &[(bool, &str)],
    ) -> Result<()> {
        let Some((_, name)) = clauses.iter().find(|(present, _)| *present) else { return Ok(()) };
        let word = name.split(' ').next().unwrap_or(name);
        Err(unsupported(self.find(word, start()), name))
    }

    /// Where `expr` begins.
    pub(crate) fn start(&self, mut expr: &Expr) -> Location {
        while let Some(left) = left_operand(expr) {
            expr = left;
        }
        let before = |text: &str, inner: &Expr| self.find_before(text, self.start(inner));
        let opener = match expr {
            Expr::Nested(inner) => return before("(", inner),
            Expr::UnaryOp { op, expr } => return before(&op.to_string(), expr),
            Expr::Cast { kind: CastKind::SafeCast, expr, .. } => return before("SAFE_CAST", expr),
            Expr::Cast { expr, .. } => return before("CAST", expr),
            Expr::Extract { expr, .. } => return before("EXTRACT", expr),
            Expr::TypedString(literal) => &literal.data_type.to_string(),
            Expr::Interval(_) => "INTERVAL",
            Expr::Array(_) => "[",
            Expr::Exists { .. } => "EXISTS",
            Expr::Rollup(_) => "ROLLUP",
            Expr::Cube(_) => "CUBE",
            Expr::GroupingSets(_) => "GROUPING",
            Expr::Subquery(_) | Expr::Tuple(_) => "(",
            _ => return self.find("", expr.span().start),
        };
        self.find_before(opener, expr.span().start)
    }
}

fn reads(token: &TokenWithSpan, text: &str) -> bool {
    token.token.to_string().eq_ignore_ascii_case(text)
}

/// What stands left of a binary operator or of any kind of comparison.
pub(crate) fn left_operand(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::BinaryOp { left, .. }
        | Expr::IsNull(left)
        | Expr::IsNotNull(left)
        | Expr::IsTrue(left)
        | Expr::IsNotTrue(left)
        | Expr::IsFalse(left)
        | Expr::IsNotFalse(left)
        | Expr::IsUnknown(left)
        | Expr::IsNotUnknown(left)
        | Expr::IsDistinctFrom(left, _)
        | Expr::IsNotDistinctFrom(left, _)
        | Expr::In { expr: left, .. }
        | Expr::Between { expr: left, .. }
        | Expr::Like { expr: left, .. } => Some(left),
        _ => None,
    }
}

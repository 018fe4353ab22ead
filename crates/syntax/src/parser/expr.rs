//! Operators, by precedence climbing.

use loadbay_schema::Result;

use super::Parser;
use crate::ast::{
    Aliased, BinaryOp, Candidates, Expr, ExprKind, IsTest, Literal, SubscriptKind, UnaryOp,
};
use crate::error::syntax_error;
use crate::lexer::TokenKind;

/// From loosest to tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Lowest,
    Or,
    And,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
}

impl Parser {
    pub(crate) fn expr(&mut self) -> Result<Expr> {
        self.expr_above(Precedence::Lowest)
    }

    pub(super) fn boxed_expr(&mut self) -> Result<Box<Expr>> {
        self.expr().map(Box::new)
    }

    /// An expression that stops at any comparison.
    pub(super) fn comparand(&mut self) -> Result<Expr> {
        self.expr_above(Precedence::Comparison)
    }

    pub(super) fn aliased(&mut self) -> Result<Aliased> {
        Ok(Aliased { expr: self.expr()?, alias: self.alias()? })
    }

    /// An expression whose alias needs AS.
    pub(super) fn explicitly_aliased(&mut self) -> Result<Aliased> {
        Ok(Aliased { expr: self.expr()?, alias: self.after("AS", Self::ident)? })
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn expr_above(&mut self, floor: Precedence) -> Result<Expr> {
        self.nested(|parser| {
            let at = parser.here();
            let mut left = parser.prefixed()?;
            let mut compared = false;
            while let Some((precedence, op)) = parser.infix().filter(|(it, _)| *it > floor) {
                if precedence == Precedence::Comparison && compared {
                    let message = "Expression to the left of comparison must be parenthesized";
                    return Err(syntax_error(parser.here(), message));
                }
                compared = precedence == Precedence::Comparison;
                parser.push_down()?;
                let kind = match (precedence, op) {
                    (_, Some(op)) => {
                        parser.advance();
                        let right = Box::new(parser.expr_above(precedence)?);
                        ExprKind::Binary { op, left: Box::new(left), right }
                    }
                    (Precedence::Or, _) => ExprKind::Or(parser.terms(left, "OR", precedence)?),
                    (Precedence::And, _) => ExprKind::And(parser.terms(left, "AND", precedence)?),
                    _ => parser.predicate(Box::new(left))?,
                };
                left = Expr { kind, at };
            }
            Ok(left)
        })
    }

    /// The operator that comes next. Those spelled with words have no `BinaryOp`.
    fn infix(&self) -> Option<(Precedence, Option<BinaryOp>)> {
        let (precedence, op) = match self.text(0) {
            "*" => (Precedence::Product, BinaryOp::Multiply),
            "/" => (Precedence::Product, BinaryOp::Divide),
            "||" => (Precedence::Product, BinaryOp::Concat),
            "+" => (Precedence::Sum, BinaryOp::Add),
            "-" => (Precedence::Sum, BinaryOp::Subtract),
            "<<" => (Precedence::Shift, BinaryOp::ShiftLeft),
            ">>" => (Precedence::Shift, BinaryOp::ShiftRight),
            "&" => (Precedence::BitAnd, BinaryOp::BitAnd),
            "^" => (Precedence::BitXor, BinaryOp::BitXor),
            "|" => (Precedence::BitOr, BinaryOp::BitOr),
            "=" => (Precedence::Comparison, BinaryOp::Eq),
            "!=" | "<>" => (Precedence::Comparison, BinaryOp::NotEq),
            "<" => (Precedence::Comparison, BinaryOp::Lt),
            "<=" => (Precedence::Comparison, BinaryOp::LtEq),
            ">" => (Precedence::Comparison, BinaryOp::Gt),
            ">=" => (Precedence::Comparison, BinaryOp::GtEq),
            _ if *self.kind(0) != TokenKind::Reserved => return None,
            _ if self.at("OR") => return Some((Precedence::Or, None)),
            _ if self.at("AND") => return Some((Precedence::And, None)),
            _ => {
                let words = ["IS", "IN", "LIKE", "BETWEEN", "NOT IN", "NOT LIKE", "NOT BETWEEN"];
                return self.at_any(&words).then_some((Precedence::Comparison, None));
            }
        };
        Some((precedence, Some(op)))
    }

    fn terms(&mut self, first: Expr, word: &str, precedence: Precedence) -> Result<Vec<Expr>> {
        let mut terms = vec![first];
        while self.eat(word) {
            terms.push(self.expr_above(precedence)?);
        }
        Ok(terms)
    }

    /// IS, BETWEEN, IN or LIKE.
    fn predicate(&mut self, value: Box<Expr>) -> Result<ExprKind> {
        if self.eat("IS") {
            return Ok(ExprKind::Is { value, negated: self.eat("NOT"), test: self.is_test()? });
        }
        let negated = self.eat("NOT");
        if self.eat("BETWEEN") {
            let low = Box::new(self.comparand()?);
            self.expect("AND")?;
            return Ok(ExprKind::Between { value, negated, low, high: self.comparand()?.into() });
        }
        if self.eat("IN") {
            return Ok(ExprKind::In { value, negated, candidates: self.candidates()? });
        }
        self.expect("LIKE")?;
        Ok(match self.choose(&[("ALL", true), ("ANY", false), ("SOME", false)]) {
            Some(all) => {
                ExprKind::QuantifiedLike { value, negated, all, patterns: self.candidates()? }
            }
            None => ExprKind::Like { value, negated, pattern: self.comparand()?.into() },
        })
    }

    fn is_test(&mut self) -> Result<IsTest> {
        Ok(if self.eat("NULL") {
            IsTest::Null
        } else if self.eat("TRUE") {
            IsTest::True
        } else if self.eat("FALSE") {
            IsTest::False
        } else if self.eat("UNKNOWN") {
            IsTest::Unknown
        } else if self.eat("DISTINCT FROM") {
            IsTest::DistinctFrom(self.comparand()?.into())
        } else {
            return Err(self.expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM"));
        })
    }

    fn candidates(&mut self) -> Result<Candidates> {
        if self.eat("UNNEST") {
            self.parenthesized(Self::boxed_expr).map(Candidates::Unnest)
        } else if self.at_subquery() {
            self.subquery().map(Candidates::Query)
        } else {
            self.parenthesized_list(Self::expr).map(Candidates::List)
        }
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let at = self.here();
        let (op, floor) = match self.text(0) {
            "+" => (UnaryOp::Plus, Precedence::Product),
            "-" => (UnaryOp::Minus, Precedence::Product),
            "~" => (UnaryOp::BitNot, Precedence::Product),
            _ if self.at("NOT") => (UnaryOp::Not, Precedence::And),
            _ => return self.postfixed(),
        };
        self.advance();
        // The smallest INT64 can only be written with its sign.
        let kind = match self.number("-").filter(|_| op == UnaryOp::Minus) {
            Some(literal) => {
                self.advance();
                ExprKind::Literal(literal)
            }
            None => ExprKind::Unary(op, self.expr_above(floor)?.into()),
        };
        Ok(Expr { kind, at })
    }

    /// The number that comes next, if one does.
    pub(super) fn number(&self, sign: &str) -> Option<Literal> {
        match self.kind(0) {
            TokenKind::Integer => Some(Literal::Integer([sign, self.text(0)].concat())),
            TokenKind::Float => Some(Literal::Float([sign, self.text(0)].concat())),
            _ => None,
        }
    }

    /// An operand with its fields, subscripts and chained calls.
    fn postfixed(&mut self) -> Result<Expr> {
        let at = self.here();
        let mut value = self.operand()?;
        loop {
            let kind = if self.eat("[") {
                self.push_down()?;
                self.subscript(Box::new(value))?
            } else if !self.at(". *") && self.eat(".") {
                self.push_down()?;
                if self.at("(") || self.sees(1, "(") {
                    self.chained_call(value)?
                } else {
                    ExprKind::Field(Box::new(value), self.word()?)
                }
            } else {
                return Ok(value);
            };
            value = Expr { kind, at };
        }
    }

    fn subscript(&mut self, value: Box<Expr>) -> Result<ExprKind> {
        let wrapper = self.choose(&[
            ("OFFSET (", SubscriptKind::Offset),
            ("ORDINAL (", SubscriptKind::Ordinal),
            ("SAFE_OFFSET (", SubscriptKind::SafeOffset),
            ("SAFE_ORDINAL (", SubscriptKind::SafeOrdinal),
        ]);
        let index = self.boxed_expr()?;
        self.expect(if wrapper.is_some() { ") ]" } else { "]" })?;
        Ok(ExprKind::Subscript { value, kind: wrapper.unwrap_or(SubscriptKind::Plain), index })
    }
}

//! Expressions that no operator splits.

use loadbay_schema::Result;

use super::Parser;
use crate::ast::{Cast, Expr, ExprKind, Literal};
use crate::lexer::TokenKind;

const LITERAL_TYPES: [&str; 9] = [
    "BIGDECIMAL",
    "BIGNUMERIC",
    "DATE",
    "DATETIME",
    "DECIMAL",
    "JSON",
    "NUMERIC",
    "TIME",
    "TIMESTAMP",
];

impl Parser {
    pub(super) fn operand(&mut self) -> Result<Expr> {
        let at = self.here();
        let kind = if let Some(literal) = self.literal() {
            self.advance();
            ExprKind::Literal(literal)
        } else if self.at_subquery() {
            ExprKind::Subquery(self.subquery()?)
        } else if self.at("(") {
            match <[Expr; 1]>::try_from(self.parenthesized_list(Self::expr)?) {
                Ok([inner]) => return Ok(inner),
                Err(members) => ExprKind::Tuple(members),
            }
        } else if self.eat_any(&["[", "ARRAY ["]) {
            ExprKind::Array { element: None, items: self.list_until("]", Self::expr)? }
        } else if self.eat("?") {
            self.positional_parameters += 1;
            ExprKind::PositionalParameter(self.positional_parameters - 1)
        } else if self.eat("@") {
            ExprKind::NamedParameter(self.word()?.value)
        } else if self.eat("@@") {
            ExprKind::SystemVariable(self.system_variable()?)
        } else {
            self.worded_operand()?
        };
        Ok(Expr { kind, at })
    }

    fn literal(&self) -> Option<Literal> {
        match self.kind(0) {
            TokenKind::String(text) => Some(Literal::String(text.clone())),
            TokenKind::Bytes(bytes) => Some(Literal::Bytes(bytes.clone())),
            TokenKind::Reserved if self.at("NULL") => Some(Literal::Null),
            TokenKind::Reserved if self.at("TRUE") => Some(Literal::Bool(true)),
            TokenKind::Reserved if self.at("FALSE") => Some(Literal::Bool(false)),
            _ => self.number(""),
        }
    }

    /// What follows `@@`.
    pub(super) fn system_variable(&mut self) -> Result<String> {
        let first = self.word()?;
        let parts: Vec<_> = self.dotted(first)?.into_iter().map(|part| part.value).collect();
        Ok(parts.join("."))
    }

    fn worded_operand(&mut self) -> Result<ExprKind> {
        let before_string = matches!(self.kind(1), TokenKind::String(_));
        if (before_string && self.at_any(&LITERAL_TYPES)) || self.at("RANGE <") {
            Ok(ExprKind::TypedLiteral { ty: self.type_name()?.into(), text: self.string()? })
        } else if let Some(safe) = self.choose(&[("CAST (", false), ("SAFE_CAST (", true)]) {
            self.cast(safe)
        } else if self.at_call() {
            self.call()
        } else if self.sees_ident(0) {
            self.ident().map(ExprKind::Name)
        } else if self.eat("CASE") {
            self.case()
        } else if self.eat("INTERVAL") {
            let (value, part) = (self.boxed_expr()?, self.ident()?);
            Ok(ExprKind::Interval { value, part, to: self.after("TO", Self::ident)? })
        } else if self.eat("EXTRACT") {
            self.parenthesized(Self::extract)
        } else if self.eat("EXISTS") {
            self.subquery().map(ExprKind::Exists)
        } else if self.eat("ARRAY") {
            self.array()
        } else if self.at("STRUCT") {
            self.structure()
        } else if self.eat("WITH (") {
            self.with_expression()
        } else {
            Err(self.expected("an expression"))
        }
    }

    fn cast(&mut self, safe: bool) -> Result<ExprKind> {
        let value = self.expr()?;
        self.expect("AS")?;
        let to = self.type_name()?;
        let format = self.after("FORMAT", Self::expr)?;
        let time_zone = match format {
            Some(_) => self.after("AT TIME ZONE", Self::expr)?,
            None => None,
        };
        self.expect(")")?;
        Ok(ExprKind::Cast(Box::new(Cast { value, to, safe, format, time_zone })))
    }

    fn case(&mut self) -> Result<ExprKind> {
        let operand = (!self.at("WHEN")).then(|| self.boxed_expr()).transpose()?;
        let branches = self.when_branches(Self::expr)?;
        let otherwise = self.after("ELSE", Self::boxed_expr)?;
        self.expect("END")?;
        Ok(ExprKind::Case { operand, branches, otherwise })
    }

    /// `WHEN expr THEN outcome`, once or more.
    pub(super) fn when_branches<T>(
        &mut self,
        outcome: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<(Expr, T)>> {
        self.expect("WHEN")?;
        self.branches("WHEN", outcome)
    }

    /// `expr THEN outcome`, and again after each `separator`.
    pub(super) fn branches<T>(
        &mut self,
        separator: &str,
        outcome: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<(Expr, T)>> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat(separator) {
            let condition = self.expr()?;
            self.expect("THEN")?;
            branches.push((condition, outcome(self)?));
        }
        Ok(branches)
    }

    fn extract(&mut self) -> Result<ExprKind> {
        let part = self.boxed_expr()?;
        self.expect("FROM")?;
        let from = self.boxed_expr()?;
        let time_zone = self.after("AT TIME ZONE", Self::boxed_expr)?;
        Ok(ExprKind::Extract { part, from, time_zone })
    }

    fn array(&mut self) -> Result<ExprKind> {
        if self.at("(") {
            return self.subquery().map(ExprKind::ArraySubquery);
        }
        let element = Some(self.angled(Self::type_name)?.into());
        self.expect("[")?;
        Ok(ExprKind::Array { element, items: self.list_until("]", Self::expr)? })
    }

    fn structure(&mut self) -> Result<ExprKind> {
        let mut ty = None;
        if !self.eat("STRUCT (") {
            ty = Some(self.type_name()?.into());
            self.expect("(")?;
        }
        Ok(ExprKind::Struct { ty, members: self.list_until(")", Self::explicitly_aliased)? })
    }

    fn with_expression(&mut self) -> Result<ExprKind> {
        let mut variables = Vec::new();
        while variables.is_empty() || self.sees(1, "AS") {
            let name = self.ident()?;
            self.expect("AS")?;
            variables.push((name, self.expr()?));
            self.expect(",")?;
        }
        let body = self.boxed_expr()?;
        self.expect(")")?;
        Ok(ExprKind::With { variables, body })
    }
}

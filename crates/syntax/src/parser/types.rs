//! Type names.

use loadbay_schema::Result;

use super::Parser;
use crate::ast::{Ident, TypeKind, TypeMember, TypeName};

/// Only in a column's type may members be NOT NULL and have OPTIONS.
#[derive(Clone, Copy, PartialEq)]
enum Usage {
    Value,
    Column,
}

impl Parser {
    pub(crate) fn type_name(&mut self) -> Result<TypeName> {
        self.type_for(Usage::Value)
    }

    pub(super) fn column_type(&mut self) -> Result<TypeName> {
        self.type_for(Usage::Column)
    }

    fn type_for(&mut self, usage: Usage) -> Result<TypeName> {
        let at = self.here();
        let kind = self.nested(|parser| parser.type_kind(usage))?;
        let parameters = match kind {
            TypeKind::Named(_) if self.at("(") => self.parenthesized_list(Self::type_parameter)?,
            _ => Vec::new(),
        };
        let collation = self.after("COLLATE", Self::string)?;
        Ok(TypeName { kind, parameters, collation, at })
    }

    fn type_kind(&mut self, usage: Usage) -> Result<TypeKind> {
        Ok(if self.eat("ARRAY") {
            TypeKind::Array(Box::new(self.angled(|parser| parser.type_member(None, usage))?))
        } else if self.eat("RANGE") {
            TypeKind::Range(Box::new(self.angled(Self::type_name)?))
        } else if self.eat_any(&["STRUCT <>", "STRUCT < >"]) {
            TypeKind::Struct(Vec::new())
        } else if self.eat("STRUCT") {
            TypeKind::Struct(self.angled(|parser| parser.list(|it| it.struct_member(usage)))?)
        } else if self.sees_type(0) {
            self.refuse(&[("TABLE <", "A table parameter")])?;
            TypeKind::Named(self.word()?.value.to_ascii_uppercase())
        } else {
            return Err(self.expected("a type"));
        })
    }

    fn sees_type(&self, ahead: usize) -> bool {
        self.sees_ident(ahead)
            || ["ARRAY", "INTERVAL", "RANGE", "STRUCT"].iter().any(|word| self.sees(ahead, word))
    }

    fn struct_member(&mut self, usage: Usage) -> Result<TypeMember> {
        let name = self.sees_type(1).then(|| self.ident()).transpose()?;
        self.type_member(name, usage)
    }

    fn type_member(&mut self, name: Option<Ident>, usage: Usage) -> Result<TypeMember> {
        let ty = self.type_for(usage)?;
        let (not_null, options) = match usage {
            Usage::Column => (self.eat("NOT NULL"), self.options()?),
            Usage::Value => (false, Vec::new()),
        };
        Ok(TypeMember { name, ty, not_null, options })
    }

    fn type_parameter(&mut self) -> Result<u64> {
        let number = self.text(0).parse().map_err(|_| self.expected("an integer literal"))?;
        self.advance();
        Ok(number)
    }

    pub(super) fn angled<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("<")?;
        let inner = rule(self)?;
        if self.at(">>") {
            // It closes two types. Leave the second half for the outer one.
            let token = &mut self.tokens[self.position];
            token.range.start += 1;
            token.at.column += 1;
        } else {
            self.expect(">")?;
        }
        Ok(inner)
    }
}

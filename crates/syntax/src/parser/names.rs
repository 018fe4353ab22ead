//! Identifiers, aliases and paths.

use loadbay_schema::Result;

use super::Parser;
use crate::ast::{Ident, Path};
use crate::lexer::TokenKind;

impl Parser {
    pub(super) fn sees_ident(&self, ahead: usize) -> bool {
        matches!(self.kind(ahead), TokenKind::Word | TokenKind::QuotedName(_))
    }

    pub(super) fn sees_word(&self, ahead: usize) -> bool {
        self.sees_ident(ahead) || *self.kind(ahead) == TokenKind::Reserved
    }

    pub(super) fn ident(&mut self) -> Result<Ident> {
        if self.sees_ident(0) { self.word() } else { Err(self.expected("an identifier")) }
    }

    pub(super) fn optional_ident(&mut self) -> Result<Option<Ident>> {
        self.sees_ident(0).then(|| self.word()).transpose()
    }

    /// An identifier where reserved words are names too, as after a dot.
    pub(super) fn word(&mut self) -> Result<Ident> {
        let at = self.here();
        let ident = match self.kind(0) {
            TokenKind::Word | TokenKind::Reserved => Ident::new(self.text(0), at),
            TokenKind::QuotedName(name) => Ident { value: name.clone(), quoted: true, at },
            _ => return Err(self.expected("an identifier")),
        };
        self.advance();
        Ok(ident)
    }

    /// `(a, b)`.
    pub(super) fn ident_list(&mut self) -> Result<Vec<Ident>> {
        self.parenthesized_list(Self::ident)
    }

    /// `first.b.c`.
    pub(super) fn dotted(&mut self, first: Ident) -> Result<Vec<Ident>> {
        let mut parts = vec![first];
        while self.eat(".") {
            parts.push(self.word()?);
        }
        Ok(parts)
    }

    /// `[[AS] alias]`.
    pub(super) fn alias(&mut self) -> Result<Option<Ident>> {
        if self.eat("AS") { self.ident().map(Some) } else { self.optional_ident() }
    }

    pub(super) fn string(&mut self) -> Result<String> {
        let TokenKind::String(text) = self.kind(0).clone() else {
            return Err(self.expected("a string literal"));
        };
        self.advance();
        Ok(text)
    }

    /// The name of a dataset, table or routine, where it is not part of an expression.
    pub(super) fn path(&mut self) -> Result<Path> {
        let mut parts = Vec::new();
        let mut part = self.ident()?;
        loop {
            self.glue(&mut part);
            // The lexer takes the dot of `project-1.` for a decimal point.
            let ends_in_dot = !part.quoted && part.value.ends_with('.');
            part.value.truncate(part.value.len() - usize::from(ends_in_dot));
            parts.push(part);
            if !ends_in_dot && !self.eat(".") {
                return Ok(split_at_dots(parts));
            }
            part = if self.at("*") { Ident::new("", self.here()) } else { self.word()? };
        }
    }

    /// Extends an unquoted part by the `-name`, `$partition` and `*` that touch it.
    fn glue(&mut self, part: &mut Ident) {
        while !part.quoted && !part.value.ends_with(['.', '*']) {
            let touches = |ahead: usize| {
                self.tokens[self.position + ahead - 1].range.end == self.token(ahead).range.start
            };
            let continues = matches!(
                self.kind(1),
                TokenKind::Word | TokenKind::Reserved | TokenKind::Integer | TokenKind::Float
            );
            let count = match self.text(0) {
                "*" if touches(0) || part.value.is_empty() => 1,
                "-" | "$" if continues && touches(0) && touches(1) => 2,
                _ => return,
            };
            for _ in 0..count {
                part.value.push_str(self.text(0));
                self.advance();
            }
        }
    }
}

/// The path of `written`, which is not empty.
pub(super) fn split_at_dots(written: Vec<Ident>) -> Path {
    let split = written.iter().flat_map(|ident| {
        ident.value.split('.').map(|name| Ident { value: name.to_owned(), ..*ident })
    });
    let parts: Vec<_> = split.collect();
    Path { has_quoted_dot: parts.len() > written.len(), at: written[0].at, parts }
}

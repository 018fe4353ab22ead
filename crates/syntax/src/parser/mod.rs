//! A recursive-descent parser that never backtracks. This file moves through the tokens; the
//! others hold the grammar.
//!
//! A *phrase* is keywords and symbols with spaces between them, such as `GROUP BY (`.

mod alter;
mod call;
mod create;
mod dml;
mod expr;
mod from;
mod names;
mod operand;
mod query;
mod refusals;
mod script;
mod table;
mod types;

use std::fmt::Display;
use std::mem;
use std::sync::Arc;

use loadbay_schema::{Error, Result};

use crate::ast::{Location, Source};
use crate::error::{syntax_error, unsupported};
use crate::lexer::{Token, TokenKind, tokenize};

/// BigQuery's limit on a query's length.
const MAX_CHARS: usize = 1024 * 1024;
/// How deeply expressions, queries, types and blocks nest. Each link of a chain such as
/// `a + b + c` is a level, except in a chain of ANDs, ORs or set operations.
pub const MAX_DEPTH: usize = 500;
/// Ample for one level of the grammar in an unoptimised build.
const STACK_RESERVE: usize = 256 * 1024;

pub fn too_deep(at: Location) -> Error {
    unsupported(at, format_args!("Nesting more than {MAX_DEPTH} levels deep"))
}

pub(crate) struct Parser {
    sql: Arc<str>,
    tokens: Vec<Token>,
    position: usize,
    /// By token: whether it is a parenthesis around a query.
    opens_query: Vec<bool>,
    depth: usize,
    /// How deep the tree reaches in what the current level has read so far.
    deepest: usize,
    positional_parameters: usize,
    enclosing: Vec<script::Enclosure>,
}

impl Parser {
    pub(crate) fn new(sql: &str) -> Result<Self> {
        if sql.chars().nth(MAX_CHARS).is_some() {
            return Err(Error::invalid_query(
                "The query is too large. The maximum standard SQL query length is 1024.00K \
                 characters, including comments and white space characters.",
            ));
        }
        let mut parser = Self {
            sql: sql.into(),
            tokens: tokenize(sql),
            position: 0,
            opens_query: Vec::new(),
            depth: 0,
            deepest: 0,
            positional_parameters: 0,
            enclosing: Vec::new(),
        };
        parser.opens_query = parser.find_parenthesized_queries();
        Ok(parser)
    }

    /// Reads all of the text as `rule`.
    pub(crate) fn whole<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let parsed = rule(self)?;
        if self.at_end() { Ok(parsed) } else { Err(self.expected("end of input")) }
    }

    /// Whether nothing is left, or only an open comment or string.
    pub(crate) fn ran_out(&self) -> bool {
        matches!(self.kind(0), TokenKind::End | TokenKind::Invalid { awaits_more: true, .. })
    }

    fn token(&self, ahead: usize) -> &Token {
        &self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    fn kind(&self, ahead: usize) -> &TokenKind {
        &self.token(ahead).kind
    }

    /// A token as written. Quoted ones keep their quotes, so they never read as keywords.
    fn text(&self, ahead: usize) -> &str {
        &self.sql[self.token(ahead).range.clone()]
    }

    fn here(&self) -> Location {
        self.token(0).at
    }

    fn previous(&self) -> &Token {
        &self.tokens[self.position.saturating_sub(1)]
    }

    fn advance(&mut self) {
        self.position += 1;
    }

    fn at_end(&self) -> bool {
        *self.kind(0) == TokenKind::End
    }

    fn sees(&self, ahead: usize, phrase: &str) -> bool {
        let words = phrase.as_bytes().split(|&byte| byte == b' ');
        (ahead..).zip(words).all(|(n, word)| self.text(n).as_bytes().eq_ignore_ascii_case(word))
    }

    fn at(&self, phrase: &str) -> bool {
        self.sees(0, phrase)
    }

    fn at_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.at(phrase))
    }

    pub(crate) fn eat(&mut self, phrase: &str) -> bool {
        let found = self.at(phrase);
        if found {
            self.position += phrase.split(' ').count();
        }
        found
    }

    fn eat_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    /// Takes the first phrase of `choices` that comes next, and gives what it stands for.
    fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|&(_, meaning)| meaning)
    }

    fn expect(&mut self, phrase: &str) -> Result<()> {
        for word in phrase.split(' ') {
            if !self.eat(word) {
                return Err(match word.starts_with(char::is_alphabetic) {
                    true => self.expected(format_args!("keyword {word}")),
                    false => self.expected(format_args!("\"{word}\"")),
                });
            }
        }
        Ok(())
    }

    /// `rule`, if `phrase` comes next.
    fn after<T>(
        &mut self,
        phrase: &str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.eat(phrase).then(|| rule(self)).transpose()
    }

    /// One `item` or more, with commas between them.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list that follows `phrase`, or else nothing.
    fn list_after<T>(
        &mut self,
        phrase: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        if self.eat(phrase) { self.list(item) } else { Ok(Vec::new()) }
    }

    /// A list that may be empty, and the symbol that closes it.
    fn list_until<T>(
        &mut self,
        close: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let items = if self.at(close) { Vec::new() } else { self.list(item)? };
        self.expect(close)?;
        Ok(items)
    }

    fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inner = rule(self)?;
        self.expect(")")?;
        Ok(inner)
    }

    fn parenthesized_list<T>(
        &mut self,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.parenthesized(|parser| parser.list(item))
    }

    /// `rule`, and the text that it read.
    fn with_source<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Source)> {
        let start = self.token(0).range.start;
        let parsed = rule(self)?;
        Ok((parsed, Source { script: self.sql.clone(), range: start..self.previous().range.end }))
    }

    /// Reads `rule` one level further down. All recursion passes through here.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = mem::replace(&mut self.deepest, self.depth);
        self.push_down()?;
        self.depth += 1;
        let parsed = stacker::maybe_grow(STACK_RESERVE, 8 * STACK_RESERVE, || rule(self));
        self.depth -= 1;
        self.deepest = self.deepest.max(outer);
        parsed
    }

    /// Notes that what this level has read so far becomes the child of a new node.
    fn push_down(&mut self) -> Result<()> {
        self.deepest += 1;
        if self.deepest > MAX_DEPTH { Err(too_deep(self.here())) } else { Ok(()) }
    }

    /// The error for a next token that is not `wanted`.
    fn expected(&self, wanted: impl Display) -> Error {
        if let Some(refusal) = self.refusal() {
            return refusal;
        }
        let found = match self.kind(0) {
            TokenKind::Invalid { cause, .. } => return syntax_error(self.here(), cause),
            TokenKind::End => "end of script".to_owned(),
            TokenKind::Reserved => format!("keyword {}", self.text(0).to_ascii_uppercase()),
            TokenKind::Word => format!("identifier {:?}", self.text(0)),
            TokenKind::QuotedName(name) => format!("identifier {name:?}"),
            TokenKind::String(text) => format!("string literal {text:?}"),
            TokenKind::Bytes(_) => "bytes literal".to_owned(),
            TokenKind::Integer | TokenKind::Float | TokenKind::Symbol => {
                format!("\"{}\"", self.text(0))
            }
        };
        syntax_error(self.here(), format_args!("Expected {wanted} but got {found}"))
    }
}

//! From text to sqlparser's syntax tree.

mod keywords;
mod lexer;
mod quoted;
mod source;

use loadbay_schema::{Error, Result};
use sqlparser::ast::Query;
use sqlparser::dialect::BigQueryDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan};

use crate::error::{syntax_error, unsupported};
pub(crate) use keywords::is_reserved;
pub(crate) use source::{Source, left_operand};

/// BigQuery's limit on a query's length.
const MAX_CHARS: usize = 1024 * 1024;
/// How deeply expressions nest. Each link of a chain such as `a + b + c` is a level, except in a
/// chain of ANDs or ORs.
pub(crate) const MAX_DEPTH: usize = 500;
/// sqlparser builds chains in a loop, where its own depth limit does not see them, and then walks
/// and drops them by recursion.
const MAX_OPERATORS: usize = 20_000;

pub(crate) fn parse(sql: &str) -> Result<(Source, Box<Query>)> {
    if sql.chars().nth(MAX_CHARS).is_some() {
        return Err(Error::invalid_query(
            "The query is too large. The maximum standard SQL query length is 1024.00K \
             characters, including comments and white space characters.",
        ));
    }
    let tokens = lexer::tokenize(sql)?;
    if let Some(excess) = tokens.iter().filter(|token| is_operator(token)).nth(MAX_OPERATORS) {
        let what = format_args!("A query with more than {MAX_OPERATORS} operators");
        return Err(unsupported(excess.span.start, what));
    }
    let source = Source::new(&tokens);
    let mut parser = Parser::new(&BigQueryDialect)
        .with_recursion_limit(MAX_DEPTH)
        .with_tokens_with_locations(tokens);

    let first = parser.peek_token();
    if let Some(statement) = keywords::other_statement(&first.token) {
        return Err(unsupported(first.span.start, statement));
    }
    if first.token != Token::LParen && !keywords::starts_query(&first.token) {
        return Err(expected("a statement", first.span.start, &source));
    }
    refuse_what_sqlparser_misreads(&source.tokens)?;
    let query = parser.parse_query().map_err(|error| reword(error, &parser, &source))?;
    let terminated = parser.consume_token(&Token::SemiColon);
    let TokenWithSpan { token, span } = parser.peek_token();
    match token {
        Token::EOF => Ok((source, query)),
        _ if terminated => Err(unsupported(span.start, "A script of several statements")),
        _ => Err(expected("end of input", span.start, &source)),
    }
}

pub(crate) fn too_deep(at: Location) -> Error {
    unsupported(at, format_args!("Nesting more than {MAX_DEPTH} levels deep"))
}

/// Names what sqlparser, in some or all of its forms, takes for a syntax error or leaves out of
/// its tree.
fn refuse_what_sqlparser_misreads(tokens: &[TokenWithSpan]) -> Result<()> {
    use Keyword::{ALL, ARRAY, AS, FOR, FORMAT, LIMIT, OFFSET, STRUCT, SYSTEM_TIME, WITH};

    let is = |at: usize, keyword| match tokens.get(at).map(|it| &it.token) {
        Some(Token::Word(word)) => word.keyword == keyword,
        _ => false,
    };
    for (at, pair) in tokens.windows(2).enumerate() {
        let what = match (&pair[0].token, &pair[1].token) {
            (Token::ShiftLeft | Token::ShiftRight, _) => &format!("Operator {}", pair[0].token),
            (_, Token::Lt) if is(at, ARRAY) => "ARRAY",
            (_, Token::Lt | Token::Neq | Token::LParen) if is(at, STRUCT) => "STRUCT",
            _ if is(at, FOR) && is(at + 1, SYSTEM_TIME) => "FOR SYSTEM_TIME AS OF",
            _ if is(at, WITH) && is(at + 1, OFFSET) => "WITH OFFSET",
            _ if is(at, AS) && is(at + 2, FORMAT) && !is(at + 1, STRUCT) => "CAST with FORMAT",
            _ if is(at, LIMIT) && is(at + 1, ALL) => "LIMIT ALL",
            _ => continue,
        };
        return Err(unsupported(pair[0].span.start, what));
    }
    Ok(())
}

/// Whether `token` can add a link to a chain.
fn is_operator(token: &TokenWithSpan) -> bool {
    match &token.token {
        Token::Word(word) => keywords::INFIX.contains(&word.keyword),
        Token::Whitespace(_) | Token::Comma | Token::Period | Token::EOF => false,
        Token::LParen | Token::RParen => false,
        Token::Number(..) | Token::SingleQuotedString(_) | Token::HexStringLiteral(_) => false,
        _ => true,
    }
}

/// sqlparser's errors are text, such as `Expected: ), found: x at Line: 1, Column: 9`.
fn reword(error: ParserError, parser: &Parser<'_>, source: &Source) -> Error {
    let reached = parser.peek_token_ref().span.start;
    let (ParserError::ParserError(text) | ParserError::TokenizerError(text)) = error else {
        return too_deep(reached);
    };
    let placed = text.rsplit_once(" at Line: ").and_then(|(message, place)| {
        let (line, column) = place.split_once(", Column: ")?;
        Some((message, Location::new(line.parse().ok()?, column.parse().ok()?)))
    });
    let (message, at) = placed.unwrap_or((&text, reached));
    match message.strip_prefix("Expected: ").and_then(|rest| rest.split_once(", found: ")) {
        Some((wanted, _)) => expected(wanted, at, source),
        None => syntax_error(at, message),
    }
}

fn expected(wanted: &str, at: Location, source: &Source) -> Error {
    let found = match source.token_at(at) {
        Token::EOF => "end of script".to_owned(),
        Token::Word(word) if word.keyword != Keyword::NoKeyword && is_reserved(&word.value) => {
            format!("keyword {}", word.value.to_ascii_uppercase())
        }
        Token::Word(word) => format!("identifier {:?}", word.value),
        Token::SingleQuotedString(text) => format!("string literal {text:?}"),
        Token::HexStringLiteral(_) => "bytes literal".to_owned(),
        other => format!("\"{other}\""),
    };
    syntax_error(at, format_args!("Expected {wanted} but got {found}"))
}

//! GoogleSQL's lexical rules, producing sqlparser's tokens. sqlparser's own tokenizer reads
//! escapes, `rb''`, `''` and hexadecimal numbers as other dialects do.
//!
//! Every string literal becomes a decoded `SingleQuotedString`, and every bytes literal a
//! `HexStringLiteral`.

use loadbay_schema::Result;
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Whitespace};

use super::keywords;
use super::quoted::{Kind, Opening};
use crate::error::{Fallible, syntax_error};

/// Longer symbols come before those that they start with.
const SYMBOLS: [(&str, Token); 28] = [
    ("<=", Token::LtEq),
    (">=", Token::GtEq),
    ("<>", Token::Neq),
    ("!=", Token::Neq),
    ("<<", Token::ShiftLeft),
    (">>", Token::ShiftRight),
    ("||", Token::StringConcat),
    ("|>", Token::VerticalBarRightAngleBracket),
    ("=>", Token::RArrow),
    ("->", Token::Arrow),
    ("=", Token::Eq),
    ("<", Token::Lt),
    (">", Token::Gt),
    ("+", Token::Plus),
    ("-", Token::Minus),
    ("*", Token::Mul),
    ("/", Token::Div),
    ("&", Token::Ampersand),
    ("|", Token::Pipe),
    ("^", Token::Caret),
    ("~", Token::Tilde),
    ("(", Token::LParen),
    (")", Token::RParen),
    ("[", Token::LBracket),
    ("]", Token::RBracket),
    (",", Token::Comma),
    (".", Token::Period),
    (";", Token::SemiColon),
];

/// The tokens of `sql`, ending with `EOF`.
pub(super) fn tokenize(sql: &str) -> Result<Vec<TokenWithSpan>> {
    let mut tokens = Vec::new();
    let mut start = Location::new(1, 1);
    let mut offset = 0;
    while offset < sql.len() {
        let (before, rest) = sql.split_at(offset);
        let (token, len) = read(before, rest).map_err(|cause| syntax_error(start, cause))?;
        let end = rest[..len].chars().fold(start, |at, c| match c {
            '\n' => Location::new(at.line + 1, 1),
            _ => Location::new(at.line, at.column + 1),
        });
        push(&mut tokens, token, Span::new(start, end)).map_err(|why| syntax_error(start, why))?;
        (start, offset) = (end, offset + len);
    }
    tokens.push(TokenWithSpan::new(Token::EOF, Span::new(start, start)));
    Ok(tokens)
}

/// Adds a token, or joins a literal to the one before it.
fn push(tokens: &mut Vec<TokenWithSpan>, token: Token, span: Span) -> Fallible<()> {
    use Token::{HexStringLiteral as Bytes, SingleQuotedString as Text};

    let is_blank = |token: &TokenWithSpan| matches!(token.token, Token::Whitespace(_));
    if matches!(token, Text(_) | Bytes(_))
        && let Some(at) = tokens.iter().rposition(|other| !is_blank(other))
        && matches!(tokens[at].token, Text(_) | Bytes(_))
    {
        if at + 1 == tokens.len() {
            return Err("Concatenated literals must be separated by whitespace or comments".into());
        }
        match (&mut tokens[at].token, token) {
            (Text(whole), Text(chunk)) | (Bytes(whole), Bytes(chunk)) => whole.push_str(&chunk),
            _ => return Err("String and bytes literals cannot be concatenated".into()),
        }
        tokens.truncate(at + 1);
    } else {
        tokens.push(TokenWithSpan::new(token, span));
    }
    Ok(())
}

/// The token at the start of `rest`, and its length.
fn read(before: &str, rest: &str) -> Fallible<(Token, usize)> {
    if let Some(len) = blank_len(rest)? {
        return Ok((Token::Whitespace(Whitespace::Space), len));
    }
    if let Some(opening) = Opening::at_start_of(rest) {
        let (content, len) = opening.read(rest)?;
        return Ok((quoted(opening.kind, content)?, len));
    }
    let after_name = |text: &str| text.ends_with(|c| is_word_char(c) || c == '`');
    let after_dot = before.ends_with('.');
    // Parts of a path may start with a digit: `dataset.2024_sales`, `project-1a.dataset.table`.
    let in_path = after_dot || (rest.starts_with('.') && after_name(before));
    if !in_path && let Some(len) = number_len(rest) {
        if word_len(&rest[len..]) == 0 {
            return Ok((Token::Number(rest[..len].to_owned(), false), len));
        }
        if !before.strip_suffix('-').is_some_and(after_name) {
            return Err("Missing whitespace between literal and alias".into());
        }
    }
    if let len @ 1.. = word_len(rest) {
        return Ok((keywords::word(&rest[..len], after_dot), len));
    }
    if rest.starts_with(['@', '?']) {
        let name = rest[1..].trim_start_matches('@');
        let len = rest.len() - name.len() + word_len(name);
        return Ok((Token::Placeholder(rest[..len].to_owned()), len));
    }
    match SYMBOLS.into_iter().find(|(symbol, _)| rest.starts_with(symbol)) {
        Some((symbol, token)) => Ok((token, symbol.len())),
        None => Err(format!("Illegal input character {:?}", &rest[..rest.ceil_char_boundary(1)])),
    }
}

fn quoted(kind: Kind, content: Vec<u8>) -> Fallible<Token> {
    let text = |content| String::from_utf8(content).map_err(|cause| cause.to_string());
    Ok(match kind {
        Kind::String => Token::SingleQuotedString(text(content)?),
        Kind::Bytes => {
            Token::HexStringLiteral(content.iter().map(|byte| format!("{byte:02x}")).collect())
        }
        Kind::Name if content.is_empty() => return Err("Invalid empty identifier".into()),
        Kind::Name => Token::make_word(&text(content)?, Some('`')),
    })
}

/// The length of the whitespace or comment that `text` starts with.
fn blank_len(text: &str) -> Fallible<Option<usize>> {
    if text.starts_with('#') || text.starts_with("--") {
        return Ok(Some(text.find(['\n', '\r']).unwrap_or(text.len())));
    }
    if let Some(comment) = text.strip_prefix("/*") {
        return Ok(Some(comment.find("*/").ok_or("Unclosed comment")? + "/**/".len()));
    }
    Ok(Some(text.len() - text.trim_start().len()).filter(|len| *len > 0))
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn word_len(text: &str) -> usize {
    text.len() - text.trim_start_matches(is_word_char).len()
}

/// The length of the `0x1F`, `12`, `1.`, `.5` or `1.5e-3` that `text` starts with.
fn number_len(text: &str) -> Option<usize> {
    fn after_digits(text: &str, radix: u32) -> Option<&str> {
        let rest = text.trim_start_matches(|c: char| c.is_digit(radix));
        (rest.len() < text.len()).then_some(rest)
    }
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    if let Some(rest) = hex.and_then(|digits| after_digits(digits, 16)) {
        return Some(text.len() - rest.len());
    }
    let rest = match after_digits(text, 10) {
        Some(rest) => match rest.strip_prefix('.') {
            Some(fraction) => after_digits(fraction, 10).unwrap_or(fraction),
            None => rest,
        },
        None => after_digits(text.strip_prefix('.')?, 10)?,
    };
    let exponent = rest.strip_prefix(['e', 'E']).and_then(|exponent| {
        after_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent), 10)
    });
    Some(text.len() - exponent.unwrap_or(rest).len())
}

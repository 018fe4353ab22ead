//! From text to tokens.

mod quoted;

use std::ops::Range;

use crate::ast::Location;
use crate::keywords::is_reserved;
use quoted::{Kind, Opening};

/// A result whose error is a message that has no place in the text yet.
type Fallible<T> = Result<T, String>;

/// Longer symbols come before those that they start with.
const SYMBOLS: [&str; 34] = [
    "<=", ">=", "<>", "!=", "<<", ">>", "||", "|>", "=>", "->", "@@", "@{", "=", "<", ">", "+",
    "-", "*", "/", "&", "|", "^", "~", "(", ")", "[", "]", ",", ".", ";", ":", "$", "@", "?",
];

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum TokenKind {
    Word,
    Reserved,
    QuotedName(String),
    String(String),
    Bytes(Vec<u8>),
    Integer,
    Float,
    Symbol,
    /// Text that is no token. It is reported only if the parser gets this far, since unsupported
    /// syntax before it is the better explanation.
    Invalid {
        cause: String,
        awaits_more: bool,
    },
    End,
}

#[derive(Debug)]
pub(crate) struct Token {
    pub(crate) kind: TokenKind,
    pub(crate) range: Range<usize>,
    pub(crate) at: Location,
    pub(crate) end: Location,
}

/// The tokens of `sql`. The last, and only the last, is `End` or `Invalid`.
pub(crate) fn tokenize(sql: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let (mut offset, mut at) = (0, Location { line: 1, column: 1 });
    let last = loop {
        let (before, rest) = sql.split_at(offset);
        if rest.is_empty() {
            break TokenKind::End;
        }
        let scanned = read(before, rest).and_then(|(kind, len)| {
            let (range, end) = (offset..offset + len, advance(at, &rest[..len]));
            if let Some(kind) = kind {
                push(&mut tokens, Token { kind, range: range.clone(), at, end })?;
            }
            Ok((range.end, end))
        });
        match scanned {
            Ok(next) => (offset, at) = next,
            Err(cause) => {
                let awaits_more = rest.starts_with("/*")
                    || Opening::at_start_of(rest).is_some_and(|opening| opening.awaits_more(rest));
                break TokenKind::Invalid { cause, awaits_more };
            }
        }
    };
    tokens.push(Token { kind: last, range: offset..offset, at, end: at });
    tokens
}

fn advance(from: Location, text: &str) -> Location {
    text.chars().fold(from, |at, c| match c {
        '\n' => Location { line: at.line + 1, column: 1 },
        _ => Location { column: at.column + 1, ..at },
    })
}

/// Adds a token, or joins a literal to the one before it.
fn push(tokens: &mut Vec<Token>, token: Token) -> Fallible<()> {
    use TokenKind::{Bytes, String as Text};

    let is_literal = |token: &Token| matches!(token.kind, Text(_) | Bytes(_));
    let Some(last) = tokens.last_mut().filter(|last| is_literal(last) && is_literal(&token)) else {
        tokens.push(token);
        return Ok(());
    };
    if last.range.end == token.range.start {
        return Err("Concatenated literals must be separated by whitespace or comments".into());
    }
    match (&mut last.kind, token.kind) {
        (Text(whole), Text(chunk)) => whole.push_str(&chunk),
        (Bytes(whole), Bytes(chunk)) => whole.extend(chunk),
        _ => return Err("String and bytes literals cannot be concatenated".into()),
    }
    (last.range.end, last.end) = (token.range.end, token.end);
    Ok(())
}

/// The token or blank at the start of `rest`, and its length.
fn read(before: &str, rest: &str) -> Fallible<(Option<TokenKind>, usize)> {
    if let Some(len) = blank_len(rest)? {
        return Ok((None, len));
    }
    if let Some(opening) = Opening::at_start_of(rest) {
        let (content, len) = opening.read(rest)?;
        return Ok((Some(quoted(opening.kind, content)?), len));
    }
    let after_name = |text: &str| text.ends_with(|c| is_word_char(c) || c == '`');
    // Parts of a path may start with a digit: `dataset.2024_sales`, `project-1a.dataset.table`.
    let in_path = before.ends_with('.') || (rest.starts_with('.') && after_name(before));
    if !in_path && let Some(len) = number_len(rest) {
        if word_len(&rest[len..]) == 0 {
            let number = &rest[..len];
            let is_float = number.contains(['.', 'e', 'E']) && !number.contains(['x', 'X']);
            return Ok((Some(if is_float { TokenKind::Float } else { TokenKind::Integer }), len));
        }
        if !before.strip_suffix('-').is_some_and(after_name) {
            return Err("Missing whitespace between literal and alias".into());
        }
    }
    if let len @ 1.. = word_len(rest) {
        let kind = if is_reserved(&rest[..len]) { TokenKind::Reserved } else { TokenKind::Word };
        return Ok((Some(kind), len));
    }
    match SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
        Some(symbol) => Ok((Some(TokenKind::Symbol), symbol.len())),
        None => Err(format!("Illegal input character {:?}", &rest[..rest.ceil_char_boundary(1)])),
    }
}

fn quoted(kind: Kind, content: Vec<u8>) -> Fallible<TokenKind> {
    let text = |content| String::from_utf8(content).map_err(|cause| cause.to_string());
    Ok(match kind {
        Kind::String => TokenKind::String(text(content)?),
        Kind::Bytes => TokenKind::Bytes(content),
        Kind::Name if content.is_empty() => return Err("Invalid empty identifier".into()),
        Kind::Name => TokenKind::QuotedName(text(content)?),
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

//! LIKE.

use arrow::array::ArrayRef;
use datafusion::logical_expr::Expr;
use loadbay_schema::Type;
use memchr::memmem::Finder;

use crate::kernel::{Call, kernel};
use crate::signature::take;
use crate::{Fallible, Typed};

/// DataFusion's LIKE is vectorized and prunes by a prefix, so it takes the patterns that are one
/// text with `%` at its ends. For any other it builds a regular expression in each batch, and it
/// reads a backslash differently.
pub(crate) fn text(operands: Vec<Typed>) -> Expr {
    let [text, pattern] = take(operands);
    let plain = pattern.as_text().filter(|pattern| !pattern.contains(['\\', '_']));
    match plain.map(|plain| Vec::from_iter(plain.split('%'))).as_deref() {
        Some([_] | [_, ""] | ["", _] | ["", _, ""]) => text.expr.like(pattern.expr),
        Some([prefix, inner @ .., suffix]) => {
            let pieces = Pieces::new(prefix, inner, suffix);
            let test = move |call: Call<'_>| call.map(|text| Ok(pieces.are_in(text)));
            kernel("LIKE", vec![text, pattern], Type::Bool, test).expr
        }
        _ => {
            let test = |call: Call<'_>| {
                call.map(|(text, pattern): (&str, &str)| matches(text.chars(), pattern.chars()))
            };
            kernel("LIKE", vec![text, pattern], Type::Bool, test).expr
        }
    }
}

/// As a LIKE where it can be, so that scans prune by it.
pub(super) fn starts_with(args: Vec<Typed>) -> Expr {
    let [text, prefix] = take(args);
    if let Some(plain) = prefix.as_text().filter(|prefix| !prefix.contains(['\\', '_', '%'])) {
        return text.expr.like(Typed::string_literal(&format!("{plain}%")).expr);
    }
    let test =
        |call: Call<'_>| call.map(|(text, prefix): (&str, &str)| Ok(text.starts_with(prefix)));
    kernel("STARTS_WITH", vec![text, prefix], Type::Bool, test).expr
}

/// The texts around and between a pattern's `%`.
struct Pieces {
    prefix: String,
    inner: Vec<Finder<'static>>,
    suffix: String,
}

impl Pieces {
    fn new(prefix: &str, inner: &[&str], suffix: &str) -> Self {
        let inner = inner.iter().map(|piece| Finder::new(piece).into_owned()).collect();
        Self { prefix: prefix.to_owned(), inner, suffix: suffix.to_owned() }
    }

    fn are_in(&self, text: &str) -> bool {
        // With AVX-512, memcmp stalls on the dangling pointer of an empty string.
        let middle = match self.prefix.is_empty() {
            true => Some(text),
            false => text.strip_prefix(&self.prefix),
        };
        let middle = match self.suffix.is_empty() {
            true => middle,
            false => middle.and_then(|it| it.strip_suffix(&self.suffix)),
        };
        let rest = middle.and_then(|middle| {
            self.inner.iter().try_fold(middle.as_bytes(), |rest, piece| {
                Some(&rest[piece.find(rest)? + piece.needle().len()..])
            })
        });
        rest.is_some()
    }
}

pub(crate) fn bytes(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(bytes, pattern): (&[u8], &[u8])| {
        matches(
            bytes.iter().map(|byte| char::from(*byte)),
            pattern.iter().map(|byte| char::from(*byte)),
        )
    })
}

/// On a mismatch only the last `%` takes one more character: whatever an earlier one could take
/// instead, that one can too.
fn matches(
    mut text: impl Iterator<Item = char> + Clone,
    mut pattern: impl Iterator<Item = char> + Clone,
) -> Fallible<bool> {
    if pattern.clone().fold(false, |escaped, c| !escaped && c == '\\') {
        return Err("LIKE pattern ends with a backslash".to_owned());
    }
    let mut after_percent = None;
    loop {
        let matched = match pattern.next() {
            Some('%') => {
                after_percent = Some((text.clone(), pattern.clone()));
                true
            }
            Some('_') => text.next().is_some(),
            Some('\\') => text.next() == pattern.next(),
            Some(c) => text.next() == Some(c),
            None if text.next().is_none() => return Ok(true),
            None => false,
        };
        if !matched {
            let Some((rest, rest_of_pattern)) = &mut after_percent else { return Ok(false) };
            if rest.next().is_none() {
                return Ok(false);
            }
            (text, pattern) = (rest.clone(), rest_of_pattern.clone());
        }
    }
}

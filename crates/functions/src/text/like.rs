//! LIKE.

use arrow::array::ArrayRef;
use datafusion::logical_expr::Expr;
use loadbay_schema::Type;

use crate::Fallible;
use crate::Typed;
use crate::kernel::{Call, kernel};
use crate::signature::take;

/// DataFusion's LIKE is vectorized and prunes by a prefix, so it takes the patterns that are only
/// text and `%`. It reads a backslash differently, and builds a regular expression for `_`.
pub(crate) fn text(operands: Vec<Typed>) -> Expr {
    let [text, pattern] = take(operands);
    if pattern.as_text().is_some_and(|pattern| !pattern.contains(['\\', '_'])) {
        return text.expr.like(pattern.expr);
    }
    kernel("LIKE", vec![text, pattern], Type::Bool, |call| {
        call.map(|(text, pattern): (&str, &str)| matches(text.chars(), pattern.chars()))
    })
    .expr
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

//! RANGE text: `[start, end)`, where a bound may be `UNBOUNDED`.

use super::{Value, shown, write_value};
use crate::Type;

/// `read` converts a bound to the stored form of `element`.
pub(super) fn canonical(
    text: &str,
    element: Type,
    read: impl Fn(&str) -> Result<i64, String>,
) -> Result<String, String> {
    let inner = text.trim_ascii().strip_prefix('[').and_then(|rest| rest.strip_suffix(')'));
    let (start, end) = inner.and_then(|inner| inner.split_once(',')).ok_or_else(|| {
        format!("Invalid RANGE value '{}'. Required format is [start, end)", shown(text))
    })?;
    let bound = |text: &str| {
        let is_open = ["UNBOUNDED", "NULL"].iter().any(|word| text.eq_ignore_ascii_case(word));
        (!is_open).then(|| read(text)).transpose()
    };
    let (start, end) = (bound(start.trim_ascii())?, bound(end.trim_ascii())?);
    if start.zip(end).is_some_and(|(start, end)| start >= end) {
        return Err("Range start element must be smaller than range end element".into());
    }
    let mut out = String::from("[");
    for (bound, after) in [(start, ", "), (end, ")")] {
        match bound {
            Some(bound) => write_value(&Value::Int(bound), element, &mut out),
            None => out.push_str("UNBOUNDED"),
        }
        out.push_str(after);
    }
    Ok(out)
}

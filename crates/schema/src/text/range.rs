//! RANGE text: `[start, end)`, where a bound may be `UNBOUNDED`.

use super::cast::parse_temporal;
use super::{Value, shown, write_value};
use crate::Type;

/// Bounds in the stored form of their type. `None` is unbounded.
#[derive(Debug, Clone, Copy, Default)]
pub struct Range {
    pub start: Option<i64>,
    pub end: Option<i64>,
}

impl Range {
    pub fn new(start: Option<i64>, end: Option<i64>) -> Result<Self, String> {
        if start.zip(end).is_some_and(|(start, end)| start >= end) {
            return Err("Range start element must be smaller than range end element".into());
        }
        Ok(Self { start, end })
    }

    /// `CAST(text AS RANGE<element>)`, which also reads what [`Self::text`] gives.
    pub fn cast(text: &str, element: Type) -> Result<Self, String> {
        Self::read(text, |bound| parse_temporal(bound, element))
    }

    pub(super) fn read(
        text: &str,
        read_bound: impl Fn(&str) -> Result<i64, String>,
    ) -> Result<Self, String> {
        let inner = text.trim_ascii().strip_prefix('[').and_then(|rest| rest.strip_suffix(')'));
        let (start, end) = inner.and_then(|inner| inner.split_once(',')).ok_or_else(|| {
            format!("Invalid RANGE value '{}'. Required format is [start, end)", shown(text))
        })?;
        let bound = |text: &str| {
            let is_open = ["UNBOUNDED", "NULL"].iter().any(|word| text.eq_ignore_ascii_case(word));
            (!is_open).then(|| read_bound(text)).transpose()
        };
        Self::new(bound(start.trim_ascii())?, bound(end.trim_ascii())?)
    }

    /// The form in which it is stored.
    pub fn text(self, element: Type) -> String {
        self.spelt(|bound, out| write_value(bound, element, out))
    }

    /// With its bounds as `write` appends them.
    pub fn spelt(self, write: impl Fn(&Value<'_>, &mut String)) -> String {
        let mut out = String::from("[");
        for (bound, after) in [(self.start, ", "), (self.end, ")")] {
            match bound {
                Some(bound) => write(&Value::Int(bound), &mut out),
                None => out.push_str("UNBOUNDED"),
            }
            out.push_str(after);
        }
        out
    }
}

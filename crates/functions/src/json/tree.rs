//! A JSON value in memory, and its text.

use std::borrow::Cow;

use loadbay_schema::text::{Value, parse_json};

use crate::Fallible;

/// Numbers stay as they were written, and members in their order, duplicates included.
pub(crate) enum Json<'a> {
    Null,
    Bool(bool),
    Number(Cow<'a, str>),
    String(Cow<'a, str>),
    Array(Vec<Self>),
    Object(Vec<(Cow<'a, str>, Self)>),
}

impl Json<'_> {
    pub(super) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(super) fn text(&self) -> String {
        self.text_with(None)
    }

    /// With each element and member on a line of its own.
    pub(crate) fn pretty(&self) -> String {
        self.text_with(Some(0))
    }

    /// As the JSON type holds it: keys are sorted, the first of equal ones counts, and the depth is
    /// checked.
    pub(super) fn stored(&self) -> Fallible<Value<'static>> {
        parse_json(&self.text(), false)
    }

    /// The content of a string, or the text of a number or a boolean.
    pub(super) fn into_scalar(self) -> Option<String> {
        match self {
            Self::Bool(value) => Some(value.to_string()),
            Self::Number(text) | Self::String(text) => Some(text.into_owned()),
            Self::Null | Self::Array(_) | Self::Object(_) => None,
        }
    }

    pub(super) fn into_elements(self) -> Option<Vec<Self>> {
        if let Self::Array(elements) = self { Some(elements) } else { None }
    }

    fn text_with(&self, indent: Option<usize>) -> String {
        let mut out = String::new();
        self.write(indent, &mut out);
        out
    }

    fn write(&self, indent: Option<usize>, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Self::Number(text) => out.push_str(text),
            Self::String(text) => write_string(text, out),
            Self::Array(elements) => {
                write_items(['[', ']'], elements.iter().map(|it| (None, it)), indent, out);
            }
            Self::Object(members) => {
                let members = members.iter().map(|(key, value)| (Some(key.as_ref()), value));
                write_items(['{', '}'], members, indent, out);
            }
        }
    }
}

fn write_items<'a>(
    [open, close]: [char; 2],
    items: impl Iterator<Item = (Option<&'a str>, &'a Json<'a>)>,
    indent: Option<usize>,
    out: &mut String,
) {
    let break_line = |indent: Option<usize>, out: &mut String| {
        out.extend(indent.map(|indent| format!("\n{:indent$}", "")));
    };
    let (inner, mut is_empty) = (indent.map(|indent| indent + 2), true);
    out.push(open);
    for (key, value) in items {
        out.extend((!is_empty).then_some(','));
        is_empty = false;
        break_line(inner, out);
        if let Some(key) = key {
            write_string(key, out);
            out.push_str(if indent.is_some() { ": " } else { ":" });
        }
        value.write(inner, out);
    }
    if !is_empty {
        break_line(indent, out);
    }
    out.push(close);
}

fn write_string(text: &str, out: &mut String) {
    out.push_str(&serde_json::to_string(text).expect("any string can be JSON"));
}

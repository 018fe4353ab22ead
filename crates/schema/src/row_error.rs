//! Why one record of a file was refused, as data and in BigQuery's words.

use std::fmt::Write;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Error, Type};

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RowError {
    /// The source's URI or path; absent for standard input and uploads.
    pub file: Option<String>,
    /// The line on which the record starts, counted from 1.
    pub line: u64,
    /// Where that line starts in the uncompressed file.
    pub byte_offset: u64,
    pub column: Option<ColumnAt>,
    /// The field's text, with undecodable bytes replaced; shortened when very long.
    pub value: Option<String>,
    pub cause: Cause,
    pub excerpt: Excerpt,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnAt {
    /// The field's position in the record, counted from 0.
    pub index: usize,
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
}

/// The part of a record around a fault, for showing to people.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    /// The record as written, without its line end. A long one is cut to the fault's surroundings,
    /// with `...` at each cut.
    pub text: String,
    /// The line on which `text` starts.
    pub line: u64,
    /// The fault's bytes within `text`; empty where something is missing.
    pub fault: Range<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Cause {
    ShortRow {
        found: usize,
        expected: usize,
    },
    LongRow {
        found: usize,
        expected: usize,
    },
    /// `at_line_end` tells a quote left open at a line break from one open at the file's end.
    UnclosedQuote {
        at_line_end: bool,
    },
    TextAfterQuote,
    NulByte,
    Undecodable {
        encoding: String,
    },
    RequiredMissing,
    /// An empty field in a column that is not text, when the null marker is something else.
    EmptyWithNullMarker {
        marker: String,
    },
    /// The text is no value of the column's type. `detail` is BigQuery's wording.
    BadValue {
        detail: String,
    },
    /// A line of a JSON file is no row of the table. `detail` is BigQuery's wording.
    BadJson {
        detail: String,
    },
}

impl RowError {
    /// The entry for a job's `errors`.
    pub fn to_job_error(&self) -> Error {
        let (detail, line, offset) = (self.detail(), self.line, self.byte_offset);
        let mut message = match self.cause {
            Cause::BadJson { .. } => {
                format!("JSON parsing error in row starting at position {offset}: {detail}")
            }
            _ => format!("{detail}; line_number: {line} byte_offset_to_start_of_line: {offset}"),
        };
        if let Some(ColumnAt { index, name, ty }) = &self.column {
            let ty = if *ty == Type::Float64 { "DOUBLE" } else { ty.sql_name() };
            let _ =
                write!(message, " column_index: {index} column_name: \"{name}\" column_type: {ty}");
            if let Some(value) = &self.value {
                let _ = write!(message, " value: \"{}\"", abbreviate(value.as_bytes()));
            }
        }
        Error::in_data(self.file.as_deref(), message)
    }

    /// The cause in BigQuery's words.
    pub fn detail(&self) -> String {
        match &self.cause {
            Cause::ShortRow { found, expected } => format!(
                "CSV table references column position {}, but line contains only {found} columns.",
                expected.saturating_sub(1)
            ),
            Cause::LongRow { found, expected } => {
                format!(
                    "Too many values in line. Found {found} column(s) when expecting {expected}."
                )
            }
            Cause::UnclosedQuote { .. } => "Missing close quote character (\").".into(),
            Cause::TextAfterQuote => {
                "Data between close quote character (\") and field separator.".into()
            }
            Cause::NulByte => "Bad character (ASCII 0) encountered.".into(),
            Cause::Undecodable { encoding } => {
                format!(
                    "The text is not valid {encoding}. Give the file's encoding with --encoding."
                )
            }
            Cause::RequiredMissing => "Required column value is missing.".into(),
            Cause::EmptyWithNullMarker { marker } => format!(
                "Null marker is set to '{marker}' but empty value found for field {} that is of type different than STRING or BYTES.",
                self.column.as_ref().map_or("", |column| &column.name)
            ),
            Cause::BadValue { detail } | Cause::BadJson { detail } => detail.clone(),
        }
    }
}

/// Cuts a value to 20 bytes and escapes it as C does.
fn abbreviate(value: &[u8]) -> String {
    let (shown, ellipsis) = if value.len() > 20 { (&value[..17], "...") } else { (value, "") };
    let mut text = String::new();
    for &byte in shown {
        let _ = match byte {
            b'\t' | b'\n' | b'\r' | b' '..=b'~' => write!(text, "{}", byte.escape_ascii()),
            _ => write!(text, "\\{byte:03o}"),
        };
    }
    text + ellipsis
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_cut_and_escaped_as_bigquery_does() {
        assert_eq!(abbreviate(b"a\0b"), r"a\000b");
        assert_eq!(abbreviate("5\" é".as_bytes()), r#"5\" \303\251"#);
        assert_eq!(abbreviate(b"12345678901234567890"), "12345678901234567890");
        assert_eq!(abbreviate(b"123456789012345678901"), "12345678901234567...");
    }
}

//! The flag that would help with an error, given the options in force.

use loadbay_api::LoadConfig;
use loadbay_schema::text::{DecimalMark, SpelledNumber, UNABLE_TO_PARSE};
use loadbay_schema::{Cause, ColumnAt, Error, RowError, Type};

use super::time_format;
use crate::shell::quoted;

pub(crate) struct Hint {
    /// Hints on one topic say much the same, so only the first is shown.
    pub(super) topic: &'static str,
    pub(crate) text: String,
}

fn hint(topic: &'static str, text: impl Into<String>) -> Option<Hint> {
    Some(Hint { topic, text: text.into() })
}

const DELIMITERS: [&str; 4] = [",", "\t", ";", "|"];
const NULL_SPELLINGS: [&str; 9] = ["NA", "N/A", "#N/A", "NULL", r"\N", "None", "nil", "NaN", "-"];
/// A column's name further down than this is more likely a repeated header than the first.
const LAST_HEADER_LINE: u64 = 20;

pub(super) fn for_job(error: &Error) -> Option<&'static str> {
    let hints = [
        ("Cannot add fields", "`--schema_update_option=ALLOW_FIELD_ADDITION` adds the columns"),
        (
            "from REQUIRED to NULLABLE",
            "`--schema_update_option=ALLOW_FIELD_RELAXATION` allows that",
        ),
        (
            "Provided Schema does not match",
            "leave out the schema to use the table's; `--replace` discards the table's rows and schema",
        ),
        (
            "Already Exists: Table",
            "it has rows; `--replace` replaces them, and by default a load appends",
        ),
        ("Not found: UR", "`loadbay storage ls gs://BUCKET` lists a bucket's objects"),
    ];
    hints.into_iter().find(|(sign, _)| error.message.contains(sign)).map(|(_, hint)| hint)
}

pub(crate) fn for_row(error: &RowError, config: &LoadConfig) -> Option<Hint> {
    if let Cause::BadJson { detail } = &error.cause {
        let unknown = hint("unknown", "`--ignore_unknown_values` drops keys that name no column");
        return unknown.filter(|_| detail.starts_with("No such field"));
    }
    wide_encoding(error, config).or_else(|| other_delimiter(error, config)).or_else(|| {
        match &error.cause {
            Cause::ShortRow { .. } => {
                hint("jagged", "`--allow_jagged_rows` loads missing trailing fields as NULL")
            }
            Cause::LongRow { .. } => hint(
                "long",
                "`--ignore_unknown_values` drops the extra fields; a value that holds the delimiter needs quotes",
            ),
            Cause::UnclosedQuote { at_line_end: true } if config.allow_quoted_newlines != Some(true) => {
                hint("newlines", "`--allow_quoted_newlines` lets quoted fields hold line breaks")
            }
            Cause::UnclosedQuote { .. } | Cause::TextAfterQuote => hint(
                "quote",
                "a quote inside a quoted field is written twice; `--quote=''` reads quotes as ordinary text",
            ),
            Cause::BadJson { .. } => None,
            Cause::NulByte => hint("nul", "`--preserve_ascii_control_characters` keeps it"),
            Cause::Undecodable { .. } => hint(
                "encoding",
                "give the file's encoding, as in `--encoding=ISO-8859-1` or `--encoding=UTF-16LE`",
            ),
            Cause::RequiredMissing => hint("required", "only a NULLABLE column may lack a value"),
            Cause::EmptyWithNullMarker { .. } => {
                hint("null", format!("{} reads empty fields as NULL too", null_flag(config, "")))
            }
            Cause::BadValue { detail } => {
                let (column, value) = (error.column.as_ref()?, error.value.as_deref()?);
                header(error, column, value, config)
                    .or_else(|| null_marker(value, config))
                    .or_else(|| time_format(column.ty, value, config))
                    .or_else(|| other_type(column, value).filter(|_| !names_a_limit(detail)))
            }
        }
    })
}

pub(super) fn may_be_mended(error: &RowError) -> bool {
    matches!(
        error.cause,
        Cause::UnclosedQuote { .. } | Cause::TextAfterQuote | Cause::LongRow { .. }
    )
}

/// Whether a bad value's detail says more than that it is no value of its type.
pub(super) fn names_a_limit(detail: &str) -> bool {
    ![UNABLE_TO_PARSE, "Could not ", "Invalid "].iter().any(|stock| detail.starts_with(stock))
}

/// UTF-16 that is read as UTF-8 has a NUL beside each ASCII character.
fn wide_encoding(error: &RowError, config: &LoadConfig) -> Option<Hint> {
    let text = &error.excerpt.text;
    let nuls = text.matches('\0').count();
    if config.encoding.is_some() || nuls < 2 || nuls * 3 < text.chars().count() {
        return None;
    }
    hint(
        "encoding",
        "the file looks like UTF-16; try `--encoding=UTF-16LE` or `--encoding=UTF-16BE`",
    )
}

fn other_delimiter(error: &RowError, config: &LoadConfig) -> Option<Hint> {
    let line = &error.excerpt.text;
    let in_force = config.field_delimiter.as_deref().unwrap_or(",");
    let others = DELIMITERS.into_iter().filter(|&other| other != in_force);
    let (count, delimiter) = others.map(|other| (line.matches(other).count(), other)).max()?;
    let explains_the_error = match error.cause {
        Cause::ShortRow { found, expected } => found == 1 || count + 1 == expected,
        Cause::TextAfterQuote => line.contains(&format!("\"{delimiter}")),
        Cause::BadValue { .. } => delimiter != "," && error.value.as_ref() == Some(line),
        _ => false,
    };
    if count == 0 || !explains_the_error {
        return None;
    }
    let (name, value) = match delimiter {
        "\t" => ("tabs".into(), "tab".into()),
        _ => (format!("`{delimiter}`"), quoted(delimiter)),
    };
    hint(
        "delimiter",
        format!("the fields seem to be separated by {name}; try `--field_delimiter={value}`"),
    )
}

fn header(error: &RowError, column: &ColumnAt, value: &str, config: &LoadConfig) -> Option<Hint> {
    let line = error.line;
    let mut words = error.excerpt.text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_all_words = !error.excerpt.text.starts_with("...")
        && !words.any(|word| word.starts_with(char::is_numeric));
    let is_name = value.trim().to_lowercase() == column.name.to_lowercase();
    let flag = format!("`--skip_leading_rows={line}`");
    if is_name && line <= LAST_HEADER_LINE && config.skip_leading_rows.unwrap_or(0) < line {
        hint("header", format!("this line is a header; {flag} skips it"))
    } else if line == 1 && is_all_words && !is_null_spelling(value) {
        hint("header", format!("if this line is a header, {flag} skips it"))
    } else {
        None
    }
}

fn is_null_spelling(value: &str) -> bool {
    NULL_SPELLINGS.iter().any(|spelling| spelling.eq_ignore_ascii_case(value))
}

fn null_marker(value: &str, config: &LoadConfig) -> Option<Hint> {
    if !is_null_spelling(value) {
        return None;
    }
    hint("null", format!("{} reads `{value}` as NULL", null_flag(config, value)))
}

/// The flag that adds `marker` to the markers in force.
fn null_flag(config: &LoadConfig, marker: &str) -> String {
    let given = config.null_marker.iter().chain(config.null_markers.iter().flatten());
    match given.map(String::as_str).chain([marker]).collect::<Vec<_>>().as_slice() {
        [only] => format!("`--null_marker={}`", quoted(only)),
        all => format!("`--null_markers={}`", quoted(&all.join(","))),
    }
}

fn time_format(ty: Type, value: &str, config: &LoadConfig) -> Option<Hint> {
    let (flag, given) = match ty {
        Type::Date => ("--date_format", &config.date_format),
        Type::Time => ("--time_format", &config.time_format),
        Type::DateTime => ("--datetime_format", &config.datetime_format),
        Type::Timestamp => ("--timestamp_format", &config.timestamp_format),
        _ => return None,
    };
    let spell = |format: &String| format!("`{flag}={}`", quoted(format));
    let guesses = time_format::guess(ty, value);
    let guesses: Vec<_> =
        guesses.iter().filter(|&g| Some(g) != given.as_ref()).map(spell).collect();
    match given {
        _ if !guesses.is_empty() => hint(flag, format!("try {}", guesses.join(" or "))),
        Some(given) => hint(flag, format!("every {} must fit {}", ty.sql_name(), spell(given))),
        None => None,
    }
}

fn other_type(column: &ColumnAt, value: &str) -> Option<Hint> {
    let is_number = value.trim().parse::<f64>().is_ok();
    let reads_with = |mark| SpelledNumber::read(value.trim(), mark).is_some();
    if column.ty.is_number()
        && !is_number
        && [DecimalMark::Point, DecimalMark::Comma].into_iter().any(reads_with)
    {
        let text =
            "`--decimal_separator=,` reads 1.234,5 and `--decimal_separator=.` reads 1,234.5";
        return hint("decimal separator", text);
    }
    let ty = match column.ty {
        Type::Int64 if is_number && value.contains('.') => "NUMERIC or FLOAT64",
        Type::Int64 | Type::Numeric if is_number => "BIGNUMERIC",
        Type::Date if value.contains(':') => "DATETIME or TIMESTAMP",
        Type::String => return None,
        _ => "STRING",
    };
    hint("type", format!("to load such values, make `{}` a {ty} column", column.name))
}

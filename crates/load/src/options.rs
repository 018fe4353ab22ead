//! Checks a job's CSV options and turns them into the reader's.

use loadbay_api::LoadConfig;
use loadbay_csv::{Dialect, Encoding, NullMarkers, Options};
use loadbay_schema::text::{FormatOptions, LoadFormats};
use loadbay_schema::{Error, Result};

/// The reader's options, with BigQuery's default for each that was not given.
pub(crate) fn reader_options(config: &LoadConfig, exact: bool) -> Result<Options> {
    let encoding = encoding(config)?.unwrap_or_default();
    if exact && !encoding.name().starts_with("UTF-") && encoding != Encoding::Latin1 {
        return Err(Error::invalid(format!(
            "BigQuery does not read {}, only UTF-8, ISO-8859-1, UTF-16 and UTF-32. `loadbay clean` rewrites a file as UTF-8.",
            encoding.name()
        )));
    }
    match (config.loadbay.repair == Some(true), &config.loadbay.replace_fffd) {
        (true, _) if exact => return Err(Error::unsupported("Repairing in an exact load")),
        (false, Some(_)) => return Err(Error::invalid("replace_fffd needs repair.")),
        _ => {}
    }
    let markers = match (&config.null_marker, &config.null_markers) {
        (Some(_), Some(_)) => {
            return Err(Error::invalid(
                "null_marker and null_markers cannot be used at the same time. Please use null_markers to specify the NULL values in your CSV file.",
            ));
        }
        (_, Some(markers)) => markers.as_slice(),
        (marker, None) => marker.as_slice(),
    };
    let formats = LoadFormats::new(FormatOptions {
        time_zone: config.time_zone.as_deref(),
        date: config.date_format.as_deref(),
        datetime: config.datetime_format.as_deref(),
        time: config.time_format.as_deref(),
        timestamp: config.timestamp_format.as_deref(),
        exact,
    })?;
    Ok(Options {
        dialect: dialect(config, encoding)?,
        encoding,
        allow_jagged_rows: config.allow_jagged_rows.unwrap_or(false),
        ignore_unknown_values: config.ignore_unknown_values.unwrap_or(false),
        null_markers: NullMarkers::new(markers),
        preserve_control_characters: config.preserve_ascii_control_characters.unwrap_or(false),
        formats,
        exact,
        sampled: false,
        audits: false,
        marks_respelled: false,
        skip_empty_rows: false,
        null_words: false,
        decimal_mark: config.loadbay.decimal_separator,
        date_order: config.loadbay.date_order,
        rules: config.loadbay.conversion_rules.unwrap_or_default(),
        expired: None,
    })
}

/// The encoding, if one was given.
pub(crate) fn encoding(config: &LoadConfig) -> Result<Option<Encoding>> {
    let known = |label: &str| {
        Encoding::from_label(label).ok_or_else(|| {
            Error::invalid(format!(
                "The encoding \"{label}\" is not supported. Examples of those that are: UTF-8, ISO-8859-1, windows-1252, UTF-16LE, UTF-32BE, Shift_JIS."
            ))
        })
    };
    config.encoding.as_deref().map(known).transpose()
}

fn dialect(config: &LoadConfig, encoding: Encoding) -> Result<Dialect> {
    let byte = |option: &str, text: &str| {
        let character = text.parse::<char>().ok()?;
        let byte = encoding.byte_of(character).filter(|byte| !b"\0\r\n".contains(byte));
        Some(byte.ok_or_else(|| {
            let encoding = encoding.name();
            Error::unsupported(format_args!("{character:?} as the {option} of a {encoding} file"))
        }))
    };
    let delimiter = match config.field_delimiter.as_deref() {
        None => b',',
        Some(r"\t" | "tab") => b'\t',
        Some(text) => byte("field delimiter", text).ok_or_else(|| {
            Error::invalid(format!("The field delimiter must be one character, not {text:?}."))
        })??,
    };
    let quote =
        match config.quote.as_deref() {
            None => Some(b'"'),
            Some("") => None,
            Some(text) => Some(byte("quote", text).ok_or_else(|| {
                Error::invalid("Quote char must be at most a single character.")
            })??),
        };
    if quote == Some(delimiter) {
        return Err(Error::invalid("The field delimiter and the quote must differ."));
    }
    Ok(Dialect { delimiter, quote, quoted_newlines: config.allow_quoted_newlines.unwrap_or(false) })
}

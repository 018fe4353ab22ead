//! What BigQuery and Cloud Storage allow things to be called.

use std::net::Ipv4Addr;

use unicode_general_category::get_general_category;

use crate::{Error, Result};

/// The longest column name, in characters.
pub const MAX_COLUMN_CHARS: usize = 300;
const MAX_ID_BYTES: usize = 1024;

/// The prefixes that BigQuery's error message lists, in its order.
const RESERVED_PREFIXES: [&str; 7] = [
    "_PARTITION",
    "_TABLE_",
    "_FILE_",
    "_ROW_TIMESTAMP",
    "__ROOT__",
    "_COLIDENTIFIER",
    "__DREMEL_PK_MERGED_STRUCT_",
];
const CHANGE_PREFIXES: [&str; 3] = ["_CHANGE_SEQUENCE_NUMBER", "_CHANGE_TYPE", "_CHANGE_TIMESTAMP"];

/// A key under which column names that differ only in case are equal.
pub fn fold(name: &str) -> String {
    folded(name).collect()
}

pub(crate) fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars().flat_map(char::to_lowercase)
}

/// Looser than Google's rule, so that short local names work. A domain may lead: `example.com:p`.
pub fn check_project(id: &str) -> Result<()> {
    let valid = match id.split_once(':') {
        Some((domain, name)) => is_ascii_id(domain, b"-.") && is_ascii_id(name, b"-_"),
        None => is_ascii_id(id, b"-_"),
    };
    require(valid, || {
        format!(
            "Invalid project ID \"{id}\". Project IDs must be alphanumeric (plus underscores and dashes) and must be at most 1024 characters long."
        )
    })
}

pub fn check_dataset(id: &str) -> Result<()> {
    require(is_ascii_id(id, b"_"), || {
        format!(
            "Invalid dataset ID \"{id}\". Dataset IDs must be alphanumeric (plus underscores) and must be at most 1024 characters long."
        )
    })
}

pub fn check_table(id: &str) -> Result<()> {
    require((1..=MAX_ID_BYTES).contains(&id.len()) && id.chars().all(is_table_char), || {
        format!(
            "Invalid table ID \"{id}\". Table IDs must consist of letters, marks, numbers, underscores, dashes and spaces, and must be at most 1024 bytes long."
        )
    })
}

/// Checks a flexible column name, reserved prefixes included.
pub fn check_column(name: &str) -> Result<()> {
    let fits = (1..=MAX_COLUMN_CHARS).contains(&name.chars().count());
    require(fits && name.chars().all(is_column_char), || {
        format!(
            "Invalid field name \"{name}\". Fields must contain the allowed characters, and be at most 300 characters long. For allowed characters, please refer to https://cloud.google.com/bigquery/docs/schemas#column_names"
        )
    })?;
    let Some(prefix) = reserved_prefix(name) else { return Ok(()) };
    let group: &[&str] =
        if CHANGE_PREFIXES.contains(&prefix) { &CHANGE_PREFIXES } else { &RESERVED_PREFIXES };
    let (others, last) = (group[..group.len() - 1].join(", "), group[group.len() - 1]);
    Err(Error::invalid(format!(
        "Invalid field name \"{name}\". Field names are not allowed to start with the (case-insensitive) prefixes {others}, and {last}"
    )))
}

pub fn check_job(id: &str) -> Result<()> {
    require(is_ascii_id(id, b"-_"), || {
        format!(
            "Invalid job ID \"{id}\". Job IDs must be alphanumeric (plus underscores and dashes) and must be at most 1024 characters long."
        )
    })
}

pub fn check_bucket(name: &str) -> Result<()> {
    let is_end = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let rule = if !name.chars().all(|c| is_end(c) || "-_.".contains(c)) {
        "contain only lowercase letters, digits, dashes, underscores and dots"
    } else if !(3..=222).contains(&name.len())
        || !name.split('.').all(|part| (1..=63).contains(&part.len()))
    {
        "be 3 to 63 characters long, or up to 222 with 1 to 63 between dots"
    } else if !name.starts_with(is_end) || !name.ends_with(is_end) {
        "start and end with a letter or a digit"
    } else if name.parse::<Ipv4Addr>().is_ok() {
        "not be an IP address"
    } else if name.starts_with("goog") || name.replace('0', "o").contains("google") {
        "not start with \"goog\" or contain \"google\""
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("Invalid bucket name: '{name}'. A bucket name must {rule}.")))
}

pub fn check_object(name: &str) -> Result<()> {
    let rule = if !(1..=MAX_ID_BYTES).contains(&name.len()) {
        "be 1 to 1024 bytes long"
    } else if name.contains(['\r', '\n']) {
        "not contain a line break"
    } else if matches!(name, "." | "..") {
        "not be \".\" or \"..\""
    } else if name.starts_with(".well-known/acme-challenge/") {
        "not start with \".well-known/acme-challenge/\""
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("Invalid object name: '{name}'. An object name must {rule}.")))
}

/// Whether a flexible column name may hold `c`.
pub fn is_column_char(c: char) -> bool {
    is_table_char(c) || "&%=+:'<>#|".contains(c)
}

/// The reserved prefix that `name` starts with, in any case.
pub fn reserved_prefix(name: &str) -> Option<&'static str> {
    RESERVED_PREFIXES.into_iter().chain(CHANGE_PREFIXES).find(|prefix| {
        name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    })
}

fn is_table_char(c: char) -> bool {
    let category = get_general_category(c).abbreviation();
    category.starts_with(['L', 'M', 'N']) || matches!(category, "Pc" | "Pd" | "Zs")
}

fn is_ascii_id(id: &str, punctuation: &[u8]) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(&byte))
}

fn require(valid: bool, message: impl FnOnce() -> String) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::invalid(message())) }
}

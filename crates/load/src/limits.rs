//! The sizes beyond which BigQuery refuses a load. Loadbay itself has no need of them.

use loadbay_csv::{Dialect, Encoding, Input};
use loadbay_schema::{Error, Result};

const GIGABYTE: u64 = 1 << 30;
const TERABYTE: u64 = 1 << 40;

/// `size` is the file's as it is stored.
pub(crate) fn check_file(size: u64, input: &Input, dialect: Dialect) -> Result<()> {
    let (kind, limit) =
        file_limit(input.is_compressed(), dialect.quoted_newlines, input.encoding());
    if size <= limit {
        return Ok(());
    }
    Err(input.error(&format!(
        "Input CSV files are {kind}and at least one of the files is larger than the maximum allowed size. Size is: {size}. Max allowed size is: {limit}."
    )))
}

fn file_limit(compressed: bool, quoted_newlines: bool, encoding: Encoding) -> (&'static str, u64) {
    let is_wide = !matches!(encoding, Encoding::Utf8 | Encoding::Latin1);
    match (compressed, quoted_newlines) {
        (_, true) if is_wide => ("not splittable ", GIGABYTE),
        (false, false) => ("splittable ", 5 * TERABYTE),
        _ => ("not splittable ", 4 * GIGABYTE),
    }
}

pub(crate) fn check_total(size: u64) -> Result<()> {
    const LIMIT: u64 = 15 * TERABYTE;
    if size <= LIMIT {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "The total size of the input files is larger than the maximum allowed size. Size is: {size}. Max allowed size is: {LIMIT}."
    )))
}

//! Runs a load's readers over some bytes.

use std::io::Write;

use loadbay_api::LoadConfig;
use loadbay_load::{Preview, Source};
use loadbay_schema::{Reason, Result};
use tempfile::NamedTempFile;

/// A preview ends with this many rows.
pub const MAX: usize = 100;

/// Gives nothing if `read` refuses the file.
pub fn with_source<T>(bytes: &[u8], read: impl FnOnce(&[Source]) -> Result<T>) -> Option<T> {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let outcome = read(&[Source::file("input", file.path().into())]);
    outcome.inspect_err(|error| assert_ne!(error.reason, Reason::InternalError, "{error}")).ok()
}

pub fn read(config: &LoadConfig, exact: bool, bytes: &[u8]) -> Option<Preview> {
    with_source(bytes, |sources| Preview::take(config, None, exact, sources))
}

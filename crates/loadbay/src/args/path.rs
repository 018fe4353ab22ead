//! Local paths, which may be globs that the shell was told to leave alone.

use std::path::{Path, PathBuf};

use glob::MatchOptions;
use loadbay_schema::Error;

use crate::failure::{Failure, Outcome};

/// The path itself if it exists, or else its matches as a glob: sorted, and at least one.
pub(crate) fn expand_path(path: &Path) -> Outcome<Vec<PathBuf>> {
    let Err(cause) = path.metadata() else { return Ok(vec![path.to_owned()]) };
    let text = path.to_string_lossy();
    refuse_url(&text)?;
    if !text.contains(['*', '?', '[']) {
        return Err(Error::io(format_args!("read {text}"), &cause).into());
    }
    let like_a_shell = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut paths = glob::glob_with(&text, like_a_shell)
        .map_err(|error| Failure::usage(format!("Invalid glob {text}: {}", error.msg)))?
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| {
            Error::io(format_args!("read {}", error.path().display()), error.error())
        })?;
    if paths.is_empty() {
        return Err(Failure::new(format!("No file matches {text}")));
    }
    paths.sort();
    Ok(paths)
}

/// Keeps `s3://a/b` from being taken for a path that starts with the folder `s3:`.
pub(crate) fn refuse_url(text: &str) -> Outcome {
    match text.split_once("://") {
        Some((scheme, _)) if scheme.chars().all(|c| c.is_ascii_alphanumeric()) => {
            Err(Failure::usage(Error::unsupported(format_args!("{scheme}://")))
                .hint("use a local path or a gs:// URI"))
        }
        _ => Ok(()),
    }
}

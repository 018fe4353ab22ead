//! The SCHEMA argument: a list of columns, or the path of a JSON file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use loadbay_schema::{Error, Schema};

use crate::failure::{Failure, Outcome};

/// Room for 10,000 columns with the longest names and descriptions.
const MAX_FILE_BYTES: u64 = 16 << 20;

pub(crate) fn read_schema(argument: &str) -> Outcome<Schema> {
    let path = Path::new(argument);
    // No column's name holds a dot or a slash.
    let looks_like_a_path = argument.contains(['.', '/']) && !argument.contains([':', ',']);
    if looks_like_a_path || (path.exists() && !path.is_dir()) {
        return read_file(path);
    }
    Schema::parse_inline(argument).map_err(|error| {
        Failure::usage(error).hint("a schema is `name:TYPE,name:TYPE,...` or a JSON file's path")
    })
}

fn read_file(path: &Path) -> Outcome<Schema> {
    let name = path.display();
    let text = File::open(path)
        .and_then(|file| io::read_to_string(file.take(MAX_FILE_BYTES + 1)))
        .map_err(|cause| Error::io(format_args!("read the schema file {name}"), &cause))?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(Failure::new(format!("The schema file {name} is larger than 16 MiB")));
    }
    Schema::parse_json(&text).map_err(|error| Failure::new(format!("{name}: {error}")))
}

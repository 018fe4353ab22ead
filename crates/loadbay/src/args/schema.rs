//! The SCHEMA argument: a list of columns, or the path of a JSON file or a schema table.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use loadbay_load::parse_schema_table;
use loadbay_schema::{Error, Schema};

use crate::failure::{Failure, Outcome};

/// Room for 10,000 columns with the longest names and descriptions.
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
#[command(rename_all = "snake_case")]
pub(crate) struct SchemaTableFlags {
    /// The column of a schema table that holds the names [default: Before]
    #[arg(long, value_name = "NAME")]
    schema_name_column: Option<String>,
    /// The column of a schema table that holds K (INTEGER), F (FLOAT) or anything else (STRING) [default: Type]
    #[arg(long, value_name = "NAME")]
    schema_type_column: Option<String>,
}

impl SchemaTableFlags {
    /// For when there is no schema table.
    pub(crate) fn refuse(&self) -> Outcome {
        let flags = [
            ("--schema_name_column", self.schema_name_column.is_some()),
            ("--schema_type_column", self.schema_type_column.is_some()),
        ];
        super::refuse_flags("anything but a schema table", &flags)
    }
}

pub(crate) fn read_schema(argument: &str, flags: &SchemaTableFlags) -> Outcome<Schema> {
    let path = Path::new(argument);
    // No column's name holds a dot or a slash.
    let looks_like_a_path = argument.contains(['.', '/']) && !argument.contains([':', ',']);
    if looks_like_a_path || (path.exists() && !path.is_dir()) {
        return read_file(path, flags);
    }
    flags.refuse()?;
    Schema::parse_inline(argument).map_err(|error| {
        Failure::usage(error).hint("a schema is `name:TYPE,name:TYPE,...` or a JSON file's path")
    })
}

fn read_file(path: &Path, flags: &SchemaTableFlags) -> Outcome<Schema> {
    let name = path.display();
    let unreadable = |cause| Error::io(format_args!("read the schema file {name}"), &cause);
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Failure::new(format!("The schema file {name} is larger than 16 MiB")));
    }
    let is_json = path.extension().is_some_and(|extension| extension == "json")
        || matches!(bytes.trim_ascii_start().first(), Some(b'[' | b'{'));
    if is_json {
        flags.refuse()?;
        let text = io::read_to_string(&bytes[..]).map_err(unreadable)?;
        return Schema::parse_json(&text).map_err(|error| Failure::new(format!("{name}: {error}")));
    }
    parse_schema_table(
        bytes,
        flags.schema_name_column.as_deref().unwrap_or("Before"),
        flags.schema_type_column.as_deref().unwrap_or("Type"),
    )
    .map_err(|error| Failure::usage(format!("{name}: {error}")))
}

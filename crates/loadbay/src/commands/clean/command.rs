//! The `bq load` command for what was written.

use std::path::Path;

use loadbay_load::clean::Cleaned;
use loadbay_schema::Field;

use crate::shell;

pub(super) fn bq_load(cleaned: &Cleaned, schema_file: Option<&Path>) -> String {
    let mut load = cleaned.load.clone();
    load.source_format.get_or_insert_with(|| "CSV".into());
    // An inline schema has no room for modes or parameters, which the values meet already.
    for field in load.schema.iter_mut().flat_map(|schema| &mut schema.fields) {
        *field = Field::new(field.name.replace(':', "_"), field.ty);
    }
    let operand = |path: &Path| shell::operand(&path.to_string_lossy());
    let files = Vec::from_iter(cleaned.files.iter().map(|file| operand(file)));
    shell::bq_load(&load, &files, schema_file.map(operand))
}

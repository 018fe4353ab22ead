//! The `bq load` command for what was written.

use std::path::Path;

use loadbay_load::clean::Cleaned;
use loadbay_schema::Field;

use crate::commands::load::quoted;

/// `bq` takes one local file at a time, so several get a loop.
pub(super) fn bq_load(cleaned: &Cleaned, schema_file: Option<&Path>) -> String {
    let load = &cleaned.load;
    let mut words =
        vec![format!("--source_format={}", load.source_format.as_deref().unwrap_or("CSV"))];
    words.extend(load.skip_leading_rows.map(|rows| format!("--skip_leading_rows={rows}")));
    let delimiter = load.field_delimiter.as_ref().map(|text| quoted(&text.replace('\t', "tab")));
    words.extend(delimiter.map(|text| format!("--field_delimiter={text}")));
    let switches = [
        ("--allow_quoted_newlines", load.allow_quoted_newlines),
        ("--preserve_ascii_control_characters", load.preserve_ascii_control_characters),
        ("--ignore_unknown_values", load.ignore_unknown_values),
    ];
    words.extend(switches.iter().filter(|(_, on)| *on == Some(true)).map(|&(flag, _)| flag.into()));

    // An inline schema has no room for modes or parameters, which the values meet already.
    let column =
        |field: &Field| format!("{}:{}", field.name.replace(':', "_"), field.ty.api_name());
    let columns: Vec<_> =
        load.schema.iter().flat_map(|schema| &schema.fields).map(column).collect();
    let schema = schema_file.map_or_else(|| operand(&columns.join(","), "--schema="), path);
    let command = |file: &str| format!("bq load {} DATASET.TABLE {file} {schema}", words.join(" "));
    match &cleaned.files.iter().map(|file| path(file)).collect::<Vec<_>>()[..] {
        [] => command("FILE"),
        [file] => command(file),
        files => format!("for file in {}; do {}; done", files.join(" "), command("\"$file\"")),
    }
}

fn path(path: &Path) -> String {
    operand(&path.to_string_lossy(), "./")
}

/// `prefix` keeps a word that starts with a dash from being taken for a flag.
fn operand(word: &str, prefix: &str) -> String {
    format!("{}{}", if word.starts_with('-') { prefix } else { "" }, quoted(word))
}

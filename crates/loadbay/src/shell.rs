//! Commands for people to paste into a shell.

use loadbay_api::LoadConfig;
use loadbay_schema::Field;

/// Spells a value so that a shell passes it on unchanged.
pub(crate) fn quoted(value: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-.:_".contains(c);
    if value.contains(char::is_control) {
        format!("$'{}'", value.as_bytes().escape_ascii())
    } else if !value.is_empty() && value.chars().all(is_plain) {
        value.into()
    } else {
        format!("'{}'", value.replace('\'', r"'\''"))
    }
}

/// A path that will not be taken for a flag.
pub(crate) fn operand(path: &str) -> String {
    format!("{}{}", if path.starts_with('-') { "./" } else { "" }, quoted(path))
}

/// The options for reading a file, which `bq` and `loadbay` spell alike.
pub(crate) fn flags(config: &LoadConfig) -> Vec<String> {
    let number = |number: Option<u64>| number.map(|number| number.to_string());
    let matching = config.source_column_match.map(|how| format!("{how:?}").to_uppercase());
    let values = [
        ("source_format", config.source_format.clone()),
        ("skip_leading_rows", number(config.skip_leading_rows)),
        ("field_delimiter", config.field_delimiter.as_ref().map(|text| text.replace('\t', "tab"))),
        ("quote", config.quote.clone()),
        ("encoding", config.encoding.clone()),
        ("source_column_match", matching),
        ("null_marker", config.null_marker.clone()),
        ("null_markers", config.null_markers.as_ref().map(|markers| markers.join(","))),
        ("time_zone", config.time_zone.clone()),
        ("date_format", config.date_format.clone()),
        ("time_format", config.time_format.clone()),
        ("datetime_format", config.datetime_format.clone()),
        ("timestamp_format", config.timestamp_format.clone()),
        ("max_bad_records", number(config.max_bad_records)),
    ];
    let switches = [
        ("allow_quoted_newlines", config.allow_quoted_newlines),
        ("allow_jagged_rows", config.allow_jagged_rows),
        ("ignore_unknown_values", config.ignore_unknown_values),
        ("preserve_ascii_control_characters", config.preserve_ascii_control_characters),
    ];
    let values = values
        .into_iter()
        .filter_map(|(name, value)| Some(format!("--{name}={}", quoted(&value?))));
    let switches = switches.into_iter().filter(|&(_, on)| on == Some(true));
    values.chain(switches.map(|(name, _)| format!("--{name}"))).collect()
}

/// Gives `command` an operand for the schema. One that `bq` cannot read inline is first written
/// to a temporary file.
pub(crate) fn with_schema(
    config: &LoadConfig,
    command: impl FnOnce(Option<String>) -> String,
) -> String {
    let Some(schema) = &config.schema else { return command(None) };
    let is_plain = |field: &Field| {
        let name = field.name.trim().trim_start_matches('-');
        !name.contains(':') && *field == Field::new(name, field.ty)
    };
    if schema.fields.iter().all(is_plain) {
        let column = |field: &Field| format!("{}:{}", field.name, field.ty.api_name());
        return command(Some(quoted(&Vec::from_iter(schema.fields.iter().map(column)).join(","))));
    }
    let json = quoted(&serde_json::json!(schema.fields).to_string());
    let command = command(Some("\"$schema\"".into()));
    format!("schema=$(mktemp) && printf %s {json} > \"$schema\" && {command}")
}

/// `sources` are operands, and several get a loop. A `schema_file` stands for `config`'s schema.
pub(crate) fn bq_load(
    config: &LoadConfig,
    sources: &[String],
    schema_file: Option<String>,
) -> String {
    let command = |schema: Option<String>| {
        let load = |source: &str| {
            let operands =
                ["DATASET.TABLE".into(), source.into()].into_iter().chain(schema.clone());
            format!(
                "bq load {}",
                Vec::from_iter(flags(config).into_iter().chain(operands)).join(" ")
            )
        };
        match sources {
            [] => load("FILE"),
            [source] => load(source),
            files => format!("for file in {}; do {}; done", files.join(" "), load("\"$file\"")),
        }
    };
    if schema_file.is_some() { command(schema_file) } else { with_schema(config, command) }
}

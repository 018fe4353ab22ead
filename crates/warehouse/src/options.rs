//! The options of SQL statements. Each is a member of one of Google's resources under another
//! name, so statements set them, and `INFORMATION_SCHEMA` shows them, through the resource's JSON.

use jiff::SignedDuration;
use jiff::civil::date;
use serde::Serialize;
use serde_json::{Value, json};

pub(crate) const DAY_MS: f64 = 86_400_000.0;

/// A name in SQL, and the JSON pointer of its member. One without a member changes nothing.
pub(crate) type Known = (&'static str, Kind, &'static str);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Texts,
    /// A constant such as `GZIP`, in any case.
    Word,
    Words,
    /// A word, of which only these are honoured.
    OneOf(&'static [&'static str]),
    /// A word, where `JSON` is short for `NEWLINE_DELIMITED_JSON`.
    Format,
    Flag,
    /// A flag that is only honoured when it is false.
    Off,
    Count,
    Labels,
    /// The member counts milliseconds since the Unix epoch.
    Time,
    /// The member counts milliseconds.
    Days,
    /// `name:TYPE,...`, a schema file's JSON, or an array of structs with a field's members.
    Schema,
}

use Kind::*;

pub(crate) const DESCRIPTION: Known = ("description", Text, "/description");
const FRIENDLY_NAME: Known = ("friendly_name", Text, "/friendlyName");
const LABELS: Known = ("labels", Labels, "/labels");
const EXPIRATION: Known = ("expiration_timestamp", Time, "/expirationTime");
const ROUNDING: Known = ("default_rounding_mode", OneOf(&["ROUND_HALF_AWAY_FROM_ZERO"]), "");

pub(crate) const DATASET: &[Known] = &[
    ("default_partition_expiration_days", Days, "/defaultPartitionExpirationMs"),
    ("default_table_expiration_days", Days, "/defaultTableExpirationMs"),
    FRIENDLY_NAME,
    DESCRIPTION,
    LABELS,
    ("location", Text, "/location"),
    ROUNDING,
    ("is_case_insensitive", Off, ""),
    ("storage_billing_model", OneOf(&["LOGICAL"]), ""),
];

pub(crate) const VIEW: &[Known] = &[EXPIRATION, FRIENDLY_NAME, DESCRIPTION, LABELS];

pub(crate) const TABLE: &[Known] = &[
    ("partition_expiration_days", Days, "/timePartitioning/expirationMs"),
    ("require_partition_filter", Flag, "/requirePartitionFilter"),
    EXPIRATION,
    FRIENDLY_NAME,
    DESCRIPTION,
    LABELS,
    ROUNDING,
    ("enable_change_history", Off, ""),
    ("enable_fine_grained_mutations", Off, ""),
];

pub(crate) const COLUMN: &[Known] = &[DESCRIPTION, ("rounding_mode", Word, "/roundingMode")];

pub(crate) const PROCEDURE: &[Known] = &[DESCRIPTION, ("strict_mode", Flag, "/strictMode")];

/// Members of a load's configuration, and of an external table's.
pub(crate) const FILES: &[Known] = &[
    ("format", Format, "/sourceFormat"),
    ("uris", Texts, "/sourceUris"),
    ("max_bad_records", Count, "/maxBadRecords"),
    ("ignore_unknown_values", Flag, "/ignoreUnknownValues"),
    ("time_zone", Text, "/timeZone"),
    ("date_format", Text, "/dateFormat"),
    ("datetime_format", Text, "/datetimeFormat"),
    ("time_format", Text, "/timeFormat"),
    ("timestamp_format", Text, "/timestampFormat"),
    ("decimal_target_types", Words, "/decimalTargetTypes"),
    ("enum_as_string", Flag, "/parquetOptions/enumAsString"),
    ("enable_list_inference", Flag, "/parquetOptions/enableListInference"),
    ("hive_partition_uri_prefix", Text, "/hivePartitioningOptions/sourceUriPrefix"),
    ("file_set_spec_type", OneOf(&["FILE_SYSTEM_MATCH"]), ""),
];

/// Members of a load's configuration, and of an external table's `csvOptions`.
pub(crate) const CSV: &[Known] = &[
    ("skip_leading_rows", Count, "/skipLeadingRows"),
    ("field_delimiter", Text, "/fieldDelimiter"),
    ("quote", Text, "/quote"),
    ("allow_quoted_newlines", Flag, "/allowQuotedNewlines"),
    ("allow_jagged_rows", Flag, "/allowJaggedRows"),
    ("null_marker", Text, "/nullMarker"),
    ("null_markers", Texts, "/nullMarkers"),
    ("encoding", Text, "/encoding"),
    ("preserve_ascii_control_characters", Flag, "/preserveAsciiControlCharacters"),
    ("source_column_match", Word, "/sourceColumnMatch"),
];

const EXTERNAL_ONLY: &[Known] = &[
    ("compression", Word, "/compression"),
    ("enable_logical_types", Flag, "/avroOptions/useAvroLogicalTypes"),
    ("require_hive_partition_filter", Flag, "/hivePartitioningOptions/requirePartitionFilter"),
];

/// Options, with the pointer of the object that holds their members.
pub(crate) type Group = (&'static str, &'static [Known]);

/// The options that a table of this kind can have.
pub(crate) fn of_table(table: &loadbay_api::Table) -> &'static [Group] {
    match (&table.view, &table.external_data_configuration) {
        (Some(_), _) => &[("", VIEW)],
        (_, Some(_)) => &[
            ("/externalDataConfiguration/csvOptions", CSV),
            ("/externalDataConfiguration", EXTERNAL_ONLY),
            ("/externalDataConfiguration", FILES),
            ("", VIEW),
        ],
        (None, None) => &[("", TABLE)],
    }
}

/// An option that a resource has, as SQL writes it.
pub(crate) struct Stated {
    pub(crate) name: &'static str,
    pub(crate) ty: &'static str,
    pub(crate) literal: String,
}

pub(crate) fn stated(resource: &impl Serialize, groups: &[Group]) -> Vec<Stated> {
    let resource = json!(resource);
    let known = groups.iter().flat_map(|(parent, known)| known.iter().map(move |it| (parent, it)));
    let stated = known.filter(|(_, known)| !known.2.is_empty()).filter_map(|(parent, known)| {
        let &(name, kind, member) = known;
        let (ty, literal) = literal(kind, resource.pointer(parent)?.pointer(member)?);
        Some(Stated { name, ty, literal })
    });
    stated.collect()
}

/// JSON's strings are GoogleSQL's too.
fn literal(kind: Kind, value: &Value) -> (&'static str, String) {
    let number = value.as_i64().or_else(|| value.as_str()?.parse().ok()).unwrap_or_default();
    let list = |items: Vec<String>| format!("[{}]", items.join(", "));
    match kind {
        Text | Word | OneOf(_) | Format | Schema => ("STRING", value.to_string()),
        Flag | Off => ("BOOL", value.to_string()),
        Count => ("INT64", number.to_string()),
        Days => ("FLOAT64", format!("{:?}", number as f64 / DAY_MS)),
        Time => ("TIMESTAMP", format!("TIMESTAMP \"{}\"", iso_time(number))),
        Texts | Words => {
            let items = value.as_array().into_iter().flatten();
            ("ARRAY<STRING>", list(items.map(Value::to_string).collect()))
        }
        Labels => {
            let pairs = value.as_object().into_iter().flatten();
            let pairs = pairs.map(|(key, value)| format!("STRUCT({}, {value})", json!(key)));
            ("ARRAY<STRUCT<STRING, STRING>>", list(pairs.collect()))
        }
    }
}

/// Milliseconds since the Unix epoch, in ISO 8601.
pub(crate) fn iso_time(time: i64) -> String {
    let epoch = date(1970, 1, 1).at(0, 0, 0, 0);
    format!("{:.3}Z", epoch.saturating_add(SignedDuration::from_millis(time)))
}

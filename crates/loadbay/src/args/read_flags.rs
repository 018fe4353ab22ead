//! A flag for each option of reading a file. Those that are not given stay absent from the job.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use loadbay_api::{CharacterMap, ColumnMatch, LoadConfig, LoadExtension, OnMissingColumn};
use loadbay_schema::text::{DateOrder, DecimalMark};
use loadbay_schema::{ConversionRules, OnFraction, OnKeyOutOfRange, OnNotANumber};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

const FILE: &str = "Reading the file";
const VALUES: &str = "Reading values";
const BAD_ROWS: &str = "Bad rows";

#[derive(clap::Args)]
#[command(rename_all = "snake_case")]
pub(crate) struct ReadFlags {
    /// Detect the schema; this is the default when there is no schema and no table
    #[arg(long, help_heading = FILE, num_args = 0, default_missing_value = "true")]
    autodetect: Option<bool>,

    /// How many rows at the top of each file are not data
    #[arg(long, help_heading = FILE, value_name = "ROWS")]
    skip_leading_rows: Option<u64>,
    /// What separates fields; `tab` or `\t` for a tab
    #[arg(short = 'F', long, help_heading = FILE, value_name = "TEXT")]
    field_delimiter: Option<String>,
    /// What encloses fields; '' for nothing
    #[arg(long, help_heading = FILE, value_name = "CHAR")]
    quote: Option<String>,
    /// Let quoted fields hold line breaks
    #[arg(long, help_heading = FILE, num_args = 0, default_missing_value = "true")]
    allow_quoted_newlines: Option<bool>,
    /// Such as ISO-8859-1, windows-1252, UTF-16LE or Shift_JIS [default: UTF-8]
    #[arg(short = 'E', long, help_heading = FILE, value_name = "NAME")]
    encoding: Option<String>,
    /// Match fields to columns by position, or by the names in the last skipped row
    #[arg(long, help_heading = FILE, value_name = "HOW", ignore_case = true)]
    #[arg(value_parser = one_of::<ColumnMatch>(&["POSITION", "NAME"]))]
    source_column_match: Option<ColumnMatch>,
    /// When matching by name, what to do if the header lacks a nullable column [default: warn]
    #[arg(long, help_heading = FILE, value_name = "ACTION", ignore_case = true)]
    #[arg(value_parser = one_of::<OnMissingColumn>(&["warn", "abort"]))]
    on_missing_column: Option<OnMissingColumn>,
    /// Treat a header's names as BigQuery does, instead of making them legal
    #[arg(long, help_heading = FILE, value_name = "MAP", ignore_case = true)]
    #[arg(value_parser = one_of::<CharacterMap>(&["STRICT", "V1", "V2"]))]
    column_name_character_map: Option<CharacterMap>,
    /// CSV, or for `load` also NEWLINE_DELIMITED_JSON, PARQUET, AVRO or ORC [default: by extension]
    #[arg(long, help_heading = FILE, value_name = "FORMAT")]
    source_format: Option<String>,

    /// The text that means NULL, instead of an empty field
    #[arg(long, help_heading = VALUES, value_name = "TEXT", conflicts_with = "null_markers")]
    null_marker: Option<String>,
    /// Several such texts; an empty one, as in 'NA,', stands for the empty field
    #[arg(long, help_heading = VALUES, value_name = "TEXT,...", value_delimiter = ',')]
    null_markers: Option<Vec<String>>,
    /// Keep control characters, NUL included
    #[arg(long, help_heading = VALUES, num_args = 0, default_missing_value = "true")]
    preserve_ascii_control_characters: Option<bool>,
    /// The zone of TIMESTAMP values that name none [default: UTC]
    #[arg(long, help_heading = VALUES, value_name = "ZONE")]
    time_zone: Option<String>,
    /// What parts a number's fraction; the other mark may group thousands
    #[arg(long, help_heading = VALUES, value_name = "MARK")]
    #[arg(value_parser = one_of::<DecimalMark>(&[".", ","]))]
    decimal_separator: Option<DecimalMark>,
    /// Whether the day or the month comes first in 03/04/2020, when there is no schema
    #[arg(long, help_heading = VALUES, value_name = "ORDER", ignore_case = true)]
    #[arg(value_parser = one_of::<DateOrder>(&["DMY", "MDY"]))]
    date_order: Option<DateOrder>,
    /// How DATE values are written, as in MM/DD/YYYY
    #[arg(long, help_heading = VALUES, value_name = "FORMAT")]
    date_format: Option<String>,
    /// How TIME values are written, as in 'HH12:MI AM'
    #[arg(long, help_heading = VALUES, value_name = "FORMAT")]
    time_format: Option<String>,
    /// How DATETIME values are written, as in 'DD.MM.YYYY HH24:MI'
    #[arg(long, help_heading = VALUES, value_name = "FORMAT")]
    datetime_format: Option<String>,
    /// How TIMESTAMP values are written, as in 'MM/DD/YYYY HH24:MI:SS TZH:TZM'
    #[arg(long, help_heading = VALUES, value_name = "FORMAT")]
    timestamp_format: Option<String>,

    /// Skip up to this many bad rows before failing [default: 0]
    #[arg(long, help_heading = BAD_ROWS, value_name = "ROWS")]
    max_bad_records: Option<u64>,
    /// Load missing trailing fields as NULL
    #[arg(long, help_heading = BAD_ROWS, num_args = 0, default_missing_value = "true")]
    allow_jagged_rows: Option<bool>,
    /// Drop fields that have no column
    #[arg(long, help_heading = BAD_ROWS, num_args = 0, default_missing_value = "true")]
    ignore_unknown_values: Option<bool>,
    /// What to do with a fraction in an INTEGER column [default: abort]
    #[arg(long, help_heading = BAD_ROWS, value_name = "ACTION", ignore_case = true)]
    #[arg(value_parser = one_of::<OnFraction>(&["abort", "floor"]))]
    on_fraction: Option<OnFraction>,
    /// What to do with text in a column of numbers [default: abort]
    #[arg(long, help_heading = BAD_ROWS, value_name = "ACTION", ignore_case = true)]
    #[arg(value_parser = one_of::<OnNotANumber>(&["abort", "null"]))]
    on_not_a_number: Option<OnNotANumber>,
    /// Treat INTEGER columns as keys, and do this with any outside 0 to 4294967293
    #[arg(long, help_heading = BAD_ROWS, value_name = "ACTION", ignore_case = true)]
    #[arg(value_parser = one_of::<OnKeyOutOfRange>(&["abort", "clamp", "null"]))]
    on_key_out_of_range: Option<OnKeyOutOfRange>,
}

impl ReadFlags {
    pub(crate) fn into_config(self) -> LoadConfig {
        let rules = ConversionRules {
            on_fraction: self.on_fraction.unwrap_or_default(),
            on_not_a_number: self.on_not_a_number.unwrap_or_default(),
            on_key_out_of_range: self.on_key_out_of_range,
        };
        LoadConfig {
            source_format: self.source_format,
            autodetect: self.autodetect,
            max_bad_records: self.max_bad_records,
            skip_leading_rows: self.skip_leading_rows,
            field_delimiter: self.field_delimiter.map(|text| match text.as_str() {
                "tab" | "\\t" => "\t".into(),
                _ => text,
            }),
            quote: self.quote,
            allow_quoted_newlines: self.allow_quoted_newlines,
            allow_jagged_rows: self.allow_jagged_rows,
            ignore_unknown_values: self.ignore_unknown_values,
            null_marker: self.null_marker,
            null_markers: self.null_markers,
            encoding: self.encoding,
            preserve_ascii_control_characters: self.preserve_ascii_control_characters,
            source_column_match: self.source_column_match,
            time_zone: self.time_zone,
            date_format: self.date_format,
            datetime_format: self.datetime_format,
            time_format: self.time_format,
            timestamp_format: self.timestamp_format,
            column_name_character_map: self.column_name_character_map,
            loadbay: LoadExtension {
                decimal_separator: self.decimal_separator,
                date_order: self.date_order,
                on_missing_column: self.on_missing_column,
                conversion_rules: Some(rules).filter(|rules| *rules != ConversionRules::default()),
                ..LoadExtension::default()
            },
            ..LoadConfig::default()
        }
    }
}

/// Reads one of the API's enums by its name on the wire, in any letter case.
pub(crate) fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(move |name| -> Result<T, value::Error> {
        let spelled = names.iter().find(|known| known.eq_ignore_ascii_case(&name));
        T::deserialize(spelled.copied().unwrap_or(&name).into_deserializer())
    })
}

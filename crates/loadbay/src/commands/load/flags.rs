//! A flag for each option of a load job. Those that are not given stay absent from the job.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use loadbay_api::{
    ColumnMatch, CreateDisposition, LoadConfig, SchemaUpdateOption, WriteDisposition,
};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use crate::failure::{Failure, Outcome};

const TABLE: &str = "Writing the table";
const FILE: &str = "Reading the file";
const VALUES: &str = "Reading values";
const BAD_ROWS: &str = "Bad rows";

#[derive(clap::Args)]
#[command(rename_all = "snake_case")]
pub(super) struct Flags {
    /// Replace the table's rows and schema, instead of appending
    #[arg(long, help_heading = TABLE)]
    replace: bool,
    /// Replace the table's rows and keep its schema
    #[arg(long, help_heading = TABLE)]
    replace_data: bool,
    /// What to do with the table's rows; WRITE_EMPTY fails if there are any
    #[arg(long, help_heading = TABLE, value_name = "HOW", ignore_case = true)]
    #[arg(value_parser = one_of::<WriteDisposition>(&["WRITE_APPEND", "WRITE_TRUNCATE", "WRITE_TRUNCATE_DATA", "WRITE_EMPTY"]))]
    write_disposition: Option<WriteDisposition>,
    /// Whether to create a missing table
    #[arg(long, help_heading = TABLE, value_name = "WHEN", ignore_case = true)]
    #[arg(value_parser = one_of::<CreateDisposition>(&["CREATE_IF_NEEDED", "CREATE_NEVER"]))]
    create_disposition: Option<CreateDisposition>,
    /// Let the load add columns or relax REQUIRED ones; repeatable
    #[arg(long, help_heading = TABLE, value_name = "OPTION", ignore_case = true, value_delimiter = ',')]
    #[arg(value_parser = one_of::<SchemaUpdateOption>(&["ALLOW_FIELD_ADDITION", "ALLOW_FIELD_RELAXATION"]))]
    schema_update_option: Vec<SchemaUpdateOption>,
    /// Detect the schema; this is the default when there is no schema and no table
    #[arg(long, help_heading = TABLE, num_args = 0, default_missing_value = "true")]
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
    /// UTF-8, ISO-8859-1, UTF-16LE, UTF-16BE, UTF-32LE or UTF-32BE
    #[arg(short = 'E', long, help_heading = FILE, value_name = "NAME")]
    encoding: Option<String>,
    /// Match fields to columns by position, or by the names in the last skipped row
    #[arg(long, help_heading = FILE, value_name = "HOW", ignore_case = true)]
    #[arg(value_parser = one_of::<ColumnMatch>(&["POSITION", "NAME"]))]
    source_column_match: Option<ColumnMatch>,
    /// The kind of file; only CSV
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
}

impl Flags {
    pub(super) fn into_config(self) -> Outcome<LoadConfig> {
        Ok(LoadConfig {
            write_disposition: self.write_disposition()?,
            source_format: self.source_format,
            autodetect: self.autodetect,
            create_disposition: self.create_disposition,
            schema_update_options: self.schema_update_option,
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
            ..LoadConfig::default()
        })
    }

    fn write_disposition(&self) -> Outcome<Option<WriteDisposition>> {
        let replace = self.replace.then_some(WriteDisposition::WriteTruncate);
        let replace_data = self.replace_data.then_some(WriteDisposition::WriteTruncateData);
        let mut given = [replace, replace_data, self.write_disposition].into_iter().flatten();
        let first = given.next();
        if given.any(|other| Some(other) != first) {
            return Err(Failure::usage(
                "Give only one of `--replace`, `--replace_data` and `--write_disposition`",
            ));
        }
        Ok(first)
    }
}

/// Reads one of the API's enums by its name on the wire, in any letter case.
fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| -> Result<T, value::Error> {
        T::deserialize(name.to_uppercase().into_deserializer())
    })
}

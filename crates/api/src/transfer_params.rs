//! What a schedule does: the `params` of both data sources.

use std::ops::Not;

use loadbay_schema::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;

use crate::{LoadConfig, ParquetOptions};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TransferParams {
    pub destination_table_name_template: Option<String>,
    /// A query's is `WRITE_APPEND` or `WRITE_TRUNCATE`, and a transfer's `APPEND` or `MIRROR`.
    pub write_disposition: Option<String>,

    pub query: Option<String>,
    pub partitioning_field: Option<String>,

    pub data_path_template: Option<String>,
    pub delete_source_files: Option<bool>,
    pub file_format: Option<String>,
    pub max_bad_records: Option<u64>,
    pub ignore_unknown_values: Option<bool>,
    pub field_delimiter: Option<String>,
    pub quote: Option<String>,
    pub skip_leading_rows: Option<u64>,
    pub allow_quoted_newlines: Option<bool>,
    pub allow_jagged_rows: Option<bool>,
    pub preserve_ascii_control_characters: Option<bool>,
    pub encoding: Option<String>,
    /// Joined by commas.
    pub decimal_target_types: Option<String>,
    pub use_avro_logical_types: Option<bool>,
    pub parquet_enum_as_string: Option<bool>,
    pub parquet_enable_list_inference: Option<bool>,

    #[serde(skip_serializing_if = "TransferExtension::is_empty")]
    pub loadbay: TransferExtension,
}

/// `params.loadbay`: what Google's schedules cannot express.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TransferExtension {
    /// Of the schedule, of `@run_date` and of templates. UTC unless given.
    pub time_zone: Option<String>,
    /// Also run whenever a matching object is written.
    #[serde(skip_serializing_if = "Not::not")]
    pub on_arrival: bool,
    /// Detect what is not given, and create a missing table and dataset.
    #[serde(skip_serializing_if = "Not::not")]
    pub detect: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub repair: bool,
    /// A template for the object that keeps a run's bad records, or for its folder.
    pub rejects_uri: Option<String>,
    /// Further members of `configuration.load`.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub load: Map<String, Value>,
}

impl TransferExtension {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// A transfer's spelling, and a load's.
const FORMATS: [(&str, &str); 1] = [("JSON", "NEWLINE_DELIMITED_JSON")];
const ENCODINGS: [(&str, &str); 6] = [
    ("UTF8", "UTF-8"),
    ("ISO_8859_1", "ISO-8859-1"),
    ("UTF16BE", "UTF-16BE"),
    ("UTF16LE", "UTF-16LE"),
    ("UTF32BE", "UTF-32BE"),
    ("UTF32LE", "UTF-32LE"),
];

fn respell<'a>(word: &str, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    pairs.into_iter().find(|it| it.0.eq_ignore_ascii_case(word)).map_or(word, |it| it.1).into()
}

impl TransferParams {
    /// The names of the members that are set, with those of the extension as `loadbay.NAME`.
    pub fn given(&self) -> Vec<String> {
        let names = |value: Value| Vec::from_iter(members(value).into_iter().map(|it| it.0));
        let own = names(json!(self.loadbay)).into_iter().map(|name| format!("loadbay.{name}"));
        names(json!(self)).into_iter().filter(|name| name != "loadbay").chain(own).collect()
    }

    /// Says what `load` does of reading files, in Google's parameters wherever it has them.
    pub fn reading_as(mut load: LoadConfig) -> Self {
        let back = |(ours, theirs)| (theirs, ours);
        let mut rest = Self {
            file_format: load.source_format.take().map(|it| respell(&it, FORMATS.map(back))),
            encoding: load.encoding.take().map(|it| respell(&it, ENCODINGS.map(back))),
            max_bad_records: load.max_bad_records.take(),
            ignore_unknown_values: load.ignore_unknown_values.take(),
            field_delimiter: load.field_delimiter.take(),
            quote: load.quote.take(),
            skip_leading_rows: load.skip_leading_rows.take(),
            allow_quoted_newlines: load.allow_quoted_newlines.take(),
            allow_jagged_rows: load.allow_jagged_rows.take(),
            preserve_ascii_control_characters: load.preserve_ascii_control_characters.take(),
            use_avro_logical_types: load.use_avro_logical_types.take(),
            ..Self::default()
        };
        if let Some(parquet) = load.parquet_options.take_if(|it| it.map_target_type.is_none()) {
            rest.parquet_enum_as_string = parquet.enum_as_string;
            rest.parquet_enable_list_inference = parquet.enable_list_inference;
        }
        let types = load.decimal_target_types.drain(..).map(|it| format!("{it:?}").to_uppercase());
        rest.decimal_target_types = types.reduce(|list, next| format!("{list},{next}"));
        rest.loadbay.load = members(json!(load));
        rest.loadbay.load.retain(|name, _| !["destinationTable", "sourceUris"].contains(&&**name));
        rest
    }

    /// The options with which a transfer's files are read.
    pub fn load_options(&self) -> Result<LoadConfig> {
        let invalid = |name, cause| Error::invalid(format!("Invalid params.{name}: {cause}"));
        let types = self.decimal_target_types.iter().flat_map(|list| list.split(','));
        let types = Value::from_iter(types.map(|name| name.trim().to_uppercase()));
        let parquet = ParquetOptions {
            enum_as_string: self.parquet_enum_as_string,
            enable_list_inference: self.parquet_enable_list_inference,
            map_target_type: None,
        };
        let mut options = members(json!(LoadConfig {
            source_format: self.file_format.as_deref().map(|it| respell(it, FORMATS)),
            encoding: self.encoding.as_deref().map(|it| respell(it, ENCODINGS)),
            max_bad_records: self.max_bad_records,
            ignore_unknown_values: self.ignore_unknown_values,
            field_delimiter: self.field_delimiter.clone(),
            quote: self.quote.clone(),
            skip_leading_rows: self.skip_leading_rows,
            allow_quoted_newlines: self.allow_quoted_newlines,
            allow_jagged_rows: self.allow_jagged_rows,
            preserve_ascii_control_characters: self.preserve_ascii_control_characters,
            use_avro_logical_types: self.use_avro_logical_types,
            parquet_options: Some(parquet).filter(|it| *it != ParquetOptions::default()),
            decimal_target_types: serde_json::from_value(types)
                .map_err(|cause| invalid("decimal_target_types", cause))?,
            ..LoadConfig::default()
        }));
        for (name, value) in &self.loadbay.load {
            let is_stated = options.insert(name.clone(), value.clone()).is_some();
            if is_stated || ["sourceUris", "writeDisposition"].contains(&name.as_str()) {
                let message = format!("params.loadbay.load.{name} is set by another parameter");
                return Err(Error::invalid(message));
            }
        }
        let mut load: LoadConfig = serde_json::from_value(options.into())
            .map_err(|cause| invalid("loadbay.load", cause))?;
        let (own, TransferExtension { detect, repair, .. }) = (&mut load.loadbay, &self.loadbay);
        own.repair = repair.then_some(true).or(own.repair);
        own.detect = detect.then_some(true).or(own.detect);
        own.create_dataset = own.create_dataset.or(detect.then_some(true));
        Ok(load)
    }
}

fn members(object: Value) -> Map<String, Value> {
    if let Value::Object(members) = object { members } else { Map::new() }
}

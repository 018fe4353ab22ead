//! The flags that describe files which are read where they lie, or whose folders give columns.

use std::fs;

use loadbay_api::{ExternalConfig, HiveMode, HiveOptions, StorageUri};
use loadbay_load::SourceFormat;
use loadbay_schema::{Error, Schema};

use super::{SchemaTableFlags, one_of, read_schema};
use crate::failure::{Failure, Outcome};

const HIVE: &str = "Folders named key=value";

#[derive(clap::Args)]
#[command(rename_all = "snake_case")]
pub(crate) struct HiveFlags {
    /// Whether the keys' types are detected, all STRING, or given in the prefix [default: AUTO]
    #[arg(long, help_heading = HIVE, value_name = "MODE", ignore_case = true)]
    #[arg(requires = "hive_partitioning_source_uri_prefix")]
    #[arg(value_parser = one_of::<HiveMode>(&["AUTO", "STRINGS", "CUSTOM"]))]
    hive_partitioning_mode: Option<HiveMode>,
    /// What precedes the first such folder; with CUSTOM, followed by /{key:TYPE} for each
    #[arg(long, help_heading = HIVE, value_name = "PREFIX")]
    hive_partitioning_source_uri_prefix: Option<String>,
}

impl HiveFlags {
    pub(crate) fn options(&self) -> Option<HiveOptions> {
        self.hive_partitioning_source_uri_prefix.clone().map(|prefix| HiveOptions {
            mode: Some(self.hive_partitioning_mode.unwrap_or_default()),
            source_uri_prefix: Some(prefix),
            ..HiveOptions::default()
        })
    }
}

#[derive(clap::Args)]
#[command(rename_all = "snake_case")]
pub(crate) struct ExternalFlags {
    /// Read the rows from objects at query time: [SCHEMA@][FORMAT=]gs://URI,... or a JSON file
    #[arg(long, help_heading = "Tables", value_name = "DEFINITION")]
    external_table_definition: Option<String>,
    #[command(flatten)]
    hive: HiveFlags,
    /// Refuse queries that do not filter on a key
    #[arg(long, help_heading = HIVE, requires = "hive_partitioning_source_uri_prefix")]
    require_hive_partition_filter: bool,
}

impl ExternalFlags {
    pub(crate) fn config(
        &self,
        schema_table: &SchemaTableFlags,
    ) -> Outcome<Option<ExternalConfig>> {
        let require_partition_filter = self.require_hive_partition_filter.then_some(true);
        let hive = self.hive.options().map(|hive| HiveOptions { require_partition_filter, ..hive });
        let mut config = match &self.external_table_definition {
            Some(text) => match text.find(StorageUri::SCHEME) {
                Some(at) => inline(&text[..at], &text[at..], |it| read_schema(it, schema_table))?,
                None => read_definition(text)?,
            },
            None if hive.is_none() => return Ok(None),
            None => {
                return Err(Failure::usage(
                    "Hive partitioning needs `--external_table_definition`",
                ));
            }
        };
        config.hive_partitioning_options = hive.or(config.hive_partitioning_options);
        Ok(Some(config))
    }
}

/// `head` is what precedes the URIs. As in `bq`, the header is detected even beside a schema.
fn inline(
    head: &str,
    uris: &str,
    read_schema: impl Fn(&str) -> Outcome<Schema>,
) -> Outcome<ExternalConfig> {
    let (schema, format) =
        head.rsplit_once('@').map_or((None, head), |(it, rest)| (Some(it), rest));
    let format = match format.strip_suffix('=') {
        Some(format) => format,
        None if format.is_empty() => SourceFormat::of_file(uris).name(),
        None => {
            return Err(Failure::usage(format!(
                "Expected [SCHEMA@][FORMAT=] before the URI, but found `{head}`"
            )));
        }
    };
    Ok(ExternalConfig {
        source_uris: uris.split(',').map(String::from).collect(),
        source_format: Some(format.to_ascii_uppercase()),
        schema: schema.map(read_schema).transpose()?,
        autodetect: Some(true),
        ..ExternalConfig::default()
    })
}

fn read_definition(path: &str) -> Outcome<ExternalConfig> {
    let text = fs::read_to_string(path).map_err(|cause| {
        Failure::new(Error::io(format_args!("read the table definition {path}"), &cause))
            .hint("a definition is a JSON file, or [SCHEMA@][FORMAT=]gs://BUCKET/OBJECT")
    })?;
    serde_json::from_str(&text)
        .map_err(|cause| Failure::new(format!("{path} is no table definition: {cause}")))
}

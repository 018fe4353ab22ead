//! The flags for Parquet, Avro and ORC files, and the format that a file's name suggests.

use loadbay_api::{DecimalTargetType, LoadConfig, LocalSource, MapTargetType, ParquetOptions};
use loadbay_load::SourceFormat;

use crate::args::one_of;
use crate::failure::{Failure, Outcome};

const TYPED: &str = "Parquet, Avro and ORC";

#[derive(clap::Args)]
#[command(rename_all = "snake_case")]
pub(crate) struct FormatFlags {
    /// What decimals may become; the first that holds them is taken [default: NUMERIC]
    #[arg(long, help_heading = TYPED, value_name = "TYPE,...", ignore_case = true, value_delimiter = ',')]
    #[arg(value_parser = one_of::<DecimalTargetType>(&["NUMERIC", "BIGNUMERIC", "STRING"]))]
    decimal_target_types: Vec<DecimalTargetType>,
    /// Load Parquet lists as REPEATED columns, instead of records of list.element
    #[arg(long, help_heading = TYPED, num_args = 0, default_missing_value = "true")]
    parquet_enable_list_inference: Option<bool>,
    /// Load Parquet enums as STRING, instead of BYTES
    #[arg(long, help_heading = TYPED, num_args = 0, default_missing_value = "true")]
    parquet_enum_as_string: Option<bool>,
    /// Load Parquet maps as REPEATED records of key and value
    #[arg(long, help_heading = TYPED, value_name = "TYPE", ignore_case = true)]
    #[arg(value_parser = one_of::<MapTargetType>(&["ARRAY_OF_STRUCT"]))]
    parquet_map_target_type: Option<MapTargetType>,
    /// Load Avro dates and times as such, instead of as INTEGER
    #[arg(long, help_heading = TYPED, num_args = 0, default_missing_value = "true")]
    use_avro_logical_types: Option<bool>,
}

impl FormatFlags {
    /// Without `--source_format`, the sources' extensions tell the format.
    pub(crate) fn apply(self, config: &mut LoadConfig, local: &[LocalSource]) -> Outcome {
        let parquet = ParquetOptions {
            enum_as_string: self.parquet_enum_as_string,
            enable_list_inference: self.parquet_enable_list_inference,
            map_target_type: self.parquet_map_target_type,
        };
        config.parquet_options = Some(parquet).filter(|it| *it != ParquetOptions::default());
        config.use_avro_logical_types = self.use_avro_logical_types;
        config.decimal_target_types = self.decimal_target_types;
        if config.source_format.is_some() {
            return Ok(());
        }

        let paths = local.iter().filter_map(|source| match source {
            LocalSource::File(path) => Some(path.to_string_lossy()),
            LocalSource::Stream(stream) => Some(stream.name.as_str().into()),
            LocalSource::Stdin => None,
        });
        let names = config.source_uris.iter().map(Into::into).chain(paths);
        let mut formats = names.map(|name| SourceFormat::of_file(&name));
        let first = formats.next().unwrap_or(SourceFormat::Csv);
        if let Some(other) = formats.find(|format| *format != first) {
            let (first, other) = (first.name(), other.name());
            return Err(Failure::usage(format!(
                "The sources' names suggest both {first} and {other}"
            ))
            .hint("a load reads one format, which `--source_format` names"));
        }
        config.source_format = (first != SourceFormat::Csv).then(|| first.name().into());
        Ok(())
    }
}

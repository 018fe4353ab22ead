use std::io::{self, Write};
use std::path::Path;

use loadbay_api::{Compression, DestinationFormat, ExtractConfig, StorageUri};
use loadbay_load::SourceFormat;
use loadbay_load::extract::{self, Output, Shards};
use loadbay_schema::{Error, Result};

use crate::args::{examples, one_of, refuse_flags, refuse_url};
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::interrupt;
use crate::terminal::{self, with_progress};

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&[
    "loadbay extract hr.staff staff.csv",
    "loadbay extract --compression=SNAPPY hr.staff staff.parquet",
    "loadbay extract air.flights 'gs://air/flights-*.csv.gz'",
    "loadbay extract --destination_format=NEWLINE_DELIMITED_JSON hr.staff - | head",
]))]
pub(crate) struct Extract {
    #[arg(value_name = "DATASET.TABLE")]
    table: String,
    /// A local file, `-` for standard output, or gs:// URIs parted by commas; a `*` in a URI
    /// numbers the files
    destination: String,
    /// The kind of file [default: as the name ends, or else CSV]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    #[arg(value_parser = one_of::<DestinationFormat>(&["CSV", "NEWLINE_DELIMITED_JSON", "AVRO", "PARQUET"]))]
    destination_format: Option<DestinationFormat>,
    /// GZIP for CSV and JSON; DEFLATE or SNAPPY for Avro; SNAPPY, GZIP or ZSTD for Parquet
    /// [default: GZIP if the name ends in .gz]
    #[arg(long, value_name = "CODEC", ignore_case = true, hide_possible_values = true)]
    #[arg(value_parser = one_of::<Compression>(&["NONE", "GZIP", "DEFLATE", "SNAPPY", "ZSTD"]))]
    compression: Option<Compression>,
    /// What separates CSV fields; `tab` or `\t` for a tab
    #[arg(short = 'F', long, value_name = "CHAR")]
    field_delimiter: Option<String>,
    /// Start each CSV file with the columns' names, as by default; `--noprint_header` does not
    #[arg(long, num_args = 0, default_missing_value = "true")]
    print_header: Option<bool>,
    /// Write DATE and TIME as Avro's own types, instead of as text
    #[arg(long, num_args = 0, default_missing_value = "true")]
    use_avro_logical_types: Option<bool>,
    /// Where the job runs
    #[arg(long)]
    location: Option<String>,
}

impl Extract {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let by_name = match SourceFormat::of_file(&self.destination) {
            SourceFormat::Csv => Ok(DestinationFormat::Csv),
            SourceFormat::Json => Ok(DestinationFormat::NewlineDelimitedJson),
            SourceFormat::Avro => Ok(DestinationFormat::Avro),
            SourceFormat::Parquet => Ok(DestinationFormat::Parquet),
            SourceFormat::Orc => Err(Failure::usage(Error::unsupported("An extract to ORC"))),
        };
        let is_gzip = self.destination.ends_with(".gz");
        let config = ExtractConfig {
            source_table: context.table(&self.table)?,
            destination_format: Some(self.destination_format.map_or(by_name, Ok)?),
            compression: self.compression.or(is_gzip.then_some(Compression::Gzip)),
            field_delimiter: self.field_delimiter.clone(),
            print_header: self.print_header,
            use_avro_logical_types: self.use_avro_logical_types,
            ..ExtractConfig::default()
        };
        if self.destination.starts_with(StorageUri::SCHEME) {
            self.run_job(context, config)
        } else {
            self.write_here(context, &config)
        }
    }

    fn run_job(&self, context: &Context, mut config: ExtractConfig) -> Outcome {
        config.destination_uris = self.destination.split(',').map(String::from).collect();
        let wanted = config.clone().into();
        let job = with_progress("Extracting", |progress| {
            if !context.remote.has_server() {
                interrupt::watch(progress);
            }
            context.run_once(&wanted, self.location.clone(), |job| {
                context.backend()?.extract(job, &config, progress)
            })
        });
        self.conclude(interrupt::error_of(job.as_ref()));
        let job = job?;
        if let Some(error) = &job.status.error_result {
            return Err(Failure::new(error));
        }
        self.report();
        context.format.echo(&job)
    }

    /// No job is involved, so no job's description ever names a local path.
    fn write_here(&self, context: &Context, config: &ExtractConfig) -> Outcome {
        refuse_url(&self.destination)?;
        let is_pattern = self.destination.contains('*');
        refuse_flags(
            "a local file",
            &[
                ("--location", self.location.is_some()),
                ("--job_id", context.job_id.is_some()),
                ("*", is_pattern),
            ],
        )?;
        let backend = context.backend()?;
        let size = backend.get_table(&config.source_table)?.num_bytes;
        let rows = backend.list_rows(&config.source_table, 0, u64::MAX)?;
        let extract = extract::Extract::plan(config, &rows.schema)?;
        if self.destination == "-" {
            let mut stdout = Stdout { failure: None };
            let written = extract.run(rows, Shards::ONE_FILE, &mut stdout, &Default::default());
            return written.map_err(|error| stdout.failure.map_or(error.into(), Failure::output));
        }
        let written = with_progress("Extracting", |progress| {
            interrupt::watch(progress);
            progress.start(size);
            extract.run_to_path(rows, Path::new(&self.destination), progress)
        });
        self.conclude(written.as_ref().err());
        written?;
        self.report();
        Ok(())
    }

    fn conclude(&self, error: Option<&Error>) {
        let done = format_args!("{} is written", self.destination);
        interrupt::conclude_either(error, done, "Nothing was written");
    }

    fn report(&self) {
        terminal::done("Extracted", format_args!("{} to {}", self.table, self.destination));
    }
}

/// Keeps the cause of a failed write, since a closed pipe is no failure.
struct Stdout {
    failure: Option<io::Error>,
}

impl Output for Stdout {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let mut stdout = io::stdout().lock();
        self.failure = stdout.write_all(bytes).and_then(|()| stdout.flush()).err();
        self.failure.as_ref().map_or(Ok(()), |_| Err(Error::cancelled()))
    }
}

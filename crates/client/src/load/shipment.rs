//! Writes a load's rows as files that BigQuery reads without changing a value.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use loadbay_api::{
    Compression, DestinationFormat, ExtractConfig, LoadConfig, LocalSource, Progress, Rows,
};
use loadbay_load::extract::{Extract, Output, Shards};
use loadbay_load::in_place::MAX_UNSPLITTABLE_BYTES;
use loadbay_load::{Loaded, SourceFormat};
use loadbay_schema::{Error, Field, Result, Schema, Type};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};

/// The logical size of a staged file. Gzip text of it stays well under BigQuery's limit.
const PART_BYTES: u64 = 1 << 30;

pub(super) struct Shipment {
    /// The job that reads the files. It names no source.
    pub(super) job: LoadConfig,
    pub(super) files: Vec<PathBuf>,
}

impl Shipment {
    /// `config` says what to do with the table. The files of `loaded` are used up.
    pub(super) fn pack(
        loaded: &Loaded,
        config: &LoadConfig,
        splits: bool,
        new_file: &dyn Fn() -> PathBuf,
        progress: &Progress,
    ) -> Result<Self> {
        let shards = Shards { min_files: 1, max_bytes: if splits { PART_BYTES } else { u64::MAX } };
        let (mut format, has_return) = (best_format(&loaded.schema), Cell::new(false));
        let files = loop {
            let mut parts = Parts { new_file, paths: Vec::new(), open: None };
            let watch = (format == DestinationFormat::Csv).then_some(&has_return);
            progress.start(Some(loaded.statistics.output_bytes));
            let written = writer(format, &loaded.schema)?.run(
                rows(loaded, watch),
                shards,
                &mut parts,
                progress,
            );
            if !has_return.take() {
                break written.map(|()| parts.paths)?;
            }
            format = DestinationFormat::NewlineDelimitedJson;
        };
        // The folder goes in the end anyway, but the upload may take long.
        loaded.files.iter().for_each(|file| drop(fs::remove_file(&file.path)));

        let shipment = Self { job: job(config, &loaded.schema, format), files };
        if format != DestinationFormat::Parquet
            && !splits
            && shipment.size() > MAX_UNSPLITTABLE_BYTES
        {
            return Err(Error::invalid(
                "These rows need more than the 4 GB that BigQuery takes in one gzip file. With --staging_bucket they are split.",
            ));
        }
        Ok(shipment)
    }

    /// A source that cannot be read twice is copied into `folder`.
    pub(super) fn unchanged(
        sources: &[LocalSource],
        job: LoadConfig,
        folder: &Path,
    ) -> Result<Self> {
        let keep = |(index, source): (usize, &LocalSource)| {
            let mut content: Box<dyn io::Read> = match source {
                LocalSource::File(path) if path.is_file() => return Ok(path.clone()),
                LocalSource::File(path) => Box::new(File::open(path)?),
                LocalSource::Stdin => Box::new(io::stdin()),
                LocalSource::Stream(stream) => stream.take()?,
            };
            let path = folder.join(index.to_string());
            io::copy(&mut content, &mut File::create(&path)?).map(|_| path)
        };
        let files = sources.iter().enumerate().map(keep).collect::<io::Result<_>>();
        Ok(Self {
            job,
            files: files.map_err(|cause| Error::io("keep a copy of the input", &cause))?,
        })
    }

    pub(super) fn size(&self) -> u64 {
        self.files.iter().flat_map(fs::metadata).map(|metadata| metadata.len()).sum()
    }
}

/// BigQuery documents no Parquet form for DATETIME, JSON, INTERVAL or RANGE, and none that holds
/// every BIGNUMERIC. In CSV, a lone column's NULL would be a blank line, which it skips.
fn best_format(schema: &Schema) -> DestinationFormat {
    use Type::{Bool, Bytes, Date, Float64, Int64, Numeric, String, Time, Timestamp};
    let fits_parquet = |field: &Field| {
        matches!(
            field.ty,
            Bool | Bytes | Date | Float64 | Int64 | Numeric | String | Time | Timestamp
        ) && field.precision.is_none()
    };
    match &schema.fields[..] {
        fields if fields.iter().any(Field::is_nested) => DestinationFormat::NewlineDelimitedJson,
        fields if fields.iter().all(fits_parquet) => DestinationFormat::Parquet,
        [_] => DestinationFormat::NewlineDelimitedJson,
        _ => DestinationFormat::Csv,
    }
}

/// A table's own files use encodings that BigQuery does not document, and an extract's do not.
fn writer(format: DestinationFormat, schema: &Schema) -> Result<Extract> {
    let is_parquet = format == DestinationFormat::Parquet;
    let config = ExtractConfig {
        destination_format: Some(format),
        compression: Some(if is_parquet { Compression::Zstd } else { Compression::Gzip }),
        print_header: Some(false),
        ..ExtractConfig::default()
    };
    Extract::plan(&config, schema)
}

fn job(config: &LoadConfig, schema: &Schema, format: DestinationFormat) -> LoadConfig {
    let (config, for_csv) = (config.clone(), (format == DestinationFormat::Csv).then_some(true));
    let format = match format {
        DestinationFormat::Parquet => SourceFormat::Parquet,
        DestinationFormat::Csv => SourceFormat::Csv,
        _ => SourceFormat::Json,
    };
    LoadConfig {
        source_format: Some(format.name().into()),
        schema: Some(schema.clone()),
        allow_quoted_newlines: for_csv,
        preserve_ascii_control_characters: for_csv,
        destination_table: config.destination_table,
        destination_table_properties: config.destination_table_properties,
        create_disposition: config.create_disposition,
        write_disposition: config.write_disposition,
        schema_update_options: config.schema_update_options,
        time_partitioning: config.time_partitioning,
        range_partitioning: config.range_partitioning,
        clustering: config.clustering,
        ..LoadConfig::default()
    }
}

/// With `has_return`, the rows end where one has a carriage return, which BigQuery's CSV reader
/// drops from a CRLF.
fn rows<'a>(loaded: &'a Loaded, has_return: Option<&'a Cell<bool>>) -> Rows<'a> {
    type Batches = Box<dyn Iterator<Item = Result<RecordBatch>>>;
    // In the files, every column is optional.
    let fields = loaded.schema.fields.iter().map(|field| field.arrow().with_nullable(true));
    let arrow = Arc::new(arrow_schema::Schema::new(Vec::from_iter(fields)));
    let batches = loaded.files.iter().flat_map(move |file| -> Batches {
        let options = ArrowReaderOptions::new().with_schema(Arc::clone(&arrow));
        let open = || {
            ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(&file.path)?, options)?
                .build()
        };
        match open() {
            Ok(reader) => Box::new(reader.map(|batch| batch.map_err(Error::internal))),
            Err(cause) => Box::new([Err(Error::internal(cause))].into_iter()),
        }
    });
    let batches = batches.take_while(move |batch| {
        let Some((found, Ok(batch))) = has_return.zip(Some(batch)) else { return true };
        let columns = batch.columns().iter().filter_map(|column| column.as_string_view_opt());
        found.set(found.get() || columns.flatten().flatten().any(|text| text.contains('\r')));
        !found.get()
    });
    Rows { schema: loaded.schema.clone(), batches: Box::new(batches) }
}

struct Parts<'a> {
    new_file: &'a dyn Fn() -> PathBuf,
    paths: Vec<PathBuf>,
    open: Option<File>,
}

impl Output for Parts<'_> {
    fn start_file(&mut self) -> Result<()> {
        let path = (self.new_file)();
        self.open = Some(File::create(&path).map_err(write_error)?);
        self.paths.push(path);
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.open.iter_mut().try_for_each(|file| file.write_all(bytes)).map_err(write_error)
    }
}

fn write_error(cause: io::Error) -> Error {
    Error::io("write to the temporary folder, which TMPDIR names", &cause)
}

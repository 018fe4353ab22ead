//! Loads the formats that carry their own schema: Parquet, Avro and ORC.
//!
//! A reader gives Arrow batches of whatever types its library picks. `normalize` reduces their
//! containers to records and lists, `columns` picks the table's types, and `convert` turns each
//! value into one of those or refuses it.

mod avro;
mod columns;
mod convert;
mod file;
mod guard;
mod normalize;
mod orc;
mod parquet;
mod pass;
#[cfg(test)]
mod tests;
mod values;

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Fields, SchemaRef};
use arrow::error::ArrowError;
use loadbay_api::{
    CharacterMap, DecimalTargetType, LoadConfig, ParquetOptions, SchemaUpdateOption,
};
use loadbay_schema::text::{FormatOptions, LoadFormats};
use loadbay_schema::{Error, Result, Schema, StoredFile};

use self::file::SharedFile;
use self::guard::guarded;
use self::normalize::normalize_rows;
use crate::format::Run;
use crate::source::Sources;
use crate::{SourceFormat, members};

/// Rows are read about this many bytes at a time, or more if the columns are many.
const BATCH_BYTES: u64 = 1 << 20;

/// A failure of a format's library, or of our checks around it.
type Damage = Box<dyn std::error::Error + Send + Sync>;
type Batches = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>>>;

/// What a sound file holds and its library cannot read. It travels as [`Damage`].
#[derive(Debug)]
struct Unsupported(String);

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unsupported {}

struct OpenFile {
    schema: SchemaRef,
    parts: Box<dyn Iterator<Item = Result<Part, Damage>> + Send>,
    /// Names an option that would give the columns better types.
    advice: Option<&'static str>,
}

/// Rows that one thread can read on its own.
struct Part {
    rows: u64,
    /// Its share of the file.
    bytes: u64,
    read: Box<dyn FnOnce() -> Result<Batches, Damage> + Send>,
}

fn batch_rows(rows: u64, bytes: u64, columns: usize) -> usize {
    (rows / (1 + bytes / BATCH_BYTES.max((columns as u64) << 12))).clamp(1, 8192) as usize
}

#[derive(Debug)]
pub(crate) struct ColumnarLoad {
    pub(crate) format: SourceFormat,
    given: Option<Schema>,
    /// The destination's schema, if it will keep it.
    table: Option<Schema>,
    ignore_unknown_values: bool,
    may_add_fields: bool,
    exact: bool,
    formats: LoadFormats,
    map: Option<CharacterMap>,
    decimal_types: Vec<DecimalTargetType>,
    parquet: ParquetOptions,
    use_avro_logical_types: bool,
}

impl ColumnarLoad {
    pub(crate) fn plan(
        format: SourceFormat,
        config: &LoadConfig,
        table: Option<&Schema>,
        exact: bool,
    ) -> Result<Self> {
        config.schema.as_ref().map(Schema::validate).transpose()?;
        let mut decimal_types = config.decimal_target_types.clone();
        if decimal_types.is_empty() {
            decimal_types.push(DecimalTargetType::Numeric);
            decimal_types
                .extend((format == SourceFormat::Orc).then_some(DecimalTargetType::String));
        }
        Ok(Self {
            format,
            given: config.schema.clone(),
            table: table.cloned(),
            ignore_unknown_values: config.ignore_unknown_values == Some(true),
            may_add_fields: (config.schema_update_options)
                .contains(&SchemaUpdateOption::AllowFieldAddition),
            exact,
            formats: LoadFormats::new(FormatOptions { exact, ..FormatOptions::default() })?,
            map: members::character_map(config, exact),
            decimal_types,
            parquet: config.parquet_options.unwrap_or_default(),
            use_avro_logical_types: config.use_avro_logical_types == Some(true),
        })
    }

    pub(crate) fn schema(&self) -> Option<&Schema> {
        self.given.as_ref()
    }

    pub(crate) fn run(
        &self,
        run: &Run<'_>,
        notices: &mut Vec<String>,
    ) -> Result<(Schema, Vec<StoredFile>)> {
        let sources = Sources::new(run.sources, None, run.spool_folder());
        run.progress.start(sources.total_bytes());
        let schema = match &self.given {
            Some(schema) => Ok(schema.clone()),
            None => self.schema_of_last_file(&sources, notices),
        };
        let written = schema
            .and_then(|schema| pass::write(self, run, &sources, &schema).map(|it| (schema, it)));
        // A file that changed may also look damaged, but this is the cause.
        sources.check_unchanged().and(written)
    }

    fn schema_of_last_file(
        &self,
        sources: &Sources<'_>,
        notices: &mut Vec<String>,
    ) -> Result<Schema> {
        let last = (0..sources.len()).max_by_key(|&index| sources.list()[index].name());
        let last = last.ok_or_else(|| Error::invalid("No schema specified on job or table."))?;
        let (file, fields, _) = self.open(sources, last)?;
        notices.extend(file.advice.map(String::from));
        let table = self.table.as_ref().map(|table| table.fields.as_slice());
        let schema = Schema { fields: self.columns(&fields, table, "", notices)? };
        schema.validate().map(|()| schema)
    }

    /// Also gives the file's fields as they are once normalized, and its size.
    fn open(&self, sources: &Sources<'_>, index: usize) -> Result<(OpenFile, Fields, u64)> {
        let file = SharedFile::new(sources.open_whole(index)?);
        let opened = guarded(|| {
            let file = file?;
            let size = file.size();
            let file = match self.format {
                SourceFormat::Avro => avro::open(file, self.use_avro_logical_types)?,
                SourceFormat::Orc => orc::open(file)?,
                _ => parquet::open(file, self.parquet)?,
            };
            let empty =
                normalize_rows(&RecordBatch::new_empty(Arc::clone(&file.schema)), &file.schema)?;
            Ok((file, empty.fields().clone(), size))
        });
        opened.map_err(|cause| self.damaged(sources.list()[index].name(), &cause))
    }

    fn damaged(&self, file: Option<&str>, cause: &Damage) -> Error {
        if let Some(Unsupported(detail)) = cause.downcast_ref() {
            return Error::in_data(file, detail);
        }
        let format = self.format.name();
        Error::in_data(
            file,
            format_args!("The file is damaged, or cannot be read as {format}: {cause}"),
        )
    }
}

/// The type of a list's elements, or `ty` itself.
fn element_type(ty: &DataType) -> &DataType {
    if let DataType::List(element) = ty { element.data_type() } else { ty }
}

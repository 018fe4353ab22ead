//! Files with records or arrays, whose levels the `parquet` crate works out.

use std::collections::HashMap;
use std::io::{self, Write};
use std::iter::zip;
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{Array, RecordBatch};
use arrow::datatypes::{Fields, SchemaRef};
use loadbay_csv::{Column, Heap, Values};
use loadbay_schema::{ColumnStatistics, Error, Field, Result, Schema, StoredFile, Type};
use parquet::arrow::{ArrowWriter, PARQUET_FIELD_ID_META_KEY};
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::ROW_GROUP_ROWS;
use super::batches::logical_bytes;
use super::checksums::append_with_checksums;
use super::disk::DiskFile;
use super::extent::Extent;
use crate::arrays;

const ROW_GROUP_BYTES: usize = 32 << 20;
const FILE_BYTES: usize = 512 << 20;

pub(super) struct NestedWriter<'a> {
    fields: Vec<Field>,
    /// Every column is optional and has its id, as in a flat file.
    arrow: SchemaRef,
    new_file: &'a (dyn Fn() -> PathBuf + Sync),
    file: Option<OpenFile>,
    finished: Vec<StoredFile>,
}

struct OpenFile {
    writer: SerializedFileWriter<DiskFile>,
    /// The rows that `writer` has yet to get.
    row_group: Option<ArrowWriter<Vec<u8>>>,
    stored: StoredFile,
    extents: Vec<Extent>,
}

impl<'a> NestedWriter<'a> {
    pub(super) fn new(schema: &Schema, new_file: &'a (dyn Fn() -> PathBuf + Sync)) -> Self {
        let numbered = zip(&schema.fields, 1..).map(|(field, id): (_, u32)| {
            let id = HashMap::from([(PARQUET_FIELD_ID_META_KEY.to_owned(), id.to_string())]);
            field.arrow().with_nullable(true).with_metadata(id)
        });
        let arrow = Arc::new(arrow::datatypes::Schema::new(numbered.collect::<Fields>()));
        Self { fields: schema.fields.clone(), arrow, new_file, file: None, finished: Vec::new() }
    }

    pub(super) fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(OpenFile::create((self.new_file)(), &self.arrow)?),
        };
        let batch = RecordBatch::try_new(Arc::clone(&self.arrow), batch.columns().to_vec());
        file.write(&batch.map_err(Error::internal)?, &self.fields)?;
        if file.writer.bytes_written() >= FILE_BYTES { self.finish_file() } else { Ok(()) }
    }

    fn finish_file(&mut self) -> Result<()> {
        self.finished.extend(self.file.take().map(|file| file.finish(&self.fields)).transpose()?);
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Vec<StoredFile>> {
        self.finish_file()?;
        Ok(self.finished)
    }
}

impl OpenFile {
    fn create(path: PathBuf, schema: &SchemaRef) -> Result<Self> {
        let width = schema.fields().len();
        let columns = vec![ColumnStatistics::default(); width];
        let stored = StoredFile { path, rows: 0, file_bytes: 0, columns };
        let create =
            || arrow_writer(DiskFile::create(&stored.path)?, schema)?.into_serialized_writer();
        let (writer, _) = create().map_err(|cause| write_error(&stored, cause))?;
        Ok(Self { writer, row_group: None, stored, extents: vec![Extent::default(); width] })
    }

    fn write(&mut self, batch: &RecordBatch, fields: &[Field]) -> Result<()> {
        self.stored.rows += batch.num_rows() as u64;
        let totals = zip(&mut self.stored.columns, &mut self.extents);
        for ((statistics, extent), (array, field)) in totals.zip(zip(batch.columns(), fields)) {
            statistics.nulls += array.null_count() as u64;
            statistics.logical_bytes += logical_bytes(array, field);
            if !field.is_nested() && !field.ty.is_canonical_text() {
                widen(extent, array, field.ty);
            }
        }
        self.encode(batch).map_err(|cause| write_error(&self.stored, cause))
    }

    fn encode(&mut self, batch: &RecordBatch) -> Result<(), ParquetError> {
        let group = match &mut self.row_group {
            Some(group) => group,
            none => none.insert(arrow_writer(Vec::new(), batch.schema_ref())?),
        };
        group.write(batch)?;
        let is_full = group.in_progress_rows() >= ROW_GROUP_ROWS
            || group.in_progress_size() >= ROW_GROUP_BYTES;
        if is_full { self.finish_row_group() } else { Ok(()) }
    }

    fn finish_row_group(&mut self) -> Result<(), ParquetError> {
        self.row_group.take().map_or(Ok(()), |group| append_with_checksums(group, &mut self.writer))
    }

    fn finish(mut self, fields: &[Field]) -> Result<StoredFile> {
        self.finish_row_group().map_err(|cause| write_error(&self.stored, cause))?;
        let Self { writer, mut stored, extents, .. } = self;
        for ((statistics, extent), field) in zip(&mut stored.columns, extents).zip(fields) {
            statistics.range = match field.ty {
                Type::Float64 => extent.float_bounds(),
                Type::String | Type::Bytes => extent.text_bounds(),
                _ => extent.int_bounds(),
            };
        }
        let disk = writer.into_inner().map_err(|cause| write_error(&stored, cause))?;
        stored.file_bytes = disk.len();
        disk.finish().map_err(|cause| write_error(&stored, cause.into()))?;
        Ok(stored)
    }
}

fn arrow_writer<W: Write + Send>(
    out: W,
    schema: &SchemaRef,
) -> Result<ArrowWriter<W>, ParquetError> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_dictionary_page_size_limit(128 << 10);
    ArrowWriter::try_new(out, Arc::clone(schema), Some(properties.build()))
}

fn widen(extent: &mut Extent, array: &dyn Array, ty: Type) {
    let (mut column, mut heap) = (Column::new(ty), Heap::default());
    arrays::fill(&mut column, array, &mut heap);
    match &column.values {
        Values::Bool(values) => extent.add_ints(values),
        Values::Int(values) => extent.add_ints(values),
        Values::Float(values) => extent.add_floats(bytemuck::cast_slice(values)),
        Values::Numeric(values) => values.iter().for_each(|&value| extent.add(value)),
        Values::BigNumeric(_) => {}
        Values::Bytes(spans) => extent.add_texts((spans, &heap)),
    }
}

fn write_error(file: &StoredFile, cause: ParquetError) -> Error {
    let cause = match cause {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    };
    super::file::write_error(file, &cause)
}

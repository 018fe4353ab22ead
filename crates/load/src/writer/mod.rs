//! Writes batches as standard Parquet.
//!
//! Pages are encoded here because the `parquet` crate's general-purpose encoders would take most
//! of a load's time. That crate still writes the footer, and does all reading.

mod batches;
mod bits;
mod checksums;
mod codec;
mod column;
mod delta;
mod dictionary;
mod disk;
mod extent;
mod file;
mod lattice;
mod nested;
mod page;
mod portable;

use std::path::PathBuf;

use fearless_simd::Level;
use loadbay_csv::{Batch, Heap};
use loadbay_schema::{Result, Schema, StoredFile};
use parquet::schema::types::SchemaDescPtr;

pub use self::batches::BatchWriter;
pub(crate) use self::batches::{logical_bytes, pieces};
pub(crate) use self::codec::Method;
use self::column::{ColumnWriter, Scratch};
pub(crate) use self::disk::DiskFile;
use self::file::FileWriter;
use self::page::Pages;
pub(crate) use self::portable::{EncodedChunk, PortableWriter};

const ROW_GROUP_ROWS: usize = 256 << 10;
/// Dictionaries that add up to more than this are out of the cache by the time they are next used.
const CACHE_BYTES: usize = 2 << 20;

/// One thread's output: a row group at a time, a file at a time.
pub(crate) struct TableWriter<'a> {
    schema: SchemaDescPtr,
    columns: Vec<ColumnWriter>,
    pages: Pages,
    scratch: Scratch,
    rows: usize,
    dictionary_bytes: usize,
    /// How much memory a row group's pages and dictionaries may take.
    row_group_bytes: usize,
    splits_files: bool,
    new_file: &'a (dyn Fn() -> PathBuf + Sync),
    file: Option<FileWriter>,
    finished: Vec<StoredFile>,
}

impl<'a> TableWriter<'a> {
    pub(crate) fn new(schema: &Schema, new_file: &'a (dyn Fn() -> PathBuf + Sync)) -> Result<Self> {
        let width = schema.fields.len();
        // A wide table needs more room for its dictionaries to pay off, and smaller pages for the
        // unfinished ones to stay in the cache.
        let row_group_bytes = (width << 19).clamp(8 << 20, 36 << 20);
        let page_bytes = ((4 << 20) / width).clamp(1 << 10, 112 << 10);
        let level = Level::new();
        let column = |field: &loadbay_schema::Field| ColumnWriter::new(level, field.ty, page_bytes);
        Ok(Self {
            schema: file::parquet_schema(schema)?,
            columns: schema.fields.iter().map(column).collect(),
            pages: Pages::new(row_group_bytes + (8 << 20)),
            scratch: Scratch::default(),
            rows: 0,
            dictionary_bytes: 0,
            row_group_bytes,
            splits_files: true,
            new_file,
            file: None,
            finished: Vec::new(),
        })
    }

    /// Writes exactly one file, however many rows come.
    pub(crate) fn in_one_file(self) -> Result<Self> {
        let file = Some(FileWriter::create((self.new_file)(), self.schema.clone())?);
        Ok(Self { file, splits_files: false, ..self })
    }

    /// `heap` holds the batch's text values.
    pub(crate) fn write(&mut self, batch: &Batch, heap: &Heap) -> Result<()> {
        let mut dictionary_bytes = 0;
        for (writer, column) in self.columns.iter_mut().zip(&batch.columns) {
            if self.dictionary_bytes > CACHE_BYTES {
                writer.dictionary().warm(column.values.len());
            }
            writer.write(batch.rows, column, heap, &mut self.pages, &mut self.scratch);
            dictionary_bytes += writer.dictionary().memory();
        }
        self.dictionary_bytes = dictionary_bytes;
        self.rows += batch.rows;
        let memory = self.pages.len() + dictionary_bytes;
        if self.rows >= ROW_GROUP_ROWS || memory >= self.row_group_bytes {
            self.finish_row_group()?;
            if self.splits_files && self.file.as_ref().is_some_and(FileWriter::is_full) {
                self.finish_file()?;
            }
        }
        Ok(())
    }

    fn finish_row_group(&mut self) -> Result<()> {
        if self.rows == 0 {
            return Ok(());
        }
        let chunks = self
            .columns
            .iter_mut()
            .map(|column| column.finish_chunk(&mut self.pages, &mut self.scratch));
        let chunks: Vec<_> = chunks.collect();
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(FileWriter::create((self.new_file)(), self.schema.clone())?),
        };
        file.write_row_group(std::mem::take(&mut self.rows), chunks, self.pages.bytes())?;
        self.pages.clear();
        Ok(())
    }

    /// Writes what is buffered and flushes it to disk.
    pub(crate) fn finish_file(&mut self) -> Result<()> {
        self.finish_row_group()?;
        self.finished.extend(self.file.take().map(FileWriter::finish).transpose()?);
        Ok(())
    }

    pub(crate) fn into_files(self) -> Vec<StoredFile> {
        self.finished
    }
}

#[cfg(test)]
mod tests;

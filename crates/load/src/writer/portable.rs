//! Column chunks that any Parquet reader knows: pages of the first version, with a dictionary or
//! plain values, in a codec of the caller's choice.

use std::io::Write;

use arrow::array::ArrayRef;
use bytes::Bytes;
use fearless_simd::Level;
use loadbay_csv::{Column, Heap, Span};
use loadbay_schema::{Field, Mode, Type};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::SerializedRowGroupWriter;
use parquet::schema::types::ColumnDescPtr;

use super::codec::Method;
use super::column::{ColumnWriter, Scratch};
use super::file;
use super::page::Pages;
use crate::arrays;

const PAGE_BYTES: usize = 256 << 10;

#[derive(Clone, Copy)]
pub(super) struct Portable {
    pub(super) method: Method,
    /// Such a column has no levels.
    pub(super) is_required: bool,
}

/// Encodes a column at a time, which keeps its dictionary in the cache.
pub(crate) struct PortableWriter {
    method: Method,
    pages: Pages,
    scratch: Scratch,
    heap: Heap,
}

/// A column's pages for one row group. Its offsets count from the start of `bytes`.
pub(crate) struct EncodedChunk {
    pub(super) bytes: Bytes,
    pub(super) metadata: ColumnChunkMetaData,
    pub(super) rows: u64,
}

impl PortableWriter {
    pub(crate) fn new(method: Method) -> Self {
        Self { method, pages: Pages::new(0), scratch: Scratch::default(), heap: Heap::default() }
    }

    /// Other readers expect a decimal of fixed length, where a table's has as few bytes as can be.
    pub(crate) fn takes(field: &Field) -> bool {
        !field.is_nested() && !matches!(field.ty, Type::Numeric | Type::BigNumeric)
    }

    pub(crate) fn encode<'a>(
        &mut self,
        field: &Field,
        leaf: ColumnDescPtr,
        arrays: impl Iterator<Item = &'a ArrayRef>,
    ) -> Result<EncodedChunk, ParquetError> {
        let Self { method, pages, scratch, heap } = self;
        let portable = Portable { method: *method, is_required: field.mode == Mode::Required };
        let mut writer = ColumnWriter::new(Level::new(), field.ty, PAGE_BYTES).portable(portable);
        let (mut column, mut rows) = (Column::new(field.ty), 0);
        pages.clear();
        for array in arrays {
            heap.clear();
            arrays::fill(&mut column, array, heap);
            writer.write(array.len(), &column, heap, pages, scratch);
            rows += array.len();
        }
        let chunk = writer.finish_chunk(pages, scratch);
        Ok(EncodedChunk {
            bytes: Vec::from_iter(chunk.pages.parts(pages.bytes())).concat().into(),
            metadata: file::describe(&chunk, leaf, 0, rows)?,
            rows: rows as u64,
        })
    }
}

impl EncodedChunk {
    pub(crate) fn append_to_row_group(
        self,
        group: &mut SerializedRowGroupWriter<impl Write + Send>,
    ) -> Result<(), ParquetError> {
        let chunk = ColumnCloseResult {
            bytes_written: self.bytes.len() as u64,
            rows_written: self.rows,
            metadata: self.metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        group.append_column(&self.bytes, chunk)
    }
}

/// Parquet's plain encoding of text: each value's length, then its bytes.
pub(super) fn push_plain(spans: &[Span], heap: &Heap, out: &mut Heap) {
    for &span in spans {
        out.push(&span.len.to_le_bytes());
        out.push(heap.get(span));
    }
}

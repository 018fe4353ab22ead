//! Parquet files, a row group for each chunk.
//!
//! The `parquet` crate writes the file, and encodes the columns that our faster encoder does not
//! take.

use std::iter::zip;
use std::sync::Arc;

use arrow::array::RecordBatch;
use loadbay_api::Compression;
use loadbay_schema::{Error, Result, Schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::basic::Compression as Codec;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::typed::Typed;
use super::{Format, Output, refuse_compression};
use crate::writer::{EncodedChunk, Method, PortableWriter, pieces};

type FileWriter = SerializedFileWriter<Vec<u8>>;

pub(super) struct Parquet {
    typed: Typed,
    codec: Codec,
    method: Method,
}

pub(super) enum Chunk {
    Own(Box<EncodedChunk>),
    Library(Box<ArrowColumnChunk>),
}

impl Parquet {
    pub(super) fn new(schema: &Schema, compression: Compression) -> Result<Self> {
        let (codec, method) = match compression {
            Compression::None => (Codec::UNCOMPRESSED, Method::Store),
            Compression::Snappy => (Codec::SNAPPY, Method::Snappy),
            Compression::Gzip => (Codec::GZIP(Default::default()), Method::Gzip),
            Compression::Zstd => (Codec::ZSTD(Default::default()), Method::Zstd),
            other => return Err(refuse_compression(other, "Parquet", "SNAPPY, GZIP, ZSTD")),
        };
        Ok(Self { typed: Typed::new(schema, &[])?, codec, method })
    }

    fn writers(&self) -> Result<(FileWriter, ArrowRowGroupWriterFactory), ParquetError> {
        let properties = WriterProperties::builder()
            .set_compression(self.codec)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            // Our own chunks have none, so the others go without too.
            .set_offset_index_disabled(true)
            .set_dictionary_page_size_limit(256 << 10)
            .build();
        let options =
            ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
        ArrowWriter::try_new_with_options(Vec::new(), Arc::clone(&self.typed.arrow), options)?
            .into_serialized_writer()
    }

    fn row_group(&self, batches: &[RecordBatch]) -> Result<Vec<Chunk>, ParquetError> {
        let (file, factory) = self.writers()?;
        let (leaves, mut own) = (file.schema_descr(), PortableWriter::new(self.method));
        let (mut writers, mut chunks) = (factory.create_column_writers(0)?.into_iter(), Vec::new());
        for (index, (field, arrow)) in
            zip(&self.typed.schema.fields, self.typed.arrow.fields()).enumerate()
        {
            let arrays = batches.iter().map(|batch| batch.column(index));
            let is_of_field = |&leaf: &usize| leaves.get_column_root_idx(leaf) == index;
            let count = (chunks.len()..leaves.num_columns()).take_while(is_of_field).count();
            let mut writers = Vec::from_iter(writers.by_ref().take(count));
            if PortableWriter::takes(field) {
                let chunk = own.encode(field, leaves.column(chunks.len()), arrays)?;
                chunks.push(Chunk::Own(chunk.into()));
                continue;
            }
            for array in arrays {
                for (leaf, writer) in zip(compute_leaves(arrow, array)?, &mut writers) {
                    writer.write(&leaf)?;
                }
            }
            for writer in writers {
                chunks.push(Chunk::Library(writer.close()?.into()));
            }
        }
        Ok(chunks)
    }
}

impl Format for Parquet {
    const CHUNK_BYTES: u64 = 16 << 20;
    type Piece = Vec<Chunk>;
    type File = FileWriter;

    fn encode(&self, chunk: &[RecordBatch]) -> Result<Self::Piece> {
        let mut batches = Vec::new();
        for batch in chunk {
            for piece in pieces(batch, &self.typed.schema)? {
                batches.push(self.typed.convert(&piece)?);
            }
        }
        self.row_group(&batches).map_err(Error::internal)
    }

    fn start(&self, _: &mut dyn Output) -> Result<FileWriter> {
        Ok(self.writers().map_err(Error::internal)?.0)
    }

    fn append(
        &self,
        file: &mut FileWriter,
        columns: Self::Piece,
        out: &mut dyn Output,
    ) -> Result<()> {
        let appended = file.next_row_group().and_then(|mut group| {
            columns.into_iter().try_for_each(|column| match column {
                Chunk::Own(chunk) => chunk.append_to_row_group(&mut group),
                Chunk::Library(chunk) => chunk.append_to_row_group(&mut group),
            })?;
            group.close()
        });
        appended.map_err(Error::internal)?;
        out.write(&std::mem::take(file.inner_mut()))
    }

    fn end(&self, file: &mut FileWriter, out: &mut dyn Output) -> Result<()> {
        file.finish().map_err(Error::internal)?;
        out.write(file.inner())
    }
}

//! Parquet files, a row group for each chunk.
//!
//! The `parquet` crate encodes them, since a table's own writer picks its codecs by trial, and
//! uses encodings that not every reader knows.

use std::iter::zip;
use std::sync::Arc;

use arrow::array::RecordBatch;
use loadbay_api::Compression;
use loadbay_schema::{Error, Result, Schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions,
    compute_leaves,
};
use parquet::basic::Compression as Codec;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::typed::Typed;
use super::{Format, Output, refuse_compression};

type FileWriter = SerializedFileWriter<Vec<u8>>;

pub(super) struct Parquet {
    typed: Typed,
    codec: Codec,
}

impl Parquet {
    pub(super) fn new(schema: &Schema, compression: Compression) -> Result<Self> {
        let codec = match compression {
            Compression::None => Codec::UNCOMPRESSED,
            Compression::Snappy => Codec::SNAPPY,
            Compression::Gzip => Codec::GZIP(Default::default()),
            Compression::Zstd => Codec::ZSTD(Default::default()),
            other => return Err(refuse_compression(other, "Parquet", "SNAPPY, GZIP, ZSTD")),
        };
        Ok(Self { typed: Typed::new(schema, &[])?, codec })
    }

    fn writers(&self) -> Result<(FileWriter, ArrowRowGroupWriterFactory), ParquetError> {
        let properties = WriterProperties::builder()
            .set_compression(self.codec)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_dictionary_page_size_limit(256 << 10)
            .build();
        let options =
            ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
        ArrowWriter::try_new_with_options(Vec::new(), Arc::clone(&self.typed.arrow), options)?
            .into_serialized_writer()
    }

    fn row_group(&self, batches: &[RecordBatch]) -> Result<Vec<ArrowColumnChunk>, ParquetError> {
        let mut writers = self.writers()?.1.create_column_writers(0)?;
        for batch in batches {
            let mut writers = writers.iter_mut();
            for (field, array) in zip(self.typed.arrow.fields(), batch.columns()) {
                for (leaf, writer) in zip(compute_leaves(field, array)?, &mut writers) {
                    writer.write(&leaf)?;
                }
            }
        }
        writers.into_iter().map(ArrowColumnWriter::close).collect()
    }
}

impl Format for Parquet {
    const CHUNK_BYTES: u64 = 16 << 20;
    type Piece = Vec<ArrowColumnChunk>;
    type File = FileWriter;

    fn encode(&self, chunk: &[RecordBatch]) -> Result<Self::Piece> {
        let batches =
            chunk.iter().map(|batch| self.typed.convert(batch)).collect::<Result<Vec<_>>>()?;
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
            columns.into_iter().try_for_each(|column| column.append_to_row_group(&mut group))?;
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

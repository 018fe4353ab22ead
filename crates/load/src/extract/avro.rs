//! Avro container files, a block for each chunk.

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use arrow_avro::compression::CompressionCodec;
use arrow_avro::writer::format::AvroOcfFormat;
use arrow_avro::writer::{AvroWriter, WriterBuilder};
use loadbay_api::Compression;
use loadbay_schema::{Error, Field, Result, Schema, Type};

use super::typed::Typed;
use super::{Format, Output, refuse_compression};

const SYNC_BYTES: usize = 16;

pub(super) struct Avro {
    typed: Typed,
    codec: Option<CompressionCodec>,
    /// Ends in the marker that must also end every block.
    header: Vec<u8>,
}

impl Avro {
    pub(super) fn new(
        schema: &Schema,
        logical_types: bool,
        compression: Compression,
    ) -> Result<Self> {
        let codec = match compression {
            Compression::None => None,
            Compression::Deflate => Some(CompressionCodec::Deflate),
            Compression::Snappy => Some(CompressionCodec::Snappy),
            other => return Err(refuse_compression(other, "Avro", "DEFLATE, SNAPPY")),
        };
        check_names(&schema.fields)?;
        let as_text: &[Type] = if logical_types {
            &[Type::DateTime]
        } else {
            &[Type::DateTime, Type::Date, Type::Time]
        };
        let avro = Self { typed: Typed::new(schema, as_text)?, codec, header: Vec::new() };
        Ok(Self { header: avro.writer()?.into_inner(), ..avro })
    }

    fn writer(&self) -> Result<AvroWriter<Vec<u8>>> {
        let builder = WriterBuilder::new((*self.typed.arrow).clone()).with_compression(self.codec);
        builder.build::<_, AvroOcfFormat>(Vec::new()).map_err(Error::internal)
    }
}

fn check_names(fields: &[Field]) -> Result<()> {
    fields.iter().try_for_each(|Field { name, fields, .. }| {
        if name.starts_with(|first: char| first.is_ascii_digit())
            || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        {
            return Err(Error::unsupported(format_args!(
                "The column name \"{name}\" in an Avro file"
            )));
        }
        check_names(fields)
    })
}

impl Format for Avro {
    type Piece = Vec<u8>;
    type File = ();

    /// Writes a file of one block, and moves that block to ours.
    fn encode(&self, chunk: &[RecordBatch]) -> Result<Vec<u8>> {
        let batches =
            chunk.iter().map(|batch| self.typed.convert(batch)).collect::<Result<Vec<_>>>()?;
        let batch = concat_batches(&self.typed.arrow, &batches).map_err(Error::internal)?;
        let mut writer = self.writer()?;
        writer.write(&batch).map_err(Error::internal)?;
        let (file, header) = (writer.into_inner(), &self.header);
        Ok([&file[header.len()..file.len() - SYNC_BYTES], &header[header.len() - SYNC_BYTES..]]
            .concat())
    }

    fn start(&self, out: &mut dyn Output) -> Result<()> {
        out.write(&self.header)
    }

    fn append(&self, (): &mut (), block: Vec<u8>, out: &mut dyn Output) -> Result<()> {
        out.write(&block)
    }

    fn end(&self, (): &mut (), _: &mut dyn Output) -> Result<()> {
        Ok(())
    }
}

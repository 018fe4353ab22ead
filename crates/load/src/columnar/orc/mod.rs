//! ORC files, a stripe at a time. `orc-rust` is built on an older Arrow, so its batches cross over
//! as IPC bytes.

mod fractions;

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::error::ArrowError;
use arrow::ipc::reader::StreamReader;
use bytes::Bytes;
use orc_arrow::datatypes::{DataType, FieldRef, Fields, Schema};
use orc_arrow::ipc::writer::StreamWriter;
use orc_rust::ArrowReaderBuilder;
use orc_rust::compression::Decompressor;
use orc_rust::proto::{self, CompressionKind, Footer, PostScript};
use orc_rust::reader::ChunkReader;
use orc_rust::reader::metadata::read_metadata;
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;
use prost::Message;

use super::file::SharedFile;
use super::normalize::WIDE_TIMESTAMP_ID;
use super::{Batches, Damage, OpenFile, Part, batch_rows};

/// Well beyond what a table may have, since lists and maps add levels.
const MAX_DEPTH: usize = 64;

pub(super) fn open(file: SharedFile) -> Result<OpenFile, Damage> {
    let types = Arc::new(footer(&file)?.types);
    check_types(&types)?;
    let builder = ArrowReaderBuilder::try_new(file.clone())?;
    let fields: Fields = builder.schema().fields().iter().map(with_wide_timestamps).collect();
    let wanted = Arc::new(Schema::new(fields));
    let empty = orc_arrow::array::RecordBatch::new_empty(Arc::clone(&wanted));
    let schema = cross_over(&empty)?.schema();

    let stripes = builder.file_metadata().stripe_metadatas().to_vec();
    let codec = builder.file_metadata().compression();
    let parts = stripes.into_iter().map(move |stripe| {
        let (rows, bytes, start) =
            (stripe.number_of_rows(), stripe.data_length(), stripe.offset() as usize);
        let (file, wanted, types) = (file.clone(), Arc::clone(&wanted), Arc::clone(&types));
        let read = move || -> Result<Batches, Damage> {
            fractions::check(&file, &stripe, &types, codec)?;
            let reader = ArrowReaderBuilder::try_new(file)?
                .with_schema(Arc::clone(&wanted))
                .with_file_byte_range(start..start + 1)
                .with_batch_size(batch_rows(rows, bytes, wanted.fields().len()))
                .build();
            Ok(Box::new(reader.map(|batch| cross_over(&batch.map_err(foreign)?))))
        };
        Ok(Part { rows, bytes, read: Box::new(read) })
    });
    Ok(OpenFile { schema, parts: Box::new(parts), advice: None })
}

/// Asks for timestamps as 128-bit nanoseconds, the one form that holds them all.
fn with_wide_timestamps(field: &FieldRef) -> FieldRef {
    let mut field = field.as_ref().clone();
    let ty = match field.data_type() {
        DataType::Timestamp(..) => {
            let mark = (PARQUET_FIELD_ID_META_KEY.to_owned(), WIDE_TIMESTAMP_ID.to_string());
            field.set_metadata(HashMap::from([mark]));
            DataType::Decimal128(38, 9)
        }
        DataType::Struct(members) => {
            DataType::Struct(members.iter().map(with_wide_timestamps).collect())
        }
        DataType::List(element) => DataType::List(with_wide_timestamps(element)),
        DataType::Map(entry, sorted) => DataType::Map(with_wide_timestamps(entry), *sorted),
        DataType::Union(variants, mode) => {
            let variants = variants.iter().map(|(id, variant)| (id, with_wide_timestamps(variant)));
            DataType::Union(variants.collect(), *mode)
        }
        other => other.clone(),
    };
    Arc::new(field.with_data_type(ty))
}

fn cross_over(batch: &orc_arrow::array::RecordBatch) -> Result<RecordBatch, ArrowError> {
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema()).map_err(foreign)?;
    writer.write(batch).map_err(foreign)?;
    let bytes = writer.into_inner().map_err(foreign)?;
    let batch = StreamReader::try_new(bytes.as_slice(), None)?.next();
    batch.unwrap_or_else(|| Err(ArrowError::IpcError("no batch was written".into())))
}

fn foreign(cause: orc_arrow::error::ArrowError) -> ArrowError {
    ArrowError::ExternalError(cause.into())
}

/// `orc-rust` follows the types' links without a limit, so a circle would overflow the stack.
fn check_types(types: &[proto::Type]) -> Result<(), Damage> {
    let mut depths = vec![None; types.len()];
    for (index, ty) in types.iter().enumerate() {
        let depth = *depths[index].get_or_insert(0) + 1;
        for &child in &ty.subtypes {
            match depths.get_mut(child as usize) {
                Some(slot @ None) if depth <= MAX_DEPTH => *slot = Some(depth),
                _ => {
                    return Err(
                        format!("its types are no tree of at most {MAX_DEPTH} levels").into()
                    );
                }
            }
        }
    }
    Ok(())
}

fn footer(file: &SharedFile) -> Result<Footer, Damage> {
    let before = |end: u64, length: u64| -> Result<(Bytes, u64), Damage> {
        let start = end.checked_sub(length).ok_or("it is too short")?;
        Ok((file.range(start, length)?, start))
    };
    let (length, end) = before(file.size(), 1)?;
    let (script, end) = before(end, length[0].into())?;
    let script = PostScript::decode(script).ok().filter(|script| script.magic() == "ORC");
    let script = script.ok_or("it does not end as one")?;
    let (stored, _) = before(end, script.footer_length())?;

    // The library tells a codec only of a file that it has read, so it is given an empty one.
    let root = proto::Type { kind: Some(proto::r#type::Kind::Struct.into()), ..Default::default() };
    let mut empty = Footer { types: vec![root], ..Footer::default() }.encode_to_vec();
    if script.compression() != CompressionKind::None {
        // The header of a chunk that is stored as it is.
        empty.splice(..0, [(empty.len() as u8) << 1 | 1, 0, 0]);
    }
    let footer_length = Some(empty.len() as u64);
    let script = PostScript { footer_length, metadata_length: Some(0), ..script }.encode_to_vec();
    let empty = [&empty[..], &script, &[script.len() as u8]].concat();
    let codec = read_metadata(&mut Bytes::from(empty))?.compression();

    let mut plain = Vec::new();
    Decompressor::new(stored, codec, Vec::new()).read_to_end(&mut plain)?;
    Ok(Footer::decode(plain.as_slice())?)
}

impl ChunkReader for SharedFile {
    type T = Self;

    fn len(&self) -> u64 {
        self.size()
    }

    fn get_read(&self, start: u64) -> io::Result<Self> {
        Ok(self.at(start))
    }

    fn get_bytes(&self, start: u64, length: u64) -> io::Result<Bytes> {
        self.range(start, length)
    }
}

//! Parquet files, a row group at a time.

use std::io::BufReader;
use std::sync::Arc;

use bytes::Bytes;
use loadbay_api::{MapTargetType, ParquetOptions};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::errors::Result;
use parquet::file::metadata::{ParquetMetaDataReader, ParquetStatisticsPolicy};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::{SchemaDescriptor, Type as Node};

use super::file::SharedFile;
use super::normalize::WIDE_TIMESTAMP_ID;
use super::{Damage, OpenFile, Part, batch_rows};

pub(super) fn open(file: SharedFile, options: ParquetOptions) -> Result<OpenFile, Damage> {
    let written = ParquetMetaDataReader::new().parse_and_finish(&file)?;
    let mut annotator = Annotator { options, advice: None };
    let schema = annotator.rewrite(written.file_metadata().schema())?;
    let options = ArrowReaderOptions::new()
        .with_skip_arrow_metadata(true)
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_parquet_schema(Arc::new(SchemaDescriptor::new(Arc::new(schema))));
    let metadata = ArrowReaderMetadata::load(&file, options)?;
    let schema = Arc::clone(metadata.schema());

    let parts = (0..written.num_row_groups()).map(move |index| {
        let group = metadata.metadata().row_group(index);
        let (rows, bytes) = (group.num_rows().try_into()?, group.compressed_size().try_into()?);
        let reader =
            ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone())
                .with_row_groups(vec![index])
                .with_batch_size(batch_rows(
                    rows,
                    group.total_byte_size().unsigned_abs(),
                    group.num_columns(),
                ));
        Ok(Part { rows, bytes, read: Box::new(|| Ok(Box::new(reader.build()?))) })
    });
    Ok(OpenFile { schema, parts: Box::new(parts), advice: annotator.advice })
}

/// Changes a schema's annotations so that the Arrow reader sees the columns as BigQuery does.
struct Annotator {
    options: ParquetOptions,
    advice: Option<&'static str>,
}

impl Annotator {
    fn rewrite(&mut self, node: &Node) -> Result<Node> {
        let info = node.get_basic_info();
        if node.is_primitive() {
            return self.rewrite_leaf(node);
        }
        let is_inferred = match info.converted_type() {
            ConvertedType::LIST if self.options.enable_list_inference != Some(true) => {
                self.advice = Some(
                    "Lists are loaded as records of list.element. With parquet_enable_list_inference they are REPEATED columns.",
                );
                false
            }
            ConvertedType::LIST => true,
            _ => self.options.map_target_type == Some(MapTargetType::ArrayOfStruct),
        };
        let members = node.get_fields().iter().map(|member| self.rewrite(member).map(Arc::new));
        let mut group =
            Node::group_type_builder(node.name()).with_fields(members.collect::<Result<_>>()?);
        if info.has_repetition() {
            group = group.with_repetition(info.repetition());
        }
        if is_inferred {
            group = group.with_converted_type(info.converted_type());
        }
        group.build()
    }

    fn rewrite_leaf(&self, node: &Node) -> Result<Node> {
        let info = node.get_basic_info();
        let plain = |physical| {
            Node::primitive_type_builder(node.name(), physical).with_repetition(info.repetition())
        };
        let twelve_bytes = || plain(Physical::FIXED_LEN_BYTE_ARRAY).with_length(12);
        match (node.get_physical_type(), info.converted_type()) {
            // The Arrow reader would wrap distant dates around, and drop an interval's months.
            (Physical::INT96, _) => twelve_bytes().with_id(Some(WIDE_TIMESTAMP_ID)).build(),
            (_, ConvertedType::INTERVAL) => twelve_bytes().build(),
            (physical, ConvertedType::ENUM) => {
                let as_string = self.options.enum_as_string == Some(true);
                plain(physical).with_logical_type(as_string.then_some(LogicalType::String)).build()
            }
            _ => Ok(node.clone()),
        }
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::new(self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        Ok(self.range(start, length as u64)?)
    }
}

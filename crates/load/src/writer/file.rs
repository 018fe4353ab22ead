//! Lays row groups out in a Parquet file and describes them in its footer.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use loadbay_schema::{Bound, ColumnStatistics, Error, Field, Result, Schema, StoredFile, Type};
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::schema::types::{ColumnDescPtr, SchemaDescPtr, SchemaDescriptor, Type as Node};

use super::column::Chunk;
use super::disk::DiskFile;

const MAGIC: &[u8] = b"PAR1";
/// Bounds what a change to one row has to rewrite.
const MAX_BYTES: u64 = 512 << 20;
/// Bounds the footer, which is held in memory until the file is finished.
const MAX_CHUNKS: usize = 4096;

/// Every column is optional, so that relaxing a REQUIRED one changes no file.
pub(super) fn parquet_schema(schema: &Schema) -> Result<SchemaDescPtr> {
    let leaf = |(field, id): (&Field, i32)| {
        let (physical, logical) = match field.ty {
            Type::String | Type::Interval | Type::Range | Type::Geography => {
                (Physical::BYTE_ARRAY, Some(LogicalType::String))
            }
            Type::Struct => return Err(ParquetError::General("a record is no leaf".into())),
            Type::Json => (Physical::BYTE_ARRAY, Some(LogicalType::Json)),
            Type::Bytes => (Physical::BYTE_ARRAY, None),
            Type::Int64 => (Physical::INT64, None),
            Type::Float64 => (Physical::DOUBLE, None),
            Type::Numeric => (Physical::BYTE_ARRAY, Some(LogicalType::decimal(9, 38))),
            Type::BigNumeric => (Physical::BYTE_ARRAY, Some(LogicalType::decimal(38, 76))),
            Type::Bool => (Physical::BOOLEAN, None),
            Type::Date => (Physical::INT32, Some(LogicalType::Date)),
            Type::Time => (Physical::INT64, Some(LogicalType::time(false, TimeUnit::MICROS))),
            Type::DateTime | Type::Timestamp => {
                let is_instant = field.ty == Type::Timestamp;
                (Physical::INT64, Some(LogicalType::timestamp(is_instant, TimeUnit::MICROS)))
            }
        };
        let mut leaf = Node::primitive_type_builder(&field.name, physical);
        if let Some(LogicalType::Decimal(decimal)) = &logical {
            leaf = leaf.with_precision(decimal.precision).with_scale(decimal.scale);
        }
        let leaf = leaf.with_repetition(Repetition::OPTIONAL).with_logical_type(logical);
        leaf.with_id(Some(id)).build().map(Arc::new)
    };
    let leaves = schema.fields.iter().zip(1..).map(leaf).collect::<Result<_, _>>();
    let root =
        leaves.and_then(|leaves| Node::group_type_builder("schema").with_fields(leaves).build());
    Ok(Arc::new(SchemaDescriptor::new(Arc::new(root.map_err(Error::internal)?))))
}

pub(super) struct FileWriter {
    disk: DiskFile,
    schema: SchemaDescPtr,
    row_groups: Vec<RowGroupMetaData>,
    stored: StoredFile,
}

impl FileWriter {
    pub(super) fn create(path: PathBuf, schema: SchemaDescPtr) -> Result<Self> {
        let columns = vec![ColumnStatistics::default(); schema.num_columns()];
        let stored = StoredFile { path, rows: 0, file_bytes: 0, columns };
        let disk = DiskFile::create(&stored.path)
            .and_then(|mut disk| disk.write_all(MAGIC).map(|()| disk));
        let disk = disk.map_err(|cause| write_error(&stored, &cause))?;
        Ok(Self { disk, schema, row_groups: Vec::new(), stored })
    }

    pub(super) fn is_full(&self) -> bool {
        self.len() >= MAX_BYTES || self.row_groups.len() * self.schema.num_columns() >= MAX_CHUNKS
    }

    fn len(&self) -> u64 {
        self.disk.len()
    }

    /// The chunks' pages are in `bytes`.
    pub(super) fn write_row_group(
        &mut self,
        rows: usize,
        chunks: Vec<Chunk>,
        bytes: &[u8],
    ) -> Result<()> {
        let start = self.len() as i64;
        let mut columns = Vec::with_capacity(chunks.len());
        for (index, chunk) in chunks.into_iter().enumerate() {
            let metadata = describe(&chunk, self.schema.column(index), self.len(), rows);
            columns.push(metadata.map_err(Error::internal)?);
            let written = chunk.pages.parts(bytes).try_for_each(|part| self.disk.write_all(part));
            written.map_err(|cause| write_error(&self.stored, &cause))?;
            merge(&mut self.stored.columns[index], self.stored.rows, chunk.statistics, rows as u64);
        }
        let row_group = RowGroupMetaData::builder(self.schema.clone())
            .set_num_rows(rows as i64)
            .set_file_offset(start)
            .set_total_byte_size(columns.iter().map(ColumnChunkMetaData::uncompressed_size).sum())
            .set_column_metadata(columns);
        self.row_groups.push(row_group.build().map_err(Error::internal)?);
        self.stored.rows += rows as u64;
        Ok(())
    }

    pub(super) fn finish(self) -> Result<StoredFile> {
        let Self { mut disk, schema, row_groups, mut stored } = self;
        let writer = format!("loadbay version {}", env!("CARGO_PKG_VERSION"));
        let file = FileMetaData::new(2, stored.rows as i64, Some(writer), None, schema, None);
        let mut footer = Vec::new();
        let metadata = ParquetMetaData::new(file, row_groups);
        ParquetMetaDataWriter::new(&mut footer, &metadata).finish().map_err(Error::internal)?;
        stored.file_bytes = disk.len() + footer.len() as u64;
        let flushed = disk.write_all(&footer).and_then(|()| disk.finish());
        flushed.map_err(|cause| write_error(&stored, &cause))?;
        Ok(stored)
    }
}

pub(super) fn write_error(file: &StoredFile, cause: &io::Error) -> Error {
    Error::io(format_args!("write {}", file.path.display()), cause)
}

fn merge(total: &mut ColumnStatistics, total_rows: u64, added: ColumnStatistics, added_rows: u64) {
    if total.nulls == total_rows {
        total.range = added.range;
    } else if added.nulls < added_rows {
        total.range =
            total.range.take().zip(added.range).map(|((low, high), (other_low, other_high))| {
                (
                    if other_low < low { other_low } else { low },
                    if other_high > high { other_high } else { high },
                )
            });
    }
    total.nulls += added.nulls;
    total.logical_bytes += added.logical_bytes;
}

/// What the footer says of a chunk that starts at `offset`.
pub(super) fn describe(
    chunk: &Chunk,
    column: ColumnDescPtr,
    offset: u64,
    rows: usize,
) -> Result<ColumnChunkMetaData, ParquetError> {
    let statistics = parquet_statistics(column.physical_type(), &chunk.statistics);
    let metadata = chunk.pages.describe(column, offset, rows);
    metadata.set_statistics(statistics).build()
}

fn parquet_statistics(physical: Physical, statistics: &ColumnStatistics) -> Statistics {
    fn typed<T>(
        statistics: &ColumnStatistics,
        convert: impl Fn(&Bound) -> Option<T>,
    ) -> ValueStatistics<T> {
        let (least, greatest) =
            statistics.range.as_ref().map(|(least, greatest)| (least, greatest)).unzip();
        let exact = least.is_some_and(|bound| !matches!(bound, Bound::Bytes(_)));
        ValueStatistics::new(
            least.and_then(&convert),
            greatest.and_then(&convert),
            None,
            Some(statistics.nulls),
            false,
        )
        .with_min_is_exact(exact)
        .with_max_is_exact(exact)
    }
    let integer = |bound: &Bound| match bound {
        Bound::Integer(value) => Some(*value),
        _ => None,
    };
    match physical {
        Physical::BOOLEAN => typed(statistics, |bound| Some(integer(bound)? != 0)).into(),
        Physical::INT32 => typed(statistics, |bound| i32::try_from(integer(bound)?).ok()).into(),
        Physical::INT64 => typed(statistics, |bound| i64::try_from(integer(bound)?).ok()).into(),
        Physical::DOUBLE => typed(statistics, |bound| match bound {
            Bound::Float(value) => Some(*value),
            _ => None,
        })
        .with_nan_count(statistics.range.as_ref().map(|_| 0))
        .into(),
        _ => typed(statistics, |bound| match bound {
            Bound::Bytes(bytes) => Some(ByteArray::from(bytes.clone())),
            decimal => Some(ByteArray::from(integer(decimal)?.to_be_bytes().to_vec())),
        })
        .into(),
    }
}

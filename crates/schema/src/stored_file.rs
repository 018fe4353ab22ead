use std::path::PathBuf;

use crate::Partition;

/// A finished, flushed Parquet file, as its writer describes it to the catalog.
#[derive(Debug, Clone, PartialEq)]
pub struct StoredFile {
    pub path: PathBuf,
    pub rows: u64,
    pub file_bytes: u64,
    /// One entry for each column of the file, in its order. A column's Parquet field id is its
    /// position here plus one.
    pub columns: Vec<ColumnStatistics>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ColumnStatistics {
    pub nulls: u64,
    /// The size that BigQuery would report and bill.
    pub logical_bytes: u64,
    /// No value lies outside this inclusive range. Absent when unknown, as when there is a NaN.
    pub range: Option<(Bound, Bound)>,
}

/// One end of a column's range, in the column's stored representation.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub enum Bound {
    /// INT64, NUMERIC, BOOL and the date and time types.
    Integer(i128),
    Float(f64),
    /// STRING and BYTES. A long value is shortened to a bound that is not itself in the column.
    Bytes(Vec<u8>),
}

/// A stored file as part of a table, whose schema may have changed since the file was written.
#[derive(Debug, Clone, PartialEq)]
pub struct TableFile {
    pub file: StoredFile,
    /// For each column of the table, its position in the file. An absent column reads as NULL.
    pub positions: Vec<Option<usize>>,
    /// Absent unless the table is partitioned.
    pub partition: Option<Partition>,
}

impl TableFile {
    /// For a table that has just the file's columns, in the file's order.
    pub fn as_written(file: StoredFile, partition: Option<Partition>) -> Self {
        Self { positions: (0..file.columns.len()).map(Some).collect(), file, partition }
    }
}

//! The Parquet files of tables, with the statistics of their columns.

use std::collections::HashMap;
use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use loadbay_schema::{
    Bound, ColumnStatistics, Error, Partition, Result, Schema, StoredFile, TableFile,
};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::catalog::{Catalog, Commit, Json, to_json};
use crate::folder::cannot;
use crate::{Table, Work};

/// The files that a snapshot has of a table, at a time, in a partition or in all.
pub(crate) const VISIBLE: &str = "
    begin_snapshot <= ?1 AND ?1 < end_snapshot AND table_id = ?2
    AND (expires IS NULL OR ?3 < expires) AND (?4 IS NULL OR partition_id = ?4)";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TableSize {
    pub rows: u64,
    pub logical_bytes: u64,
    pub file_bytes: u64,
}

impl Catalog<'_> {
    pub fn table_size(&self, table: &Table) -> Result<TableSize> {
        let size = self.row(
            &format!(
                "SELECT sum(row_count), sum(logical_bytes), sum(file_bytes) FROM data_file
                 WHERE {VISIBLE} GROUP BY table_id"
            ),
            params![self.snapshot, table.id, self.now, table.partition_id()],
            |row| {
                let (rows, logical_bytes, file_bytes) = row.try_into()?;
                Ok(TableSize { rows, logical_bytes, file_bytes })
            },
        )?;
        Ok(size.unwrap_or_default())
    }

    /// A table's files, in the order in which they were added.
    pub fn table_files(&self, table: &Table) -> Result<Vec<TableFile>> {
        self.rows(
            &format!(
                "SELECT path, row_count, file_bytes, columns, partition_id FROM data_file
                 WHERE {VISIBLE} ORDER BY coalesce(position, id), id"
            ),
            params![self.snapshot, table.id, self.now, table.partition_id()],
            |row| {
                let (path, rows, file_bytes): (String, _, _) = row.try_into()?;
                let Json::<Vec<FileColumn>>(columns) = row.get(3)?;
                let partition = table.partitioning().zip(row.get_ref(4)?.as_str_or_null()?);
                let partition = partition.and_then(|(scheme, id)| scheme.parse_id(id).ok());
                let by_id: HashMap<_, _> =
                    columns.iter().map(|column| column.id).zip(0..).collect();
                let positions = table.column_ids.iter().map(|id| by_id.get(id).copied()).collect();
                let columns = columns.into_iter().map(FileColumn::into_statistics).collect();
                let file = StoredFile { path: self.folder.path(&path), rows, file_bytes, columns };
                Ok(TableFile { file, positions, partition })
            },
        )
    }
}

impl Commit<'_> {
    /// Adds files that the committing [`Work`](crate::Work) wrote. `schema` lists their columns,
    /// each of which the table must have. If it is partitioned, a file must lie in one partition.
    pub fn append(&self, table: &mut Table, schema: &Schema, files: &[StoredFile]) -> Result<()> {
        let partitions = table.partitions_of(schema, files, self.now)?;
        self.append_to_partitions(table, schema, files, partitions)
    }

    /// Like [`Self::append`], for files whose partitions are known. A partitioned table needs one
    /// for each file.
    pub fn append_to_partitions(
        &self,
        table: &mut Table,
        schema: &Schema,
        files: &[StoredFile],
        partitions: Vec<Partition>,
    ) -> Result<()> {
        let ids: Option<Vec<_>> = table.ids_of(&schema.fields).into_iter().collect();
        let ids = ids
            .filter(|ids| files.iter().all(|file| file.columns.len() == ids.len()))
            .ok_or_else(|| Error::internal(format!("a file does not fit {}", table.reference)))?;
        let mut partitions = partitions.into_iter();
        for file in files {
            let partition = table.partitioning().zip(partitions.next());
            let columns: Vec<_> = ids.iter().zip(&file.columns).map(FileColumn::new).collect();
            let logical_bytes: u64 = file.columns.iter().map(|column| column.logical_bytes).sum();
            self.insert(
                "INSERT INTO data_file (table_id, path, row_count, logical_bytes, file_bytes,
                                        columns, begin_snapshot, partition_id, partition_end)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
                params![
                    table.id,
                    self.folder.relative(&file.path)?,
                    file.rows,
                    logical_bytes,
                    file.file_bytes,
                    to_json(&columns)?,
                    self.snapshot,
                    partition.map(|(scheme, partition)| scheme.id(partition)),
                    partition.and_then(|(scheme, partition)| scheme.end_time(partition))
                ],
            )?;
        }
        self.schedule_partitions(table)?;
        self.save_table(table)
    }
}

impl Work<'_> {
    /// Gives the content of a table's file a second name, which this work can commit. No bytes
    /// are copied, and each name is swept in its own time.
    pub fn link_table_file(&self, file: StoredFile) -> Result<StoredFile> {
        let path = self.new_table_file();
        fs::hard_link(&file.path, &path).map_err(cannot("link", &file.path))?;
        Ok(StoredFile { path, ..file })
    }
}

/// An entry of `data_file.columns`.
#[derive(Serialize, Deserialize)]
struct FileColumn {
    id: u64,
    nulls: u64,
    logical_bytes: u64,
    range: Option<(StoredBound, StoredBound)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredBound {
    Integer(i128),
    /// Text, since JSON has no infinities.
    Float(String),
    Base64(String),
}

impl FileColumn {
    fn new((&id, statistics): (&u64, &ColumnStatistics)) -> Self {
        let store = |bound: &Bound| match bound {
            Bound::Integer(value) => StoredBound::Integer(*value),
            Bound::Float(value) => StoredBound::Float(format!("{value:e}")),
            Bound::Bytes(value) => StoredBound::Base64(BASE64_STANDARD.encode(value)),
        };
        let range = statistics.range.as_ref().map(|(min, max)| (store(min), store(max)));
        Self { id, nulls: statistics.nulls, logical_bytes: statistics.logical_bytes, range }
    }

    fn into_statistics(self) -> ColumnStatistics {
        let restore = |bound| match bound {
            StoredBound::Integer(value) => Some(Bound::Integer(value)),
            StoredBound::Float(text) => text.parse().ok().map(Bound::Float),
            StoredBound::Base64(text) => BASE64_STANDARD.decode(text).ok().map(Bound::Bytes),
        };
        let range = self.range.and_then(|(min, max)| restore(min).zip(restore(max)));
        ColumnStatistics { nulls: self.nulls, logical_bytes: self.logical_bytes, range }
    }
}

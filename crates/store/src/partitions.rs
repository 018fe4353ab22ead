//! The partitions of tables: decorators, limits and expiration.

use std::collections::HashSet;

use loadbay_schema::{
    Arrangement, Error, Partition, Partitioning, Reason, Result, Schema, StoredFile, Type,
};
use rusqlite::params;

use crate::Table;
use crate::catalog::{Catalog, Commit, NEVER};
use crate::data_files::VISIBLE;

/// What one partition holds, or all of a table that has none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PartitionSize {
    pub id: Option<String>,
    pub rows: u64,
    pub logical_bytes: u64,
    /// When it last gained or lost a file, other than by compaction. Absent once that is beyond
    /// the table's history.
    pub modified: Option<i64>,
}

impl Table {
    pub fn partitioning(&self) -> Option<&Partitioning> {
        self.options.arrangement.partitioning.as_ref()
    }

    /// Narrows the table to the partition that a decorator names.
    pub fn select(&mut self, id: &str) -> Result<()> {
        let partitioning = self.partitioning().ok_or_else(|| {
            Error::invalid(format!(
                "Cannot read partition information from a table that is not partitioned: {}${id}",
                self.reference
            ))
        })?;
        self.partition = Some(partitioning.parse_id(id)?);
        Ok(())
    }

    pub(crate) fn partition_id(&self) -> Option<String> {
        Some(self.partitioning()?.id(self.partition?))
    }

    /// The partition of each of `files`, whose columns `schema` lists.
    pub(crate) fn partitions_of(
        &self,
        schema: &Schema,
        files: &[StoredFile],
        now: i64,
    ) -> Result<Vec<Partition>> {
        let Some(partitioning) = self.partitioning() else { return Ok(Vec::new()) };
        if partitioning.field().is_none() {
            let current = partitioning.of_key(now * 1000, Type::Timestamp);
            return Ok(vec![self.partition.unwrap_or(current); files.len()]);
        }
        let of_file = |file| partitioning.of_file(schema, file);
        let partitions: Vec<_> = files.iter().map(of_file).collect::<Option<_>>().ok_or_else(|| {
            Error::invalid(format!(
                "The rows were not written for the partitioning that {} has now, {partitioning}",
                self.reference
            ))
        })?;
        let ids: HashSet<_> = partitions.iter().map(|&it| partitioning.id(it)).collect();
        match self.partition_id() {
            Some(wanted) if ids.iter().any(|id| *id != wanted) => Err(Error::invalid(format!(
                "Some rows belong to different partitions rather than destination partition {wanted}"
            ))),
            _ => Arrangement::check_job_partitions(ids.len()).map(|()| partitions),
        }
    }
}

impl Catalog<'_> {
    /// How many partitions hold rows.
    pub fn partition_count(&self, table: &Table) -> Result<u64> {
        let sql = format!("SELECT count(DISTINCT partition_id) FROM data_file WHERE {VISIBLE}");
        let params = params![self.snapshot, table.id, self.now, table.partition_id()];
        Ok(self.value(&sql, params)?.unwrap_or(0))
    }

    /// The partitions that hold rows, by id.
    pub fn partition_sizes(&self, table: &Table) -> Result<Vec<PartitionSize>> {
        let sql = format!(
            "WITH size AS (
                 SELECT partition_id, sum(row_count), sum(logical_bytes) FROM data_file
                 WHERE {VISIBLE} GROUP BY partition_id
             ), file AS (
                 SELECT partition_id, begin_snapshot, end_snapshot, position FROM data_file
                 WHERE table_id = ?2
             ), change AS (
                 SELECT partition_id, max(id) id FROM (
                     SELECT partition_id, begin_snapshot id FROM file
                     UNION ALL SELECT partition_id, end_snapshot FROM file)
                 WHERE id <= ?1
                   AND id NOT IN (SELECT begin_snapshot FROM file WHERE position IS NOT NULL)
                 GROUP BY partition_id
             )
             SELECT size.*, time
             FROM size LEFT JOIN change ON size.partition_id IS change.partition_id
             LEFT JOIN snapshot USING (id) ORDER BY 1"
        );
        self.rows(&sql, params![self.snapshot, table.id, self.now, table.partition_id()], |row| {
            let (id, rows, logical_bytes, modified) = row.try_into()?;
            Ok(PartitionSize { id, rows, logical_bytes, modified })
        })
    }
}

impl Commit<'_> {
    /// Follows a change to a table's files or options. A partition whose time is
    /// past expires now, so that its files are kept as long as any others.
    pub(crate) fn schedule_partitions(&self, table: &Table) -> Result<()> {
        if table.partitioning().is_none() {
            return Ok(());
        }
        self.execute(
            "UPDATE data_file SET expires = max(partition_end + ?3, ?4)
             WHERE table_id = ?1 AND end_snapshot = ?2
               AND expires IS NOT max(partition_end + ?3, ?4)",
            params![table.id, NEVER, table.options.arrangement.partition_expiration, self.now],
        )?;
        let mut whole = table.clone();
        whole.partition = None;
        let (count, limit) = (self.partition_count(&whole)?, Arrangement::MAX_PARTITIONS as u64);
        if count > limit {
            let name = &table.reference;
            return Err(Error::new(
                Reason::ResourcesExceeded,
                format!(
                    "Resources exceeded during query execution: Table {name} will have {count} \
                     partitions when the job finishes, exceeding limit {limit}"
                ),
            ));
        }
        Ok(())
    }

    pub(crate) fn end_expired_partitions(&self) -> Result<()> {
        let sql =
            "UPDATE data_file SET end_snapshot = ?1 WHERE end_snapshot = ?2 AND expires <= ?3";
        self.execute(sql, params![self.snapshot, NEVER, self.now]).map(drop)
    }
}

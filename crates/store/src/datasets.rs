use std::collections::BTreeMap;

use loadbay_schema::{DatasetRef, Error, Reason, Result};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use crate::TableOptions;
use crate::catalog::{Catalog, Commit, Json, NEVER, to_json};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dataset {
    pub(crate) id: i64,
    pub reference: DatasetRef,
    pub location: String,
    pub options: DatasetOptions,
    pub created: i64,
    pub modified: i64,
}

/// What can change after a dataset is created.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DatasetOptions {
    pub description: Option<String>,
    pub friendly_name: Option<String>,
    pub labels: BTreeMap<String, String>,
    /// How many milliseconds a new table lasts, unless it states its own expiration.
    pub default_table_expiration: Option<i64>,
    /// Likewise for the partitions of a new table that is partitioned by time.
    pub default_partition_expiration: Option<i64>,
}

impl DatasetOptions {
    /// The options of a table that is created `now`. Partitions that take the default expiration
    /// spare their table its own.
    pub fn complete(&self, stated: &TableOptions, now: i64) -> TableOptions {
        let mut options = stated.clone();
        match self.default_partition_expiration.filter(|_| stated.arrangement.is_by_time()) {
            Some(span) => _ = options.arrangement.partition_expiration.get_or_insert(span),
            None => {
                let lifetime = self.default_table_expiration;
                options.expires = stated.expires.or(lifetime.map(|span| now.saturating_add(span)));
            }
        }
        options
    }
}

const SELECT: &str = "
    SELECT id, project, name, location, options, created, modified
    FROM dataset WHERE begin_snapshot <= ?1 AND ?1 < end_snapshot AND project = ?2";

fn read_dataset(row: &Row) -> rusqlite::Result<Dataset> {
    Ok(Dataset {
        id: row.get(0)?,
        reference: DatasetRef { project_id: row.get(1)?, dataset_id: row.get(2)? },
        location: row.get(3)?,
        options: row.get::<_, Json<_>>(4)?.0,
        created: row.get(5)?,
        modified: row.get(6)?,
    })
}

impl Catalog<'_> {
    pub fn find_dataset(&self, reference: &DatasetRef) -> Result<Option<Dataset>> {
        let params = params![self.snapshot, reference.project_id, reference.dataset_id];
        self.row(&format!("{SELECT} AND name = ?3"), params, read_dataset)
    }

    pub fn dataset(&self, reference: &DatasetRef) -> Result<Dataset> {
        self.find_dataset(reference)?
            .ok_or_else(|| Error::not_found(format!("Dataset {reference}")))
    }

    /// The projects that have a dataset or a bucket, by name.
    pub fn projects(&self) -> Result<Vec<String>> {
        self.rows(
            "SELECT project FROM dataset WHERE begin_snapshot <= ?1 AND ?1 < end_snapshot
             UNION SELECT project FROM bucket ORDER BY project",
            params![self.snapshot],
            |row| row.get(0),
        )
    }

    /// A project's datasets, by name.
    pub fn datasets(&self, project: &str) -> Result<Vec<Dataset>> {
        self.rows(&format!("{SELECT} ORDER BY name"), params![self.snapshot, project], read_dataset)
    }
}

impl Commit<'_> {
    pub fn create_dataset(
        &self,
        reference: &DatasetRef,
        location: &str,
        options: &DatasetOptions,
    ) -> Result<Dataset> {
        if self.find_dataset(reference)?.is_some() {
            return Err(Error::duplicate(format!("Dataset {reference}")));
        }
        self.insert(
            "INSERT INTO dataset (project, name, location, options, created, modified,
                                  begin_snapshot)
             VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6)",
            params![
                reference.project_id,
                reference.dataset_id,
                location,
                to_json(options)?,
                self.now,
                self.snapshot
            ],
        )?;
        self.dataset(reference)
    }

    pub fn set_dataset_options(&self, dataset: &Dataset, options: &DatasetOptions) -> Result<()> {
        self.execute(
            "UPDATE dataset SET options = ?2, modified = ?3 WHERE id = ?1",
            params![dataset.id, to_json(options)?, self.now],
        )?;
        Ok(())
    }

    /// Unless `with_contents`, a dataset that has tables or routines is refused.
    pub fn drop_dataset(&self, dataset: &Dataset, with_contents: bool) -> Result<()> {
        if self.end_dataset(dataset.id)? > 0 && !with_contents {
            let message = format!("Dataset {} is still in use", dataset.reference);
            return Err(Error::new(Reason::ResourceInUse, message));
        }
        Ok(())
    }

    /// Returns how many tables and routines ended with it.
    pub(crate) fn end_dataset(&self, id: i64) -> Result<usize> {
        let tables = self.rows(
            "SELECT id FROM user_table WHERE dataset_id = ?1 AND end_snapshot = ?2",
            params![id, NEVER],
            |row| row.get(0),
        )?;
        tables.iter().try_for_each(|&table| self.end_table(table))?;
        let routines = self.execute("DELETE FROM routine WHERE dataset_id = ?1", params![id])?;
        let sql = "UPDATE dataset SET end_snapshot = ?2 WHERE id = ?1 AND end_snapshot = ?3";
        self.execute(sql, params![id, self.snapshot, NEVER])?;
        Ok(tables.len() + routines)
    }
}

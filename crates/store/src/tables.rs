//! Tables, their expiration, and their schemas from snapshot to snapshot.

use std::collections::{BTreeMap, HashMap};

use loadbay_schema::{Arrangement, Error, Field, Partition, Result, Schema, TableRef, names};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use crate::Dataset;
use crate::catalog::{Catalog, Commit, Json, NEVER, to_json};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Table {
    pub(crate) id: i64,
    pub reference: TableRef,
    /// Set by a decorator. Reading, adding and removing rows then concern this partition alone.
    pub partition: Option<Partition>,
    /// The dataset's.
    pub location: String,
    pub options: TableOptions,
    /// It may have no fields.
    pub schema: Schema,
    /// An id for each field. Files know their columns by these, and none is ever used again.
    pub(crate) column_ids: Vec<u64>,
    last_column_id: u64,
    pub created: i64,
    pub modified: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TableOptions {
    pub description: Option<String>,
    pub friendly_name: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub arrangement: Arrangement,
    /// For an external table, its definition, which the store does not interpret.
    pub external: Option<String>,
    pub view: Option<View>,
    /// Its primary and foreign keys, which the store does not interpret.
    pub keys: Option<String>,
    /// From this time on, the table does not exist. It has a column of its own, for an index.
    #[serde(skip)]
    pub expires: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub query: String,
    /// Whether the columns take their names from the view's schema, by position.
    pub names_columns: bool,
}

impl Table {
    /// For each of `fields`, the id of the table's column of the same name and type.
    pub(crate) fn ids_of(&self, fields: &[Field]) -> Vec<Option<u64>> {
        let key = |field: &Field| (names::fold(&field.name), field.ty);
        let ids: HashMap<_, _> = self.schema.fields.iter().map(key).zip(&self.column_ids).collect();
        fields.iter().map(|field| ids.get(&key(field)).map(|&&id| id)).collect()
    }
}

const SELECT: &str = "
    SELECT t.id, name, options, expires, schema, column_ids, last_column_id, created, modified
    FROM user_table t JOIN table_schema s ON s.table_id = t.id
    WHERE t.begin_snapshot <= ?1 AND ?1 < t.end_snapshot
      AND s.begin_snapshot <= ?1 AND ?1 < s.end_snapshot
      AND (expires IS NULL OR ?2 < expires) AND dataset_id = ?3";

fn read_table(dataset: &Dataset, row: &Row) -> rusqlite::Result<Table> {
    let (Json(options), Json(schema), Json(column_ids)) = (row.get(2)?, row.get(4)?, row.get(5)?);
    Ok(Table {
        id: row.get(0)?,
        reference: dataset.reference.table(row.get::<_, String>(1)?),
        partition: None,
        location: dataset.location.clone(),
        options: TableOptions { expires: row.get(3)?, ..options },
        schema,
        column_ids,
        last_column_id: row.get(6)?,
        created: row.get(7)?,
        modified: row.get(8)?,
    })
}

impl Catalog<'_> {
    pub fn find_table(&self, dataset: &Dataset, name: &str) -> Result<Option<Table>> {
        let params = params![self.snapshot, self.now, dataset.id, name];
        self.row(&format!("{SELECT} AND name = ?4"), params, |row| read_table(dataset, row))
    }

    /// `reference` may have a decorator.
    pub fn table(&self, reference: &TableRef) -> Result<Table> {
        let (whole, decorator) = reference.split_decorator();
        let table = self.find_table(&self.dataset(&whole.dataset())?, &whole.table_id)?;
        let mut table = table.ok_or_else(|| Error::not_found(format!("Table {reference}")))?;
        decorator.map(|id| table.select(id)).transpose()?;
        Ok(table)
    }

    /// A dataset's tables, by name.
    pub fn tables(&self, dataset: &Dataset) -> Result<Vec<Table>> {
        let params = params![self.snapshot, self.now, dataset.id];
        self.rows(&format!("{SELECT} ORDER BY name"), params, |row| read_table(dataset, row))
    }

    /// The id and expiration of each table that readers no longer see, but that has not ended.
    /// An entry without an id stands for the partitions that expired at its time.
    pub(crate) fn expired_tables(&self) -> Result<Vec<(Option<i64>, i64)>> {
        self.rows(
            "SELECT id, expires FROM user_table WHERE end_snapshot = ?1 AND expires <= ?2
             UNION SELECT NULL, expires FROM data_file WHERE end_snapshot = ?1 AND expires <= ?2
             ORDER BY expires",
            params![NEVER, self.now],
            |row| row.try_into(),
        )
    }

    /// Ends each expired table in a snapshot dated at its expiration. Every commit does this
    /// first, so history reads as if each had been dropped on time.
    pub(crate) fn drop_expired_tables(&self) -> Result<()> {
        let expired = self.expired_tables()?;
        expired.into_iter().try_for_each(|(id, expires)| {
            let commit = self.next_snapshot(expires)?;
            id.map_or_else(|| commit.end_expired_partitions(), |id| commit.end_table(id))
        })
    }
}

impl Commit<'_> {
    /// A table that states no expiration takes the dataset's default.
    pub fn create_table(
        &self,
        dataset: &Dataset,
        name: &str,
        schema: &Schema,
        options: &TableOptions,
    ) -> Result<Table> {
        let reference = self.free_name(dataset, name)?;
        options.arrangement.check_columns(schema)?;
        let options = &dataset.options.complete(options, self.now);
        let expires = options.expires;
        let last_column_id = schema.fields.len() as u64;
        let id = self.insert(
            "INSERT INTO user_table (dataset_id, name, options, expires, last_column_id,
                                     created, modified, begin_snapshot, transient)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7,
                     EXISTS (SELECT 1 FROM work WHERE scratch_dataset = ?1))",
            params![
                dataset.id,
                name,
                to_json(options)?,
                expires,
                last_column_id,
                self.now,
                self.snapshot
            ],
        )?;
        let table = Table {
            id,
            reference,
            partition: None,
            location: dataset.location.clone(),
            options: options.clone(),
            schema: schema.clone(),
            column_ids: (1..=last_column_id).collect(),
            last_column_id,
            created: self.now,
            modified: self.now,
        };
        self.insert_schema(&table)?;
        Ok(table)
    }

    pub fn set_table_options(&self, table: &mut Table, options: TableOptions) -> Result<()> {
        options.arrangement.check_columns(&table.schema)?;
        table.options = options;
        self.schedule_partitions(table)?;
        self.save_table(table)
    }

    /// A column keeps its values if it keeps its name and type. Any other is new, and NULL in the
    /// rows already there.
    pub fn set_schema(&self, table: &mut Table, schema: Schema) -> Result<()> {
        let kept = table.ids_of(&schema.fields);
        self.change_schema(table, schema, kept)
    }

    /// Like [`Self::set_schema`], but `origins` has for each column the position of the one whose
    /// values it keeps, and whose type it must have.
    pub fn reshape(
        &self,
        table: &mut Table,
        schema: Schema,
        origins: &[Option<usize>],
    ) -> Result<()> {
        let kept = origins.iter().map(|origin| origin.map(|at| table.column_ids[at])).collect();
        self.change_schema(table, schema, kept)
    }

    fn change_schema(
        &self,
        table: &mut Table,
        schema: Schema,
        kept: Vec<Option<u64>>,
    ) -> Result<()> {
        let mut next_id = || {
            table.last_column_id += 1;
            table.last_column_id
        };
        let ids: Vec<_> = kept.into_iter().map(|id| id.unwrap_or_else(&mut next_id)).collect();
        if (&schema, &ids) == (&table.schema, &table.column_ids) {
            return Ok(());
        }
        table.options.arrangement.check_columns(&schema)?;
        (table.schema, table.column_ids) = (schema, ids);
        self.end_rows_of(table.id, "table_schema")?;
        self.insert_schema(table)?;
        self.save_table(table)
    }

    /// The table's history starts again, so that no earlier snapshot shows it under a name that
    /// was another's.
    pub fn rename_table(&self, table: &mut Table, name: &str) -> Result<()> {
        let dataset = self.dataset(&table.reference.dataset())?;
        table.reference = self.free_name(&dataset, name)?;
        let sql = "UPDATE user_table SET name = ?2, begin_snapshot = ?3 WHERE id = ?1";
        self.execute(sql, params![table.id, name, self.snapshot])?;
        self.save_table(table)
    }

    fn free_name(&self, dataset: &Dataset, name: &str) -> Result<TableRef> {
        let reference = dataset.reference.table(name);
        match self.find_table(dataset, name)? {
            Some(_) => Err(Error::duplicate(format!("Table {reference}"))),
            None => Ok(reference),
        }
    }

    /// Lets a table's files go as soon as it has ended and no work reads them.
    pub fn mark_transient(&self, table: &Table) -> Result<()> {
        self.execute("UPDATE user_table SET transient = 1 WHERE id = ?1", params![table.id])?;
        Ok(())
    }

    /// Takes all rows out of a table.
    pub fn truncate(&self, table: &mut Table) -> Result<()> {
        self.execute(
            "UPDATE data_file SET end_snapshot = ?2
             WHERE table_id = ?1 AND end_snapshot = ?3 AND (?4 IS NULL OR partition_id = ?4)",
            params![table.id, self.snapshot, NEVER, table.partition_id()],
        )?;
        self.note_mutation(table)?;
        self.save_table(table)
    }

    /// Drops only the table's partition, if it has been narrowed to one.
    pub fn drop_table(&self, mut table: Table) -> Result<()> {
        if table.partition.is_some() { self.truncate(&mut table) } else { self.end_table(table.id) }
    }

    pub(crate) fn end_table(&self, id: i64) -> Result<()> {
        self.end_rows_of(id, "data_file")?;
        self.end_rows_of(id, "table_schema")?;
        let sql = "UPDATE user_table SET end_snapshot = ?2 WHERE id = ?1";
        self.execute(sql, params![id, self.snapshot])?;
        Ok(())
    }

    /// Writes a table's own row, as modified now.
    pub(crate) fn save_table(&self, table: &mut Table) -> Result<()> {
        table.modified = self.now;
        let (options, expires) = (to_json(&table.options)?, table.options.expires);
        self.execute(
            "UPDATE user_table SET options = ?2, expires = ?3, last_column_id = ?4, modified = ?5
             WHERE id = ?1",
            params![table.id, options, expires, table.last_column_id, table.modified],
        )?;
        Ok(())
    }

    fn insert_schema(&self, table: &Table) -> Result<()> {
        self.insert(
            "INSERT INTO table_schema (table_id, schema, column_ids, begin_snapshot)
             VALUES (?1, ?2, ?3, ?4)",
            params![table.id, to_json(&table.schema)?, to_json(&table.column_ids)?, self.snapshot],
        )?;
        Ok(())
    }

    fn end_rows_of(&self, table_id: i64, relation: &'static str) -> Result<()> {
        let sql = format!(
            "UPDATE {relation} SET end_snapshot = ?2 WHERE table_id = ?1 AND end_snapshot = ?3"
        );
        self.execute(&sql, params![table_id, self.snapshot, NEVER])?;
        Ok(())
    }
}

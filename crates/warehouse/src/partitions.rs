//! Getting rows into the partitions and the order that their table wants.
//!
//! A CSV load sorts as it reads. Other writers first make plain files. Those that already lie in
//! one partition of a table without clustering stay as they are, and the rest are rewritten.

use std::fs;

use loadbay_load::Arranger;
use loadbay_schema::{
    Arrangement, Error, ExpiredKeys, Partition, Result, Schema, StoredFile, TableFile, names,
};
use loadbay_store::{Table, Work};

use crate::rows;

/// Where the rows of one job or request go.
pub(crate) struct Placement {
    pub(crate) arrangement: Arrangement,
    /// The time at which partitions must not have expired. Absent if their rows just vanish.
    refuses_expired_at: Option<i64>,
}

impl Placement {
    /// `partition` is the one that a decorator names.
    pub(crate) fn new(
        arrangement: Arrangement,
        partition: Option<Partition>,
        now: i64,
        exact: bool,
    ) -> Result<Self> {
        let placement = Self { arrangement, refuses_expired_at: (!exact).then_some(now) };
        placement.refuse_expired(partition).map(|()| placement)
    }

    /// The keys that make a row a bad record.
    pub(crate) fn expired_keys(&self) -> Option<ExpiredKeys> {
        self.arrangement.expired_keys(self.refuses_expired_at?)
    }

    pub(crate) fn refuse_expired(&self, partition: Option<Partition>) -> Result<()> {
        partition.zip(self.refuses_expired_at).map_or(Ok(()), |(partition, now)| {
            loadbay_load::refuse_expired(&self.arrangement, partition, now)
        })
    }

    /// Turns `work`'s own files, whose columns `schema` lists, into files that can be committed.
    /// `check` is asked often whether to go on.
    pub(crate) fn place(
        &self,
        work: &Work,
        schema: &Schema,
        files: Vec<StoredFile>,
        check: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<Vec<StoredFile>> {
        let arrangement = &self.arrangement;
        let by_column = arrangement.partitioning.as_ref().filter(|it| it.field().is_some());
        let (mut placed, unplaced): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| {
            arrangement.clustering.is_empty()
                && by_column.is_none_or(|partitioning| partitioning.of_file(schema, file).is_some())
        });
        if !unplaced.is_empty() {
            let new_file = &|| work.new_table_file();
            let memory_bytes = Arranger::USUAL_MEMORY_BYTES;
            let arranger = Arranger { schema, arrangement, memory_bytes, new_file, check };
            placed.extend(arranger.arrange(unplaced, |file| consume(file, schema))?);
        }
        for file in &placed {
            self.refuse_expired(by_column.and_then(|it| it.of_file(schema, file)))?;
        }
        Ok(placed)
    }
}

/// Opens a file and takes its name away, so that its room is free as soon as it has been read.
fn consume(file: StoredFile, schema: &Schema) -> rows::Batches {
    let file = TableFile::as_written(file, None);
    let batches = rows::read_whole(&file, schema.arrow());
    // If this fails, the file goes with the work's other leftovers.
    let _ = fs::remove_file(file.file.path);
    batches
}

/// A job may leave partitioning and clustering to the table. What it states must be the table's.
pub(crate) fn check_stated(table: &Table, stated: &Arrangement) -> Result<()> {
    let actual = &table.options.arrangement;
    if *stated != Arrangement::default() && !stated.places_like(actual) {
        return Err(incompatible(actual, stated));
    }
    let option = if stated.requires_filter && !actual.requires_filter {
        "requirePartitionFilter"
    } else if stated.partition_expiration.is_some_and(|it| Some(it) != actual.partition_expiration)
    {
        "expirationMs"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!(
        "timePartitioning.{option} differs from that of the existing table {}",
        table.reference
    )))
}

pub(crate) fn incompatible(table: &Arrangement, input: &Arrangement) -> Error {
    Error::invalid(format!(
        "Incompatible table partitioning specification. Expects partitioning specification \
         {table}, but input partitioning specification is {input}"
    ))
}

/// An update may change anything but the partitioning itself.
pub(crate) fn check_change(table: &Table, changed: &Arrangement) -> Result<()> {
    if table.partition.is_some() {
        return Err(Error::unsupported("Updating a single partition"));
    }
    Err(Error::invalid(match (table.partitioning(), &changed.partitioning) {
        (None, Some(_)) => "Cannot convert non partitioned table to partitioned table.".into(),
        (Some(_), None) => "Cannot change partitioned table to non partitioned table.".into(),
        (Some(old), Some(new))
            if names::fold(&old.to_string()) != names::fold(&new.to_string()) =>
        {
            format!("Cannot change partitioning spec for a partitioned table, from {old} to {new}.")
        }
        _ => return Ok(()),
    }))
}

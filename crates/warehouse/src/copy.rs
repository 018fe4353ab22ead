//! Copy jobs. A copy shares its sources' files, so it takes no time and no room, unless the
//! destination is partitioned or clustered in another way.

use loadbay_api::{Backend, CopyConfig, CopyStatistics, Job, Progress};
use loadbay_schema::{Error, Field, Partition, Result, Schema, StoredFile, TableFile, TableRef};
use loadbay_store::{Commit, Table};

use crate::destination::Destination;
use crate::partitions::{self, Placement};
use crate::run::{Accepted, Run};
use crate::{Warehouse, checks, jobs, results, rows};

const MAX_SOURCES: usize = 1200;

pub(crate) fn run(
    warehouse: &Warehouse,
    mut job: Job,
    config: &CopyConfig,
    accepted: Accepted,
) -> Result<Job> {
    if let Some(operation) = config.operation_type.as_ref().filter(|name| *name != "COPY") {
        return Err(Error::unsupported(format_args!("operationType {operation}")));
    }
    let sources = checks::one_or_many("sourceTable", &config.source_table, &config.source_tables)?;
    if !(1..=MAX_SOURCES).contains(&sources.len()) {
        return Err(Error::invalid(format!("A copy takes from 1 to {MAX_SOURCES} source tables")));
    }
    let mut destination = Destination::new(
        &config.destination_table,
        config.create_disposition,
        config.write_disposition,
    );
    if destination.settle(warehouse, &mut job)?.is_none() {
        // A source that is missing fails the job later.
        let first = warehouse.store.read(|catalog| catalog.table(&sources[0]));
        destination.arrangement = first.map(|table| table.options.arrangement).unwrap_or_default();
    }
    if jobs::is_dry_run(&job) {
        sources.iter().try_for_each(|source| warehouse.get_table(source).map(drop))?;
        return Ok(jobs::end_dry_run(job));
    }
    let mut run = Run::start(warehouse, job, true)?;
    accepted(&run.job);
    let result = attempt(warehouse, &mut run, sources, &destination);
    Ok(run.finish(result))
}

fn attempt(
    warehouse: &Warehouse,
    run: &mut Run,
    sources: &[TableRef],
    destination: &Destination,
) -> Result<()> {
    let look = |source| results::table_with_files(warehouse, &run.work, source);
    let tables = sources.iter().map(look).collect::<Result<Vec<_>>>()?;
    tables.iter().try_for_each(|(table, _)| crate::tables::require_stored(table))?;
    let schema = tables[0].0.schema.clone();
    let columns = |schema: &Schema| {
        Vec::from_iter(schema.fields.iter().map(|field| Field {
            description: None,
            default: None,
            ..field.clone()
        }))
    };
    if let Some((other, _)) = tables.iter().find(|it| columns(&it.0.schema) != columns(&schema)) {
        let (first, other) = (&sources[0], &other.reference);
        return Err(Error::invalid(format!("The schemas of {first} and {other} differ")));
    }
    let placement = destination.placement(warehouse, &run.job, Some(&schema))?;
    let is_decorated = destination.table.split_decorator().1.is_some();
    let copies = Copies::new(run, &tables, &placement, is_decorated)?;
    run.commit(|commit, job| {
        let mut table = destination.prepare(commit, job, &schema)?;
        if table.partitioning() != placement.arrangement.partitioning.as_ref() {
            return Err(partitions::incompatible(
                &table.options.arrangement,
                &placement.arrangement,
            ));
        }
        job.statistics.copy = Some(copies.append(commit, &mut table)?);
        Ok(())
    })
}

/// The rows of some tables, in files that a job can commit to another.
pub(crate) struct Copies(Vec<Part>);

impl Copies {
    /// `is_decorated` tells whether the destination is a single partition.
    pub(crate) fn new(
        run: &Run,
        sources: &[(Table, Vec<TableFile>)],
        placement: &Placement,
        is_decorated: bool,
    ) -> Result<Self> {
        let mut parts = Vec::new();
        for (table, files) in sources {
            let shape = |it: &TableFile| (it.positions.clone(), it.file.columns.len());
            for alike in files.chunk_by(|a, b| shape(a) == shape(b)) {
                parts.push(Part::new(run, table, alike, is_decorated, placement)?);
            }
        }
        Ok(Self(parts))
    }

    pub(crate) fn append(self, commit: &Commit, table: &mut Table) -> Result<CopyStatistics> {
        let mut copied = CopyStatistics::default();
        for Part { columns, files, ingested } in self.0 {
            copied.copied_rows += files.iter().map(|file| file.rows).sum::<u64>();
            let statistics = files.iter().flat_map(|file| &file.columns);
            copied.copied_logical_bytes += statistics.map(|it| it.logical_bytes).sum::<u64>();
            match ingested {
                Some(times) => commit.append_to_partitions(table, &columns, &files, times)?,
                None => commit.append(table, &columns, &files)?,
            }
        }
        Ok(copied)
    }
}

/// Files with the same columns, ready for the destination.
struct Part {
    columns: Schema,
    files: Vec<StoredFile>,
    /// Each file's partition, if the rows keep the time of their first ingestion.
    ingested: Option<Vec<Partition>>,
}

impl Part {
    fn new(
        run: &Run,
        source: &Table,
        originals: &[TableFile],
        is_decorated: bool,
        placement: &Placement,
    ) -> Result<Self> {
        let (from, to) = (&source.options.arrangement, &placement.arrangement);
        let held = own_columns(&source.schema, &originals[0]);
        // A file that still holds a dropped column is written anew.
        let is_shared = held.fields.len() == originals[0].file.columns.len();
        let columns = if is_shared { held } else { source.schema.clone() };
        let bring = |originals: &[TableFile]| {
            if !is_shared {
                let read = |it| rows::read_whole(it, columns.arrow());
                let files = rows::write(&run.work, &columns, originals.iter().flat_map(read))?;
                return run.place(placement, &columns, files, &Progress::default());
            }
            let links = originals.iter().map(|it| run.work.link_table_file(it.file.clone()));
            let links = links.collect::<Result<_>>()?;
            if from.places_like(to) {
                originals.iter().try_for_each(|it| {
                    placement.refuse_expired(it.partition.filter(|_| !to.is_by_ingestion()))
                })?;
                return Ok(links);
            }
            run.place(placement, &columns, links, &Progress::default())
        };
        if !(from.is_by_ingestion() && to.is_by_ingestion()) || is_decorated {
            return Ok(Self { files: bring(originals)?, columns, ingested: None });
        }
        if from.partitioning != to.partitioning {
            return Err(partitions::incompatible(to, from));
        }
        let (mut files, mut times) = (Vec::new(), Vec::new());
        for together in originals.chunk_by(|a, b| a.partition == b.partition) {
            placement.refuse_expired(together[0].partition)?;
            let brought = bring(together)?;
            times.extend(brought.iter().filter_map(|_| together[0].partition));
            files.extend(brought);
        }
        Ok(Self { columns, files, ingested: Some(times) })
    }
}

/// Those of a table's columns that `file` holds, in the file's order.
fn own_columns(table: &Schema, file: &TableFile) -> Schema {
    let held = file.positions.iter().zip(&table.fields).filter(|(position, _)| position.is_some());
    let mut held = Vec::from_iter(held);
    held.sort_by_key(|(position, _)| **position);
    Schema { fields: held.into_iter().map(|(_, field)| field.clone()).collect() }
}

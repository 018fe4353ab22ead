//! Copy jobs. A copy shares its sources' files, so it takes no time and no room.

use loadbay_api::{Backend, CopyConfig, CopyStatistics, Job};
use loadbay_schema::{Error, Field, Result, Schema, TableFile, TableRef};

use crate::destination::Destination;
use crate::run::{Accepted, Run};
use crate::{Warehouse, jobs, results};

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
    let sources = match (config.source_table.as_slice(), &config.source_tables[..]) {
        (sources, []) | ([], sources) => sources,
        (one, many) if one == many => one,
        _ => return Err(Error::invalid("Give either sourceTable or sourceTables, not both")),
    };
    if !(1..=MAX_SOURCES).contains(&sources.len()) {
        return Err(Error::invalid(format!("A copy takes from 1 to {MAX_SOURCES} source tables")));
    }
    let destination = Destination::new(
        &config.destination_table,
        config.create_disposition,
        config.write_disposition,
    );
    destination.settle(warehouse, &mut job)?;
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
    let (mut schema, mut links) = (None, Vec::new());
    for source in sources {
        let (table, files) = results::table_with_files(warehouse, &run.work, source)?;
        let columns = |schema: &Schema| {
            Vec::from_iter(
                schema.fields.iter().map(|field| Field { description: None, ..field.clone() }),
            )
        };
        if columns(schema.get_or_insert_with(|| table.schema.clone())) != columns(&table.schema) {
            let first = &sources[0];
            return Err(Error::invalid(format!("The schemas of {first} and {source} differ")));
        }
        for file in files {
            links.push((own_columns(&table.schema, &file), run.work.link_table_file(file.file)?));
        }
    }
    let schema = schema.unwrap_or_default();
    run.commit(|commit, job| {
        let mut table = destination.prepare(commit, job, &schema)?;
        let mut copied = CopyStatistics::default();
        for (columns, file) in links {
            copied.copied_rows += file.rows;
            copied.copied_logical_bytes +=
                file.columns.iter().map(|it| it.logical_bytes).sum::<u64>();
            commit.append(&mut table, &columns, &[file])?;
        }
        job.statistics.copy = Some(copied);
        Ok(())
    })
}

/// Those of a table's columns that `file` holds, in the file's order.
fn own_columns(table: &Schema, file: &TableFile) -> Schema {
    let held = file.positions.iter().zip(&table.fields).filter(|(position, _)| position.is_some());
    let mut held = Vec::from_iter(held);
    held.sort_by_key(|(position, _)| **position);
    Schema { fields: held.into_iter().map(|(_, field)| field.clone()).collect() }
}

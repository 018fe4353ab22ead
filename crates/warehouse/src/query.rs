//! Query jobs. Their rows go to a table, or in a stream to a caller in this process.

use std::cell::RefCell;
use std::iter;

use arrow_array::RecordBatch;
use loadbay_api::{Job, JobReference, Progress, QueryConfig, QueryOutput, QueryStatistics, Rows};
use loadbay_schema::{Arrangement, Error, Reason, Result, TableRef};
use loadbay_sql::{Answer, Catalog, Engine, QueryContext, TableData};
use loadbay_store::Work;

use crate::destination::Destination;
use crate::run::{Accepted, PULSE, Run};
use crate::{Warehouse, jobs, locations, parameters, results, rows};

const MIB: u64 = 1 << 20;
/// Google bills this much for each table, however little is read.
const MIN_BYTES_BILLED: u64 = 10 * MIB;

pub(crate) fn run(
    warehouse: &Warehouse,
    mut job: Job,
    config: &QueryConfig,
    accepted: Accepted,
) -> Result<Job> {
    let context = context(&job, config)?;
    let arrangement = config.arrangement()?;
    let destination = config.destination_table.as_ref().map(|table| Destination {
        arrangement: arrangement.clone(),
        schema_updates: &config.schema_update_options,
        ..Destination::new(table, config.create_disposition, config.write_disposition)
    });
    match &destination {
        Some(destination) => drop(destination.settle(warehouse, &mut job)?),
        None if arrangement != Arrangement::default() => {
            return Err(Error::invalid("Partitioning and clustering need a destinationTable"));
        }
        None if config.schema_update_options.is_empty() => {}
        None => return Err(Error::invalid("schemaUpdateOptions need a destinationTable")),
    }
    if jobs::is_dry_run(&job) {
        let work = warehouse.store.start_reading(None)?;
        let answer = plan(warehouse, &work, &mut job, config, &context)?;
        if let Some(statistics) = &mut job.statistics.query {
            (statistics.schema, statistics.total_bytes_billed) = (Some(answer.schema.clone()), 0);
        }
        return Ok(jobs::end_dry_run(job));
    }

    let mut run = Run::start(warehouse, job, destination.is_some())?;
    // Planning finds the job's location, which the caller needs to ask for it again.
    let answer = plan(warehouse, &run.work, &mut run.job, config, &context);
    let result = answer.and_then(|answer| match destination {
        Some(destination) => {
            write_to_destination(warehouse, &mut run, answer, &destination, accepted)
        }
        None => keep_result(warehouse, &mut run, answer, accepted),
    });
    Ok(run.finish(result))
}

fn write_to_destination(
    warehouse: &Warehouse,
    run: &mut Run,
    answer: Answer,
    destination: &Destination,
    accepted: Accepted,
) -> Result<()> {
    accepted(&run.job);
    let schema = answer.schema.clone();
    schema.validate()?;
    let placement = destination.placement(warehouse, &run.job, Some(&schema))?;
    run.wait_for_turn(answer.bytes_processed)?;
    let files = rows::write(&run.work, &schema, batches(run, answer))?;
    let files = run.place(&placement, &schema, files, &Progress::default())?;
    run.commit(|commit, job| {
        commit.append(&mut destination.prepare(commit, job, &schema)?, &schema, &files)
    })
}

fn keep_result(
    warehouse: &Warehouse,
    run: &mut Run,
    answer: Answer,
    accepted: Accepted,
) -> Result<()> {
    let JobReference { project_id, location, .. } = &run.job.job_reference;
    let location = location.clone().unwrap_or_default();
    let table = results::new_table(project_id, &location);
    if let Some(config) = &mut run.job.configuration.query {
        config.destination_table = Some(table.clone());
    }
    // A query that reads nothing is done before anyone could ask where it runs.
    if answer.bytes_processed > 0 {
        run.save()?;
    }
    accepted(&run.job);
    run.wait_for_turn(answer.bytes_processed)?;
    let schema = answer.schema.clone();
    results::keep(&warehouse.store, &table, &location, &schema, batches(run, answer))
}

fn batches(run: &Run, mut answer: Answer) -> impl Iterator<Item = Result<RecordBatch>> {
    iter::from_fn(move || answer.next_checking(PULSE, || run.check()))
}

/// Starts a job that lasts as long as its stream of rows.
pub(crate) fn stream<'a>(
    warehouse: &'a Warehouse,
    job: Job,
    config: &QueryConfig,
    progress: &'a Progress,
) -> Result<QueryOutput<'a>> {
    if config.destination_table.is_some() {
        return Err(Error::unsupported("A destination table for a stream of rows"));
    }
    let context = context(&job, config)?;
    let mut run = Run::start(warehouse, job, false)?;
    run.caller = Some(progress);
    match plan(warehouse, &run.work, &mut run.job, config, &context) {
        Ok(answer) => {
            let (job, schema) = (run.job.clone(), answer.schema.clone());
            let batches = Box::new(Stream(Some((answer, run))));
            Ok(QueryOutput { job, rows: Some(Rows { schema, batches }) })
        }
        Err(failure) => Ok(QueryOutput { job: run.finish(Err(failure)), rows: None }),
    }
}

fn context(job: &Job, config: &QueryConfig) -> Result<QueryContext> {
    let start = config.query.trim_start().as_bytes().first_chunk::<10>();
    if config.use_legacy_sql == Some(true)
        || start.is_some_and(|it| it.eq_ignore_ascii_case(b"#legacySQL"))
    {
        return Err(Error::unsupported("Legacy SQL (useLegacySql)"));
    }
    Ok(QueryContext {
        project_id: job.job_reference.project_id.clone(),
        default_dataset: config.default_dataset.clone(),
        parameters: parameters::read(config)?,
    })
}

/// Checks the query without starting it, and gives `job` its location and statistics.
fn plan(
    warehouse: &Warehouse,
    work: &Work,
    job: &mut Job,
    config: &QueryConfig,
    context: &QueryContext,
) -> Result<Answer> {
    let engine = warehouse.engine.get_or_init(Engine::new).as_ref().map_err(Clone::clone)?;
    let location = RefCell::new(job.job_reference.location.clone());
    let tables = Tables { warehouse, work, location, seen: RefCell::default() };
    let answer = engine.query(&config.query, context, &tables);
    let location = tables.location.into_inner();
    job.job_reference.location = location.or_else(|| Some(warehouse.any_location()));

    let referenced_tables = tables.seen.into_inner();
    let processed = answer.as_ref().map_or(0, |answer| answer.bytes_processed);
    let least = if processed > 0 { MIN_BYTES_BILLED * referenced_tables.len() as u64 } else { 0 };
    let billed = processed.next_multiple_of(MIB).max(least);
    job.statistics.total_bytes_processed = Some(processed);
    job.statistics.query = Some(QueryStatistics {
        statement_type: "SELECT".into(),
        total_bytes_processed: processed,
        total_bytes_billed: billed,
        referenced_tables,
        ..QueryStatistics::default()
    });
    match config.maximum_bytes_billed {
        Some(limit @ 1..) if billed > limit => Err(Error::new(
            Reason::ResourcesExceeded,
            format!("Query exceeded limit for bytes billed: {limit}. {billed} or higher required."),
        )),
        _ => answer,
    }
}

/// The tables as a query sees them. The first settles the job's location, unless it has one.
struct Tables<'a> {
    warehouse: &'a Warehouse,
    work: &'a Work<'a>,
    location: RefCell<Option<String>>,
    seen: RefCell<Vec<TableRef>>,
}

impl Catalog for Tables<'_> {
    fn table(&self, reference: &TableRef) -> Result<TableData> {
        let mut location = self.location.borrow_mut();
        let found = results::table_with_files(self.warehouse, self.work, reference);
        let (table, files) = found.map_err(|mut error| {
            if error.reason == Reason::NotFound {
                let dataset = self.work.read(|catalog| catalog.dataset(&reference.dataset()));
                let place = location.clone().or(dataset.ok().map(|dataset| dataset.location));
                let place = place.unwrap_or_else(|| self.warehouse.any_location());
                error.message += &format!(" was not found in location {place}");
            }
            error
        })?;
        locations::check_visible(&reference.dataset(), &table.location, location.as_deref())?;
        *location = Some(self.warehouse.allowed_location(Some(&table.location))?);
        let mut seen = self.seen.borrow_mut();
        if !seen.contains(reference) {
            seen.push(reference.clone());
        }
        let source = crate::external::source(self.warehouse, self.work, &table)?;
        Ok(TableData {
            files,
            source,
            schema: table.schema,
            arrangement: table.options.arrangement,
        })
    }
}

/// Holds nothing once the stream has ended or failed.
struct Stream<'a>(Option<(Answer, Run<'a>)>);

impl Stream<'_> {
    fn finish(&mut self, result: Result<()>) {
        if let Some((answer, run)) = self.0.take() {
            drop(answer);
            run.finish(result);
        }
    }
}

impl Iterator for Stream<'_> {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let (answer, run) = self.0.as_mut()?;
        let item = answer.next_checking(PULSE, || run.check());
        match &item {
            Some(Ok(_)) => {}
            Some(Err(failure)) => self.finish(Err(failure.clone())),
            None => self.finish(Ok(())),
        }
        item
    }
}

impl Drop for Stream<'_> {
    /// A reader that has seen enough does not fail the job.
    fn drop(&mut self) {
        self.finish(Ok(()));
    }
}

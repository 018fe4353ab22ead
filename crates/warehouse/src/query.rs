//! Query jobs, from the request to the record. A lone statement runs as the job itself, and each
//! statement of a script as a child of it.

use loadbay_api::{
    Job, JobConfiguration, JobReference, Progress, QueryConfig, QueryOutput, QueryStatistics, Rows,
};
use loadbay_schema::{Arrangement, DatasetRef, Error, Result};
use loadbay_sql::Answer;
use loadbay_syntax::ast::{Definition, Statement, StatementKind};

use crate::destination::Destination;
use crate::run::{Accepted, Run};
use crate::statements::{self, Session, Step, script, select};
use crate::{Warehouse, jobs, rows};

/// Runs a job to its end. A query's rows go to a table.
pub(crate) fn run(
    warehouse: &Warehouse,
    job: Job,
    config: &QueryConfig,
    accepted: Accepted,
) -> Result<Job> {
    let (mut request, program) = Request::start(warehouse, job, config, None)?;
    let result = program.and_then(|program| request.execute(&program, accepted));
    let job = request.finish(result);
    if !jobs::is_dry_run(&job) {
        return Ok(job);
    }
    job.status.error_result.clone().map_or_else(|| Ok(jobs::end_dry_run(job)), Err)
}

/// Runs a job for a caller in this process. A lone query without a destination lasts as long as
/// its stream of rows, and keeps no result.
pub(crate) fn stream<'a>(
    warehouse: &'a Warehouse,
    job: Job,
    config: &QueryConfig,
    progress: &'a Progress,
) -> Result<QueryOutput<'a>> {
    let (mut request, program) = Request::start(warehouse, job, config, Some(progress))?;
    let result = match program {
        Ok(program) if program.is_query() && request.destination.is_none() => match request
            .plan(&program)
        {
            Ok(answer) => {
                let job = request.run.job.clone();
                return Ok(QueryOutput { job, rows: Some(select::stream(request.run, answer)) });
            }
            Err(failure) => Err(failure),
        },
        program => program.and_then(|program| request.execute(&program, &mut |_| {})),
    };
    let job = request.finish(result);
    Ok(QueryOutput { rows: kept_rows(warehouse, &job)?, job })
}

/// Lends `check` the step of a dry run, in the project and the location of `dataset`.
pub(crate) fn rehearse<T>(
    warehouse: &Warehouse,
    dataset: &DatasetRef,
    check: impl FnOnce(&mut Step) -> Result<T>,
) -> Result<T> {
    let location = Some(warehouse.store.read(|catalog| catalog.dataset(dataset))?.location);
    let reference = JobReference { location, ..JobReference::in_project(&dataset.project_id) };
    let dry_run = JobConfiguration { dry_run: Some(true), ..QueryConfig::default().into() };
    let job = warehouse.new_job(&reference, dry_run)?;
    let mut session = Session::new(warehouse, &job, &QueryConfig::default())?;
    check(&mut Step::new(&mut session, &mut Run::start(warehouse, job, false)?))
}

fn kept_rows(warehouse: &Warehouse, job: &Job) -> Result<Option<Rows<'static>>> {
    let table = job.result_table().map(|table| rows::list(&warehouse.store, table, 0, u64::MAX));
    Ok(table.transpose()?.map(|(rows, _)| rows))
}

/// A job's text, parsed.
struct Program(Vec<Statement>);

impl Program {
    fn parse(text: &str) -> Result<Self> {
        loadbay_syntax::parse_script(text).map(Self)
    }

    /// Whether this is one query, after any number of temporary functions.
    fn is_query(&self) -> bool {
        let is_temporary_function = |statement: &Statement| {
            let StatementKind::Definition(definition) = &statement.kind else { return false };
            matches!(&**definition, Definition::CreateFunction(function) if function.temporary)
        };
        self.0.split_last().is_some_and(|(last, before)| {
            matches!(last.kind, StatementKind::Query(_)) && before.iter().all(is_temporary_function)
        })
    }

    /// The statement that runs as the job itself, unless this is a script.
    fn lone(&self) -> Option<&Statement> {
        match self.0.as_slice() {
            [.., last] if self.is_query() => Some(last),
            [only] if !matches!(only.kind, StatementKind::Script(_)) => Some(only),
            _ => None,
        }
    }

    fn statement_type(&self) -> &'static str {
        self.lone().map_or(QueryStatistics::SCRIPT, statements::statement_type)
    }
}

/// A request that has not been refused, and so has become a job.
struct Request<'w, 'c> {
    session: Session<'w>,
    run: Run<'w>,
    destination: Option<Destination<'c>>,
}

impl<'w, 'c> Request<'w, 'c> {
    /// A text that does not parse fails the job, not the request.
    fn start(
        warehouse: &'w Warehouse,
        mut job: Job,
        config: &'c QueryConfig,
        caller: Option<&'w Progress>,
    ) -> Result<(Self, Result<Program>)> {
        refuse_legacy_sql(config)?;
        let program = Program::parse(&config.query);
        let statement_type =
            program.as_ref().map_or(QueryStatistics::SELECT, Program::statement_type);
        let destination = destination(config, statement_type)?;
        destination.as_ref().map(|it| it.settle(warehouse, &mut job)).transpose()?;
        let session = Session::new(warehouse, &job, config)?;
        let is_query = statement_type == QueryStatistics::SELECT;
        // A query's record gets its statistics once they are whole.
        if !is_query {
            job.statistics.query = Some(QueryStatistics::of(statement_type));
        }
        job.statistics.num_child_jobs = (statement_type == QueryStatistics::SCRIPT).then_some(0);
        let mut run = Run::start(warehouse, job, !is_query || destination.is_some())?;
        run.caller = caller;
        Ok((Self { session, run, destination }, program))
    }

    fn execute(&mut self, program: &Program, accepted: Accepted) -> Result<()> {
        if program.is_query() {
            // Planning finds the job's location, which the caller needs to ask for it again.
            let answer = self.plan(program)?;
            let mut step = Step::new(&mut self.session, &mut self.run);
            return select::save(&mut step, answer, self.destination.as_ref(), accepted);
        }
        accepted(&self.run.job);
        match program.lone() {
            Some(statement) => statements::execute(&mut self.step(), statement),
            None => script::run(&mut self.session, &mut self.run, &program.0),
        }
    }

    /// Defines the temporary functions, and plans the query that follows them.
    fn plan(&mut self, program: &Program) -> Result<Answer> {
        for statement in &program.0 {
            if let StatementKind::Query(query) = &statement.kind {
                self.run.job.statistics.query = Some(QueryStatistics::of(QueryStatistics::SELECT));
                let mut step = self.step();
                let answer = step.query(query);
                step.settle_location();
                return answer;
            }
            statements::execute(&mut self.step(), statement)?;
        }
        Err(Error::internal("a query is missing"))
    }

    fn step(&mut self) -> Step<'_, 'w> {
        Step::new(&mut self.session, &mut self.run)
    }

    fn finish(mut self, result: Result<()>) -> Job {
        self.step().settle_location();
        self.run
            .job
            .statistics
            .query
            .get_or_insert_with(|| QueryStatistics::of(QueryStatistics::SELECT));
        // Temporary tables are gone by the time that anyone sees the job done.
        drop(self.session);
        self.run.finish(result)
    }
}

fn refuse_legacy_sql(config: &QueryConfig) -> Result<()> {
    let start = config.query.trim_start().as_bytes().first_chunk::<10>();
    if config.use_legacy_sql == Some(true)
        || start.is_some_and(|it| it.eq_ignore_ascii_case(b"#legacySQL"))
    {
        return Err(Error::unsupported("Legacy SQL (useLegacySql)"));
    }
    Ok(())
}

fn destination<'c>(
    config: &'c QueryConfig,
    statement_type: &str,
) -> Result<Option<Destination<'c>>> {
    let arrangement = config.arrangement()?;
    let options = [
        ("destinationTable", config.destination_table.is_some()),
        ("createDisposition", config.create_disposition.is_some()),
        ("writeDisposition", config.write_disposition.is_some()),
    ];
    if let Some((name, _)) = options.iter().find(|(_, is_set)| *is_set)
        && statement_type != QueryStatistics::SELECT
    {
        return Err(Error::invalid(format!(
            "configuration.query.{name} cannot be set for a job of type {statement_type}"
        )));
    }
    match &config.destination_table {
        Some(table) => Ok(Some(Destination {
            arrangement,
            schema_updates: &config.schema_update_options,
            ..Destination::new(table, config.create_disposition, config.write_disposition)
        })),
        None if arrangement != Arrangement::default() => {
            Err(Error::invalid("Partitioning and clustering need a destinationTable"))
        }
        None if config.schema_update_options.is_empty() => Ok(None),
        None => Err(Error::invalid("schemaUpdateOptions need a destinationTable")),
    }
}

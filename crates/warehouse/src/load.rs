//! Load jobs: from the request to the one commit that holds the rows, their table and the record.

use std::collections::BTreeSet;
use std::path::Path;

use loadbay_api::{
    Job, LoadConfig, LoadReport, LoadStatistics, Progress, StorageUri, WriteDisposition,
};
use loadbay_load::{LoadPlan, Source, schema_change};
use loadbay_schema::{Error, Result, Schema};
use loadbay_store::{Catalog, Commit, Table};

use crate::destination::Destination;
use crate::run::{Accepted, Run};
use crate::{Warehouse, defaults, jobs, locations, sources};

/// A load that has not been refused, and so becomes a job.
pub(crate) struct Request<'a> {
    warehouse: &'a Warehouse,
    job: Job,
    config: &'a LoadConfig,
    destination: Destination<'a>,
    uris: Vec<StorageUri>,
    local: Vec<Source>,
    plan: LoadPlan,
    companion: Option<&'a dyn Companion>,
}

/// What is done along with a load, and fails it if it cannot be.
pub(crate) trait Companion {
    /// The sources have been read, well or not.
    fn after_reading(&self, report: &mut LoadReport) -> Result<()>;
    /// A part of the commit that adds the rows.
    fn commit(&self, commit: &Commit) -> Result<()>;
}

/// The options as they apply to `table`, and the columns that it has.
pub(crate) fn against_table(
    mut config: LoadConfig,
    table: Option<Table>,
) -> (LoadConfig, Option<Schema>) {
    let columns = table.map(|table| table.schema).filter(|schema| !schema.fields.is_empty());
    if let (Some(schema), Some(columns)) = (&mut config.schema, &columns)
        && config.write_disposition != Some(WriteDisposition::WriteTruncate)
    {
        schema.inherit_parameters(columns);
    }
    (config, columns)
}

impl<'a> Request<'a> {
    pub(crate) fn check(
        warehouse: &'a Warehouse,
        job: Job,
        config: &'a LoadConfig,
        local: Vec<Source>,
    ) -> Result<Self> {
        Self::check_adjusted(warehouse, job, config, local, |_| {})
    }

    /// `adjust` says of the destination what `config` cannot.
    pub(crate) fn check_adjusted(
        warehouse: &'a Warehouse,
        mut job: Job,
        config: &'a LoadConfig,
        local: Vec<Source>,
        adjust: impl FnOnce(&mut Destination),
    ) -> Result<Self> {
        let uris = sources::parse(&config.source_uris)?;
        if uris.is_empty() && local.is_empty() {
            return Err(Error::invalid("Load configuration must specify at least one source URI"));
        }
        let mut destination = Destination {
            schema_updates: &config.schema_update_options,
            properties: config.destination_table_properties.as_ref(),
            creates_dataset: config.loadbay.create_dataset == Some(true),
            arrangement: config.arrangement()?,
            ..Destination::new(
                &config.destination_table,
                config.create_disposition,
                Some(config.write_disposition.unwrap_or_default()),
            )
        };
        adjust(&mut destination);
        let table = destination.settle(warehouse, &mut job)?;
        let config_as_settled =
            LoadConfig { write_disposition: Some(destination.write), ..config.clone() };
        let (effective, columns) = against_table(config_as_settled, table);
        let plan = LoadPlan::new(&effective, columns.as_ref(), warehouse.exact)?;
        config.schema.iter().try_for_each(|schema| defaults::check(warehouse, &schema.fields))?;
        Ok(Self { warehouse, job, config, destination, uris, local, plan, companion: None })
    }

    pub(crate) fn with(self, companion: &'a dyn Companion) -> Self {
        Self { companion: Some(companion), ..self }
    }

    pub(crate) fn run(
        mut self,
        rejects: Option<&Path>,
        progress: &Progress,
        accepted: Accepted,
    ) -> Result<Job> {
        if jobs::is_dry_run(&self.job) {
            self.warehouse.store.read(|catalog| self.find_sources(catalog))?;
            return Ok(jobs::end_dry_run(self.job));
        }
        let mut run = Run::start(self.warehouse, self.job.clone(), true)?;
        accepted(&run.job);
        let result = self.attempt(&mut run, rejects, progress);
        let detected = self.plan.schema().is_none() && self.config.autodetect == Some(true);
        if detected
            && result.as_ref().is_err_and(|it| it.message.starts_with(schema_change::MISMATCH))
        {
            run.job.status.errors.push(Error::invalid(
                "It looks like you are appending to an existing table with autodetect enabled. \
                 Disabling autodetect may resolve this.",
            ));
        }
        Ok(run.finish(result))
    }

    /// Loads as the statement of a query job.
    pub(crate) fn run_in(mut self, run: &mut Run) -> Result<()> {
        if !jobs::is_dry_run(&run.job) {
            return self.attempt(run, None, &Progress::default());
        }
        let sources = run.work.read(|catalog| self.find_sources(catalog))?;
        let statistics = LoadStatistics {
            input_files: sources.len() as u64,
            input_file_bytes: sources.iter().filter_map(Source::size).sum(),
            ..LoadStatistics::default()
        };
        record(&mut run.job, statistics);
        Ok(())
    }

    fn attempt(
        &mut self,
        run: &mut Run,
        rejects: Option<&Path>,
        progress: &Progress,
    ) -> Result<()> {
        let mut sources = run.work.read(|catalog| self.find_sources(catalog))?;
        sources.append(&mut self.local);
        let transfers = run.work.read(|catalog| self.transfer_notices(catalog))?;
        run.wait_for_turn(
            sources.iter().map(Source::size).sum::<Option<u64>>().unwrap_or(u64::MAX),
        )?;

        let expected = self.destination.expected_placement(self.warehouse, &run.job)?;
        self.plan.refuse_expired(expected.expired_keys());
        self.plan.arrange_as(expected.arrangement);
        let new_file = || run.work.new_table_file();
        let (mut outcome, watched) =
            run.watch(progress, || self.plan.run(&sources, rejects, &new_file, progress));
        outcome.report.notices.extend(transfers);
        let kept = self.companion.map_or(Ok(()), |it| it.after_reading(&mut outcome.report));
        run.job.statistics.loadbay = Some(outcome.report);
        run.job.status.errors.extend(outcome.further_error);
        let mut loaded = watched.and(outcome.result)?;
        kept?;
        let (schema, files) = (&mut loaded.schema, loaded.files);
        let (arranged, read_columns) = (self.plan.arrangement_of(schema), schema.fields.len());
        loaded.files = self.destination.fill_defaults(self.warehouse, run, schema, files)?;
        let placement =
            self.destination.placement(self.warehouse, &run.job, Some(&loaded.schema))?;
        // Defaults rewrite the files, and the table may have changed meanwhile.
        if loaded.schema.fields.len() != read_columns || arranged != Some(&placement.arrangement) {
            loaded.files = run.place(&placement, &loaded.schema, loaded.files, progress)?;
        }
        run.commit(|commit, job| {
            progress.check()?;
            let mut table = self.destination.prepare(commit, job, &loaded.schema)?;
            record(job, loaded.statistics);
            self.companion.map_or(Ok(()), |it| it.commit(commit))?;
            commit.append(&mut table, &loaded.schema, &loaded.files)
        })
    }

    /// The objects to read, once the destination is known to take them.
    fn find_sources(&self, catalog: &Catalog) -> Result<Vec<Source>> {
        // A dataset of temporary tables may be newer than the job's snapshot.
        let (job, schema) = (&self.job, self.plan.schema());
        self.warehouse.store.read(|newest| self.destination.foresee(newest, job, schema))?;
        sources::expand(catalog, &self.uris)
    }

    fn transfer_notices(&self, catalog: &Catalog) -> Result<Vec<String>> {
        let here = self.job.job_reference.location.as_deref().unwrap_or_default();
        let mut notices = Vec::new();
        for name in BTreeSet::from_iter(self.uris.iter().map(|uri| &uri.bucket)) {
            notices.extend(locations::transfer_notice(name, &catalog.bucket(name)?.location, here));
        }
        Ok(notices)
    }
}

fn record(job: &mut Job, statistics: LoadStatistics) {
    match &mut job.statistics.query {
        Some(query) => query.load_query_statistics = Some(statistics),
        None => job.statistics.load = Some(statistics),
    }
}

//! Load jobs: from the request to the one commit that holds the rows, their table and the record.

use std::path::Path;

use loadbay_api::{
    CreateDisposition, Job, LoadConfig, LocalSource, Progress, StorageUri, WriteDisposition,
};
use loadbay_load::{Load, Loaded, Source};
use loadbay_schema::{Error, Result, Schema};
use loadbay_store::{Catalog, Commit, Dataset, DatasetOptions, Store, Table, TableOptions, Work};

use crate::checks::DEFAULT_LOCATION;
use crate::{jobs, schema_change, sources, tables};

/// A load that has not been refused, and so becomes a job.
pub(crate) struct Request<'a> {
    store: &'a Store,
    config: &'a LoadConfig,
    uris: Vec<StorageUri>,
    local: &'a [LocalSource],
    location: String,
    plan: Load,
}

impl<'a> Request<'a> {
    pub(crate) fn check(
        store: &'a Store,
        config: &'a LoadConfig,
        local: &'a [LocalSource],
        exact: bool,
    ) -> Result<Self> {
        tables::check_reference(&config.destination_table)?;
        let uris = sources::parse(&config.source_uris)?;
        if uris.is_empty() && local.is_empty() {
            return Err(Error::invalid("Load configuration must specify at least one source URI"));
        }
        let write = config.write_disposition.unwrap_or_default();
        if !config.schema_update_options.is_empty()
            && matches!(write, WriteDisposition::WriteTruncate | WriteDisposition::WriteEmpty)
        {
            return Err(Error::invalid(
                "Schema update options should only be specified with WRITE_APPEND disposition, \
                 or with WRITE_TRUNCATE disposition on a table partition.",
            ));
        }

        let Destination { dataset, table, .. } =
            store.read(|catalog| Destination::find(catalog, config))?;
        let columns = table.map(|table| table.schema).filter(|schema| !schema.fields.is_empty());
        let mut effective = config.clone();
        if let (Some(schema), Some(columns)) = (&mut effective.schema, &columns)
            && write != WriteDisposition::WriteTruncate
        {
            schema_change::inherit_parameters(schema, columns);
        }
        let plan = Load::plan(&effective, columns.as_ref(), exact)?;
        let location = dataset.map_or_else(|| DEFAULT_LOCATION.into(), |dataset| dataset.location);
        Ok(Self { store, config, uris, local, location, plan })
    }

    pub(crate) fn run(self, project_id: &str, rejects: Option<&Path>, progress: &Progress) -> Result<Job> {
        let (location, configuration) = (self.location.clone(), self.config.clone().into());
        let (mut job, work) = jobs::start(self.store, project_id, Some(location), configuration)?;
        if let Err(failure) = self.attempt(&work, &mut job, rejects, progress) {
            let detected = self.plan.schema().is_none() && self.config.autodetect == Some(true);
            let blames_detection = detected && failure.message.starts_with(schema_change::MISMATCH);
            jobs::conclude(&mut job, Some(failure), self.store.now());
            if blames_detection {
                let advice = "It looks like you are appending to an existing table with autodetect \
                              enabled. Disabling autodetect may resolve this.";
                job.status.errors.insert(1, Error::invalid(advice));
            }
            // If the record cannot be written either, the first failure is the one to tell, and
            // history shows the job as interrupted.
            let _ = work.finish(&jobs::record(&job)?);
        }
        Ok(job)
    }

    fn attempt(&self, work: &Work, job: &mut Job, rejects: Option<&Path>, progress: &Progress) -> Result<()> {
        let mut sources = work.read(|catalog| {
            Destination::find(catalog, self.config)?.admit(catalog, self.plan.schema())?;
            sources::expand(catalog, &self.uris)
        })?;
        sources.extend(self.local.iter().map(|source| match source {
            LocalSource::File(path) => Source::file(path.to_string_lossy(), path.clone()),
            LocalSource::Stdin => Source::stdin(),
        }));

        let outcome = self.plan.run(&sources, rejects, &|| work.new_table_file(), progress);
        job.statistics.loadbay = Some(outcome.report);
        let loaded = outcome.result?;
        work.commit(|commit| {
            if progress.is_cancelled() {
                return Err(Error::cancelled());
            }
            // Anything may have happened to the table while the rows were read.
            Destination::find(commit, self.config)?.write(commit, &loaded)?;
            job.statistics.load = Some(loaded.statistics);
            jobs::conclude(job, None, commit.now());
            work.finish_in(commit, &jobs::record(job)?)
        })
    }
}

/// Where a load's rows go, as far as it exists.
struct Destination<'a> {
    config: &'a LoadConfig,
    dataset: Option<Dataset>,
    table: Option<Table>,
}

impl<'a> Destination<'a> {
    fn find(catalog: &Catalog, config: &'a LoadConfig) -> Result<Self> {
        let reference = &config.destination_table;
        let dataset = if config.loadbay.create_dataset == Some(true) {
            catalog.find_dataset(&reference.dataset())?
        } else {
            Some(catalog.dataset(&reference.dataset())?)
        };
        let table = match &dataset {
            Some(dataset) => catalog.find_table(dataset, &reference.table_id)?,
            None => None,
        };
        Ok(Self { config, dataset, table })
    }

    /// Applies the dispositions' rules. Given the schema of the rows, it returns the one that an
    /// existing table will have with them.
    fn admit(&self, catalog: &Catalog, rows: Option<&Schema>) -> Result<Option<Schema>> {
        let name = format_args!("Table {}", self.config.destination_table);
        let Some(table) = &self.table else {
            return match self.config.create_disposition.unwrap_or_default() {
                CreateDisposition::CreateIfNeeded => Ok(None),
                CreateDisposition::CreateNever => Err(Error::not_found(name)),
            };
        };
        let options = &self.config.schema_update_options;
        match self.config.write_disposition.unwrap_or_default() {
            WriteDisposition::WriteTruncate => Ok(rows.cloned()),
            WriteDisposition::WriteEmpty if catalog.table_size(table)?.rows > 0 => {
                Err(Error::duplicate(name))
            }
            _ => rows.map(|rows| schema_change::merge(table, rows, options)).transpose(),
        }
    }

    fn write(self, commit: &Commit, loaded: &Loaded) -> Result<()> {
        let schema = self.admit(commit, Some(&loaded.schema))?;
        let mut table = match self.table.zip(schema) {
            Some((mut table, schema)) => {
                if let Some(WriteDisposition::WriteTruncate | WriteDisposition::WriteTruncateData) =
                    self.config.write_disposition
                {
                    commit.truncate(&mut table)?;
                }
                commit.set_schema(&mut table, schema)?;
                table
            }
            None => {
                let reference = &self.config.destination_table;
                let dataset = match self.dataset {
                    Some(dataset) => dataset,
                    None => {
                        let options = DatasetOptions::default();
                        commit.create_dataset(&reference.dataset(), DEFAULT_LOCATION, &options)?
                    }
                };
                let options = TableOptions::default();
                commit.create_table(&dataset, &reference.table_id, &loaded.schema, &options)?
            }
        };
        commit.append(&mut table, &loaded.schema, &loaded.files)
    }
}

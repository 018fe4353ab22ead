//! The table that a job writes to, and what its dispositions do to it.

use loadbay_api::{CreateDisposition, Job, SchemaUpdateOption, TableProperties, WriteDisposition};
use loadbay_schema::{Error, Result, Schema, TableRef};
use loadbay_store::{Catalog, Commit, Dataset, DatasetOptions, Table, TableOptions};

use crate::checks::DEFAULT_LOCATION;
use crate::{Warehouse, checks, locations, results, schema_change, tables};

pub(crate) struct Destination<'a> {
    pub(crate) table: &'a TableRef,
    pub(crate) create: CreateDisposition,
    pub(crate) write: WriteDisposition,
    pub(crate) schema_updates: &'a [SchemaUpdateOption],
    pub(crate) properties: Option<&'a TableProperties>,
    /// Whether a missing dataset is created, in the job's location.
    pub(crate) creates_dataset: bool,
}

impl<'a> Destination<'a> {
    /// With the defaults of queries and copies.
    pub(crate) fn new(
        table: &'a TableRef,
        create: Option<CreateDisposition>,
        write: Option<WriteDisposition>,
    ) -> Self {
        Self {
            table,
            create: create.unwrap_or_default(),
            write: write.unwrap_or(WriteDisposition::WriteEmpty),
            schema_updates: &[],
            properties: None,
            creates_dataset: false,
        }
    }

    /// Checks the request, places `job` where the dataset is, and returns the table if it exists.
    pub(crate) fn settle(&self, warehouse: &Warehouse, job: &mut Job) -> Result<Option<Table>> {
        tables::check_reference(self.table)?;
        results::refuse_change(&self.table.dataset())?;
        self.new_options()?;
        if !self.schema_updates.is_empty()
            && matches!(self.write, WriteDisposition::WriteTruncate | WriteDisposition::WriteEmpty)
        {
            return Err(Error::invalid(
                "Schema update options should only be specified with WRITE_APPEND disposition, \
                 or with WRITE_TRUNCATE disposition on a table partition.",
            ));
        }
        let (dataset, table) = warehouse.store.read(|catalog| self.find(catalog, job))?;
        let location = dataset.as_ref().map(|dataset| &*dataset.location).or(location(job));
        job.job_reference.location = Some(warehouse.allowed_location(location)?);
        Ok(table)
    }

    /// Fails as the commit would, so that no rows are read in vain.
    pub(crate) fn foresee(
        &self,
        catalog: &Catalog,
        job: &Job,
        rows: Option<&Schema>,
    ) -> Result<()> {
        self.admit(catalog, self.find(catalog, job)?.1.as_ref(), rows).map(drop)
    }

    /// Creates, empties or widens the table, ready for rows of the schema `rows`. It looks again,
    /// since anything may have happened to the table while the rows were read.
    pub(crate) fn prepare(&self, commit: &Commit, job: &Job, rows: &Schema) -> Result<Table> {
        let (dataset, table) = self.find(commit, job)?;
        let schema = self.admit(commit, table.as_ref(), Some(rows))?;
        if let Some((mut table, schema)) = table.zip(schema) {
            if let WriteDisposition::WriteTruncate | WriteDisposition::WriteTruncateData =
                self.write
            {
                commit.truncate(&mut table)?;
            }
            commit.set_schema(&mut table, schema)?;
            return Ok(table);
        }
        let dataset = match dataset {
            Some(dataset) => dataset,
            None => {
                let location = location(job).unwrap_or(DEFAULT_LOCATION);
                commit.create_dataset(
                    &self.table.dataset(),
                    location,
                    &DatasetOptions::default(),
                )?
            }
        };
        commit.create_table(&dataset, &self.table.table_id, rows, &self.new_options()?)
    }

    fn find(&self, catalog: &Catalog, job: &Job) -> Result<(Option<Dataset>, Option<Table>)> {
        let reference = self.table.dataset();
        if self.creates_dataset && catalog.find_dataset(&reference)?.is_none() {
            return Ok((None, None));
        }
        let dataset = catalog.dataset(&reference)?;
        locations::check_visible(&reference, &dataset.location, location(job))?;
        let table = catalog.find_table(&dataset, &self.table.table_id)?;
        Ok((Some(dataset), table))
    }

    /// Applies the dispositions' rules. Given the schema of the rows, it returns the one that an
    /// existing table will have with them.
    fn admit(
        &self,
        catalog: &Catalog,
        table: Option<&Table>,
        rows: Option<&Schema>,
    ) -> Result<Option<Schema>> {
        let name = format_args!("Table {}", self.table);
        let Some(table) = table else {
            return match self.create {
                CreateDisposition::CreateIfNeeded => Ok(None),
                CreateDisposition::CreateNever => Err(Error::not_found(name)),
            };
        };
        self.check_properties(&table.options)?;
        match self.write {
            WriteDisposition::WriteTruncate => Ok(rows.cloned()),
            WriteDisposition::WriteEmpty if catalog.table_size(table)?.rows > 0 => {
                Err(Error::duplicate(name))
            }
            _ => {
                rows.map(|rows| schema_change::merge(table, rows, self.schema_updates)).transpose()
            }
        }
    }

    fn new_options(&self) -> Result<TableOptions> {
        let Some(properties) = self.properties else { return Ok(TableOptions::default()) };
        Ok(TableOptions {
            description: checks::description(properties.description.as_deref())?,
            friendly_name: checks::friendly_name(properties.friendly_name.as_deref())?,
            labels: checks::labels(&properties.labels)?,
            ..TableOptions::default()
        })
    }

    fn check_properties(&self, actual: &TableOptions) -> Result<()> {
        let given = self.new_options()?;
        let differing = [
            ("description", given.description.is_some() && given.description != actual.description),
            (
                "friendlyName",
                given.friendly_name.is_some() && given.friendly_name != actual.friendly_name,
            ),
            ("labels", !given.labels.is_empty() && given.labels != actual.labels),
        ];
        match differing.into_iter().find(|(_, differs)| *differs) {
            Some((name, _)) => Err(Error::invalid(format!(
                "destinationTableProperties.{name} differs from that of the existing table {}",
                self.table
            ))),
            None => Ok(()),
        }
    }
}

fn location(job: &Job) -> Option<&str> {
    job.job_reference.location.as_deref()
}

//! The table that a job writes to, and what its dispositions do to it.

use loadbay_api::{CreateDisposition, Job, SchemaUpdateOption, TableProperties, WriteDisposition};
use loadbay_load::schema_change;
use loadbay_schema::{Arrangement, Error, Field, Result, Schema, StoredFile, TableRef};
use loadbay_store::{Catalog, Commit, Dataset, DatasetOptions, Table, TableOptions};

use crate::checks::DEFAULT_LOCATION;
use crate::defaults::{self, Defaults};
use crate::partitions::{self, Placement};
use crate::run::Run;
use crate::{Warehouse, checks, locations, results, tables};

pub(crate) struct Destination<'a> {
    pub(crate) table: &'a TableRef,
    pub(crate) create: CreateDisposition,
    pub(crate) write: WriteDisposition,
    pub(crate) schema_updates: &'a [SchemaUpdateOption],
    pub(crate) properties: Option<&'a TableProperties>,
    /// The partitioning and clustering that the job states.
    pub(crate) arrangement: Arrangement,
    /// Whether a missing dataset is created, in the job's location.
    pub(crate) creates_dataset: bool,
    /// When a new table expires. An existing one must say the same.
    pub(crate) expires: Option<i64>,
    /// Whether the table's name may hold dots.
    pub(crate) takes_dots: bool,
}

impl<'a> Destination<'a> {
    /// With the defaults of queries and copies.
    pub(crate) fn new(
        table: &'a TableRef,
        create: Option<CreateDisposition>,
        write: Option<WriteDisposition>,
    ) -> Self {
        let write = match write.unwrap_or(WriteDisposition::WriteEmpty) {
            // The other partitions still need their columns.
            WriteDisposition::WriteTruncate if table.split_decorator().1.is_some() => {
                WriteDisposition::WriteTruncateData
            }
            write => write,
        };
        Self {
            table,
            create: create.unwrap_or_default(),
            write,
            schema_updates: &[],
            properties: None,
            arrangement: Arrangement::default(),
            creates_dataset: false,
            expires: None,
            takes_dots: false,
        }
    }

    /// Checks the request, places `job` where the dataset is, and returns the table if it exists.
    pub(crate) fn settle(&self, warehouse: &Warehouse, job: &mut Job) -> Result<Option<Table>> {
        let mut name = self.table.split_decorator().0;
        name.table_id.retain(|c| c != '.' || !self.takes_dots);
        tables::check_reference(&name)?;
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
        if !loadbay_api::is_temporary(&self.table.dataset()) {
            let location = dataset.as_ref().map(|dataset| &*dataset.location).or(location(job));
            job.job_reference.location = Some(warehouse.allowed_location(location)?);
        }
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

    /// Where rows of the schema `rows` go, as things stand. It fails as the commit would.
    pub(crate) fn placement(
        &self,
        warehouse: &Warehouse,
        job: &Job,
        rows: Option<&Schema>,
    ) -> Result<Placement> {
        warehouse.store.read(|catalog| {
            let (dataset, table) = self.find(catalog, job)?;
            self.admit(catalog, table.as_ref(), rows)?;
            self.placement_in(warehouse, job, dataset, table)
        })
    }

    /// Adds to `files`, and to their `schema`, the columns that they leave to the table's defaults.
    pub(crate) fn fill_defaults(
        &self,
        warehouse: &Warehouse,
        run: &Run,
        schema: &mut Schema,
        files: Vec<StoredFile>,
    ) -> Result<Vec<StoredFile>> {
        let (_, table) = warehouse.store.read(|catalog| self.find(catalog, &run.job))?;
        let columns = self.left_to_defaults(table.as_ref(), schema);
        Defaults::new(warehouse, &run.job.statistics.caller.name).fill(run, columns, schema, files)
    }

    fn left_to_defaults(&self, table: Option<&Table>, rows: &Schema) -> Vec<Field> {
        let kept = table.filter(|_| self.write != WriteDisposition::WriteTruncate);
        kept.map(|table| defaults::left_out(&table.schema, rows)).unwrap_or_default()
    }

    /// Like [`Self::placement`], for rows that have yet to be read and admitted.
    pub(crate) fn expected_placement(&self, warehouse: &Warehouse, job: &Job) -> Result<Placement> {
        let (dataset, table) = warehouse.store.read(|catalog| self.find(catalog, job))?;
        self.placement_in(warehouse, job, dataset, table)
    }

    fn placement_in(
        &self,
        warehouse: &Warehouse,
        job: &Job,
        dataset: Option<Dataset>,
        table: Option<Table>,
    ) -> Result<Placement> {
        let now = job.statistics.creation_time;
        let defaults = dataset.map(|dataset| dataset.options).unwrap_or_default();
        let TableOptions { arrangement, .. } = match table {
            Some(table) => table.options,
            None => defaults.complete(&self.new_options()?, now),
        };
        let decorated = arrangement.partitioning.as_ref().zip(self.table.split_decorator().1);
        let partition =
            decorated.map(|(partitioning, id)| partitioning.parse_id(id)).transpose()?;
        Placement::new(arrangement, partition, now, warehouse.exact)
    }

    /// Creates, empties or widens the table, ready for rows of the schema `rows`. It looks again,
    /// since anything may have happened to the table while the rows were read.
    pub(crate) fn prepare(&self, commit: &Commit, job: &Job, rows: &Schema) -> Result<Table> {
        let (dataset, table) = self.find(commit, job)?;
        let schema = self.admit(commit, table.as_ref(), Some(rows))?;
        if let Some(Field { name, .. }) = self.left_to_defaults(table.as_ref(), rows).first() {
            return Err(Error::invalid(format!(
                "The rows lack the column {name} of {}, which has a default value. Add them with \
                 INSERT ... SELECT.",
                self.table
            )));
        }
        if let Some((mut table, schema)) = table.zip(schema) {
            if let WriteDisposition::WriteTruncate | WriteDisposition::WriteTruncateData =
                self.write
            {
                commit.truncate(&mut table)?;
            }
            commit.set_schema(&mut table, schema)?;
            // The keys go with the schema that they describe.
            if self.write == WriteDisposition::WriteTruncate && table.options.keys.is_some() {
                let options = TableOptions { keys: None, ..table.options.clone() };
                commit.set_table_options(&mut table, options)?;
            }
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
        let name = self.table.split_decorator().0.table_id;
        self.narrow(commit.create_table(&dataset, &name, rows, &self.new_options()?)?)
    }

    /// Narrows `table` to the partition that a decorator names.
    fn narrow(&self, mut table: Table) -> Result<Table> {
        let Some(id) = self.table.split_decorator().1 else { return Ok(table) };
        if table.partitioning().is_none() {
            return Err(Error::invalid(format!(
                "Cannot add storage to a non-partitioned table with a partition reference: {}",
                self.table
            )));
        }
        table.select(id).map(|()| table)
    }

    fn find(&self, catalog: &Catalog, job: &Job) -> Result<(Option<Dataset>, Option<Table>)> {
        let reference = self.table.dataset();
        if self.creates_dataset && catalog.find_dataset(&reference)?.is_none() {
            return Ok((None, None));
        }
        let dataset = catalog.dataset(&reference)?;
        locations::check_visible(&reference, &dataset.location, location(job))?;
        let table = catalog.find_table(&dataset, &self.table.split_decorator().0.table_id)?;
        table.iter().try_for_each(tables::require_stored)?;
        Ok((Some(dataset), table.map(|table| self.narrow(table)).transpose()?))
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
                CreateDisposition::CreateIfNeeded => self.admit_new(rows).map(|()| None),
                CreateDisposition::CreateNever => Err(Error::not_found(name)),
            };
        };
        self.check_properties(&table.options)?;
        partitions::check_stated(table, &self.arrangement)?;
        match self.write {
            WriteDisposition::WriteTruncate => {
                rows.map(|rows| table.options.arrangement.check_columns(rows)).transpose()?;
                Ok(rows.cloned())
            }
            WriteDisposition::WriteEmpty if catalog.table_size(table)?.rows > 0 => {
                Err(Error::duplicate(name))
            }
            _ => rows
                .map(|rows| {
                    schema_change::merge(&table.reference, &table.schema, rows, self.schema_updates)
                })
                .transpose(),
        }
    }

    fn admit_new(&self, rows: Option<&Schema>) -> Result<()> {
        if self.table.split_decorator().1.is_some() && self.arrangement.partitioning.is_none() {
            return Err(Error::invalid(
                "Partitioning specification must be provided in order to create partitioned table",
            ));
        }
        rows.map_or(Ok(()), |rows| self.arrangement.check_columns(rows))
    }

    fn new_options(&self) -> Result<TableOptions> {
        let (arrangement, expires) = (self.arrangement.clone(), self.expires);
        let options = TableOptions { arrangement, expires, ..TableOptions::default() };
        let Some(properties) = self.properties else { return Ok(options) };
        Ok(TableOptions {
            description: checks::description(properties.description.as_deref())?,
            friendly_name: checks::friendly_name(properties.friendly_name.as_deref())?,
            labels: checks::labels(&properties.labels)?,
            ..options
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
            ("expirationTime", given.expires.is_some() && given.expires != actual.expires),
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

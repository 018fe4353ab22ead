use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use loadbay_api::{
    Backend, Bucket, Dataset, DatasetPatch, Job, JobReference, LoadConfig, LocalSource, Object,
    ObjectListing, Progress, QueryConfig, Rows, StorageUri, Table, TablePatch,
};
use loadbay_schema::{DatasetRef, Result, TableRef};
use loadbay_sql::Engine;
use loadbay_store::{Clock, Store, system_clock};

use crate::{buckets, datasets, jobs, load, query, rows, tables};

pub struct Settings {
    /// Behave as BigQuery does, even where it changes values.
    pub exact: bool,
    pub clock: Clock,
}

impl Default for Settings {
    fn default() -> Self {
        Self { exact: false, clock: system_clock() }
    }
}

pub struct Warehouse {
    store: Store,
    exact: bool,
    /// Started by the first query, since nothing else needs its threads.
    engine: OnceLock<Result<Engine>>,
}

impl Warehouse {
    /// Opens a data folder, creating it if need be.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(folder, Settings::default())
    }

    pub fn open_with(folder: impl AsRef<Path>, settings: Settings) -> Result<Self> {
        let store = Store::open(folder.as_ref(), settings.clock)?;
        Ok(Self { store, exact: settings.exact, engine: OnceLock::new() })
    }
}

impl Backend for Warehouse {
    fn insert_dataset(&self, dataset: &Dataset) -> Result<Dataset> {
        datasets::insert(&self.store, dataset)
    }

    fn get_dataset(&self, dataset: &DatasetRef) -> Result<Dataset> {
        self.store.read(|catalog| catalog.dataset(dataset)).map(datasets::describe)
    }

    fn list_datasets(&self, project_id: &str) -> Result<Vec<Dataset>> {
        let found = self.store.read(|catalog| catalog.datasets(project_id))?;
        Ok(found.into_iter().map(datasets::describe).collect())
    }

    fn patch_dataset(&self, dataset: &DatasetRef, patch: &DatasetPatch) -> Result<Dataset> {
        datasets::patch(&self.store, dataset, patch)
    }

    fn delete_dataset(&self, dataset: &DatasetRef, delete_contents: bool) -> Result<()> {
        self.store.write(|commit| commit.drop_dataset(&commit.dataset(dataset)?, delete_contents))
    }

    fn insert_table(&self, table: &Table) -> Result<Table> {
        tables::insert(&self.store, table)
    }

    fn get_table(&self, table: &TableRef) -> Result<Table> {
        self.store.read(|catalog| tables::describe(catalog, catalog.table(table)?))
    }

    fn list_tables(&self, dataset: &DatasetRef) -> Result<Vec<Table>> {
        self.store.read(|catalog| {
            let found = catalog.tables(&catalog.dataset(dataset)?)?;
            found.into_iter().map(|table| tables::describe(catalog, table)).collect()
        })
    }

    fn patch_table(&self, table: &TableRef, patch: &TablePatch) -> Result<Table> {
        tables::patch(&self.store, table, patch)
    }

    fn delete_table(&self, table: &TableRef) -> Result<()> {
        self.store.write(|commit| commit.drop_table(commit.table(table)?))
    }

    fn list_rows(&self, table: &TableRef, start_row: u64, max_rows: u64) -> Result<Rows<'_>> {
        rows::list(&self.store, table, start_row, max_rows)
    }

    fn load(
        &self,
        project_id: &str,
        config: &LoadConfig,
        local: &[LocalSource],
        progress: &Progress,
    ) -> Result<Job> {
        load::Request::check(&self.store, config, local, self.exact)?.run(project_id, progress)
    }

    fn query(&self, project_id: &str, config: &QueryConfig) -> Result<Rows<'_>> {
        let engine = self.engine.get_or_init(Engine::new).as_ref().map_err(Clone::clone)?;
        query::start(&self.store, engine, project_id, config)
    }

    fn get_job(&self, job: &JobReference) -> Result<Job> {
        jobs::get(&self.store, job)
    }

    fn list_jobs(&self, project_id: &str, max_results: u64) -> Result<Vec<Job>> {
        self.store.jobs(project_id, max_results)?.into_iter().map(jobs::describe).collect()
    }

    fn insert_bucket(&self, project_id: &str, bucket: &Bucket) -> Result<Bucket> {
        buckets::insert(&self.store, project_id, bucket)
    }

    fn list_buckets(&self, project_id: &str) -> Result<Vec<Bucket>> {
        let found = self.store.read(|catalog| catalog.buckets(project_id))?;
        found.into_iter().map(buckets::describe).collect()
    }

    fn delete_bucket(&self, bucket: &str) -> Result<()> {
        self.store.write(|commit| commit.drop_bucket(bucket))
    }

    fn insert_object(&self, object: &StorageUri, content: &mut dyn Read) -> Result<Object> {
        buckets::insert_object(&self.store, object, content)
    }

    fn read_object(&self, object: &StorageUri) -> Result<(Object, Box<dyn Read + Send>)> {
        let (found, content) = self.store.open_object(&object.bucket, &object.object)?;
        Ok((buckets::describe_object(&object.bucket, found)?, Box::new(content)))
    }

    fn list_objects(&self, prefix: &StorageUri, delimiter: Option<&str>) -> Result<ObjectListing> {
        buckets::list_objects(&self.store, prefix, delimiter)
    }

    fn delete_object(&self, object: &StorageUri) -> Result<()> {
        self.store.write(|commit| commit.delete_object(&object.bucket, &object.object))
    }
}

use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use loadbay_api::{
    Backend, Bucket, Dataset, DatasetPatch, ExtractConfig, Job, JobConfiguration, JobReference,
    LoadConfig, LocalSource, Object, ObjectListing, Progress, QueryConfig, QueryOutput, Routine,
    RoutineRef, Rows, StorageUri, Table, TablePatch,
};
use loadbay_load::Source;
use loadbay_schema::{DatasetRef, Result, TableRef};
use loadbay_sql::Engine;
use loadbay_store::{Clock, JobFilter, ObjectQuery, Store, system_clock};

use crate::queue::Queue;
use crate::streaming::InsertIds;
use crate::{buckets, datasets, extract, jobs, load, query, routines, rows, tables};

pub struct Settings {
    /// Behave as BigQuery does, even where it changes values.
    pub exact: bool,
    /// Where buckets and datasets may be created, and jobs run. Empty means anywhere.
    pub allowed_locations: Vec<String>,
    pub clock: Clock,
    /// The bytes that running queries share. By default, half of the machine's memory.
    pub query_memory: Option<u64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            exact: false,
            allowed_locations: Vec::new(),
            clock: system_clock(),
            query_memory: None,
        }
    }
}

pub struct Warehouse {
    pub(crate) store: Store,
    pub(crate) allowed_locations: Vec<String>,
    pub(crate) exact: bool,
    pub(crate) queue: Queue,
    pub(crate) insert_ids: InsertIds,
    /// Started by the first query, since nothing else needs its threads.
    engine: OnceLock<Result<Engine>>,
    query_memory: Option<u64>,
}

impl Warehouse {
    /// Opens a data folder, creating it if need be.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(folder, Settings::default())
    }

    pub fn open_with(folder: impl AsRef<Path>, settings: Settings) -> Result<Self> {
        for name in &settings.allowed_locations {
            crate::checks::location(Some(name))?;
        }
        let store = Store::open(folder.as_ref(), settings.clock)?;
        let Settings { exact, allowed_locations, query_memory, .. } = settings;
        Ok(Self {
            store,
            allowed_locations,
            exact,
            queue: Queue::default(),
            insert_ids: InsertIds::default(),
            engine: OnceLock::new(),
            query_memory,
        })
    }

    pub(crate) fn engine(&self) -> Result<&Engine> {
        let start = || Engine::new(self.query_memory, &self.store.spill_folder());
        self.engine.get_or_init(start).as_ref().map_err(Clone::clone)
    }
}

impl Backend for Warehouse {
    fn insert_dataset(&self, dataset: &Dataset) -> Result<Dataset> {
        datasets::insert(self, dataset)
    }

    fn get_dataset(&self, dataset: &DatasetRef) -> Result<Dataset> {
        self.store.read(|catalog| catalog.dataset(dataset)).map(datasets::describe)
    }

    fn list_datasets(&self, project_id: &str) -> Result<Vec<Dataset>> {
        let found = self.store.read(|catalog| catalog.datasets(project_id))?;
        Ok(found.into_iter().map(datasets::describe).collect())
    }

    fn patch_dataset(&self, dataset: &DatasetRef, patch: &DatasetPatch) -> Result<Dataset> {
        self.update_dataset(dataset, |old| Ok(datasets::patched(old, patch.clone())))
    }

    fn delete_dataset(&self, dataset: &DatasetRef, delete_contents: bool) -> Result<()> {
        self.store.write(|commit| commit.drop_dataset(&commit.dataset(dataset)?, delete_contents))
    }

    fn insert_table(&self, table: &Table) -> Result<Table> {
        tables::insert(self, table.clone())
    }

    fn get_table(&self, table: &TableRef) -> Result<Table> {
        self.store.read(|catalog| tables::get(catalog, table))
    }

    fn list_tables(&self, dataset: &DatasetRef) -> Result<Vec<Table>> {
        self.store.read(|catalog| tables::list(catalog, &catalog.dataset(dataset)?))
    }

    fn patch_table(&self, table: &TableRef, patch: &TablePatch) -> Result<Table> {
        self.update_table(table, |old| Ok(tables::patched(old, patch.clone())))
    }

    fn delete_table(&self, table: &TableRef) -> Result<()> {
        self.store.write(|commit| tables::delete(commit, table))
    }

    fn list_rows(&self, table: &TableRef, start_row: u64, max_rows: u64) -> Result<Rows<'_>> {
        Ok(rows::list(&self.store, table, start_row, max_rows)?.0)
    }

    fn get_routine(&self, routine: &RoutineRef) -> Result<Routine> {
        self.store.read(|catalog| routines::get(catalog, routine))
    }

    fn list_routines(&self, dataset: &DatasetRef) -> Result<Vec<Routine>> {
        self.store.read(|catalog| routines::list(catalog, &catalog.dataset(dataset)?))
    }

    fn delete_routine(&self, routine: &RoutineRef) -> Result<()> {
        self.store.write(|commit| routines::delete(commit, routine))
    }

    fn load(
        &self,
        job: &JobReference,
        config: &LoadConfig,
        local: &[LocalSource],
        rejects: Option<&Path>,
        progress: &Progress,
    ) -> Result<Job> {
        let job = self.new_job(job, config.clone().into())?;
        let local = local.iter().map(Source::from).collect();
        load::Request::check(self, job, config, local)?.run(rejects, progress, &mut |_| {})
    }

    fn extract(
        &self,
        job: &JobReference,
        config: &ExtractConfig,
        progress: &Progress,
    ) -> Result<Job> {
        extract::run(self, self.new_job(job, config.clone().into())?, config, progress, &mut |_| {})
    }

    fn query<'a>(
        &'a self,
        job: &JobReference,
        config: &QueryConfig,
        progress: &'a Progress,
    ) -> Result<QueryOutput<'a>> {
        query::stream(self, self.new_job(job, config.clone().into())?, config, progress)
    }

    fn dry_run(&self, job: &JobReference, config: &QueryConfig) -> Result<Job> {
        let configuration = JobConfiguration { dry_run: Some(true), ..config.clone().into() };
        self.run_job(job, &configuration, None, &mut |_| {})
    }

    fn get_job(&self, job: &JobReference) -> Result<Job> {
        jobs::get(self, job)
    }

    fn cancel_job(&self, job: &JobReference) -> Result<Job> {
        jobs::cancel(self, job)
    }

    fn list_jobs(&self, project_id: &str, max_results: u64) -> Result<Vec<Job>> {
        self.find_jobs(project_id, JobFilter::default(), &[], max_results)
    }

    fn list_child_jobs(&self, parent: &JobReference) -> Result<Vec<Job>> {
        let filter = JobFilter { parent: Some(&parent.job_id), ..JobFilter::default() };
        self.find_jobs(&parent.project_id, filter, &[], u64::MAX)
    }

    fn insert_bucket(&self, project_id: &str, bucket: &Bucket) -> Result<Bucket> {
        buckets::insert(self, project_id, bucket)
    }

    fn list_buckets(&self, project_id: &str) -> Result<Vec<Bucket>> {
        let found = self.store.read(|catalog| catalog.buckets(project_id))?;
        found.into_iter().map(buckets::describe).collect()
    }

    fn delete_bucket(&self, bucket: &str) -> Result<()> {
        self.delete_bucket_if(bucket, &Default::default())
    }

    fn insert_object(&self, object: &StorageUri, content: &mut dyn Read) -> Result<Object> {
        self.write_object(&object.into(), content)
    }

    fn read_object(&self, object: &StorageUri) -> Result<(Object, Box<dyn Read + Send>)> {
        let (found, content) = self.open_object(&object.into())?;
        Ok((found, Box::new(content)))
    }

    fn list_objects(&self, prefix: &StorageUri, delimiter: Option<&str>) -> Result<ObjectListing> {
        let (bucket, prefix) = (&prefix.bucket, prefix.object.clone());
        let query =
            ObjectQuery { prefix, delimiter: delimiter.map(Into::into), ..Default::default() };
        Ok(self.page_of_objects(bucket, &query)?.0)
    }

    fn delete_object(&self, object: &StorageUri) -> Result<()> {
        self.delete_object_if(&object.into())
    }
}

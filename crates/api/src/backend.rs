use std::io::Read;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use loadbay_schema::{DatasetRef, Result, Schema, TableRef};

use crate::{
    Bucket, Dataset, DatasetPatch, Job, JobReference, LoadConfig, Object, ObjectListing, Progress,
    QueryConfig, StorageUri, Table, TablePatch,
};

/// Data that the caller reads. It travels beside a job's description, so that a description
/// can never name a local path or a URL.
#[derive(Clone)]
pub enum LocalSource {
    File(PathBuf),
    Stdin,
    Stream(crate::Stream),
}

/// A stream of rows. Dropping it stops the work behind it.
pub struct Rows<'a> {
    pub schema: Schema,
    /// Each has a column for each field, in the Arrow type in which the field's type is stored.
    pub batches: Box<dyn Iterator<Item = Result<RecordBatch>> + 'a>,
}

/// What a query job gave.
pub struct QueryOutput<'a> {
    /// It has finished, failed or not, unless it is a lone query whose rows are still to come.
    pub job: Job,
    /// Those of the last statement, if that is a query and the job has not failed. The job may
    /// yet fail in the stream.
    pub rows: Option<Rows<'a>>,
}

/// A warehouse, wherever it runs. Each method is one of Google's REST calls; lists are whole and,
/// apart from jobs, sorted by name.
pub trait Backend: crate::Transfers {
    fn insert_dataset(&self, dataset: &Dataset) -> Result<Dataset>;
    fn get_dataset(&self, dataset: &DatasetRef) -> Result<Dataset>;
    fn list_datasets(&self, project_id: &str) -> Result<Vec<Dataset>>;
    fn patch_dataset(&self, dataset: &DatasetRef, patch: &DatasetPatch) -> Result<Dataset>;
    /// Without `delete_contents`, a dataset that has tables is refused as `ResourceInUse`.
    fn delete_dataset(&self, dataset: &DatasetRef, delete_contents: bool) -> Result<()>;

    fn insert_table(&self, table: &Table) -> Result<Table>;
    fn get_table(&self, table: &TableRef) -> Result<Table>;
    /// The entries may lack their schemas.
    fn list_tables(&self, dataset: &DatasetRef) -> Result<Vec<Table>>;
    fn patch_table(&self, table: &TableRef, patch: &TablePatch) -> Result<Table>;
    fn delete_table(&self, table: &TableRef) -> Result<()>;
    /// Reads at most `max_rows` rows in stored order, from row `start_row`, counted from 0.
    fn list_rows(&self, table: &TableRef, start_row: u64, max_rows: u64) -> Result<Rows<'_>>;

    fn get_routine(&self, routine: &crate::RoutineRef) -> Result<crate::Routine>;
    /// The entries may lack their arguments and bodies.
    fn list_routines(&self, dataset: &DatasetRef) -> Result<Vec<crate::Routine>>;
    fn delete_routine(&self, routine: &crate::RoutineRef) -> Result<()>;

    /// Runs a load of `config`'s URIs or of `local`, and returns the finished job, failed or not.
    /// An error is a refused request, which leaves no job. Bad records are kept in the caller's
    /// file `rejects`.
    fn load(
        &self,
        job: &JobReference,
        config: &LoadConfig,
        local: &[LocalSource],
        rejects: Option<&Path>,
        progress: &Progress,
    ) -> Result<Job>;
    /// Like [`Self::load`], for an extract to a bucket.
    fn extract(
        &self,
        job: &JobReference,
        config: &crate::ExtractConfig,
        progress: &Progress,
    ) -> Result<Job>;
    /// Runs a query, another statement or a script, until it ends or `progress` is cancelled.
    /// An error is a refused request, which leaves no job.
    fn query<'a>(
        &'a self,
        job: &JobReference,
        config: &QueryConfig,
        progress: &'a Progress,
    ) -> Result<QueryOutput<'a>>;
    /// Checks what [`Self::query`] would run, and leaves no job. A wrong text is an error.
    fn dry_run(&self, job: &JobReference, config: &QueryConfig) -> Result<Job>;
    fn get_job(&self, job: &JobReference) -> Result<Job>;
    /// Asks a job to stop, and returns it as it is now. It may yet succeed.
    fn cancel_job(&self, job: &JobReference) -> Result<Job>;
    /// Lists the newest jobs first, without those that scripts made.
    fn list_jobs(&self, project_id: &str, max_results: u64) -> Result<Vec<Job>>;
    /// The jobs that a script made (`jobs.list` with `parentJobId`), the newest first.
    fn list_child_jobs(&self, parent: &JobReference) -> Result<Vec<Job>>;

    fn insert_bucket(&self, project_id: &str, bucket: &Bucket) -> Result<Bucket>;
    fn list_buckets(&self, project_id: &str) -> Result<Vec<Bucket>>;
    /// A bucket that has objects is refused as `ResourceInUse`.
    fn delete_bucket(&self, bucket: &str) -> Result<()>;

    /// Creates or replaces an object, whole or not at all.
    fn insert_object(&self, object: &StorageUri, content: &mut dyn Read) -> Result<Object>;
    fn read_object(&self, object: &StorageUri) -> Result<(Object, Box<dyn Read + Send>)>;
    /// Lists the objects whose names start with `prefix.object`. With a delimiter, those that hold
    /// it after the prefix are rolled up into `prefixes`.
    fn list_objects(&self, prefix: &StorageUri, delimiter: Option<&str>) -> Result<ObjectListing>;
    fn delete_object(&self, object: &StorageUri) -> Result<()>;
}

use std::io::Read;
use std::path::Path;

use loadbay_api::{
    Backend, Bucket, Dataset, DatasetPatch, ExtractConfig, Job, JobConfiguration, JobReference,
    LoadConfig, LocalSource, Object, ObjectListing, Progress, QueryConfig, QueryOutput, Routine,
    RoutineRef, Rows, StorageUri, Table, TablePatch,
};
use loadbay_schema::{DatasetRef, Error, Reason, Result, TableRef};
use reqwest::Method;
use serde_json::json;

use crate::client::{Call, Service};
use crate::jobs::Ticket;
use crate::transport::interrupt;
use crate::{Client, columns, load};

const PAGE_ENTRIES: u32 = 1000;

impl Client {
    /// `rest` follows the dataset's path.
    pub(crate) fn dataset_call(
        &self,
        method: Method,
        dataset: &DatasetRef,
        rest: &[&str],
    ) -> Result<Call> {
        let path = ["projects", &dataset.project_id, "datasets", &dataset.dataset_id];
        self.call(method, Service::BIGQUERY, &[&path, rest].concat())
    }

    pub(crate) fn table_call(
        &self,
        method: Method,
        table: &TableRef,
        rest: &[&str],
    ) -> Result<Call> {
        self.dataset_call(method, &table.dataset(), &[&["tables", &table.table_id], rest].concat())
    }

    fn routine_call(&self, method: Method, routine: &RoutineRef) -> Result<Call> {
        self.dataset_call(method, &routine.dataset(), &["routines", &routine.routine_id])
    }
}

impl Backend for Client {
    fn insert_dataset(&self, dataset: &Dataset) -> Result<Dataset> {
        let reference = &dataset.dataset_reference;
        let path = ["projects", &reference.project_id, "datasets"];
        let call = self.call(Method::POST, Service::BIGQUERY, &path)?.json(dataset);
        self.create(&call, || self.get_dataset(reference))
    }

    fn get_dataset(&self, dataset: &DatasetRef) -> Result<Dataset> {
        self.fetch(&self.dataset_call(Method::GET, dataset, &[])?)
    }

    fn list_datasets(&self, project_id: &str) -> Result<Vec<Dataset>> {
        let call =
            self.call(Method::GET, Service::BIGQUERY, &["projects", project_id, "datasets"])?;
        let call = call.query("all", true).query("maxResults", PAGE_ENTRIES);
        let mut datasets: Vec<Dataset> = self.list(&call, "datasets", u64::MAX)?;
        datasets.sort_by_cached_key(|dataset| dataset.dataset_reference.dataset_id.clone());
        Ok(datasets)
    }

    fn patch_dataset(&self, dataset: &DatasetRef, patch: &DatasetPatch) -> Result<Dataset> {
        let mut body = json!(patch);
        // Google refuses 0 for this one, and clears it with a null.
        if patch.default_partition_expiration_ms == Some(0) {
            body["defaultPartitionExpirationMs"].take();
        }
        self.fetch(&self.dataset_call(Method::PATCH, dataset, &[])?.json(&body))
    }

    fn delete_dataset(&self, dataset: &DatasetRef, delete_contents: bool) -> Result<()> {
        let call = self.dataset_call(Method::DELETE, dataset, &[])?;
        self.delete(&call.query("deleteContents", delete_contents))
    }

    fn insert_table(&self, table: &Table) -> Result<Table> {
        let reference = &table.table_reference;
        let call = self.dataset_call(Method::POST, &reference.dataset(), &["tables"])?;
        self.create(&call.json(table), || self.get_table(reference))
    }

    fn get_table(&self, table: &TableRef) -> Result<Table> {
        self.fetch(&self.table_call(Method::GET, table, &[])?)
    }

    fn list_tables(&self, dataset: &DatasetRef) -> Result<Vec<Table>> {
        let call = self.dataset_call(Method::GET, dataset, &["tables"])?;
        let call = call.query("maxResults", PAGE_ENTRIES);
        let mut tables: Vec<Table> = self.list(&call, "tables", u64::MAX)?;
        tables.sort_by_cached_key(|table| table.table_reference.table_id.clone());
        Ok(tables)
    }

    fn patch_table(&self, table: &TableRef, patch: &TablePatch) -> Result<Table> {
        // A patch is merged, so only a null removes something.
        let mut body = json!(patch);
        if patch.time_partitioning.as_ref().is_some_and(|it| it.expiration_ms.is_none()) {
            body["timePartitioning"]["expirationMs"].take();
        }
        if patch.clustering.as_ref().is_some_and(|it| it.fields.is_empty()) {
            body["clustering"].take();
        }
        if let Some(schema) = body.get_mut("schema") {
            let old = self.send(&self.table_call(Method::GET, table, &[])?)?;
            columns::restore(schema, &old["schema"]);
        }
        self.fetch(&self.table_call(Method::PATCH, table, &[])?.json(&body))
    }

    fn delete_table(&self, table: &TableRef) -> Result<()> {
        self.delete(&self.table_call(Method::DELETE, table, &[])?)
    }

    fn list_rows(&self, table: &TableRef, start_row: u64, max_rows: u64) -> Result<Rows<'_>> {
        self.table_rows(table, start_row, max_rows)
    }

    fn get_routine(&self, routine: &RoutineRef) -> Result<Routine> {
        self.fetch(&self.routine_call(Method::GET, routine)?)
    }

    fn list_routines(&self, dataset: &DatasetRef) -> Result<Vec<Routine>> {
        let call = self.dataset_call(Method::GET, dataset, &["routines"])?;
        let mut routines: Vec<Routine> = self.list(&call, "routines", u64::MAX)?;
        routines.sort_by_cached_key(|routine| routine.routine_reference.routine_id.clone());
        Ok(routines)
    }

    fn delete_routine(&self, routine: &RoutineRef) -> Result<()> {
        self.delete(&self.routine_call(Method::DELETE, routine)?)
    }

    fn load(
        &self,
        job: &JobReference,
        config: &LoadConfig,
        local: &[LocalSource],
        rejects: Option<&Path>,
        progress: &Progress,
    ) -> Result<Job> {
        let loaded = interrupt::catching(|| load::run(self, job, config, local, rejects, progress));
        // Once there may be a job, the error names it and has another reason.
        loaded.map_err(|error| match error.reason {
            Reason::Stopped => Error::new(error.reason, "Interrupted before a job was started"),
            _ => error,
        })
    }

    fn extract(
        &self,
        job: &JobReference,
        config: &ExtractConfig,
        progress: &Progress,
    ) -> Result<Job> {
        let wanted = JobConfiguration::from(config.clone());
        let request = json!({"extract": config});
        interrupt::catching(|| Ticket::new(self, job, &wanted, progress).run(&request))
    }

    fn query<'a>(
        &'a self,
        job: &JobReference,
        config: &QueryConfig,
        progress: &'a Progress,
    ) -> Result<QueryOutput<'a>> {
        self.run_query(job, config, progress)
    }

    fn dry_run(&self, job: &JobReference, config: &QueryConfig) -> Result<Job> {
        self.check_query(job, config)
    }

    fn get_job(&self, job: &JobReference) -> Result<Job> {
        Ok(self.job(job)?)
    }

    fn cancel_job(&self, job: &JobReference) -> Result<Job> {
        Ok(self.cancel(job)?)
    }

    fn list_jobs(&self, project_id: &str, max_results: u64) -> Result<Vec<Job>> {
        self.jobs(project_id, None, max_results)
    }

    fn list_child_jobs(&self, parent: &JobReference) -> Result<Vec<Job>> {
        self.jobs(&parent.project_id, Some(&parent.job_id), u64::MAX)
    }

    fn insert_bucket(&self, project_id: &str, bucket: &Bucket) -> Result<Bucket> {
        let call = self.call(Method::POST, Service::STORAGE, &["b"])?.query("project", project_id);
        // The name may have been taken by anyone, so the bucket is looked for in the project.
        self.create(&call.json(bucket), || {
            let found =
                self.list_buckets(project_id)?.into_iter().find(|it| it.name == bucket.name);
            found.ok_or_else(|| Error::duplicate(format_args!("Bucket {}", bucket.name)))
        })
    }

    fn list_buckets(&self, project_id: &str) -> Result<Vec<Bucket>> {
        let call = self.call(Method::GET, Service::STORAGE, &["b"])?.query("project", project_id);
        self.list(&call, "items", u64::MAX)
    }

    fn delete_bucket(&self, bucket: &str) -> Result<()> {
        let deleted = self.delete(&self.call(Method::DELETE, Service::STORAGE, &["b", bucket])?);
        deleted.map_err(|error| match error.reason {
            Reason::Duplicate => Error { reason: Reason::ResourceInUse, ..error },
            _ => error,
        })
    }

    fn insert_object(&self, object: &StorageUri, content: &mut dyn Read) -> Result<Object> {
        crate::lenient::read(self.upload_object(object, content, &Progress::default())?)
    }

    fn read_object(&self, object: &StorageUri) -> Result<(Object, Box<dyn Read + Send>)> {
        let object = self.object(object)?;
        let content = self.download(&object, 0..object.size)?;
        Ok((object, Box::new(content)))
    }

    fn list_objects(&self, prefix: &StorageUri, delimiter: Option<&str>) -> Result<ObjectListing> {
        self.objects(prefix, delimiter, usize::MAX)
    }

    fn delete_object(&self, object: &StorageUri) -> Result<()> {
        self.delete(&self.object_call(Method::DELETE, object)?)
    }
}

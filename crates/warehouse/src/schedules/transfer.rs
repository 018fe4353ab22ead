//! The job of a bucket transfer: which objects it loads, and what becomes of them.

use std::fs::File;
use std::path::PathBuf;

use jiff::ZonedDateTime;
use loadbay_api::{
    Backend, CreateDisposition, Job, LoadConfig, LoadReport, Progress, Role, StorageUri,
    WriteDisposition, marks_folder,
};
use loadbay_load::Source;
use loadbay_schedule::{Pattern, Template};
use loadbay_schema::{Error, Result};
use loadbay_store::{Catalog, Commit, Object, Schedule};
use tempfile::TempDir;

use super::definition::{Definition, expand, required};
use crate::load::{Companion, Request};
use crate::{Warehouse, access};

/// A transfer as it stands at one run time.
pub(super) struct Transfer<'a> {
    warehouse: &'a Warehouse,
    definition: &'a Definition,
    pub(super) pattern: StorageUri,
    rejects: Option<StorageUri>,
    /// It names no source.
    load: LoadConfig,
    mirrors: bool,
    deletes: bool,
}

pub(super) fn check(
    warehouse: &Warehouse,
    definition: &Definition,
    time: &ZonedDateTime,
) -> Result<()> {
    let transfer = Transfer::new(warehouse, definition, time)?;
    let mut job = transfer.new_job("")?;
    // Such a pattern would match less than was meant, and finding nothing is a success.
    if transfer.pattern.object.contains("gs://") {
        return Err(Error::unsupported("More than one pattern in a transfer"));
    } else if transfer.pattern.object.contains("**") {
        return Err(Error::invalid(
            "A transfer has no **. Each folder takes a *, as in in/*/*.csv.",
        ));
    }
    let params = &definition.config.params;
    for template in params.data_path_template.iter().chain(&params.loadbay.rejects_uri) {
        let bucket = template.parse::<StorageUri>()?.bucket;
        if bucket.contains('{') {
            return Err(Error::unsupported("A template in a bucket's name"));
        }
        warehouse.get_bucket(&bucket)?;
    }
    if transfer.rejects_object("job").is_some_and(|rejects| transfer.takes(&rejects)) {
        return Err(Error::invalid("The rejects would match the pattern, and be loaded in turn"));
    }

    if let Some(format) = transfer.load.source_format.as_ref()
        && transfer.rejects.is_some()
        && !format.eq_ignore_ascii_case("CSV")
    {
        return Err(Error::unsupported(format_args!("A rejects object for {format}")));
    }

    let table = transfer.load.destination_table.split_decorator().0;
    if transfer.load.create_disposition == Some(CreateDisposition::CreateNever)
        && let Err(missing) = warehouse.get_table(&table)
    {
        // A table for each day may be made on the day.
        let name = params.destination_table_name_template.as_deref().unwrap_or_default();
        let name: Template = name.split('$').next().unwrap_or_default().parse()?;
        warehouse.get_dataset(&table.dataset())?;
        return if name.uses_run_time() { Ok(()) } else { Err(missing) };
    }
    let source = Source::file(transfer.pattern.to_string(), PathBuf::new());
    job.configuration.dry_run = Some(true);
    let request = Request::check(warehouse, job, &transfer.load, vec![source])?;
    request.run(None, &Progress::default(), &mut |_| {}).map(drop)
}

pub(super) fn watched_bucket(definition: &Definition) -> Result<Option<String>> {
    let params = &definition.config.params;
    let is_watching = params.loadbay.on_arrival && definition.is_automatic();
    let template = params.data_path_template.as_ref().filter(|_| is_watching);
    template.map(|text| Ok(text.parse::<StorageUri>()?.bucket)).transpose()
}

pub(super) fn mirrors(definition: &Definition) -> Result<bool> {
    match definition.config.params.write_disposition.as_deref() {
        None | Some("" | "APPEND" | "WRITE_APPEND") => Ok(false),
        Some("MIRROR" | "WRITE_TRUNCATE") => Ok(true),
        Some(_) => Err(Error::invalid("params.write_disposition is APPEND or MIRROR")),
    }
}

impl<'a> Transfer<'a> {
    pub(super) fn new(
        warehouse: &'a Warehouse,
        definition: &'a Definition,
        time: &ZonedDateTime,
    ) -> Result<Self> {
        let params = &definition.config.params;
        let uri = |template: &String| expand(template, time)?.parse::<StorageUri>();
        let pattern = params.data_path_template.as_ref();
        let pattern = uri(pattern.ok_or_else(|| required("params.data_path_template"))?)?;
        if pattern.object.is_empty() || pattern.object.ends_with('/') {
            let folder = pattern.to_string();
            return Err(Error::invalid(format!(
                "{folder} is a folder. {folder}* names its objects."
            )));
        }
        let mirrors = mirrors(definition)?;
        let mut load = params.load_options()?;
        load.destination_table = (definition.table(time)?)
            .ok_or_else(|| required("params.destination_table_name_template"))?;
        load.write_disposition = mirrors.then_some(WriteDisposition::WriteTruncateData);
        if load.schema.is_none() && load.loadbay.detect.or(load.autodetect) != Some(true) {
            load.create_disposition.get_or_insert(CreateDisposition::CreateNever);
        }
        let (whole, decorator) = load.destination_table.split_decorator();
        if decorator.is_some()
            && load.range_partitioning.is_none()
            && warehouse.get_table(&whole).is_err()
        {
            load.time_partitioning.get_or_insert_default();
        }
        let rejects = params.loadbay.rejects_uri.as_ref().map(uri).transpose()?;
        let deletes = params.delete_source_files == Some(true);
        Ok(Self { warehouse, definition, pattern, rejects, load, mirrors, deletes })
    }

    fn takes(&self, uri: &StorageUri) -> bool {
        uri.bucket == self.pattern.bucket && Pattern(&self.pattern.object).matches(&uri.object)
    }

    /// Makes no job if there is nothing to load.
    pub(super) fn run(&self, schedule: &Schedule, job_id: &str) -> Result<Option<Job>> {
        let job = self.new_job(job_id)?;
        // This keeps the very generations that are listed, whatever replaces them.
        let listing = self.warehouse.store.start_reading(None)?;
        let objects = listing.read(|catalog| self.objects(catalog, schedule))?;
        let (pattern, table) = (&self.pattern, &self.load.destination_table);
        if objects.is_empty() && self.mirrors {
            return Err(Error::not_found(format_args!("Uris {pattern}. {table} keeps its rows.")));
        } else if objects.is_empty() {
            return Ok(None);
        } else if self.mirrors && !self.warehouse.exact && objects.iter().all(|it| it.size == 0) {
            // An export that failed leaves such an object far more often than one without rows.
            return Err(Error::invalid(format!(
                "Every object that matches {pattern} has 0 bytes. {table} keeps its rows."
            )));
        }

        let source = |it: &Object| Source::file(self.uri(it).to_string(), it.path.clone());
        let sources = objects.iter().map(source).collect();
        let folder = self.rejects.as_ref().map(|_| TempDir::new()).transpose();
        let folder = folder.map_err(|cause| Error::io("keep the rejects", &cause))?;
        let rejects_file = folder.as_ref().map(|folder| folder.path().join("rejects.csv"));
        let delivery = Delivery { transfer: self, schedule, objects, job_id, rejects_file };
        let request = Request::check(self.warehouse, job, &self.load, sources)?.with(&delivery);
        request.run(delivery.rejects_file.as_deref(), &Progress::default(), &mut |_| {}).map(Some)
    }

    fn new_job(&self, job_id: &str) -> Result<Job> {
        let owner = &self.definition.owner;
        let shown = LoadConfig { source_uris: vec![self.pattern.to_string()], ..self.load.clone() };
        let configuration = shown.into();
        access::require_stated(owner, &configuration)?;
        if self.deletes || self.rejects.is_some() {
            owner.require(Role::ObjectAdmin)?;
        }
        let mut job = self.warehouse.new_job(&self.definition.job(job_id), configuration)?;
        job.statistics.caller = owner.clone();
        Ok(job)
    }

    fn objects(&self, catalog: &Catalog, schedule: &Schedule) -> Result<Vec<Object>> {
        let (bucket, pattern) = (&self.pattern.bucket, Pattern(&self.pattern.object));
        catalog.bucket(bucket)?;
        let skipping = (!self.mirrors).then_some(schedule);
        let mut objects = Vec::new();
        for name in catalog.object_names(bucket, pattern.prefix(), skipping)? {
            if pattern.matches(&name) {
                objects.extend(catalog.find_object(bucket, &name)?);
            }
        }
        objects.retain(|object| !marks_folder(&object.name, object.size));
        Ok(objects)
    }

    fn uri(&self, object: &Object) -> StorageUri {
        StorageUri::new(&self.pattern.bucket, &object.name)
    }

    fn rejects_object(&self, job_id: &str) -> Option<StorageUri> {
        let mut uri = self.rejects.clone()?;
        if uri.object.is_empty() || uri.object.ends_with('/') {
            uri.object += &format!("{job_id}.csv");
        }
        Some(uri)
    }
}

/// The objects that one job loads.
struct Delivery<'a> {
    transfer: &'a Transfer<'a>,
    schedule: &'a Schedule,
    objects: Vec<Object>,
    job_id: &'a str,
    rejects_file: Option<PathBuf>,
}

impl Companion for Delivery<'_> {
    /// The rejects are safe before the commit that may delete their source.
    fn after_reading(&self, report: &mut LoadReport) -> Result<()> {
        let file = self.rejects_file.as_ref().filter(|it| report.bad_records > 0 && it.exists());
        let Some((file, uri)) = file.zip(self.transfer.rejects_object(self.job_id)) else {
            return Ok(());
        };
        let mut content = File::open(file).map_err(|it| Error::io("read the rejects", &it))?;
        self.transfer.warehouse.insert_object(&uri, &mut content)?;
        report.notices.push(format!("The bad records are in {uri}."));
        Ok(())
    }

    fn commit(&self, commit: &Commit) -> Result<()> {
        let Transfer { pattern: StorageUri { bucket, .. }, mirrors, deletes, .. } = self.transfer;
        for object in &self.objects {
            if !mirrors {
                commit.record_loaded(self.schedule, bucket, object)?;
            }
            let is_same = |latest: Object| latest.generation == object.generation;
            if *deletes && commit.find_object(bucket, &object.name)?.is_some_and(is_same) {
                commit.delete_object(bucket, &object.name)?;
            }
        }
        Ok(())
    }
}

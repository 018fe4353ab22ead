//! Extract jobs: from a table to objects.

use std::iter::zip;

use loadbay_api::{Backend, ExtractConfig, ExtractStatistics, Job, Progress, Rows, StorageUri};
use loadbay_load::extract::{Extract, Output, Shards};
use loadbay_schema::{Error, Result};
use loadbay_store::Upload;

use crate::run::{Accepted, Run};
use crate::{NewObject, Warehouse, checks, jobs, locations};

/// The logical size of the rows that BigQuery puts in one file.
const MAX_FILE_BYTES: u64 = 1 << 30;
const MAX_URIS: usize = 500;

pub(crate) fn run(
    warehouse: &Warehouse,
    mut job: Job,
    config: &ExtractConfig,
    progress: &Progress,
    accepted: Accepted,
) -> Result<Job> {
    let uris = destinations(config)?;
    let table = warehouse.get_table(&config.source_table)?;
    let (location, asked) = (table.location.as_deref(), job.job_reference.location.as_deref());
    locations::check_visible(&config.source_table.dataset(), location.unwrap_or_default(), asked)?;
    job.job_reference.location = Some(warehouse.allowed_location(location)?);
    Extract::plan(config, &warehouse.list_rows(&config.source_table, 0, 0)?.schema)?;
    if jobs::is_dry_run(&job) {
        return Ok(jobs::end_dry_run(job));
    }
    let mut run = Run::start(warehouse, job, true)?;
    accepted(&run.job);
    let result = attempt(warehouse, &mut run, config, uris, table.num_bytes.unwrap_or(0), progress);
    Ok(run.finish(result))
}

fn attempt(
    warehouse: &Warehouse,
    run: &mut Run,
    config: &ExtractConfig,
    uris: Vec<StorageUri>,
    bytes: u64,
    progress: &Progress,
) -> Result<()> {
    if uris[0].wildcard()?.is_none() && bytes > MAX_FILE_BYTES {
        return Err(Error::invalid(format!(
            "Table {} too large to be exported to a single file. Specify a uri including a * to shard export.",
            uris[0]
        )));
    }
    let patterns = uris.len();
    let objects = Objects::new(warehouse, uris, true)?;
    run.wait_for_turn(bytes)?;
    let rows = warehouse.list_rows(&config.source_table, 0, u64::MAX)?;
    progress.start(Some(bytes));
    let files = objects.fill(run, &Extract::plan(config, &rows.schema)?, rows, progress)?;
    let counts = (0..patterns).map(|uri| (files - uri).div_ceil(patterns) as u64);
    run.job.statistics.extract = Some(ExtractStatistics {
        destination_uri_file_counts: counts.collect(),
        input_bytes: progress.done_bytes(),
    });
    Ok(())
}

fn destinations(config: &ExtractConfig) -> Result<Vec<StorageUri>> {
    let texts =
        checks::one_or_many("destinationUri", &config.destination_uri, &config.destination_uris)?;
    if !(1..=MAX_URIS).contains(&texts.len()) {
        return Err(Error::invalid(format!(
            "An extract takes from 1 to {MAX_URIS} destination URIs"
        )));
    }
    let uris = texts.iter().map(|text| text.parse()).collect::<Result<Vec<StorageUri>>>()?;
    for (index, uri) in uris.iter().enumerate() {
        if uri.wildcard()?.is_none() && uris.len() > 1 || uris[..index].contains(uri) {
            return Err(Error::invalid(format!(
                "Invalid URI {uri}: several destinations must differ, and each must hold a *"
            )));
        }
    }
    Ok(uris)
}

/// The files of an extract, which the URIs take in turn. None is an object until all are whole.
pub(crate) struct Objects<'a> {
    warehouse: &'a Warehouse,
    uris: Vec<StorageUri>,
    may_replace: bool,
    uploads: Vec<Upload>,
}

impl<'a> Objects<'a> {
    /// Fails if the first file of any URI could not be stored.
    pub(crate) fn new(
        warehouse: &'a Warehouse,
        uris: Vec<StorageUri>,
        may_replace: bool,
    ) -> Result<Self> {
        let objects = Self { warehouse, uris, may_replace, uploads: Vec::new() };
        (0..objects.uris.len())
            .try_for_each(|file| warehouse.check_object(&objects.object(file)))?;
        Ok(objects)
    }

    /// Returns how many objects it has made.
    pub(crate) fn fill(
        mut self,
        run: &Run,
        extract: &Extract,
        rows: Rows,
        progress: &Progress,
    ) -> Result<usize> {
        let shards = match self.uris[0].wildcard()? {
            Some(_) => Shards { min_files: self.uris.len(), max_bytes: MAX_FILE_BYTES },
            None => Shards::ONE_FILE,
        };
        let (written, watched) =
            run.watch(progress, || extract.run(rows, shards, &mut self, progress));
        watched.and(written).and_then(|()| run.check())?;

        let files = self.uploads.len();
        for (file, upload) in zip(0.., std::mem::take(&mut self.uploads)) {
            self.warehouse.finish_object(&self.object(file), upload)?;
        }
        Ok(files)
    }

    fn object(&self, file: usize) -> NewObject {
        let (pattern, number) = (&self.uris[file % self.uris.len()], file / self.uris.len());
        let name = pattern.object.replacen('*', &format!("{number:012}"), 1);
        let mut object = NewObject::from(&StorageUri::new(&pattern.bucket, name));
        object.preconditions.generation_match = (!self.may_replace).then_some(0);
        object
    }
}

impl Output for Objects<'_> {
    fn start_file(&mut self) -> Result<()> {
        self.uploads.last_mut().into_iter().for_each(Upload::pause);
        self.uploads.push(self.warehouse.start_upload()?);
        Ok(())
    }

    fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        let upload = self.uploads.last_mut().expect("a file has been started");
        upload.append_part(&mut bytes).map_err(|cause| Error::io("store the extract", &cause))
    }
}

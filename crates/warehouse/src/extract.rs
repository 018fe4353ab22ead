//! Extract jobs: from a table to objects.

use std::iter::zip;

use loadbay_api::{Backend, ExtractConfig, ExtractStatistics, Job, Progress, StorageUri};
use loadbay_load::extract::{Extract, Output, Shards};
use loadbay_schema::{Error, Result};
use loadbay_store::Upload;

use crate::run::{Accepted, Run};
use crate::{NewObject, Warehouse, jobs, locations};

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
    let objects = Objects { warehouse, uris, uploads: Vec::new() };
    let result = objects.fill(&mut run, config, table.num_bytes.unwrap_or(0), progress);
    Ok(run.finish(result))
}

fn destinations(config: &ExtractConfig) -> Result<Vec<StorageUri>> {
    let texts = match (config.destination_uri.as_slice(), &config.destination_uris[..]) {
        (texts, []) | ([], texts) => texts,
        (one, many) if one == many => one,
        _ => return Err(Error::invalid("Give either destinationUri or destinationUris, not both")),
    };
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
struct Objects<'a> {
    warehouse: &'a Warehouse,
    uris: Vec<StorageUri>,
    uploads: Vec<Upload>,
}

impl Objects<'_> {
    fn fill(
        mut self,
        run: &mut Run,
        config: &ExtractConfig,
        bytes: u64,
        progress: &Progress,
    ) -> Result<()> {
        let (warehouse, patterns) = (self.warehouse, self.uris.len());
        let shards = match self.uris[0].wildcard()? {
            Some(_) => Shards { min_files: patterns, max_bytes: MAX_FILE_BYTES },
            None if bytes <= MAX_FILE_BYTES => Shards::ONE_FILE,
            None => {
                return Err(Error::invalid(format!(
                    "Table {} too large to be exported to a single file. Specify a uri including a * to shard export.",
                    self.uris[0]
                )));
            }
        };
        (0..patterns).try_for_each(|file| warehouse.check_object(&self.object(file)))?;
        run.wait_for_turn(bytes)?;
        let rows = warehouse.list_rows(&config.source_table, 0, u64::MAX)?;
        let extract = Extract::plan(config, &rows.schema)?;
        progress.start(Some(bytes));
        let (written, watched) =
            run.watch(progress, || extract.run(rows, shards, &mut self, progress));
        watched.and(written).and_then(|()| run.check())?;

        let files = self.uploads.len();
        for (file, upload) in zip(0.., std::mem::take(&mut self.uploads)) {
            warehouse.finish_object(&self.object(file), upload)?;
        }
        let counts = (0..patterns).map(|uri| (files - uri).div_ceil(patterns) as u64);
        run.job.statistics.extract = Some(ExtractStatistics {
            destination_uri_file_counts: counts.collect(),
            input_bytes: progress.done_bytes(),
        });
        Ok(())
    }

    fn object(&self, file: usize) -> NewObject {
        let (pattern, number) = (&self.uris[file % self.uris.len()], file / self.uris.len());
        let name = pattern.object.replacen('*', &format!("{number:012}"), 1);
        NewObject::from(&StorageUri::new(&pattern.bucket, name))
    }
}

impl Output for Objects<'_> {
    fn start_file(&mut self) -> Result<()> {
        self.uploads.push(self.warehouse.start_upload()?);
        Ok(())
    }

    fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        let upload = self.uploads.last_mut().expect("a file has been started");
        upload.append(&mut bytes).map_err(|cause| Error::io("store the extract", &cause))
    }
}

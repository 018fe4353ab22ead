//! Reading a load's sources without loading them: a preview, a check, or the bad records.

use std::path::{Path, PathBuf};

use loadbay_api::{LoadConfig, Progress};
use loadbay_load::check::{Check, Details, Report};
use loadbay_load::{LoadPlan, Preview, Source};
use loadbay_schema::{Error, Reason, Result, Schema};

use crate::run::PULSE;
use crate::{Warehouse, load, sources};

/// It leaves no job, but waits its turn like one.
pub struct Inspection<'a> {
    pub warehouse: &'a Warehouse,
    /// Its destination need not exist, or even be named.
    pub config: &'a LoadConfig,
    /// The file that came in place of `gs://` URIs.
    pub upload: Option<PathBuf>,
    pub progress: &'a Progress,
}

impl Inspection<'_> {
    pub fn preview(&self) -> Result<Preview> {
        let (config, columns) = self.against_table()?;
        self.read(false, |sources| {
            Preview::take(&config, columns.as_ref(), self.warehouse.exact, sources)
        })
    }

    /// What BigQuery would do with the sources.
    pub fn check(&self) -> Result<Report> {
        let check = Check::plan(self.config)?;
        self.read(true, |sources| check.run(sources, Details::default(), self.progress))
    }

    /// Writes every record that the load would refuse to a new file.
    pub fn write_rejects(&self, to: &Path) -> Result<()> {
        let (config, columns) = self.against_table()?;
        let plan = LoadPlan::new(&config, columns.as_ref(), self.warehouse.exact)?;
        self.read(true, |sources| plan.write_rejects(sources, to, self.progress))
    }

    fn against_table(&self) -> Result<(LoadConfig, Option<Schema>)> {
        let reference = &self.config.destination_table;
        let table = match self.warehouse.store.read(|catalog| catalog.table(reference)) {
            Err(error) if error.reason == Reason::NotFound => None,
            found => Some(found?),
        };
        Ok(load::against_table(self.config.clone(), table))
    }

    fn read<T>(&self, to_the_end: bool, look: impl FnOnce(&[Source]) -> Result<T>) -> Result<T> {
        let uris = sources::parse(&self.config.source_uris)?;
        if uris.is_empty() == self.upload.is_none() {
            return Err(Error::invalid("Give either sourceUris or an uploaded file."));
        }
        let ticket = self.warehouse.queue.enter(false)?;
        let work = self.warehouse.store.start_reading(None)?;
        let mut sources = work.read(|catalog| sources::expand(catalog, &uris))?;
        sources.extend(self.upload.clone().map(Source::upload));
        ticket.line_up(if to_the_end { sources.iter().filter_map(Source::size).sum() } else { 0 });
        while !ticket.wait(PULSE) {
            self.progress.check()?;
        }
        look(&sources)
    }
}

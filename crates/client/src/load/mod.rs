//! Loads into a remote table, by one of two ways.
//!
//! The server reads an object where it lies if it would read it as Loadbay does. Anything else is
//! read here, by the rules of a local load, and sent in a form that leaves nothing to guess.

mod delivery;
mod destination;
mod in_place;
mod shipment;

use std::path::Path;

use loadbay_api::{
    Job, JobConfiguration, JobReference, JobState, JobStatus, LoadConfig, LoadExtension,
    LoadReport, LocalSource, Object, Progress, StorageUri,
};
use loadbay_load::{LoadPlan, Outcome, Source, SourceFormat};
use loadbay_schema::{Error, Reason, Result, RowError};
use tempfile::TempDir;

use self::delivery::Staging;
use self::destination::Destination;
use self::in_place::Route;
use self::shipment::Shipment;
use crate::jobs::Ticket;
use crate::transport::interrupt;
use crate::{Client, Event};

struct Load<'a> {
    client: &'a Client,
    config: &'a LoadConfig,
    destination: Destination,
    ticket: Ticket<'a>,
    staging: Option<Staging>,
    /// Whether an earlier run may have had the same job id.
    is_named: bool,
    progress: &'a Progress,
}

pub(crate) fn run(
    client: &Client,
    reference: &JobReference,
    config: &LoadConfig,
    local: &[LocalSource],
    rejects: Option<&Path>,
    progress: &Progress,
) -> Result<Job> {
    let destination = Destination::find(client, config, reference.location.as_deref())?;
    let located = JobReference { location: destination.location.clone(), ..reference.clone() };
    let wanted = JobConfiguration::from(config.clone());
    let ticket = Ticket::new(client, &located, &wanted, progress);
    let staging = client.staging.as_deref().map(|it| Staging::new(it, ticket.id())).transpose()?;
    let is_named = !reference.job_id.is_empty();
    let mut load = Load { client, config, destination, ticket, staging, is_named, progress };
    if is_named && let Some(job) = load.ticket.earlier()? {
        load.staging.iter().for_each(|staging| staging.clear(client));
        return Ok(job);
    }
    let plan = load.plan(rejects)?;
    if let Err(error) = load.destination.admit(config, plan.schema()) {
        return Ok(load.failed_here(error, LoadReport::default()));
    }
    let mut objects = Vec::new();
    for uri in &config.source_uris {
        objects.extend(client.matching_objects(&StorageUri::parse_source(uri)?)?);
    }
    let mut sources = local.to_vec();
    if local.is_empty() {
        match load.route(&objects, rejects.is_some())? {
            Route::InPlace(job, notices) => return load.in_place(*job, notices, &objects),
            Route::Through(why) => sources = load.stream(&objects, why)?,
        }
    }
    // Whatever is in it is removed at the end, after Ctrl-C too.
    let folder = tempfile::Builder::new().prefix("loadbay-").tempdir();
    let folder = folder.map_err(|cause| Error::io("make a temporary folder", &cause))?;
    if client.exact {
        let shipment = Shipment::unchanged(&sources, load.as_given(), folder.path())?;
        return load.deliver(&shipment);
    }
    load.read_here(&plan, &sources, rejects, &folder)
}

impl Load<'_> {
    /// Checks the options, as a local load does.
    fn plan(&self, rejects: Option<&Path>) -> Result<LoadPlan> {
        let exact = self.client.exact;
        if exact
            && (self.needs_loadbay()
                || rejects.is_some()
                || self.config.loadbay.on_missing_column.is_some())
        {
            return Err(Error::unsupported(
                "In an exact load on a server, an option that BigQuery lacks",
            ));
        }
        let mut plan =
            LoadPlan::new(&self.destination.fit(self.config), self.destination.schema(), exact)?;
        if !exact {
            self.destination.refuse_expired(self.config, None)?;
            plan.refuse_expired(self.destination.expired_keys(self.config)?);
        }
        Ok(plan)
    }

    /// Whether values are to be read in a way that BigQuery has no option for.
    fn needs_loadbay(&self) -> bool {
        let LoadExtension { decimal_separator, date_order, conversion_rules, repair, .. } =
            self.config.loadbay;
        decimal_separator.is_some()
            || date_order.is_some()
            || conversion_rules.is_some()
            || repair == Some(true)
    }

    /// The job for a server that is to read the sources by its own rules.
    fn as_given(&self) -> LoadConfig {
        let is_text = SourceFormat::of(self.config).is_ok_and(in_place::is_text);
        let detects =
            is_text && self.config.schema.is_none() && self.destination.schema().is_none();
        LoadConfig {
            autodetect: self.config.autodetect.or(detects.then_some(true)),
            loadbay: LoadExtension::default(),
            ..self.config.clone()
        }
    }

    fn stream(&self, objects: &[Object], why: &str) -> Result<Vec<LocalSource>> {
        let megabytes = objects.iter().map(|object| object.size).sum::<u64>() as f64 / 1e6;
        let note = format!("Downloading {megabytes:.1} MB to read it here, because {why}.");
        self.client.network.tell(Event::Note, &note);
        objects.iter().map(|it| self.client.open_object(it).map(LocalSource::Stream)).collect()
    }

    /// Nothing is sent until every row has been read.
    fn read_here(
        &mut self,
        plan: &LoadPlan,
        sources: &[LocalSource],
        rejects: Option<&Path>,
        folder: &TempDir,
    ) -> Result<Job> {
        let (sources, progress) = (Vec::from_iter(sources.iter().map(Source::from)), self.progress);
        let new_file = || folder.path().join(uuid::Uuid::new_v4().to_string());
        let Outcome { result, mut report, .. } =
            interrupt::cancelling(progress, || plan.run(&sources, rejects, &new_file, progress));
        let admitted = result.and_then(|loaded| {
            self.destination.admit(self.config, Some(&loaded.schema))?;
            self.destination.refuse_expired(self.config, Some(&loaded)).map(|()| loaded)
        });
        let loaded = match admitted {
            Ok(loaded) => loaded,
            Err(error) if error.reason == Reason::Stopped => return Err(error),
            Err(error) => return Ok(self.failed_here(error, report)),
        };
        let splits = self.staging.is_some();
        let shipment = interrupt::cancelling(progress, || {
            Shipment::pack(&loaded, self.config, splits, &new_file, progress)
        })?;
        let mut job = self.deliver(&shipment)?;
        if job.status.error_result.is_some() {
            // The rows that were skipped here are not why the job failed.
            (report.row_errors, report.bad_records) = (Vec::new(), 0);
            report.notices.extend(in_place::details(&job));
        } else {
            let mut statistics = loaded.statistics;
            let (sent, counted) = (statistics.output_rows, job.statistics.load.take());
            statistics.output_rows = counted.map_or(sent, |counted| counted.output_rows);
            if statistics.output_rows != sent {
                let stored = statistics.output_rows;
                let warning = format!("{sent} rows were sent, but the server counts {stored}");
                self.client.network.tell(Event::Warning, &warning);
            }
            job.statistics.load = Some(statistics);
        }
        job.statistics.loadbay = Some(report);
        Ok(job)
    }

    /// A load that fails before anything is sent has no job at the server, and so no id.
    fn failed_here(&self, error: Error, report: LoadReport) -> Job {
        let rows = report.row_errors.iter().map(RowError::to_job_error);
        let errors = [error.clone()].into_iter().chain(rows).collect();
        let mut job = Job {
            job_reference: JobReference::in_project(&self.config.destination_table.project_id),
            configuration: JobConfiguration {
                job_type: "LOAD".into(),
                ..self.config.clone().into()
            },
            status: JobStatus { state: JobState::Done, error_result: Some(error), errors },
            ..Job::default()
        };
        job.statistics.loadbay = Some(report);
        job
    }
}

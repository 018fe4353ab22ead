//! What a job id that has been used means to a command that is run again under it.

use loadbay_schema::{Error, Result};

use crate::{Job, JobConfiguration, JobReference, LoadConfig, QueryConfig};

/// The folder of a staging bucket in which a load's files wait.
pub const STAGING_FOLDER: &str = "/loadbay-staging/";

impl JobReference {
    /// The name under which the work runs once `failures` jobs have failed at it. It follows from
    /// the first, so that a later run finds it too.
    pub fn after(&self, failures: u32) -> Self {
        match failures {
            0 => self.clone(),
            _ => Self { job_id: format!("{}_retry{failures}", self.job_id), ..self.clone() },
        }
    }

    /// Tells the user that the job's result is not this run's doing.
    pub fn rerun_note(&self) -> String {
        format!("Job {self} was started earlier, and is not run again.")
    }
}

impl Job {
    /// Whether it failed through the server's fault, and changed nothing. A script may have.
    pub fn may_repeat(&self) -> bool {
        self.configuration.query.is_none()
            && self.status.error_result.as_ref().is_some_and(|it| it.reason.is_transient())
    }

    /// Fails if other work than `wanted` has taken the id.
    pub fn check_work(&self, wanted: &JobConfiguration) -> Result<()> {
        let work = |it: &JobConfiguration| {
            let JobConfiguration { load, query, extract, .. } = it.clone();
            (
                load.map(|it| (it.destination_table, it.write_disposition.unwrap_or_default())),
                query.map(|it| (it.query, it.query_parameters, it.default_dataset)),
                extract.map(|it| (it.source_table, it.destination_uris)),
            )
        };
        let mut loads = self.configuration.load.iter().zip(&wanted.load);
        if work(&self.configuration) == work(wanted)
            && loads.all(may_read_the_same)
            && wanted.query.iter().all(|query| self.writes_as(query))
        {
            return Ok(());
        }
        let id = &self.job_reference;
        Err(Error::duplicate(format_args!("Job {id}, which does other work. Choose another id.")))
    }

    /// A server gives a query without a destination one in a hidden dataset.
    fn writes_as(&self, wanted: &QueryConfig) -> bool {
        let writing = |it: &QueryConfig| (it.destination_table.clone(), it.write_disposition);
        match wanted.destination_table {
            Some(_) => self.configuration.query.as_ref().map(writing) == Some(writing(wanted)),
            None => self.result_table().is_none_or(|table| table.dataset_id.starts_with('_')),
        }
    }
}

/// A job does not say where the data came from that was uploaded or staged for it.
fn may_read_the_same((job, wanted): (&LoadConfig, &LoadConfig)) -> bool {
    job.source_uris == wanted.source_uris
        || job.source_uris.iter().all(|uri| uri.contains(STAGING_FOLDER))
}

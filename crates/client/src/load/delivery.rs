//! Sends a shipment: with its job, or ahead of it through a bucket.

use std::fs::File;
use std::path::Path;

use loadbay_api::{Backend, Job, LoadConfig, STAGING_FOLDER, StorageUri};
use loadbay_schema::{Error, Reason, Result};
use reqwest::Method;
use uuid::Uuid;

use super::Load;
use super::shipment::Shipment;
use crate::client::Service;
use crate::transport::{Fault, interrupt};
use crate::{Client, Event};

/// The folder in which one job's files wait.
pub(super) struct Staging(StorageUri);

impl Staging {
    pub(super) fn new(bucket: &str, job_id: &str) -> Result<Self> {
        let path = bucket.strip_prefix(StorageUri::SCHEME).unwrap_or(bucket).trim_end_matches('/');
        format!("{}{path}{STAGING_FOLDER}{job_id}/", StorageUri::SCHEME).parse().map(Self)
    }

    /// Removes what any run has left there, once the job is known not to be running.
    pub(super) fn clear(&self, client: &Client) {
        match client.list_objects(&self.0, None) {
            Ok(listing) => remove(client, listing.items.iter().map(|object| object.uri())),
            Err(error) => {
                client.network.tell(Event::Warning, &format!("Cannot list {}: {error}", self.0))
            }
        }
    }
}

fn remove(client: &Client, objects: impl IntoIterator<Item = StorageUri>) {
    for object in objects {
        match client.delete_object(&object) {
            Err(error) if error.reason != Reason::NotFound => {
                client.network.tell(Event::Warning, &format!("{object} was left behind: {error}"));
            }
            _ => {}
        }
    }
}

impl Load<'_> {
    pub(super) fn deliver(&mut self, shipment: &Shipment) -> Result<Job> {
        let (client, progress) = (self.client, self.progress);
        match (&self.staging, &shipment.files[..]) {
            (Some(Staging(folder)), _) => self.stage(shipment, &folder.clone()),
            (None, [file]) => {
                let request = self.destination.prepare(client, self.config, &shipment.job)?;
                let path = ["projects", self.ticket.project(), "jobs"];
                let call = client.call(Method::POST, Service::BIGQUERY_UPLOAD, &path)?;
                self.ticket.run_with(&request, |job| {
                    client.network.retry(|| {
                        progress.start(Some(shipment.size()));
                        client.upload(call.clone().json(job), &mut open(file)?, progress)
                    })
                })
            }
            (None, _) => Err(Error::invalid(
                "An exact load sends its files as they are, and a job takes several only through --staging_bucket",
            )),
        }
    }

    fn stage(&mut self, shipment: &Shipment, folder: &StorageUri) -> Result<Job> {
        let (client, progress) = (self.client, self.progress);
        // Two runs under one id must not write each other's objects.
        let start = format!("{}{}", folder.object, Uuid::new_v4().simple());
        let mut objects = Vec::new();
        progress.start(Some(shipment.size()));
        let staged = shipment.files.iter().enumerate().try_for_each(|(index, file)| {
            let object = StorageUri::new(&folder.bucket, format!("{start}-{index:05}"));
            objects.push(object.clone());
            let upload = || client.upload_object(&object, &mut open(file)?, progress);
            client.network.retry(upload).map(drop).map_err(Error::from)
        });
        let source_uris = objects.iter().map(ToString::to_string).collect();
        let config = LoadConfig { source_uris, ..shipment.job.clone() };
        let job = staged
            .and_then(|()| self.destination.prepare(client, self.config, &config))
            .and_then(|request| self.ticket.run(&request));
        if self.ticket.is_open {
            let warning =
                format!("The job's files stay in {folder}, until a run with its id sees it end");
            client.network.tell(Event::Warning, &warning);
        } else {
            interrupt::acknowledge();
            remove(client, objects);
            // An earlier run may have ended between its upload and its job.
            if self.is_named && job.as_ref().is_ok_and(|job| !job.may_repeat()) {
                self.staging.iter().for_each(|staging| staging.clear(client));
            }
        }
        job
    }
}

fn open(path: &Path) -> Result<File, Fault> {
    Ok(File::open(path).map_err(|cause| Error::io(format!("read {}", path.display()), &cause))?)
}

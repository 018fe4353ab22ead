//! Jobs on threads of their own, and waiting for them without holding one.

use std::thread;
use std::time::Duration;

use loadbay_api::{Backend, Caller, Job, JobConfiguration, JobReference, JobState};
use loadbay_schema::{Error, Result};
use loadbay_warehouse::Upload;
use serde::Deserialize;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::app::App;
use crate::error::ApiResult;

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// What a client may say of a job.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct NewJob {
    pub(super) job_reference: JobReference,
    pub(super) configuration: JobConfiguration,
    #[serde(skip)]
    pub(super) caller: Caller,
}

pub(super) enum Started {
    Finished {
        job: Job,
        /// The job as it was accepted, unless it failed even before that.
        earlier: Option<Box<Job>>,
    },
    Running(Job),
}

impl NewJob {
    /// Starts the job, and gives it until `deadline` to finish. It goes on if the client hangs up.
    pub(super) async fn start(
        self,
        app: &App,
        upload: Option<Upload>,
        deadline: Instant,
    ) -> Result<Started> {
        let (accept, accepted) = oneshot::channel();
        let (finish, finished) = oneshot::channel();
        let warehouse = app.warehouse.clone();
        let run = move || {
            let (mut accept, path) = (Some(accept), upload.as_ref().map(Upload::path));
            let mut accepted = |job: &Job| {
                if let Some(accept) = accept.take() {
                    let _ = accept.send(job.clone());
                }
            };
            let job = warehouse.run_job_as(
                &self.caller,
                &self.job_reference,
                &self.configuration,
                path.as_deref(),
                &mut accepted,
            );
            drop(upload);
            let _ = finish.send(job);
        };
        let spawned = thread::Builder::new().name("loadbay-job".into()).spawn(run);
        spawned.map_err(|cause| Error::io("start a job", &cause))?;

        let (finished, earlier) = match accepted.await {
            Err(_) => (finished.await, None),
            Ok(job) => match timeout_at(deadline, finished).await {
                Ok(finished) => (finished, Some(Box::new(job))),
                Err(_) => return Ok(Started::Running(job)),
            },
        };
        let job = finished.map_err(|_| Error::internal("the job's thread failed"))??;
        Ok(Started::Finished { job, earlier })
    }
}

/// A job of any process, once it is done or else at `deadline`.
pub(super) async fn wait_for(
    app: &App,
    reference: &JobReference,
    deadline: Instant,
) -> ApiResult<Job> {
    let mut pause = FIRST_PAUSE;
    loop {
        let reference = reference.clone();
        let job = app.call(move |warehouse| warehouse.get_job(&reference)).await?;
        if job.status.state == JobState::Done || Instant::now() >= deadline {
            return Ok(job);
        }
        sleep_until(deadline.min(Instant::now() + pause)).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

use std::thread;
use std::time::Duration;

use loadbay_api::JobState;
use loadbay_schema::Reason;

use crate::args::examples;
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::terminal::{self, with_progress};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[command(after_help = examples(&["loadbay ls -j", "loadbay cancel JOB_ID"]))]
pub(crate) struct Cancel {
    /// The job, whichever process runs it
    #[arg(value_name = "JOB_ID")]
    job: String,
    /// Where the job runs
    #[arg(long)]
    location: Option<String>,
    /// Do not wait for the job to stop
    #[arg(long)]
    nosync: bool,
}

impl Cancel {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let (backend, reference) = (context.backend()?, context.job(&self.job, self.location));
        let mut job = backend
            .cancel_job(&reference)
            .map_err(Failure::hint_on(Reason::NotFound, "`loadbay ls -j` lists jobs"))?;
        with_progress("Cancelling", |_| -> Outcome {
            while job.status.state != JobState::Done && !self.nosync {
                thread::sleep(POLL_INTERVAL);
                job = backend.get_job(&reference)?;
            }
            Ok(())
        })?;
        let id = &reference.job_id;
        match (job.status.state, job.status.error_result.as_ref().map(|error| error.reason)) {
            (JobState::Done, Some(Reason::Stopped)) => {
                terminal::done("Cancelled", format_args!("job {id}"))
            }
            (JobState::Done, Some(_)) => {
                terminal::note(format_args!("job {id} had already failed"))
            }
            (JobState::Done, None) => {
                terminal::note(format_args!("job {id} had already succeeded"))
            }
            _ => terminal::done("Asked", format_args!("job {id} to stop")),
        }
        context.format.echo(&job)
    }
}

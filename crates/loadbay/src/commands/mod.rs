//! One module for each command, with its flags and its help.

mod cancel;
mod check;
mod clean;
mod completions;
mod demo;
mod extract;
mod head;
mod load;
mod login;
mod ls;
mod manual;
mod mk;
mod query;
mod rm;
mod schedule;
mod serve;
mod show;
mod storage;
mod update;

use jiff::Timestamp;

pub(crate) use self::demo::Demo;
use crate::context::Context;
use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Load CSV files into a table
    Load(Box<load::Load>),
    /// Predict what BigQuery would do with a file, and name every row it would refuse
    Check(Box<check::Check>),
    /// Rewrite a file as one that BigQuery loads, repairing what can be repaired
    Clean(Box<clean::Clean>),
    /// Run a GoogleSQL query
    Query(query::Query),
    /// Write a table to a file or a bucket as CSV, JSON, Avro or Parquet
    Extract(extract::Extract),
    /// Create a dataset or a table
    Mk(Box<mk::Mk>),
    /// List datasets, a dataset's tables, or jobs
    Ls(ls::Ls),
    /// Describe a dataset, a table or a job
    Show(show::Show),
    /// Print a table's first rows
    Head(head::Head),
    /// Change a dataset or a table
    Update(update::Update),
    /// Remove a dataset or a table
    Rm(rm::Rm),
    /// Stop a running job
    Cancel(cancel::Cancel),
    /// Work with buckets and their objects
    #[command(subcommand)]
    Storage(storage::Storage),
    /// Run queries and bucket transfers on a schedule
    #[command(subcommand)]
    Schedule(schedule::Schedule),
    /// Serve BigQuery's and Cloud Storage's APIs to Google's own clients
    Serve(serve::Serve),
    /// Sign in to Google in a browser, for `--api google`
    Login(login::Login),
    /// Open the console on sample data, in a temporary warehouse
    Demo(Demo),
    /// Print a script with which a shell completes commands and flags
    Completions(completions::Completions),
    /// Write a man page for each command
    Manual(manual::Manual),
}

impl Command {
    /// Whether the warehouse is to change values wherever BigQuery does.
    pub(crate) fn is_exact(&self) -> bool {
        matches!(self, Self::Load(load) if load.exact)
    }

    /// Whether it can run on no server.
    pub(crate) fn is_local(&self) -> bool {
        matches!(
            self,
            Self::Serve(_)
                | Self::Login(_)
                | Self::Demo(_)
                | Self::Completions(_)
                | Self::Manual(_)
                | Self::Schedule(schedule::Schedule::Tick(_))
        )
    }

    pub(crate) fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Load(command) => command.run(context),
            Self::Check(command) => command.run(context),
            Self::Clean(command) => command.run(context),
            Self::Query(command) => command.run(context),
            Self::Extract(command) => command.run(context),
            Self::Mk(command) => command.run(context),
            Self::Ls(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Head(command) => command.run(context),
            Self::Update(command) => command.run(context),
            Self::Rm(command) => command.run(context),
            Self::Cancel(command) => command.run(context),
            Self::Storage(command) => command.run(context),
            Self::Schedule(command) => command.run(context),
            Self::Serve(command) => command.run(context),
            Self::Login(command) => command.run(context),
            Self::Demo(command) => command.run(context),
            Self::Completions(command) => command.run(),
            Self::Manual(command) => command.run(),
        }
    }
}

fn milliseconds(seconds: u32) -> i64 {
    i64::from(seconds) * 1000
}

/// The time at which a lifetime that starts now ends. As in `bq`, a lifetime of 0 never does.
fn expiration_time(seconds: u32) -> Option<i64> {
    (seconds > 0).then(|| Timestamp::now().as_millisecond() + milliseconds(seconds))
}

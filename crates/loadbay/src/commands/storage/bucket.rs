use loadbay_api::{Bucket, StorageUri};
use loadbay_schema::Reason;

use super::parse_uri;
use crate::args::examples;
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = examples(&["loadbay storage mb -l us-central1 gs://hr-files"]))]
pub(crate) struct Mb {
    /// The bucket to create
    #[arg(value_name = "gs://BUCKET")]
    bucket: String,
    /// Where the bucket lives [default: US]
    #[arg(short, long)]
    location: Option<String>,
}

impl Mb {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let name = bucket_name(&self.bucket)?;
        let bucket = Bucket { name, location: self.location, ..Bucket::default() };
        let bucket = context.backend()?.insert_bucket(&context.project_id, &bucket)?;
        terminal::done("Created", format_args!("bucket {}", bucket.uri()));
        context.format.echo(&bucket)
    }
}

#[derive(clap::Args)]
#[command(after_help = examples(&["loadbay storage rb gs://hr-files"]))]
pub(crate) struct Rb {
    /// The bucket to remove
    #[arg(value_name = "gs://BUCKET")]
    bucket: String,
}

impl Rb {
    pub(super) fn run(self, context: &Context) -> Outcome {
        remove(context, &bucket_name(&self.bucket)?)
    }
}

pub(super) fn remove(context: &Context, name: &str) -> Outcome {
    let uri = StorageUri::new(name, "");
    let hint = format!("`loadbay storage rm -r {uri}` removes it together with its objects");
    context
        .backend()?
        .delete_bucket(name)
        .map_err(Failure::hint_on(Reason::ResourceInUse, hint))?;
    terminal::done("Removed", format_args!("bucket {uri}"));
    Ok(())
}

fn bucket_name(text: &str) -> Outcome<String> {
    match parse_uri(text)? {
        uri if uri.object.is_empty() => Ok(uri.bucket),
        uri => Err(Failure::usage(format!("{uri} names an object, not a bucket"))),
    }
}

use loadbay_api::{Object, Progress};

use super::transfer::{Sink, Source, transfer};
use super::{bucket, find_objects, parse_uri, require_objects};
use crate::args::examples;
use crate::context::Context;
use crate::failure::Outcome;
use crate::output::counted;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = examples(&["loadbay storage cat gs://hr-files/staff.csv | head"]))]
pub(crate) struct Cat {
    /// The objects to print; a * stands for any text
    #[arg(value_name = "URI", required = true)]
    uris: Vec<String>,
}

impl Cat {
    pub(super) fn run(self, context: &Context) -> Outcome {
        for uri in &self.uris {
            for object in require_objects(context, &parse_uri(uri)?, false)? {
                let source = Source::Object(object.into());
                transfer(context, &source, &Sink::Stdout, &Progress::default())?;
            }
        }
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(after_help = examples(&[
    "loadbay storage rm 'gs://hr-files/2024/*.csv'",
    "loadbay storage rm -r gs://hr-files",
]))]
pub(crate) struct Rm {
    /// The objects to remove; a * stands for any text
    #[arg(value_name = "URI", required = true)]
    uris: Vec<String>,
    /// Remove a folder, or a bucket, with everything in it
    #[arg(short, long)]
    recursive: bool,
    /// Succeed even if a URI names no object
    #[arg(short, long)]
    force: bool,
}

impl Rm {
    pub(super) fn run(self, context: &Context) -> Outcome {
        // Every URI is looked up first, so that a mistake in one removes nothing.
        let (mut objects, mut buckets) = (Vec::new(), Vec::new());
        for uri in &self.uris {
            let uri = parse_uri(uri)?;
            let is_whole_bucket = self.recursive && uri.object.is_empty();
            let find = if self.force || is_whole_bucket { find_objects } else { require_objects };
            objects.extend(find(context, &uri, self.recursive)?.iter().map(Object::uri));
            buckets.extend(is_whole_bucket.then_some(uri.bucket));
        }
        objects.sort();
        objects.dedup();
        objects.iter().try_for_each(|object| context.backend()?.delete_object(object))?;
        match objects.as_slice() {
            [] if !buckets.is_empty() => {}
            [only] => terminal::done("Removed", only),
            all => terminal::done("Removed", counted(all.len() as u64, "object")),
        }
        buckets.iter().try_for_each(|name| bucket::remove(context, name))
    }
}

use loadbay_api::{Object, StorageUri};
use serde::Serialize;

use super::{as_folder, find_objects, is_folder, parse_uri};
use crate::args::{examples, refuse_flags};
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::output::{Cell, Describe, Format, Property, print_lines};
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = examples(&[
    "loadbay storage ls",
    "loadbay storage ls -l gs://hr-files/2024/",
    "loadbay storage ls 'gs://hr-files/*.csv'",
]))]
pub(crate) struct Ls {
    /// A bucket, a folder or objects; without it, buckets are listed
    uri: Option<String>,
    /// Show sizes and times too
    #[arg(short, long)]
    long: bool,
    /// List what is in folders too
    #[arg(short, long)]
    recursive: bool,
}

/// An object, or a folder of them.
#[derive(Serialize)]
struct Entry {
    uri: String,
    #[serde(flatten)]
    object: Option<Object>,
}

impl From<Object> for Entry {
    fn from(object: Object) -> Self {
        Self { uri: object.uri().to_string(), object: Some(object) }
    }
}

impl Describe for Entry {
    fn properties() -> Vec<Property<Self>> {
        vec![
            Property::listed("URI", |e| Cell::text(&e.uri)),
            Property::listed("Size", |e| Cell::maybe(e.object.as_ref(), |o| Cell::Bytes(o.size))),
            Property::listed("Updated", |e| {
                Cell::maybe(e.object.as_ref(), |o| Cell::Time(o.updated.as_millisecond()))
            }),
        ]
    }
}

impl Ls {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let Some(uri) = &self.uri else {
            refuse_flags("the list of buckets", &[("--recursive", self.recursive)])?;
            let buckets = context.backend()?.list_buckets(&context.project_id)?;
            if buckets.is_empty() {
                terminal::note(format_args!("project {} has no buckets", context.project_id));
            }
            return self.print(context.format, &buckets, |bucket| bucket.uri().to_string());
        };
        let uri = parse_uri(uri)?;
        let entries = self.entries(context, &uri)?;
        match entries.is_empty() {
            true if uri.object.is_empty() => terminal::note(format_args!("{uri} is empty")),
            true => return Err(Failure::new(format!("Not found: URI {uri}"))),
            false => {}
        }
        self.print(context.format, &entries, |entry| entry.uri.clone())
    }

    fn entries(&self, context: &Context, uri: &StorageUri) -> Outcome<Vec<Entry>> {
        let mut entries = Vec::new();
        if self.recursive || !is_folder(uri) {
            entries
                .extend(find_objects(context, uri, self.recursive)?.into_iter().map(Entry::from));
        }
        if !self.recursive {
            let listing = context.backend()?.list_objects(&as_folder(uri), Some("/"))?;
            entries.extend(listing.items.into_iter().map(Entry::from));
            entries.extend(listing.prefixes.into_iter().map(|prefix| Entry {
                uri: StorageUri::new(&uri.bucket, prefix).to_string(),
                object: None,
            }));
            entries.sort_by(|a, b| a.uri.cmp(&b.uri));
        }
        Ok(entries)
    }

    fn print<T: Describe>(&self, format: Format, items: &[T], uri: fn(&T) -> String) -> Outcome {
        if format == Format::Pretty && !self.long {
            return print_lines(items.iter().map(uri));
        }
        format.list(items)
    }
}

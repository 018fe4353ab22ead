//! Buckets and objects, with the commands of `gcloud storage` and `gsutil`.

mod bucket;
mod cp;
mod ls;
mod object;
mod transfer;

use loadbay_api::{Object, StorageUri};
use loadbay_schema::Error;

use crate::context::Context;
use crate::failure::{Failure, Outcome};

#[derive(clap::Subcommand)]
pub(crate) enum Storage {
    /// Create a bucket
    Mb(bucket::Mb),
    /// Copy files to, from and between buckets
    Cp(cp::Cp),
    /// List buckets or objects
    Ls(ls::Ls),
    /// Print objects
    Cat(object::Cat),
    /// Remove objects
    Rm(object::Rm),
    /// Remove an empty bucket
    Rb(bucket::Rb),
}

impl Storage {
    pub(super) fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Mb(command) => command.run(context),
            Self::Cp(command) => command.run(context),
            Self::Ls(command) => command.run(context),
            Self::Cat(command) => command.run(context),
            Self::Rm(command) => command.run(context),
            Self::Rb(command) => command.run(context),
        }
    }
}

fn parse_uri(text: &str) -> Outcome<StorageUri> {
    text.parse().map_err(Failure::usage)
}

fn is_folder(uri: &StorageUri) -> bool {
    uri.object.is_empty() || uri.object.ends_with('/')
}

fn as_folder(uri: &StorageUri) -> StorageUri {
    let slash = if is_folder(uri) { "" } else { "/" };
    StorageUri::new(&uri.bucket, format!("{}{slash}", uri.object))
}

/// The objects that a URI names: one, a wildcard's matches or, if `recursive`, a folder's.
fn find_objects(context: &Context, uri: &StorageUri, recursive: bool) -> Outcome<Vec<Object>> {
    let wildcard = uri.wildcard().map_err(Failure::usage)?;
    let prefix = StorageUri::new(&uri.bucket, wildcard.map_or(&*uri.object, |(prefix, _)| prefix));
    let delimiter = (wildcard.is_none() && !recursive).then_some("/");
    let mut objects = context.backend()?.list_objects(&prefix, delimiter)?.items;
    let folder = as_folder(uri).object;
    objects.retain(|object| {
        uri.matches(&object.name) || (recursive && object.name.starts_with(&folder))
    });
    Ok(objects)
}

/// Like [`find_objects`], but finding none is an error.
fn require_objects(context: &Context, uri: &StorageUri, recursive: bool) -> Outcome<Vec<Object>> {
    let objects = find_objects(context, uri, recursive)?;
    if !objects.is_empty() {
        return Ok(objects);
    }
    let folder = as_folder(uri);
    let inside = context.backend()?.list_objects(&folder, Some("/"))?;
    if inside.items.is_empty() && inside.prefixes.is_empty() {
        return Err(Error::not_found(format_args!("URI {uri}")).into());
    }
    Err(Failure::new(format!("{uri} is a folder, not an object"))
        .hint(format!("'{folder}*' names every object in it")))
}

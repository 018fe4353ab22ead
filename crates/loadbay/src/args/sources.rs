//! The SOURCE and SCHEMA arguments of the commands that read files.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::path::Path;

use loadbay_api::{LocalSource, Object, StorageUri, marks_folder};
use loadbay_client::{Client, is_url, without_secrets};
use loadbay_load::Source;
use loadbay_schema::{Error, Schema};

use super::{SchemaTableFlags, expand_path, read_schema};
use crate::context::Context;
use crate::failure::{Failure, Outcome};

const SEVERAL_SOURCES: &str =
    "to load several files, join them with commas or put the glob in quotes, as in '*.csv'";

#[derive(clap::Args)]
pub(crate) struct SourceArgs {
    /// Paths, quoted globs, gs://, s3://, az:// or https:// URIs, or - for standard input, joined
    /// by commas; gzip is unpacked
    pub(crate) source: OsString,
    /// The columns: name:TYPE,..., a JSON schema file, or a CSV table of K/F/U codes
    #[arg(value_name = "SCHEMA", conflicts_with = "schema")]
    columns: Option<String>,
    // What a shell makes of an unquoted glob, caught to say so.
    #[arg(hide = true)]
    surplus: Vec<OsString>,
    /// The same as the SCHEMA argument
    #[arg(long)]
    schema: Option<String>,
    #[command(flatten)]
    table_flags: SchemaTableFlags,
}

impl SourceArgs {
    pub(crate) fn resolve(&self, context: &Context) -> Outcome<(Sources, Option<Schema>)> {
        if let Some(surplus) = self.surplus.first() {
            let surplus = without_secrets(&surplus.to_string_lossy());
            let message = format!("Unexpected argument `{surplus}`");
            return Err(Failure::usage(message).hint(SEVERAL_SOURCES));
        }
        let argument = self.columns.as_ref().or(self.schema.as_ref());
        argument.map_or_else(|| self.table_flags.refuse(), |_| Ok(()))?;
        let schema = argument.map(|argument| read_schema(argument, &self.table_flags)).transpose();
        let extension = self.columns.as_ref().and_then(|argument| Path::new(argument).extension());
        let schema = match schema {
            Err(failure)
                if extension.is_some() && extension == Path::new(&self.source).extension() =>
            {
                return Err(failure.hint(SEVERAL_SOURCES));
            }
            schema => schema?,
        };
        Ok((Sources::resolve(&self.source, context)?, schema))
    }
}

#[derive(Default)]
pub(crate) struct Sources {
    pub(crate) uris: Vec<String>,
    pub(crate) local: Vec<LocalSource>,
}

impl Sources {
    fn resolve(argument: &OsStr, context: &Context) -> Outcome<Self> {
        let mut sources = Self::default();
        match argument.to_str() {
            Some(list) if list.starts_with(StorageUri::SCHEME) => sources.uris = split_uris(list),
            Some(list) if is_url(list) => {
                for url in split_uris(list) {
                    let streams = context.remote.open_url(&url)?;
                    sources.local.extend(streams.into_iter().map(LocalSource::Stream));
                }
            }
            Some(list) if list == "-" || !Path::new(list).exists() => {
                list.split(',').try_for_each(|item| sources.add(item))?;
            }
            _ => sources.add_files(argument.as_ref())?,
        }
        Ok(sources)
    }

    /// Takes the objects of `server` as data that the command reads itself.
    pub(crate) fn read_from(&mut self, server: &Client) -> Outcome {
        for uri in std::mem::take(&mut self.uris) {
            let streams = server.open_objects(&StorageUri::parse_source(&uri)?)?;
            self.local.extend(streams.into_iter().map(LocalSource::Stream));
        }
        Ok(())
    }

    /// For commands that read the sources themselves.
    pub(crate) fn open(mut self, context: &Context) -> Outcome<Vec<Source>> {
        if !self.uris.is_empty()
            && let Some(server) = context.remote.server()?
        {
            self.read_from(&server)?;
        }
        let mut sources = Vec::from_iter(self.local.iter().map(Source::from));
        for text in &self.uris {
            let (backend, uri) = (context.backend()?, StorageUri::parse_source(text)?);
            let mut objects = vec![uri.clone()];
            if let Some((prefix, _)) = uri.wildcard()? {
                let listed = backend.list_objects(&StorageUri::new(&uri.bucket, prefix), None)?;
                let matches = listed
                    .items
                    .iter()
                    .filter(|it| uri.matches(&it.name) && !marks_folder(&it.name, it.size));
                objects = matches.map(Object::uri).collect();
            }
            if objects.is_empty() {
                return Err(Error::not_found(format_args!("Uris {uri}")).into());
            }
            for uri in objects {
                let (object, content) = backend.read_object(&uri)?;
                sources.push(Source::stream(uri.to_string(), object.size, content));
            }
        }
        Ok(sources)
    }

    fn add(&mut self, item: &str) -> Outcome {
        match item {
            "" => Err(Failure::usage("The list of sources has an empty entry")),
            "-" if self.local.iter().any(|it| matches!(it, LocalSource::Stdin)) => {
                Err(Failure::usage("Standard input can be read only once"))
            }
            "-" if io::stdin().is_terminal() => {
                Err(Failure::usage("The source `-` is standard input, which is a terminal")
                    .hint("pipe the data in, or name a file"))
            }
            "-" => {
                self.local.push(LocalSource::Stdin);
                Ok(())
            }
            _ if let Some((scheme, _)) = item.split_once("://")
                && (item.starts_with(StorageUri::SCHEME) || is_url(item)) =>
            {
                let mixing = format_args!("Mixing local files and {scheme}:// URIs in a load");
                Err(Failure::usage(Error::unsupported(mixing)))
            }
            _ => self.add_files(item.as_ref()),
        }
    }

    fn add_files(&mut self, pattern: &Path) -> Outcome {
        let mut paths = expand_path(pattern)?;
        if let Some(folder) = paths.first().filter(|_| paths.iter().all(|path| path.is_dir())) {
            let glob = folder.join("*.csv");
            return Err(Failure::new(format!("{} is a folder, not a file", folder.display()))
                .hint(format!("'{}' loads the CSV files in it", glob.display())));
        }
        paths.retain(|path| !path.is_dir());
        self.local.extend(paths.into_iter().map(LocalSource::File));
        Ok(())
    }
}

/// A URI may hold commas, so only the next of its scheme ends it.
fn split_uris(list: &str) -> Vec<String> {
    let (scheme, rest) = list.split_once("://").unwrap_or_default();
    rest.split(&format!(",{scheme}://")).map(|path| format!("{scheme}://{path}")).collect()
}

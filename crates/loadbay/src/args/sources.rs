//! The SOURCE and SCHEMA arguments of the commands that read files.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::path::Path;

use loadbay_api::{LocalSource, Object, StorageUri};
use loadbay_load::Source;
use loadbay_schema::{Error, Schema};

use super::{SchemaTableFlags, expand_path, read_schema};
use crate::context::Context;
use crate::failure::{Failure, Outcome};

const SEVERAL_SOURCES: &str =
    "to load several files, join them with commas or put the glob in quotes, as in '*.csv'";

#[derive(clap::Args)]
pub(crate) struct SourceArgs {
    /// Paths, quoted globs, gs:// URIs or - for standard input, joined by commas; gzip is unpacked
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
    pub(crate) fn resolve(&self) -> Outcome<(Sources, Option<Schema>)> {
        if let Some(surplus) = self.surplus.first() {
            let message = format!("Unexpected argument `{}`", surplus.display());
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
        Ok((Sources::resolve(&self.source)?, schema))
    }
}

#[derive(Default)]
pub(crate) struct Sources {
    pub(crate) uris: Vec<String>,
    pub(crate) local: Vec<LocalSource>,
}

impl Sources {
    fn resolve(argument: &OsStr) -> Outcome<Self> {
        let mut sources = Self::default();
        match argument.to_str() {
            // An object's name may hold commas, so only the next `gs://` ends it.
            Some(list) if list.starts_with(StorageUri::SCHEME) => {
                let paths = list[StorageUri::SCHEME.len()..].split(",gs://");
                sources.uris = paths.map(|path| format!("{}{path}", StorageUri::SCHEME)).collect();
            }
            Some(list) if list == "-" || !Path::new(list).exists() => {
                list.split(',').try_for_each(|item| sources.add(item))?;
            }
            _ => sources.add_files(argument.as_ref())?,
        }
        Ok(sources)
    }

    /// For commands that read the sources themselves.
    pub(crate) fn open(self, context: &Context) -> Outcome<Vec<Source>> {
        let mut sources = Vec::from_iter(self.local.iter().map(Source::from));
        for text in &self.uris {
            let (backend, uri) = (context.backend()?, text.parse::<StorageUri>()?);
            let mut objects = vec![uri.clone()];
            if let Some((prefix, _)) = uri.wildcard()? {
                let listed = backend.list_objects(&StorageUri::new(&uri.bucket, prefix), None)?;
                let matches = listed.items.iter().filter(|object| uri.matches(&object.name));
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
            _ if item.starts_with(StorageUri::SCHEME) => Err(Failure::usage(Error::unsupported(
                "Mixing local files and gs:// URIs in a load",
            ))),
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

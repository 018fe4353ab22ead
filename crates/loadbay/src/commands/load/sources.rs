//! The SOURCE argument: paths, globs, standard input or `gs://` URIs, joined by commas.

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::path::Path;

use loadbay_api::{LocalSource, StorageUri};
use loadbay_schema::Error;

use crate::args::expand_path;
use crate::failure::{Failure, Outcome};

#[derive(Default)]
pub(super) struct Sources {
    pub(super) uris: Vec<String>,
    pub(super) local: Vec<LocalSource>,
}

impl Sources {
    pub(super) fn resolve(argument: &OsStr) -> Outcome<Self> {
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

    fn add(&mut self, item: &str) -> Outcome {
        match item {
            "" => Err(Failure::usage("The list of sources has an empty entry")),
            "-" if self.local.contains(&LocalSource::Stdin) => {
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

//! Decides what is copied where. Every name is checked before the first byte moves.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use loadbay_api::{StorageUri, marks_folder};
use loadbay_schema::Error;
use walkdir::WalkDir;

use super::transfer::{Sink, Source, transfer};
use super::{as_folder, is_folder, parse_uri, require_objects};
use crate::args::{examples, expand_path, refuse_url};
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::interrupt;
use crate::output::{Cell, counted};
use crate::terminal::{self, with_progress};

#[derive(clap::Args)]
#[command(after_help = examples(&[
    "loadbay storage cp staff.csv gs://hr-files/",
    "loadbay storage cp -r exports gs://hr-files/2024/",
    "loadbay storage cp 'gs://hr-files/2024/*.csv' downloads/",
]))]
pub(crate) struct Cp {
    /// Paths, globs, gs:// URIs, or - for standard input
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    /// A path, a gs:// URI, or - for standard output; end a folder with /
    destination: String,
    /// Copy folders with everything in them
    #[arg(short, long)]
    recursive: bool,
}

struct Item {
    source: Source,
    /// Its name inside a destination folder, with `/` between folders. Standard input has none.
    name: Option<String>,
    /// Whether it came from a wildcard or a folder, so that there might have been more.
    is_one_of_many: bool,
}

impl Cp {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let started = Instant::now();
        let mut items = Vec::new();
        for source in &self.sources {
            self.add_items(context, source, &mut items)?;
        }
        let copies = self.plan(items)?;
        if self.destination == "-" {
            let progress = Default::default();
            return copies.iter().try_for_each(|(from, to)| transfer(context, from, to, &progress));
        }
        let mut copied = 0;
        let bytes = with_progress("Copying", |progress| -> Outcome<u64> {
            interrupt::watch(progress);
            progress.start(copies.iter().map(|(source, _)| source.size()).sum());
            for (from, to) in &copies {
                transfer(context, from, to, progress)?;
                copied += 1;
            }
            Ok(progress.done_bytes())
        });
        interrupt::conclude(|| {
            format!("Copied {copied} of {}.", counted(copies.len() as u64, "file"))
        });
        let bytes = bytes?;
        let (what, place) = match copies.as_slice() {
            [(source, sink)] => (source.to_string(), sink.to_string()),
            all => (counted(all.len() as u64, "file"), self.destination),
        };
        let (size, time) =
            (Cell::Bytes(bytes), Cell::Duration(started.elapsed().as_millis() as i64));
        terminal::done("Copied", format_args!("{what} ({size}) to {place} in {time}"));
        Ok(())
    }

    fn add_items(&self, context: &Context, source: &str, items: &mut Vec<Item>) -> Outcome {
        if source.starts_with(StorageUri::SCHEME) {
            return self.add_objects(context, &parse_uri(source)?, items);
        }
        if !self.destination.starts_with(StorageUri::SCHEME) {
            refuse_url(source).and(refuse_url(&self.destination))?;
            return Err(Failure::usage("The source or the destination must be a gs:// URI"));
        }
        if source == "-" {
            items.push(Item { source: Source::Stdin, name: None, is_one_of_many: false });
            return Ok(());
        }
        for path in expand_path(source.as_ref())? {
            if path.is_dir() && !self.recursive {
                return Err(Failure::new(format!("{} is a folder, not a file", path.display()))
                    .hint("`-r` copies a folder with everything in it"));
            }
            add_files(&path, Path::new(source), items)?;
        }
        Ok(())
    }

    fn add_objects(&self, context: &Context, uri: &StorageUri, items: &mut Vec<Item>) -> Outcome {
        // Names start at the last folder, or the one with the wildcard, as they do with `cp -r`.
        let fixed = match uri.object.split_once('*') {
            Some((prefix, _)) => prefix,
            None => uri.object.trim_end_matches('/'),
        };
        let name_start = fixed.rfind('/').map_or(0, |slash| slash + 1);
        for object in require_objects(context, uri, self.recursive)? {
            if !marks_folder(&object.name, object.size) {
                let name = Some(object.name[name_start..].to_owned());
                let is_one_of_many = object.name != uri.object;
                items.push(Item { source: Source::Object(object.into()), name, is_one_of_many });
            }
        }
        Ok(())
    }

    fn plan(&self, items: Vec<Item>) -> Outcome<Vec<(Source, Sink)>> {
        let are_many = items.len() > 1 || items.iter().any(|item| item.is_one_of_many);
        let mut taken = HashSet::new();
        let mut copies = Vec::new();
        for item in items {
            let sink = self.sink(&item, are_many)?;
            if !matches!(sink, Sink::Stdout) && !taken.insert(sink.to_string()) {
                return Err(Failure::new(format!(
                    "More than one source would be copied to {sink}"
                )));
            }
            copies.push((item.source, sink));
        }
        Ok(copies)
    }

    fn sink(&self, item: &Item, are_many: bool) -> Outcome<Sink> {
        let name = || {
            item.name.as_deref().ok_or_else(|| {
                Failure::usage("Standard input has no name to give the object")
                    .hint("name it in the destination, as in gs://BUCKET/data.csv")
            })
        };
        if self.destination == "-" {
            return Ok(Sink::Stdout);
        }
        if self.destination.starts_with(StorageUri::SCHEME) {
            let mut uri = parse_uri(&self.destination)?;
            if uri.object.contains('*') {
                return Err(Failure::usage(format!("The destination {uri} cannot hold a *")));
            }
            if are_many || is_folder(&uri) {
                uri = as_folder(&uri);
                uri.object.push_str(name()?);
            }
            return Ok(Sink::Object(uri));
        }
        refuse_url(&self.destination)?;
        let path = Path::new(&self.destination);
        if are_many || path.is_dir() || self.destination.ends_with(std::path::is_separator) {
            return path_inside(path, name()?).map(Sink::FileInFolder).map_err(|why| {
                Failure::new(format!("Cannot copy {} into {}: {why}", item.source, path.display()))
                    .hint("copy that object alone, to a file name of your choice")
            });
        }
        Ok(Sink::File(path.to_owned()))
    }
}

/// Adds the file at `root`, or every file under it. `typed` is the argument that led there.
fn add_files(root: &Path, typed: &Path, items: &mut Vec<Item>) -> Outcome {
    let base = root.file_name().and(root.parent()).unwrap_or(root);
    for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(|error| Failure::new(format!("Cannot copy: {error}")))?;
        if entry.file_type().is_dir() {
            continue;
        }
        let path = entry.into_path();
        let parts = path.strip_prefix(base).map_err(Error::internal)?.iter();
        let parts: Vec<_> =
            parts.map(|part| part.to_str()).collect::<Option<_>>().ok_or_else(|| {
                Failure::new(format!("Cannot copy {}: its name is not UTF-8", path.display()))
            })?;
        let (name, is_one_of_many) = (Some(parts.join("/")), path != typed);
        items.push(Item { source: Source::File(path), name, is_one_of_many });
    }
    Ok(())
}

/// An object's name is any text, so each part of it must prove to be a plain step down.
fn path_inside(folder: &Path, name: &str) -> Result<PathBuf, String> {
    let mut path = folder.to_owned();
    for (depth, part) in name.split('/').enumerate() {
        if !Path::new(part).components().eq([Component::Normal(part.as_ref())]) {
            return Err(format!("`{part}` in its name is not a file name"));
        }
        if depth > 0 && path.is_symlink() {
            return Err(format!("{} is a link, which may lead out of the folder", path.display()));
        }
        path.push(part);
    }
    Ok(path)
}

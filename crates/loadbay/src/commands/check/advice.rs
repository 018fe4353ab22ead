//! The advice as a command for a shell.

use std::ffi::OsStr;
use std::path::Path;

use loadbay_api::LocalSource;
use loadbay_client::without_secrets;
use loadbay_load::check::Advice;

use crate::args::Sources;
use crate::shell::{self, operand};

/// The sources, spelled for each command. Standard input cannot be read again, so it is `FILE`.
pub(super) struct Operands {
    /// One for each `bq load`, which takes many objects but only one local file.
    loads: Vec<String>,
    clean: String,
    /// What the names of new files start with.
    stem: String,
}

impl Operands {
    pub(super) fn new(argument: &OsStr, sources: &Sources) -> Self {
        let argument = if argument == "-" {
            "FILE".into()
        } else {
            without_secrets(&argument.to_string_lossy())
        };
        let local = sources.local.iter().map(|source| match source {
            LocalSource::File(path) => operand(&path.to_string_lossy()),
            LocalSource::Stdin | LocalSource::Stream(_) => "FILE".into(),
        });
        let objects = (!sources.uris.is_empty()).then(|| operand(&argument));
        let loads = Vec::from_iter(local.chain(objects));
        let name = Path::new(argument.trim_end_matches(".gz")).file_stem().and_then(OsStr::to_str);
        let stem =
            name.filter(|_| loads.len() == 1 && !argument.contains(['*', ','])).unwrap_or("data");
        Self { loads, clean: operand(&argument), stem: stem.into() }
    }
}

pub(super) fn command(advice: &Advice, operands: &Operands) -> String {
    match advice {
        Advice::Load { config, .. } => shell::bq_load(config, &operands.loads, None),
        Advice::Clean { config, split, .. } => {
            let named = |ending: &str| operand(&format!("{}.{ending}", operands.stem));
            let mut words = shell::flags(config);
            words.extend(split.then(|| "--max_size=4GB".into()));
            shell::with_schema(config, |schema| {
                words.extend([operands.clean.clone()].into_iter().chain(schema));
                let (out, schema_out) = (named("clean.csv"), named("clean.json"));
                format!("loadbay clean {} -o {out} --schema_out={schema_out}", words.join(" "))
            })
        }
    }
}

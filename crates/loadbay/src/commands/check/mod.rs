mod advice;
mod json;
mod pretty;
mod wording;

use std::path::PathBuf;

use loadbay_api::LoadConfig;
use loadbay_load::RejectsFile;
use loadbay_load::check::{self, Details, Finding, Verdict};
use loadbay_schema::{Schema, TableRef};

use self::advice::Operands;
use crate::args::{ReadFlags, SourceArgs, examples};
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::interrupt;
use crate::output::{Format, counted};
use crate::terminal::{self, with_progress};

#[derive(clap::Args)]
#[command(after_help = examples(&[
    "loadbay check export.csv",
    "loadbay check --skip_leading_rows=1 staff.csv id:INTEGER,name:STRING,hired:DATE",
    "loadbay check --rejects=bad.csv 'gs://hr-files/2024/*.csv.gz' schema.json",
    "loadbay check --format=json - < export.csv",
]))]
pub(crate) struct Check {
    #[command(flatten)]
    source: SourceArgs,
    /// Write every row that BigQuery would refuse to this file, with its line and cause
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    #[command(flatten)]
    flags: ReadFlags,
}

impl Check {
    pub(super) fn run(self, context: &Context) -> Outcome {
        if context.format == Format::Csv {
            return Err(Failure::usage("`check` prints no CSV")
                .hint("`--format=json` lists every finding, and `--rejects FILE` writes the bad rows as CSV"));
        }
        let (sources, schema) = self.source.resolve(context)?;
        let destination_table = TableRef::parse("DATASET.TABLE", &context.project_id)?;
        let config = LoadConfig { destination_table, schema, ..self.flags.into_config() };
        let check = check::Check::plan(&config)?;
        let operands = Operands::new(&self.source.source, &sources);
        let sources = sources.open(context)?;
        let rejects = self.rejects.as_deref().map(|path| RejectsFile::create(path, &sources));
        let mut rejects = rejects.transpose()?;

        let is_json = context.format == Format::Json;
        let mut json = json::Writer::new();
        let mut list = |finding: &Finding, schema: Option<&Schema>| json.add(finding, schema);
        let details = Details { findings: is_json.then_some(&mut list), rejects: rejects.as_mut() };
        let report = with_progress("Checking", |progress| {
            interrupt::watch(progress);
            check.run(&sources, details, progress)
        });
        interrupt::conclude(|| "There is no verdict, and no file was written.");
        let report = report?;
        rejects.map(RejectsFile::commit).transpose()?;

        let printed = if is_json {
            json.finish(&report, &operands)
        } else {
            pretty::print(&report, &config, &operands)
        };
        if let Some(path) = &self.rejects {
            let rows = counted(report.bad_rows, "bad row");
            terminal::done("Wrote", format_args!("{rows} to {}", path.display()));
        }
        // The verdict outranks a closed pipe.
        match printed {
            Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
                Err(Failure::output(cause))
            }
            _ if report.verdict == Verdict::Loads => Ok(()),
            _ => Err(Failure::reported()),
        }
    }
}

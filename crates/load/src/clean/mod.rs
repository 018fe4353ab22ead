//! Rewrites sources as files that BigQuery loads, by the rules of a load that repairs.

mod csv;
mod parts;
mod repairs;

use std::io::Write;
use std::path::{Path, PathBuf};

use loadbay_api::{LoadConfig, LoadReport, Progress};
use loadbay_csv::repair::Rows;
use loadbay_csv::{ColumnPlan, Layout};
use loadbay_schema::{Error, Field, Result, Schema, Type};

use self::csv::CsvOutput;
use self::parts::Parts;
pub(crate) use self::repairs::about_repair;
use crate::columns::ColumnSet;
use crate::pass::{self, Discard, Sink};
use crate::reading::Reading;
use crate::source::Sources;
use crate::staged::StagedFile;
use crate::tally::Tally;
use crate::writer::TableWriter;
use crate::{Load, RejectsFile, Source, notices, options};

/// What to write, and where.
pub struct Cleaning<'a> {
    pub output: Output<'a>,
    /// An ASCII character; a comma unless given.
    pub delimiter: Option<u8>,
    /// Split the output into numbered files of at most this many bytes.
    pub max_bytes: Option<u64>,
    /// Make every column a STRING, so that no value is rewritten.
    pub all_strings: bool,
    /// Without this, rejected records go beside an output file, if there are any.
    pub rejects: Option<&'a Path>,
    pub schema_file: Option<&'a Path>,
}

pub enum Output<'a> {
    /// CSV, unless its name ends in `.gz` or `.parquet`.
    File(&'a Path),
    Stream(&'a mut (dyn Write + Send)),
}

#[derive(Debug)]
pub struct Cleaned {
    /// The schema and options with which BigQuery loads the output.
    pub load: LoadConfig,
    /// In the order of the rows. Empty for a stream.
    pub files: Vec<PathBuf>,
    pub rows: u64,
    /// Where the report's bad records are.
    pub rejects: Option<PathBuf>,
    pub report: LoadReport,
}

/// The output of one pass, which has yet to take its name.
struct Draft {
    files: Vec<StagedFile>,
    rows: u64,
    load: LoadConfig,
    notices: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Csv,
    Gzip,
    Parquet,
}

impl Cleaning<'_> {
    /// Reads `sources` as a load of `config` with repairs would. No number of bad records fails it.
    pub fn run(
        mut self,
        config: &LoadConfig,
        sources: &[Source],
        progress: &Progress,
    ) -> Result<Cleaned> {
        let format = self.format()?;
        let rejects = self.rejects.map(Path::to_owned).or_else(|| self.default_rejects());
        self.check_names(rejects.as_deref())?;
        let schema_file = self.schema_file.map(|path| StagedFile::create(path, sources));
        let schema_file = schema_file.transpose()?;

        let mut config = config.clone();
        (config.loadbay.detect, config.loadbay.repair) = (Some(true), Some(true));
        let mut load = Load::plan(&config, None, false)?;
        (load.all_strings, load.options.marks_respelled) = (self.all_strings, true);
        let spool_folder = (!self.all_strings).then(std::env::temp_dir);
        let opened = Sources::new(sources, options::encoding(&config)?, spool_folder);
        let mut reading = Reading::inspecting(&load, opened, |input| {
            if load.schema().is_none() && input.peek(1)?.is_empty() {
                return Err(input.error("The file is empty."));
            }
            Ok(())
        })?;
        let header = header(&reading);
        if matches!(self.output, Output::Stream(_)) && reading.columns.is_guess() {
            // What has been written to a stream cannot be taken back.
            let mut tally = Tally::new(u64::MAX, None);
            pass::run(&mut reading, &mut tally, progress, || Ok(Discard), Ok)?;
        }

        let (mut tally, draft) = loop {
            let file = rejects.as_deref().map(|path| RejectsFile::create(path, sources));
            let mut tally = Tally::new(u64::MAX, file.transpose()?);
            let draft = match (&mut self.output, format) {
                (Output::File(path), Format::Parquet) => {
                    write_parquet(&mut reading, &mut tally, progress, path)?
                }
                (output, _) => {
                    let parts = Parts::new(output, sources, format == Format::Gzip, self.max_bytes);
                    let delimiter = self.delimiter.unwrap_or(b',');
                    CsvOutput::new(&reading.columns.schema(), header.as_deref(), delimiter, parts)?
                        .write(&mut reading, &mut tally, progress)?
                }
            };
            if let Some(draft) = draft {
                break (tally, draft);
            }
        };

        let (schema, rejects_file) = (reading.columns.schema(), tally.take_rejects());
        let about_columns =
            (!self.all_strings).then(|| notices::about_columns(&load, &reading.columns));
        let mut report = tally.into_report(about_columns.unwrap_or_default(), &schema);
        report.notices.extend(draft.notices);
        // One left by an earlier run would pass for this run's.
        let is_wanted =
            |path: &PathBuf| self.rejects.is_some() || report.bad_records > 0 || path.exists();
        let rejects = rejects.filter(is_wanted);
        rejects_file.filter(|_| rejects.is_some()).map(RejectsFile::commit).transpose()?;
        schema_file.map(|file| write_schema(file, &schema)).transpose()?;
        if let (Output::File(path), Some(_)) = (&self.output, self.max_bytes) {
            let next = parts::numbered(path, draft.files.len() + 1);
            report.notices.extend(next.exists().then(|| {
                format!(
                    "{} and any later parts are from an earlier run. Do not load them with these.",
                    next.display()
                )
            }));
        }
        let files = draft.files.iter().map(|file| file.path().to_owned()).collect();
        draft.files.into_iter().try_for_each(StagedFile::commit)?;
        let load = LoadConfig { schema: Some(schema), ..draft.load };
        Ok(Cleaned { load, files, rows: draft.rows, rejects, report })
    }

    fn path(&self) -> Option<&Path> {
        if let Output::File(path) = self.output { Some(path) } else { None }
    }

    fn format(&self) -> Result<Format> {
        let extension = self.path().and_then(Path::extension).unwrap_or_default();
        let format = match extension.to_ascii_lowercase().to_str() {
            Some("gz") => Format::Gzip,
            Some("parquet") => Format::Parquet,
            Some(other @ ("zip" | "zst" | "bz2" | "xz" | "json" | "jsonl" | "avro" | "xlsx")) => {
                return Err(Error::unsupported(format_args!("Writing a .{other} file")));
            }
            _ => Format::Csv,
        };
        let refused = match (format, self.delimiter, self.max_bytes) {
            (Format::Parquet, Some(_), _) => "A delimiter in Parquet output",
            (Format::Parquet, _, Some(_)) => "Splitting Parquet output",
            (_, _, Some(_)) if self.path().is_none() => "Splitting standard output",
            (_, Some(0 | b'"' | b'\n' | b'\r' | 0x80..), _) => "This output delimiter",
            _ => return Ok(format),
        };
        Err(Error::unsupported(refused))
    }

    fn default_rejects(&self) -> Option<PathBuf> {
        let path = self.path().filter(|path| path.is_file() || !path.exists())?;
        let mut name = parts::split_name(path).0;
        name.push(".rejects.csv");
        Some(path.with_file_name(name))
    }

    fn check_names(&self, rejects: Option<&Path>) -> Result<()> {
        let paths = [self.path(), rejects, self.schema_file].into_iter().flatten();
        let mut taken = Vec::new();
        for (path, place) in paths.filter_map(|path| Some((path, StagedFile::place(path)?))) {
            if taken.contains(&place) {
                return Err(Error::invalid(format!(
                    "{} is named twice. The output, the rejects and the schema each need a file.",
                    path.display()
                )));
            }
            taken.push(place);
        }
        Ok(())
    }
}

impl ColumnSet {
    pub(crate) fn make_text(&mut self) {
        for plan in &mut self.plans {
            let Field { name, mode, description, .. } = plan.field.clone();
            let field = Field { mode, description, ..Field::new(name, Type::String) };
            *plan = ColumnPlan::declared(&field);
        }
    }
}

/// The first file's header as written. Where that does not line up with a given schema, the
/// schema's names.
fn header(reading: &Reading<'_>) -> Option<Vec<String>> {
    let has_schema = reading.load.schema().is_some();
    reading.with_sampled(|_, shape| {
        if shape.header.is_none() && !(has_schema && shape.skipped.is_some()) {
            return None;
        }
        let cells = shape.header.as_deref().filter(|_| !(has_schema && shape.by_name));
        let name = |(column, plan): (usize, &ColumnPlan)| {
            cells.and_then(|cells| cells.get(column)).unwrap_or(&plan.field.name).clone()
        };
        Some(reading.columns.plans.iter().enumerate().map(name).collect())
    })
}

fn write_parquet(
    reading: &mut Reading<'_>,
    tally: &mut Tally,
    progress: &Progress,
    path: &Path,
) -> Result<Option<Draft>> {
    let mut file = StagedFile::create(path, reading.sources.list())?;
    let (temporary, schema) = (file.vacate()?, reading.columns.schema());
    let new_file = || temporary.clone();
    let new_sink = || TableWriter::new(&schema, &new_file)?.in_one_file().map(InOrder);
    let Some(sinks) = pass::run(reading, tally, progress, new_sink, Ok)? else { return Ok(None) };
    let rows = sinks.into_iter().flat_map(|sink| sink.0.into_files()).map(|file| file.rows).sum();
    let load = LoadConfig { source_format: Some("PARQUET".into()), ..LoadConfig::default() };
    Ok(Some(Draft { files: vec![file], rows, load, notices: Vec::new() }))
}

fn write_schema(mut file: StagedFile, schema: &Schema) -> Result<()> {
    let json = serde_json::to_string_pretty(&schema.fields).map_err(Error::internal)?;
    file.write((json + "\n").as_bytes())?;
    file.commit()
}

/// Keeps the order of the rows by taking them all on one thread.
struct InOrder<'a>(TableWriter<'a>);

impl Sink for InOrder<'_> {
    type Piece = ();
    const MAX_THREADS: usize = 1;

    fn write(&mut self, layout: &Layout, rows: &Rows<'_>) -> Result<()> {
        Sink::write(&mut self.0, layout, rows)
    }

    fn finish(&mut self) -> Result<()> {
        self.0.finish()
    }
}

#[cfg(test)]
mod tests;

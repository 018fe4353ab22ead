//! Picks the reader for a load's source format, and refuses the options of other formats.

use std::path::{Path, PathBuf};

use loadbay_api::{
    ColumnMatch, LoadConfig, LoadExtension, LoadReport, LoadStatistics, MapTargetType, Progress,
    WriteDisposition,
};
use loadbay_schema::{Arrangement, Error, ExpiredKeys, Result, Schema, StoredFile};

use crate::columnar::ColumnarLoad;
use crate::hive::HiveLoad;
use crate::json::JsonLoad;
use crate::stream::{FileRows, Receiver};
use crate::{Load, Loaded, Outcome, Source};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceFormat {
    Csv,
    Json,
    Parquet,
    Avro,
    Orc,
}

impl SourceFormat {
    const ALL: [Self; 5] = [Self::Csv, Self::Json, Self::Parquet, Self::Avro, Self::Orc];

    /// The value of `sourceFormat`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Csv => "CSV",
            Self::Json => "NEWLINE_DELIMITED_JSON",
            Self::Parquet => "PARQUET",
            Self::Avro => "AVRO",
            Self::Orc => "ORC",
        }
    }

    pub fn of(config: &LoadConfig) -> Result<Self> {
        let name = config.source_format.as_deref().unwrap_or("CSV");
        let found = Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            Error::invalid(format!(
                "The source format {name} is not supported. Use one of {known}."
            ))
        })
    }

    /// What a file's extension suggests.
    pub fn of_file(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        match name.trim_end_matches(".gz").rsplit_once('.').map(|(_, extension)| extension) {
            Some("json" | "jsonl" | "ndjson") => Self::Json,
            Some("parquet") => Self::Parquet,
            Some("avro") => Self::Avro,
            Some("orc") => Self::Orc,
            _ => Self::Csv,
        }
    }

    /// Clients send some options whatever the format, so one that has its default value passes.
    fn refuse_foreign_options(self, config: &LoadConfig) -> Result<()> {
        let is_on = |flag: Option<bool>| flag == Some(true);
        let differs = |text: &Option<String>, usual| {
            text.as_ref().is_some_and(|it| !it.eq_ignore_ascii_case(usual))
        };
        let LoadExtension { decimal_separator, date_order, conversion_rules, .. } = config.loadbay;
        let parquet = config.parquet_options.unwrap_or_default();
        let csv = [
            ("skip_leading_rows", config.skip_leading_rows > Some(0)),
            ("field_delimiter", differs(&config.field_delimiter, ",")),
            ("quote", differs(&config.quote, "\"")),
            ("allow_quoted_newlines", is_on(config.allow_quoted_newlines)),
            ("allow_jagged_rows", is_on(config.allow_jagged_rows)),
            ("null_marker", differs(&config.null_marker, "")),
            ("null_markers", config.null_markers.as_ref().is_some_and(|all| !all.is_empty())),
            ("preserve_ascii_control_characters", is_on(config.preserve_ascii_control_characters)),
            ("source_column_match", config.source_column_match == Some(ColumnMatch::Position)),
            ("decimal_separator", decimal_separator.is_some()),
            ("date_order", date_order.is_some()),
            ("on_fraction, on_not_a_number or on_key_out_of_range", conversion_rules.is_some()),
            ("on_missing_column", config.loadbay.on_missing_column.is_some()),
            ("repair", is_on(config.loadbay.repair)),
            ("replace_fffd", config.loadbay.replace_fffd.is_some()),
        ];
        let text = [
            ("max_bad_records", config.max_bad_records > Some(0)),
            ("encoding", differs(&config.encoding, "UTF-8")),
            ("time_zone", config.time_zone.is_some()),
            ("date_format", config.date_format.is_some()),
            ("datetime_format", config.datetime_format.is_some()),
            ("time_format", config.time_format.is_some()),
            ("timestamp_format", config.timestamp_format.is_some()),
        ];
        let parquet = [
            ("parquet_enum_as_string", is_on(parquet.enum_as_string)),
            ("parquet_enable_list_inference", is_on(parquet.enable_list_inference)),
            (
                "parquet_map_target_type",
                parquet.map_target_type == Some(MapTargetType::ArrayOfStruct),
            ),
        ];
        let avro = [("use_avro_logical_types", is_on(config.use_avro_logical_types))];
        let typed = [("decimal_target_types", !config.decimal_target_types.is_empty())];
        let groups: [(&[Self], &[_]); 5] = [
            (&[Self::Csv], &csv),
            (&[Self::Csv, Self::Json], &text),
            (&[Self::Parquet], &parquet),
            (&[Self::Avro], &avro),
            (&[Self::Parquet, Self::Avro, Self::Orc], &typed),
        ];
        let foreign = groups.into_iter().filter(|(formats, _)| !formats.contains(&self));
        match foreign.flat_map(|(_, options)| options).find(|(_, is_given)| *is_given) {
            Some((option, _)) => Err(self.refuse(option)),
            None => Ok(()),
        }
    }

    fn refuse(self, option: &str) -> Error {
        Error::unsupported(format_args!("With the source format {}, {option}", self.name()))
    }
}

/// A load of any format whose options have been checked.
#[derive(Debug)]
pub struct LoadPlan(Reader);

#[derive(Debug)]
enum Reader {
    Csv(Box<Load>),
    Json(Box<JsonLoad>),
    Columnar(Box<ColumnarLoad>),
    Hive(Box<HiveLoad>),
}

/// What a reader needs to run, besides its plan.
pub(crate) struct Run<'a> {
    pub(crate) sources: &'a [Source],
    pub(crate) new_file: &'a (dyn Fn() -> PathBuf + Sync),
    pub(crate) progress: &'a Progress,
    /// If there is one, it gets the rows, and no file is written.
    pub(crate) receiver: Option<Receiver<'a>>,
}

impl LoadPlan {
    /// Like [`Load::plan`], which is for CSV alone.
    pub fn new(config: &LoadConfig, table: Option<&Schema>, exact: bool) -> Result<Self> {
        if let Some(options) = &config.hive_partitioning_options {
            return Ok(Self(Reader::Hive(HiveLoad::plan(config, options, table, exact)?.into())));
        }
        let format = SourceFormat::of(config)?;
        format.refuse_foreign_options(config)?;
        Ok(Self(match format {
            SourceFormat::Csv => Reader::Csv(Load::plan(config, table, exact)?.into()),
            SourceFormat::Json => Reader::Json(JsonLoad::plan(config, table, exact)?.into()),
            _ => {
                let replaces = config.write_disposition == Some(WriteDisposition::WriteTruncate);
                let table = table.filter(|_| !replaces);
                Reader::Columnar(ColumnarLoad::plan(format, config, table, exact)?.into())
            }
        }))
    }

    /// Makes a row with one of `keys` a bad record, in the formats that have bad records.
    pub fn refuse_expired(&mut self, keys: Option<ExpiredKeys>) {
        match &mut self.0 {
            Reader::Csv(load) => load.options.expired = keys,
            Reader::Json(load) => load.options.expired = keys,
            Reader::Columnar(_) => {}
            Reader::Hive(load) => load.expired = keys,
        }
    }

    /// Tells the load how its table arranges rows, so that it may sort them as it reads them.
    pub fn arrange_as(&mut self, arrangement: Arrangement) {
        if let Reader::Csv(load) = &mut self.0 {
            load.arrangement = arrangement;
        }
    }

    /// How the files are arranged already, if their rows turn out to have `schema`.
    pub fn arrangement_of(&self, schema: &Schema) -> Option<&Arrangement> {
        self.csv()?.arrangement_of(schema)
    }

    /// The schema of the rows, when it is known before they are read.
    pub fn schema(&self) -> Option<&Schema> {
        match &self.0 {
            Reader::Csv(load) => load.schema(),
            Reader::Json(load) => load.schema(),
            Reader::Columnar(load) => load.schema(),
            Reader::Hive(_) => None,
        }
    }

    pub(crate) fn csv(&self) -> Option<&Load> {
        if let Reader::Csv(load) = &self.0 { Some(load) } else { None }
    }

    /// Writes and flushes Parquet files at the paths that `new_file` hands out. The caller
    /// flushes their folder, and deletes those that it does not commit. Bad records go to
    /// `rejects`, whether or not they fail the load. Only a CSV load takes `rejects`.
    pub fn run(
        &self,
        sources: &[Source],
        rejects: Option<&Path>,
        new_file: &(dyn Fn() -> PathBuf + Sync),
        progress: &Progress,
    ) -> Outcome {
        self.run_with(&Run { sources, new_file, progress, receiver: None }, rejects)
    }

    /// Reads the sources as [`Self::run`] does, but keeps nothing except the bad records.
    pub fn write_rejects(&self, sources: &[Source], to: &Path, progress: &Progress) -> Result<()> {
        let receiver = Some(&(|_: FileRows<'_>| Ok(())) as Receiver<'_>);
        let run = Run { sources, new_file: &PathBuf::new, progress, receiver };
        let Outcome { result, .. } = self.run_with(&run, Some(to));
        // The file appears once every row has been read, even if too many were bad.
        if to.exists() { Ok(()) } else { result.map(drop) }
    }

    pub(crate) fn run_with(&self, run: &Run<'_>, rejects: Option<&Path>) -> Outcome {
        let (mut report, mut further_error) = (LoadReport::default(), None);
        let result = match (&self.0, rejects) {
            (Reader::Csv(load), _) if let Some(receiver) = run.receiver => load
                .settled_reading(run)
                .and_then(|reading| reading.deliver(run, receiver, rejects, &mut report))
                .map(|schema| (schema, Vec::new())),
            (Reader::Csv(load), _) => load.write_files(run, rejects, &mut report),
            (Reader::Hive(load), _) => load.run(run, rejects, &mut report),
            (Reader::Json(_), Some(_)) => Err(SourceFormat::Json.refuse("a rejects file")),
            (Reader::Columnar(load), Some(_)) => Err(load.format.refuse("a rejects file")),
            (Reader::Json(load), None) => load.run(run, &mut report, &mut further_error),
            (Reader::Columnar(load), None) => load.run(run, &mut report.notices),
        };
        let result = result.map(|(schema, files)| run.loaded(schema, files, report.bad_records));
        Outcome { result, report, further_error }
    }
}

impl Run<'_> {
    /// Where to keep a copy of a stream.
    pub(crate) fn spool_folder(&self) -> Option<PathBuf> {
        (self.new_file)().parent().map(Path::to_owned)
    }

    pub(crate) fn loaded(
        &self,
        schema: Schema,
        files: Vec<StoredFile>,
        bad_records: u64,
    ) -> Loaded {
        let columns = files.iter().flat_map(|file| &file.columns);
        let statistics = LoadStatistics {
            input_files: self.sources.len() as u64,
            input_file_bytes: self.progress.done_bytes(),
            output_rows: files.iter().map(|file| file.rows).sum(),
            output_bytes: columns.map(|column| column.logical_bytes).sum(),
            bad_records,
        };
        Loaded { schema, files, statistics }
    }
}

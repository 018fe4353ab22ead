//! External tables: a load's readers, run for a query.

use std::collections::BTreeSet;
use std::iter::zip;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, StringViewArray};
use loadbay_api::{ColumnSpelling, Detected, ExternalConfig, LoadConfig, LoadReport, Progress};
use loadbay_schema::text::Spelling;
use loadbay_schema::{Error, Field, Result, Schema, TableRef, Type};

use crate::format::Run;
use crate::hive::{Hive, Keys};
use crate::reading::Reading;
use crate::stream::{FileRows, Receiver};
use crate::{LoadPlan, Source, SourceFormat};

const FILE_NAME: &str = "_FILE_NAME";

/// The files of an external table, and how to read them.
#[derive(Debug)]
pub struct ExternalFiles {
    table: TableRef,
    plan: LoadPlan,
    detected: Option<Detected>,
    /// The columns that the files themselves hold.
    own: Schema,
    /// The partition keys, and then `_FILE_NAME`.
    keys: Keys,
}

/// Where a column's values come from.
#[derive(Clone, Copy)]
enum Origin {
    Own(usize),
    Key(usize),
}

impl ExternalFiles {
    /// Checks a definition and completes it. Returns the table's schema. `sources` is called only
    /// if something has to be detected, and no bad row fails this.
    pub fn define(
        table: &TableRef,
        config: &mut ExternalConfig,
        given: Option<Schema>,
        exact: bool,
        sources: impl FnOnce() -> Result<Vec<Source>>,
    ) -> Result<Schema> {
        let hive = config.hive_partitioning_options.as_ref().map(|it| Hive::new(it, exact));
        let (hive, mut load) = (hive.transpose()?, as_load(table, config)?);
        load.schema = given.clone();
        let plan = LoadPlan::new(&load, None, exact)?;
        let sources = if given.is_none() || hive.is_some() { sources()? } else { Vec::new() };
        let keys = find_keys(hive, &sources, given.as_ref())?;
        if let Some(options) = &mut config.hive_partitioning_options {
            options.fields = keys.fields.iter().map(|key| key.name.clone()).collect();
        }
        if let Some(given) = given {
            return keys.append_to(&keys.remove_from(&given));
        }
        let (own, detected) = detect(&plan, &sources).map_err(|error| in_table(table, error))?;
        let is_json = SourceFormat::of(&load)? == SourceFormat::Json;
        let of_json = || Detected { detected_schema: true, ..Detected::default() };
        config.loadbay = detected.or(is_json.then(of_json));
        keys.append_to(&own)
    }

    /// `config` and `schema` are as [`Self::define`] left them.
    pub fn open(
        table: &TableRef,
        config: &ExternalConfig,
        schema: &Schema,
        exact: bool,
        sources: &[Source],
    ) -> Result<Self> {
        let options = config.hive_partitioning_options.as_ref();
        let hive = options.map(|options| Hive::new(options, exact)).transpose()?;
        let mut keys = find_keys(hive, sources, Some(schema))?;
        let found = Vec::from_iter(keys.fields.iter().map(|key| key.name.clone()));
        if let Some(options) = options.filter(|options| options.fields != found) {
            let (found, expected) = (found.join(", "), options.fields.join(", "));
            return Err(Error::invalid(format!(
                "The files of {table} have the partition keys ({found}) in place of ({expected})."
            )));
        }
        let (own, mut load) = (keys.remove_from(schema), as_load(table, config)?);
        let detected = config.loadbay.clone().filter(|it| it.detected_schema);
        match detected {
            // As in an append, the columns stay, and a key finds the one that was made from it.
            Some(_) if SourceFormat::of(&load)? == SourceFormat::Json => {
                (load.autodetect, load.loadbay.detect) = (None, Some(true));
            }
            Some(_) => (load.autodetect, load.loadbay.detect) = (Some(true), Some(true)),
            None => load.schema = Some(own.clone()),
        }
        let plan = LoadPlan::new(&load, Some(&own), exact)?;
        keys.fields.push(Field::new(FILE_NAME, Type::String));
        keys.values.push(Arc::new(StringViewArray::from_iter(sources.iter().map(Source::name))));
        Ok(Self { table: table.clone(), plan, detected, own, keys })
    }

    /// The columns that have one value for each file, with those values in the sources' order.
    pub fn constants(&self) -> impl Iterator<Item = (&Field, &ArrayRef)> {
        zip(&self.keys.fields, &self.keys.values)
    }

    /// Reads some of the sources on all cores. `emit` gets the arrays of `columns` and how many
    /// rows they have, in no particular order. An error from it ends the reading.
    pub fn read(
        &self,
        sources: &[Source],
        columns: &[Field],
        emit: &(dyn Fn(Vec<ArrayRef>, usize) -> Result<()> + Sync),
    ) -> Result<()> {
        let origin = |column: &Field| {
            let own = || self.own.position(&column.name).map(Origin::Own);
            let origin = self.keys.position(column).map(Origin::Key).or_else(own);
            origin.ok_or_else(|| Error::internal(format_args!("no column {}", column.name)))
        };
        let origins = columns.iter().map(origin).collect::<Result<Vec<_>>>()?;
        let needed = self.needed(&origins);
        let receiver = |FileRows { file, columns, rows, .. }: FileRows<'_>| {
            let arrays = origins.iter().map(|origin| match *origin {
                Origin::Own(own) => {
                    Ok(Arc::clone(&columns[needed.partition_point(|&it| it < own)]))
                }
                Origin::Key(key) => self.keys.repeat(key, file, rows),
            });
            emit(arrays.collect::<Result<_>>()?, rows)
        };
        let mut report = LoadReport::default();
        self.run(sources, &needed, &receiver, &mut report).map_err(|error| {
            // The summary of too many bad rows gives way to the row that was one too many.
            let is_summary = error.message.contains("encountered too many errors");
            let allowed = usize::try_from(self.max_bad_records()).unwrap_or(usize::MAX);
            let row = report.row_errors.get(allowed).filter(|_| is_summary);
            in_table(&self.table, row.map_or(error, |row| row.to_job_error()))
        })
    }

    fn max_bad_records(&self) -> u64 {
        self.plan.csv().and_then(|load| load.config.max_bad_records).unwrap_or(0)
    }

    /// The own columns to convert, in order. Where bad rows are skipped that is all of them, so
    /// that every query sees the same rows.
    fn needed(&self, origins: &[Origin]) -> Vec<usize> {
        let mut is_needed =
            vec![self.plan.csv().is_none() || self.max_bad_records() > 0; self.own.fields.len()];
        for origin in origins {
            if let Origin::Own(own) = *origin {
                is_needed[own] = true;
            }
        }
        (0..is_needed.len()).filter(|&own| is_needed[own]).collect()
    }

    fn run(
        &self,
        sources: &[Source],
        needed: &[usize],
        receiver: Receiver<'_>,
        report: &mut LoadReport,
    ) -> Result<()> {
        if sources.is_empty() {
            return Ok(());
        }
        let progress = &Progress::default();
        let run = Run { sources, new_file: &PathBuf::new, progress, receiver: Some(receiver) };
        let Some(load) = self.plan.csv() else {
            let outcome = self.plan.run_with(&run, None);
            *report = outcome.report;
            return outcome.result.map(drop);
        };
        let mut reading = load.start_reading(&run)?;
        self.restore(&mut reading)?;
        reading.columns.needed = Some(needed.to_vec());
        reading.deliver(&run, receiver, None, report).map(drop)
    }

    /// Puts what was detected for the table in place of what its present files suggest.
    fn restore(&self, reading: &mut Reading<'_>) -> Result<()> {
        let Some(detected) = &self.detected else { return Ok(()) };
        let plans = &mut reading.columns.plans;
        if plans.len() != self.own.fields.len() {
            let names = Vec::from_iter(plans.iter().map(|plan| &*plan.field.name)).join(", ");
            return Err(Error::invalid(format!(
                "The files of {} no longer have just the table's columns. Together they have: {names}",
                self.table
            )));
        }
        for (plan, field) in zip(plans, &self.own.fields) {
            let stored = detected.spellings.iter().find(|it| it.column == field.name);
            let stored =
                stored.map(|it| Spelling { mark: it.decimal_separator, order: it.date_order });
            plan.spelling = stored;
            plan.field = field.clone();
        }
        reading.columns.settle();
        if reading.load.config.field_delimiter.is_none() {
            reading.allowed_delimiters.clone_from(&detected.delimiters);
        }
        Ok(())
    }
}

fn find_keys(hive: Option<Hive>, sources: &[Source], known: Option<&Schema>) -> Result<Keys> {
    hive.map_or_else(|| Ok(Keys::without_columns(sources)), |hive| hive.keys(sources, known))
}

fn detect(plan: &LoadPlan, sources: &[Source]) -> Result<(Schema, Option<Detected>)> {
    // The other readers know their columns by the time they have rows.
    let found = OnceLock::new();
    let stop = |rows: FileRows<'_>| {
        found.get_or_init(|| rows.schema.clone());
        Err(Error::cancelled())
    };
    let progress = &Progress::default();
    let run = Run { sources, new_file: &PathBuf::new, progress, receiver: Some(&stop) };
    let Some(load) = plan.csv() else {
        let ended = plan.run_with(&run, None).result.map(|loaded| loaded.schema);
        return Ok((found.get().cloned().map_or(ended, Ok)?, None));
    };
    let reading = load.settled_reading(&run)?;
    let (delimiters, columns) = (delimiters(&reading)?, reading.columns);
    let spellings = columns.plans.iter().filter_map(|plan| {
        let Spelling { mark, order } = plan.spelling.filter(|_| plan.field.ty != Type::String)?;
        let column = plan.field.name.clone();
        Some(ColumnSpelling { column, decimal_separator: mark, date_order: order })
    });
    let detected = Detected { detected_schema: true, spellings: spellings.collect(), delimiters };
    Ok((columns.schema(), Some(detected)))
}

/// Those that the files have, or else the comma.
fn delimiters(reading: &Reading<'_>) -> Result<Vec<char>> {
    let mut found = BTreeSet::new();
    for index in 0..reading.file_count() {
        let (_, shape) = reading.open_at_rows(index)?;
        found.extend(shape.evident_delimiter());
    }
    Ok(if found.is_empty() { vec![','] } else { Vec::from_iter(found) })
}

fn in_table(table: &TableRef, error: Error) -> Error {
    let TableRef { project_id, dataset_id, table_id } = table;
    let subject = format!("Error while reading table: {project_id}.{dataset_id}.{table_id},");
    Error { message: error.message.replacen("Error while reading data,", &subject, 1), ..error }
}

/// The load that reads the same files in the same way, without its schema and its Hive options.
fn as_load(table: &TableRef, config: &ExternalConfig) -> Result<LoadConfig> {
    let is_known = |name: &&String| ["GZIP", "NONE"].iter().any(|it| it.eq_ignore_ascii_case(name));
    if let Some(name) = config.compression.as_ref().filter(|name| !is_known(name)) {
        return Err(Error::unsupported(format_args!("The compression {name}")));
    }
    let (config, csv) = (config.clone(), config.csv_options.clone().unwrap_or_default());
    let mut load = LoadConfig {
        destination_table: table.clone(),
        source_format: config.source_format,
        autodetect: config.autodetect,
        max_bad_records: config.max_bad_records,
        ignore_unknown_values: config.ignore_unknown_values,
        skip_leading_rows: csv.skip_leading_rows,
        field_delimiter: csv.field_delimiter,
        quote: csv.quote,
        allow_quoted_newlines: csv.allow_quoted_newlines,
        allow_jagged_rows: csv.allow_jagged_rows,
        encoding: csv.encoding.or(config.json_options.and_then(|json| json.encoding)),
        preserve_ascii_control_characters: csv.preserve_ascii_control_characters,
        null_marker: csv.null_marker,
        null_markers: csv.null_markers,
        source_column_match: csv.source_column_match,
        use_avro_logical_types: config.avro_options.and_then(|avro| avro.use_avro_logical_types),
        parquet_options: config.parquet_options,
        decimal_target_types: config.decimal_target_types,
        time_zone: config.time_zone,
        date_format: config.date_format,
        datetime_format: config.datetime_format,
        time_format: config.time_format,
        timestamp_format: config.timestamp_format,
        ..LoadConfig::default()
    };
    // Even beside a schema, `autodetect` finds a CSV file's dialect and header.
    load.loadbay.detect =
        config.autodetect.filter(|_| SourceFormat::of(&load) == Ok(SourceFormat::Csv));
    Ok(load)
}

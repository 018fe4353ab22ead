//! Works out, from the start of an object, the job with which BigQuery reads it where it lies.
//!
//! What detection finds is put into BigQuery's options. The start is then read both ways, and the
//! job stands only if both give the same rows.

use std::io::{self, Cursor, Read};
use std::sync::{Mutex, PoisonError};

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use flate2::read::MultiGzDecoder;
use loadbay_api::{LoadConfig, LoadExtension, LoadReport, Progress};
use loadbay_csv::{Encoding, Layout};
use loadbay_schema::{Error, ExpiredKeys, Result, RowError, Schema};

use crate::format::Run;
use crate::hive::Hive;
use crate::plan::Columns;
use crate::reading::Reading;
use crate::source::Sources;
use crate::stream::FileRows;
use crate::{Load, LoadPlan, Outcome, Source, SourceFormat, notices, options};

/// How much of an object [`Request::plan`] should be given.
pub const HEAD_BYTES: u64 = 128 << 10;
/// BigQuery's limit for a file that has gzip or quoted line breaks, in the lesser sense of 4 GB.
pub const MAX_UNSPLITTABLE_BYTES: u64 = 4_000_000_000;
pub const NO_SCHEMA: &str = "there is no schema, and BigQuery's detection loses data";
const DISAGREEMENT: &str = "BigQuery would refuse or change some of the first rows";

/// The good rows of some text, and the others.
type Found = (RecordBatch, LoadReport);

/// The start of an object.
pub struct Head<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    /// That of the whole object.
    pub size: u64,
}

impl Head<'_> {
    /// Whether it shows every row of the object.
    pub fn is_whole(&self) -> bool {
        self.text().1
    }

    fn is_compressed(&self) -> bool {
        self.bytes.starts_with(&crate::gzip::HEADER[..2])
    }

    /// What it holds once unpacked, and whether that is all of the object.
    fn text(&self) -> (Vec<u8>, bool) {
        const MAX_TEXT_BYTES: u64 = 8 * HEAD_BYTES;
        let is_whole = self.bytes.len() as u64 == self.size;
        if !self.is_compressed() {
            return (self.bytes.to_vec(), is_whole);
        }
        let mut text = Vec::new();
        // A stream that was cut short ends in an error, after giving what it holds.
        let read = MultiGzDecoder::new(self.bytes).take(MAX_TEXT_BYTES).read_to_end(&mut text);
        (text, is_whole && read.is_ok_and(|read| (read as u64) < MAX_TEXT_BYTES))
    }

    /// The text, without the line that it ends in the middle of.
    fn whole_lines(&self) -> Option<Vec<u8>> {
        let (mut text, is_whole) = self.text();
        if !is_whole {
            text.truncate(memchr::memrchr2(b'\n', b'\r', &text)? + 1);
        }
        Some(text)
    }
}

#[derive(Debug)]
pub enum Plan {
    /// A job for text has a schema. Every job has only options that BigQuery knows.
    InPlace { job: Box<LoadConfig>, is_compressed: bool, notices: Vec<String> },
    /// Why Loadbay has to read the object itself.
    Through(&'static str),
}

/// A load that is not exact.
pub struct Request<'a> {
    pub config: &'a LoadConfig,
    /// The destination's schema.
    pub table: Option<&'a Schema>,
    pub expired: Option<ExpiredKeys>,
}

impl Request<'_> {
    /// An error fails the load.
    pub fn plan(&self, head: &Head<'_>) -> Result<Plan> {
        if head.is_compressed() && head.size > MAX_UNSPLITTABLE_BYTES {
            return Ok(Plan::Through("BigQuery reads no gzip file over 4 GB"));
        }
        match SourceFormat::of(self.config)? {
            SourceFormat::Csv => self.plan_csv(head),
            SourceFormat::Json => Ok(self.plan_json(head)),
            _ => Ok(self.plan_columnar(head)),
        }
    }

    /// Whether BigQuery would take a key in the objects' `names` for another type, as `007` for 7.
    pub fn changes_keys(&self, names: impl Iterator<Item = String>) -> bool {
        let Some(options) = &self.config.hive_partitioning_options else { return false };
        let sources =
            Vec::from_iter(names.map(|name| Source::stream(name, 0, Box::new(io::empty()))));
        let fields = |exact| Hive::new(options, exact)?.keys(&sources, None).map(|it| it.fields);
        fields(false).ok() != fields(true).ok()
    }

    fn plan_json(&self, head: &Head<'_>) -> Plan {
        let schema = self.config.schema.as_ref().or(self.table).cloned();
        let loadbay = LoadExtension::default();
        let job = LoadConfig { schema, autodetect: None, loadbay, ..self.config.clone() };
        if head.whole_lines().is_some_and(|text| !self.agrees_with(&job, head.name, &text)) {
            return Plan::Through(DISAGREEMENT);
        }
        Plan::InPlace { job: job.into(), is_compressed: head.is_compressed(), notices: Vec::new() }
    }

    /// These formats have no bad records: Loadbay fails at a value that BigQuery would change.
    fn plan_columnar(&self, head: &Head<'_>) -> Plan {
        let reads = |exact| {
            let config = LoadConfig { hive_partitioning_options: None, ..self.config.clone() };
            let plan = LoadPlan::new(&config, self.table, exact);
            plan.and_then(|plan| read(&plan, source(head.name, head.bytes))).is_ok()
        };
        if head.is_whole() && reads(false) != reads(true) {
            return Plan::Through(DISAGREEMENT);
        }
        let job = LoadConfig { loadbay: LoadExtension::default(), ..self.config.clone() };
        Plan::InPlace { job: job.into(), is_compressed: false, notices: Vec::new() }
    }

    /// Whether BigQuery, running `job`, finds in `text` the rows that Loadbay does.
    fn agrees_with(&self, job: &LoadConfig, name: &str, text: &[u8]) -> bool {
        let ours = LoadPlan::new(&lenient(self.config), self.table, false).and_then(|mut plan| {
            plan.refuse_expired(self.expired.clone());
            read(&plan, source(name, text))
        });
        ours.is_ok_and(|ours| read_as_bigquery(job, name, text).is_ok_and(|it| agree(&ours, &it)))
    }

    fn plan_csv(&self, head: &Head<'_>) -> Result<Plan> {
        let &Self { config, table, .. } = self;
        let load = Load::plan(config, table, false)?;
        let (Columns::Given(known) | Columns::Table(known)) = &load.columns else {
            return Ok(Plan::Through(NO_SCHEMA));
        };
        let Some(text) = head.whole_lines() else {
            return Ok(Plan::Through("the start shows no whole line"));
        };
        let sources = [source(head.name, &text)];
        let reading =
            Reading::new(&load, Sources::new(&sources, options::encoding(config)?, None))?;
        if !reading.columns.schema().fields.iter().all(|field| known.fields.contains(field)) {
            return Ok(Plan::Through("the header names columns whose types must be detected"));
        }
        let (input, shape) = reading.open_at_rows(0)?;
        if !matches!(input.encoding(), Encoding::Utf8 | Encoding::Latin1) {
            return Ok(Plan::Through("the text is neither UTF-8 nor ISO-8859-1"));
        }
        let layout = reading.lay_out(&input, &shape)?;
        let keeps_columns = table.is_some() && !load.replaces_table();
        let Some(schema) = in_file_order(&layout).filter(|it| it == known || keeps_columns) else {
            return Ok(Plan::Through("the columns are not those of the schema, in its order"));
        };

        let may_break_lines = head.size <= MAX_UNSPLITTABLE_BYTES;
        let skipped_rows = shape.first_line - u64::from(shape.skipped.is_none());
        let job = LoadConfig {
            schema: Some(schema),
            autodetect: None,
            skip_leading_rows: config.skip_leading_rows.or(Some(skipped_rows)),
            field_delimiter: Some(char::from(shape.dialect.delimiter).into()),
            quote: Some(String::from_iter(shape.dialect.quote.map(char::from))),
            allow_quoted_newlines: config.allow_quoted_newlines.or(Some(may_break_lines)),
            encoding: Some(input.encoding().name().into()),
            preserve_ascii_control_characters: Some(true),
            source_column_match: None,
            column_name_character_map: None,
            loadbay: LoadExtension::default(),
            ..config.clone()
        };
        if !self.agrees_with(&job, head.name, &text) {
            return Ok(Plan::Through(DISAGREEMENT));
        }
        let notices = notices::about_file(&load, &input, &shape, &layout);
        Ok(Plan::InPlace { job: job.into(), is_compressed: head.is_compressed(), notices })
    }
}

/// What is wrong with the record that `bytes` start with, if `job` refuses it. The error is that
/// of a file with nothing before the record.
pub fn explain(job: &LoadConfig, name: &str, bytes: &[u8]) -> Option<RowError> {
    let job = LoadConfig { skip_leading_rows: Some(0), ..job.clone() };
    let (_, report) = read_as_bigquery(&job, name, bytes).ok()?;
    report.row_errors.into_iter().next().filter(|error| error.byte_offset == 0)
}

/// The columns that the file has, unless a field among them fills none.
fn in_file_order(layout: &Layout) -> Option<Schema> {
    let present = layout.columns().filter_map(|(field, position)| Some((position?, field)));
    let mut present = Vec::from_iter(present);
    present.sort_by_key(|&(position, _)| position);
    let has_no_gap = present.last()?.0 + 1 == present.len();
    has_no_gap.then(|| Schema { fields: present.into_iter().map(|(_, it)| it.clone()).collect() })
}

fn source(name: &str, text: &[u8]) -> Source {
    Source::stream(name, text.len() as u64, Box::new(Cursor::new(text.to_vec())))
}

fn lenient(config: &LoadConfig) -> LoadConfig {
    LoadConfig { max_bad_records: Some(u64::MAX), ..config.clone() }
}

fn read_as_bigquery(job: &LoadConfig, name: &str, text: &[u8]) -> Result<Found> {
    read(&LoadPlan::new(&lenient(job), None, true)?, source(name, text))
}

/// The good rows of a source. Text is small enough for one thread, and so keeps its order.
fn read(plan: &LoadPlan, source: Source) -> Result<Found> {
    let batches = Mutex::new(Vec::new());
    let keep = |FileRows { schema, columns, .. }: FileRows<'_>| {
        let batch = RecordBatch::try_new(schema.arrow(), columns).map_err(Error::internal)?;
        batches.lock().unwrap_or_else(PoisonError::into_inner).push(batch);
        Ok(())
    };
    let (sources, progress) = (&[source], &Progress::default());
    let new_file = &|| std::env::temp_dir().join("spool");
    let run = Run { sources, new_file, progress, receiver: Some(&keep) };
    let Outcome { result, report, .. } = plan.run_with(&run, None);
    let schema = result?.schema;
    let batches = batches.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok((concat_batches(&schema.arrow(), &batches).map_err(Error::internal)?, report))
}

/// `theirs` may have fewer columns, in another order.
fn agree((ours, our_report): &Found, (theirs, their_report): &Found) -> bool {
    let mut columns = theirs.schema_ref().fields().iter().zip(theirs.columns());
    our_report.bad_records == their_report.bad_records
        && columns.all(|(field, column)| ours.column_by_name(field.name()) == Some(column))
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: &str = "id:INTEGER,name:STRING";

    /// The job's delimiter, skipped rows and columns for an append, or why there is no job.
    fn outline(table: &str, text: &[u8], size: u64) -> String {
        let loadbay = LoadExtension { detect: Some(true), ..LoadExtension::default() };
        let config = LoadConfig { loadbay, ..LoadConfig::default() };
        let table = Schema::parse_inline(table).unwrap();
        let request = Request { config: &config, table: Some(&table), expired: None };
        match request.plan(&Head { name: "gs://b/o", bytes: text, size }).unwrap() {
            Plan::Through(why) => why.into(),
            Plan::InPlace { job, .. } => {
                assert_eq!(job.preserve_ascii_control_characters, Some(true));
                let names = job.schema.unwrap().fields.into_iter().map(|field| field.name);
                let (delimiter, skip) = (job.field_delimiter.unwrap(), job.skip_leading_rows);
                format!("{delimiter} {} {}", skip.unwrap(), Vec::from_iter(names).join(" "))
            }
        }
    }

    #[test]
    fn the_dialect_and_the_header_become_options() {
        for (text, expected) in [
            ("1,Ada\n2,Grace\n", ", 0 id name"),
            ("id;name\n1;Ada\n2;\x01\n", "; 1 id name"),
            ("Staff\nid|name\n1|Ada\n2|Grace\n", "| 2 id name"),
            ("Name,ID\nAda,1\n", ", 1 name id"),
            ("id,name\n1,Ada\nx,Grace\n", ", 1 id name"),
        ] {
            assert_eq!(outline(COLUMNS, text.as_bytes(), text.len() as u64), expected, "{text:?}");
        }
        assert_eq!(outline(COLUMNS, b"id,name\n1,Ada\n2,Zo\xC3", 1 << 20), ", 1 id name");
    }

    #[test]
    fn what_bigquery_reads_otherwise_goes_through_loadbay() {
        let texts: [(&str, &[u8]); 6] = [
            (COLUMNS, b"id,name\n1,Ada\n \n2,Grace\n"),
            (COLUMNS, b"id,name\n1,\"a\r\nb\"\n"),
            (COLUMNS, b"id,name\n1,Zo\xEB\n"),
            (COLUMNS, b"id,name\n1,Ada\nNA,Grace\n"),
            ("net:NUMERIC(5, 1),name", b"net,name\n1.25,Ada\n"),
            ("name", b"name\nAda\n\nGrace\n"),
        ];
        for (table, text) in texts {
            let found = outline(table, text, text.len() as u64);
            assert!(found.contains("refuse or change"), "{}: {found}", text.escape_ascii());
        }
    }
}

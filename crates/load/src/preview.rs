//! The first rows of a load, as its own readers take them. Only the top of a source is read.

use std::io::Write;
use std::iter::zip;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use arrow::array::Array;
use loadbay_api::{LoadConfig, Progress};
use loadbay_csv::repair::Rows;
use loadbay_csv::{BadRecord, Layout};
use loadbay_schema::text::{Value, shown, value_at, write_json, write_value};
use loadbay_schema::{Error, Field, Result, RowError, Schema, Type};
use tempfile::NamedTempFile;

use crate::format::Run;
use crate::pass::{self, Sink};
use crate::reading::Reading;
use crate::source::Sources;
use crate::stream::FileRows;
use crate::tally::Tally;
use crate::{Load, LoadPlan, Source, SourceFormat, notices, options};

const MAX_ROWS: usize = 100;
/// How much of a JSON file is read. Its reader would otherwise detect from all of it.
const JSON_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Preview {
    pub schema: Schema,
    pub rows: Vec<PreviewRow>,
    pub notices: Vec<String>,
    /// Of a CSV file, the options that would read it this way without any detection.
    pub dialect: Option<LoadConfig>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct PreviewRow {
    /// A text for each column: its value or, in a bad record, its field as written.
    pub cells: Vec<Option<String>>,
    pub error: Option<RowError>,
}

impl Preview {
    /// `table` and `exact` are as for [`LoadPlan::new`]. No number of bad records fails this.
    pub fn take(
        config: &LoadConfig,
        table: Option<&Schema>,
        exact: bool,
        sources: &[Source],
    ) -> Result<Self> {
        let plan = LoadPlan::new(config, table, exact)?;
        if let Some(load) = plan.csv() {
            return Self::of_csv(load, sources);
        }
        if SourceFormat::of(config)? != SourceFormat::Json {
            return Self::of_batches(&plan, sources, true);
        }
        let top = first_lines(sources)?;
        let tolerant = LoadConfig { max_bad_records: Some(JSON_BYTES as u64), ..config.clone() };
        let source = Source::upload(top.path().into());
        Self::of_batches(&LoadPlan::new(&tolerant, table, exact)?, &[source], false)
    }

    fn of_csv(load: &Load, sources: &[Source]) -> Result<Self> {
        let sources = Sources::new(sources, options::encoding(&load.config)?, None);
        let mut reading = Reading::new(load, sources)?;
        let dialect = reading.with_sampled(|input, shape| {
            let text = |byte| input.encoding().decode_lossy(&[byte]).into_owned();
            LoadConfig {
                skip_leading_rows: Some(shape.skipped_rows(&load.config)),
                field_delimiter: Some(text(shape.dialect.delimiter)),
                quote: Some(shape.dialect.quote.map(text).unwrap_or_default()),
                allow_quoted_newlines: Some(shape.dialect.quoted_newlines),
                encoding: Some(input.encoding().name().into()),
                ..LoadConfig::default()
            }
        });
        loop {
            let (mut rows, mut tally) = (Vec::new(), Tally::new(u64::MAX, None));
            // Stopping at the block after the last that is needed leaves that one in the tally.
            let collect = |block: Vec<PreviewRow>| {
                if rows.len() >= MAX_ROWS {
                    return Err(Error::cancelled());
                }
                rows.extend(block);
                Ok(())
            };
            match pass::run(&mut reading, &mut tally, &Progress::default(), || Ok(Texts), collect) {
                Ok(None) => continue,
                Err(error) if rows.len() < MAX_ROWS => return Err(error),
                _ => rows.truncate(MAX_ROWS),
            }
            let schema = reading.columns.schema();
            let report = tally.into_report(notices::about_columns(load, &reading.columns), &schema);
            return Ok(Self { schema, rows, notices: report.notices, dialect: Some(dialect) });
        }
    }

    /// These readers do not say where among the rows a bad record lies, so those come first.
    fn of_batches(plan: &LoadPlan, sources: &[Source], stops_early: bool) -> Result<Self> {
        let taken = Mutex::new(Self::default());
        let receiver = |FileRows { schema, columns, rows, .. }: FileRows<'_>| {
            let taken = &mut *taken.lock().unwrap_or_else(PoisonError::into_inner);
            taken.schema = schema.clone();
            for row in 0..rows.min(MAX_ROWS - taken.rows.len()) {
                let cells = zip(&columns, &schema.fields).map(|(it, field)| cell(it, row, field));
                taken.rows.push(PreviewRow { cells: cells.collect(), error: None });
            }
            if stops_early && taken.rows.len() == MAX_ROWS {
                return Err(Error::cancelled());
            }
            Ok(())
        };
        let progress = &Progress::default();
        let run = Run { sources, new_file: &PathBuf::new, progress, receiver: Some(&receiver) };
        let outcome = plan.run_with(&run, None);
        let mut preview = taken.into_inner().unwrap_or_else(PoisonError::into_inner);
        if preview.rows.len() < MAX_ROWS {
            preview.schema = outcome.result?.schema;
        }
        let bad = outcome.report.row_errors.into_iter();
        preview.rows.splice(..0, bad.map(|it| PreviewRow { cells: Vec::new(), error: Some(it) }));
        preview.rows.truncate(MAX_ROWS);
        Ok(Self { notices: outcome.report.notices, ..preview })
    }
}

/// A copy of the whole lines at the top of the first source.
fn first_lines(sources: &[Source]) -> Result<NamedTempFile> {
    let mut input = Sources::new(sources, None, None).open(0)?;
    let mut text = input.peek(JSON_BYTES)?;
    if text.len() >= JSON_BYTES {
        let end = memchr::memrchr(b'\n', text);
        text =
            &text[..end.ok_or_else(|| Error::invalid("The first row is too long to preview."))?];
    }
    NamedTempFile::new()
        .and_then(|mut file| file.write_all(text).map(|()| file))
        .map_err(|cause| Error::io("keep the first rows", &cause))
}

fn cell(array: &dyn Array, row: usize, field: &Field) -> Option<String> {
    if !field.is_nested() {
        return value_at(array, row).map(|value| cell_text(&value, field.ty));
    }
    let mut json = String::new();
    write_json(array, row, field, &mut json);
    array.is_valid(row).then(|| shown(&json).into_owned())
}

/// A value as people are shown it, cut short if it is very long.
pub fn cell_text(value: &Value<'_>, ty: Type) -> String {
    let mut text = String::new();
    write_value(value, ty, &mut text);
    shown(&text).into_owned()
}

/// Makes texts of a block's first rows, good and bad, in the file's order.
struct Texts;

impl Sink for Texts {
    type Piece = Vec<PreviewRow>;
    const MAX_THREADS: usize = 1;

    fn write(&mut self, layout: &Layout, rows: &Rows<'_>) -> Result<Self::Piece> {
        let Rows { batch, block, source, .. } = rows;
        let good = |_| PreviewRow { cells: Vec::new(), error: None };
        let mut texts = Vec::from_iter((0..batch.rows.min(MAX_ROWS)).map(good));
        for (column, (field, _)) in zip(&batch.columns, layout.columns()) {
            for (row, value) in zip(&mut texts, column.iter(block.heap())) {
                row.cells.push(value.map(|value| cell_text(&value, field.ty)));
            }
        }
        let errors = BadRecord::describe(&batch.bad_records, layout, source);
        for (earlier, (record, error)) in zip(&batch.bad_records, errors).enumerate() {
            if record.rows_before + earlier >= MAX_ROWS {
                break;
            }
            let cells = as_written(&source.text()[record.bytes.clone()], layout);
            texts.insert(record.rows_before + earlier, PreviewRow { cells, error: Some(error) });
        }
        Ok(texts)
    }
}

fn as_written(record: &[u8], layout: &Layout) -> Vec<Option<String>> {
    let options = layout.options();
    let fields = Vec::from_iter(options.dialect.fields(record, 0).take(layout.width()));
    let written = |position: usize| {
        let content = fields.get(position)?.content_or_bytes(record);
        Some(shown(&options.encoding.decode_lossy(&content)).into_owned())
    };
    layout.columns().map(|(_, position)| written(position?)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_mended_to_nothing_takes_no_place_among_the_rows() {
        let mut file = NamedTempFile::new().unwrap();
        file.write_all(b"1,Ada\n2,Bo\n\"\nthree,Cy\n4,Di\n").unwrap();
        let mut config = LoadConfig {
            schema: Some(Schema::parse_inline("id:INTEGER,name").unwrap()),
            allow_jagged_rows: Some(true),
            ..LoadConfig::default()
        };
        config.loadbay.repair = Some(true);
        let source = Source::file("people.csv", file.path().into());
        let rows = Preview::take(&config, None, false, &[source]).unwrap().rows;
        let ids = Vec::from_iter(rows.iter().map(|row| row.cells[0].as_deref().unwrap()));
        assert_eq!(ids, ["1", "2", "three", "4"]);
    }
}

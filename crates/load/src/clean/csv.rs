//! CSV output: every thread spells out its blocks, which are then written in order.

use loadbay_api::{LoadConfig, Progress};
use loadbay_csv::Layout;
use loadbay_csv::repair::{CsvWriter, Rows, Written};
use loadbay_schema::{Result, Schema};

use super::Draft;
use super::parts::Parts;
use crate::gzip::Deflated;
use crate::notices;
use crate::pass::{self, Sink};
use crate::reading::Reading;
use crate::tally::Tally;

pub(super) struct CsvOutput<'a> {
    writer: CsvWriter,
    parts: Parts<'a>,
    has_header: bool,
    /// All that was written, without its text.
    total: Written,
}

impl<'a> CsvOutput<'a> {
    pub(super) fn new(
        schema: &Schema,
        header: Option<&[String]>,
        delimiter: u8,
        mut parts: Parts<'a>,
    ) -> Result<Self> {
        let writer = CsvWriter::new(schema, delimiter);
        let mut total = header.map(|names| writer.header(names)).unwrap_or_default();
        total.respelled = vec![0; schema.fields.len()];
        parts.start(std::mem::take(&mut total.text))?;
        Ok(Self { writer, parts, has_header: header.is_some(), total })
    }

    /// Returns nothing if the rows contradicted a guess.
    pub(super) fn write(
        self,
        reading: &mut Reading<'_>,
        tally: &mut Tally,
        progress: &Progress,
    ) -> Result<Option<Draft>> {
        let Self { writer, mut parts, has_header, mut total } = self;
        let (dialect, compresses) = (writer.dialect(), parts.compresses());
        let new_sink = || Ok(Speller { writer: &writer, compresses });
        let collect = |(written, deflated): (Written, Option<Deflated>)| {
            total.add_facts(&written);
            parts.write(&written.text, deflated, dialect)
        };
        if pass::run(reading, tally, progress, new_sink, collect)?.is_none() {
            return Ok(None);
        }

        let load = LoadConfig {
            skip_leading_rows: has_header.then_some(1),
            field_delimiter: (dialect.delimiter != b',')
                .then(|| char::from(dialect.delimiter).into()),
            allow_quoted_newlines: total.has_line_breaks.then_some(true),
            preserve_ascii_control_characters: total.has_control_characters.then_some(true),
            ignore_unknown_values: total.has_surplus_fields.then_some(true),
            ..LoadConfig::default()
        };
        let mut notices =
            Vec::from_iter(about_respelled(&reading.columns.schema(), &total.respelled));
        if total.has_carriage_returns {
            notices.push("Some values hold carriage returns. BigQuery stores a quoted CRLF as LF; Parquet output keeps it.".into());
        }
        Ok(Some(Draft { files: parts.finish()?, rows: total.rows, load, notices }))
    }
}

fn about_respelled(schema: &Schema, counts: &[u64]) -> Option<String> {
    let columns = schema.fields.iter().zip(counts).filter(|&(_, &count)| count > 0);
    let columns = notices::list(columns.map(|(field, count)| format!("{} ({count})", field.name)))?;
    let total = notices::count(counts.iter().sum(), "value");
    Some(format!("Rewrote {total} as BigQuery spells them: {columns}."))
}

struct Speller<'a> {
    writer: &'a CsvWriter,
    compresses: bool,
}

impl Sink for Speller<'_> {
    type Piece = (Written, Option<Deflated>);

    fn write(&mut self, layout: &Layout, rows: &Rows<'_>) -> Result<Self::Piece> {
        let written = self.writer.rows(layout, rows);
        let deflated = self.compresses.then(|| Deflated::new(&written.text)).transpose()?;
        Ok((written, deflated))
    }

    fn piece_bytes((written, _): &Self::Piece) -> usize {
        written.text.capacity()
    }
}

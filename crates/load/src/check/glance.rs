//! Loadbay's own look at the top of a file, and where BigQuery's reading of it differs.

use loadbay_api::ColumnMatch;
use loadbay_csv::detect::{Given, Header, Sniffed, sniff};
use loadbay_csv::{BadRecord, Block, Dialect, Encoding, Input, Layout, Options};
use loadbay_schema::{Cause, Result, RowError, Schema};

use super::finding::{Effect, Finding, Problem};
use crate::Load;
use crate::naming::NameIndex;
use crate::shape::{self, Shape};

pub(super) struct Glance {
    head: Block,
    /// How Loadbay would read the file.
    options: Options,
    sniffed: Sniffed,
    /// Where the table's first row starts in `head`.
    table_start: usize,
    has_header: bool,
    /// The right `skip_leading_rows`.
    pub(super) skip: u64,
    /// The header names the schema's columns, but not in their places.
    pub(super) is_reordered: bool,
    /// The file is UTF-16, and BigQuery has not been told.
    pub(super) wide_encoding: Option<&'static str>,
    is_marked: bool,
    mark_hides_quote: bool,
}

impl Glance {
    /// Consumes nothing. There is no glance at an empty file, or where too much is skipped.
    pub(super) fn take(load: &Load, input: &mut Input) -> Result<Option<Self>> {
        let (config, encoding, dialect) = (&load.config, input.encoding(), load.options.dialect);
        let (text, complete) = shape::head(input)?;
        let given_skip = config.skip_leading_rows.unwrap_or(0);
        let Some(last_skipped) = dialect.records(text).nth(given_skip.saturating_sub(1) as usize)
        else {
            return Ok(None);
        };
        let from = last_skipped.bytes.start;
        let names = load.schema().map(|schema| NameIndex::new(&schema.fields, true, None));
        let sniffed = look(load, &text[from..], complete, encoding, names.as_ref());
        if sniffed.first_row.is_empty() {
            return Ok(None);
        }

        let cells = &sniffed.first_row;
        let filled = cells.iter().filter(|cell| !cell.trim().is_empty()).count();
        let named = names.as_ref().map_or(0, |names| names.count_named(cells));
        let is_skipped = given_skip > 0 && sniffed.table_start == 0;
        let has_header = sniffed.header == Header::Evident
            || 2 * named > filled
            || sniffed.header == Header::Likely
                && (is_skipped || names.is_none() && config.skip_leading_rows.is_none());
        let is_misplaced = |(position, column): (usize, Option<usize>)| column != Some(position);
        let is_reordered = named == cells.len()
            && config.source_column_match.is_none()
            && names
                .is_some_and(|names| names.find(cells).into_iter().enumerate().any(is_misplaced));

        let table_start = from + sniffed.table_start;
        let above = Vec::from_iter(sniffed.dialect.records(&text[..table_start]));
        let skips_data = given_skip == 1
            && is_skipped
            && !has_header
            && cells.iter().any(|cell| cell.starts_with(|first: char| first.is_ascii_digit()));
        let skip = if has_header || above.iter().any(|row| !row.bytes.is_empty()) {
            given_skip.max(above.len() as u64 + u64::from(has_header))
        } else if skips_data {
            0
        } else {
            given_skip
        };
        let wide_encoding = wide_encoding(text).filter(|_| encoding == Encoding::Utf8);
        let (opens_quote, len) = (text.first().copied() == dialect.quote, text.len());
        let is_marked = input.had_byte_order_mark() && encoding == Encoding::Utf8;
        Ok(Some(Self {
            head: input.peek_block(len, Dialect::default())?,
            options: Options { dialect: sniffed.dialect, encoding, ..Options::default() },
            sniffed,
            table_start,
            has_header,
            skip,
            is_reordered,
            wide_encoding,
            is_marked,
            mark_hides_quote: is_marked && opens_quote,
        }))
    }

    pub(super) fn header(&self) -> Option<&[String]> {
        self.has_header.then_some(&self.sniffed.first_row)
    }

    pub(super) fn table_offset(&self) -> u64 {
        self.head.offset + self.table_start as u64
    }

    /// How many fields a row should have.
    pub(super) fn width(&self, jagged: bool) -> usize {
        let Sniffed { usual_width, greatest_width, filled_width, .. } = self.sniffed;
        match self.header().map(<[_]>::len) {
            // Unless they differ only by a delimiter at the end of the line.
            Some(named) if filled_width > named.min(usual_width) => named,
            None if jagged => greatest_width,
            _ => usual_width,
        }
    }

    /// The delimiter that `dialect` should have had, if another one reads `width` columns wrongly.
    fn other_delimiter(&self, load: &Load, dialect: Dialect, width: usize) -> Option<u8> {
        let delimiter = self.sniffed.dialect.delimiter;
        let matters = width > 1 || self.sniffed.usual_width > 1 && load.schema().is_none();
        (delimiter != dialect.delimiter && matters).then_some(delimiter)
    }

    /// The dialect that the file has, where BigQuery reads `width` columns with `dialect`.
    pub(super) fn dialect(&self, load: &Load, dialect: Dialect, width: usize) -> Dialect {
        let delimiter = self.other_delimiter(load, dialect, width).unwrap_or(dialect.delimiter);
        Dialect { delimiter, quote: self.sniffed.dialect.quote, ..dialect }
    }

    /// Whether no flag keeps the byte order mark from spoiling a value.
    pub(super) fn mark_spoils_data(&self) -> bool {
        self.mark_hides_quote && self.skip == 0
    }

    /// What goes wrong at the top of the file, which BigQuery reads as `shape` and `schema` say.
    pub(super) fn findings(&self, load: &Load, shape: &Shape, schema: &Schema) -> Vec<Finding> {
        use Effect::{Damages, Harmless};
        if let Some(encoding) = self.wide_encoding {
            let message =
                format!("The file seems to be {encoding}, but BigQuery reads it as UTF-8.");
            return vec![Finding::general(Problem::Encoding, Damages, message)];
        }
        let mut found = Vec::new();
        let mut add = |problem, effect, start: usize, message: &str| {
            let place = self.show_row(start);
            found.push(Finding { place, ..Finding::general(problem, effect, message) });
        };
        let skipped = shape.skipped_rows(&load.config);
        if self.mark_hides_quote && (skipped == 0 || shape.header.is_some()) {
            let message = "The byte order mark hides the quote that follows it, so the first field keeps its quotes.";
            add(Problem::ByteOrderMark, Damages, 0, message);
        } else if self.is_marked {
            add(
                Problem::ByteOrderMark,
                Harmless,
                0,
                "BigQuery's documentation asks for files without one.",
            );
        }

        let (table, width) = (self.table_start, schema.fields.len());
        if let Some(delimiter) = self.other_delimiter(load, shape.dialect, width) {
            let [right, wrong] = [delimiter, shape.dialect.delimiter].map(char::from);
            let message = format!(
                "The fields are separated by {right:?}, but BigQuery splits them at {wrong:?}."
            );
            add(Problem::Delimiter, Damages, table, &message);
        }
        if self.sniffed.dialect.quote != shape.dialect.quote {
            let message = "Fields are enclosed in single quotes, which BigQuery takes for text.";
            add(Problem::QuoteCharacter, Damages, table, message);
        }

        if self.skip > skipped {
            let above = self.options.dialect.records(self.head.text()).skip(skipped as usize);
            let above = above.take_while(|row| row.bytes.start < table);
            if let Some(title) = { above }.find(|row| !row.bytes.is_empty()) {
                let message =
                    "The table starts further down, but BigQuery reads this line as a row.";
                add(Problem::TitleAsData, Damages, title.bytes.start, message);
            }
            if self.has_header {
                let message =
                    "This line seems to name the columns, but BigQuery reads it as a row.";
                add(Problem::HeaderAsData, Damages, table, message);
            }
        } else if self.skip < skipped {
            let message = "This line looks like the rows below it, but BigQuery does not load it.";
            add(Problem::DataAsHeader, Damages, table, message);
        } else if load.options.sampled && self.has_header && shape.header.is_none() {
            let message = "BigQuery skips this line without taking its names, since it fits the types of the rows below.";
            add(Problem::GeneratedNames, Harmless, table, message);
        }
        if self.is_reordered {
            let message = "The header has the schema's columns in other places, but BigQuery fills them by position.";
            add(Problem::ColumnOrder, Damages, table, message);
        }
        found
    }

    fn show_row(&self, start: usize) -> Option<RowError> {
        let layout = Layout::new([], 0, self.options.clone());
        (start < self.head.text().len()).then(|| show(&layout, &self.head, start, None))
    }
}

/// The record of `block` that starts at `start`, with a field of it or the whole marked.
pub(super) fn show(
    layout: &Layout,
    block: &Block,
    start: usize,
    position: Option<usize>,
) -> RowError {
    let cause = Cause::BadValue { detail: String::new() };
    let record = [layout.point_at(block.text(), start, position, cause)];
    BadRecord::describe(&record, layout, block).next().expect("a record has a description")
}

/// A delimiter that was given stands, unless it splits nothing.
fn look(
    load: &Load,
    text: &[u8],
    complete: bool,
    encoding: Encoding,
    names: Option<&NameIndex>,
) -> Sniffed {
    let (config, dialect) = (&load.config, load.options.dialect);
    let count_named = |cells: &[String]| names.map_or(0, |names| names.count_named(cells));
    let is_positional = config.source_column_match != Some(ColumnMatch::Name);
    let width = load.schema().map(|schema| schema.fields.len());
    let given = Given {
        null_markers: load.options.null_markers.texts(),
        delimiter: config.field_delimiter.as_ref().map(|_| dialect.delimiter),
        quote: config.quote.as_ref().map(|_| dialect.quote),
        columns: width.map(|width| (width, &count_named as _)),
        ..Given::default()
    };
    let sniffed = sniff(text, complete, encoding, given);
    let wants_one_column = width == Some(1) && is_positional;
    if given.delimiter.is_none() || sniffed.usual_width > 1 || wants_one_column {
        return sniffed;
    }
    let free = sniff(text, complete, encoding, Given { delimiter: None, ..given });
    if free.usual_width > 1 { free } else { sniffed }
}

/// UTF-16 starts with its mark, or has a NUL beside each ASCII character.
fn wide_encoding(text: &[u8]) -> Option<&'static str> {
    match text {
        [0xFF, 0xFE, 0, 0, ..] => Some("UTF-32LE"),
        [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32BE"),
        [0xFF, 0xFE, ..] | [1..=255, 0, 1..=255, 0, 1..=255, 0, ..] => Some("UTF-16LE"),
        [0xFE, 0xFF, ..] | [0, 1..=255, 0, 1..=255, 0, 1..=255, ..] => Some("UTF-16BE"),
        _ => None,
    }
}

//! Reads what precedes a file's rows: titles, skipped rows and the header.

use loadbay_api::{ColumnMatch, LoadConfig};
use loadbay_csv::bigquery::Sample;
use loadbay_csv::detect::{Given, Header, Sniffed, sniff};
use loadbay_csv::repair::{Repairs, take_header};
use loadbay_csv::{Dialect, Input, MAX_RECORD_BYTES, RawField};
use loadbay_schema::Result;

use crate::naming::NameIndex;
use crate::plan::{Columns, Load};

/// How much of a file shows its dialect, unless its lines are very long.
const SAMPLE_BYTES: usize = 32 << 10;

/// One file's dialect and header.
pub(crate) struct Shape {
    pub(crate) dialect: Dialect,
    /// The last row that was skipped, if it names the columns.
    pub(crate) header: Option<Vec<String>>,
    /// Whether the header decides which field fills which column.
    pub(crate) by_name: bool,
    /// What was guessed from, if anything was.
    pub(crate) sniffed: Option<Sniffed>,
    /// The line on which the table starts, with its header if it has one.
    pub(crate) first_line: u64,
    /// The last row that was skipped, as written, whether or not it names the columns.
    pub(crate) skipped: Option<Vec<u8>>,
    /// What the header needed.
    pub(crate) repairs: Repairs,
}

impl Shape {
    /// Leaves `input` at its first row. `names` knows the columns, unless this file is to supply
    /// them. `usual_delimiter` is that of an earlier file.
    pub(crate) fn read(
        load: &Load,
        input: &mut Input,
        names: Option<(usize, &NameIndex)>,
        usual_delimiter: Option<u8>,
    ) -> Result<Self> {
        let (config, skip) = (&load.config, load.config.skip_leading_rows);
        let mut shape = Self::at_table(load, input, load.options.dialect)?;
        let mut skips_row = skip.is_some_and(|rows| rows > 0);

        let asked_by_name = config.source_column_match == Some(ColumnMatch::Name);
        let mut is_header = asked_by_name;
        if load.detects {
            let sniffed = look(load, input, names, usual_delimiter, skips_row)?;
            input.skip(sniffed.table_start);
            is_header = skip != Some(0)
                && !sniffed.first_row.is_empty()
                && (asked_by_name || names_columns(load, input, &sniffed, names)?);
            skips_row |= is_header;
            shape.dialect = sniffed.dialect;
            shape.sniffed = Some(sniffed);
        }
        shape.first_line = input.line();
        if skips_row {
            shape.skip_row(load, input, is_header)?;
        }
        Ok(shape)
    }

    /// How many rows BigQuery passes over.
    pub(crate) fn skipped_rows(&self, config: &LoadConfig) -> u64 {
        config.skip_leading_rows.unwrap_or(if self.skipped.is_some() { self.first_line } else { 0 })
    }

    /// Like [`Self::read`], for the file that BigQuery's detection looks at.
    pub(crate) fn sample(load: &Load, input: &mut Input) -> Result<(Self, Sample)> {
        let config = &load.config;
        let shape = Self::at_table(load, input, load.options.dialect)?;
        let finds_header = config.skip_leading_rows != Some(0);
        let sample =
            Sample::take(input, &load.options, config.field_delimiter.is_none(), finds_header)?;
        Ok((shape.following(load, input, &sample)?, sample))
    }

    /// Like [`Self::read`], for the files that BigQuery takes to be like the one it looked at.
    pub(crate) fn like(load: &Load, input: &mut Input, sample: &Sample) -> Result<Self> {
        let mut shape =
            Self::at_table(load, input, sample.dialect)?.following(load, input, sample)?;
        let same = |header: &[String]| {
            let cells = header.iter().map(String::as_str).chain(std::iter::repeat(""));
            header.len() <= sample.types.len()
                && sample.header.iter().flatten().zip(cells).all(|(name, cell)| name == cell)
        };
        let is_positional = load.config.source_column_match == Some(ColumnMatch::Position);
        shape.by_name = !is_positional && shape.header.as_ref().is_some_and(|header| !same(header));
        Ok(shape)
    }

    fn following(mut self, load: &Load, input: &mut Input, sample: &Sample) -> Result<Self> {
        self.dialect = sample.dialect;
        let has_header = sample.header.is_some();
        if has_header || load.config.skip_leading_rows.is_some_and(|rows| rows > 0) {
            self.skip_row(load, input, has_header)?;
        }
        Ok(Self { by_name: false, ..self })
    }

    /// Consumes what is above the row that may be a header.
    fn at_table(load: &Load, input: &mut Input, mut dialect: Dialect) -> Result<Self> {
        dialect.quoted_newlines |= load.detects && load.config.allow_quoted_newlines.is_none();
        if let Some(quote) = dialect.quote.filter(|_| load.options.exact) {
            input.let_mark_hide(quote)?;
        }
        let skip = load.config.skip_leading_rows.unwrap_or(0);
        for _ in 1..skip {
            if input.take_row_to_skip(dialect)?.is_none() {
                break;
            }
        }
        if skip == 0 {
            input.skip_blank_lines()?;
        }
        let first_line = input.line();
        Ok(Self {
            dialect,
            header: None,
            by_name: false,
            sniffed: None,
            first_line,
            skipped: None,
            repairs: Repairs::default(),
        })
    }

    fn skip_row(&mut self, load: &Load, input: &mut Input, is_header: bool) -> Result<()> {
        self.skipped = match self.sniffed.as_ref().filter(|_| is_header && load.repairs()) {
            Some(sniffed) => Some(take_header(input, sniffed, &load.options, &mut self.repairs)?),
            None => input.take_row_to_skip(self.dialect)?.map(Vec::from),
        };
        let Some(row) = self.skipped.as_deref().filter(|_| is_header) else { return Ok(()) };
        let encoding = input.encoding();
        let name = |field: RawField| match &field.content_or_bytes(row) {
            content if load.options.exact => Some(encoding.decode_lossy(content).into_owned()),
            content => encoding.decode(content).map(String::from),
        };
        let header = self.dialect.fields(row, 0).take(10_001).map(name).collect::<Option<_>>();
        let undecodable = format!(
            "The header is not valid {}. Give the file's encoding with --encoding.; line_number: {}",
            encoding.name(),
            self.first_line
        );
        self.header = Some(header.ok_or_else(|| input.error(&undecodable))?);
        self.by_name = match load.config.source_column_match {
            Some(given) => given == ColumnMatch::Name,
            None => !matches!(load.columns, Columns::Given(_)),
        };
        Ok(())
    }

    /// How many fields the file's rows have, not counting empty ones that end every line.
    pub(crate) fn width(&self, jagged: bool) -> usize {
        let filled = self.sniffed.as_ref().map_or(usize::MAX, |sniffed| sniffed.filled_width);
        match (&self.header, &self.sniffed) {
            (Some(header), _) => {
                let named =
                    header.iter().rposition(|name| !name.is_empty()).map_or(1, |last| last + 1);
                header.len().min(filled.max(named))
            }
            (None, Some(sniffed)) => {
                let width = if jagged { sniffed.greatest_width } else { sniffed.usual_width };
                // Without a header, a last column that is empty so far may have values further on.
                if sniffed.whole_file { width.min(filled.max(1)) } else { width }
            }
            (None, None) => 0,
        }
    }

    /// Absent if the file shows none, and has the comma only for want of a better guess.
    pub(crate) fn evident_delimiter(&self) -> Option<char> {
        let is_unsplit = self.sniffed.as_ref().is_some_and(|sniffed| sniffed.greatest_width <= 1);
        Some(char::from(self.dialect.delimiter)).filter(|&it| it != ',' || !is_unsplit)
    }

    /// Whether the header names any column that is not among `names`.
    pub(crate) fn names_others(&self, names: &NameIndex) -> bool {
        let header = self.header.as_ref().filter(|_| self.by_name);
        header.is_some_and(|header| names.find(&header[..self.width(false)]).contains(&None))
    }

    /// How many empty fields may follow `width` others.
    pub(crate) fn spare_fields(&self, width: usize) -> usize {
        let ends_empty = self.sniffed.as_ref().filter(|sniffed| sniffed.filled_width <= width);
        ends_empty.map_or(0, |sniffed| sniffed.usual_width.saturating_sub(width))
    }
}

/// Enough of what is ahead to show a dialect, and whether that is all there is.
pub(crate) fn head(input: &mut Input) -> Result<(&[u8], bool)> {
    let mut size = SAMPLE_BYTES;
    loop {
        let text = input.peek(size + 1)?;
        let line_ends = memchr::memchr2_iter(b'\n', b'\r', &text[..size.min(text.len())]);
        let mut filled = line_ends.filter(|&at| at > 0 && !b"\n\r".contains(&text[at - 1]));
        if text.len() <= size || filled.nth(20).is_some() || size > MAX_RECORD_BYTES / 32 {
            let text = input.peek(size + 1)?;
            return Ok((&text[..size.min(text.len())], text.len() <= size));
        }
        size *= 4;
    }
}

/// `skips_row` says that the first row is skipped whatever it holds.
fn look(
    load: &Load,
    input: &mut Input,
    names: Option<(usize, &NameIndex)>,
    usual_delimiter: Option<u8>,
    skips_row: bool,
) -> Result<Sniffed> {
    let (config, dialect, encoding) = (&load.config, load.options.dialect, input.encoding());
    let count_named = |cells: &[String]| names.map_or(0, |(_, index)| index.count_named(cells));
    let given = Given {
        delimiter: config.field_delimiter.as_ref().map(|_| dialect.delimiter),
        quote: config.quote.as_ref().map(|_| dialect.quote),
        quoted_newlines: config.allow_quoted_newlines,
        null_markers: load.options.null_markers.texts(),
        at_table: config.skip_leading_rows.is_some(),
        columns: names.map(|(width, _)| (width, &count_named as _)),
        usual_delimiter,
    };
    let (sample, complete) = head(input)?;
    let sniffed = sniff(sample, complete, encoding, given);
    if !skips_row || sniffed.first_row.len() > 1 {
        return Ok(sniffed);
    }
    // The skipped row may be a title, which says nothing of the rows below.
    let below =
        sniff(&sample[sniffed.dialect.record_at(sample, 0).next..], complete, encoding, given);
    Ok(if below.dialect == sniffed.dialect {
        sniffed
    } else {
        Sniffed { first_row: Vec::new(), table_start: 0, ..below }
    })
}

/// Whether the table's first row is a header.
fn names_columns(
    load: &Load,
    input: &Input,
    sniffed: &Sniffed,
    names: Option<(usize, &NameIndex)>,
) -> Result<bool> {
    let cells = &sniffed.first_row;
    let Some((width, index)) = names else {
        // A row of words that is skipped anyway may as well name the columns.
        let is_skipped =
            load.config.skip_leading_rows.is_some() && cells.len() == sniffed.usual_width;
        return Ok(sniffed.header != Header::No || is_skipped && is_all_words(cells));
    };
    let named = index.count_named(cells);
    let filled = cells.iter().filter(|cell| !cell.trim().is_empty()).count();
    let is_positional = load.config.source_column_match == Some(ColumnMatch::Position);
    match load.columns {
        Columns::Given(_) => {
            let mut found = index.find(cells).into_iter().enumerate();
            let in_order = found.all(|(position, column)| column.is_none_or(|column| column == position));
            let matches = named > 0 && named >= filled.min(width);
            if is_positional || in_order || !matches && named < 2 {
                return Ok(matches);
            }
            Err(input.error(
                "The header lists the schema's columns in another order. Use --source_column_match=NAME to follow the header, or POSITION to ignore it.",
            ))
        }
        _ if named > 0 => Ok(named == filled || sniffed.header != Header::No),
        // Loading it as data would turn every column into text.
        Columns::Detected if sniffed.header == Header::Evident && !is_positional => Err(input.error(
            "The header names none of the first file's columns. Use --source_column_match=POSITION to match them by position.",
        )),
        Columns::Detected => Ok(sniffed.header == Header::Evident),
        // The rows that replace a table need not be like it.
        Columns::Table(_) => Ok(load.replaces_table()
            && !is_positional
            && (sniffed.header == Header::Evident || sniffed.header == Header::Likely && filled != width)),
    }
}

/// Whether every cell starts with a letter, as names do.
pub(crate) fn is_all_words(cells: &[String]) -> bool {
    cells.iter().all(|cell| cell.trim_start().starts_with(char::is_alphabetic))
}

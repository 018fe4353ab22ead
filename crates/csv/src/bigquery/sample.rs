//! What BigQuery makes of the first rows of a file: its delimiter, its header and its types.

use std::cmp::Reverse;

use loadbay_schema::{Result, Type};

use super::value::{Typer, widen};
use crate::{Block, Dialect, Input, Layout, MAX_RECORD_BYTES, Options, Quoting, RawField, Record};

/// How many rows BigQuery looks at.
pub const SAMPLE_ROWS: usize = 500;
/// In the order in which they win a tie.
const DELIMITERS: [u8; 3] = *b"\t|,";
/// One more than a table may have is enough to refuse the file.
const MAX_FIELDS: usize = 10_001;

#[derive(Debug)]
pub struct Sample {
    pub dialect: Dialect,
    /// A cell for each column, if the first row was taken for a header.
    pub header: Option<Vec<String>>,
    /// Empty if the file is.
    pub types: Vec<Type>,
    /// The text that was looked at.
    pub block: Block,
}

impl Sample {
    /// Looks at the rows ahead, and consumes nothing. The first of them may be a header if
    /// `finds_header`. Without `finds_delimiter`, the one in `options` stands.
    pub fn take(
        input: &mut Input,
        options: &Options,
        finds_delimiter: bool,
        finds_header: bool,
    ) -> Result<Self> {
        let mut dialect = options.dialect;
        if finds_delimiter {
            dialect = choose_delimiter(input, dialect)?;
        }
        let block = first_rows(input, dialect)?;
        let text = block.text();
        let layout = Layout::new([], 0, Options { encoding: input.encoding(), ..options.clone() });
        let fields = |row: &Record| dialect.fields(text, row.bytes.start).take(MAX_FIELDS);
        let decoded =
            |field: RawField| layout.decode_as_bigquery(&field.content(text)).into_owned();
        let typer = Typer::new(&options.formats);
        let type_of = |field: RawField| {
            let content = field.content(text);
            let is_null = content.is_empty() || layout.is_marker(&content);
            (!is_null).then(|| typer.type_of(&layout.decode_as_bigquery(&content)))
        };

        let mut rows = dialect.records(text).peekable();
        let candidate = rows.next_if(|_| finds_header).filter(|row| !row.bytes.is_empty());
        let rows = rows.filter(|row| !row.bytes.is_empty());
        let is_sound = |field: RawField| matches!(field.quoting, Quoting::None | Quoting::Closed);
        let (mut columns, mut has_body) = (Vec::<Option<Type>>::new(), false);
        for row in rows.take(SAMPLE_ROWS - usize::from(finds_header)) {
            has_body = true;
            let counts = fields(&row).all(is_sound);
            for (position, field) in fields(&row).enumerate() {
                columns.resize(columns.len().max(position + 1), None);
                let column = &mut columns[position];
                if counts
                    && *column != Some(Type::String)
                    && let Some(ty) = type_of(field)
                {
                    *column = Some(column.map_or(ty, |seen| widen(seen, ty)));
                }
            }
        }

        // The candidate has no say in the types, unless it stands alone.
        let top = Vec::from_iter(candidate.iter().flat_map(fields).map(type_of));
        if !has_body {
            columns.clone_from(&top);
        }
        columns.resize(columns.len().max(top.len()), None);
        let types = Vec::from_iter(columns.into_iter().map(|ty| ty.unwrap_or(Type::String)));
        let misfits =
            |(cell, &ty): (&Option<Type>, &Type)| cell.is_some_and(|cell| widen(cell, ty) != ty);
        let header = candidate.filter(|_| top.iter().zip(&types).any(misfits)).map(|row| {
            let mut cells = Vec::from_iter(fields(&row).map(decoded));
            // A byte order mark that hid a quote is itself no part of the name.
            cells[0] = cells[0].trim_start_matches('\u{FEFF}').into();
            cells.resize(types.len(), String::new());
            cells
        });
        Ok(Self { dialect, header, types, block })
    }
}

/// The one that splits the first row into the most fields, or a comma if none splits it.
fn choose_delimiter(input: &mut Input, dialect: Dialect) -> Result<Dialect> {
    let block = input.peek_block(1 << 16, dialect)?;
    let text = block.text();
    let start = text.iter().take_while(|byte| b"\r\n".contains(byte)).count();
    let candidates = DELIMITERS.map(|delimiter| Dialect { delimiter, ..dialect });
    let widths = candidates.into_iter().map(|one| (one, one.fields(text, start).count()));
    let splitting = widths.filter(|&(one, width)| width > 1 && one.quote != Some(one.delimiter));
    Ok(splitting.min_by_key(|&(_, width)| Reverse(width)).map_or(dialect, |(best, _)| best))
}

fn first_rows(input: &mut Input, dialect: Dialect) -> Result<Block> {
    let mut size = 1 << 17;
    loop {
        let block = input.peek_block(size, dialect)?;
        let mut rows = dialect.records(block.text()).filter(|row| !row.bytes.is_empty());
        let is_enough = rows.nth(SAMPLE_ROWS - 1).is_some() || size > MAX_RECORD_BYTES / 4;
        drop(rows);
        if is_enough || input.peek(size + 1)?.len() <= size {
            return Ok(block);
        }
        size *= 4;
    }
}

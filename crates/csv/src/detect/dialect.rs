//! Picks the delimiter and quote under which the start of a file looks most like a table.

use std::collections::BTreeMap;

use super::header::{self, Header, KnownNames, Row};
use super::kind::Kind;
use crate::{Dialect, Encoding, Quoting, Record};

/// In order of preference.
const DELIMITERS: [u8; 4] = *b",;\t|";
const MAX_ROWS: usize = 300;
/// Bounds the work on wide files, and on the many files of one load.
const MAX_CELLS: usize = 2000;
const MIN_ROWS: usize = 20;
/// Enough to see that a file is like the one before it.
const GLANCE_ROWS: usize = 6;

/// What is known before looking.
#[derive(Default, Clone, Copy)]
pub struct Given<'a> {
    pub delimiter: Option<u8>,
    pub quote: Option<Option<u8>>,
    pub quoted_newlines: Option<bool>,
    pub null_markers: &'a [String],
    /// The sample starts at the table, so there are no titles to look for.
    pub at_table: bool,
    /// The number of columns in the schema or table being loaded, and their names.
    pub columns: Option<(usize, KnownNames<'a>)>,
    /// That of the load's first file, when this is a later one.
    pub usual_delimiter: Option<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sniffed {
    pub dialect: Dialect,
    /// Where the table's first row starts in the sample.
    pub table_start: usize,
    /// The rows with text above it, Excel's `sep=` line aside.
    pub titles: usize,
    pub first_row: Vec<String>,
    pub header: Header,
    /// How many fields most rows have, and the most that any has.
    pub usual_width: usize,
    pub greatest_width: usize,
    /// No row has anything beyond this many fields.
    pub filled_width: usize,
    pub has_quoted_newlines: bool,
    /// Whether these facts cover every row.
    pub whole_file: bool,
}

/// `sample` starts a file, and `complete` says that it is the whole of it.
pub fn sniff(sample: &[u8], complete: bool, encoding: Encoding, mut given: Given<'_>) -> Sniffed {
    let mut start = 0;
    if !given.at_table
        && let Some((delimiter, len)) = separator_line(sample)
    {
        given.delimiter.get_or_insert(delimiter);
        start = len;
    }
    let text = &sample[start..];
    let candidate = |delimiter, quote, given: &Given<'_>, max_rows| {
        // Allowing quoted line breaks costs nothing, and the first may come after any sample.
        let quoted_newlines = given.quoted_newlines.unwrap_or(true);
        let dialect = Dialect { delimiter, quote, quoted_newlines };
        Candidate::new(text, complete, encoding, dialect, given, max_rows)
    };
    let first_quote = given.quote.unwrap_or(Some(b'"'));
    let may_have_single_quotes = |dialect: Dialect, len: usize| {
        let opens = |at: usize| at == 0 || dialect.ends_field(text[at - 1]);
        given.quote.is_none() && memchr::memchr_iter(b'\'', &text[..len]).any(opens)
    };
    let with_best_quote = |delimiter| {
        let double = candidate(delimiter, first_quote, &given, MAX_ROWS);
        let single = may_have_single_quotes(double.dialect, double.len)
            .then(|| candidate(delimiter, Some(b'\''), &given, MAX_ROWS));
        single.filter(|single| single.is_clearly_quoted(&double)).unwrap_or(double)
    };

    let glance =
        given.usual_delimiter.filter(|&usual| given.delimiter.is_none_or(|it| it == usual));
    let untitled = Given { at_table: true, ..given };
    let glance = glance.map(|delimiter| candidate(delimiter, first_quote, &untitled, GLANCE_ROWS));
    let best = glance
        .filter(|it| it.plainly_fits(&given) && !may_have_single_quotes(it.dialect, text.len()))
        .filter(|it| !may_have_spare_delimiters(text, it.dialect.delimiter, it.usual_width))
        .unwrap_or_else(|| match given.delimiter {
            Some(delimiter) => with_best_quote(delimiter),
            None => best_delimiter(text, &given, with_best_quote),
        });

    let table = best.table();
    Sniffed {
        dialect: best.dialect,
        table_start: start + table.first().map_or(0, |row| row.start),
        titles: best.rows[..best.table_start].iter().filter(|row| !row.is_empty()).count(),
        first_row: table.first().map(|row| row.cells.clone()).unwrap_or_default(),
        header: header::judge(table),
        usual_width: best.usual_width,
        greatest_width: table.iter().map(|row| row.cells.len()).max().unwrap_or(0),
        filled_width: table.iter().map(Row::used_width).max().unwrap_or(0),
        has_quoted_newlines: best.has_quoted_newlines,
        whole_file: complete && best.len == text.len(),
    }
}

/// Whether a line ends with a delimiter, and has more of them than `width` fields need.
fn may_have_spare_delimiters(text: &[u8], delimiter: u8, width: usize) -> bool {
    let mut start = 0;
    memchr::memchr2_iter(b'\r', b'\n', text).any(|end| {
        let line = &text[std::mem::replace(&mut start, end + 1)..end];
        line.ends_with(&[delimiter]) && memchr::memchr_iter(delimiter, line).count() >= width
    })
}

fn best_delimiter(text: &[u8], given: &Given<'_>, read: impl Fn(u8) -> Candidate) -> Candidate {
    let mut best = read(b',');
    for delimiter in DELIMITERS.into_iter().skip(1).filter(|delimiter| text.contains(delimiter)) {
        let other = read(delimiter);
        if other.score(given) > best.score(given) {
            best = other;
        }
    }
    if best.dialect.delimiter == b','
        && best.table().first().is_some_and(|row| row.cells.len() == 1)
    {
        let unsplit = read(b';');
        if best.usual_width > 1 && unsplit.is_column_of_numbers() {
            return unsplit;
        }
    }
    best
}

/// The delimiter that a first line such as `sep=;` names, and that line's length.
fn separator_line(sample: &[u8]) -> Option<(u8, usize)> {
    let line = Dialect { quote: None, ..Dialect::default() }.record_at(sample, 0);
    let text = &sample[line.bytes];
    let text = text.strip_prefix(b"\"").and_then(|text| text.strip_suffix(b"\"")).unwrap_or(text);
    match text.split_at_checked(4)? {
        (prefix, &[delimiter]) if prefix.eq_ignore_ascii_case(b"sep=") && delimiter != b'"' => {
            Some((delimiter, line.next))
        }
        _ => None,
    }
}

/// The record at `start`, or else its first line and `true`, if a stray quote is all that keeps
/// that line from having as many fields as the next.
fn record_or_line(text: &[u8], start: usize, dialect: Dialect) -> (Record, bool) {
    let line = Dialect::line_at(text, start);
    let width = |line: &Record| dialect.forgiving_fields(&text[line.bytes.clone()]).count();
    if !dialect.fields(text, start).all(|field| field.is_sound())
        && width(&line) > 1
        && width(&line) == width(&Dialect::line_at(text, line.next))
    {
        return (line, true);
    }
    (dialect.record_at(text, start), false)
}

/// The sample as one dialect reads it.
struct Candidate {
    dialect: Dialect,
    rows: Vec<Row>,
    /// How much of the sample the rows cover.
    len: usize,
    table_start: usize,
    usual_width: usize,
    quoted_fields: usize,
    quoting_faults: usize,
    has_quoted_newlines: bool,
}

impl Candidate {
    fn new(
        text: &[u8],
        complete: bool,
        encoding: Encoding,
        dialect: Dialect,
        given: &Given<'_>,
        max_rows: usize,
    ) -> Self {
        let mut candidate = Self {
            dialect,
            rows: Vec::new(),
            len: 0,
            table_start: 0,
            usual_width: 1,
            quoted_fields: 0,
            quoting_faults: 0,
            has_quoted_newlines: false,
        };
        let mut cell_count = 0;
        while candidate.len < text.len() && candidate.rows.len() < max_rows {
            let (record, is_stray) = record_or_line(text, candidate.len, dialect);
            let is_cut = !complete && record.next == text.len() && !candidate.rows.is_empty();
            if is_cut || cell_count > MAX_CELLS && candidate.rows.len() >= MIN_ROWS {
                break;
            }
            let mut cells = Vec::new();
            // One more than any table may have is enough to refuse the file.
            let row = &text[record.bytes.clone()];
            let fields: Vec<_> = match is_stray {
                true => dialect.forgiving_fields(row).take(10_001).collect(),
                false => dialect.fields(row, 0).take(10_001).collect(),
            };
            candidate.quoting_faults += usize::from(is_stray);
            for field in fields {
                let content = field.content_or_bytes(row);
                match field.quoting {
                    Quoting::None => {}
                    Quoting::Closed => {
                        candidate.quoted_fields += 1;
                        candidate.has_quoted_newlines |= content.contains(&b'\n');
                    }
                    Quoting::Unclosed | Quoting::TextAfter(_) => candidate.quoting_faults += 1,
                }
                cells.push(encoding.decode_lossy(&content).into_owned());
            }
            cell_count += cells.len();
            let kind = |cell: &String| {
                if given.null_markers.contains(cell) { Kind::Blank } else { Kind::of(cell) }
            };
            let kinds = cells.iter().map(kind).collect();
            candidate.rows.push(Row { start: record.bytes.start, cells, kinds });
            candidate.len = record.next;
        }

        let mut widths = BTreeMap::<usize, usize>::new();
        for row in candidate.rows.iter().filter(|row| row.cells.len() > 1 && !row.is_empty()) {
            *widths.entry(row.cells.len()).or_default() += 1;
        }
        candidate.usual_width =
            widths.into_iter().max_by_key(|&(_, rows)| rows).map_or(1, |(width, _)| width);
        if !given.at_table {
            let known = given.columns.map(|(_, known)| known);
            candidate.table_start =
                header::table_start(&candidate.rows, candidate.usual_width, known);
        }
        candidate
    }

    fn table(&self) -> &[Row] {
        &self.rows[self.table_start..]
    }

    fn filled_rows(&self) -> impl Iterator<Item = &Row> + Clone {
        self.table().iter().filter(|row| !row.is_empty())
    }

    /// The share of the table's rows for which `test` holds.
    fn share(&self, test: impl Fn(&Row) -> bool) -> f64 {
        self.filled_rows().filter(|row| test(row)).count() as f64
            / self.filled_rows().count().max(1) as f64
    }

    fn consistency(&self) -> f64 {
        self.share(|row| row.cells.len() == self.usual_width)
    }

    /// Whether the rows have the known columns, and start with all their names or with a row of
    /// values. More rows would then change nothing but the time taken.
    fn plainly_fits(&self, given: &Given<'_>) -> bool {
        let (Some((width @ 2.., known)), [first, ..]) = (given.columns, &self.rows[..]) else {
            return false;
        };
        // `1,5;a` has two values under either delimiter.
        let is_rival = |byte: u8| byte != self.dialect.delimiter && DELIMITERS.contains(&byte);
        let is_values = |row: &Row| {
            row.kinds[0].is_typed()
                && 2 * row.filled() > width
                && !row.cells.iter().any(|cell| cell.bytes().any(is_rival))
        };
        self.quoting_faults == 0
            && self.rows.iter().all(|row| row.cells.len() == width)
            && match known(&first.cells) {
                0 => self.rows.iter().all(is_values) && header::judge(&self.rows) == Header::No,
                named => named == width,
            }
    }

    /// Zero unless the delimiter splits the first row and at least half of all, or the result fits
    /// the known columns.
    fn score(&self, given: &Given<'_>) -> f64 {
        let Some(first) = self.table().first() else { return 0.0 };
        let fit = given.columns.map_or(0.0, |(width, known)| {
            let named = known(&first.cells) as f64 / width as f64;
            8.0 * named + 4.0 * self.share(|row| row.cells.len() == width)
        });
        if first.cells.len() == 1 || self.share(|row| row.cells.len() > 1) < 0.5 {
            return fit;
        }
        // A wrong delimiter leaves the right one, and its quotes, inside the cells.
        let is_tidy = |(cell, kind): (&String, &Kind)| {
            kind.is_typed()
                || !cell.bytes().any(|byte| byte == b'"' || DELIMITERS[1..].contains(&byte))
                    && !cell.as_bytes().windows(2).any(|pair| pair[0] == b',' && pair[1] != b' ')
        };
        let cells = self.filled_rows().flat_map(|row| row.cells.iter().zip(&row.kinds));
        let count = cells.clone().count() as f64;
        let tidy = cells.clone().filter(|&cell| is_tidy(cell)).count() as f64 / count;
        // Any stray `t` or `n` is a boolean, so those are no evidence.
        let is_measure = |kind| matches!(kind, Kind::Number | Kind::Moment);
        let typed = cells.clone().filter(|&(_, &kind)| is_measure(kind)).count() as f64 / count;
        // In prose, a space follows the comma.
        let padded = cells.filter(|(cell, _)| cell.starts_with(' ')).count() as f64 / count;
        let faults = self.quoting_faults as f64 / self.rows.len() as f64;
        let even_start = f64::from(u8::from(first.cells.len() == self.usual_width));
        let breadth = 1.0 - 1.0 / self.usual_width as f64;
        let skipped = self.table_start as f64 / self.rows.len() as f64;
        fit + (1.0
            + self.consistency()
            + 0.3 * even_start
            + 0.5 * tidy
            + 0.3 * typed
            + 0.3 * breadth
            - 0.2 * padded
            - 0.5 * skipped)
            / (1.0 + faults)
    }

    /// Apostrophes are text, unless they enclose whole fields again and again, never fail to, and
    /// either fill a column or make rows line up.
    fn is_clearly_quoted(&self, double: &Self) -> bool {
        let is_enclosed =
            |cell: &String| cell.len() > 1 && cell.starts_with('\'') && cell.ends_with('\'');
        let fills_column = (0..double.usual_width).any(|column| {
            let cells = double.filled_rows().skip(1).filter_map(|row| row.cells.get(column));
            let mut cells = cells.filter(|cell| !cell.is_empty()).peekable();
            cells.peek().is_some() && cells.all(is_enclosed)
        });
        self.quoted_fields > double.quoted_fields.max(20 * self.quoting_faults)
            && (fills_column && self.quoted_fields > 1 || self.consistency() > double.consistency())
    }

    /// A name above numbers, whose commas are therefore not delimiters.
    fn is_column_of_numbers(&self) -> bool {
        let is_number = |row: &Row| matches!(row.kinds[..], [Kind::Number]);
        header::judge(self.table()) == Header::Evident && self.filled_rows().skip(1).all(is_number)
    }
}

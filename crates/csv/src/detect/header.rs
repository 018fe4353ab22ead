//! Finds where a file's table starts, and whether it starts with a header.

use super::kind::Kind;

/// How far down a header may be.
const MAX_TITLE_ROWS: usize = 100;
const YEARS: std::ops::Range<i32> = 1800..2200;

/// One record of a sample.
pub(super) struct Row {
    pub(super) start: usize,
    pub(super) cells: Vec<String>,
    pub(super) kinds: Vec<Kind>,
}

impl Row {
    pub(super) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    /// Up to its last cell that holds anything.
    pub(super) fn used_width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.filled() == 0
    }
}

/// Counts the cells of a row that name a column of the schema or table being loaded.
pub type KnownNames<'a> = &'a dyn Fn(&[String]) -> usize;

/// How a table's first row compares with the rows below it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Header {
    /// It looks like them.
    No,
    /// Nothing tells them apart, and it could name columns. Most files have a header.
    Likely,
    /// It has text where they have numbers or dates.
    Evident,
}

/// The first row of the table, below any titles. `width` is that of most rows.
///
/// Rows only count as titles above a header, or where they could not be data, since skipping
/// a row that was data would lose it.
pub(super) fn table_start(rows: &[Row], width: usize, known: Option<KnownNames<'_>>) -> usize {
    let first = rows.iter().position(|row| !row.is_empty()).unwrap_or(0);
    let rows = &rows[first..];
    // Spreadsheets pad every line with the delimiters of columns that hold nothing.
    let used = rows.iter().map(Row::used_width).max().unwrap_or(0).min(width);
    let top = Top { rows, len: rows.len().min(MAX_TITLE_ROWS), width, used };
    let start = match known {
        Some(known) => top.named_header(known),
        None => top.evident_start().filter(|&start| !holds_data(&rows[..start], width)),
    };
    first + start.unwrap_or(0)
}

/// The rows among which a table may start. The first is not empty.
struct Top<'a> {
    rows: &'a [Row],
    len: usize,
    width: usize,
    used: usize,
}

impl Top<'_> {
    /// Whether a row has enough in it for a header. That of an index column is often blank.
    fn is_full(&self, at: usize) -> bool {
        self.rows.get(at).is_some_and(|row| {
            let index =
                usize::from(row.cells[0].trim().is_empty() && row.filled() + 1 == self.used);
            row.cells.len() >= self.used && 2 * (row.filled() + index) > self.used
        })
    }

    fn is_evident(&self, at: usize) -> bool {
        self.is_full(at) && judge(&self.rows[at..]) == Header::Evident
    }

    fn named_header(&self, known: KnownNames<'_>) -> Option<usize> {
        let names_columns = |row: &Row| 2 * known(&row.cells) >= row.filled().max(1);
        let at = (0..self.len)
            .find(|&at| names_columns(&self.rows[at]) && (at == 0 || self.is_full(at)))?;
        // Data above it means that this is a second file's header, pasted in.
        let is_data = |above: usize| {
            let row = &self.rows[above];
            self.is_full(above) && (row.filled() == self.used || row.kinds[0].is_typed())
        };
        let is_set_apart = at > 0 && self.rows[at - 1].is_empty();
        let data_rows = (0..at).filter(|&above| is_data(above)).count();
        (data_rows <= usize::from(is_set_apart) && !holds_data(&self.rows[..at], self.width))
            .then_some(at)
    }

    fn evident_start(&self) -> Option<usize> {
        let (rows, width) = (self.rows, self.width);
        let mut full = (0..self.len).find(|&at| self.is_full(at))?;
        // Several rows of several values are a table, however sparse. Titles say less.
        let is_sparse = |&at: &usize| rows[at].cells.len() == width && rows[at].filled() >= 3;
        if let [start, _, ..] = (0..full).filter(is_sparse).collect::<Vec<_>>()[..] {
            full = start;
        }
        if let Some(below) = self.header_below_full_title(full) {
            return Some(below);
        }

        let has_gap = full > 0 && rows[full - 1].is_empty();
        let is_title = |row: &Row| {
            let worded = row.cells[0].trim().contains(' ') || row.cells.len() == width;
            row.is_empty() || !row.kinds[0].is_typed() && (has_gap || row.filled() == 1 && worded)
        };
        let all_titles = rows[..full].iter().all(is_title);
        let starts_table = match judge(&rows[full..]) {
            Header::Evident => true,
            Header::Likely => all_titles,
            Header::No => all_titles && has_gap && rows[..full].iter().all(|row| row.filled() <= 1),
        };
        starts_table.then_some(full)
    }

    /// A title can fill a row too: with its own commas, or with a label and a date.
    fn header_below_full_title(&self, title: usize) -> Option<usize> {
        let below = (title + 1..self.len).find(|&at| !self.rows[at].is_empty())?;
        let (row, header) = (&self.rows[title], &self.rows[below]);
        let is_prose = row.cells.iter().skip(1).any(|cell| cell.starts_with(' '))
            || self.used == 1 && row.cells[0].trim().contains(' ');
        let is_labelled_value = row.kinds.iter().skip(1).any(|kind| kind.is_typed());
        let stands_out = below > title + 1 || row.filled() != self.used;
        let is_title = row.kinds[0] == Kind::Text && (is_prose || is_labelled_value) && stands_out;
        let is_header = header.filled() == self.used
            && !header.kinds.iter().any(|kind| matches!(kind, Kind::Number | Kind::Moment))
            && self.is_evident(below);
        (is_title && is_header).then_some(below)
    }
}

/// Whether rows that would be skipped as titles look like a table of their own.
fn holds_data(rows: &[Row], width: usize) -> bool {
    let start = rows.iter().position(|row| row.filled() > 1).unwrap_or(rows.len());
    let several = || rows[start..].iter().filter(|row| row.filled() > 1);
    // Labelled values, as in `Year:,2020`, are the one regular thing that titles hold.
    let is_labelled =
        |row: &Row| row.cells[0].trim_end().ends_with(':') || row.cells.len() == width;
    several().any(|row| row.kinds[0] == Kind::Number)
        || several().filter(|row| !is_labelled(row)).count() > 2
            && judge(&rows[start..]) == Header::Evident
}

/// Judges the first of `rows`.
pub(super) fn judge(rows: &[Row]) -> Header {
    let Some((candidate, below)) = rows.split_first() else { return Header::No };
    let body: Vec<_> =
        below.iter().filter(|row| !row.is_empty() && row.cells != candidate.cells).collect();
    let leads_series = is_series(candidate) && body.first().is_some_and(|row| !is_series(row));
    let has_words =
        candidate.kinds.iter().any(|kind| matches!(kind, Kind::Text | Kind::Datum | Kind::Bool));
    if !has_words {
        let labels_rows =
            candidate.cells[0].is_empty() && body.iter().all(|row| row.kinds[0] == Kind::Text);
        return if leads_series && labels_rows { Header::Evident } else { Header::No };
    }

    let (mut unlike, mut alike, mut perhaps_alike) = (0, 0, 0);
    for (column, (cell, &kind)) in candidate.cells.iter().zip(&candidate.kinds).enumerate() {
        let kinds = body.iter().filter_map(|row| row.kinds.get(column).copied());
        let kinds: Vec<_> = kinds.filter(|&kind| kind != Kind::Blank).collect();
        let mostly = |test: &dyn Fn(Kind) -> bool| {
            !kinds.is_empty()
                && 5 * kinds.iter().filter(|&&kind| test(kind)).count() >= 4 * kinds.len()
        };
        let recurs = || body.iter().any(|row| row.cells.get(column) == Some(cell));
        match kind {
            Kind::Blank => {
                perhaps_alike += usize::from(!cell.trim().is_empty() && mostly(&Kind::is_typed))
            }
            // A year names a column as readily as it fills one.
            Kind::Number
                if is_year(cell)
                    && !body
                        .iter()
                        .any(|row| row.cells.get(column).is_some_and(|cell| is_year(cell))) =>
            {
                perhaps_alike += 1;
            }
            Kind::Text if mostly(&|kind| kind != Kind::Text) && !recurs() => unlike += 1,
            Kind::Text => alike += usize::from(recurs()),
            // `x,y` and `t,n` are headers too.
            Kind::Bool if !kinds.contains(&Kind::Bool) && cell.trim().len() == 1 => {
                unlike += usize::from(mostly(&Kind::is_typed));
            }
            Kind::Datum if mostly(&Kind::is_typed) => unlike += 1,
            _ => alike += usize::from(kinds.is_empty() || kinds.contains(&kind)),
        }
    }

    if unlike > alike || leads_series {
        Header::Evident
    } else if alike + perhaps_alike == 0
        && 2 * candidate.filled() >= candidate.used_width().min(2 * body.len() + 2)
    {
        Header::Likely
    } else {
        Header::No
    }
}

fn is_year(cell: &str) -> bool {
    cell.trim().parse().is_ok_and(|year| YEARS.contains(&year))
}

/// Whether a row ends like `country,2019,2020` or `id,1,2,3`.
fn is_series(row: &Row) -> bool {
    let cells = row.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
    let numbers: Vec<i32> = cells.rev().map_while(|cell| cell.parse().ok()).collect();
    let years = numbers.iter().all(|year| YEARS.contains(year));
    let step = |pair: &[i32]| i64::from(pair[0]) - i64::from(pair[1]);
    numbers.len() >= if years { 2 } else { 3 }
        && numbers
            .windows(2)
            .all(|pair| step(pair) == 1 || years && (1..=10).contains(&step(pair).abs()))
}

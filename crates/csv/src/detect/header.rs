//! Finds where a file's table starts, and whether it starts with a header.

use super::kind::Kind;

/// How far down a header may be.
const MAX_TITLE_ROWS: usize = 100;

/// One record of a sample.
pub(super) struct Row {
    pub(super) start: usize,
    pub(super) cells: Vec<String>,
    pub(super) kinds: Vec<Kind>,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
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
    let top = first..rows.len().min(first + MAX_TITLE_ROWS);
    let is_full = |row: &Row| row.cells.len() >= width && 2 * row.filled() > width;

    if let Some(known) = known {
        let names_columns = |row: &Row| 2 * known(&row.cells) >= row.filled().max(1);
        let named =
            top.clone().find(|&at| names_columns(&rows[at]) && (at == first || is_full(&rows[at])));
        // Data above it means that this is a second file's header, pasted in.
        let follows_data = |at: usize| {
            rows[..at]
                .iter()
                .any(|row| is_full(row) && row.kinds.iter().any(|kind| kind.is_typed()))
        };
        return named
            .filter(|&at| rows[at.saturating_sub(1)].is_empty() || !follows_data(at))
            .unwrap_or(first);
    }

    let Some(mut full) = top.clone().find(|&at| is_full(&rows[at])) else { return first };
    // Several rows of several values are a table, however sparse. Titles say less.
    let is_sparse = |&at: &usize| rows[at].cells.len() == width && rows[at].filled() >= 3;
    if let [start, _, ..] = (first..full).filter(is_sparse).collect::<Vec<_>>()[..] {
        full = start;
    }
    // A title's own commas can make it wider than the table.
    if rows[full].filled() > width
        && rows[full].cells.iter().any(|cell| cell.starts_with(' '))
        && rows.get(full + 1).is_some_and(|row| row.cells.len() == width && is_full(row))
        && judge(&rows[full + 1..]) == Header::Evident
    {
        return full + 1;
    }
    // A title can be as wide as the table. Then a blank line sets it apart.
    let after_gap = (full + 2..top.end).find(|&at| rows[at - 1].is_empty() && !rows[at].is_empty());
    let set_apart = after_gap.filter(|&at| {
        let above = rows[..at].iter().filter(|row| is_full(row));
        let is_prose = |row: &Row| row.kinds[0] == Kind::Text;
        is_full(&rows[at])
            && judge(&rows[at..]) == Header::Evident
            && rows[at].cells != rows[full].cells
            && above.clone().all(is_prose)
            && (above.count() == 1
                || width <= 2 && rows[at].kinds[0] != Kind::of(&rows[at + 1].cells[0]))
    });
    if let Some(at) = set_apart {
        return at;
    }

    let has_gap = full > first && rows[full - 1].is_empty();
    let is_title = |row: &Row| {
        let worded = row.cells[0].trim().contains(' ') || row.cells.len() == width;
        row.is_empty() || !row.kinds[0].is_typed() && (has_gap || row.filled() == 1 && worded)
    };
    let all_titles = rows[first..full].iter().all(is_title);
    match judge(&rows[full..]) {
        Header::Evident => full,
        Header::Likely if all_titles => full,
        Header::No
            if all_titles && has_gap && rows[first..full].iter().all(|row| row.filled() <= 1) =>
        {
            full
        }
        _ => first,
    }
}

/// Judges the first of `rows`.
pub(super) fn judge(rows: &[Row]) -> Header {
    let Some((candidate, below)) = rows.split_first() else { return Header::No };
    let body: Vec<_> =
        below.iter().filter(|row| !row.is_empty() && row.cells != candidate.cells).collect();
    if !candidate.kinds.iter().any(|kind| matches!(kind, Kind::Text | Kind::Datum | Kind::Bool)) {
        return Header::No;
    }

    let (mut unlike, mut alike) = (0, 0);
    for (column, (cell, &kind)) in candidate.cells.iter().zip(&candidate.kinds).enumerate() {
        let kinds = body.iter().filter_map(|row| row.kinds.get(column).copied());
        let kinds: Vec<_> = kinds.filter(|&kind| kind != Kind::Blank).collect();
        let mostly = |test: &dyn Fn(Kind) -> bool| {
            !kinds.is_empty()
                && 5 * kinds.iter().filter(|&&kind| test(kind)).count() >= 4 * kinds.len()
        };
        let recurs = || body.iter().any(|row| row.cells.get(column) == Some(cell));
        match kind {
            Kind::Blank => {}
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

    if unlike > alike || is_series(candidate) && body.first().is_some_and(|row| !is_series(row)) {
        Header::Evident
    } else if alike == 0 && 2 * candidate.filled() >= candidate.cells.len().min(2 * body.len() + 2)
    {
        Header::Likely
    } else {
        Header::No
    }
}

/// Whether a row ends like `country,2019,2020` or `id,1,2,3`.
fn is_series(row: &Row) -> bool {
    let cells = row.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
    let numbers: Vec<i32> = cells.rev().map_while(|cell| cell.parse().ok()).collect();
    let years = numbers.iter().all(|year| (1800..2200).contains(year));
    let step = |pair: &[i32]| i64::from(pair[0]) - i64::from(pair[1]);
    numbers.len() >= if years { 2 } else { 3 }
        && numbers
            .windows(2)
            .all(|pair| step(pair) == 1 || years && (1..=10).contains(&step(pair).abs()))
}

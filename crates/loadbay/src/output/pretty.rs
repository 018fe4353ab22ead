//! Tables for people. Text is escaped before it is measured, so that columns line up.

use std::ops::Range;

use comfy_table::presets::NOTHING;
use comfy_table::{
    CellAlignment, ContentArrangement, ContentLineStyle, LineStyle, Table, TableStyle,
};
use console::measure_text_width;

use super::{Cell, Describe, Property};
use crate::terminal::escape;

const BOXED: TableStyle = TableStyle::new()
    .top_border(LineStyle::new('┌', '─', '┬', '┐'))
    .header_lines(ContentLineStyle::new('│', '│', '│'))
    .header_separator(LineStyle::new('├', '─', '┼', '┤'))
    .content_lines(ContentLineStyle::new('│', '│', '│'))
    .bottom_border(LineStyle::new('└', '─', '┴', '┘'));

/// A column is wrapped down to this width before its neighbours move to a table of their own.
const NARROWEST_WRAP: usize = 32;

/// A column's heading and cells, already escaped.
pub(super) struct Column {
    pub(super) lines: Vec<String>,
    pub(super) is_numeric: bool,
}

impl Column {
    pub(super) fn new(heading: &str, is_numeric: bool) -> Self {
        Self { lines: vec![escape(heading).into_owned()], is_numeric }
    }

    pub(super) fn push(&mut self, text: &str) {
        self.lines.push(escape(text).into_owned());
    }

    fn width(&self) -> usize {
        self.lines.iter().map(|line| measure_text_width(line)).max().unwrap_or(0)
    }
}

/// Draws rows in a box. Columns that do not fit in `width` continue in further boxes.
pub(super) fn boxed(columns: &[Column], width: Option<u16>) -> Vec<String> {
    let widths: Vec<_> = columns.iter().map(Column::width).collect();
    let mut lines = Vec::new();
    for group in fit(&widths, width.map_or(usize::MAX, usize::from)) {
        let mut table = table(&columns[group], BOXED);
        if let Some(width) = width {
            table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
        }
        lines.extend(table.lines());
    }
    lines
}

fn fit(widths: &[usize], available: usize) -> Vec<Range<usize>> {
    let mut groups: Vec<Range<usize>> = Vec::new();
    let mut used = 0;
    for (index, width) in widths.iter().enumerate() {
        let needed = NARROWEST_WRAP.min(*width) + " │ ".chars().count();
        match groups.last_mut() {
            Some(group) if used + needed <= available => group.end += 1,
            _ => {
                groups.push(index..index + 1);
                used = 1;
            }
        }
        used += needed;
    }
    groups
}

/// Draws a line for each item, leaving out the properties that none of them has.
pub(super) fn list<'a, T: 'a>(
    properties: impl Iterator<Item = &'a Property<T>>,
    items: &[T],
) -> Vec<String> {
    let mut columns = Vec::new();
    for property in properties {
        let cells: Vec<_> = items.iter().map(property.cell).collect();
        if cells.iter().all(|cell| matches!(cell, Cell::Absent)) {
            continue;
        }
        let mut column = Column::new(property.name, cells.iter().any(Cell::is_quantity));
        cells.iter().for_each(|cell| column.push(&cell.to_string()));
        column.lines.insert(1, "-".repeat(column.width()));
        columns.push(column);
    }
    plain(&columns)
}

/// Draws a line for each property that the item has.
pub(super) fn properties<T: Describe>(item: &T) -> Vec<String> {
    let properties = T::properties();
    let cells = properties.iter().map(|property| (property.name, (property.cell)(item)));
    let cells: Vec<_> = cells.filter(|(_, cell)| !matches!(cell, Cell::Absent)).collect();
    let width = cells.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for (mut name, cell) in cells {
        for line in cell.to_string().lines() {
            lines.push(format!("{:width$}  {line}", std::mem::take(&mut name)));
        }
    }
    lines
}

fn plain(columns: &[Column]) -> Vec<String> {
    let mut table = table(columns, NOTHING);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}

fn table(columns: &[Column], style: TableStyle) -> Table {
    let row = |index: usize| columns.iter().map(move |column| &column.lines[index]);
    let height = columns.first().map_or(0, |column| column.lines.len());
    let mut table = Table::new();
    table.load_style(style).set_header(row(0)).add_rows((1..height).map(row));
    for (drawn, _) in table.column_iter_mut().zip(columns).filter(|(_, column)| column.is_numeric) {
        drawn.set_cell_alignment(CellAlignment::Right);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_that_do_not_fit_move_to_the_next_box() {
        // A box of two 10-wide columns is 1 + 13 + 13 wide.
        assert_eq!(fit(&[10, 10, 10], 27), [0..2, 2..3]);
        assert_eq!(fit(&[10, 10, 10], 26), [0..1, 1..2, 2..3]);
        assert_eq!(fit(&[4, 900, 900, 900], 80), [0..3, 3..4]);
    }
}

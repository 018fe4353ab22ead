//! Tells the text that a spreadsheet would run.

const EQUALS: [char; 2] = ['=', '＝'];
const SIGNS: [char; 6] = ['+', '-', '@', '＋', '－', '＠'];
/// A spreadsheet that expects semicolons or tabs overlooks the quotes, and starts a cell after
/// each of these.
pub const BREAKS: [char; 4] = [';', '\t', '\r', '\n'];

pub fn is_formula(text: &str) -> bool {
    let is_unseen = |c: char| c.is_whitespace() || c.is_control() || c == '\u{FEFF}';
    let text = text.trim_start_matches(is_unseen);
    text.starts_with(EQUALS) || text.starts_with(SIGNS)
}

/// For what follows one of [`BREAKS`]. There a sign is left alone unless a call or a link follows,
/// for the sake of lists and negative numbers.
pub fn is_inner_formula(cell: &str) -> bool {
    let cell = cell.trim_start_matches([' ', '"']);
    cell.starts_with(EQUALS) || (cell.starts_with(SIGNS) && cell.contains(['(', '!']))
}

//! CSV fields that a spreadsheet does not run.

const EQUALS: [char; 2] = ['=', '＝'];
const SIGNS: [char; 6] = ['+', '-', '@', '＋', '－', '＠'];
/// A spreadsheet that expects semicolons or tabs overlooks the quotes, and starts a cell after
/// each of these.
const BREAKS: [char; 4] = [';', '\t', '\r', '\n'];

/// Quotes what `write` appends, with an apostrophe before each formula in it.
pub(super) fn write_text(out: &mut String, write: impl FnOnce(&mut String)) {
    out.push('"');
    let start = out.len();
    write(out);
    // Without an early exit, this compiles to vector instructions.
    let is_special = |found, byte| found | matches!(byte, b'"' | b';' | ..b' ');
    if is_formula(&out[start..]) || out[start..].bytes().fold(false, is_special) {
        let text = out.split_off(start);
        for (index, cell) in text.split_inclusive(BREAKS).enumerate() {
            let would_run = if index == 0 { is_formula(&text) } else { is_inner_formula(cell) };
            out.extend(would_run.then_some('\''));
            out.push_str(&cell.replace('"', "\"\""));
        }
    }
    out.push('"');
}

fn is_formula(text: &str) -> bool {
    let text =
        text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{FEFF}');
    text.starts_with(EQUALS) || text.starts_with(SIGNS)
}

/// Here a sign is left alone unless a call or a link follows, for lists' sake.
fn is_inner_formula(cell: &str) -> bool {
    let cell = cell.trim_start_matches([' ', '"']);
    cell.starts_with(EQUALS) || (cell.starts_with(SIGNS) && cell.contains(['(', '!']))
}

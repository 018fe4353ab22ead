//! Finds the value that keeps a column of numbers or dates from having its type.

use super::Kind;
use crate::input::count_line_ends;
use crate::{Block, Layout};

const MAX_SHOWN_CHARS: usize = 40;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Misfit {
    pub column: usize,
    pub line: u64,
    /// Its start, if it is long.
    pub value: String,
}

/// For each of `columns` whose values in this block are mostly not text, the first one that is.
pub fn misfits(layout: &Layout, block: &Block, columns: &[usize]) -> Vec<Misfit> {
    let (text, options) = (block.text(), layout.options());
    let mut found = vec![(0, None); columns.len()];
    let mut fields = Vec::new();
    for record in options.dialect.records(text).take_while(|_| !columns.is_empty()) {
        fields.clear();
        fields.extend(options.dialect.fields(text, record.bytes.start).take(layout.width));
        for (&column, (typed_lead, first)) in columns.iter().zip(&mut found) {
            let Some(field) = layout.targets[column].position.and_then(|at| fields.get(at)) else {
                continue;
            };
            let content = field.content(text);
            let cell = options.encoding.decode_lossy(&content);
            match Kind::of(&cell) {
                Kind::Blank => {}
                Kind::Number | Kind::Moment | Kind::Bool => *typed_lead += 1,
                Kind::Datum | Kind::Text => {
                    *typed_lead -= 1;
                    first.get_or_insert_with(|| {
                        (record.bytes.start, cell.chars().take(MAX_SHOWN_CHARS).collect())
                    });
                }
            }
        }
    }
    let misfit = |(&column, (typed_lead, first)): (_, (i64, Option<_>))| {
        let (start, value) = first.filter(|_| typed_lead > 0)?;
        Some(Misfit { column, line: block.line + count_line_ends(&text[..start]), value })
    };
    columns.iter().zip(found).filter_map(misfit).collect()
}

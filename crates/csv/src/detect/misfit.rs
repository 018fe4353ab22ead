//! Finds the value that keeps a column of numbers or dates from having its type.

use super::Kind;
use crate::input::count_line_ends;
use crate::{Block, Evidence, Layout};

const MAX_SHOWN_CHARS: usize = 40;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Misfit {
    pub column: usize,
    pub line: u64,
    /// Its start, if it is long.
    pub value: String,
    /// It has a type, but shares no type and spelling with the values before it.
    pub clashes: bool,
}

/// Where a value's record starts, and the value's own start.
type Found = Option<(usize, String)>;

#[derive(Default)]
struct Search {
    /// How many more values have a type than are text.
    typed_lead: i64,
    evidence: Option<Evidence>,
    text: Found,
    clash: Found,
}

/// For each of `columns` whose values in this block are mostly not text, the first one that is, or
/// else the first that clashes with the others.
pub fn misfits(layout: &Layout, block: &Block, columns: &[usize]) -> Vec<Misfit> {
    let (text, options) = (block.text(), layout.options());
    let new = |&column: &usize| Search {
        evidence: layout.targets[column].plan.evidence,
        ..Search::default()
    };
    let (mut searches, mut fields) = (Vec::from_iter(columns.iter().map(new)), Vec::new());
    for record in options.dialect.records(text).take_while(|_| !columns.is_empty()) {
        fields.clear();
        fields.extend(options.dialect.fields(text, record.bytes.start).take(layout.width));
        for (&column, search) in columns.iter().zip(&mut searches) {
            if let Some(field) = layout.targets[column].position.and_then(|at| fields.get(at)) {
                let content = field.content(text);
                search.add(&options.encoding.decode_lossy(&content), record.bytes.start, layout);
            }
        }
    }
    let misfit = |(&column, search): (_, Search)| {
        let clashes = search.text.is_none();
        let (start, value) = search.text.or(search.clash).filter(|_| search.typed_lead > 0)?;
        let line = block.line + count_line_ends(&text[..start]);
        Some(Misfit { column, line, value, clashes })
    };
    columns.iter().zip(searches).filter_map(misfit).collect()
}

impl Search {
    fn add(&mut self, cell: &str, start: usize, layout: &Layout) {
        let found = || (start, cell.chars().take(MAX_SHOWN_CHARS).collect());
        let rules_out_every_type = |evidence: &mut Evidence| {
            evidence.observe(cell.trim(), layout);
            !evidence.is_open()
        };
        match Kind::of(cell) {
            Kind::Blank => {}
            Kind::Number | Kind::Moment | Kind::Bool => {
                self.typed_lead += 1;
                // A code such as `007` is text whatever came before it.
                if self.evidence.take_if(rules_out_every_type).is_some()
                    && !rules_out_every_type(&mut Evidence::new(None, layout.options()))
                {
                    self.clash = Some(found());
                }
            }
            Kind::Datum | Kind::Text => {
                self.typed_lead -= 1;
                self.text.get_or_insert_with(found);
            }
        }
    }
}

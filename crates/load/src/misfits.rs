//! Remembers why columns that look typed are text, so that the user can be told.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use loadbay_csv::detect::{Misfit, misfits};
use loadbay_csv::{Batch, Block, Change, Layout};

type Places = BTreeMap<usize, Place>;

struct Place {
    file: Option<Arc<str>>,
    /// Where the search started, and what it found.
    block_line: u64,
    misfit: Option<Misfit>,
}

/// The earliest misfit of each column. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Misfits(Arc<Mutex<Places>>);

impl Misfits {
    fn places(&self) -> MutexGuard<'_, Places> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Searches the columns whose guess `batch` contradicts.
    pub(crate) fn search_contradicted(&self, layout: &Layout, block: &Block, batch: &Batch) {
        let deferred = batch.changes.iter().filter(|(.., change)| *change == Change::Deferred);
        let mut columns: Vec<_> = deferred.map(|&(_, column, _)| column as usize).collect();
        columns.sort_unstable();
        columns.dedup();
        self.search(layout, block, columns);
    }

    pub(crate) fn search(&self, layout: &Layout, block: &Block, mut columns: Vec<usize>) {
        let mut places = self.places();
        let is_earlier =
            |place: &Place| (&block.file, block.line) < (&place.file, place.block_line);
        columns.retain(|column| places.get(column).is_none_or(is_earlier));
        for &column in &columns {
            places.insert(
                column,
                Place { file: block.file.clone(), block_line: block.line, misfit: None },
            );
        }
        for misfit in misfits(layout, block, &columns) {
            places.entry(misfit.column).and_modify(|place| place.misfit = Some(misfit));
        }
    }

    /// Such as `"Total" on line 6 of sales.csv`.
    pub(crate) fn describe(&self, column: usize) -> Option<String> {
        let places = self.places();
        let Place { file, misfit, .. } = places.get(&column)?;
        let Misfit { line, value, clashes, .. } = misfit.as_ref()?;
        let file = file.as_deref().unwrap_or("the input");
        let cause = if *clashes { " (spelled unlike the values before it)" } else { "" };
        Some(format!("{value:?} on line {line} of {file}{cause}"))
    }
}

//! Fills in what Google's lists leave out, such as a table's rows and size.

use loadbay_api::{Backend, Dataset, Table};
use loadbay_schema::{Reason, Result};

use crate::side_by_side::side_by_side;
use crate::{Client, Event};

/// Each takes a request.
const MAX_COMPLETED: usize = 500;
/// An entry that has gone, is closed to the user or cannot be read stays as it was listed.
const LASTING: [Reason; 3] = [Reason::NotFound, Reason::AccessDenied, Reason::Invalid];

impl Client {
    pub fn complete_tables(&self, tables: &mut [Table]) -> Result<()> {
        let brief = tables.iter_mut().filter(|it| it.last_modified_time.is_none());
        self.complete(brief.collect(), |it| self.get_table(&it.table_reference))
    }

    pub fn complete_datasets(&self, datasets: &mut [Dataset]) -> Result<()> {
        let brief = datasets.iter_mut().filter(|it| it.last_modified_time.is_none());
        self.complete(brief.collect(), |it| self.get_dataset(&it.dataset_reference))
    }

    fn complete<T: Send + Sync>(
        &self,
        mut entries: Vec<&mut T>,
        get: impl Fn(&T) -> Result<T> + Sync,
    ) -> Result<()> {
        if entries.len() > MAX_COMPLETED {
            entries.truncate(MAX_COMPLETED);
            let note =
                format!("Only the first {MAX_COMPLETED} have details. `show` has any one's.");
            self.network.tell(Event::Note, &note);
        }
        let found = side_by_side(&entries, |entry| get(entry)).map(|found| match found {
            Err(error) if LASTING.contains(&error.reason) => Ok(None),
            found => found.map(Some),
        });
        let found = found.collect::<Result<Vec<_>>>()?;
        for (entry, whole) in entries.into_iter().zip(found) {
            whole.into_iter().for_each(|whole| *entry = whole);
        }
        Ok(())
    }
}

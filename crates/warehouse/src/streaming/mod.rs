//! `tabledata.insertAll`: rows that come as JSON, and are committed without a job.

mod gaps;

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{iter, mem};

use loadbay_load::{JsonDecoder, schema_change};
use loadbay_schema::{Error, Reason, Result, TableRef};

use self::gaps::Gaps;
use crate::defaults::Defaults;
use crate::partitions::Placement;
use crate::{Warehouse, results, rows};

const MAX_ROWS: usize = 50_000;
const MAX_ID_CHARS: usize = 128;
/// An insert id is remembered for at least this long, and forgotten before twice this long.
const MEMORY_MS: i64 = 60_000;

pub struct StreamedRow<'a> {
    /// A row whose id the table has lately taken is not stored again.
    pub insert_id: Option<String>,
    /// A JSON object.
    pub json: &'a str,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct StreamOptions<'a> {
    /// Who streams, for a default of `SESSION_USER()`.
    pub user: &'a str,
    /// Store the good rows even if there are bad ones.
    pub skip_invalid_rows: bool,
    pub ignore_unknown_values: bool,
}

impl Warehouse {
    /// Appends rows in one commit. Returns the index of each that was not stored, and why.
    pub fn insert_rows(
        &self,
        reference: &TableRef,
        streamed: &[StreamedRow],
        options: StreamOptions,
    ) -> Result<Vec<(usize, Error)>> {
        check(streamed)?;
        results::refuse_change(&reference.dataset())?;
        let table = self.store.read(|catalog| catalog.table(reference))?;
        crate::tables::require_stored(&table)?;
        if table.schema.fields.is_empty() {
            return Err(Error::invalid("The destination table has no schema."));
        }

        let (mut new_ids, mut faults, now) = (HashSet::new(), Vec::new(), self.store.now());
        let placement =
            Placement::new(table.options.arrangement, table.partition, now, self.exact)?;
        let (ignores_unknown, expired) = (options.ignore_unknown_values, placement.expired_keys());
        let mut gaps = Gaps::new(&table.schema);
        let mut decoder = JsonDecoder::new(&gaps.relaxed(), ignores_unknown, self.exact, expired)?;
        for row in streamed {
            // A table that is made again under the same name has taken no rows yet.
            let id = row.insert_id.as_ref().map(|id| format!("{reference}/{}/{id}", table.created));
            let is_repeat =
                id.as_ref().is_some_and(|id| new_ids.contains(id) || self.insert_ids.has(id, now));
            let fault = if is_repeat { None } else { gaps.push(&mut decoder, row.json).err() };
            new_ids.extend(id.filter(|_| fault.is_none()));
            faults.push(
                fault.map(|bad| Error { location: bad.field, ..Error::invalid(bad.message) }),
            );
        }
        if !options.skip_invalid_rows && faults.iter().any(Option::is_some) {
            let stopped = || Error::new(Reason::Stopped, "");
            return Ok(faults
                .into_iter()
                .map(|it| it.unwrap_or_else(stopped))
                .enumerate()
                .collect());
        }

        if decoder.rows() > 0 {
            let work = self.store.start_writing(None)?;
            let batch = gaps.fill(decoder.take_batch()?, &Defaults::new(self, options.user));
            let files = rows::write(&work, &table.schema, iter::once(batch))?;
            let files = placement.place(&work, &table.schema, files, &|| Ok(()))?;
            work.commit(|commit| {
                // The table may have changed while the rows were read.
                let mut latest = commit.table(reference)?;
                let schema =
                    schema_change::merge(&latest.reference, &latest.schema, &table.schema, &[])?;
                commit.set_schema(&mut latest, schema)?;
                commit.append(&mut latest, &table.schema, &files)
            })?;
            self.insert_ids.at(self.store.now()).current.extend(new_ids);
        }
        Ok(faults.into_iter().enumerate().filter_map(|(index, it)| Some((index, it?))).collect())
    }
}

fn check(rows: &[StreamedRow]) -> Result<()> {
    if rows.is_empty() {
        return Err(Error::invalid("No rows present in the request."));
    }
    if rows.len() > MAX_ROWS {
        return Err(Error::invalid(format!("A request can insert at most {MAX_ROWS} rows")));
    }
    if rows.iter().flat_map(|row| &row.insert_id).any(|id| id.chars().count() > MAX_ID_CHARS) {
        return Err(Error::invalid(format!("An insertId has at most {MAX_ID_CHARS} characters")));
    }
    Ok(())
}

/// The insert ids that this process has lately stored.
#[derive(Default)]
pub(crate) struct InsertIds(Mutex<Minutes>);

#[derive(Default)]
struct Minutes {
    number: i64,
    current: HashSet<String>,
    previous: HashSet<String>,
}

impl InsertIds {
    fn has(&self, id: &str, now: i64) -> bool {
        let minutes = self.at(now);
        minutes.current.contains(id) || minutes.previous.contains(id)
    }

    fn at(&self, now: i64) -> MutexGuard<'_, Minutes> {
        let mut minutes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let number = minutes.number.max(now / MEMORY_MS);
        for _ in 0..(number - minutes.number).min(2) {
            minutes.previous = mem::take(&mut minutes.current);
        }
        minutes.number = number;
        minutes
    }
}

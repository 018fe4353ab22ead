//! Shares the parts of a load's files among threads, each of which writes files of its own.

use std::sync::{Arc, Mutex, PoisonError};
use std::{panic, thread};

use arrow::array::{Array, RecordBatch, StructArray};
use arrow::datatypes::SchemaRef;
use loadbay_schema::{Error, Result, Schema, StoredFile};

use super::convert::Members;
use super::guard::guarded;
use super::normalize::normalize_rows;
use super::{ColumnarLoad, Damage, Part};
use crate::BatchWriter;
use crate::format::Run;
use crate::pass::threads_for;
use crate::source::Sources;
use crate::stream::FileRows;

pub(super) fn write(
    load: &ColumnarLoad,
    run: &Run<'_>,
    sources: &Sources<'_>,
    schema: &Schema,
) -> Result<Vec<StoredFile>> {
    let pass = Pass { load, run, sources, schema };
    let queue = Mutex::new(Queue { next_file: 0, current: None, taken: 0, has_failed: false });
    let mut outcomes = thread::scope(|threads| {
        let spawn = |_| threads.spawn(|| pass.work(&queue));
        let workers = Vec::from_iter((0..threads_for(sources)).map(spawn));
        let joined = workers.into_iter().map(|worker| worker.join());
        Vec::from_iter(joined.map(|it| it.unwrap_or_else(|cause| panic::resume_unwind(cause))))
    });
    // In the order of the parts, so that the error does not depend on the threads.
    outcomes.sort_by_key(|(part, _)| *part);
    let files = outcomes.into_iter().map(|(_, files)| files).collect::<Result<Vec<_>>>()?;
    Ok(files.concat())
}

struct Pass<'a> {
    load: &'a ColumnarLoad,
    run: &'a Run<'a>,
    sources: &'a Sources<'a>,
    schema: &'a Schema,
}

/// The parts of all files, in order. A file is opened when its turn comes.
struct Queue<'a> {
    next_file: usize,
    current: Option<Reading<'a>>,
    taken: u64,
    has_failed: bool,
}

struct Reading<'a> {
    parts: Box<dyn Iterator<Item = Result<Part, Damage>> + Send>,
    facts: Arc<FileFacts<'a>>,
    rows: u64,
    /// What no part has accounted for yet.
    bytes_left: u64,
}

struct FileFacts<'a> {
    name: Option<&'a str>,
    schema: SchemaRef,
    members: Members,
}

/// A part, and how many of its file's rows precede it.
type Turn<'a> = (Part, u64, Arc<FileFacts<'a>>);

impl<'a> Pass<'a> {
    /// Returns the number of the part that failed, or else of the first that it wrote.
    fn work(&self, queue: &Mutex<Queue<'a>>) -> (u64, Result<Vec<StoredFile>>) {
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut first, mut latest) = (None, 0);
        let files = BatchWriter::new(self.schema, self.run.new_file).and_then(|mut writer| {
            loop {
                let mut queue = lock();
                latest = queue.taken;
                queue.taken += 1;
                first.get_or_insert(latest);
                if queue.has_failed {
                    return Ok(Vec::new());
                }
                let turn = self.next_turn(&mut queue);
                queue.has_failed = turn.is_err();
                drop(queue);
                match turn? {
                    Some(turn) => self.copy(turn, &mut writer)?,
                    None => return writer.finish(),
                }
            }
        });
        lock().has_failed |= files.is_err();
        (first.filter(|_| files.is_ok()).unwrap_or(latest), files)
    }

    fn next_turn(&self, queue: &mut Queue<'a>) -> Result<Option<Turn<'a>>> {
        loop {
            if let Some(reading) = &mut queue.current {
                let part = guarded(|| reading.parts.next().transpose());
                match part.map_err(|cause| self.load.damaged(reading.facts.name, &cause))? {
                    Some(mut part) => {
                        part.bytes = part.bytes.min(reading.bytes_left);
                        reading.bytes_left -= part.bytes;
                        let rows_before = reading.rows;
                        reading.rows = rows_before.saturating_add(part.rows);
                        return Ok(Some((part, rows_before, Arc::clone(&reading.facts))));
                    }
                    None => self.run.progress.advance(reading.bytes_left),
                }
            }
            queue.current = None;
            let Some(source) = self.run.sources.get(queue.next_file) else { return Ok(None) };
            let (file, fields, size) = self.load.open(self.sources, queue.next_file)?;
            queue.next_file += 1;
            let members = Members::new(&fields, &self.schema.fields, "", self.load);
            let members = members.map_err(|detail| Error::in_data(source.name(), detail))?;
            let facts = Arc::new(FileFacts { name: source.name(), schema: file.schema, members });
            queue.current = Some(Reading { parts: file.parts, facts, rows: 0, bytes_left: size });
        }
    }

    fn copy(
        &self,
        (part, rows_before, file): Turn<'_>,
        writer: &mut BatchWriter<'_>,
    ) -> Result<()> {
        let damaged = |cause| self.load.damaged(file.name, &cause);
        let (mut batches, arrow, mut rows) =
            (guarded(part.read).map_err(damaged)?, self.schema.arrow(), 0);
        let mut next =
            || Ok(batches.next().map(|batch| normalize_rows(&batch?, &file.schema)).transpose()?);
        while let Some(records) = guarded(&mut next).map_err(damaged)? {
            self.run.progress.check()?;
            let columns = file.members.convert(&records);
            let columns =
                columns.map_err(|detail| file.locate(&records, rows_before + rows, detail))?;
            let batch =
                RecordBatch::try_new(Arc::clone(&arrow), columns).map_err(Error::internal)?;
            match self.run.receiver {
                Some(receiver) => receiver(FileRows::new(file.name, self.schema, batch))?,
                None => writer.write(&batch)?,
            }
            rows += records.len() as u64;
        }
        if rows != part.rows {
            return Err(damaged(
                format!("{rows} rows were found in place of {}", part.rows).into(),
            ));
        }
        self.run.progress.advance(part.bytes);
        Ok(())
    }
}

impl FileFacts<'_> {
    /// Finds the first row of a batch that does not convert.
    fn locate(&self, records: &StructArray, rows_before: u64, detail: String) -> Error {
        let fault = |row| Some((self.members.convert(&records.slice(row, 1)).err()?, row));
        let (detail, row) = (0..records.len()).find_map(fault).unwrap_or((detail, 0));
        Error::in_data(
            self.name,
            format_args!("{detail}; row_number: {}", rows_before + row as u64 + 1),
        )
    }
}

//! Reads a load's rows as Arrow batches, for a caller that wants them instead of files.

use std::iter::zip;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::array::{ArrayRef, RecordBatch};
use loadbay_api::LoadReport;
use loadbay_csv::Layout;
use loadbay_csv::repair::Rows;
use loadbay_schema::{Error, Result, Schema};

use crate::format::Run;
use crate::pass::{self, Discard, Sink};
use crate::reading::Reading;
use crate::source::Sources;
use crate::tally::Tally;
use crate::{Load, RejectsFile, arrays, notices, options};

/// Some rows of one file.
pub(crate) struct FileRows<'a> {
    pub(crate) file: Option<&'a str>,
    pub(crate) schema: &'a Schema,
    pub(crate) columns: Vec<ArrayRef>,
    pub(crate) rows: usize,
}

impl<'a> FileRows<'a> {
    pub(crate) fn new(file: Option<&'a str>, schema: &'a Schema, batch: RecordBatch) -> Self {
        let (_, columns, rows) = batch.into_parts();
        Self { file, schema, columns, rows }
    }
}

/// Takes rows from any thread, in no particular order.
pub(crate) type Receiver<'a> = &'a (dyn Fn(FileRows<'_>) -> Result<()> + Sync);

impl Load {
    /// Columns that are still a guess.
    pub(crate) fn start_reading<'a>(&'a self, run: &Run<'a>) -> Result<Reading<'a>> {
        let encoding = options::encoding(&self.config)?;
        Reading::new(self, Sources::new(run.sources, encoding, run.spool_folder()))
    }

    /// Rows that were handed over cannot be taken back, so a guess is first tried on all of them.
    pub(crate) fn settled_reading<'a>(&'a self, run: &Run<'a>) -> Result<Reading<'a>> {
        let mut reading = self.start_reading(run)?;
        if reading.columns.is_guess() {
            let mut tally = Tally::new(u64::MAX, None);
            pass::run(&mut reading, &mut tally, run.progress, || Ok(Discard), Ok)?;
        }
        Ok(reading)
    }
}

impl Reading<'_> {
    /// Hands over the needed columns of every row. The columns must be settled.
    pub(crate) fn deliver(
        mut self,
        run: &Run<'_>,
        receiver: Receiver<'_>,
        rejects: Option<&Path>,
        report: &mut LoadReport,
    ) -> Result<Schema> {
        let allowed = self.load.config.max_bad_records.unwrap_or(0);
        let rejects = rejects.map(|path| RejectsFile::create(path, run.sources)).transpose()?;
        let (mut tally, mut schema) = (Tally::new(allowed, rejects), self.columns.schema());
        if let Some(needed) = &self.columns.needed {
            schema.fields = needed.iter().map(|&column| schema.fields[column].clone()).collect();
        }
        let bad_records = &AtomicU64::new(0);
        let new_sink = || Ok(Sender { schema: &schema, receiver, bad_records, allowed });
        let passed = pass::run(&mut self, &mut tally, run.progress, new_sink, Ok).map(drop);
        let (verdict, rejects) = (tally.verdict(), tally.take_rejects());
        *report = tally.into_report(notices::about_columns(self.load, &self.columns), &schema);
        passed?;
        rejects.map(RejectsFile::commit).transpose()?;
        verdict.map(|()| schema)
    }
}

struct Sender<'a> {
    schema: &'a Schema,
    receiver: Receiver<'a>,
    bad_records: &'a AtomicU64,
    allowed: u64,
}

impl Sink for Sender<'_> {
    type Piece = ();

    fn write(&mut self, _: &Layout, Rows { batch, block, source, .. }: &Rows<'_>) -> Result<()> {
        // A receiver that needs only a few rows would take them and never hear of the failure.
        let bad = batch.bad_records.len() as u64;
        if self.bad_records.fetch_add(bad, Relaxed) + bad > self.allowed || batch.rows == 0 {
            return Ok(());
        }
        let columns = zip(&batch.columns, &self.schema.fields)
            .map(|(column, field)| arrays::to_array(column, field.ty, block.heap()));
        (self.receiver)(FileRows {
            file: source.file.as_deref(),
            schema: self.schema,
            columns: columns.collect::<Result<_, _>>().map_err(Error::internal)?,
            rows: batch.rows,
        })
    }
}

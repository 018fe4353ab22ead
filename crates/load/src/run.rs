//! Runs a load into Parquet files.

use std::path::Path;

use loadbay_api::{LoadReport, LoadStatistics};
use loadbay_csv::Layout;
use loadbay_csv::repair::Rows;
use loadbay_schema::{Error, Result, Schema, StoredFile};

use crate::format::Run;
use crate::pass::{self, Sink};
use crate::plan::Columns;
use crate::reading::Reading;
use crate::source::Sources;
use crate::tally::Tally;
use crate::writer::TableWriter;
use crate::{Load, RejectsFile, notices, options};

#[derive(Debug)]
pub struct Outcome {
    pub result: Result<Loaded>,
    pub report: LoadReport,
    /// What BigQuery lists after the failure, ahead of the bad rows.
    pub further_error: Option<Error>,
}

#[derive(Debug)]
pub struct Loaded {
    pub schema: Schema,
    /// The first file starts with the first rows.
    pub files: Vec<StoredFile>,
    pub statistics: LoadStatistics,
}

impl Load {
    pub(crate) fn write_files(
        &self,
        run: &Run<'_>,
        rejects: Option<&Path>,
        report: &mut LoadReport,
    ) -> Result<(Schema, Vec<StoredFile>)> {
        let &Run { sources, new_file, progress, .. } = run;
        let may_read_twice = self.repairs() || !matches!(self.columns, Columns::Given(_));
        let spool_folder = may_read_twice.then(|| run.spool_folder()).flatten();
        let encoding = options::encoding(&self.config)?;
        let mut reading = Reading::new(self, Sources::new(sources, encoding, spool_folder))?;

        let (mut tally, writers) = loop {
            let rejects = rejects.map(|path| RejectsFile::create(path, sources)).transpose()?;
            let mut tally = Tally::new(self.config.max_bad_records.unwrap_or(0), rejects);
            let schema = reading.columns.schema();
            let new_sink = || TableWriter::new(&schema, new_file);
            let pass = pass::run(&mut reading, &mut tally, progress, new_sink, Ok);
            if let Some(writers) = pass.transpose() {
                break (tally, writers);
            }
        };
        let schema = reading.columns.schema();
        let (verdict, rejects) = (tally.verdict(), tally.take_rejects());
        *report = tally.into_report(notices::about_columns(self, &reading.columns), &schema);
        let files: Vec<_> = writers?.into_iter().flat_map(TableWriter::into_files).collect();
        rejects.map(RejectsFile::commit).transpose()?;
        verdict?;
        Ok((schema, files))
    }
}

impl Sink for TableWriter<'_> {
    type Piece = ();

    fn write(&mut self, _: &Layout, rows: &Rows<'_>) -> Result<()> {
        self.write(rows.batch, rows.block.heap())
    }

    fn finish(&mut self) -> Result<()> {
        self.finish_file()
    }
}

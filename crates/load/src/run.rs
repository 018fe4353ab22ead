//! Runs a load into Parquet files.

use std::path::Path;

use loadbay_api::{LoadReport, LoadStatistics};
use loadbay_csv::Layout;
use loadbay_csv::repair::Rows;
use loadbay_schema::{Arrangement, Error, Result, Schema, StoredFile};

use crate::format::Run;
use crate::pass::{self, Sink};
use crate::plan::Columns;
use crate::reading::Reading;
use crate::source::Sources;
use crate::tally::Tally;
use crate::writer::TableWriter;
use crate::{Arranger, Load, RejectsFile, notices, options};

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
        let sources = run.sources;
        let may_read_twice = self.repairs() || !matches!(self.columns, Columns::Given(_));
        let spool_folder = may_read_twice.then(|| run.spool_folder()).flatten();
        let encoding = options::encoding(&self.config)?;
        let mut reading = Reading::new(self, Sources::new(sources, encoding, spool_folder))?;

        let (mut tally, files) = loop {
            let rejects = rejects.map(|path| RejectsFile::create(path, sources)).transpose()?;
            let mut tally = Tally::new(self.config.max_bad_records.unwrap_or(0), rejects);
            if let Some(files) = self.write_pass(run, &mut reading, &mut tally).transpose() {
                break (tally, files);
            }
        };
        let schema = reading.columns.schema();
        let (verdict, rejects) = (tally.verdict(), tally.take_rejects());
        *report = tally.into_report(notices::about_columns(self, &reading.columns), &schema);
        let files = files?;
        rejects.map(RejectsFile::commit).transpose()?;
        verdict?;
        Ok((schema, files))
    }

    /// There are no files if the rows contradicted a guess.
    fn write_pass(
        &self,
        &Run { new_file, progress, .. }: &Run<'_>,
        reading: &mut Reading<'_>,
        tally: &mut Tally,
    ) -> Result<Option<Vec<StoredFile>>> {
        let schema = &reading.columns.schema();
        if let Some(arrangement) = self.arrangement_of(schema) {
            let (memory_bytes, check) = (Arranger::USUAL_MEMORY_BYTES, &|| progress.check());
            let arranger = Arranger { schema, arrangement, memory_bytes, new_file, check };
            return arranger.arrange_pass(reading, tally, progress);
        }
        let writers =
            pass::run(reading, tally, progress, || TableWriter::new(schema, new_file), Ok)?;
        Ok(writers.map(|all| all.into_iter().flat_map(TableWriter::into_files).collect()))
    }

    /// A column that is missing or unfit is left for the table to supply or refuse.
    pub(crate) fn arrangement_of(&self, schema: &Schema) -> Option<&Arrangement> {
        let Arrangement { partitioning, clustering, .. } = &self.arrangement;
        let uses_columns =
            !clustering.is_empty() || partitioning.iter().any(|it| it.field().is_some());
        (uses_columns && self.arrangement.check_columns(schema).is_ok())
            .then_some(&self.arrangement)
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

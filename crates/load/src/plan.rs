use std::path::PathBuf;

use loadbay_api::{ColumnMatch, LoadConfig, LoadReport, LoadStatistics, Progress};
use loadbay_csv::{Encoding, Input, Layout, Options};
use loadbay_schema::{Error, Result, Schema, StoredFile};

use crate::pass::Pass;
use crate::tally::Tally;
use crate::{Source, options};

/// A load whose options have been checked.
#[derive(Debug)]
pub struct Load {
    pub(crate) schema: Schema,
    pub(crate) options: Options,
    /// The encoding, if one was given.
    pub(crate) encoding: Option<Encoding>,
    skip_leading_rows: u64,
    column_match: ColumnMatch,
    max_bad_records: u64,
}

#[derive(Debug)]
pub struct Outcome {
    pub result: Result<Loaded>,
    pub report: LoadReport,
}

#[derive(Debug)]
pub struct Loaded {
    pub schema: Schema,
    /// The first file starts with the first rows.
    pub files: Vec<StoredFile>,
    pub statistics: LoadStatistics,
}

impl Load {
    /// `table` is the destination's schema, if it exists. With `exact`, values change wherever
    /// BigQuery changes them. An error here means that BigQuery would refuse the request.
    pub fn plan(config: &LoadConfig, table: Option<&Schema>, exact: bool) -> Result<Self> {
        if let Some(format) = &config.source_format
            && !format.eq_ignore_ascii_case("CSV")
        {
            return Err(Error::unsupported(format_args!("The source format {format}")));
        }
        let options = options::reader_options(config, exact)?;
        let schema = match (&config.schema, config.autodetect, table) {
            (None, Some(true), _) => return Err(Error::unsupported("Schema detection")),
            (Some(schema), ..) | (None, _, Some(schema)) => schema.clone(),
            (None, _, None) => return Err(Error::invalid("No schema specified on job or table.")),
        };
        schema.validate()?;
        let skip_leading_rows = config.skip_leading_rows.unwrap_or(0);
        let column_match = config.source_column_match.unwrap_or(ColumnMatch::Position);
        if column_match == ColumnMatch::Name && skip_leading_rows == 0 {
            return Err(Error::invalid(
                "Matching columns by name needs a header: skip_leading_rows must be at least 1.",
            ));
        }
        Ok(Self {
            schema,
            options,
            encoding: options::encoding(config)?,
            skip_leading_rows,
            column_match,
            max_bad_records: config.max_bad_records.unwrap_or(0),
        })
    }

    /// The schema of the rows, when it is known before they are read.
    pub fn schema(&self) -> Option<&Schema> {
        Some(&self.schema)
    }

    /// Writes and flushes Parquet files at the paths that `new_file` hands out. The caller
    /// flushes their folder, and deletes them if it does not commit them.
    pub fn run(
        &self,
        sources: &[Source],
        new_file: &(dyn Fn() -> PathBuf + Sync),
        progress: &Progress,
    ) -> Outcome {
        let mut tally = Tally::new(self.max_bad_records);
        let pass = Pass::new(self, sources, progress);
        let result = pass.run(&mut tally, new_file).and_then(|files| {
            tally.verdict()?;
            let columns = files.iter().flat_map(|file| &file.columns);
            let statistics = LoadStatistics {
                input_files: sources.len() as u64,
                input_file_bytes: progress.done_bytes(),
                output_rows: files.iter().map(|file| file.rows).sum(),
                output_bytes: columns.map(|column| column.logical_bytes).sum(),
                bad_records: tally.bad_records(),
            };
            Ok(Loaded { schema: self.schema.clone(), files, statistics })
        });
        Outcome { result, report: tally.into_report() }
    }

    /// Consumes a file's leading rows and works out which field fills which column.
    pub(crate) fn lay_out(&self, input: &mut Input) -> Result<Layout> {
        let options = Options { encoding: input.encoding(), ..self.options.clone() };
        let (dialect, encoding) = (options.dialect, options.encoding);
        if self.skip_leading_rows == 0 {
            input.skip_blank_lines()?;
        }
        for remaining in (0..self.skip_leading_rows).rev() {
            let Some(row) = input.take_row_to_skip(dialect)? else { break };
            if remaining == 0 && self.column_match == ColumnMatch::Name {
                let name = |field: loadbay_csv::RawField| {
                    encoding.decode_lossy(&field.content(row)).into_owned()
                };
                let header: Vec<_> = dialect.fields(row, 0).map(name).collect();
                return Layout::by_name(&self.schema, options, &header)
                    .map_err(|detail| input.error(&detail));
            }
        }
        Ok(Layout::by_position(&self.schema, options))
    }
}

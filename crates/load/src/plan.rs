//! Checks a load's options and settles where its columns come from.

use loadbay_api::{ColumnMatch, LoadConfig, WriteDisposition};
use loadbay_csv::Options;
use loadbay_schema::{Error, Field, Result, Schema};

use crate::naming::NameIndex;
use crate::options;

/// A load whose options have been checked.
#[derive(Debug)]
pub struct Load {
    pub(crate) config: LoadConfig,
    /// What was given, and BigQuery's defaults for the rest.
    pub(crate) options: Options,
    pub(crate) columns: Columns,
    /// Whether each file's dialect and header are detected where they were not given.
    pub(crate) detects: bool,
}

/// Where the columns come from.
#[derive(Debug)]
pub(crate) enum Columns {
    /// Values must be written as BigQuery takes them.
    Given(Schema),
    /// The types are the table's. Their order in the file and their spelling are detected.
    Table(Schema),
    Detected,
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
        let mut options = options::reader_options(config, exact)?;
        let autodetect = config.autodetect == Some(true) && config.schema.is_none();
        let asked_to_detect = config.loadbay.detect == Some(true);
        let detects = (autodetect || asked_to_detect) && !exact;
        let replaces_schema =
            autodetect && config.write_disposition == Some(WriteDisposition::WriteTruncate);
        let columns = match (&config.schema, table) {
            (Some(schema), _) => Columns::Given(schema.clone()),
            (None, _) if exact && (autodetect || asked_to_detect && table.is_none()) => {
                return Err(Error::unsupported("BigQuery's own schema detection"));
            }
            (None, Some(table)) if !detects => Columns::Given(table.clone()),
            (None, Some(table)) if !replaces_schema => Columns::Table(table.clone()),
            (None, _) if detects && config.autodetect != Some(false) => Columns::Detected,
            (None, _) => return Err(Error::invalid("No schema specified on job or table.")),
        };

        if let Columns::Given(schema) = &columns {
            schema.validate()?;
            if options.date_order.is_some() {
                return Err(Error::invalid(
                    "date_order is for loads without a schema. With one, use date_format.",
                ));
            }
        } else {
            options.skip_empty_rows = true;
            options.null_words = config.null_marker.is_none() && config.null_markers.is_none();
        }
        let has_header = config.skip_leading_rows.map_or(detects, |rows| rows > 0);
        if config.source_column_match == Some(ColumnMatch::Name) && !has_header {
            return Err(Error::invalid(
                "Matching columns by name needs a header: skip_leading_rows must be at least 1.",
            ));
        }
        Ok(Self { config: config.clone(), options, columns, detects })
    }

    /// The schema of the rows, when it is known before they are read.
    pub fn schema(&self) -> Option<&Schema> {
        if let Columns::Given(schema) = &self.columns { Some(schema) } else { None }
    }

    pub(crate) fn name_index<'a>(&self, columns: impl IntoIterator<Item = &'a Field>) -> NameIndex {
        NameIndex::new(columns, self.detects, self.config.column_name_character_map)
    }
}

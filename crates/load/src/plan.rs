//! Checks a load's options and settles where its columns come from.

use loadbay_api::{CharacterMap, ColumnMatch, LoadConfig, WriteDisposition};
use loadbay_csv::Options;
use loadbay_schema::{Arrangement, Error, Field, OnFraction, OnNotANumber, Result, Schema};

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
    /// Whether every column is read as STRING.
    pub(crate) all_strings: bool,
    /// That of the table, if the load has been told it.
    pub(crate) arrangement: Arrangement,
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
        let by_default = asked_to_detect && table.is_none() && config.autodetect.is_none();
        options.sampled = exact && config.schema.is_none() && (autodetect || by_default);
        let replaces_schema = autodetect && replaces_table(config);
        let columns = match (&config.schema, table) {
            (Some(schema), _) => Columns::Given(schema.clone()),
            (None, _) if options.sampled => Columns::Detected,
            (None, Some(table)) if !detects => Columns::Given(table.clone()),
            (None, Some(table)) if !replaces_schema => Columns::Table(table.clone()),
            (None, _) if detects && config.autodetect != Some(false) => Columns::Detected,
            (None, _) => return Err(Error::invalid("No schema specified on job or table.")),
        };

        if let Columns::Given(schema) | Columns::Table(schema) = &columns
            && let Some(field) = schema.fields.iter().find(|field| field.is_nested())
        {
            let what = if field.fields.is_empty() { "repeated field" } else { "nested schema" };
            let name = &field.name;
            return Err(Error::invalid(format!(
                "Cannot load CSV data with a {what}. Field: {name}"
            )));
        }
        if let Columns::Given(schema) = &columns {
            schema.validate()?;
        }
        if matches!(columns, Columns::Given(_)) && config.loadbay.repair != Some(true) {
            if options.date_order.is_some() {
                return Err(Error::invalid(
                    "date_order is for loads without a schema. With one, use date_format.",
                ));
            }
        } else if options.sampled {
            if options.decimal_mark.is_some() || options.date_order.is_some() {
                return Err(Error::unsupported(
                    "A decimal separator or a date order with BigQuery's own detection",
                ));
            }
            options.allow_jagged_rows = true;
        } else {
            options.skip_empty_rows = true;
            options.null_words = config.null_marker.is_none() && config.null_markers.is_none();
        }
        let has_header =
            config.skip_leading_rows.map_or(detects || options.sampled, |rows| rows > 0);
        if config.source_column_match == Some(ColumnMatch::Name) && !has_header {
            return Err(Error::invalid(
                "Matching columns by name needs a header: skip_leading_rows must be at least 1.",
            ));
        }
        refuse_idle_options(config, &columns, &options)?;
        let mut config = config.clone();
        if exact {
            // BigQuery takes no hint from a byte order mark.
            config.encoding.get_or_insert_with(|| options.encoding.name().into());
        }
        if options.sampled {
            config.column_name_character_map.get_or_insert(CharacterMap::Strict);
        }
        let arrangement = Arrangement::default();
        Ok(Self { config, options, columns, detects, all_strings: false, arrangement })
    }

    /// The schema of the rows, when it is known before they are read.
    pub fn schema(&self) -> Option<&Schema> {
        if let Columns::Given(schema) = &self.columns { Some(schema) } else { None }
    }

    pub(crate) fn replaces_table(&self) -> bool {
        replaces_table(&self.config)
    }

    /// An audit reports what is too large for BigQuery, and reads it all the same.
    pub(crate) fn enforces_limits(&self) -> bool {
        self.options.exact && !self.options.audits
    }

    pub(crate) fn name_index<'a>(&self, columns: impl IntoIterator<Item = &'a Field>) -> NameIndex {
        let loose = self.detects || self.options.sampled;
        NameIndex::new(columns, loose, self.config.column_name_character_map)
    }
}

fn replaces_table(config: &LoadConfig) -> bool {
    config.write_disposition == Some(WriteDisposition::WriteTruncate)
}

/// Refuses options that could have no effect on this load, or not the one that was meant.
fn refuse_idle_options(config: &LoadConfig, columns: &Columns, options: &Options) -> Result<()> {
    let by_position = match config.source_column_match {
        Some(given) => given == ColumnMatch::Position,
        None => matches!(columns, Columns::Given(_)),
    };
    let rules = options.rules;
    let fixes_numbers =
        rules.on_fraction == OnFraction::Floor || rules.on_not_a_number == OnNotANumber::Null;
    let splits_characters = config.loadbay.detect == Some(true)
        && !options.exact
        && config.encoding.is_none()
        && !options.dialect.delimiter.is_ascii();
    let refusals = [
        (
            by_position && config.loadbay.on_missing_column.is_some(),
            "on_missing_column is for matching by name: add source_column_match=NAME.",
        ),
        (
            fixes_numbers && matches!(columns, Columns::Detected) && !options.sampled,
            "on_fraction and on_not_a_number need a schema or a table. Detection picks types that hold every value.",
        ),
        (
            splits_characters,
            "A field delimiter beyond ASCII needs a single-byte encoding, such as --encoding=ISO-8859-1. In a UTF-8 file it is not supported.",
        ),
    ];
    refusals
        .into_iter()
        .find(|(holds, _)| *holds)
        .map_or(Ok(()), |(_, message)| Err(Error::invalid(message)))
}

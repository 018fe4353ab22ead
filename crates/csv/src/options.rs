use loadbay_schema::text::{DateOrder, DecimalMark, LoadFormats};
use loadbay_schema::{ConversionRules, ExpiredKeys};

use crate::{Dialect, Encoding};

/// How to read a file. The default is BigQuery's.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub dialect: Dialect,
    pub encoding: Encoding,
    pub allow_jagged_rows: bool,
    pub ignore_unknown_values: bool,
    pub null_markers: NullMarkers,
    pub preserve_control_characters: bool,
    pub formats: LoadFormats,
    /// Change values wherever BigQuery does, instead of keeping them or refusing their rows.
    pub exact: bool,
    /// BigQuery detected the columns, so they take more spellings than declared ones.
    pub sampled: bool,
    /// Note each value that `exact` changes.
    pub audits: bool,
    /// Note each value that is not written as BigQuery takes it.
    pub marks_respelled: bool,

    /// Skip rows that hold nothing but delimiters and spaces.
    pub skip_empty_rows: bool,
    /// Read `NA` and the like as NULL, in columns that do not hold text.
    pub null_words: bool,
    /// Spellings that were given, and so need no evidence.
    pub decimal_mark: Option<DecimalMark>,
    pub date_order: Option<DateOrder>,
    pub rules: ConversionRules,
    /// A row whose partition has expired is a bad record.
    pub expired: Option<ExpiredKeys>,
}

/// The texts that mean NULL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NullMarkers {
    /// Whether an empty field does.
    pub(crate) empty: bool,
    pub(crate) texts: Vec<String>,
}

impl Default for NullMarkers {
    fn default() -> Self {
        Self { empty: true, texts: Vec::new() }
    }
}

impl NullMarkers {
    /// Those that are not empty.
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    /// No markers at all means the default, the empty field.
    pub fn new(markers: &[String]) -> Self {
        let texts: Vec<_> = markers.iter().filter(|marker| !marker.is_empty()).cloned().collect();
        Self { empty: markers.is_empty() || texts.len() < markers.len(), texts }
    }
}

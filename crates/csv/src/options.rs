use loadbay_schema::text::LoadFormats;

use crate::{Dialect, Encoding};

/// How to read a file, with nothing left to guess. The default is BigQuery's.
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
    /// No markers at all means the default, the empty field.
    pub fn new(markers: &[String]) -> Self {
        let texts: Vec<_> = markers.iter().filter(|marker| !marker.is_empty()).cloned().collect();
        Self { empty: markers.is_empty() || texts.len() < markers.len(), texts }
    }
}

//! BigQuery's own detection, quirks included.

//! Rewrites a file as one that BigQuery loads.

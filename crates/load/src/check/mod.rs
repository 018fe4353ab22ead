//! Predicts what BigQuery would do with a file.

//! The remote back end: BigQuery and compatible servers.

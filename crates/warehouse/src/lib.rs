//! A warehouse in this process: [`Backend`](loadbay_api::Backend) on a data folder.
//!
//! It checks requests, runs jobs, and turns what the store holds into Google's shapes. It knows
//! nothing of HTTP.

mod backend;
mod buckets;
mod checks;
mod datasets;
mod jobs;
mod load;
mod query;
mod rows;
mod schema_change;
mod sources;
mod tables;

pub use backend::{Settings, Warehouse};

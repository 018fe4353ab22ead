//! A warehouse in this process: [`Backend`](loadbay_api::Backend) on a data folder.
//!
//! It checks requests, runs jobs, and turns what the store holds into Google's shapes. It knows
//! nothing of HTTP.

pub mod access;
mod backend;
mod buckets;
mod checks;
mod column_rules;
mod compaction;
mod copy;
mod datasets;
mod defaults;
mod destination;
mod external;
mod extract;
mod information_schema;
mod inspect;
mod jobs;
mod keys;
mod load;
mod locations;
mod objects;
mod options;
mod outline;
mod parameters;
mod partitions;
mod profile;
mod query;
mod queue;
mod records;
mod results;
mod routines;
mod rows;
mod run;
mod schedules;
mod sources;
mod sql_text;
mod statements;
mod streaming;
mod tables;
mod views;

pub use backend::{Settings, Warehouse};
pub use inspect::Inspection;
pub use loadbay_store::JobFilter;
pub use loadbay_store::{ObjectQuery, Upload};
pub use objects::{ExistingObject, NewObject};
pub use outline::{DatasetOutline, Outline};
pub use profile::{ColumnProfile, Profile};
pub use rows::RowLayout;
pub use schedules::{Event, Scheduler, Schedules};
pub use streaming::{StreamOptions, StreamedRow};

//! The data folder: immutable files, and a SQLite catalog that gives them their meaning.
//!
//! - [`Store::read`] shows a [`Catalog`], and [`Store::write`] makes one [`Commit`].
//! - Whatever writes files, or reads them for long, does so as [`Work`].
//! - A file is flushed before the commit that names it, and invisible until then.
//! - Names are catalog data. They are not checked here, and never become paths.
//! - Times are milliseconds since the Unix epoch.
//!
//! Any number of threads and processes may use one folder at once.

mod buckets;
mod catalog;
mod compaction;
mod data_files;
mod database;
mod datasets;
mod edits;
mod folder;
mod format;
mod jobs;
mod lease;
mod objects;
mod partitions;
mod routines;
mod schedules;
mod small_results;
mod store;
mod sweep;
mod tables;
mod upload;
mod work;

pub use buckets::Bucket;
pub use catalog::{Catalog, Commit};
pub use data_files::TableSize;
pub use datasets::{Dataset, DatasetOptions};
pub use edits::{TableEdit, Turn};
pub use jobs::{Job, JobFilter, JobState, NewJob};
pub use lease::Lease;
pub use objects::{Listing, Object, ObjectQuery};
pub use partitions::PartitionSize;
pub use routines::Routine;
pub use schedules::{Agenda, Schedule, ScheduleRun};
pub use small_results::SmallResult;
pub use store::{Clock, Store, system_clock};
pub use tables::{Table, TableOptions, View};
pub use upload::Upload;
pub use work::Work;

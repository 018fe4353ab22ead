//! Google's JSON shapes, for servers and clients alike, and the trait that commands are written
//! against. It knows nothing of the engine.
//!
//! BigQuery's times are milliseconds since the Unix epoch. On the wire, 64-bit numbers are strings.

mod backend;
mod dataset;
mod job;
mod load;
mod progress;
mod storage;
mod table;
mod uri;

pub use backend::{Backend, LocalSource, Rows};
pub use dataset::{Dataset, DatasetPatch};
pub use job::{
    Job, JobConfiguration, JobReference, JobState, JobStatistics, JobStatus, QueryConfig,
};
pub use load::{
    CharacterMap, ColumnMatch, CreateDisposition, LoadConfig, LoadExtension, LoadReport,
    LoadStatistics, OnMissingColumn, SchemaUpdateOption, WriteDisposition,
};
pub use progress::Progress;
pub use storage::{Bucket, Object, ObjectListing};
pub use table::{Table, TablePatch};
pub use uri::StorageUri;

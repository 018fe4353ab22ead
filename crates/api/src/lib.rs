//! Google's JSON shapes, for servers and clients alike, and the trait that commands are written
//! against. It knows nothing of the engine.
//!
//! BigQuery's times are milliseconds since the Unix epoch. On the wire, 64-bit numbers are strings.

mod backend;
mod caller;
mod copy;
mod dataset;
mod external;
mod extract;
mod job;
mod keys;
mod load;
mod parameter;
mod partitioning;
mod preconditions;
mod progress;
mod query;
mod rerun;
mod routine;
mod script;
mod storage;
mod stream;
mod table;
mod transfer;
mod transfer_params;
mod uri;

pub use backend::{Backend, LocalSource, QueryOutput, Rows};
pub use caller::{Caller, Role};
pub use copy::{CopyConfig, CopyStatistics};
pub use dataset::{Dataset, DatasetPatch};
pub use external::{
    AvroOptions, ColumnSpelling, CsvOptions, Detected, ExternalConfig, HiveMode, HiveOptions,
    JsonOptions,
};
pub use extract::{Compression, DestinationFormat, ExtractConfig, ExtractStatistics};
pub use job::{Job, JobConfiguration, JobReference, JobState, JobStatistics, JobStatus};
pub use keys::{ColumnReference, ForeignKey, PrimaryKey, TableConstraints};
pub use load::{
    CharacterMap, ColumnMatch, CreateDisposition, DecimalTargetType, LoadConfig, LoadExtension,
    LoadReport, LoadStatistics, MapTargetType, OnMissingColumn, ParquetOptions, SchemaUpdateOption,
    TableProperties, WriteDisposition,
};
pub use parameter::{
    MemberType, ParameterMode, ParameterType, ParameterValue, QueryParameter, RangeValue,
};
pub use partitioning::{Clustering, PartitionRange, RangePartitioning, TimePartitioning};
pub use preconditions::Preconditions;
pub use progress::Progress;
pub use query::{DmlStatistics, ExportDataStatistics, Priority, QueryConfig, QueryStatistics};
pub use rerun::STAGING_FOLDER;
pub use routine::{Argument, ArgumentMode, Routine, RoutineRef, SqlField, SqlStruct, SqlType};
pub use script::{EvaluationKind, ScriptStatistics, StackFrame, TEMPORARY_PREFIX, is_temporary};
pub use storage::{
    Bucket, BucketAttributes, Object, ObjectAttributes, ObjectListing, StorageClass, Version,
    marks_folder,
};
pub use stream::Stream;
pub use table::{Table, TablePatch, ViewDefinition};
pub use transfer::{
    ManualRuns, Parent, RunReport, ScheduleOptions, ScheduleReport, Status, TimeRange,
    TransferConfig, TransferName, TransferRun, TransferState, Transfers, UserInfo,
};
pub use transfer_params::{TransferExtension, TransferParams};
pub use uri::StorageUri;

/// The keys and values that tag a dataset, a table or a job.
pub type Labels = std::collections::BTreeMap<String, String>;

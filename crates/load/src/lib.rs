//! The pipeline from sources to flushed Parquet files. It knows nothing of the catalog: whoever
//! runs a load commits the files, or deletes them.

pub mod check;
pub mod clean;
mod columns;
mod limits;
mod misfits;
mod naming;
mod notices;
mod options;
mod pass;
mod plan;
mod reading;
mod rejects;
mod run;
mod schema_table;
mod shape;
mod source;
mod staged;
mod tally;
mod writer;

pub use plan::Load;
pub use rejects::{RejectedRows, RejectsFile};
pub use run::{Loaded, Outcome};
pub use schema_table::parse_schema_table;
pub use source::Source;

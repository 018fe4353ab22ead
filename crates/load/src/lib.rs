//! The pipeline from sources to flushed Parquet files. It knows nothing of the catalog: whoever
//! runs a load commits the files, or deletes them.

mod options;
mod pass;
mod plan;
mod source;
mod tally;
mod writer;

pub use plan::{Load, Loaded, Outcome};
pub use source::Source;

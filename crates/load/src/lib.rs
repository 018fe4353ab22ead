//! The pipeline from sources to flushed Parquet files. It knows nothing of the catalog: whoever
//! runs a load commits the files, or deletes them.

mod arrays;
pub mod check;
pub mod clean;
mod columnar;
mod columns;
mod external;
pub mod extract;
mod format;
mod hive;
pub mod in_place;
mod json;
mod limits;
mod members;
mod misfits;
mod naming;
mod notices;
mod options;
mod partition;
mod pass;
mod plan;
mod preview;
mod reading;
mod rejects;
mod run;
pub mod schema_change;
mod schema_table;
mod shape;
mod source;
mod staged;
mod stream;
mod tally;
mod writer;

pub use external::ExternalFiles;
pub use format::{LoadPlan, SourceFormat};
pub use json::{BadRow, JsonDecoder};
pub use notices::counted;
pub use partition::{Arranger, refuse_expired};
pub use plan::Load;
pub use preview::{Preview, PreviewRow, cell_text};
pub use rejects::{RejectedRows, RejectsFile};
pub use run::{Loaded, Outcome};
pub use schema_table::parse_schema_table;
pub use source::Source;
pub use writer::BatchWriter;

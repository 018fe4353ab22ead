//! CSV bytes to typed columns and row errors.
//!
//! [`Input`] decompresses a source and cuts it into [`Block`]s of whole records, and [`scan`]
//! spreads the blocks over threads. A [`Reader`] turns one block into a [`Batch`], following a
//! [`Layout`].
//!
//! There are two readers. The scalar one (`record`, `convert`, `scalar`) works a byte and a value
//! at a time and is the specification. The one in `vector` must give the same rows and errors. It
//! converts only the commonest spellings itself, and asks the scalar code about every other value
//! and every bad record, so each rule and each message exists once.

mod batch;
pub mod bigquery;
mod convert;
pub mod detect;
mod fault;
mod heap;
mod input;
mod layout;
mod options;
mod reader;
mod record;
pub mod repair;
mod scalar;
mod scan;
mod vector;

pub use batch::{Batch, Change, Column, Values};
pub use detect::Evidence;
pub use fault::BadRecord;
pub use heap::{Heap, Span, window, word};
pub use input::{Block, Encoding, Input, MAX_RECORD_BYTES};
pub use layout::{ColumnPlan, Layout};
pub use options::{NullMarkers, Options};
pub use reader::{Reader, Strategy};
pub use record::{Dialect, Quoting, RawField, Record};
pub use scan::{Scan, Worker, scan};

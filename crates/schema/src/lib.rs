//! The vocabulary that every other crate shares: types, schemas, names, errors and the text
//! form of each value. It does no I/O.

pub mod calendar;
pub mod names;
pub mod text;

mod arrangement;
mod arrow;
mod conversion;
mod error;
mod field;
mod inline_schema;
mod json_schema;
mod partition;
mod reference;
mod row_error;
mod stored_file;
mod types;
mod validate;

pub use arrangement::{Arrangement, ExpiredKeys};
pub use arrow::arrange_members;
pub use arrow_buffer::i256;
pub use conversion::{ConversionRules, OnFraction, OnKeyOutOfRange, OnNotANumber};
pub use error::{Error, Reason, Result};
pub use field::{Field, Mode, RoundingMode, Schema};
pub use partition::{Partition, Partitioning, Period};
pub use reference::{DatasetRef, TableRef};
pub use row_error::{Cause, ColumnAt, Excerpt, RowError};
pub use stored_file::{Bound, ColumnStatistics, StoredFile, TableFile};
pub use types::Type;

//! The vocabulary that every other crate shares: types, schemas, names, errors and the text
//! form of each value. It does no I/O.

mod error;
mod field;
mod reference;
mod row_error;
mod stored_file;
mod types;

pub use arrow_buffer::i256;
pub use error::{Error, Reason, Result};
pub use field::{Field, Mode, RoundingMode, Schema};
pub use reference::{DatasetRef, TableRef};
pub use row_error::{Cause, ColumnAt, Excerpt, RowError};
pub use stored_file::{Bound, ColumnStatistics, StoredFile, TableFile};
pub use types::Type;

//! GoogleSQL's grammar: from text to a syntax tree. It knows nothing of tables or functions.

pub mod ast;
mod error;
mod keywords;

pub use error::{error_at, syntax_error, unsupported};
pub use keywords::{is_reserved, keywords};

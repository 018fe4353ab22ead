//! GoogleSQL on DataFusion.
//!
//! `syntax` turns text into sqlparser's tree, `bind` gives every name and expression in it a
//! GoogleSQL type and emits a logical plan, and DataFusion optimises and runs that plan over the
//! Parquet files that `scan` describes.
//!
//! DataFusion's SQL front end, type coercion and function registry are not used. One of its
//! operators appears in a plan only where it means what GoogleSQL means. The rest are in
//! `functions`.

mod answer;
mod bind;
mod catalog;
mod coerce;
mod engine;
mod error;
mod functions;
mod scan;
mod syntax;
mod typed;

pub use answer::Answer;
pub use catalog::{BatchSource, Catalog, Emit, Parameter, QueryContext, TableData};
pub use engine::Engine;
pub use functions::{FUNCTIONS, Function};

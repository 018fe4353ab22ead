//! GoogleSQL on DataFusion.
//!
//! `bind` gives every name and expression of a syntax tree a type and emits relational algebra,
//! `plan` settles its subqueries and joins and hands it to DataFusion, and that runs it over the
//! Parquet files that `scan` describes. DataFusion's SQL front end is not used.

mod answer;
mod bind;
mod catalog;
mod engine;
mod error;
mod memory;
mod plan;
mod run;
mod scan;
mod stack;

pub use answer::Answer;
pub use bind::{ChangeLayout, plain_type, resolve_type};
pub use catalog::{
    BatchSource, Catalog, Emit, Parameter, QueryContext, Relation, SqlFunction, TableData,
};
pub use engine::Engine;
pub use loadbay_functions::{Constant, FUNCTIONS, Function, Member, Ty};
pub use stack::with_stack;

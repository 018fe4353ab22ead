//! BigQuery's own detection, quirks included, and what its loads do to values without a word.
//!
//! An `exact` load and a check both read through this model, so they cannot disagree.

mod audit;
mod loss;
mod sample;
mod value;

pub(crate) use audit::STANDARD_TYPES;
pub use loss::Loss;
pub use sample::{SAMPLE_ROWS, Sample};
pub use value::{Typer, parse_detected, widen};

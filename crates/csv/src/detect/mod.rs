//! Works out what was not given: a file's dialect, where its table starts, and its types.

mod dialect;
mod evidence;
mod header;
mod kind;
mod misfit;

pub use dialect::{Given, Sniffed, sniff};
pub(crate) use evidence::{BoolWords, Limits, is_null_word};
pub use evidence::{Decision, Doubt, Evidence, Habits};
pub use header::{Header, KnownNames};
pub(crate) use kind::Kind;
pub use misfit::{Misfit, misfits};

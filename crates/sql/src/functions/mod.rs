//! GoogleSQL's functions and operators: their signatures, and how each becomes part of a plan.

mod aggregate;
mod arithmetic;
mod cast;
mod compare;
mod conditional;
mod exact;
pub(crate) mod floats;
mod kernel;
mod like;
pub(crate) mod operators;
mod round;
mod signature;
mod string;
mod table;
mod time;
mod values;

pub(crate) use cast::cast;
pub(crate) use conditional::case;
pub use signature::Function;
pub use table::FUNCTIONS;
pub(crate) use time::extract;
pub(crate) use values::Output;

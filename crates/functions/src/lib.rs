//! GoogleSQL's types, coercions, functions and operators, as DataFusion expressions.
//!
//! DataFusion's type coercion and function registry are not used. One of its operators appears in
//! an expression only where it means what GoogleSQL means; the rest are kernels of our own.

mod aggregate;
mod array;
mod cast;
pub mod coerce;
mod compare;
mod conditional;
mod constant;
mod json;
mod kernel;
pub mod keys;
mod math;
mod membership;
mod memo;
mod modifiers;
pub mod nested;
pub mod operators;
mod resolve;
mod signature;
pub mod stored;
mod text;
mod time;
mod ty;
mod typed;
mod values;
mod window;

use std::sync::LazyLock;

pub use cast::{cast, cast_with_format};
pub use compare::balanced;
pub use conditional::case;
pub use constant::Constant;
pub use kernel::to_datafusion;
pub use membership::in_array;
pub use modifiers::{Bound, Environment, Extreme, Frame, Modifiers, Nulls, SortKey, Unit, Window};
pub use resolve::Arguments;
pub use signature::{Function, Role};
pub use time::{extract, interval, never_falls, typed_literal};
pub use ty::{Member, Ty};
pub use typed::{Literal, Typed};

/// A result whose error is a message that has no place in the query yet.
pub type Fallible<T> = Result<T, String>;

/// Every function that a query can call, in alphabetical order.
pub static FUNCTIONS: LazyLock<Vec<&'static Function>> = LazyLock::new(|| {
    let families = [
        aggregate::FUNCTIONS,
        array::FUNCTIONS,
        conditional::FUNCTIONS,
        json::FUNCTIONS,
        time::FUNCTIONS,
        window::FUNCTIONS,
    ];
    let families = families.into_iter().chain(math::FAMILIES).chain(text::FAMILIES);
    let mut all = Vec::from_iter(families.flatten());
    all.sort_by_key(|function| function.name);
    all
});

/// Looks a function up by its name in upper case.
pub fn find(name: &str) -> Option<&'static Function> {
    FUNCTIONS.binary_search_by_key(&name, |function| function.name).ok().map(|at| FUNCTIONS[at])
}

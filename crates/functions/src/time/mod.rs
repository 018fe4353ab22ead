//! Functions of dates, times, intervals and ranges.

mod parts;

use loadbay_schema::Type;
use loadbay_schema::text::cast_from_string;

use crate::signature::Param::{Exactly, Of};
use crate::signature::{DATE, Function, INT64, STRING, kernel, only, rewrite};
use crate::{Fallible, Ty, Typed};
pub(crate) use parts::add_days;
pub use parts::extract;

/// `INTERVAL value FIRST [TO LAST]`, with the parts in upper case.
pub fn interval(_value: Typed, _first: &str, _last: Option<&str>) -> Fallible<Typed> {
    Err("INTERVAL is not supported".into())
}

/// Reads a literal such as `DATE '2024-01-31'`.
pub fn typed_literal(ty: &Ty, text: &str) -> Fallible<Typed> {
    let scalar = ty.scalar().ok_or_else(|| format!("A literal of type {ty} is not supported"))?;
    let value =
        cast_from_string(text, scalar).map_err(|_| format!("Invalid {ty} literal: {text:?}"))?;
    Ok(Typed::constant(Some(value), scalar))
}

/// An INTERVAL or a RANGE as a value that sorts and compares as it should.
pub(crate) fn order_key(value: Typed) -> Typed {
    let returns = value.ty.clone();
    crate::kernel::kernel("order_key", vec![value], returns, |call| {
        Err(format!("Comparing values of type {} is not supported", call.types[0]))
    })
}

pub(crate) static FUNCTIONS: &[Function] = &[Function {
    name: "DATE",
    summary: "The date of a moment, in a time zone or UTC; or of a year, month and day.",
    overloads: &[
        kernel(&[Of(Type::Timestamp), STRING], DATE, parts::date_in_zone).optional(1),
        kernel(&[Of(Type::DateTime)], DATE, parts::date_in_zone),
        rewrite(&[DATE], DATE, only),
        kernel(&[Exactly(Type::String)], DATE, parts::date_of_text),
        kernel(&[INT64, INT64, INT64], DATE, parts::date_from_parts),
    ],
}];

//! Functions of dates, times, intervals and ranges.

mod arithmetic;
mod bucket;
pub(crate) mod cast;
mod civil;
mod convert;
mod extract;
pub(crate) mod interval;
mod monotonic;
pub(crate) mod operators;
mod pattern;
pub(crate) mod range;
mod table;
mod unit;
mod values;
mod zone;

use loadbay_schema::Type;
use loadbay_schema::text::{Interval, Range, Value, cast_from_string, shown};

use crate::kernel::kernel;
use crate::{Fallible, Ty, Typed};
pub use extract::extract;
pub use interval::interval;
pub use monotonic::never_falls;
pub(crate) use table::FUNCTIONS;

/// Reads a literal such as `DATE '2024-01-31'`.
pub fn typed_literal(ty: &Ty, text: &str) -> Fallible<Typed> {
    let value = match *ty {
        Ty::Scalar(ty) => cast_from_string(text, ty),
        Ty::Range(element) => {
            Range::cast(text, element).map(|it| Value::Bytes(it.text(element).into_bytes().into()))
        }
        _ => return Err(format!("A literal of type {ty} is not supported")),
    };
    let value = value.map_err(|why| match ty {
        Ty::Range(_) | Ty::Scalar(Type::Json) => format!("Invalid {} literal: {why}", ty.kind()),
        _ => format!("Invalid {ty} literal: {:?}", shown(text)),
    })?;
    Ok(Typed::constant(Some(value), ty.clone()))
}

/// An INTERVAL or a RANGE as a number that sorts and compares as it should.
pub(crate) fn order_key(value: Typed) -> Typed {
    match value.ty {
        Ty::Range(_) => kernel("order_key", vec![value], Type::Numeric, range::order_keys),
        _ => kernel("order_key", vec![value], Type::Int64, |call| {
            call.map(|span: Interval| Ok(interval::length(span)))
        }),
    }
}

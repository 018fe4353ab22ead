//! Functions of STRING and BYTES.

mod assemble;
mod column;
mod contains;
mod encoding;
mod farmhash;
mod format;
mod hash;
mod letters;
pub(crate) mod like;
mod net;
mod regexp;
mod search;
mod slice;
mod utility;

use loadbay_schema::Type;

use crate::kernel::Kernel;
use crate::signature::Function;
use crate::{Ty, Typed};
pub(crate) use assemble::CONCAT;

pub(crate) static FAMILIES: [&[Function]; 11] = [
    assemble::FUNCTIONS,
    contains::FUNCTIONS,
    encoding::FUNCTIONS,
    format::FUNCTIONS,
    hash::FUNCTIONS,
    letters::FUNCTIONS,
    net::FUNCTIONS,
    regexp::FUNCTIONS,
    search::FUNCTIONS,
    slice::FUNCTIONS,
    utility::FUNCTIONS,
];

/// `CAST(value AS to FORMAT format)`, if it is between STRING and BYTES or of a number to STRING.
pub(crate) fn cast_with_format(value: &Typed, to: &Ty) -> Option<Kernel> {
    use Type::{BigNumeric, Bytes, Float64, Int64, Numeric, String};

    let body = match (value.ty.scalar()?, to.scalar()?) {
        (Bytes, String) => encoding::cast_to_string,
        (String, Bytes) => encoding::cast_to_bytes,
        (Int64 | Float64 | Numeric | BigNumeric, String) => format::cast_number,
        _ => return None,
    };
    Some(Kernel::new("CAST_FORMAT", to.clone(), body))
}

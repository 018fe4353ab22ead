//! Functions of numbers.

pub(crate) mod arithmetic;
pub(crate) mod bits;
mod distance;
pub(crate) mod exact;
mod fixed;
mod order;
mod parse;
mod power;
pub(crate) mod quick;
mod round;
mod trigonometry;

use crate::signature::Function;

pub(crate) static FAMILIES: [&[Function]; 8] = [
    arithmetic::FUNCTIONS,
    bits::FUNCTIONS,
    distance::FUNCTIONS,
    order::FUNCTIONS,
    parse::FUNCTIONS,
    power::FUNCTIONS,
    round::FUNCTIONS,
    trigonometry::FUNCTIONS,
];

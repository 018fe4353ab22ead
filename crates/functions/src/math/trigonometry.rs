//! Circular and hyperbolic functions. Other types of number are coerced to FLOAT64.

use super::arithmetic::finite;
use crate::signature::{FLOAT64, Function, kernel};

macro_rules! of_float {
    ($name:literal, $summary:literal, $f:expr) => {
        Function {
            name: $name,
            summary: $summary,
            overloads: &[kernel(&[FLOAT64], FLOAT64, |call| {
                call.map(|x: f64| finite($name, [x], $f(x)))
            })],
        }
    };
}

// The standard library's inverse hyperbolic functions lose digits, or overflow, at the extremes.
pub(super) static FUNCTIONS: &[Function] = &[
    of_float!("SIN", "The sine of radians.", f64::sin),
    of_float!("COS", "The cosine of radians.", f64::cos),
    of_float!("TAN", "The tangent of radians.", f64::tan),
    of_float!("CSC", "The cosecant of radians.", |x| f64::sin(x).recip()),
    of_float!("SEC", "The secant of radians.", |x| f64::cos(x).recip()),
    of_float!("COT", "The cotangent of radians.", |x| f64::tan(x).recip()),
    of_float!("ASIN", "The inverse sine, in radians.", f64::asin),
    of_float!("ACOS", "The inverse cosine, in radians.", f64::acos),
    of_float!("ATAN", "The inverse tangent, in radians.", f64::atan),
    of_float!("SINH", "The hyperbolic sine.", f64::sinh),
    of_float!("COSH", "The hyperbolic cosine.", f64::cosh),
    of_float!("TANH", "The hyperbolic tangent.", f64::tanh),
    of_float!("CSCH", "The hyperbolic cosecant.", |x| f64::sinh(x).recip()),
    of_float!("SECH", "The hyperbolic secant.", |x| f64::cosh(x).recip()),
    of_float!("COTH", "The hyperbolic cotangent.", |x| f64::tanh(x).recip()),
    of_float!("ASINH", "The inverse hyperbolic sine.", libm::asinh),
    of_float!("ACOSH", "The inverse hyperbolic cosine.", libm::acosh),
    of_float!("ATANH", "The inverse hyperbolic tangent.", libm::atanh),
    Function {
        name: "ATAN2",
        summary: "The inverse tangent of a quotient, in the quadrant that the two signs give.",
        overloads: &[kernel(&[FLOAT64, FLOAT64], FLOAT64, |call| {
            call.map(|(y, x): (f64, f64)| Ok(y.atan2(x)))
        })],
    },
];

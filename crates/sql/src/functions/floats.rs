//! Where DataFusion's view of FLOAT64 differs from GoogleSQL's.
//!
//! DataFusion orders floats by their bits: a NaN with the sign bit set is below everything, any
//! other is above everything, and each equals itself. In GoogleSQL a NaN sorts first and compares
//! false. Choosing the sign of every NaN on each side gives that with DataFusion's own operators,
//! which its optimizer then rearranges soundly.

use datafusion::logical_expr::Expr;
use loadbay_schema::Type;

use super::kernel::{Call, kernel};
use crate::typed::Typed;

/// `value` with one NaN for all, which is less than any number. This is also the key by which
/// values are grouped and sorted.
pub(crate) fn nan_lowest(value: Typed) -> Expr {
    replace_nan("nan_lowest", value, f64::NAN.copysign(-1.0))
}

/// `value` with one NaN for all, which is greater than any number.
pub(super) fn nan_highest(value: Typed) -> Expr {
    replace_nan("nan_highest", value, f64::NAN.copysign(1.0))
}

fn replace_nan(name: &str, value: Typed, nan: f64) -> Expr {
    if !value.may_be_nan {
        return value.expr;
    }
    kernel(name, vec![value.expr], Type::Float64, move |call| {
        call.map(|x: f64| Ok(if x.is_nan() { nan } else { x }))
    })
}

/// `value` with 0.0 for -0.0. DataFusion's comparisons and groups need no help with that, but its
/// sorts, DISTINCT aggregates and `CASE x WHEN` do.
pub(crate) fn unsigned_zero(value: Typed) -> Typed {
    if value.ty != Type::Float64 {
        return value;
    }
    let unsigned = |call: Call<'_>| call.map(|x: f64| Ok(x + 0.0));
    Typed { expr: kernel("unsigned_zero", vec![value.expr], value.ty, unsigned), ..value }
}

//! Values in a form that DataFusion compares, groups and sorts as GoogleSQL does the values.
//!
//! DataFusion orders floats by their bits: a NaN with the sign bit set is below everything, any
//! other is above everything, and each equals itself. In GoogleSQL a NaN sorts first and compares
//! false. Choosing the sign of every NaN on each side gives that with DataFusion's own operators,
//! which its optimizer then rearranges soundly.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, StructArray};
use arrow::datatypes::{DataType, Float64Type};
use datafusion::logical_expr::Expr;
use loadbay_schema::Type;

use crate::kernel::{Call, kernel};
use crate::{Ty, Typed, time};

pub(crate) const LOWEST_NAN: f64 = f64::NAN.copysign(-1.0);
pub(crate) const HIGHEST_NAN: f64 = f64::NAN.copysign(1.0);

/// Whether the key of a value of `ty` can stand for the value. Equal intervals are spelt in
/// different ways, and their key is a length.
pub fn is_own_key(ty: &Ty) -> bool {
    *ty != Type::Interval
}

/// The key by which `value` is grouped or joined.
pub fn group(value: Typed) -> Expr {
    match &value.ty {
        Ty::Scalar(_) => nan_lowest(value),
        Ty::Range(_) => value.expr,
        Ty::Array(_) | Ty::Struct(_) => of_nested(value),
    }
}

/// A key whose bits are equal if the values are, and that sorts as they do.
pub fn exact(value: Typed) -> Expr {
    match &value.ty {
        Ty::Scalar(_) | Ty::Range(_) => nan_lowest(unsigned_zero(value)),
        Ty::Array(_) | Ty::Struct(_) => of_nested(value),
    }
}

fn of_nested(value: Typed) -> Expr {
    let ty = value.ty.clone();
    if ty.contains(&|ty| *ty == Type::Interval) {
        let message = format!("Grouping values of type {ty} is not supported");
        return kernel("refused", vec![value], ty, move |_| Err(message.clone())).expr;
    }
    if !ty.contains(&|ty| *ty == Type::Float64) {
        return value.expr;
    }
    kernel("one_nan", vec![value], ty, |call| Ok(with_one_nan(&call.column(0), LOWEST_NAN))).expr
}

/// `array` with `nan` for each NaN and 0.0 for -0.0, at any depth.
pub(crate) fn with_one_nan(array: &ArrayRef, nan: f64) -> ArrayRef {
    match array.data_type() {
        DataType::Float64 => {
            let plain = |x: f64| if x.is_nan() { nan } else { x + 0.0 };
            Arc::new(array.as_primitive::<Float64Type>().unary::<_, Float64Type>(plain))
        }
        DataType::List(_) => {
            let (element, offsets, values, nulls) = array.as_list::<i32>().clone().into_parts();
            Arc::new(ListArray::new(element, offsets, with_one_nan(&values, nan), nulls))
        }
        DataType::Struct(_) => {
            let (members, columns, nulls) = array.as_struct().clone().into_parts();
            let columns = columns.iter().map(|column| with_one_nan(column, nan));
            Arc::new(StructArray::new(members, columns.collect(), nulls))
        }
        _ => Arc::clone(array),
    }
}

/// The key of an orderable value, with one NaN for all, which is less than any number.
pub fn nan_lowest(value: Typed) -> Expr {
    replace_nan("nan_lowest", value, LOWEST_NAN)
}

/// The key of an orderable value, with one NaN for all, which is greater than any number.
pub(crate) fn nan_highest(value: Typed) -> Expr {
    replace_nan("nan_highest", value, HIGHEST_NAN)
}

fn replace_nan(name: &str, value: Typed, nan: f64) -> Expr {
    if matches!(value.ty, Ty::Range(_) | Ty::Scalar(Type::Interval)) {
        return time::order_key(value).expr;
    }
    if !value.may_be_nan {
        return value.expr;
    }
    let replace = move |call: Call<'_>| -> ArrayRef {
        let floats = call.args[0].as_primitive::<Float64Type>();
        Arc::new(floats.unary::<_, Float64Type>(|x| if x.is_nan() { nan } else { x }))
    };
    kernel(name, vec![value], Type::Float64, move |call| Ok(replace(call))).expr
}

/// `value` with 0.0 for -0.0. DataFusion's comparisons and groups need no help with that, but its
/// sorts, DISTINCT aggregates and `CASE x WHEN` do.
pub(crate) fn unsigned_zero(value: Typed) -> Typed {
    if value.ty != Type::Float64 {
        return value;
    }
    let (may_be_nan, unsigned) =
        (value.may_be_nan, |call: Call<'_>| call.map(|x: f64| Ok(x + 0.0)));
    Typed { may_be_nan, ..kernel("unsigned_zero", vec![value], Type::Float64, unsigned) }
}

//! Rust values in and out of Arrow arrays.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, BinaryViewArray, BooleanArray, StringViewArray, make_array,
};
use arrow::buffer::{Buffer, NullBuffer, ScalarBuffer};
use loadbay_schema::text::{Value, value_at};
use loadbay_schema::{Type, i256};

/// A value that can be read from the first of some arrays, or a tuple from the first few.
pub(super) trait Input<'a>: Sized {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self;
}

/// A value of which arrays can be made.
pub(crate) trait Output: Sized {
    /// What to hold in a row that is NULL.
    fn filler() -> Self;
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, ty: Type) -> ArrayRef;
}

/// These stand for every type that is stored as them: an `i64` may be a TIMESTAMP.
macro_rules! native {
    ($($native:ty),*) => {$(
        impl<'a> Input<'a> for $native {
            fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
                let data = args[0].to_data();
                let buffer = data.buffers()[0].clone();
                let values = ScalarBuffer::<Self>::new(buffer, data.offset(), data.len());
                move |row| values[row]
            }
        }

        impl Output for $native {
            fn filler() -> Self {
                Self::default()
            }

            fn array(values: Vec<Self>, nulls: Option<NullBuffer>, ty: Type) -> ArrayRef {
                let data = ArrayData::builder(ty.arrow()).len(values.len()).nulls(nulls);
                let data = data.add_buffer(Buffer::from_vec(values)).build();
                make_array(data.expect("a kernel returns the type that it declares"))
            }
        }
    )*};
}
native!(i32, i64, i128, i256, f64);

impl<'a> Input<'a> for bool {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let array = args[0].as_boolean();
        |row| array.value(row)
    }
}

impl<'a> Input<'a> for &'a str {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let array = args[0].as_string_view();
        |row| array.value(row)
    }
}

impl<'a> Input<'a> for &'a [u8] {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let array = args[0].as_binary_view();
        |row| array.value(row)
    }
}

impl<'a> Input<'a> for Value<'a> {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        |row| value_at(&args[0], row).unwrap_or_else(Value::filler)
    }
}

/// An argument that the call may leave out.
impl<'a, T: Input<'a>> Input<'a> for Option<T> {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let read = (!args.is_empty()).then(|| T::reader(args));
        move |row| read.as_ref().map(|read| read(row))
    }
}

impl<'a, A: Input<'a>, B: Input<'a>> Input<'a> for (A, B) {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let (a, b) = (A::reader(args), B::reader(args.get(1..).unwrap_or_default()));
        move |row| (a(row), b(row))
    }
}

impl<'a, A: Input<'a>, B: Input<'a>, C: Input<'a>> Input<'a> for (A, B, C) {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let read = <(A, (B, C))>::reader(args);
        move |row| {
            let (a, (b, c)) = read(row);
            (a, b, c)
        }
    }
}

impl Output for bool {
    fn filler() -> Self {
        false
    }

    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, _: Type) -> ArrayRef {
        Arc::new(BooleanArray::new(values.into(), nulls))
    }
}

macro_rules! viewed {
    ($array:ty: $($value:ty),*) => {$(
        impl Output for $value {
            fn filler() -> Self {
                Self::default()
            }

            fn array(values: Vec<Self>, nulls: Option<NullBuffer>, _: Type) -> ArrayRef {
                let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
                let rows = values.into_iter().enumerate();
                let rows = rows.map(|(row, value)| is_valid(row).then_some(value));
                Arc::new(rows.collect::<$array>())
            }
        }
    )*};
}
viewed!(StringViewArray: &str, String);
viewed!(BinaryViewArray: &[u8], Vec<u8>);

impl Output for Value<'_> {
    fn filler() -> Self {
        Value::Bool(false)
    }

    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, ty: Type) -> ArrayRef {
        macro_rules! array_of {
            ($variant:ident($value:ident) => $held:expr) => {{
                let held = values.iter().map(|value| match value {
                    Value::$variant($value) => $held,
                    _ => Output::filler(),
                });
                Output::array(held.collect(), nulls, ty)
            }};
        }
        match ty {
            Type::Bool => array_of!(Bool(value) => *value),
            Type::Date => array_of!(Int(days) => *days as i32),
            Type::Int64 | Type::Time | Type::DateTime | Type::Timestamp => {
                array_of!(Int(value) => *value)
            }
            Type::Float64 => array_of!(Float(value) => *value),
            Type::Numeric => array_of!(Numeric(value) => *value),
            Type::BigNumeric => array_of!(BigNumeric(value) => *value),
            Type::Bytes => array_of!(Bytes(bytes) => bytes.as_ref()),
            _ => {
                array_of!(Bytes(text) => String::from_utf8_lossy(text).into_owned())
            }
        }
    }
}

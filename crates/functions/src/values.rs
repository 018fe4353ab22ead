//! Rust values in and out of Arrow arrays.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, BinaryViewArray, BooleanArray, ListArray, StringViewArray,
    make_array,
};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow::datatypes::ArrowNativeType;
use loadbay_schema::text::{Value, value_at};
use loadbay_schema::{Type, i256};

use crate::Ty;

/// Maps a batch's rows to those of `arg`, which has only one if it is a constant.
pub(crate) fn rows_of(arg: &ArrayRef) -> impl Fn(usize) -> usize + Copy + use<> {
    let mask = if arg.len() == 1 { 0 } else { usize::MAX };
    move |row| row & mask
}

/// The values of `arg`, of any type that is stored as `T`. Those of NULL rows are arbitrary.
pub(crate) fn natives<T: ArrowNativeType>(arg: &ArrayRef) -> ScalarBuffer<T> {
    let data = arg.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

/// A value that can be read from the first of some arrays, or a tuple from the first few.
pub(crate) trait Input<'a>: Sized {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self;

    /// Whether the function is called for a NULL at this position among the arrays.
    fn takes_null(_position: usize) -> bool {
        false
    }
}

/// A value of which arrays can be made.
pub(crate) trait Output: Sized {
    /// What to hold in a row that is NULL.
    fn filler() -> Self;
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Ty) -> ArrayRef;
}

/// These stand for every type that is stored as them: an `i64` may be a TIMESTAMP.
macro_rules! native {
    ($($native:ty),*) => {$(
        impl<'a> Input<'a> for $native {
            fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
                let (values, at) = (natives::<Self>(&args[0]), rows_of(&args[0]));
                move |row| values[at(row)]
            }
        }

        impl Output for $native {
            fn filler() -> Self {
                Self::default()
            }

            fn array(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Ty) -> ArrayRef {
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
        let at = rows_of(&args[0]);
        move |row| array.value(at(row))
    }
}

impl<'a> Input<'a> for &'a str {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let array = args[0].as_string_view();
        let at = rows_of(&args[0]);
        move |row| array.value(at(row))
    }
}

impl<'a> Input<'a> for &'a [u8] {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let array = args[0].as_binary_view();
        let at = rows_of(&args[0]);
        move |row| array.value(at(row))
    }
}

impl<'a> Input<'a> for Value<'a> {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let at = rows_of(&args[0]);
        move |row| value_at(&args[0], at(row)).unwrap_or_else(Value::filler)
    }
}

/// An argument that the call may leave out.
impl<'a, T: Input<'a>> Input<'a> for Option<T> {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let read = (!args.is_empty()).then(|| T::reader(args));
        move |row| read.as_ref().map(|read| read(row))
    }

    fn takes_null(position: usize) -> bool {
        T::takes_null(position)
    }
}

impl<'a, A: Input<'a>, B: Input<'a>> Input<'a> for (A, B) {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let (a, b) = (A::reader(args), B::reader(args.get(1..).unwrap_or_default()));
        move |row| (a(row), b(row))
    }

    fn takes_null(position: usize) -> bool {
        position.checked_sub(1).map_or(A::takes_null(0), B::takes_null)
    }
}

/// A longer tuple is read as its first member and the tuple of the rest.
macro_rules! tuple {
    ($($rest:ident: $Rest:ident),*) => {
        impl<'a, A: Input<'a>, $($Rest: Input<'a>),*> Input<'a> for (A, $($Rest),*) {
            fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
                let read = <(A, ($($Rest),*))>::reader(args);
                move |row| {
                    let (a, ($($rest),*)) = read(row);
                    (a, $($rest),*)
                }
            }

            fn takes_null(position: usize) -> bool {
                <(A, ($($Rest),*))>::takes_null(position)
            }
        }
    };
}
tuple!(b: B, c: C);
tuple!(b: B, c: C, d: D);
tuple!(b: B, c: C, d: D, e: E);
tuple!(b: B, c: C, d: D, e: E, f: F);

/// An argument whose NULLs the function wants to see.
pub(crate) struct Nullable<T>(pub(crate) Option<T>);

impl<'a, T: Input<'a>> Input<'a> for Nullable<T> {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let (read, nulls, at) = (T::reader(args), args[0].nulls(), rows_of(&args[0]));
        move |row| Self(nulls.is_none_or(|nulls| nulls.is_valid(at(row))).then(|| read(row)))
    }

    fn takes_null(position: usize) -> bool {
        position == 0
    }
}

/// An array, as the positions of its elements among those of all arrays in the batch.
impl<'a> Input<'a> for Range<usize> {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let (offsets, at) = (args[0].as_list::<i32>().value_offsets(), rows_of(&args[0]));
        move |row| offsets[at(row)] as usize..offsets[at(row) + 1] as usize
    }
}

/// An array's elements.
pub(crate) struct List<T>(pub(crate) Vec<T>);

impl<'a, T: Input<'a>> Input<'a> for List<Option<T>> {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let read = Nullable::<T>::reader(slice::from_ref(args[0].as_list::<i32>().values()));
        let positions = Range::reader(args);
        move |row| Self(positions(row).map(|at| read(at).0).collect())
    }
}

impl<T: Output> Output for List<T> {
    fn filler() -> Self {
        Self(Vec::new())
    }

    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Ty) -> ArrayRef {
        let element = ty.element().expect("a kernel returns the type that it declares");
        let offsets = OffsetBuffer::from_lengths(values.iter().map(|list| list.0.len()));
        let values = T::array(values.into_iter().flat_map(|list| list.0).collect(), None, element);
        Arc::new(ListArray::new(element.arrow_element(), offsets, values, nulls))
    }
}

/// `None` is NULL.
impl<T: Output> Output for Option<T> {
    fn filler() -> Self {
        None
    }

    fn array(values: Vec<Self>, _: Option<NullBuffer>, ty: &Ty) -> ArrayRef {
        let nulls = NullBuffer::from_iter(values.iter().map(Option::is_some));
        let values = values.into_iter().map(|value| value.unwrap_or_else(T::filler));
        T::array(values.collect(), Some(nulls), ty)
    }
}

impl Output for bool {
    fn filler() -> Self {
        false
    }

    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, _: &Ty) -> ArrayRef {
        Arc::new(BooleanArray::new(values.into(), nulls))
    }
}

macro_rules! viewed {
    ($array:ty: $($value:ty),*) => {$(
        impl Output for $value {
            fn filler() -> Self {
                Self::default()
            }

            fn array(values: Vec<Self>, nulls: Option<NullBuffer>, _: &Ty) -> ArrayRef {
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

    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Ty) -> ArrayRef {
        macro_rules! array_of {
            ($variant:ident($value:ident) => $held:expr) => {{
                let held = values.iter().map(|value| match value {
                    Value::$variant($value) => $held,
                    _ => Output::filler(),
                });
                Output::array(held.collect(), nulls, ty)
            }};
        }
        match ty.scalar().unwrap_or(Type::Range) {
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

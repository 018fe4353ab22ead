//! What the kernels of this family share: writing a column of text, and taking BYTES for text.

use std::sync::Arc;

use arrow::array::{Array, ArrayBuilder, ArrayRef, AsArray, BinaryViewArray, ListArray};
use arrow::array::{StringViewArray, StringViewBuilder};
use loadbay_schema::Type;

use crate::kernel::{BATCH_TOO_LARGE, Call};
use crate::values::Input;
use crate::{Fallible, Ty};

/// GoogleSQL's limit on a value that REPEAT, padding, REPLACE or FORMAT makes.
pub(super) const MAX_GROWN_BYTES: usize = 1 << 20;
/// No value is longer than BigQuery's longest row.
pub(super) const MAX_VALUE_BYTES: usize = 100 << 20;
/// A kernel's result lies outside the query's memory limit, so a batch may only grow this much.
const MAX_BATCH_GROWTH: usize = 1 << 28;

/// Like [`Call::map`], for a function that appends its result to an empty, reused string.
pub(super) fn write<'a, A: Input<'a>>(
    call: Call<'a>,
    mut f: impl FnMut(A, &mut String) -> Fallible<()>,
) -> Fallible<ArrayRef> {
    let read = A::reader(call.args);
    write_rows(call, |_| false, |row, out| f(read(row), out).map(|()| true))
}

/// Like [`Call::map_unless_null`]. The result is NULL where `f` answers false.
pub(super) fn write_rows(
    call: Call<'_>,
    takes_null: impl Fn(usize) -> bool,
    mut f: impl FnMut(usize, &mut String) -> Fallible<bool>,
) -> Fallible<ArrayRef> {
    let (mut column, mut text) = (StringViewBuilder::with_capacity(call.rows), String::new());
    let skip_to = |column: &mut StringViewBuilder, row| {
        (column.len()..row).for_each(|_| column.append_null());
    };
    let given: usize = call.args.iter().map(|arg| arg.get_buffer_memory_size()).sum();
    let (limit, mut written) = (given + MAX_BATCH_GROWTH, 0);
    Call { returns: &Type::Bool.into(), ..call }.map_unless_null(takes_null, |row| {
        text.clear();
        if written <= limit && f(row, &mut text)? {
            skip_to(&mut column, row);
            column.append_value(&text);
            written += text.len();
        }
        Ok(true)
    })?;
    if written > limit {
        return Err(BATCH_TOO_LARGE.to_owned());
    }
    skip_to(&mut column, call.rows);
    Ok(Arc::new(column.finish()))
}

/// Runs a function of STRING on BYTES, with each byte as the character of the same number.
/// `call.types` still says which it was given.
pub(super) fn as_latin1(
    call: Call<'_>,
    body: impl FnOnce(Call<'_>) -> Fallible<ArrayRef>,
) -> Fallible<ArrayRef> {
    let decode = |bytes: &[u8]| String::from_iter(bytes.iter().copied().map(char::from));
    let args = Vec::from_iter(call.args.iter().map(|arg| match arg.as_binary_view_opt() {
        Some(bytes) => Arc::new(StringViewArray::from_iter(bytes.iter().map(|it| it.map(decode)))),
        None => Arc::clone(arg),
    }));
    let (call, string) = (Call { args: &args, ..call }, Ty::from(Type::String));
    match call.returns.element() {
        None if *call.returns == Type::Bytes => {
            Ok(encode(&body(Call { returns: &string, ..call })?))
        }
        Some(element) if *element == Type::Bytes => {
            let lists = body(Call { returns: &string.array(), ..call })?;
            let (_, offsets, values, nulls) = lists.as_list::<i32>().clone().into_parts();
            Ok(Arc::new(ListArray::new(element.arrow_element(), offsets, encode(&values), nulls)))
        }
        _ => body(call),
    }
}

fn encode(latin1: &ArrayRef) -> ArrayRef {
    let bytes = |text: &str| Vec::from_iter(text.chars().map(|c| c as u8));
    Arc::new(BinaryViewArray::from_iter(latin1.as_string_view().iter().map(|it| it.map(bytes))))
}

/// How many bytes `text` stands for, under [`as_latin1`] or not.
pub(super) fn size(call: Call<'_>, text: &str) -> usize {
    if call.types[0] == Type::Bytes { text.chars().count() } else { text.len() }
}

/// Declares a function of STRING together with its twin of BYTES, which runs it [`as_latin1`].
/// `TEXT` stands for either type, and `TEXTS` for an array of it.
macro_rules! twins {
    ([$($param:ident),*] -> $returns:ident, $body:expr $(, optional = $optional:literal)?) => {{
        use loadbay_schema::Type;
        use $crate::signature::{Param, kernel};
        use $crate::text::column::{as_latin1, twins};
        &[
            kernel(&[$(twins!(@$param String)),*], twins!(@$returns String), $body)
                $(.optional($optional))?,
            kernel(&[$(twins!(@$param Bytes)),*], twins!(@$returns Bytes), |call| {
                as_latin1(call, $body)
            })
            $(.optional($optional))?,
        ]
    }};
    (@TEXT $ty:ident) => { Param::Of(Type::$ty) };
    (@TEXTS $ty:ident) => { Param::ArrayOf(Type::$ty) };
    (@$other:ident $ty:ident) => { $other };
}
pub(super) use twins;

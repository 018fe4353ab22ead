//! The runs of rows that an aggregate reduces, and the ways to make a result of each.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ListArray, NullBufferBuilder, UInt64Array, new_null_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;

use crate::values::Output;
use crate::{Fallible, Ty};

/// Overlapping frames repeat their rows, so results can grow with the square of a partition. They
/// may outgrow the input by this many elements or bytes.
const MAX_GROWTH: usize = 1 << 27;

#[derive(Clone, Copy)]
pub(crate) struct Frames<'a> {
    pub(crate) columns: &'a [ArrayRef],
    /// Compares as the first column does, but for NaNs and the sign of zero.
    pub(crate) key: &'a ArrayRef,
    /// Neither their starts nor their ends ever go back.
    pub(crate) ranges: &'a [Range<usize>],
    pub(crate) returns: &'a Ty,
    /// Whether a frame that fails gives NULL.
    pub(crate) safe: bool,
}

impl Frames<'_> {
    pub(crate) fn map<R: Output>(
        self,
        reduce: impl FnMut(Range<usize>) -> Fallible<Option<R>>,
    ) -> Fallible<ArrayRef> {
        results(self.ranges.iter().cloned().map(reduce), self.returns, self.safe)
    }

    /// The first column's value in the row that `choose` gives for each frame.
    pub(crate) fn pick(
        self,
        choose: impl FnMut(Range<usize>) -> Option<usize>,
    ) -> Fallible<ArrayRef> {
        let rows = self.ranges.iter().cloned().map(choose);
        match &self.columns[0] {
            values if values.is_empty() => Ok(new_null_array(values.data_type(), rows.len())),
            values => take_rows(values, &rows.map(|row| row.map(|row| row as u64)).collect()),
        }
    }

    /// For each frame, an array of those of `values` that `choose` gives.
    pub(super) fn lists<I: ExactSizeIterator<Item = usize>>(
        self,
        values: &ArrayRef,
        choose: impl Fn(Range<usize>) -> Option<I>,
    ) -> Fallible<ArrayRef> {
        let lists = || self.ranges.iter().cloned().map(&choose);
        let lengths = || lists().map(|list| list.map_or(0, |list| list.len()));
        check_size(lengths().sum(), values.len())?;
        let rows = UInt64Array::from_iter_values(lists().flatten().flatten().map(|row| row as u64));
        let element = self.returns.element().expect("the function returns an array");
        Ok(Arc::new(ListArray::new(
            element.arrow_element(),
            OffsetBuffer::from_lengths(lengths()),
            take_rows(values, &rows)?,
            Some(NullBuffer::from_iter(lists().map(|list| list.is_some()))),
        )))
    }
}

/// Refuses to make `size` elements or bytes out of `input`, if that is too many.
pub(super) fn check_size(size: usize, input: usize) -> Fallible<()> {
    if size > (input + MAX_GROWTH).min(i32::MAX as usize) {
        return Err("Resources exceeded: the results of an aggregate function are too large".into());
    }
    Ok(())
}

pub(super) fn take_rows(values: &ArrayRef, rows: &UInt64Array) -> Fallible<ArrayRef> {
    take(values, rows, None).map_err(|error| error.to_string())
}

pub(super) fn results<R: Output>(
    results: impl ExactSizeIterator<Item = Fallible<Option<R>>>,
    returns: &Ty,
    safe: bool,
) -> Fallible<ArrayRef> {
    let mut values = Vec::with_capacity(results.len());
    let mut nulls = NullBufferBuilder::new(results.len());
    for result in results {
        let value = if safe { result.unwrap_or(None) } else { result? };
        nulls.append(value.is_some());
        values.push(value.unwrap_or_else(R::filler));
    }
    Ok(R::array(values, nulls.finish(), returns))
}

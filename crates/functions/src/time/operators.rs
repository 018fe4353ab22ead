//! The arithmetic operators on moments and intervals.

use arrow::array::ArrayRef;

use super::arithmetic::Direction::{Back, Forward};
use super::arithmetic::shift_date;
use super::interval::{self, between, combine, scale, shift};
use super::values::moment_type;
use crate::Fallible;
use crate::kernel::Call;

pub(crate) fn add_days(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(date, days)| shift_date(date, days, Forward))
}

pub(crate) fn add_to_days(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(days, date)| shift_date(date, days, Forward))
}

pub(crate) fn subtract_days(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(date, days)| shift_date(date, days, Back))
}

pub(crate) fn add_interval(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(moment, span)| shift(moment, span, Forward, moment_type(call.returns)))
}

pub(crate) fn add_to_interval(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(span, moment)| shift(moment, span, Forward, moment_type(call.returns)))
}

pub(crate) fn subtract_interval(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(moment, span)| shift(moment, span, Back, moment_type(call.returns)))
}

pub(crate) fn difference(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(end, start)| Ok(between(end, start, moment_type(&call.types[0]))))
}

pub(crate) fn add_intervals(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(a, b)| combine(a, b, Forward))
}

pub(crate) fn subtract_intervals(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(a, b)| combine(a, b, Back))
}

pub(crate) fn negate(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|span| scale(span, -1))
}

pub(crate) fn multiply(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(span, count)| scale(span, count))
}

pub(crate) fn multiply_count(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(count, span)| scale(span, count))
}

pub(crate) fn divide(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(span, divisor)| interval::divide(span, divisor))
}

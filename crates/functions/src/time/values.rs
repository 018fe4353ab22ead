//! Moments and intervals in and out of Arrow arrays.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use loadbay_schema::Type;
use loadbay_schema::calendar::{MICROS_PER_DAY, split_days};
use loadbay_schema::text::{Interval, Value};

use crate::Ty;
use crate::math::exact;
use crate::values::{Input, Output};

/// A DATE, TIME, DATETIME or TIMESTAMP in microseconds, so that one kernel serves all four. A DATE
/// is read as its midnight and written without the time of day.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Micros(pub(super) i64);

impl Micros {
    pub(super) fn from_stored(stored: i64, ty: Type) -> Self {
        Self(if ty == Type::Date { stored * MICROS_PER_DAY } else { stored })
    }

    pub(super) fn stored(self, ty: Type) -> i64 {
        if ty == Type::Date { split_days(self.0).0.into() } else { self.0 }
    }

    /// As an error names it: `date 2024-01-31`.
    pub(super) fn described(self, ty: Type) -> String {
        let shown = exact::shown(&Value::Int(self.stored(ty)), ty);
        format!("{} {shown}", ty.sql_name().to_ascii_lowercase())
    }
}

/// Which of the four types `ty` is, or is a range of.
pub(super) fn moment_type(ty: &Ty) -> Type {
    match ty {
        Ty::Scalar(ty) | Ty::Range(ty) => *ty,
        _ => unreachable!("a signature has checked the type"),
    }
}

impl<'a> Input<'a> for Micros {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let read = match args[0].data_type() {
            DataType::Date32 => Ok(i32::reader(args)),
            _ => Err(i64::reader(args)),
        };
        move |row| match &read {
            Ok(days) => Self(i64::from(days(row)) * MICROS_PER_DAY),
            Err(micros) => Self(micros(row)),
        }
    }
}

impl Output for Micros {
    fn filler() -> Self {
        Self(0)
    }

    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Ty) -> ArrayRef {
        let micros = values.into_iter().map(|moment| moment.0);
        if *ty == Type::Date {
            i32::array(micros.map(|micros| split_days(micros).0).collect(), nulls, ty)
        } else {
            i64::array(micros.collect(), nulls, ty)
        }
    }
}

impl<'a> Input<'a> for Interval {
    fn reader(args: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let read = <&str>::reader(args);
        move |row| Self::parse(read(row)).expect("an INTERVAL is held as its canonical text")
    }
}

impl Output for Interval {
    fn filler() -> Self {
        Self::default()
    }

    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, ty: &Ty) -> ArrayRef {
        String::array(values.iter().map(Self::to_string).collect(), nulls, ty)
    }
}

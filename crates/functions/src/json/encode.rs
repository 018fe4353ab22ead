//! From SQL values to JSON.

use std::iter::zip;
use std::ops::Range;
use std::slice;

use arrow::array::{Array, ArrayRef, AsArray};
use loadbay_schema::Type;
use loadbay_schema::text::{self, Interval, Value, parse_json, value_at, write_value};

use super::reader::read_whole;
use super::tree::Json;
use crate::kernel::Call;
use crate::math::exact::shown;
use crate::time::interval::duration;
use crate::values::{Input, List, Nullable, rows_of};
use crate::{Fallible, Ty};

/// Whether this integer and all smaller ones survive a reader that takes numbers for FLOAT64.
pub(super) fn is_exact_as_float(integer: i128) -> bool {
    integer.abs() <= 1 << 53
}

/// What becomes of numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Numbers {
    /// TO_JSON: one that JSON cannot hold is an error.
    Exact,
    /// TO_JSON with `stringify_wide_numbers`: one that a FLOAT64 cannot hold is a string.
    WideAsStrings,
    /// TO_JSON_STRING: so is a decimal with a fraction.
    DecimalsAsStrings,
}

impl Numbers {
    /// One row of the argument at `position`.
    pub(super) fn argument(
        self,
        call: Call<'_>,
        position: usize,
        row: usize,
    ) -> Fallible<Json<'_>> {
        let column = &call.args[position];
        self.encode(column, rows_of(column)(row), &call.types[position])
    }

    fn encode<'a>(self, column: &'a ArrayRef, row: usize, ty: &'a Ty) -> Fallible<Json<'a>> {
        let text = || column.as_string_view().value(row);
        Ok(match ty {
            _ if column.is_null(row) => Json::Null,
            Ty::Array(element) => {
                let values = column.as_list::<i32>().values();
                let positions = Range::reader(slice::from_ref(column))(row);
                Json::Array(
                    positions
                        .map(|at| self.encode(values, at, element))
                        .collect::<Fallible<_>>()?,
                )
            }
            Ty::Struct(members) => {
                let members =
                    zip(members.iter(), column.as_struct().columns()).map(|(member, column)| {
                        let name = member.name.as_deref().unwrap_or_default();
                        Ok((name.into(), self.encode(column, row, &member.ty)?))
                    });
                Json::Object(members.collect::<Fallible<_>>()?)
            }
            &Ty::Range(element) => {
                let text::Range { start, end } = text::Range::cast(text(), element)?;
                let bound = |bound: Option<i64>| bound.map_or(Json::Null, |it| moment(it, element));
                Json::Object(vec![("start".into(), bound(start)), ("end".into(), bound(end))])
            }
            Ty::Scalar(Type::Json) => read_whole(text())?,
            Ty::Scalar(Type::String | Type::Geography) => Json::String(text().into()),
            Ty::Scalar(Type::Interval) => Json::String(duration(Interval::parse(text())?).into()),
            &Ty::Scalar(ty) => match value_at(column, row) {
                None => Json::Null,
                Some(Value::Bool(value)) => Json::Bool(value),
                Some(Value::Float(float)) => self.float(float),
                Some(Value::Int(stored)) if ty.is_temporal() => moment(stored, ty),
                Some(bytes @ Value::Bytes(_)) => Json::String(printed(&bytes, ty).into()),
                Some(number) => self.exact(printed(&number, ty), ty)?,
            },
        })
    }

    fn float(self, float: f64) -> Json<'static> {
        // Adding zero drops the sign of a zero.
        let value = Value::Float(float + 0.0);
        match self {
            _ if !float.is_finite() => Json::String(printed(&value, Type::Float64).into()),
            Self::DecimalsAsStrings => Json::Number(shown(&value, Type::Float64).into()),
            _ => Json::Number(printed(&value, Type::Float64).into()),
        }
    }

    fn exact(self, digits: String, ty: Type) -> Fallible<Json<'static>> {
        let integer = digits.parse::<i128>().ok();
        let is_number = match self {
            _ if integer.is_some_and(is_exact_as_float) => true,
            Self::DecimalsAsStrings => false,
            Self::WideAsStrings if integer.is_some_and(|it| it.abs() <= u64::MAX.into()) => false,
            Self::WideAsStrings | Self::Exact => parse_json(&digits, false).is_ok(),
        };
        match (is_number, self) {
            (true, _) => Ok(Json::Number(digits.into())),
            (false, Self::Exact) => {
                Err(format!("Failed to convert type {} to JSON: {digits}", ty.sql_name()))
            }
            (false, _) => Ok(Json::String(digits.into())),
        }
    }
}

fn printed(value: &Value<'_>, ty: Type) -> String {
    let mut out = String::new();
    write_value(value, ty, &mut out);
    out
}

/// As ISO 8601 has it.
fn moment(stored: i64, ty: Type) -> Json<'static> {
    Json::String(shown(&Value::Int(stored), ty).replace(' ', "T").replace("+00", "Z").into())
}

pub(super) fn to_json(call: Call<'_>) -> Fallible<ArrayRef> {
    let stringifies = bool::reader(&call.args[1..]);
    call.map_unless_null(
        |position| position == 0,
        |row| {
            let numbers = if stringifies(row) { Numbers::WideAsStrings } else { Numbers::Exact };
            numbers.argument(call, 0, row)?.stored()
        },
    )
}

pub(super) fn to_json_string(call: Call<'_>) -> Fallible<ArrayRef> {
    let is_pretty = Option::<bool>::reader(&call.args[1..]);
    call.map_unless_null(
        |position| position == 0,
        |row| {
            let json = Numbers::DecimalsAsStrings.argument(call, 0, row)?;
            Ok(if is_pretty(row) == Some(true) { json.pretty() } else { json.text() })
        },
    )
}

pub(super) fn array(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map_unless_null(
        |_| true,
        |row| {
            let elements = (0..call.args.len()).map(|at| Numbers::Exact.argument(call, at, row));
            Json::Array(elements.collect::<Fallible<_>>()?).stored()
        },
    )
}

pub(super) fn object_of_pairs(call: Call<'_>) -> Fallible<ArrayRef> {
    let keys = Vec::from_iter(call.args.chunks(2).map(Nullable::<&str>::reader));
    call.map_unless_null(
        |_| true,
        |row| {
            let values =
                (1..call.args.len()).step_by(2).map(|at| Numbers::Exact.argument(call, at, row));
            object(keys.iter().map(|key| key(row).0).collect(), values.collect::<Fallible<_>>()?)
        },
    )
}

pub(super) fn object_of_arrays(call: Call<'_>) -> Fallible<ArrayRef> {
    let keys = Nullable::<List<Option<&str>>>::reader(call.args);
    call.map_unless_null(
        |_| true,
        |row| {
            let keys =
                keys(row).0.ok_or("Invalid input to JSON_OBJECT: The keys array cannot be NULL")?;
            let values = Numbers::Exact.argument(call, 1, row)?.into_elements();
            object(
                keys.0,
                values.ok_or("Invalid input to JSON_OBJECT: The values array cannot be NULL")?,
            )
        },
    )
}

fn object<'a>(keys: Vec<Option<&'a str>>, values: Vec<Json<'a>>) -> Fallible<Value<'static>> {
    if keys.len() != values.len() {
        return Err("Invalid input to JSON_OBJECT: The number of keys and values must match".into());
    }
    let members = zip(keys, values).map(|(key, value)| Some((key?.into(), value)));
    let members = members.collect::<Option<_>>();
    Json::Object(members.ok_or("Invalid input to JSON_OBJECT: A key cannot be NULL")?).stored()
}

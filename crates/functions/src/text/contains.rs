//! CONTAINS_SUBSTR.

use std::iter::zip;

use arrow::array::{Array, ArrayRef, AsArray};
use loadbay_schema::Type;
use loadbay_schema::text::value_at;

use super::letters::{NFKC, fold};
use crate::json::{Json, read_whole};
use crate::kernel::Call;
use crate::math::exact::shown;
use crate::memo::Memo;
use crate::signature::Param::Free;
use crate::signature::{BOOL, Function, Invocation, Named, STRING, build};
use crate::values::{Input, rows_of};
use crate::{Fallible, Ty, Typed};

pub(super) static FUNCTIONS: &[Function] = &[Function {
    name: "CONTAINS_SUBSTR",
    summary: "Whether a constant text is in a value, or in any part of an array, a struct or JSON, \
              whatever their case and Unicode form.",
    overloads: &[build(&[Free, STRING], BOOL, check).named(&[Named {
        name: "json_scope",
        ty: Type::String,
        default: "JSON_VALUES",
    }])],
}];

fn check(invocation: Invocation<'_>) -> Fallible<Typed> {
    let (whole, sought) = (&invocation.args[0], &invocation.args[1]);
    if sought.expr.any_column_refs() || sought.as_constant().is_some_and(|it| it.is_null()) {
        return Err(
            "The second argument of CONTAINS_SUBSTR must be a constant other than NULL".into()
        );
    }
    if whole.ty.contains(&|ty| *ty == Type::Bytes) {
        return Err("CONTAINS_SUBSTR of BYTES is not supported".into());
    }
    Ok(invocation.kernel(contains))
}

fn contains(call: Call<'_>) -> Fallible<ArrayRef> {
    let (read, at) = (<(&str, &str)>::reader(&call.args[1..]), rows_of(&call.args[0]));
    let mut memo = Memo::new();
    call.map_rows(|row| {
        memo.get(read(row), Search::new)?.within(&call.args[0], at(row), &call.types[0])
    })
}

struct Search {
    folded: String,
    in_keys: bool,
    in_values: bool,
}

impl Search {
    fn new((sought, scope): (&str, &str)) -> Fallible<Self> {
        let (in_keys, in_values) = match scope {
            "JSON_VALUES" => (false, true),
            "JSON_KEYS" => (true, false),
            "JSON_KEYS_AND_VALUES" => (true, true),
            _ => return Err(format!("Invalid json_scope: {scope}")),
        };
        Ok(Self { folded: fold(sought, NFKC), in_keys, in_values })
    }

    /// `None` if no part has the text and one is NULL.
    fn within(&self, column: &ArrayRef, row: usize, ty: &Ty) -> Fallible<Option<bool>> {
        let scalar = match ty {
            _ if column.is_null(row) => return Ok(None),
            Ty::Array(element) => {
                let elements = column.as_list::<i32>().value(row);
                return any((0..elements.len()).map(|at| self.within(&elements, at, element)));
            }
            Ty::Struct(members) => {
                let members = zip(members.iter(), column.as_struct().columns());
                return any(members.map(|(member, column)| self.within(column, row, &member.ty)));
            }
            Ty::Scalar(ty) => *ty,
            Ty::Range(_) => Type::Range,
        };
        let Some(text) = value_at(column, row).map(|it| shown(&it, scalar)) else {
            return Ok(None);
        };
        Ok(Some(match scalar {
            Type::Json => self.in_json(&read_whole(&text)?),
            _ => self.in_text(&text),
        }))
    }

    fn in_text(&self, text: &str) -> bool {
        fold(text, NFKC).contains(&self.folded)
    }

    fn in_json(&self, json: &Json<'_>) -> bool {
        match json {
            Json::Array(elements) => elements.iter().any(|element| self.in_json(element)),
            Json::Object(members) => members
                .iter()
                .any(|(key, value)| (self.in_keys && self.in_text(key)) || self.in_json(value)),
            _ if !self.in_values => false,
            Json::Null => false,
            Json::Bool(value) => self.in_text(&value.to_string()),
            Json::Number(text) | Json::String(text) => self.in_text(text),
        }
    }
}

/// SQL's OR.
fn any(answers: impl Iterator<Item = Fallible<Option<bool>>>) -> Fallible<Option<bool>> {
    let mut so_far = Some(false);
    for answer in answers {
        match answer? {
            Some(true) => return Ok(Some(true)),
            Some(false) => {}
            None => so_far = None,
        }
    }
    Ok(so_far)
}

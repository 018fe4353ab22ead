//! Functions that give a changed copy of a JSON value. A path that does not fit changes nothing.

use arrow::array::ArrayRef;

use super::encode::Numbers;
use super::path::{Dialect, Path, Step};
use super::reader::read_whole;
use super::tree::Json;
use crate::Fallible;
use crate::kernel::Call;
use crate::memo::Memo;
use crate::values::{Input, Nullable};

/// How far an array is padded with nulls to reach an index.
const MAX_ELEMENTS: usize = 1_000_000;

fn strict(path: &str) -> Fallible<Path> {
    Path::parse(path, Dialect::Strict)
}

/// Applies `edit` to the first argument, for the path at each of `positions` that is not NULL.
/// `edit` is also given that position and the row.
fn for_each_path<'a>(
    call: Call<'a>,
    positions: impl Iterator<Item = usize>,
    edit: impl Fn(&mut Json<'a>, &[Step], usize, usize) -> Fallible<()>,
) -> Fallible<ArrayRef> {
    let stored = <&str>::reader(call.args);
    let path_at = |at: usize| (at, Nullable::<&str>::reader(&call.args[at..]), Memo::new());
    let mut paths = Vec::from_iter(positions.map(path_at));
    call.map_unless_null(
        |position| position > 0,
        |row| {
            let mut json = read_whole(stored(row))?;
            for (position, read, memo) in &mut paths {
                if let Nullable(Some(path)) = read(row) {
                    edit(&mut json, &memo.get(path, strict)?.steps, *position, row)?;
                }
            }
            json.stored()
        },
    )
}

/// A value to put at a path.
struct Addition<'a> {
    value: Json<'a>,
    is_sql_array: bool,
    /// The function's named argument.
    option: bool,
}

/// For functions whose arguments are JSON, pairs of a path and a value, and an option.
fn for_each_pair<'a>(
    call: Call<'a>,
    edit: fn(&mut Json<'a>, &[Step], Addition<'a>) -> Fallible<()>,
) -> Fallible<ArrayRef> {
    let last = call.args.len() - 1;
    let option = Nullable::<bool>::reader(&call.args[last..]);
    for_each_path(call, (1..last).step_by(2), |json, path, position, row| {
        let Nullable(Some(option)) = option(row) else { return Ok(()) };
        let value = Numbers::Exact.argument(call, position + 1, row)?;
        let is_sql_array = call.types[position + 1].element().is_some();
        edit(json, path, Addition { value, is_sql_array, option })
    })
}

impl<'a> Json<'a> {
    /// Where the member or element that `step` names lies among the others.
    fn position(&self, step: &Step) -> Option<usize> {
        match self {
            Self::Array(elements) => step.index.filter(|&index| index < elements.len()),
            Self::Object(members) => {
                members.iter().position(|(key, _)| step.key.as_deref() == Some(key))
            }
            _ => None,
        }
    }

    fn at(&mut self, path: &[Step]) -> Option<&mut Self> {
        path.iter().try_fold(self, |parent, step| match (parent.position(step)?, parent) {
            (position, Self::Array(elements)) => Some(&mut elements[position]),
            (position, Self::Object(members)) => Some(&mut members[position].1),
            _ => None,
        })
    }

    /// Adds a null where `step` leads, if nothing is there and something can be.
    fn make_room(&mut self, step: &Step) -> Fallible<()> {
        if self.is_null() {
            *self =
                if step.key.is_some() { Self::Object(Vec::new()) } else { Self::Array(Vec::new()) };
        }
        match (self.position(step), self, step) {
            (None, Self::Object(members), Step { key: Some(key), .. }) => {
                members.push((key.clone().into(), Self::Null));
            }
            (None, Self::Array(elements), Step { index: Some(index), .. }) => {
                pad(elements, index.saturating_add(1))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Puts `addition` into this array or null, at `index` or else at the end.
    fn add(&mut self, index: Option<usize>, addition: Addition<'a>) -> Fallible<()> {
        let added = match addition.is_sql_array && addition.option {
            true => addition.value.into_elements(),
            false => Some(vec![addition.value]),
        };
        if self.is_null() && added.is_some() {
            *self = Self::Array(Vec::new());
        }
        if let (Self::Array(elements), Some(added)) = (self, added) {
            let index = index.unwrap_or(elements.len());
            pad(elements, index)?;
            elements.splice(index..index, added);
        }
        Ok(())
    }

    /// Is anything left that is worth keeping?
    fn strip_nulls(&mut self, in_arrays: bool, removes_empty: bool) -> bool {
        let is_empty = match self {
            Self::Null => return false,
            Self::Object(members) => {
                members.retain_mut(|(_, value)| value.strip_nulls(in_arrays, removes_empty));
                members.is_empty()
            }
            Self::Array(elements) => {
                elements.retain_mut(|it| it.strip_nulls(in_arrays, removes_empty) || !in_arrays);
                elements.is_empty() && in_arrays
            }
            _ => false,
        };
        !(is_empty && removes_empty)
    }
}

fn pad(elements: &mut Vec<Json<'_>>, length: usize) -> Fallible<()> {
    if length > elements.len().max(MAX_ELEMENTS) {
        return Err(format!("Exceeded maximum array size of {MAX_ELEMENTS}"));
    }
    elements.resize_with(length.max(elements.len()), || Json::Null);
    Ok(())
}

pub(super) fn set(call: Call<'_>) -> Fallible<ArrayRef> {
    for_each_pair(call, |mut json, path, Addition { value, option: creates, .. }| {
        for step in path.chunks(1) {
            if creates {
                json.make_room(&step[0])?;
            }
            let Some(inner) = json.at(step) else { return Ok(()) };
            json = inner;
        }
        *json = value;
        Ok(())
    })
}

pub(super) fn append(call: Call<'_>) -> Fallible<ArrayRef> {
    for_each_pair(call, |json, path, addition| {
        json.at(path).map_or(Ok(()), |array| array.add(None, addition))
    })
}

pub(super) fn insert(call: Call<'_>) -> Fallible<ArrayRef> {
    for_each_pair(call, |json, path, addition| match path {
        [parents @ .., Step { index: Some(index), .. }] => {
            json.at(parents).map_or(Ok(()), |array| array.add(Some(*index), addition))
        }
        _ => Ok(()),
    })
}

pub(super) fn remove(call: Call<'_>) -> Fallible<ArrayRef> {
    for_each_path(call, 1..call.args.len(), |json, path, _, _| {
        let (last, parents) = path.split_last().ok_or("The JSONPath cannot be '$'")?;
        match json.at(parents).map(|parent| (parent.position(last), parent)) {
            Some((Some(position), Json::Array(elements))) => drop(elements.remove(position)),
            Some((Some(position), Json::Object(members))) => drop(members.remove(position)),
            _ => {}
        }
        Ok(())
    })
}

pub(super) fn strip_nulls(call: Call<'_>) -> Fallible<ArrayRef> {
    let options = <(Nullable<bool>, Nullable<bool>)>::reader(&call.args[2..]);
    for_each_path(call, 1..2, |json, path, _, row| {
        if let (Nullable(Some(in_arrays)), Nullable(Some(removes_empty))) = options(row)
            && let Some(part) = json.at(path)
            && !part.strip_nulls(in_arrays, removes_empty)
        {
            *part = Json::Null;
        }
        Ok(())
    })
}

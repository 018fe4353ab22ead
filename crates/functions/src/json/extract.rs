//! Functions that take a part of a JSON value, or of a STRING that holds one.

use std::collections::BTreeSet;

use arrow::array::ArrayRef;
use loadbay_schema::Type;

use super::path::{Dialect, Mode, Path, Step, spelt};
use super::reader::{Reader, read_at, read_whole};
use super::tree::Json;
use crate::Fallible;
use crate::kernel::Call;
use crate::memo::Memo;
use crate::values::{List, Nullable, Output};

/// Applies `read` to the value that the second argument, or else `$`, leads to in the first.
fn at_path<'a, R: Output>(
    call: Call<'a>,
    dialect: Dialect,
    read: impl Fn(&mut Reader<'a>) -> Option<R>,
) -> Fallible<ArrayRef> {
    let mut paths = Memo::new();
    call.map(|(text, path): (&str, Option<&str>)| {
        let path = paths.get(path.unwrap_or("$"), |path| Path::parse(path, dialect))?;
        read_at(text, &path.steps, &read)
    })
}

/// In a STRING, a JSON null is NULL.
pub(super) fn part(call: Call<'_>, dialect: Dialect) -> Fallible<ArrayRef> {
    if call.types[0] == Type::Json {
        return at_path(call, dialect, Reader::raw);
    }
    at_path(call, dialect, |reader| Some(reader.value().filter(|it| !it.is_null())?.text()))
}

pub(super) fn scalar(call: Call<'_>, dialect: Dialect) -> Fallible<ArrayRef> {
    at_path(call, dialect, |reader| reader.scalar()?.into_scalar())
}

pub(super) fn parts(call: Call<'_>, dialect: Dialect) -> Fallible<ArrayRef> {
    at_path(call, dialect, |reader| Some(texts(&reader.value()?.into_elements()?)))
}

pub(super) fn scalars(call: Call<'_>, dialect: Dialect) -> Fallible<ArrayRef> {
    let scalar = |it: Json<'_>| if it.is_null() { Some(None) } else { it.into_scalar().map(Some) };
    at_path(call, dialect, |reader| {
        reader.value()?.into_elements()?.into_iter().map(scalar).collect::<Option<_>>().map(List)
    })
}

fn texts(values: &[Json<'_>]) -> List<String> {
    List(values.iter().map(Json::text).collect())
}

/// JSON_QUERY of the JSON type, where a lax path gives an array of all that it matches.
pub(super) fn query(call: Call<'_>) -> Fallible<ArrayRef> {
    let mut paths = Memo::new();
    call.map(|(text, path)| {
        let Path { mode, steps } = paths.get(path, Path::with_mode)?;
        if *mode == Mode::Strict {
            return Ok(read_at(text, steps, Reader::raw)?.map(str::to_owned));
        }
        let mut matches = vec![read_whole(text)?];
        for step in steps {
            matches = matches.into_iter().flat_map(|it| lax_step(it, step, *mode)).collect();
        }
        Ok(Some(Json::Array(matches).text()))
    })
}

fn lax_step<'a>(value: Json<'a>, step: &Step, mode: Mode) -> Vec<Json<'a>> {
    let member = |value| match value {
        Json::Object(members) => {
            members.into_iter().find(|(key, _)| step.key.as_deref() == Some(key)).map(|it| it.1)
        }
        _ => None,
    };
    match (value, step.index) {
        (Json::Array(elements), Some(index)) => Vec::from_iter(elements.into_iter().nth(index)),
        (single, Some(index)) => Vec::from_iter((index == 0).then_some(single)),
        (value, None) => unwrapped(value, mode).into_iter().filter_map(member).collect(),
    }
}

/// `value`, or what `mode` sees inside it if it is an array.
fn unwrapped(value: Json<'_>, mode: Mode) -> Vec<Json<'_>> {
    fn flatten<'a>(value: Json<'a>, out: &mut Vec<Json<'a>>) {
        match value {
            Json::Array(elements) => elements.into_iter().for_each(|it| flatten(it, out)),
            other => out.push(other),
        }
    }
    let mut values = Vec::new();
    match (value, mode) {
        (Json::Array(elements), Mode::Lax) => values = elements,
        (value, Mode::LaxRecursive) => flatten(value, &mut values),
        (value, _) => values.push(value),
    }
    values
}

pub(super) fn flatten(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|text| Ok(texts(&unwrapped(read_whole(text)?, Mode::LaxRecursive))))
}

/// `json['key']` and `json.key`.
pub(crate) fn member(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, key): (&str, &str)| {
        read_at(text, &[Step { key: Some(key.into()), index: None }], Reader::raw)
    })
}

/// `json[index]`.
pub(crate) fn element(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, index): (&str, i64)| {
        read_at(text, &[Step { key: None, index: index.try_into().ok() }], Reader::raw)
    })
}

pub(super) fn keys(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|(text, Nullable(depth), mode): (&str, Nullable<i64>, &str)| {
        let mode = match mode.to_ascii_lowercase().as_str() {
            "strict" => Mode::Strict,
            "lax" => Mode::Lax,
            "lax recursive" => Mode::LaxRecursive,
            _ => return Err(format!("Invalid JSON mode specified: {mode}")),
        };
        let depth = Some(depth.unwrap_or(i64::MAX)).filter(|&depth| depth > 0);
        let mut keys = BTreeSet::new();
        collect_keys(
            read_whole(text)?,
            "",
            depth.ok_or("max_depth must be positive.")?,
            mode,
            &mut keys,
        );
        Ok(List(Vec::from_iter(keys)))
    })
}

fn collect_keys(
    value: Json<'_>,
    prefix: &str,
    depth: i64,
    mode: Mode,
    keys: &mut BTreeSet<String>,
) {
    for value in unwrapped(value, mode) {
        let Json::Object(members) = value else { continue };
        for (key, value) in members {
            let path = format!("{prefix}{}", spelt(&key));
            if depth > 1 {
                collect_keys(value, &format!("{path}."), depth - 1, mode, keys);
            }
            keys.insert(path);
        }
    }
}
